project(
  'pmukit', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized', 'b_lundef=false'],
)

cc = meson.get_compiler('c')
catalog_dir = get_option('prefix') / get_option('datadir') / 'pmukit'
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DPMUKIT_VERSION="@0@"'.format(meson.project_version()),
  '-DPMUKIT_CATALOG_DIR="@0@"'.format(catalog_dir),
  '-Wshadow', '-Wmissing-prototypes', '-Wvla',
  language: 'c',
)
includes = include_directories('include', 'src')
library_deps = [dependency('json-c'), cc.find_library('m')]

library_sources = files(run_command('sh', '-c', 'find src -name "*.c" ! -path "src/output/*" | sort', check: true).stdout().split())
output_sources = files(run_command('sh', '-c', 'find src/output -name "*.c" | sort', check: true).stdout().split())
cli_sources = files(run_command('sh', '-c', 'find cli -name "*.c" | sort', check: true).stdout().split())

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
install_subdir('include/pmukit', install_dir: get_option('includedir'))
import('pkgconfig').generate(libpmukit, description: 'Hardware performance counters of any Linux machine')

output = static_library('output', output_sources, include_directories: includes)
internal_dep = declare_dependency(
  link_with: [output, core], include_directories: includes, dependencies: library_deps,
)

pmukit = executable(
  'pmukit', cli_sources,
  include_directories: 'cli', dependencies: internal_dep, install: true,
)

subdir('data')
subdir('tests')
subdir('bench')
