library_sources = []
analysis_sources = []
output_sources = []

subdir('api')
subdir('base')
subdir('catalog')
subdir('count')
subdir('event')
subdir('machine')
subdir('memory')
subdir('metric')
subdir('model')
subdir('output')
subdir('perfdata')
subdir('plan')
subdir('profile')
subdir('record')
subdir('saved')
subdir('stats')
subdir('symbol')
