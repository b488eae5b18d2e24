analysis_sources += files(
  'advice.c',
  'count.c',
  'sharing.c',
  'verdict.c',
)
