library_sources += files(
  'branches.c',
  'builtin.c',
  'code_names.c',
  'describe.c',
  'event.c',
  'modifiers.c',
  'portable.c',
  'resolve.c',
  'syntax.c',
  'terms.c',
  'trace_events.c',
  'unknown.c',
)
