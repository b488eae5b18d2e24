analysis_sources += files(
  'accesses.c',
  'advice.c',
  'embedded_accesses.c',
  'latency.c',
  'line_size.c',
  'mem_rows.c',
  'mem_views.c',
  'mem_cells.c',
  'report.c',
  'report_table.c',
)
