#include "rules/mpi_waits.h"

#include <stdlib.h>

// A message up to this size cannot take seconds on its way, unless the network is stalled.
enum { SMALL_MESSAGE = 64 << 10 };

struct member {
    int64_t rank, value;
};

// The stalled ranks that show one counter.
struct circle {
    int64_t size;
    VEC(struct member) members;
    const struct mpi_transfer *awaited; // by one of them
    bool is_doubted;
    int round; // in which the next two were worked out
    bool is_all_stuck;
    struct member laggard;
};

struct solver {
    struct arena *arena;
    run_processes ranks;
    bool *is_stuck; // so far as is known: it only ever turns false
    size_t stuck_count;
    struct map circles;
    int round;
};

static const struct mpi_state *stalled_state(const struct run_process *process)
{
    const struct mpi_state *state = process ? process->seen.state : NULL;
    return state && state->is_stalled ? state : NULL;
}

static bool is_stuck(const struct solver *solver, int64_t rank)
{
    return rank >= 0 && rank < (int64_t)solver->ranks.count && solver->is_stuck[rank];
}

static struct circle *circle_of(struct solver *solver, int64_t id)
{
    struct circle **slot =
        (struct circle **)map_slot_bytes(solver->arena, &solver->circles, &id, sizeof id);
    if (!*slot)
        *slot = arena_alloc(solver->arena, sizeof **slot);
    struct circle *circle = *slot;
    if (circle->round == solver->round)
        return circle;
    circle->round = solver->round;
    circle->is_all_stuck = (int64_t)circle->members.count == circle->size ||
                           solver->stuck_count == solver->ranks.count;
    circle->laggard = (struct member){BOARD_NOBODY, INT64_MAX};
    vec_each (member, circle->members) {
        circle->is_all_stuck &= solver->is_stuck[member->rank];
        if (solver->is_stuck[member->rank] && member->value < circle->laggard.value)
            circle->laggard = *member;
    }
    return circle;
}

static struct mpi_peer peer_of(const struct run_process *process, int64_t rank)
{
    vec_each (peer, process->seen.state->peers)
        if (peer->rank == rank)
            return *peer;
    return (struct mpi_peer){0};
}

static int by_order(const void *a, const void *b)
{
    const struct mpi_transfer *first = a, *second = b;
    return (first->order > second->order) - (first->order < second->order);
}

static mpi_transfers in_order(mpi_transfers list)
{
    if (list.count)
        qsort(list.items, list.count, sizeof *list.items, by_order);
    return list;
}

mpi_transfers mpi_waits_unreceived(struct arena *arena, const struct run_process *sender,
                                   const struct run_process *receiver)
{
    const struct mpi_peer sent = peer_of(sender, receiver->seen.rank);
    const int64_t received = peer_of(receiver, sender->seen.rank).received_step;
    mpi_transfers list = {0};
    bool has_last = sent.sent_step <= received;
    vec_each (transfer, sender->seen.state->transfers) {
        if (transfer->kind != TRANSFER_SEND || transfer->peer != receiver->seen.rank)
            continue;
        has_last |= transfer->order == sent.sent_step;
        if (transfer->order > received ||
            (transfer->bytes > SMALL_MESSAGE && !transfer->is_done && transfer->order != received))
            vec_push(arena, &list, *transfer);
    }
    if (!has_last)
        vec_add(arena, &list, TRANSFER_SEND, receiver->seen.rank, sent.sent_tag,
                .comm = sent.sent_comm, .order = sent.sent_step, .place = sent.sent_place);
    return in_order(list);
}

static bool matches(const struct mpi_transfer *receive, int64_t source,
                    const struct mpi_transfer *send)
{
    return receive->kind == TRANSFER_RECEIVE && send->kind == TRANSFER_SEND &&
           receive->comm == send->comm && (receive->peer == BOARD_ANY || receive->peer == source) &&
           (receive->tag == BOARD_ANY || receive->tag == send->tag);
}

// Small messages go to the receives that were posted earlier; a large one may be this one's anyway.
static bool is_on_its_way(struct solver *solver, int64_t rank, const struct mpi_transfer *receive,
                          int64_t source)
{
    const struct run_process *receiver = solver->ranks.items[rank];
    mpi_transfers sends =
                      mpi_waits_unreceived(solver->arena, solver->ranks.items[source], receiver),
                  earlier = {0};
    if (sends.count)
        vec_each (other, receiver->seen.state->transfers)
            if (other->kind == TRANSFER_RECEIVE && other->order < receive->order)
                vec_push(solver->arena, &earlier, *other);
    in_order(earlier);
    vec_each (send, sends) {
        bool is_taken = false;
        vec_each (other, earlier) {
            if (!is_taken && send->bytes <= SMALL_MESSAGE && matches(other, source, send)) {
                other->kind = TRANSFER_NONE;
                is_taken = true;
            }
        }
        if (!is_taken && matches(receive, source, send))
            return true;
    }
    return false;
}

static bool is_receive_stuck(struct solver *solver, int64_t rank,
                             const struct mpi_transfer *receive, int64_t *culprit)
{
    if (receive->peer != BOARD_ANY)
        return is_stuck(solver, receive->peer) &&
               !is_on_its_way(solver, rank, receive, receive->peer);
    const struct circle *circle = circle_of(solver, receive->comm);
    if (!circle->is_all_stuck)
        return false;
    *culprit = rank;
    vec_each (member, circle->members) {
        if (is_on_its_way(solver, rank, receive, member->rank))
            return false;
        *culprit = *culprit == rank ? member->rank : *culprit;
    }
    return true;
}

static bool is_transfer_stuck(struct solver *solver, int64_t rank,
                              const struct mpi_transfer *transfer, int64_t *culprit)
{
    *culprit = transfer->peer;
    if (transfer->is_done)
        return false;
    if (transfer->kind == TRANSFER_RECEIVE)
        return is_receive_stuck(solver, rank, transfer, culprit);
    if (transfer->kind == TRANSFER_SEND) {
        if (!is_stuck(solver, transfer->peer))
            return false;
        vec_each (receive, solver->ranks.items[transfer->peer]->seen.state->transfers)
            if (!receive->is_done && matches(receive, rank, transfer))
                return false;
        return true;
    }
    const struct circle *circle = circle_of(solver, transfer->comm);
    if (transfer->kind == TRANSFER_SIGNAL)
        return is_stuck(solver, transfer->peer) &&
               (!circle->members.count || circle->laggard.value < transfer->order);
    bool has_laggard = circle->laggard.value < transfer->order;
    *culprit = has_laggard ? circle->laggard.rank : BOARD_NOBODY;
    return has_laggard ? circle->is_all_stuck || transfer->kind == TRANSFER_BARRIER
                       : circle->is_all_stuck && circle->is_doubted;
}

static bool is_thread_stuck(struct solver *solver, int64_t rank, const struct mpi_thread *thread,
                            struct blockage *blockage)
{
    bool is_any_stuck = false;
    vec_each (transfer, solver->ranks.items[rank]->seen.state->transfers) {
        int64_t culprit;
        if (transfer->waiter != thread->number)
            continue;
        if (is_transfer_stuck(solver, rank, transfer, &culprit)) {
            // Of a send and a receive at once, the send may long have ended.
            if (!is_any_stuck || transfer->kind == TRANSFER_RECEIVE)
                *blockage = (struct blockage){thread, transfer, culprit};
            is_any_stuck = true;
        } else if (thread->wait != WAIT_ALL) {
            return false;
        }
    }
    return is_any_stuck;
}

static bool is_known_mismatch(const struct run_process *process, place_id place)
{
    vec_each (event, process->seen.events)
        if ((event->fault == FAULT_MPI_COLLECTIVE_MISMATCH ||
             event->fault == FAULT_MPI_CONCURRENT_COLLECTIVE ||
             event->fault == FAULT_MPI_COLLECTIVE_SIDES) &&
            (event->place == place || event->other_place == place))
            return true;
    return false;
}

// Once every member has entered a collective it is only slow, unless they are known to disagree.
static void enrol(struct solver *solver, int64_t rank, const struct mpi_state *state)
{
    vec_each (counter, state->counters) {
        struct circle *circle = circle_of(solver, counter->id);
        circle->size = counter->size;
        vec_add(solver->arena, &circle->members, rank, counter->value);
    }
    vec_each (transfer, state->transfers) {
        if (!transfer->waiter ||
            (transfer->kind != TRANSFER_COLLECTIVE && transfer->kind != TRANSFER_BARRIER))
            continue;
        struct circle *circle = circle_of(solver, transfer->comm);
        const struct mpi_transfer *other = circle->awaited ? circle->awaited : transfer;
        circle->awaited = transfer;
        circle->is_doubted |= (other->order == transfer->order && other->tag != transfer->tag) ||
                              is_known_mismatch(solver->ranks.items[rank], transfer->place);
    }
}

struct blockage *mpi_waits_solve(struct arena *arena, run_processes ranks)
{
    struct solver solver = {arena, ranks, arena_alloc(arena, ranks.count)};
    struct blockage *blockages = arena_alloc(arena, ranks.count * sizeof *blockages);
    for (size_t rank = 0; rank < ranks.count; rank++) {
        solver.is_stuck[rank] = stalled_state(ranks.items[rank]);
        solver.stuck_count += solver.is_stuck[rank];
        if (solver.is_stuck[rank])
            enrol(&solver, (int64_t)rank, ranks.items[rank]->seen.state);
    }
    // All are taken to be stuck, and those that something could release are let go, round by round.
    for (size_t before = 0; before != solver.stuck_count;) {
        before = solver.stuck_count;
        solver.round++;
        for (size_t i = 0; i < ranks.count; i++) {
            size_t rank = solver.round % 2 ? i : ranks.count - 1 - i;
            if (!solver.is_stuck[rank])
                continue;
            bool is_held = true;
            blockages[rank].thread = NULL;
            vec_each (thread, ranks.items[rank]->seen.state->threads)
                is_held =
                    is_held && (!thread->is_in_call ||
                                is_thread_stuck(&solver, (int64_t)rank, thread, &blockages[rank]));
            if (!is_held || !blockages[rank].thread) {
                solver.is_stuck[rank] = false;
                solver.stuck_count--;
                blockages[rank].thread = NULL;
            }
        }
    }
    return blockages;
}

run_processes mpi_waits_find_stuck(struct arena *arena, run_processes processes)
{
    run_processes stuck = {0}, stalled = {0};
    vec_each (process, processes)
        if (stalled_state(*process))
            vec_push(arena, &stalled, *process);
    numbers jobs = run_jobs(arena, stalled);
    vec_each (job, jobs) {
        run_processes ranks = run_ranks_of(arena, stalled, *job);
        const struct blockage *blockages = mpi_waits_solve(arena, ranks);
        for (size_t rank = 0; rank < ranks.count; rank++)
            if (blockages[rank].thread)
                vec_push(arena, &stuck, ranks.items[rank]);
    }
    return stuck;
}
