sources += files(
  '../../src/cli/run.c',
  '../../src/facts/card_watch.c',
  '../../src/facts/cpu_use.c',
  '../../src/facts/gpu_trace.c',
  '../../src/facts/mpi_timing.c',
  '../../src/facts/run_facts.c',
  '../../src/facts/run_loads.c',
  '../../src/facts/run_rank.c',
  '../../src/facts/run_saved.c',
  '../../src/inspect/run_agent.c',
  '../../src/inspect/run_benchmark.c',
  '../../src/inspect/run_board.c',
  '../../src/inspect/run_cards.c',
  '../../src/inspect/run_cpu.c',
  '../../src/inspect/run_cpu_neighbour.c',
  '../../src/inspect/run_cures.c',
  '../../src/inspect/run_debug.c',
  '../../src/inspect/run_job.c',
  '../../src/inspect/run_news.c',
  '../../src/inspect/run_places.c',
  '../../src/inspect/run_recheck.c',
  '../../src/inspect/run_sense.c',
  '../../src/inspect/run_stopwatch.c',
  '../../src/inspect/run_variables.c',
  '../../src/inspect/run_watcher.c',
  '../../src/launch/absence.c',
  '../../src/launch/run_errand.c',
  '../../src/launch/run_line.c',
  '../../src/report/run_section.c',
  '../../src/report/time_section.c',
  '../../src/rules/mpi_buffering.c',
  '../../src/rules/mpi_deadlock.c',
  '../../src/rules/mpi_events.c',
  '../../src/rules/mpi_overlap.c',
  '../../src/rules/mpi_slow_rank.c',
  '../../src/rules/mpi_variables.c',
  '../../src/rules/mpi_waits.c',
  '../../src/rules/run_absence.c',
  '../../src/rules/run_blame.c',
  '../../src/rules/run_card_users.c',
  '../../src/rules/run_cards.c',
  '../../src/rules/run_clearance.c',
  '../../src/rules/run_communication.c',
  '../../src/rules/run_coverage.c',
  '../../src/rules/run_cpu.c',
  '../../src/rules/run_findings.c',
  '../../src/rules/run_messages.c',
  '../../src/rules/run_rules.c',
  '../../src/rules/run_speed.c',
  '../../src/rules/run_time.c',
  '../../src/rules/run_unused.c',
  '../../src/system/control_groups.c',
  '../../src/system/kernel_files.c',
  '../../src/system/processes.c',
  '../../src/system/processors.c',
  '../../src/system/run_process.c',
  '../../src/system/run_signals.c',
  '../../src/system/run_socket.c',
)
libraries = [dependency('libdw', static: is_static)] + libraries

# These are loaded into the user's program, which brings no sanitizer's runtime.
preloaded = {
  'name_prefix': '',
  'include_directories': include_directories('.', '../../src'),
  'gnu_symbol_visibility': 'hidden',
  'override_options': ['b_sanitize=none', 'optimization=3'],
  'install': true,
  'install_dir': helper_folder,
  'install_tag': 'helpers',
}
system_libraries = [dependency('threads'), cc.find_library('dl', required: false)]

# The loader kills a program whose glibc, perhaps a container's, lacks a version that a preloaded
# library asks for. So where dlopen has its new version, the shim asks for none.
shim_libraries = system_libraries
if cc.has_function('dlopen') and cc.has_function('gnu_get_libc_version')
  shim_libraries = declare_dependency(
    link_args: [
      '-nodefaultlibs',
      '-Wl,--no-as-needed,-l:libdl.so.2,-l:libpthread.so.0,-lc_nonshared,-lgcc',
    ],
  )
endif

shared_module(
  'jobdoctor-shim',
  files('shim/calls.c', 'shim/heap.c', 'shim/modules.c', 'shim/names.c', 'shim/threads.c'),
  files('../gpu/tracer/redirect.c'),
  files('../audit/ending.c'),
  # Or the compiler would turn the stand-ins for malloc into calls of themselves.
  c_args: '-fno-builtin',
  dependencies: shim_libraries,
  kwargs: preloaded,
)

checker_sources = files(
  '../../src/system/run_socket.c',
  'checker/accesses.c',
  'checker/arguments.c',
  'checker/basics.c',
  'checker/buffers.c',
  'checker/claims.c',
  'checker/collectives.c',
  'checker/comms.c',
  'checker/completion.c',
  'checker/departures.c',
  'checker/devices.c',
  'checker/entry.c',
  'checker/failures.c',
  'checker/handles.c',
  'checker/life.c',
  'checker/messages.c',
  'checker/notes.c',
  'checker/overlap.c',
  'checker/payload.c',
  'checker/point_to_point.c',
  'checker/python.c',
  'checker/report.c',
  'checker/requests.c',
  'checker/roll.c',
  'checker/sites.c',
  'checker/transfers.c',
  'checker/twins.c',
  'checker/type_calls.c',
  'checker/types.c',
  'checker/windows.c',
  'shim/names.c',
)

# Each call clears a few small records, and `rep stos` takes longer to start than that needs.
quick_code = cc.get_supported_arguments('-fno-plt', '-mprfchw', '-mstringop-strategy=libcall')

abis = []
if cc.has_header('xxhash.h')
  hashes = []
  variants = {'plain': []}
  if host_machine.cpu_family() == 'x86_64'
    variants += {'avx2': ['-mavx2'], 'avx512': ['-mavx512f']}
  endif
  foreach name, flags : variants
    hashes += static_library(
      'hash-' + name,
      'checker/hash.c',
      c_args: ['-DHASH_NAME=hash_' + name] + flags,
      gnu_symbol_visibility: 'hidden',
      override_options: ['b_sanitize=none', 'b_lto=false', 'optimization=3'],
      include_directories: '.',
    )
  endforeach

  # Only the headers are used: a checker binds to whichever MPI the process has.
  foreach abi, package : {'openmpi': 'ompi-c', 'mpich': 'mpich'}
    mpi = dependency(package, required: false, include_type: 'system')
    if mpi.found()
      abis += abi == 'mpich' ? 'the MPICH ABI' : 'Open MPI'
      shared_module(
        'jobdoctor-' + abi,
        checker_sources,
        c_args: quick_code,
        link_with: hashes,
        link_args: quick_code + '-static-libgcc',
        dependencies: system_libraries + mpi.partial_dependency(compile_args: true, includes: true),
        kwargs: preloaded,
      )
    endif
  endforeach
endif
parts += 'MPI checkers: @0@\\n'.format(abis.length() > 0 ? ', '.join(abis) : 'none')
