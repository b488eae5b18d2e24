libpfm = cc.find_library('pfm', has_headers: 'perfmon/pfmlib.h', required: get_option('bench'))
if libpfm.found()
  executable(
    'encode', 'encode.c', 'encode_libpfm.c',
    dependencies: [internal_dep, libpfm], build_by_default: false,
  )
endif

executable('allocate', 'allocate.c', build_by_default: false)
executable('regions', 'regions.c', dependencies: internal_dep, build_by_default: false)
executable('ping_pong', 'ping_pong.c', build_by_default: false)
