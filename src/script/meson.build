analysis_sources += files(
  'addresses.c',
  'fields.c',
  'hardware.c',
  'samples.c',
  'script.c',
)
