sources += files(
  '../../../src/inspect/run_gpu_board.c',
  '../../../src/inspect/run_gpu_sites.c',
  '../../../src/inspect/run_tracer.c',
  '../../../src/rules/run_builds.c',
  '../../../src/rules/run_copies.c',
  '../../../src/rules/run_launches.c',
  '../../../src/rules/run_traces.c',
)

shared_module(
  'jobdoctor-tracer',
  files(
    '../../../src/system/run_socket.c',
    '../../mpi/shim/modules.c',
    '../../mpi/shim/names.c',
    '../symbols.c',
    'activity.c',
    'announce.c',
    'calls.c',
    'cards.c',
    'cupti.c',
    'entry.c',
    'kernels.c',
    'pending.c',
    'pending_driver.c',
    'pending_order.c',
    'pending_work.c',
    'redirect.c',
    'rivals.c',
    'sites.c',
    'timeline.c',
  ),
  dependencies: system_libraries,
  # Its thread and CUPTI's callbacks outlive the driver's handle.
  link_args: '-Wl,-z,nodelete',
  kwargs: preloaded,
)

if cmocka.found()
  program = executable(
    'test_pending',
    files('../../mpi/shim/names.c', 'pending.c', 'pending_order.c', 'pending_work.c', 'test_pending.c'),
    include_directories: include_directories('../../mpi', '../../../tests/unit'),
    dependencies: [gpu_base, cmocka] + system_libraries,
    build_by_default: false,
  )
  test('pending', program)
endif
