library_sources = []
analysis_sources = []
output_sources = []
run_sources = []

subdir('api')
subdir('base')
subdir('catalog')
subdir('count')
subdir('event')
subdir('heap')
subdir('machine')
subdir('memory')
subdir('metric')
subdir('model')
subdir('object')
subdir('output')
subdir('perfdata')
subdir('plan')
subdir('profile')
subdir('record')
subdir('recovery')
subdir('run')
subdir('saved')
subdir('sharing')
subdir('script')
subdir('stats')
subdir('symbol')
subdir('tracepoint')
