run_sources += files(
  'cachegrind.c',
  'control.c',
  'count_job.c',
  'region_inbox.c',
  'simulator.c',
  'workload.c',
)
