#include "checker/comms.h"

#include "checker/claims.h"
#include "checker/handles.h"
#include "checker/report.h"
#include "checker/transfers.h"

#include <search.h>

static struct comm *world;

bool comm_set_has(const struct comm_set *set, int64_t id)
{
    for (int i = 0; i < set->count; i++)
        if (set->ids[i] == id)
            return true;
    return set->count == COUNT_OF(set->ids);
}

void comm_set_add(struct comm_set *set, int64_t id)
{
    if (!comm_set_has(set, id))
        set->ids[set->count++] = id;
}

struct members *members_of(MPI_Group group)
{
    MPI_Group everyone;
    int count = 0;
    PMPI_Group_size(group, &count);
    struct members *members = checker_allocate(sizeof *members + (size_t)count * sizeof(int));
    int *own_ranks = checker_allocate((size_t)count * sizeof(int));
    *members = (struct members){1, count};
    for (int i = 0; i < count; i++)
        members->ranks[i] = own_ranks[i] = i;
    PMPI_Comm_group(MPI_COMM_WORLD, &everyone);
    if (group != everyone && count)
        PMPI_Group_translate_ranks(group, count, own_ranks, everyone, members->ranks);
    PMPI_Group_free(&everyone);
    free(own_ranks);
    for (int i = 0; i < count; i++) {
        if (members->ranks[i] == MPI_UNDEFINED) {
            free(members);
            return NULL;
        }
    }
    return members;
}

static struct members *members_by(int (*get_group)(MPI_Comm, MPI_Group *), MPI_Comm handle)
{
    MPI_Group group;
    get_group(handle, &group);
    struct members *members = members_of(group);
    PMPI_Group_free(&group);
    return members;
}

static uint64_t hash_of(const struct members *members)
{
    uint64_t hash = 0;
    for (int i = 0; i < members->count; i++)
        hash = mix(hash, (uint64_t)members->ranks[i]);
    return hash;
}

static void give_id(struct comm *comm, uint64_t hash)
{
    comm->id = (int64_t)(hash >> 1) | 1;
    comm->shown = counter_begin(comm->id, comm->size + (comm->is_inter ? comm->peer_count : 0));
}

struct tally {
    uint64_t key, count;
};

static int compare_tallies(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(uint64_t));
}

// Tells apart the communicators that are made alike without a common parent's collective.
static uint64_t next_with(uint64_t key)
{
    static void *tallies;
    struct tally *fresh = checker_allocate(sizeof *fresh);
    fresh->key = key;
    struct tally **found = tsearch(fresh, &tallies, compare_tallies);
    uint64_t count = found ? (*found)->count++ : 0;
    if (!found || *found != fresh)
        free(fresh);
    return mix(key, count); // NOLINT(clang-analyzer-unix.Malloc): the tree has it
}

// The two groups of an intercommunicator stand in one line, the one with the lower leader first.
static void find_neighbours(struct comm *comm, const struct members *own)
{
    const struct members *remote = comm->is_inter ? comm->peers : NULL;
    bool is_first = remote && own->ranks[0] < remote->ranks[0];
    comm->neighbours[0] = comm->rank            ? own->ranks[comm->rank - 1]
                          : remote && !is_first ? remote->ranks[remote->count - 1]
                                                : BOARD_NOBODY;
    comm->neighbours[1] = comm->rank + 1 < own->count ? own->ranks[comm->rank + 1]
                          : is_first                  ? remote->ranks[0]
                                                      : BOARD_NOBODY;
}

// With no `lineage`, the members cannot agree on an id.
static struct comm *describe(MPI_Comm handle, uint64_t lineage, bool may_repeat)
{
    struct comm *comm = checker_allocate(sizeof *comm);
    int is_inter = false;
    comm->references = 1;
    PMPI_Comm_rank(handle, &comm->rank);
    PMPI_Comm_size(handle, &comm->size);
    PMPI_Comm_test_inter(handle, &is_inter);
    comm->is_inter = is_inter;
    comm->peer_count = comm->size;
    if (is_inter)
        PMPI_Comm_remote_size(handle, &comm->peer_count);
    if (!checker.is_together)
        return comm;
    struct members *own = lineage ? members_by(PMPI_Comm_group, handle) : NULL;
    comm->peers = own && is_inter ? members_by(PMPI_Comm_remote_group, handle) : own;
    if (comm->peers) {
        uint64_t hash = mix(lineage, hash_of(own) + (is_inter ? hash_of(comm->peers) : 0));
        give_id(comm, may_repeat ? next_with(hash) : hash);
        find_neighbours(comm, own);
    } else {
        report_gap(
            "the traffic on some communicators",
            "they reach outside MPI_COMM_WORLD, or were made by a call that is not modelled");
    }
    if (is_inter)
        free(own);
    return comm;
}

void comms_prepare(void)
{
    world = describe(MPI_COMM_WORLD, (uint64_t)checker.board->job, false);
    handle_add(HANDLE_COMM, HANDLE_WORD(MPI_COMM_WORLD), NULL)->object = world;
    handle_add(HANDLE_COMM, HANDLE_WORD(MPI_COMM_SELF), NULL)->object =
        describe(MPI_COMM_SELF, (uint64_t)checker.board->job + 1, false);
}

struct comm *comm_world(void)
{
    return world;
}

struct comm *comm_used(struct call *call, MPI_Comm handle)
{
    struct handle *entry;
    if (handle == MPI_COMM_WORLD)
        return world;
    if (!handle_check(call, HANDLE_COMM, HANDLE_WORD(handle), &entry))
        return NULL;
    if (!entry) {
        // It may be one that MPI is still building or tearing down, and shows only to a callback.
        if (call->outer)
            return NULL;
        entry = handle_add(HANDLE_COMM, HANDLE_WORD(handle), NULL);
        entry->object = describe(handle, 0, false);
    }
    return entry->object;
}

static uint64_t lineage_of(const struct comm *parent)
{
    return parent->id ? mix((uint64_t)parent->id, (uint64_t)parent->shown->collectives) | 1 : 0;
}

struct comm *comm_copy(const struct comm *parent)
{
    struct comm *comm = checker_allocate(sizeof *comm);
    *comm = (struct comm){1,
                          0,
                          parent->rank,
                          parent->size,
                          parent->peer_count,
                          parent->is_inter,
                          parent->peers,
                          {parent->neighbours[0], parent->neighbours[1]}};
    if (parent->id) {
        comm->peers->references++;
        give_id(comm, lineage_of(parent));
    }
    return comm;
}

void comm_release(struct comm *comm)
{
    if (--comm->references)
        return;
    if (comm->peers && !--comm->peers->references)
        free(comm->peers);
    counter_end(comm->shown);
    free(comm);
}

// What every rank must give alike.
static uint64_t check_grid(struct call *call)
{
    const int dimensions = ARGUMENT(call, 1, int), *lengths = ARGUMENT(call, 2, const int *);
    const int *periods = ARGUMENT(call, 3, const int *);
    uint64_t hash = 0;
    double cells = 1;
    for (int i = 0; i < dimensions && lengths && periods; i++) {
        if (lengths[i] < 0)
            report_invalid(call, "dimension %d has the length %d", i, lengths[i]);
        cells *= lengths[i];
        hash = mix(mix(hash, (uint64_t)lengths[i]), periods[i] != 0);
    }
    if (cells > call->comm->size)
        report_invalid(call, "the grid has %.0f places, and there are %d ranks", cells,
                       call->comm->size);
    return hash;
}

// The tag tells bridges between the same groups apart, and only the leaders need give it. The whole
// group has just made the bridge, so one more collective waits for nobody.
static uint64_t lineage_of_bridge(struct call *call)
{
    int tag = ARGUMENT(call, 4, int);
    if (comm_is_shared(call->comm)) {
        call_pause_inside(call, WAIT_UNKNOWN);
        PMPI_Bcast(&tag, 1, MPI_INT, call->root, ARGUMENT(call, 0, MPI_Comm));
        call_resume(call);
    }
    return (uint64_t)checker.board->job + (uint64_t)tag;
}

int handle_new_comm(struct call *call)
{
    const int variant = variant_of(call);
    struct terms terms = {.rest = variant == COMM_GRID ? check_grid(call) : 0};
    if (variant == COMM_SPLIT && ARGUMENT(call, 1, int) < 0 &&
        ARGUMENT(call, 1, int) != MPI_UNDEFINED)
        report_invalid(call, "the colour is %d, and must not be negative", ARGUMENT(call, 1, int));
    struct collective collective = {0};
    if (variant != COMM_OF_GROUP)
        collective_begin(call, call->comm, &terms, &collective);
    // Other threads may begin collectives on the parent as soon as the lock is let go.
    struct comm *comm = variant == COMM_COPY ? comm_copy(call->comm) : NULL;
    uint64_t lineage = variant == COMM_OF_GROUP
                           ? mix((uint64_t)call->comm->id, (uint64_t)call->send_tag)
                           : lineage_of(call->comm);
    int error = variant == COMM_OF_GROUP ? call_forward(call)
                                         : collective_forward(call, &collective, NULL, NULL);
    if (!error && variant == COMM_BRIDGE)
        lineage = lineage_of_bridge(call);
    struct handle *made = error ? NULL : handle_add_made(call);
    if (made)
        made->object =
            comm ? comm : describe(*(MPI_Comm *)call->made, lineage, variant >= COMM_BRIDGE);
    else if (comm)
        comm_release(comm);
    return error;
}
