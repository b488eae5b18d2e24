analysis_sources += files(
  'annotation.c',
  'disassemble.c',
  'functions.c',
  'memory_samples.c',
  'operands.c',
)
