analysis_sources += files(
  'csv_line.c',
  'input.c',
  'json_line.c',
  'lines.c',
  'number.c',
  'region_row.c',
  'runs.c',
  'saved.c',
  'text_line.c',
  'totals.c',
  'words.c',
)
