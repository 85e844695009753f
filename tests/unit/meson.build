cmocka = dependency('cmocka', required: false)
if cmocka.found()
  foreach name : ['base', 'frames']
    program = executable(
      'test_' + name,
      'test_' + name + '.c',
      dependencies: [core, cmocka],
      build_by_default: false,
    )
    test(name, program)
  endforeach
endif

executable('pe_dump', 'pe_dump.c', dependencies: core)
executable('run_replay', 'run_replay.c', dependencies: core)
executable('report_shape', 'report_shape.c', dependencies: core)
