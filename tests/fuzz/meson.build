# One program for each parser. Without libFuzzer, each runs the files that it is given.
driver = static_library(
  'fuzz_driver', 'fuzz.c', get_option('fuzz') ? [] : 'replay.c', dependencies: internal_dep,
)
foreach name : [
  'catalog',
  'compare_runs',
  'elf_image',
  'embedded_names',
  'escaping',
  'event_syntax',
  'event_tree',
  'formula',
  'heap_log',
  'jit_dump',
  'perf_data',
  'perf_reader',
  'region_report',
  'saved_stat',
  'symbol_text',
  'sysfs',
  'trace_format',
]
  executable(
    name, name + '.c', link_whole: driver, link_with: commands, include_directories: '../../cli',
    dependencies: analysis_dep, link_args: get_option('fuzz') ? ['-fsanitize=fuzzer'] : [],
  )
endforeach
