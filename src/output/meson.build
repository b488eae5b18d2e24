output_sources += files(
  'escape.c',
  'flush.c',
  'format.c',
  'json.c',
  'number.c',
  'openmetrics.c',
  'output.c',
  'pager.c',
  'progress.c',
  'table.c',
  'table_text.c',
  'terminal.c',
)
