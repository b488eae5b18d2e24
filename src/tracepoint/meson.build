analysis_sources += files(
  'format.c',
  'parse.c',
  'pointers.c',
  'print.c',
  'tracepoints.c',
  'value.c',
)
