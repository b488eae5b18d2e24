analysis_sources += files(
  'cgroups.c',
  'collector.c',
  'host.c',
  'recent.c',
  'scrape.c',
  'server.c',
  'totals.c',
  'watch.c',
)
