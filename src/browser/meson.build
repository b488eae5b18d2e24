analysis_sources += files(
  'branches.c',
  'browser.c',
  'code_pane.c',
  'data_pane.c',
  'flame_pane.c',
  'pane.c',
  'row_keys.c',
  'row_pane.c',
  'screen.c',
)
