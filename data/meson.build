# Decides what goes into the compiled catalog. Tests read the kernel tree's path from kernel-tree.
fs = import('fs')
kernel_source = get_option('catalog') == '' ? get_option('kernel_source') : 'none'
if kernel_source == 'auto'
  tarballs = run_command('sh', '-c', 'ls -v /usr/src/linux-source-*.tar.*', check: false).stdout().split()
  kernel_source = tarballs.length() > 0 ? tarballs[-1] : 'none'
endif

kernel_tree = []
if kernel_source != 'none'
  kernel_source = meson.project_source_root() / kernel_source
  if fs.is_file(kernel_source)
    message('Unpacking the event tree of ' + kernel_source)
    unpacked = meson.current_build_dir() / 'pmu-events'
    run_command(files('../tools/unpack-pmu-events'), kernel_source, unpacked, check: true)
    kernel_tree = [unpacked / 'arch']
  else
    foreach way : ['.', 'arch', 'tools/perf/pmu-events/arch']
      if fs.is_file(kernel_source / way / 'x86/mapfile.csv')
        kernel_tree = [kernel_source / way]
      endif
    endforeach
    assert(kernel_tree != [], 'kernel_source: no tools/perf/pmu-events in ' + kernel_source)
  endif
endif
summary('Kernel event tree', kernel_source)
configure_file(output: 'kernel-tree', command: ['echo', kernel_tree], capture: true)

if get_option('catalog') != ''
  catalog_inputs = files(meson.project_source_root() / get_option('catalog'))
  catalog_command = ['cp', catalog_inputs, '@OUTPUT@']
else
  assert(meson.can_run_host_binaries(), 'A cross build needs -Dcatalog=FILE: take pmukit.catalog from a native build')
  compile_catalog = executable(
    'compile-catalog', '../tools/compile_catalog.c',
    link_with: core, include_directories: includes, dependencies: library_deps,
  )
  catalog_trees = [meson.current_source_dir() / 'events'] + kernel_tree
  # With the folders among the inputs, a new file is noticed too.
  catalog_inputs = run_command('find', catalog_trees, check: true).stdout().strip().split('\n')
  catalog_command = [compile_catalog, '@OUTPUT@', catalog_trees]
endif

custom_target(
  'catalog', output: 'pmukit.catalog', command: catalog_command, depend_files: catalog_inputs,
  build_by_default: true, install: true, install_dir: catalog_dir,
)
# The program looks for it beside itself.
run_command('ln', '-sf', 'data/pmukit.catalog', meson.project_build_root(), check: true)

# These are part of the library, as lists of bytes.
foreach input, output : {'portable': 'portable_metrics', 'higher-is-better': 'higher_is_better'}
  configure_file(
    input: 'metrics' / input + '.txt', output: output + '.inc', capture: true,
    command: ['sh', '-c', 'od -An -v -tu1 "$0" | sed "s/[0-9][0-9]*/&,/g"', '@INPUT@'],
  )
endforeach
