libpfm = cc.find_library('pfm', has_headers: 'perfmon/pfmlib.h', required: get_option('bench'))
if libpfm.found()
  executable(
    'encode', 'encode.c', 'encode_libpfm.c',
    dependencies: [internal_dep, libpfm], build_by_default: false,
  )
endif

executable(
  'call_tree', 'call_tree.c',
  c_args: ['-fno-omit-frame-pointer', '-fno-optimize-sibling-calls'],
  dependencies: dependency('threads'), build_by_default: false,
)
executable('scan', 'scan.c', build_by_default: false)
executable('stretch', 'stretch.c', build_by_default: false)
executable('allocate', 'allocate.c', build_by_default: false)
executable('regions', 'regions.c', dependencies: internal_dep, build_by_default: false)
