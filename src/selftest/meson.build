run_sources += files(
  'loops.c',
  'meter.c',
  'self_test.c',
)
