# The library that mem record --heap preloads. Exceptions from operator new pass through it.
heap_module = shared_module(
  'pmukit-heap', 'allocators.c', 'frame_rule.c', 'log.c', 'native.c', 'operators.c', 'stack.c',
  name_prefix: '', include_directories: includes, gnu_symbol_visibility: 'hidden',
  c_args: ['-fno-builtin', '-funwind-tables', '-ftls-model=initial-exec', '-fno-plt'],
  link_args: ['-Wl,-z,now', '-static-libgcc'],
  dependencies: [dependency('threads'), cc.find_library('dl', required: false)],
  override_options: ['b_sanitize=none', 'b_coverage=false'],
  install: true, install_dir: libexec_dir,
)
# Meson builds it in this folder, but a program that records, a test too, looks beside itself.
run_command(
  'sh', '-c', 'cd "$0" && mkdir -p tests && ln -sf "preload/$1" . && ln -sf "../$1" tests',
  meson.project_build_root(), 'pmukit-heap.so', check: true,
)
foreach name : ['version1.heap', 'version2.heap']
  configure_file(input: '../tests/data/heap' / name, output: name, copy: true)
endforeach
