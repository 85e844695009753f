project(
  'jobdoctor',
  'c',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['c_std=gnu11', 'warning_level=2', 'optimization=2', 'debug=true'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wmissing-prototypes',
  '-Wvla',
  # Records are built from their leading fields, and the rest are meant to be zero.
  '-Wno-missing-field-initializers',
  language: 'c',
)

subdir('src')
if host_machine.system() == 'windows'
  subdir('src/system/windows')
  subdir_done()
endif

# jobdoctor finds its helpers from its own real path, so an installation can be moved as a whole.
helper_folder = get_option('libexecdir') / 'jobdoctor'
prefix = get_option('prefix')
relative_path = ['realpath', '--canonicalize-missing', '--relative-to']
way_to_helpers = run_command(
  relative_path,
  prefix / get_option('bindir'),
  prefix / helper_folder,
  check: true,
).stdout().strip()
add_project_arguments('-DJOBDOCTOR_HELPER_FOLDER="@0@"'.format(way_to_helpers), language: 'c')

if get_option('b_sanitize') != 'none'
  # GCC takes UBSan's own test for a null format as proof of one.
  add_project_arguments(cc.get_supported_arguments('-Wno-format-truncation'), language: 'c')
endif

# jobdoctor has to start where nothing else does, so it is static wherever that is possible.
is_static = get_option('b_sanitize') == 'none'
foreach name : ['c', 'elf', 'dw', 'jansson', 'z', 'bz2', 'lzma']
  if is_static and not cc.find_library(name, static: true, required: false).found()
    warning('there is no static lib@0@, so jobdoctor will be linked dynamically'.format(name))
    is_static = false
  endif
endforeach

libraries = [
  dependency('libelf', static: is_static),
  dependency('jansson', static: is_static),
  dependency('zlib', static: is_static),
  dependency('liblzma', static: is_static),
  dependency('threads'),
  cc.find_library('m'),
  cc.find_library('iberty', has_headers: 'libiberty/demangle.h'),
]
cc.has_header('uthash.h', required: true)
cc.has_header('xxhash.h', required: true)

libelf_patch = []
uses_libelf = '#include <libelf.h>\nint main(void) { return elf_end(elf_memory(0, 0)); }'
if is_static and not cc.links(uses_libelf, dependencies: libraries, name: 'static libelf')
  libelf_patch = files('src/formats/libelf_trees.c')
endif

# Each agent builds its own programs, adds to `sources`, and names what it built in `parts`.
parts = ''
subdir('agents/mpi')
subdir('agents/audit')
subdir('agents/gpu')

core = declare_dependency(
  link_with: static_library(
    'core',
    sources,
    # Counts may come from a damaged record. UBSan would not see an overflow that is defined.
    c_args: get_option('b_sanitize') == 'none' ? ['-fwrapv'] : [],
    include_directories: 'src',
    dependencies: libraries,
  ),
  include_directories: 'src',
  dependencies: libraries,
  sources: libelf_patch,
)

linking = is_static ? ['-static'] : []
packed_agent = []
if get_option('b_sanitize') == 'none'
  packed_agent = custom_target(
    input: executable(
      'travelling-agent',
      'src/cli/travelling_agent.c',
      dependencies: core,
      link_args: linking + ['-s', '-Wl,--gc-sections'],
    ),
    output: 'packed_agent.S',
    command: [find_program('tools/embed-agent'), '@INPUT@', '@OUTPUT@'],
  )
endif

executable(
  'jobdoctor',
  'src/cli/main.c',
  packed_agent,
  c_args: [
    '-DJOBDOCTOR_VERSION="@0@"'.format(meson.project_version()),
    '-DJOBDOCTOR_LINKING="@0@"'.format(is_static ? 'static' : 'dynamically linked'),
    '-DJOBDOCTOR_LOADERS="glibc and musl, on x86-64, i386, aarch64 and ppc64le; Windows"',
    '-DJOBDOCTOR_LAUNCHERS="Open MPI, MPICH, Intel MPI, Slurm"',
    '-DJOBDOCTOR_PARTS="@0@"'.format(parts),
  ],
  dependencies: core,
  link_args: linking,
  install: true,
  install_tag: 'runtime',
)

subdir('share')
subdir('tests/unit')
