#include "launch/launcher.h"

#include "base/environment.h"
#include "base/path.h"

#include <stdlib.h>

static const struct option_spec open_mpi_options[] = {
    {"H host", 1, ROLE_HOST_LIST, true},
    {"hostfile machinefile", 1, ROLE_HOST_FILE, true},
    {"default-hostfile", 1, ROLE_HOST_FILE, false},
    {"c n np", 1, ROLE_PLACEMENT, true},
    {"N npernode npersocket ppr map-by rank-by bind-to rf rankfile cpu-list cpu-set cpus-per-proc "
     "cpus-per-rank cf cartofile max-vm-size",
     1, ROLE_PLACEMENT, false},
    {"pernode nolocal bycore bynode byslot bind-to-core bind-to-socket nooversubscribe", 0,
     ROLE_PLACEMENT, false},
    {"wd wdir", 1, ROLE_DIRECTORY, true},
    {"path", 1, ROLE_SEARCH_PATH, true},
    {"x", 1, ROLE_VARIABLE, true},
    {"mca gmca omca pmixmca gpmixmca prtemca", 2, ROLE_PARAMETER, false},
    {"app", 1, ROLE_APP_FILE, false},
    {"output-filename xml-file xterm report-pid report-uri report-events stdin output", 1,
     ROLE_OUTPUT, false},
    {"tag-output timestamp-output xml merge-stderr-to-stdout debug-daemons-file continuous", 0,
     ROLE_OUTPUT, false},
    {"h help V version", 0, ROLE_NO_JOB, false},
    {"s preload-binary set-cwd-to-session-dir debug tv do-not-launch dvm", 0, ROLE_REFUSED, false},
    {"preload-files debugger", 1, ROLE_REFUSED, false},
    {"am tune prefix launch-agent hnp ompi-server max-restarts personality timeout display", 1,
     ROLE_OTHER, false},
    {"allow-run-as-root oversubscribe use-hwthread-cpus noprefix novm q quiet v verbose d "
     "debug-devel debug-daemons leave-session-attached disable-recovery enable-recovery "
     "display-allocation display-devel-allocation display-map display-devel-map "
     "display-diffable-map display-topo do-not-resolve enable-instant-on-support fwd-mpirun-port "
     "get-stack-traces index-argv-by-rank output-proctable report-bindings "
     "report-child-jobs-separately report-state-on-timeout show-progress use-regexp",
     0, ROLE_OTHER, false},
    {0},
};

const struct launcher open_mpi_launcher = {
    .name = "Open MPI",
    .options = open_mpi_options,
    .groups_letters = true,
    .searches_directory = true,
    .tolerates_directory = true,
    .app_file_blanks = " \t",
    .host_option = "-H",
    .directory_option = "-wdir",
    .variable_option = "-x",
    .rank_variable = "OMPI_COMM_WORLD_RANK",
    .size_variable = "OMPI_COMM_WORLD_SIZE",
    .host_file_variable = "OMPI_MCA_orte_default_hostfile",
};

static const struct option_spec hydra_options[] = {
    {"host hosts hostlist", 1, ROLE_HOST_LIST, false},
    {"f hostfile machinefile machine machines machinelist", 1, ROLE_HOST_FILE, false},
    {"n np", 1, ROLE_PLACEMENT, true},
    {"ppn order-nodes", 1, ROLE_PLACEMENT, false},
    {"skip-launch-node", 0, ROLE_PLACEMENT, false},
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
    {"launcher launcher-exec bootstrap bootstrap-exec rmk topolib bind-to binding map-by membind "
     "demux iface nameserver localhost usize gpus-per-proc",
     1, ROLE_OTHER, false},
    {"enable-x disable-x v verbose print-all-exitcodes profile enable-auto-cleanup "
     "disable-auto-cleanup enable-hostname-propagation disable-hostname-propagation pmi-port",
     0, ROLE_OTHER, false},
    {0},
};

const struct launcher hydra_launcher = {
    .name = "MPICH",
    .options = hydra_options,
    .takes_equals = true,
    .has_shell_fallback = true,
    .app_file_blanks = " \t\r",
    .host_option = "-hosts",
    .directory_option = "-wdir",
    .variable_option = "-env",
    .global_variable_option = "-genv",
    .rank_variable = "PMI_RANK",
    .size_variable = "PMI_SIZE",
    .host_file_variable = "HYDRA_HOST_FILE",
};

const struct option_spec *launcher_option(const struct launcher *launcher, const char *name)
{
    for (const struct option_spec *spec = launcher->options; spec->names; spec++)
        if (text_among(name, spec->names))
            return spec;
    return NULL;
}

bool launcher_is_named(const char *word)
{
    const char *name = path_name(word);
    const char *rest = text_after(name, "mpirun");
    if (!rest)
        rest = text_after(name, "mpiexec");
    return rest ? !*rest || *rest == '.' || *rest == '-' : text_among(name, "orterun prterun");
}

const struct launcher *launcher_identify(struct arena *arena, const struct files *files,
                                         const char *path)
{
    const char *real = files_real_path(arena, files, path);
    const char *name = path_name(real ? real : path);
    if (text_among(name, "orterun prterun"))
        return &open_mpi_launcher;
    if (text_equal(name, "mpiexec.hydra"))
        return &hydra_launcher;
    // A copy under another name. A site's script may do anything, so it is not guessed at.
    struct bytes content;
    if (files_map(arena, files, path, &content) || !bytes_start_with(content, "\177ELF"))
        return NULL;
    if (bytes_find(content, "hydra_pmi_proxy").size)
        return &hydra_launcher;
    return bytes_find(content, "libopen-rte").size || bytes_find(content, "prterun").size
               ? &open_mpi_launcher
               : NULL;
}

bool launcher_read_rank(strings environment, int64_t *rank, int64_t *size)
{
    const struct launcher *const launchers[] = {&open_mpi_launcher, &hydra_launcher};
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        const char *rank_text = environment_get(environment, launchers[i]->rank_variable);
        const char *size_text = environment_get(environment, launchers[i]->size_variable);
        if (rank_text && size_text) {
            *rank = strtoll(rank_text, NULL, 10);
            *size = strtoll(size_text, NULL, 10);
            return true;
        }
    }
    return false;
}
