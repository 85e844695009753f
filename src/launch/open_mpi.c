// The mpirun of Open MPI 4 and 5.
#include "launch/launcher.h"

static const struct option_spec open_mpi_options[] = {
    {"H host", 1, ROLE_HOST_LIST, true},
    {"hostfile machinefile", 1, ROLE_HOST_FILE, true},
    {"default-hostfile", 1, ROLE_HOST_FILE, false},
    {"c n np", 1, ROLE_COUNT, true},
    {"N npernode npersocket ppr map-by mapby rank-by rankby rf rankfile cpu-list cpu-set "
     "cpus-per-proc "
     "cpus-per-rank cf cartofile max-vm-size",
     1, ROLE_PLACEMENT, false},
    {"pernode nolocal bycore bynode byslot nooversubscribe", 0, ROLE_PLACEMENT, false},
    {"bind-to bindto", 1, ROLE_BINDING, false},
    {"bind-to-core bind-to-socket", 0, ROLE_BINDING, false},
    {"wd wdir", 1, ROLE_DIRECTORY, true},
    {"path", 1, ROLE_SEARCH_PATH, true},
    {"x", 1, ROLE_VARIABLE, true},
    {"prepend-env append-env", 2, ROLE_OTHER, true},
    {"mca gmca omca gomca pmixmca gpmixmca prtemca", 2, ROLE_PARAMETER, false},
    {"app", 1, ROLE_APP_FILE, false},
    {"output-filename output-directory xml-file xterm report-pid report-uri report-events stdin "
     "output",
     1, ROLE_OUTPUT, false},
    {"tag-output timestamp-output xml merge-stderr-to-stdout debug-daemons-file continuous", 0,
     ROLE_OUTPUT, false},
    {"h help V version", 0, ROLE_NO_JOB, false},
    {"s preload-binary set-cwd-to-session-dir debug tv do-not-launch dvm stop-on-exec stop-in-init "
     "stop-in-app",
     0, ROLE_REFUSED, false},
    {"preload-files debugger", 1, ROLE_REFUSED, false},
    {"am tune prefix launch-agent hnp ompi-server max-restarts personality timeout display "
     "runtime-options rtos memory-alloc-kinds unset-env amca tmpdir forward-signals spawn-timeout "
     "pset gpu-support app-pmix-prefix with-ft initial-errhandler arch file stream-buffering",
     1, ROLE_OTHER, false},
    {"allow-run-as-root oversubscribe use-hwthread-cpus noprefix novm q quiet v verbose d "
     "debug-devel debug-daemons leave-session-attached disable-recovery enable-recovery "
     "display-allocation display-devel-allocation display-map display-devel-map "
     "display-diffable-map display-topo do-not-resolve enable-instant-on-support fwd-mpirun-port "
     "get-stack-traces index-argv-by-rank output-proctable report-bindings "
     "report-child-jobs-separately report-state-on-timeout show-progress use-regexp "
     "hetero-nodes no-aggregate-help no-app-prefix soft display-comm display-comm-finalize",
     0, ROLE_OTHER, false},
    {"fwd-environment", OPTIONAL_VALUE, ROLE_OTHER, false},
    {0},
};

const struct launcher open_mpi_launcher = {
    .name = "Open MPI",
    .family = LAUNCHER_OPEN_MPI,
    .options = open_mpi_options,
    .takes_equals = true,
    .groups_letters = true,
    .searches_directory = true,
    .tolerates_directory = true,
    .app_file_blanks = " \t",
    .host_option = "-H",
    .directory_option = "-wdir",
    .rank_variable = "OMPI_COMM_WORLD_RANK",
    .size_variable = "OMPI_COMM_WORLD_SIZE",
    .local_rank_variable = "OMPI_COMM_WORLD_LOCAL_RANK",
    .local_size_variable = "OMPI_COMM_WORLD_LOCAL_SIZE",
    .host_file_variable = "OMPI_MCA_orte_default_hostfile",
};
