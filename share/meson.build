datadir = get_option('datadir')

scdoc = find_program('scdoc', required: false)
if scdoc.found()
  custom_target(
    input: 'jobdoctor.1.scd',
    output: 'jobdoctor.1',
    command: scdoc,
    feed: true,
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man1',
    install_tag: 'share',
  )
else
  warning('there is no scdoc, so there will be no manual page')
endif

foreach file, place : {
  'completion.bash': 'bash-completion/completions/jobdoctor',
  'completion.zsh': 'zsh/site-functions/_jobdoctor',
}
  install_data(file, rename: place, install_dir: datadir, install_tag: 'share')
endforeach

module_folder = datadir / 'modulefiles/jobdoctor'
module_values = {'version': meson.project_version()}
foreach name : ['bindir', 'mandir', 'datadir']
  module_values += {
    name: run_command(
      relative_path,
      prefix / module_folder,
      prefix / get_option(name),
      check: true,
    ).stdout().strip(),
  }
endforeach
configure_file(
  input: 'modulefile.in',
  output: meson.project_version(),
  configuration: module_values,
  install_dir: module_folder,
  install_tag: 'share',
)

manual_folder = datadir / 'doc/jobdoctor'
install_subdir('../docs', install_dir: manual_folder, install_tag: 'share')
install_data(
  '../CHANGELOG.md',
  '../LICENSE',
  '../README.md',
  install_dir: manual_folder,
  install_tag: 'share',
)
