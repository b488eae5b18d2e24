analysis_sources += files(
  'layout.c',
  'proposal.c',
  'report.c',
)
