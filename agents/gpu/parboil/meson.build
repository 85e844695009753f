# As in workloads.def.
workloads = 'sgemm stencil spmv histo lbm mri_q cutcp tpacf bfs sad mri_gridding'.split()

parboil_sources = files('suite.c', 'trial.c')
parboil_kernels = []
foreach name : workloads
  parboil_sources += files(name + '.c')
  parboil_kernels += files(name + '.cu')
endforeach

# These need neither a card nor the toolkit.
cmocka = dependency('cmocka', required: false)
if cmocka.found()
  host_code = static_library(
    'parboil_host',
    parboil_sources,
    dependencies: gpu_base,
    build_by_default: false,
  )
  foreach name : ['references', 'suite']
    program = executable(
      'test_' + name,
      'test_' + name + '.c',
      include_directories: include_directories('../../../tests/unit'),
      link_with: host_code,
      dependencies: [gpu_base, cmocka],
      build_by_default: false,
    )
    test('parboil_' + name, program)
  endforeach
endif
