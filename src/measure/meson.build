library_sources += files(
  'backend.c',
  'core_choice.c',
  'measurement.c',
  'notices.c',
  'pass.c',
  'ratios.c',
  'repeats.c',
  'results.c',
  'results_metrics.c',
  'usage.c',
  'value.c',
)
