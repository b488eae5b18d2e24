analysis_sources += files(
  'top.c',
  'vitals.c',
)
