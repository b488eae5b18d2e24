library_sources += files(
  'plan.c',
  'report.c',
  'simulated.c',
  'thread.c',
  'totals.c',
)
