gpu_records = files(
  '../../src/facts/driver.c',
  '../../src/facts/gpu.c',
  '../../src/facts/gpu_plan.c',
)
sources += gpu_records + files(
  '../../src/base/gpu_median.c',
  '../../src/cli/gpu.c',
  '../../src/inspect/driver.c',
  '../../src/inspect/gpu_errand.c',
  '../../src/inspect/gpu_probe.c',
  '../../src/inspect/gpu_survey.c',
  '../../src/report/gpu_section.c',
  '../../src/rules/gpu_causes.c',
  '../../src/rules/gpu_compare.c',
  '../../src/rules/gpu_docket.c',
  '../../src/rules/gpu_health.c',
  '../../src/rules/gpu_hosts.c',
  '../../src/rules/gpu_peaks.c',
  '../../src/rules/gpu_rules.c',
  '../../src/rules/gpu_table.c',
)

nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: false)
has_kernels = nvcc.found()
if has_kernels
  known_cards = run_command(nvcc, '--list-gpu-code', check: false).stdout().split()
  has_kernels = 'sm_90' in known_cards
  if not has_kernels
    warning('this nvcc is too old, so `jobdoctor gpu` will have no kernels')
  endif
endif

if has_kernels
  # Translating to PTX is the slow half, so it is done twice only: __CUDA_ARCH__ is 800 for Ampere
  # and everything later, and less for the cards before. The PTX serves cards still to come.
  oldest = 'sm_70' in known_cards ? '70' : '75'
  generations = {oldest: ['70', '75'], '80': ['80', '86', '90', '100', '120']}
  if get_option('b_sanitize') != 'none'
    generations = {oldest: []}
  endif
  nvcc_options = ['-std=c++17', '-Wno-deprecated-gpu-targets', '-I' + meson.current_source_dir()]
  nvcc_options += get_option('werror') ? ['-Werror', 'all-warnings'] : []
  built_for = []
  foreach generation, cards : generations
    codes = ['compute_' + generation]
    foreach card : cards
      if 'sm_' + card in known_cards
        codes += 'sm_' + card
        built_for += 'sm_' + card
      endif
    endforeach
    nvcc_options += '-gencode=arch=compute_@0@,code=[@1@]'.format(generation, ','.join(codes))
  endforeach
  # embed_kernels.process('NAME.cu') is a source that defines NAME_kernels: see device.h.
  embed_kernels = generator(
    find_program('embed-kernels'),
    output: '@BASENAME@_kernels.S',
    depfile: '@BASENAME@_kernels.d',
    arguments: ['@INPUT@', '@OUTPUT@', '@DEPFILE@', nvcc.full_path()] + nvcc_options,
  )
  parts += 'GPU kernels: @0@\\n'.format(' '.join(built_for + ['PTX']))
else
  parts += 'GPU kernels: none, for want of nvcc 12 or later\\n'
endif

# What every program that drives a card is built from.
gpu_includes = include_directories('.', '../../src')
gpu_base = declare_dependency(
  link_with: static_library(
    'gpu_base',
    '../../src/base/arena.c',
    '../../src/base/gpu_median.c',
    '../../src/base/text.c',
    '../../src/base/vec.c',
    'device.c',
    'driver.c',
    'symbols.c',
    include_directories: gpu_includes,
  ),
  include_directories: gpu_includes,
  dependencies: [
    cc.find_library('dl', required: false),
    cc.find_library('m'),
    dependency('threads'),
  ],
)

# Sets parboil_sources, the C files, and parboil_kernels, the CUDA ones.
subdir('parboil')

probe_sources = gpu_records + files(
  '../../src/base/map.c',
  '../../src/base/path.c',
  '../../src/base/ranges.c',
  '../../src/facts/card_watch.c',
  '../../src/facts/record.c',
  '../../src/system/control_groups.c',
  '../../src/system/host.c',
  '../../src/system/kernel_files.c',
  '../../src/system/processes.c',
  '../../src/system/run_socket.c',
  'interview.c',
  'journal.c',
  'main.c',
  'neighbours.c',
  'nvml.c',
  'vigil.c',
)
if has_kernels
  probe_sources += files(
    'arithmetic.c',
    'copies.c',
    'examination.c',
    'exercise.c',
    'latency.c',
    'memory.c',
    'monitor.c',
    'nearness.c',
    'rig.c',
    'stress.c',
    'team.c',
    'tensor.c',
  )
  probe_sources += [parboil_sources, embed_kernels.process('ceilings.cu', parboil_kernels)]
endif

executable(
  'jobdoctor-gpu',
  probe_sources,
  c_args: has_kernels ? '-DHAS_KERNELS' : [],
  dependencies: [gpu_base, dependency('jansson', static: is_static)],
  install: true,
  install_dir: helper_folder,
  install_tag: 'helpers',
)

subdir('tracer')
