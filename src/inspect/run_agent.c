#include "inspect/run_agent.h"

#include "base/environment.h"
#include "base/path.h"
#include "inspect/run_watcher.h"
#include "launch/command.h"
#include "system/host.h"
#include "system/run_process.h"
#include "system/run_socket.h"
#include "system/search_path.h"

#include <unistd.h>

// In the build tree, or as installed. Returns why there is none that can be used, or NULL.
static const char *find_shim(struct arena *arena, const char **shim)
{
    const char *own = host_own_path(arena), *home = path_directory(arena, own ? own : ".");
    strings folders = STRINGS("agents/mpi", "../lib/jobdoctor");
    vec_each (folder, folders) {
        *shim = files_real_path(arena, files_live(arena),
                                text_format(arena, "%s/%s/jobdoctor-shim.so", home, *folder));
        if (*shim)
            return strpbrk(*shim, " :")
                       ? "LD_PRELOAD cannot name jobdoctor's folder, which has a space or a colon"
                       : NULL;
    }
    return "jobdoctor-shim.so is not installed beside jobdoctor";
}

static const char *preload_of_application(struct arena *arena, strings words)
{
    strings environment = host_environment();
    struct wrapper wrapper;
    for (size_t at = 0; !wrapper_read(arena, &words, at, &wrapper) && wrapper.length;
         at += wrapper.length)
        environment = wrapper_apply(arena, &wrapper, environment);
    return environment_get(environment, "LD_PRELOAD");
}

static const char *find_program(struct arena *arena, const struct run_errand *errand,
                                const char *word)
{
    const struct files *files = files_live(arena);
    const char *path =
        errand->search_path ? search_path_find(arena, files, errand->search_path, word) : NULL;
    if (!path)
        path = search_path_find(arena, files, environment_get(host_environment(), "PATH"), word);
    return path || !errand->searches_directory ? path : search_path_find(arena, files, ".", word);
}

void run_agent_become(struct arena *arena, const struct run_errand *errand, strings words)
{
    const char *shim, *name = text_format(arena, "jobdoctor-rank-%s-%d-%08x", errand->token,
                                          getpid(), host_unique_number());
    struct watch watch = {.errand = errand,
                          .pid = getpid(),
                          .name = name,
                          .obstacle = find_shim(arena, &shim),
                          .listener = socket_listen(name, SOCKET_PACKETS),
                          .front_end = socket_connect(run_errand_socket(arena, errand))};
    if (watch.listener < 0)
        watch.obstacle = "the agent cannot make a local socket";
    if (process_detach((numbers){(int64_t[]){watch.listener, watch.front_end}, 2})) {
        run_watcher_serve(arena, &watch);
        _exit(0);
    }

    struct command command = {.words = words};
    if (!watch.obstacle) {
        // The checker comes first, so that it sees each call as the program made it.
        const char *own = preload_of_application(arena, words);
        command =
            command_with_variable(arena, command, "LD_PRELOAD",
                                  own && *own ? text_format(arena, "%s:%s", shim, own) : shim);
        command = command_with_variable(arena, command, BOARD_AGENT_VARIABLE, name);
    }
    strings environment = host_environment();
    vec_each (assignment, command.assignments)
        environment = environment_assign(arena, environment, *assignment);
    process_become(arena, find_program(arena, errand, command.words.items[0]), command.words,
                   environment);
}
