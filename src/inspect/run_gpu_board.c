#include "inspect/run_gpu_board.h"

#include "formats/demangle.h"

#include <stdlib.h>

enum { MOST_KERNELS = 16, MOST_SITES = 8, LONGEST_NAME = 200 };

// The program can write over its board, so nothing on it is trusted to be in bounds.
static size_t at_most(int64_t count, size_t most)
{
    return count < 0 ? 0 : (uint64_t)count < most ? (size_t)count : most;
}

static const char *text_within(struct arena *arena, const char *text, size_t size)
{
    return text_slice(arena, text, strnlen(text, size));
}

static double seconds_of(int64_t nanoseconds)
{
    return (double)nanoseconds * 1e-9;
}

static const char *card_name(struct arena *arena, const uint8_t *uuid)
{
    const char *hex = text_hex(arena, (struct bytes){uuid, 16});
    return text_format(arena, "GPU-%.8s-%.4s-%.4s-%.4s-%s", hex, hex + 8, hex + 12, hex + 16,
                       hex + 20);
}

static int kernels_by_time(const void *a, const void *b)
{
    const struct gpu_board_kernel *first = a, *second = b;
    return (first->time < second->time) - (first->time > second->time);
}

static int sites_by_time(const void *a, const void *b)
{
    const struct gpu_board_site *first = a, *second = b;
    return (first->time < second->time) - (first->time > second->time);
}

static void read_kernels(struct arena *arena, const struct gpu_board *board,
                         struct gpu_trace *trace)
{
    const size_t count = at_most(board->kernel_count, GPU_BOARD_KERNELS);
    struct gpu_board_kernel *kernels = arena_copy(arena, board->kernels, count * sizeof *kernels);
    qsort(kernels, count, sizeof *kernels, kernels_by_time);
    for (size_t i = 0; i < count && i < MOST_KERNELS; i++) {
        const size_t at = at_most(kernels[i].name_at, sizeof board->names - GPU_BOARD_NAME);
        const char *name = demangle(arena, text_within(arena, board->names + at, GPU_BOARD_NAME));
        if (strlen(name) > LONGEST_NAME)
            name = text_format(arena, "%.*s...", LONGEST_NAME - 3, name);
        vec_add(arena, &trace->kernels, name, kernels[i].launches, seconds_of(kernels[i].time),
                kernels[i].is_debug);
    }
}

static void read_sites(struct arena *arena, const struct gpu_board *board, struct gpu_trace *trace)
{
    const size_t count = at_most(board->site_count, GPU_BOARD_SITES);
    struct gpu_board_site *sites = arena_copy(arena, board->sites, count * sizeof *sites);
    qsort(sites, count, sizeof *sites, sites_by_time);
    for (const struct gpu_board_site *site = sites;
         site < sites + count && site < sites + MOST_SITES; site++) {
        const struct bytes build_id = {site->build_id,
                                       at_most(site->build_id_size, sizeof site->build_id)};
        struct traced_site *traced =
            vec_add(arena, &trace->sites, site->is_wait, seconds_of(site->time),
                    text_within(arena, site->path, sizeof site->path), text_hex(arena, build_id));
        for (size_t i = 0; i < GPU_BOARD_FRAMES && site->offsets[i]; i++)
            vec_push(arena, &traced->offsets, site->offsets[i]);
    }
}

// They are taken to have cost what the timed ones did.
static void add_untimed_launches(const struct gpu_board *board, struct gpu_trace *trace)
{
    const int64_t untimed = board->single_launches - board->timed_launches;
    if (untimed <= 0 || trace->submissions <= 0)
        return;
    const double factor = 1 + (double)untimed / (double)trace->submissions;
    trace->submissions += untimed;
    // An old CUPTI may not report a new runtime's launches at all.
    trace->launching_seconds *= board->timed_launches ? factor : 0;
    vec_each (site, trace->sites)
        site->seconds *= site->is_wait ? 1 : factor;
}

struct gpu_trace gpu_board_read(struct arena *arena, const struct gpu_board *board)
{
    struct gpu_trace trace = {0};
    for (size_t i = 0; i < at_most(board->card_count, GPU_BOARD_CARDS); i++)
        vec_push(arena, &trace.cards, card_name(arena, board->cards[i]));
    if (*board->untraced) {
        trace.untraced = text_within(arena, board->untraced, sizeof board->untraced);
        return trace;
    }
#define TIME(name) trace.name##_seconds = seconds_of(board->time.name);
#define COUNT(name) trace.name = board->name;
    GPU_BOARD_TIMES(TIME)
    GPU_BOARD_COUNTS(COUNT)
    // A CUPTI that is older than the card accepts every request, and then records nothing.
    if (trace.submissions && trace.waits && board->has_flushed_all && !board->last_work)
        return (struct gpu_trace){.untraced = "CUPTI recorded none of its work",
                                  .cards = trace.cards};
    trace.span = seconds_of(board->last_work) - seconds_of(board->first_work);
    trace.is_launch_blocking = board->is_launch_blocking;
    trace.has_lazy_ptx = board->has_lazy_ptx;
    read_kernels(arena, board, &trace);
    read_sites(arena, board, &trace);
    add_untimed_launches(board, &trace);
    return trace;
}

strings gpu_board_rank_variables(struct arena *arena, const struct gpu_board *board)
{
    return text_words(
        arena, text_within(arena, board->rank_variables, sizeof board->rank_variables), "\n");
}
