analysis_sources += files(
  'addresses.c',
  'counts.c',
  'dump.c',
  'fields.c',
  'hardware.c',
  'rows.c',
  'samples.c',
  'script.c',
  'task_events.c',
)
