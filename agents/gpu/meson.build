sources += files(
  '../../src/cli/gpu.c',
  '../../src/facts/gpu.c',
  '../../src/inspect/gpu_errand.c',
  '../../src/report/gpu_section.c',
)
