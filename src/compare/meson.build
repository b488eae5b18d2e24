analysis_sources += files(
  'causes.c',
  'comparison.c',
  'judge.c',
  'orphans.c',
  'rounds.c',
  'runner.c',
  'sides.c',
  'store.c',
  'store_stat.c',
)
