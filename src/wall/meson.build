analysis_sources += files(
  'event_roles.c',
  'summary.c',
  'thread_time.c',
  'wait_stack.c',
  'wall.c',
)
