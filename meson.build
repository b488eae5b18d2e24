project(
  'pmukit', 'c',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
catalog_dir = get_option('prefix') / get_option('datadir') / 'pmukit'
libexec_dir = get_option('prefix') / get_option('libexecdir') / 'pmukit'
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DPMUKIT_VERSION="@0@"'.format(meson.project_version()),
  '-DPMUKIT_CATALOG_DIR="@0@"'.format(catalog_dir),
  '-DPMUKIT_LIBEXEC_DIR="@0@"'.format(libexec_dir),
  # sqrt() and rint() are then inlined, and `stat` starts a tenth sooner without libm.
  '-fno-math-errno',
  '-Wshadow', '-Wmissing-prototypes', '-Wvla',
  language: 'c',
)
includes = include_directories('include', 'src')
library_deps = [dependency('json-c'), cc.find_library('m')]

subdir('src')
subdir('cli')

# The command and the tests link the library's objects directly: they use its internals, and start sooner.
core = static_library(
  'core', library_sources,
  include_directories: includes, dependencies: library_deps,
  gnu_symbol_visibility: 'hidden', pic: true,
)
exports = meson.current_source_dir() / 'src/api/libpmukit.map'
libpmukit = shared_library(
  'pmukit',
  link_whole: core, dependencies: library_deps,
  link_args: '-Wl,--version-script=' + exports, link_depends: exports,
  version: meson.project_version(), install: true,
)
custom_target(
  'static-library', output: 'libpmukit.a', input: [core, exports],
  command: [
    files('tools/make-static-library'), '@OUTPUT@', '@INPUT@',
    cc.cmd_array(),
  ],
  install: true, install_dir: get_option('libdir'),
)
install_subdir('include/pmukit', install_dir: get_option('includedir'))
import('pkgconfig').generate(libpmukit, description: 'Hardware performance counters of any Linux machine')

if get_option('library_only')
  subdir('data')
  subdir_done()
endif

subdir('web')
subdir('proto')
output = static_library('output', output_sources, web_sources, include_directories: includes)
run = static_library('run', run_sources, include_directories: includes)
internal_dep = declare_dependency(
  link_with: [output, run, core], include_directories: includes, dependencies: library_deps,
)

# Debian has no Zydis for every architecture. Without it, timer-mode recordings cannot be decoded.
zydis = cc.find_library('Zydis', has_headers: 'Zydis/Zydis.h', required: false)
if zydis.found()
  zydis = declare_dependency(dependencies: zydis, compile_args: '-DHAVE_ZYDIS')
endif
# Capstone is loaded only to annotate, as it takes longer to load than a small report takes.
capstone = dependency('capstone', required: false)
if capstone.found()
  capstone = declare_dependency(
    dependencies: capstone.partial_dependency(compile_args: true, includes: true), compile_args: '-DHAVE_CAPSTONE',
  )
endif
analysis_deps = library_deps + [
  capstone, dependency('ncursesw'), cc.find_library('dl', required: false),
  dependency('libdw'), dependency('libelf'),
  dependency('libzstd'), dependency('threads'), cc.find_library('iberty'), zydis,
  dependency('libprotobuf-c'), dependency('zlib'), dependency('libevent_extra'), dependency('libevent_core'),
]
analysis = static_library(
  'analysis', analysis_sources, proto_sources, include_directories: includes, dependencies: analysis_deps,
)
analysis_dep = declare_dependency(link_with: analysis, dependencies: [internal_dep, analysis_deps])

commands = static_library(
  'commands', cli_sources,
  include_directories: 'cli',
  dependencies: analysis_dep.partial_dependency(includes: true, compile_args: true),
)
pmukit = executable(
  'pmukit', 'cli/main.c', 'cli/commands_quick.c',
  link_with: commands, dependencies: internal_dep, install: true,
)
pmukit_full = executable(
  'pmukit-full', 'cli/main.c', 'cli/commands_full.c',
  link_whole: commands, dependencies: analysis_dep, install: true, install_dir: libexec_dir,
)
# In a folder of its own, for PATH: Debian's linux-perf owns /usr/bin/perf.
install_symlink('perf', install_dir: libexec_dir / 'as-perf', pointing_to: '../pmukit-full')

subdir('data')
subdir('preload')
subdir('packaging')
subdir('examples')
subdir('tests')
subdir('bench')
