analysis_sources += files(
  'change.c',
  'outliers.c',
)
