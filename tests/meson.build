cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found()
  subdir_done()
endif

foreach name : run_command('sh', '-c', 'find unit -name "test_*.c" -printf "%f\n" | sed s/.c$//', check: true).stdout().split()
  executable(name, 'unit' / name + '.c', dependencies: [analysis_dep, cmocka])
endforeach

# Workloads with known behaviour, and libraries that tests preload.
foreach name : run_command('sh', '-c', 'find programs -name "*.c" -printf "%f\n" | sed s/.c$//', check: false).stdout().split()
  if name.startswith('preload_')
    shared_module(name, 'programs' / name + '.c', name_prefix: '', override_options: ['b_sanitize=none'])
  else
    executable(name, 'programs' / name + '.c', dependencies: dependency('threads'), override_options: ['b_sanitize=none'])
  endif
endforeach
