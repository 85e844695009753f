#include "inspect/run_board.h"

#include "inspect/run_board_lists.h"
#include "system/host.h"
#include "system/run_process.h"

#include <math.h>

// In seconds.
static const double stall_after = 1, beat_every = 0.5, tell_every = 5;
// Bytes a second, for a send that goes on where the board does not show it.
static const double slowest_transfer = 20e6;

// The items that have not been sent.
#define EACH_NEW(item, name)                                                                       \
    typeof(*board->name.items) *item;                                                              \
    reader->name < COUNT(board->name) && (item = &board->name.items[reader->name++]);

static const struct board_site *site_of(const struct board *board, int64_t number)
{
    static const struct board_site unknown = {.call = "an MPI call"};
    return number >= 0 && number < (int64_t)COUNT(board->sites) ? &board->sites.items[number]
                                                                : &unknown;
}

static uint64_t progress_of(const struct board *board)
{
    uint64_t progress = 0;
    for (EACH(thread, board->threads))
        progress += thread->progress;
    return progress;
}

static bool is_blocked(const struct board *board, struct process_status status)
{
    int blocked = 0;
    bool workers_are_idle = true;
    for (EACH(thread, board->threads)) {
        if (!thread->is_taken || !thread->is_in_call)
            continue;
        if (thread->wait == WAIT_UNKNOWN)
            return false;
        blocked++;
        workers_are_idle &= !thread->is_in_parallel_region;
    }
    const struct board_census census = board->census;
    int accounted =
        blocked + census.helpers + census.joiners + (workers_are_idle ? census.openmp_workers : 0);
    return blocked && !board->hidden_transfers && status.is_alive && !status.is_stopped &&
           (!board->allows_threads || status.threads <= accounted);
}

static struct mpi_state *read_state(struct arena *arena, const struct board *board, bool is_stalled)
{
    struct mpi_state *state = ARENA_NEW(arena, struct mpi_state, is_stalled);
    for (EACH(thread, board->threads)) {
        const struct board_site *site = site_of(board, thread->site);
        if (thread->is_taken && thread->progress)
            vec_add(arena, &state->threads, thread - board->threads.items + 1, thread->wait,
                    thread->is_in_call, site->place, TEXT(site->call));
    }
    if (!is_stalled)
        return state;
    for (EACH(transfer, board->transfers))
        if (transfer->kind != TRANSFER_NONE)
            vec_add(arena, &state->transfers, transfer->kind, transfer->peer, transfer->tag,
                    transfer->waiter, transfer->comm, transfer->bytes, transfer->order,
                    transfer->is_done, site_of(board, transfer->site)->place);
    for (EACH(comm, board->comms))
        vec_add(arena, &state->counters, comm->id, comm->size, comm->collectives);
    for (EACH(peer, board->peers))
        if (peer->sent_step || peer->received_step)
            vec_add(arena, &state->peers, peer - board->peers.items, peer->sent_comm,
                    peer->sent_step, peer->sent_tag, peer->received_step,
                    site_of(board, peer->sent_site)->place);
    return state;
}

static void read_buffer(struct arena *arena, const struct board_buffer *buffer,
                        struct run_news *news)
{
    struct mpi_buffer *copy =
        vec_add(arena, &news->buffers, buffer->place, buffer->owner, buffer->offset, buffer->span,
                buffer->is_global, buffer->is_capacity, TEXT(buffer->call));
    for (int i = 0; i < buffer->run_count && i < BOARD_RUNS; i++) {
        const struct board_run *run = &buffer->runs[i];
        vec_add(arena, &copy->runs, run->offset, run->bytes, run->value_class, run->value_size,
                TEXT(run->type));
    }
}

static void read_lists(struct arena *arena, struct board_reader *reader, bool is_last,
                       struct run_news *news)
{
    const struct board *board = reader->board;
    // Their counts keep growing, so they are sent whole.
    if (is_last || reader->events != COUNT(board->events))
        for (EACH(event, board->events))
            if (event->fault >= 0 && event->fault < MPI_FAULT_COUNT)
                vec_add(arena, &news->events, event->fault, event->other_rank, event->count,
                        event->place, event->other_place, TEXT(event->call), TEXT(event->detail));
    reader->events = news->events.count ? news->events.count : reader->events;
    for (EACH_NEW(gap, gaps))
        vec_add(arena, &news->gaps, TEXT(gap->what), TEXT(gap->why));
    for (EACH_NEW(module, modules))
        vec_add(arena, &news->modules, module->id, TEXT(module->path), TEXT(module->build_id),
                module->is_script);
    for (EACH_NEW(buffer, buffers))
        read_buffer(arena, buffer, news);
    for (EACH_NEW(pointer, pointers))
        vec_append(arena, &news->pointers,
                   ((numbers){(int64_t[]){pointer->address, pointer->place}, 2}));
    // A message that has arrived learns its sender's step a little later.
    if (is_last || reader->is_stalled || board->crash.signal || news->events.count)
        for (EACH_NEW(message, messages))
            vec_add(arena, &news->messages, message->is_arrival, message->peer, message->tag,
                    message->step, message->count, message->bytes, message->place,
                    TEXT(message->type), TEXT(message->values), TEXT(message->checksum));
    if (is_last && !board->has_many_callers)
        for (EACH_NEW(link, links))
            vec_append(
                arena, &news->links,
                ((numbers){(int64_t[]){link->kind, link->step, link->peer, link->key, link->place},
                           5}));
}

static void read_outline(struct arena *arena, const struct board *board, struct run_news *news)
{
    news->has_checker = true;
    news->job = board->job;
    news->phase = board->phase;
    for (EACH(site, board->sites))
        news->calls += site->calls & INT64_MAX / (int64_t)BOARD_ROOM(board->sites);
    news->has_many_callers = board->has_many_callers;
    news->has_exited = board->has_exited;
    news->has_aborted = board->has_aborted;
    news->exit_status = board->exit_status;
    if (board->size > 0) {
        news->rank = board->rank;
        news->size = board->size;
    }
    if (board->crash.signal)
        news->crash = ARENA_NEW(arena, struct mpi_crash, board->crash.signal, board->crash.address,
                                board->crash.site < 0 ? board->crash.place
                                                      : site_of(board, board->crash.site)->place,
                                board->crash.site >= 0);
}

// Ever more seldom, and so that a watcher which is killed has told most of the run.
static void read_timing(struct arena *arena, struct board_reader *reader, double now,
                        struct run_news *news)
{
    const double shortest_pause = 1, longest_pause = 60;
    news->timing = stopwatch_read(arena, &reader->stopwatch, reader->board, now);
    const double age = news->timing ? news->timing->span : 0;
    reader->timing_due = now + fmin(fmax(age / 4, shortest_pause), longest_pause);
}

bool board_read(struct arena *arena, struct board_reader *reader, enum board_occasion occasion,
                int pid, struct run_news *news)
{
    const struct board *board = reader->board;
    const double now = host_clock();
    const uint64_t progress = progress_of(board);
    if (progress != reader->progress || !is_blocked(board, process_status(pid)))
        reader->changed_at = now;
    reader->progress = progress;
    const bool was_stalled = reader->is_stalled;
    reader->is_stalled =
        occasion != BOARD_AT_END &&
        now - reader->changed_at >= stall_after + (double)board->detached_bytes / slowest_transfer;
    const bool is_timing_due = board->phase >= PHASE_RUNNING && board->phase != PHASE_FINALIZED &&
                               now >= reader->timing_due;
    const bool has_changed =
        occasion != BOARD_ROUTINE || reader->is_stalled != was_stalled ||
        board->phase != reader->phase || (is_timing_due && !reader->is_stalled) ||
        (progress != reader->told_progress && now - reader->told_at >= tell_every);
    if (!has_changed && !(reader->is_stalled && now - reader->told_at >= beat_every))
        return false;
    reader->told_at = now;
    reader->phase = board->phase;
    news->is_gone = occasion == BOARD_AT_END;
    read_outline(arena, board, news);
    if (is_timing_due || occasion != BOARD_ROUTINE)
        read_timing(arena, reader, now, news);
    if (!has_changed) // news without a state says that the rank is still stalled
        return true;
    reader->told_progress = progress;
    news->library = TEXT(board->library);
    news->state = read_state(arena, board, reader->is_stalled);
    if (progress_of(board) != progress)
        news->state->is_stalled = reader->is_stalled = false;
    read_lists(arena, reader, news->is_gone || board->phase == PHASE_FINALIZED, news);
    return true;
}
