analysis_sources += files(
  'aggregation.c',
  'count_recorder.c',
  'count_replay.c',
)
