library_sources += files(
  'bound.c',
  'bundles.c',
  'check.c',
  'conflict.c',
  'fit.c',
  'pack.c',
  'plan.c',
  'planner.c',
  'precision.c',
)
