# jobdoctor.exe. `./dev windows` unpacks jansson's source and supplies the cross file.
third_party = meson.project_build_root() / '..' / 'third-party'
list_sources = ['sh', '-c', 'for folder; do ls "$folder"/*.c; done', 'sh']
includes = [include_directories('../..', 'include')]
foreign_headers = ['-isystem', third_party / 'include', '-isystem', third_party / 'jansson/src']

jansson = static_library(
  'jansson',
  run_command(list_sources, third_party / 'jansson/src', check: true).stdout().strip().split('\n'),
  c_args: foreign_headers + ['-w', '-DHAVE_STDINT_H', '-DUSE_WINDOWS_CRYPTOAPI'],
)

# These layers do no I/O, so all of each is portable. The linker takes what is used.
pure_layers = ['../../base', '../../facts', '../../report', '../../rules']
portable = run_command(list_sources, pure_layers, check: true).stdout().strip().split('\n')
foreach name : [
  'cli/deliver', 'cli/diagnose', 'cli/explain', 'cli/options', 'cli/show', 'cli/absent',
  'fix/mender', 'fix/wording', 'formats/bytecode', 'formats/class_file', 'formats/python_source',
  'inspect/targets', 'inspect/walker', 'loader/java_arguments', 'loader/java_command',
  'loader/java_reach', 'loader/python_imports', 'loader/python_main', 'loader/store',
  'system/archives', 'system/complain', 'system/files', 'system/glob', 'system/search_path', 'system/zip',
]
  portable += '../../@0@.c'.format(name)
endforeach

# Formats are checked in the Linux build; here GCC would hold them against Microsoft's printf.
arguments = foreign_headers + ['-include', 'posix.h', '-Wno-format', '-D_WIN32_WINNT=0x0601']
executable(
  'jobdoctor',
  '../../cli/main.c',
  c_args: arguments + [
    '-DJOBDOCTOR_VERSION="@0@"'.format(meson.project_version()),
    '-DJOBDOCTOR_LINKING="for Windows"',
    '-DJOBDOCTOR_LOADERS="Windows"',
    '-DJOBDOCTOR_LAUNCHERS="none"',
    '-DJOBDOCTOR_PARTS=""',
  ],
  include_directories: includes,
  link_with: [
    static_library(
      'core',
      portable,
      windows_model,
      html_style,
      log_reader,
      files('disk.c', 'host.c', 'output.c', 'parallel.c', 'posix.c', 'wide.c'),
      c_args: arguments,
      include_directories: includes,
    ),
    jansson,
  ],
  dependencies: cc.find_library('z', static: true),
  link_args: ['-static', '-s'],
)
