analysis_sources += files(
  'advice.c',
  'count.c',
  'coverage.c',
  'sharing.c',
  'verdict.c',
)
