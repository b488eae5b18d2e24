output_sources += files(
  'decoding.c',
  'encoding.c',
  'plan_check.c',
  'plan_data.c',
  'plan_summary.c',
  'plan_text.c',
)
