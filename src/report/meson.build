analysis_sources += files(
  'diff.c',
  'flame.c',
  'folded.c',
  'missing_names.c',
  'page.c',
  'pprof.c',
  'report.c',
  'run_queue.c',
  'spike_table.c',
  'summary.c',
  'tables.c',
  'tree.c',
)
