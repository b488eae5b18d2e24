cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found()
  subdir_done()
endif

foreach name : [
  'test_address_space',
  'test_api',
  'test_base',
  'test_catalog',
  'test_change',
  'test_counters',
  'test_event_round_trip',
  'test_heap',
  'test_latency',
  'test_live_profile',
  'test_machine',
  'test_metric',
  'test_model',
  'test_off_cpu',
  'test_precision',
  'test_reading',
  'test_recording',
  'test_recovery',
  'test_regions',
  'test_ring',
  'test_round_trip',
  'test_solver',
  'test_symbols',
  'test_table',
]
  executable(name, 'unit' / name + '.c', dependencies: [analysis_dep, cmocka])
endforeach

subdir('fuzz')

# Workloads with known behaviour.
foreach name : [
  'block_perf_events',
  'busy_threads',
  'four_waits',
  'heap_user',
  'known_work',
  'manual_workload',
  'signal_parent',
  'touch_pages',
]
  executable(
    name, 'programs' / name + '.c',
    dependencies: dependency('threads'), override_options: ['b_sanitize=none'],
  )
endforeach

executable(
  'known_regions', 'programs/known_regions.c', include_directories: includes,
  link_with: libpmukit, dependencies: dependency('threads'),
)

# Stand-ins for hardware, which tests preload.
foreach name : [
  'preload_fake_pmu',
  'preload_faults',
  'preload_no_memory',
]
  shared_module(name, 'programs' / name + '.c', name_prefix: '', override_options: ['b_sanitize=none'])
endforeach
