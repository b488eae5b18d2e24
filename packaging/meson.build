# Manual pages, completions and the systemd unit.
data_dir = get_option('datadir')
doc_dir = data_dir / 'doc/pmukit'

install_subdir('../docs', install_dir: doc_dir, strip_directory: true)

configure_file(
  input: ['completion/common.sh', 'completion/bash.sh'], output: 'pmukit',
  command: ['cat', '@INPUT@'], capture: true,
  install_dir: data_dir / 'bash-completion/completions',
)
configure_file(
  input: ['completion/common.sh', 'completion/zsh.zsh'], output: '_pmukit',
  command: ['sed', '1i#compdef pmukit', '@INPUT@'], capture: true,
  install_dir: data_dir / 'zsh/site-functions',
)

# The pages come from --help, so the program must run here.
if not meson.is_cross_build()
  custom_target(
    'manual', output: 'man1', command: [find_program('make-manual'), pmukit_full, '@OUTPUT@'],
    depend_files: 'overview.man', install: true, install_dir: get_option('mandir'),
  )
endif

install_data('prometheus-rules.yml', install_dir: doc_dir / 'examples')
# systemd searches only its own few folders for a bare name.
bin_dir = get_option('prefix') / get_option('bindir')
configure_file(
  input: 'pmukit-serve.service', output: 'pmukit-serve.service', capture: true,
  command: ['sed', 's|^ExecStart=pmukit|ExecStart="@0@/pmukit"|'.format(bin_dir), '@INPUT@'],
  install_dir: 'lib/systemd/system',
)
