#include "launch/launcher.h"

#include "base/environment.h"
#include "base/path.h"

#include <ctype.h>
#include <stdlib.h>

const struct option_spec *launcher_option(const struct launcher *launcher, const char *name)
{
    const struct option_spec *const tables[] = {launcher->options, launcher->inherited_options};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const struct option_spec *spec = tables[i]; spec && spec->names; spec++)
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
    return rest ? !*rest || *rest == '.' || *rest == '-' : text_among(name, "orterun prterun srun");
}

const struct launcher *launcher_identify(struct arena *arena, const struct files *files,
                                         const char *path)
{
    const char *real = files_real_path(arena, files, path);
    const char *name = path_name(real ? real : path);
    if (text_among(name, "orterun prterun"))
        return &open_mpi_launcher;
    struct bytes content;
    if (files_map(arena, files, path, &content))
        return NULL;
    // A site's script may do anything, so only Intel's own is trusted.
    if (!bytes_start_with(content, "\177ELF"))
        return bytes_find(content, "I_MPI_MPIRUN=").size ? &intel_launcher : NULL;
    if (text_equal(name, "srun"))
        return &slurm_launcher;

    // Searching the file would be a tenth of the time of a check on one host.
    if (real && text_equal(name, "mpiexec.hydra"))
        return files_may_execute(
                   files, path_join(arena, path_directory(arena, real), "hydra_bstrap_proxy"))
                   ? &intel_launcher
                   : &hydra_launcher;
    if (bytes_find(content, "hydra_pmi_proxy").size)
        return bytes_find(content, "hydra_bstrap_proxy").size ? &intel_launcher : &hydra_launcher;
    return bytes_find(content, "libopen-rte").size || bytes_find(content, "prterun").size
               ? &open_mpi_launcher
               : NULL;
}

// The one that started this process: that of this name, or without a name, any.
static const struct launcher *find_parent(const char *name, strings environment)
{
    const struct launcher *const launchers[] = {&open_mpi_launcher, &hydra_launcher,
                                                &intel_launcher, &slurm_launcher};
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        // A wrapper in a job step inherits the step's rank, which says nothing of what it starts.
        bool applies =
            name ? text_equal(name, launchers[i]->name) : launchers[i] != &slurm_launcher;
        if (applies && environment_get(environment, launchers[i]->rank_variable) &&
            environment_get(environment, launchers[i]->size_variable))
            return launchers[i];
    }
    return NULL;
}

void launcher_read_rank(const char *name, strings environment, int64_t *rank, int64_t *size)
{
    const struct launcher *launcher = find_parent(name, environment);
    if (launcher) {
        *rank = strtoll(environment_get(environment, launcher->rank_variable), NULL, 10);
        *size = strtoll(environment_get(environment, launcher->size_variable), NULL, 10);
    }
}

int64_t launcher_count_local_ranks(const char *name, strings environment)
{
    const struct launcher *launcher = find_parent(name, environment);
    const char *text =
        launcher ? environment_get(environment, launcher->local_size_variable) : NULL;
    if (!text || launcher->family != LAUNCHER_SLURM)
        return text ? strtoll(text, NULL, 10) : 0;
    int64_t count = 1; // Slurm lists them
    for (; *text; text++)
        count += *text == ',';
    return count;
}

// The Hydra of MPICH 4.2 does, unlike 4.1 and 4.3. Its file holds its version as a string of its
// own.
bool launcher_joins_lines(struct arena *arena, const struct files *files, const char *path)
{
    struct bytes content;
    files_map(arena, files, path, &content);
    struct bytes details = bytes_find(content, "HYDRA build details:");
    for (size_t at = 0; details.size && at < content.size;) {
        const char *text = bytes_string(content, at);
        if (!text)
            break;
        if (isdigit((unsigned char)*text) && text_matches(text, "[1-9].[0-9].[0-9]"))
            return text_starts(text, "4.2.");
        at += strlen(text) + 1;
    }
    return false;
}
