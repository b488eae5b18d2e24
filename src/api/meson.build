library_sources += files(
  'catalog.c',
  'counters.c',
  'data_source.c',
  'events.c',
  'handles.c',
  'machine.c',
  'plan.c',
  'regions.c',
)
