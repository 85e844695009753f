// Replays a sample of the run as if no send ended before its receive began, and no collective
// before every rank had entered it. MPI may behave so, and a correct program would still finish.
// Leaving calls out only removes waits, so a cycle in the sample is a cycle in the program.
#include "rules/run_findings.h"

#include <stdlib.h>

enum { MOST_LINKS_TOLD = 6, MOST_CYCLES = 20, MOST_BREAKS = 20000 };

// A point in one rank's run.
struct moment {
    int64_t rank, step;
    place_id place;
};

typedef VEC(struct moment) moments;

struct wait {
    struct board_link link;
    moments *needs; // each is removed when its rank has got there
};

struct track {
    VEC(struct wait) waits;
    size_t next;
    numbers sleepers; // the ranks that wait for this one
    int64_t visit;
};

struct replay {
    const struct run_case *run;
    run_processes ranks;
    struct track *tracks;
    struct map needs, cycles;
    VEC(struct cycle *) found;
    numbers runnable;
};

struct cycle {
    bool is_of_sends;
    struct finding draft;
    run_processes involved;
};

static moments *needs_of(struct replay *replay, int64_t sender, int64_t key)
{
    const int64_t name[] = {sender, key};
    moments **slot =
        (moments **)map_slot_bytes(replay->run->arena, &replay->needs, name, sizeof name);
    return *slot = *slot ? *slot : arena_alloc(replay->run->arena, sizeof **slot);
}

static int by_step(const void *a, const void *b)
{
    const struct wait *first = a, *second = b;
    return (first->link.step > second->link.step) - (first->link.step < second->link.step);
}

static void load(struct replay *replay, int64_t rank, numbers list)
{
    struct arena *arena = replay->run->arena;
    struct track *track = &replay->tracks[rank];
    struct board_link link;
    for (size_t at = 0; at + sizeof link / sizeof *list.items <= list.count;
         at += sizeof link / sizeof *list.items) {
        memcpy(&link, list.items + at, sizeof link);
        if (link.kind == LINK_MESSAGE || link.kind == LINK_COLLECTIVE) {
            vec_add(arena, needs_of(replay, link.peer, link.key), rank, link.step, link.place);
        } else if (link.kind != LINK_RECEIVED) {
            vec_add(arena, &track->waits, link,
                    needs_of(replay, link.kind == LINK_SENT ? rank : BOARD_ANY, link.key));
        } else if (link.peer >= 0 && link.peer < (int64_t)replay->ranks.count) {
            moments *needs = arena_alloc(arena, sizeof *needs);
            vec_add(arena, needs, link.peer, link.key);
            vec_add(arena, &track->waits, link, needs);
        }
    }
    if (track->waits.count)
        qsort(track->waits.items, track->waits.count, sizeof(struct wait), by_step);
}

static const struct wait *current_wait(const struct replay *replay, int64_t rank)
{
    const struct track *track = &replay->tracks[rank];
    return track->next < track->waits.count ? &track->waits.items[track->next] : NULL;
}

// What the rank's current wait still needs, or NULL.
static const struct moment *unmet_need(const struct replay *replay, const struct wait *wait)
{
    for (; wait->needs->count; wait->needs->count--) {
        const struct moment *need = &vec_last(*wait->needs);
        const struct wait *other = current_wait(replay, need->rank);
        if (other && other->link.step < need->step)
            return need;
    }
    return NULL;
}

static void advance(struct replay *replay, int64_t rank)
{
    struct track *track = &replay->tracks[rank];
    track->next++;
    vec_append(replay->run->arena, &replay->runnable, track->sleepers);
    track->sleepers.count = 0;
}

static void run_until_stuck(struct replay *replay)
{
    while (replay->runnable.count) {
        int64_t rank = replay->runnable.items[--replay->runnable.count];
        const struct moment *need = NULL;
        for (const struct wait *wait;
             (wait = current_wait(replay, rank)) && !(need = unmet_need(replay, wait));)
            advance(replay, rank);
        if (need)
            vec_push(replay->run->arena, &replay->tracks[need->rank].sleepers, rank);
    }
}

static int64_t blocker_of(const struct replay *replay, int64_t rank)
{
    return unmet_need(replay, current_wait(replay, rank))->rank;
}

static void tell_link(const struct replay *replay, struct finding *finding, int64_t rank)
{
    const struct run_case *run = replay->run;
    const struct wait *wait = current_wait(replay, rank);
    const struct moment *need = unmet_need(replay, wait);
    const char *here = run_case_where(run, wait->link.place);
    if (wait->link.kind == LINK_RECEIVED)
        strings_addf(run->arena, &finding->evidence,
                     "rank %lld would wait at %s for rank %lld to send", (long long)rank, here,
                     (long long)need->rank);
    else
        strings_addf(run->arena, &finding->evidence,
                     "rank %lld would wait at %s for rank %lld to reach the %s at %s",
                     (long long)rank, here, (long long)need->rank,
                     wait->link.kind == LINK_SENT ? "receive" : "same collective",
                     run_case_where(run, need->place));
    run_case_locate(run, finding, wait->link.place,
                    wait->link.kind == LINK_SENT       ? "send"
                    : wait->link.kind == LINK_RECEIVED ? "receive"
                                                       : "collective");
    if (wait->link.kind == LINK_SENT)
        run_case_locate(run, finding, need->place, "receive");
}

// Cycles through the same sends are one mistake. Returns the rank at which to break this one.
static int64_t note_cycle(struct replay *replay, numbers members)
{
    const struct run_case *run = replay->run;
    struct arena *arena = run->arena;
    strings places = {0};
    int64_t weakest = members.items[0];
    enum link_kind blamed = LINK_RECEIVED;
    vec_each (rank, members) {
        int64_t kind = current_wait(replay, *rank)->link.kind;
        if (kind == LINK_SENT || (kind == LINK_COLLECTED && blamed != LINK_SENT)) {
            blamed = kind;
            weakest = *rank;
        }
    }
    vec_each (rank, members)
        if (current_wait(replay, *rank)->link.kind == blamed)
            strings_add_new(arena, &places,
                            run_case_where(run, current_wait(replay, *rank)->link.place));
    strings_sort(places);
    struct cycle **known =
        (struct cycle **)map_slot(arena, &replay->cycles, strings_join(arena, places, "\n"));
    if (blamed == LINK_RECEIVED || (!*known && replay->found.count == MOST_CYCLES))
        return weakest;
    if (!*known)
        vec_push(arena, &replay->found,
                 *known = ARENA_NEW(arena, struct cycle, .is_of_sends = blamed == LINK_SENT));
    bool is_first = !(*known)->involved.count;
    for (size_t i = 0; i < members.count; i++) {
        vec_push(arena, &(*known)->involved, replay->ranks.items[members.items[i]]);
        if (is_first && i < MOST_LINKS_TOLD)
            tell_link(replay, &(*known)->draft, members.items[i]);
    }
    return weakest;
}

static void write_up(const struct run_case *run, const struct cycle *cycle)
{
    struct finding *finding =
        run_case_add(run, CODE_MPI_UNSAFE_SEND, SEVERITY_ERROR,
                     cycle->is_of_sends ? "a send ended only because MPI buffered it; a larger "
                                          "message or another MPI would deadlock"
                                        : "a collective ended only because it did not wait for "
                                          "every rank; another MPI would deadlock",
                     cycle->involved,
                     cycle->is_of_sends
                         ? "post the receive first with MPI_Irecv, or use MPI_Isend or MPI_Sendrecv"
                         : "put the collectives and messages in the same order on every rank");
    finding->evidence = cycle->draft.evidence;
    finding->locations = cycle->draft.locations;
}

void mpi_buffering_judge(const struct run_case *run, run_processes ranks)
{
    struct arena *arena = run->arena;
    struct replay replay = {run, ranks, arena_alloc(arena, ranks.count * sizeof *replay.tracks)};
    for (int64_t rank = 0; rank < (int64_t)ranks.count; rank++) {
        if (ranks.items[rank])
            load(&replay, rank, ranks.items[rank]->seen.links);
        vec_push(arena, &replay.runnable, rank);
    }
    numbers members = {0};
    for (int64_t visit = 1, first = 0; visit < MOST_BREAKS; visit++) {
        run_until_stuck(&replay);
        while (first < (int64_t)ranks.count && !current_wait(&replay, first))
            first++;
        if (first == (int64_t)ranks.count)
            break;
        int64_t rank = first;
        for (; replay.tracks[rank].visit != visit; rank = blocker_of(&replay, rank))
            replay.tracks[rank].visit = visit;
        members.count = 0;
        for (int64_t member = rank; !members.count || member != rank;
             member = blocker_of(&replay, member))
            vec_push(arena, &members, member);
        int64_t weakest = note_cycle(&replay, members);
        advance(&replay, weakest);
        vec_push(arena, &replay.runnable, weakest);
    }
    vec_each (cycle, replay.found)
        write_up(run, *cycle);
}
