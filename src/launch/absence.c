#include "launch/absence.h"

static bool is_complaint(struct arena *arena, const char *line, const char *path,
                         bool open_mpi_gave_up)
{
    const char *at = strstr(line, path);
    if (!at)
        return false;
    if (text_equal(text_after(line, "Executable: "), path))
        return open_mpi_gave_up;
    // Hydra puts the reason in brackets; Slurm, shells and container runtimes after a colon.
    const char *reason = at + strlen(path);
    strings causes = STRINGS("No such file", "no such file", "not found", "Permission denied");
    vec_each (cause, causes)
        if (text_starts(reason, text_format(arena, ": %s", *cause)) ||
            text_starts(reason, text_format(arena, " (%s", *cause)))
            return true;
    return false;
}

static const char *host_in(struct arena *arena, const char *line)
{
    const char *start = text_after(line, "Node: ");
    if (text_matches(line, "?proxy:*@*]*execvp*"))
        start = strchr(line, '@') + 1;
    // A task that Slurm could not start ends with errno as its status.
    if (text_ends(line, "Exited with exit code 2") || text_ends(line, "Exited with exit code 13"))
        start = text_after(line, "srun: error: ");
    return start ? text_slice(arena, start, strcspn(start, "]: ")) : NULL;
}

struct absence *absence_read(struct arena *arena, struct bytes errors, const char *path)
{
    if (!bytes_find(errors, path).size)
        return NULL;
    const bool open_mpi_gave_up =
        bytes_find(errors, "unable to launch the specified application as it").size;
    struct absence *absence = ARENA_NEW(arena, struct absence, path);
    strings lines = text_lines(arena, errors);
    vec_each (whole, lines) {
        const char *line = text_trim(arena, *whole), *host = host_in(arena, line);
        if (!absence->complaint && is_complaint(arena, line, path, open_mpi_gave_up))
            absence->complaint = line;
        // srun may name the host before the host's own words arrive.
        if (host)
            strings_add_new(arena, &absence->hosts, host);
    }
    return absence->complaint ? absence : NULL;
}
