#include "system/run_socket.h"
#include "tracer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void describe_process(void *memory)
{
    struct gpu_board *fresh = memory;
    const char *blocking = getenv("CUDA_LAUNCH_BLOCKING");
    fresh->version = GPU_BOARD_VERSION;
    fresh->is_launch_blocking = blocking && strtol(blocking, NULL, 10) == 1;
    const char *const names[] = {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "PMI_RANK",
                                 "PMI_SIZE"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *value = getenv(names[i]);
        const size_t used = strlen(fresh->rank_variables);
        if (value)
            snprintf(fresh->rank_variables + used, sizeof fresh->rank_variables - used,
                     "%s=%.20s\n", names[i], value);
    }
}

// The descriptor waits in the socket, so the program never waits for the watcher.
struct gpu_board *announce(void)
{
    const char *name = getenv(GPU_BOARD_VARIABLE);
    const int watcher = name ? socket_connect(name, SOCKET_PACKETS) : -1;
    if (watcher < 0)
        return NULL;
    struct gpu_board *fresh = socket_share_memory(watcher, sizeof *fresh, describe_process);
    close(watcher);
    return fresh;
}
