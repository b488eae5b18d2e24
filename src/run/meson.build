run_sources += files(
  'control.c',
  'count_job.c',
  'region_inbox.c',
  'workload.c',
)
