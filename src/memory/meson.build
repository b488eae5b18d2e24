analysis_sources += files(
  'accesses.c',
  'latency.c',
  'line_size.c',
  'mem_rows.c',
  'mem_rows_finish.c',
  'mem_rows_keys.c',
)
