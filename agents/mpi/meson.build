sources += files(
  '../../src/cli/run.c',
  '../../src/report/run_section.c',
)
