output_sources += files(
  'escape.c',
  'flush.c',
  'json.c',
  'number.c',
  'openmetrics.c',
  'pager.c',
  'progress.c',
  'table.c',
  'terminal.c',
)
