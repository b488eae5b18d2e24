library_sources += files(
  'plan.c',
  'report.c',
  'thread.c',
  'totals.c',
)
