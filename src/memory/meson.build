analysis_sources += files(
  'accesses.c',
  'advice.c',
  'latency.c',
  'line_size.c',
  'mem_rows.c',
  'mem_rows_finish.c',
  'mem_rows_keys.c',
  'report.c',
  'report_table.c',
)
