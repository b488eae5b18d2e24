run_sources += files(
  'workload.c',
)
