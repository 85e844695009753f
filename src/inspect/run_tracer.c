#include "inspect/run_tracer.h"

#include "base/environment.h"
#include "base/path.h"
#include "inspect/run_gpu_board.h"
#include "launch/launcher.h"
#include "system/host.h"
#include "system/run_socket.h"

#include <math.h>
#include <unistd.h>

#define INJECTION_VARIABLE "CUDA_INJECTION64_PATH"

enum { MOST_PROCESSES = 256 };

struct traced_process {
    int pid;
    const struct gpu_board *board;
};

struct tracer_sense {
    struct sense sense;
    struct arena *arena;
    const struct rank_start *start;
    VEC(struct traced_process) processes;
    gaps gaps;
};

static void admit(struct tracer_sense *tracer, int pid, int connection)
{
    if (tracer->processes.count == MOST_PROCESSES) {
        gaps_add(tracer->arena, &tracer->gaps, "the GPU work of some processes",
                 "only a rank's first 256 that start the driver are followed");
        return;
    }
    const struct gpu_board *board = socket_receive_memory(connection, sizeof *board);
    if (board && board->version == GPU_BOARD_VERSION)
        vec_add(tracer->arena, &tracer->processes, pid, board);
}

static void attend(struct sense *sense, double now)
{
    (void)now;
    for (int pid, connection; (connection = socket_accept(sense->file, &pid)) >= 0;) {
        admit((struct tracer_sense *)sense, pid, connection);
        close(connection);
    }
}

static int64_t rank_of(struct arena *arena, const struct rank_start *start,
                       const struct gpu_board *board, int64_t rank)
{
    int64_t size;
    // Without a launcher of its own, the watcher may stand in front of a script that calls one.
    if (!start->errand->launcher)
        launcher_read_rank(NULL, gpu_board_rank_variables(arena, board), &rank, &size);
    return rank;
}

static void tell(struct sense *sense, struct arena *arena, struct run_rank *news)
{
    const struct tracer_sense *tracer = (struct tracer_sense *)sense;
    if (sense->file >= 0)
        attend(sense, 0);
    news->gpu = ARENA_NEW(arena, struct gpu_traces, .gaps = tracer->gaps);
    vec_each (process, tracer->processes) {
        struct gpu_trace *trace =
            vec_push(arena, &news->gpu->processes, gpu_board_read(arena, process->board));
        trace->pid = process->pid;
        trace->rank = rank_of(arena, tracer->start, process->board, news->rank);
    }
}

// The driver loads one tool, and CUPTI serves one.
static const char *find_rival(struct arena *arena, const struct rank_start *start,
                              const char *library)
{
    const char *own = environment_get(start->environment, INJECTION_VARIABLE);
    if (own && !text_equal(own, library))
        return *own ? INJECTION_VARIABLE " names another tool" : INJECTION_VARIABLE " is empty";
    vec_each (word, start->words)
        if (text_among(path_name(*word), "nsys ncu nvprof compute-sanitizer cuda-gdb"))
            return text_format(arena, "%s needs the driver's hooks for itself", path_name(*word));
    return NULL;
}

struct sense *run_tracer_prepare(struct arena *arena, struct rank_start *start)
{
    struct tracer_sense *tracer =
        ARENA_NEW(arena, struct tracer_sense, {attend, tell, -1, INFINITY}, arena, start);
    const char *library, *name = text_format(arena, "%s-gpu", start->name);
    const char *obstacle = rank_start_find_library(arena, "jobdoctor-tracer.so", &library);
    if (!obstacle)
        obstacle = find_rival(arena, start, library);
    if (!obstacle && (tracer->sense.file = socket_listen(name, SOCKET_PACKETS)) < 0)
        obstacle = "the agent cannot make a local socket";
    if (obstacle) {
        gaps_add(arena, &tracer->gaps, "kernels, copies and launches", obstacle);
    } else {
        start->command = command_with_variable(arena, start->command, INJECTION_VARIABLE, library);
        start->command = command_with_variable(arena, start->command, GPU_BOARD_VARIABLE, name);
    }
    return &tracer->sense;
}
