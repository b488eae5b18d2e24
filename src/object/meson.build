analysis_sources += files(
  'call_sites.c',
  'field_names.c',
  'globals.c',
  'heap.c',
  'images.c',
  'objects.c',
  'registers.c',
  'stacks.c',
  'type_evidence.c',
  'type_layout.c',
  'type_moves.c',
  'type_variables.c',
)
