// Communicators. Every member works out the same id for one without a word being exchanged.
#pragma once

#include "checker/sites.h"

// The ranks in MPI_COMM_WORLD of a group's members.
struct members {
    int references, count;
    int ranks[];
};

struct comm {
    int references;
    int64_t id; // 0 if some member has no checker, or cannot be told from the others
    int rank, size, peer_count;
    bool is_inter;
    struct members *peers; // of an intercommunicator, the remote group
    int neighbours[2];     // with which collectives are compared; BOARD_NOBODY at either end
    struct board_comm *shown;

    struct {
        const struct site *site;
        int64_t thread;
        uint64_t time;
        int in_progress;
    } collective; // the latest
    uint64_t uneven_calls;

    int64_t first_wildcard_step;
    bool was_probed; // with success, since the last receive
    struct {
        const struct site *site;
        int source, tag;
        int64_t step;
    } wildcard; // the latest receive from any source
};

// Whether the other members' checkers can be told about it.
static inline bool comm_is_shared(const struct comm *comm)
{
    return comm->id && checker.is_together;
}

void comms_prepare(void);
// NULL if the handle is invalid, which has been reported.
struct comm *comm_used(struct call *call, MPI_Comm handle);
struct comm *comm_world(void);
// For an object made by the collective that was last begun on `parent`.
struct comm *comm_copy(const struct comm *parent);
void comm_release(struct comm *comm);

// NULL if a member is outside MPI_COMM_WORLD.
struct members *members_of(MPI_Group group);

// A few communicators, by id, for which something has been given up. When full, it holds all.
struct comm_set {
    int count;
    int64_t ids[64];
};

bool comm_set_has(const struct comm_set *set, int64_t id);
void comm_set_add(struct comm_set *set, int64_t id);
