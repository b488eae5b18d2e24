analysis_sources += files(
  'recovery.c',
  'x86_decode.c',
  'x86_function.c',
  'x86_image.c',
  'x86_result.c',
  'x86_site.c',
  'x86_values.c',
)
