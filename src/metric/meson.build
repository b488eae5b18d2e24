library_sources += files(
  'bind.c',
  'definitions.c',
  'direction.c',
  'evaluate.c',
  'formula.c',
  'literals.c',
  'names.c',
  'operand.c',
  'select.c',
  'text_file.c',
  'topdown.c',
)
