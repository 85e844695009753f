sources += files(
  '../../src/facts/load_history.c',
  '../../src/inspect/run_autopsy.c',
  '../../src/inspect/run_journal.c',
  '../../src/inspect/run_last_words.c',
  '../../src/inspect/run_loading.c',
  '../../src/rules/run_loading.c',
)

if host_machine.cpu_family() in ['x86_64', 'aarch64']
  shared_module(
    'jobdoctor-audit',
    files('audit.c', 'doom.c', 'static_tls.c'),
    c_args: ['-ffreestanding', '-fno-stack-protector']
    + cc.get_supported_arguments('-mno-outline-atomics'),
    link_args: ['-nostdlib', '-Wl,-z,defs'],
    kwargs: preloaded,
  )
endif
