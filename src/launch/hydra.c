// Hydra, the mpiexec of MPICH and of Intel MPI.
#include "launch/launcher.h"

static const struct option_spec hydra_options[] = {
    {"host hosts hostlist", 1, ROLE_HOST_LIST, false},
    {"f hostfile machinefile machine machines machinelist", 1, ROLE_HOST_FILE, false},
    {"n np", 1, ROLE_COUNT, true},
    {"ppn order-nodes rankmap", 1, ROLE_PLACEMENT, false},
    {"skip-launch-node", 0, ROLE_PLACEMENT, false},
    {"bind-to binding", 1, ROLE_BINDING, false},
    {"wdir", 1, ROLE_DIRECTORY, true},
    {"env", 2, ROLE_VARIABLE, true},
    {"genv", 2, ROLE_VARIABLE, false},
    {"envlist", 1, ROLE_OTHER, true},
    {"genvlist", 1, ROLE_OTHER, false},
    {"envnone envall", 0, ROLE_OTHER, true},
    {"genvnone genvall", 0, ROLE_OTHER, false},
    {"configfile", 1, ROLE_APP_FILE, false},
    {"outfile-pattern errfile-pattern outfile errfile prepend-pattern output-from", 1, ROLE_OUTPUT,
     false},
    {"l prepend-rank", 0, ROLE_OUTPUT, false},
    {"h help info version", 0, ROLE_NO_JOB, false},
    {"launcher launcher-exec bootstrap bootstrap-exec rmk topolib map-by membind "
     "demux iface nameserver localhost usize gpus-per-proc gpu-subdevs-per-proc memory-alloc-kinds",
     1, ROLE_OTHER, false},
    {"enable-x disable-x v verbose print-all-exitcodes profile enable-auto-cleanup "
     "disable-auto-cleanup enable-hostname-propagation disable-hostname-propagation pmi-port "
     "report-bindings",
     0, ROLE_OTHER, false},
    {0},
};

static const struct option_spec intel_options[] = {
    {"host", 1, ROLE_HOST_LIST, true},
    {"perhost grr hosts-group", 1, ROLE_PLACEMENT, false},
    {"rr nolocal", 0, ROLE_PLACEMENT, false},
    {"gwdir", 1, ROLE_DIRECTORY, false},
    {"path", 1, ROLE_SEARCH_PATH, true},
    {"gpath", 1, ROLE_SEARCH_PATH, false},
    {"genvexcl envexcl cpu-bind branch-count umask gumask bootstrap-exec-args", 1, ROLE_OTHER,
     false},
    {"silent-abort prot noconf", 0, ROLE_OTHER, false},
    {"s", 1, ROLE_OUTPUT, false},
    {"print-rank-map prepend-timestamp ordered-output", 0, ROLE_OUTPUT, false},
    {"V", 0, ROLE_NO_JOB, false},
    {"aps mps gdb gdb-args gtool gtoolfile tune trace check check_mpi check-mpi", 0, ROLE_REFUSED,
     false},
    {0},
};

#define HYDRA_TRAITS                                                                               \
    .family = LAUNCHER_HYDRA, .takes_equals = true, .has_shell_fallback = true,                    \
    .app_file_blanks = " \t\r", .host_option = "-hosts", .directory_option = "-wdir",              \
    .rank_variable = "PMI_RANK", .size_variable = "PMI_SIZE",                                      \
    .local_rank_variable = "MPI_LOCALRANKID", .local_size_variable = "MPI_LOCALNRANKS"

const struct launcher hydra_launcher = {"MPICH", hydra_options, HYDRA_TRAITS,
                                        .host_file_variable = "HYDRA_HOST_FILE"};
const struct launcher intel_launcher = {"Intel MPI", intel_options, hydra_options, HYDRA_TRAITS,
                                        .host_file_variable = "I_MPI_HYDRA_HOST_FILE"};
