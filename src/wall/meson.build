analysis_sources += files(
  'thread_time.c',
  'wait_stack.c',
  'wall.c',
)
