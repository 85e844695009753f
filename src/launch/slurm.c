// Slurm's srun.
#include "launch/launcher.h"

static const struct option_spec slurm_options[] = {
    {"w nodelist", 1, ROLE_HOST_LIST, false},
    {"F nodefile", 1, ROLE_HOST_FILE, false},
    {"n ntasks", 1, ROLE_COUNT, true},
    {"N nodes ntasks-per-node tasks-per-node ntasks-per-core ntasks-per-socket ntasks-per-gpu m "
     "distribution r relative x exclude G gpus ntasks-per-tres segment",
     1, ROLE_PLACEMENT, false},
    {"cpu-bind cpu_bind", 1, ROLE_BINDING, false},
    {"D chdir", 1, ROLE_DIRECTORY, false},
    {"export", 1, ROLE_EXPORT, false},
    {"mpi", 1, ROLE_PROTOCOL, false},
    {"jobid", 1, ROLE_ALLOCATION, false},
    {"o output e error i input open-mode prolog epilog task-epilog mail-type mail-user", 1,
     ROLE_OUTPUT, false},
    {"l label Q quiet u unbuffered", 0, ROLE_OUTPUT, false},
    {"pty", OPTIONAL_VALUE, ROLE_OUTPUT, false},
    {"consolidate-segments spread-segments", 0, ROLE_PLACEMENT, false},
    {"h help usage V version test-only", 0, ROLE_NO_JOB, false},
    {"multi-prog bcast bcast-exclude send-libs container H hold b begin d dependency reboot Z "
     "no-allocate het-group pack-group container-id runtime async",
     0, ROLE_REFUSED, false},
    {"A account acctg-freq bb bbf c cpus-per-task comment cpu-freq deadline delay-boot gres "
     "gres-flags J job-name L licenses M clusters mcs-label p partition power priority profile q "
     "qos S core-spec signal slurmd-debug switches task-prolog thread-spec T threads t time "
     "time-min W wait wckey cluster-constraint C constraint prefer mem mincpus reservation tmp "
     "mem-per-cpu sockets-per-node cores-per-socket threads-per-core B extra-node-info hint "
     "mem-bind mem_bind accel-bind cpus-per-gpu gpu-bind gpu-freq gpus-per-node gpus-per-socket "
     "gpus-per-task mem-per-gpu network tres-bind tres-per-task "
     "cluster context extra treewidth ignore-signals mem-update msg-timeout resources",
     1, ROLE_OTHER, false},
    {"I immediate k no-kill K kill-on-bad-exit nice propagate exclusive resv-ports compress "
     "overlap x11 external-launcher oom-kill-step",
     OPTIONAL_VALUE, ROLE_OTHER, false},
    {"E preserve-env O overcommit quit-on-interrupt s oversubscribe spread-job "
     "use-min-nodes v verbose X disable-status contiguous exact whole stepmgr wait-for-children",
     0, ROLE_OTHER, false},
    {0},
};

const struct launcher slurm_launcher = {
    .name = "Slurm",
    .options = slurm_options,
    .family = LAUNCHER_SLURM,
    .takes_equals = true,
    .uses_getopt = true,
    .searches_directory = true,
    .tolerates_directory = true,
    .host_option = "-w",
    .rank_variable = "SLURM_PROCID",
    .size_variable = "SLURM_STEP_NUM_TASKS",
    .local_rank_variable = "SLURM_LOCALID",
    .local_size_variable = "SLURM_GTIDS",
    .host_file_variable = "SLURM_HOSTFILE",
};
