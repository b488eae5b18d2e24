analysis_sources += files(
  'compile.c',
  'format.c',
  'json.c',
  'parse.c',
  'pointers.c',
  'print.c',
  'tracepoints.c',
  'value.c',
)
