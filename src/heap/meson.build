analysis_sources += files(
  'blocks.c',
  'log.c',
  'reader.c',
  'reader_chunks.c',
  'samples.c',
  'session.c',
  'spool.c',
  'tracker.c',
)
