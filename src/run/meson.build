run_sources += files(
  'callgrind.c',
  'control.c',
  'costs.c',
  'count_job.c',
  'region_inbox.c',
  'simulator.c',
  'valgrind_files.c',
  'workload.c',
)
