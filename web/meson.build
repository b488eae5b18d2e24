# Each asset is an object file of its own, so an executable holds only the pages that it writes.
common_scripts = ['dom.js', 'format.js', 'names.js', 'address.js', 'table.js']
profile_scripts = common_scripts + [
  'canvas.js', 'tooltip.js', 'profile.js', 'selection.js', 'explorer.js',
  'flame_tree.js', 'flame_canvas.js', 'flame.js',
]
web_assets = {
  'web_style': ['page.css', 'charts.css', 'profile.css'],
  'web_report_script': profile_scripts + [
    'rows.js', 'lanes.js', 'timeline.js', 'listing.js', 'function.js', 'report.js',
  ],
  'web_diff_script': profile_scripts + ['comparison.js', 'diff.js'],
  'web_mem_script': common_scripts + ['mem.js'],
  'web_c2c_script': common_scripts + ['cache_line.js', 'c2c.js'],
  'web_stat_script': ['dom.js', 'format.js', 'time_chart.js', 'stat.js'],
}

web_sources = []
foreach name, inputs : web_assets
  web_sources += custom_target(
    name, input: inputs, output: name + '.c', capture: true,
    command: [find_program('embed.py'), name, '@INPUT@'],
  )
endforeach
