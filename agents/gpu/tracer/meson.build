sources += files('../../../src/inspect/run_gpu_board.c', '../../../src/inspect/run_tracer.c')

shared_module(
  'jobdoctor-tracer',
  files(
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
