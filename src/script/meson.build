analysis_sources += files(
  'addresses.c',
  'dump.c',
  'fields.c',
  'hardware.c',
  'rows.c',
  'samples.c',
  'script.c',
  'task_events.c',
)
