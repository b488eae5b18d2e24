analysis_sources += files(
  'advice.c',
  'count.c',
  'coverage.c',
  'report_data.c',
  'report_text.c',
  'sharing.c',
  'totals.c',
  'verdict.c',
)
