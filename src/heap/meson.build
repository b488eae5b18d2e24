analysis_sources += files(
  'blocks.c',
  'linked.c',
  'log.c',
  'probes.c',
  'reader.c',
  'reader_chunks.c',
  'samples.c',
  'session.c',
  'small_blocks.c',
  'spool.c',
  'tracker.c',
)
