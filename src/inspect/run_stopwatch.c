#include "inspect/run_stopwatch.h"

#include "inspect/run_board_lists.h"

#include <math.h>
#include <stdlib.h>

// A look costs the rank's core a wake-up, so a longer run gets fewer of them each second.
static const double shortest_pause = 0.002, longest_pause = 0.05, looks_per_age = 500;

static void credit(struct arena *arena, struct stopwatch *watch, const struct board *board,
                   double seconds)
{
    size_t sites[BOARD_ROOM(board->threads)], count = 0;
    for (EACH(thread, board->threads)) {
        const size_t site = (size_t)thread->site;
        if (thread->is_taken && thread->is_in_call && site < COUNT(board->sites))
            sites[count++] = site;
    }
    for (size_t i = 0; i < count; i++) {
        while (watch->seconds.count <= sites[i])
            vec_push(arena, &watch->seconds, 0);
        watch->seconds.items[sites[i]] += seconds / (double)count;
    }
}

double stopwatch_attend(struct arena *arena, struct stopwatch *watch, const struct board *board,
                        double now)
{
    // Each change of phase wakes the watcher.
    if (board->phase != PHASE_RUNNING)
        return INFINITY;
    if (now < watch->due)
        return watch->due;
    const double start = board->clocks.init_ended;
    credit(arena, watch, board, fmax(now - fmax(watch->looked_at, start), 0));
    watch->looked_at = now;
    // Even pauses could fall into step with the program's loop.
    const double pause = fmin(fmax((now - start) / looks_per_age, shortest_pause), longest_pause);
    return watch->due = now + pause * (0.5 + erand48(watch->jitter));
}

// Of a stretch that may not have begun, or not have ended.
static double length_of(double begin, double end, double now)
{
    return begin > 0 ? fmin(fmax((end > 0 ? end : now) - begin, 0), now) : 0;
}

struct mpi_timing *stopwatch_read(struct arena *arena, const struct stopwatch *watch,
                                  const struct board *board, double now)
{
    const struct board_clocks clocks = board->clocks;
    if (!(clocks.init_began > 0))
        return NULL;
    struct mpi_timing *timing = ARENA_NEW(
        arena, struct mpi_timing, .span = length_of(clocks.init_ended, clocks.finalize_began, now),
        .setup_seconds = length_of(clocks.init_began, clocks.init_ended, now) +
                         length_of(clocks.finalize_began, clocks.finalize_ended, now));
    for (EACH(site, board->sites)) {
        const size_t number = (size_t)(site - board->sites.items);
        const double seconds = number < watch->seconds.count ? watch->seconds.items[number] : 0;
        const char *call = TEXT(site->call);
        if (!site->calls || text_among(call, "MPI_Init MPI_Init_thread MPI_Finalize"))
            continue;
        vec_add(arena, &timing->sites, site->place, call, site->calls, seconds);
        timing->seconds += seconds;
    }
    timing->seconds = fmin(timing->seconds, timing->span);
    for (EACH(shown, board->standstills)) {
        const struct board_standstill copy = *shown;
        if (isfinite(copy.seconds + copy.computed_seconds + copy.doubtful_seconds))
            vec_push(arena, &timing->standstills, copy);
    }
    for (EACH(peer, board->peers)) {
        timing->has_sent |= peer->sent_step != 0;
        timing->has_received |= peer->received_step != 0;
    }
    return timing;
}
