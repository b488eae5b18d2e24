analysis_sources += files(
  'blocks.c',
  'linked.c',
  'log.c',
  'probes.c',
  'reader.c',
  'reader_chunks.c',
  'samples.c',
  'session.c',
  'spool.c',
  'tracker.c',
)
