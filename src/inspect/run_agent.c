#include "inspect/run_agent.h"

#include "base/environment.h"
#include "inspect/run_cards.h"
#include "inspect/run_cpu.h"
#include "inspect/run_loading.h"
#include "inspect/run_tracer.h"
#include "inspect/run_watcher.h"
#include "system/host.h"
#include "system/run_process.h"
#include "system/run_socket.h"
#include "system/search_path.h"

#include <unistd.h>

static sense_preparer *const preparers[] = {
    run_cpu_prepare, run_cards_prepare, run_tracer_prepare, run_loading_prepare, NULL,
};

static strings environment_of_application(struct arena *arena, strings words)
{
    strings environment = host_environment();
    struct wrapper wrapper;
    for (size_t at = 0; !wrapper_read(arena, &words, at, &wrapper) && wrapper.length;
         at += wrapper.length)
        environment = wrapper_apply(arena, &wrapper, environment);
    return environment;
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
    struct rank_start start = {errand,
                               text_format(arena, "jobdoctor-rank-%s-%d-%08x", errand->token,
                                           getpid(), host_unique_number()),
                               getpid(),
                               host_clock(),
                               words,
                               environment_of_application(arena, words),
                               {.words = words}};
    const char *shim;
    struct watch watch = {.start = &start,
                          .obstacle = rank_start_find_library(arena, "jobdoctor-shim.so", &shim),
                          .listener = socket_listen(start.name, SOCKET_PACKETS),
                          .front_end =
                              socket_connect(run_errand_socket(arena, errand), SOCKET_STREAM)};
    if (watch.listener < 0)
        watch.obstacle = "the agent cannot make a local socket";
    numbers kept = {0};
    vec_push(arena, &kept, watch.listener);
    vec_push(arena, &kept, watch.front_end);
    for (sense_preparer *const *prepare = preparers; *prepare; prepare++) {
        struct sense *sense = (*prepare)(arena, &start);
        if (sense) {
            vec_push(arena, &watch.senses, sense);
            vec_push(arena, &kept, sense->file);
        }
    }
    if (process_detach(kept)) {
        run_watcher_serve(arena, &watch);
        _exit(0);
    }

    // The checker comes first, so that it sees each call as the program made it.
    if (!watch.obstacle) {
        rank_start_prepend(arena, &start, "LD_PRELOAD", shim);
        // The shim asks for this too, but a program's own defaults replace the shim's.
        rank_start_prepend(arena, &start, "ASAN_OPTIONS", "verify_asan_link_order=0");
    }
    const struct command command =
        command_with_variable(arena, start.command, BOARD_AGENT_VARIABLE, start.name);
    strings environment = host_environment();
    vec_each (assignment, command.assignments)
        environment = environment_assign(arena, environment, *assignment);
    const int status = process_become(arena, find_program(arena, errand, command.words.items[0]),
                                      command.words, environment);
    vec_each (sense, watch.senses)
        if ((*sense)->fail_to_start)
            (*sense)->fail_to_start(*sense, status);
    _exit(status);
}
