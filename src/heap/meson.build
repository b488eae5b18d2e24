analysis_sources += files(
  'blocks.c',
  'log.c',
  'reader.c',
  'session.c',
)
