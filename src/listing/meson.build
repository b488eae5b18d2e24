output_sources += files(
  'collect.c',
  'cpus.c',
  'events.c',
  'filter.c',
  'layers.c',
  'metrics.c',
  'search.c',
  'trees.c',
)
