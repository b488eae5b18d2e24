analysis_sources += files(
  'accesses.c',
  'embed.c',
  'operands.c',
)
