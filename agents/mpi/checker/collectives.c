// The data of each shape of collective: which buffers count on which rank, and what must agree.
#include "checker/claims.h"
#include "checker/report.h"

// Counts that differ by pair are compared with this many ranks to either side.
enum { SHARE_REACH = 16, ALWAYS_COMPARED = 256 };

struct reading {
    struct call *call;
    struct terms terms;
    struct data sent, received;
    bool is_root, is_leaf; // whether this rank has the root's part, and whether it has the others'
};

static bool is_in_place(const struct call *call, const struct side *side)
{
    return side->buffer == MPI_IN_PLACE && !call->comm->is_inter;
}

static struct signature share_of(struct call *call, const struct side *side, int rank)
{
    int64_t count = side->counts ? call_count_at(call, side->counts, rank) : side->count;
    const struct type *type =
        count ? type_used(call, side->types ? side->types[rank] : side->type) : NULL;
    return type ? signature_of(type, count) : (struct signature){0};
}

// A side with a count for each rank. The end of its farthest block is held to the buffer, and so
// are the blocks that follow each other from its start. What lies in the gaps is not MPI's.
static bool read_uneven(struct call *call, const struct side *side, enum use use)
{
    if (!side->counts || !side->offsets)
        return report_invalid(call, "the array of counts or of displacements is a null pointer");
    int64_t end = 0, leading = 0;
    for (int rank = 0; rank < call->comm->peer_count; rank++) {
        int64_t count = call_count_at(call, side->counts, rank);
        if (count < 0)
            return report_invalid(call, "the count for rank %d is %lld", rank, (long long)count);
        int64_t reach = count ? call_count_at(call, side->offsets, rank) + count : 0;
        end = reach > end ? reach : end;
        leading = reach == leading + count ? reach : leading;
    }
    if (side->types || !end)
        return true;
    return buffer_fits(call, &(struct side){side->buffer, end, side->type}, leading, use);
}

static bool is_uneven(const struct call *call, char letter)
{
    return strchr(call->function->parameters, letter);
}

static bool read_side(struct reading *reading, bool is_sent, int64_t repeats)
{
    struct call *call = reading->call;
    const struct side *side = is_sent ? &call->send : &call->receive;
    enum use use = is_sent ? USE_READ : USE_WRITTEN;
    return is_uneven(call, is_sent ? 'v' : 'V')
               ? read_uneven(call, side, use)
               : buffer_read(call, side, repeats, use,
                             is_sent ? &reading->sent : &reading->received);
}

static void check_own_share(struct call *call)
{
    struct signature sent = share_of(call, &call->send, call->comm->rank);
    struct signature expected = share_of(call, &call->receive, call->comm->rank);
    if (signatures_agree(sent, expected) == DISAGREE)
        report_call(call, FAULT_MPI_COLLECTIVE_SIDES, NULL,
                    "a rank sends itself %s, and expects %s", signature_words(sent).text,
                    signature_words(expected).text);
}

static void read_broadcast(struct reading *reading)
{
    struct call *call = reading->call;
    struct data *data = reading->is_root ? &reading->sent : &reading->received;
    if (!buffer_read(call, &call->send, 1, reading->is_root ? USE_READ : USE_WRITTEN, data))
        return;
    reading->terms.signature = signature_of(data->type, data->count);
    if (reading->is_root && !call_is(call, IS_PERSISTENT))
        payload_seek_pointers(call->site, data);
}

static void read_reduction(struct reading *reading)
{
    struct call *call = reading->call;
    const struct comm *comm = call->comm;
    struct side all = call->send, own = {call->receive.buffer, all.count, all.type};
    bool receives = reading->is_root;
    if (variant_of(call) == SHAPE_REDUCE_SCATTER && is_uneven(call, 'V')) {
        if (!call->receive.counts) {
            report_invalid(call, "the array of counts is a null pointer");
            return;
        }
        for (int rank = 0; rank < comm->size; rank++) {
            all.count += call_count_at(call, call->receive.counts, rank);
            reading->terms.rest = mix(reading->terms.rest, (uint64_t)all.count);
        }
        own.count = call_count_at(call, call->receive.counts, comm->rank);
    } else if (variant_of(call) == SHAPE_REDUCE_SCATTER) {
        all.count *= comm->size;
    }
    bool in_place = is_in_place(call, &all) && receives;
    if (in_place)
        own.count = all.count;
    else if (variant_of(call) == SHAPE_EXSCAN && !comm->rank)
        receives = false;
    if ((reading->is_leaf && !in_place && !buffer_read(call, &all, 1, USE_READ, &reading->sent)) ||
        (receives && !buffer_read(call, &own, 1, USE_WRITTEN, &reading->received)) ||
        !op_check(call, all.type, false))
        return;
    const struct type *type = reading->sent.type ? reading->sent.type : reading->received.type;
    if (type)
        reading->terms.signature = signature_of(type, all.count);
}

// One side is whole on the root, and each rank has one block of it on the other side.
static void read_rooted(struct reading *reading, bool whole_is_sent)
{
    struct call *call = reading->call;
    const struct side *whole = whole_is_sent ? &call->send : &call->receive;
    const struct side *part = whole_is_sent ? &call->receive : &call->send;
    bool has_part = reading->is_leaf && !(reading->is_root && is_in_place(call, part));
    if ((has_part && !read_side(reading, !whole_is_sent, 1)) ||
        (reading->is_root && !read_side(reading, whole_is_sent, call->comm->peer_count)) ||
        call->comm->is_inter)
        return;
    if (has_part && reading->is_root)
        check_own_share(call);
    if (!is_uneven(call, whole_is_sent ? 'v' : 'V'))
        reading->terms.signature = share_of(call, reading->is_root ? whole : part, 0);
    else if (!call->has_root)
        for (int rank = 0; rank < call->comm->size; rank++)
            reading->terms.rest =
                mix(reading->terms.rest, (uint64_t)share_of(call, whole, rank).bytes);
}

static void read_all_to_all(struct reading *reading)
{
    struct call *call = reading->call;
    bool in_place = is_in_place(call, &call->send);
    if ((!in_place && !read_side(reading, true, call->comm->peer_count)) ||
        !read_side(reading, false, call->comm->peer_count) || call->comm->is_inter)
        return;
    if (!in_place)
        check_own_share(call);
    if (!is_uneven(call, 'V'))
        reading->terms.signature = share_of(call, &call->receive, 0);
}

static void claim_shares(struct call *call)
{
    struct comm *comm = call->comm;
    const int shape = variant_of(call);
    bool is_root = !call->has_root || call->root == comm->rank;
    const struct side *sent =
        shape == SHAPE_ALL_TO_ALL && is_in_place(call, &call->send) ? &call->receive : &call->send;
    // Every rank must choose alike, so the count is the communicator's and not the site's.
    if (++comm->uneven_calls > ALWAYS_COMPARED && comm->uneven_calls % ALWAYS_COMPARED)
        return;
    for (int rank = 0; rank < comm->size && !call->is_invalid; rank++) {
        if (rank == comm->rank || (!is_root && rank != call->root) ||
            (!call->has_root && abs(rank - comm->rank) > (shape == SHAPE_GATHER ? 1 : SHARE_REACH)))
            continue;
        if (shape == SHAPE_GATHER && !call->has_root) {
            collective_claim_share(call, rank, true, share_of(call, &call->receive, comm->rank));
            collective_claim_share(call, rank, false, share_of(call, &call->receive, rank));
            continue;
        }
        if (shape == SHAPE_ALL_TO_ALL || is_root == (shape == SHAPE_SCATTER))
            collective_claim_share(call, rank, true, share_of(call, sent, rank));
        if (shape == SHAPE_ALL_TO_ALL || is_root == (shape == SHAPE_GATHER))
            collective_claim_share(call, rank, false, share_of(call, &call->receive, rank));
    }
}

int handle_collective(struct call *call)
{
    struct comm *comm = call->comm;
    const int shape = variant_of(call);
    struct reading reading = {
        call,
        .terms = {.is_barrier = shape == SHAPE_BARRIER, .is_loose = shape == SHAPE_NEIGHBOURS},
        .is_root = !call->has_root || call->root == (comm->is_inter ? MPI_ROOT : comm->rank),
        .is_leaf = !call->has_root || call->root >= 0};
    if (shape == SHAPE_BROADCAST && (reading.is_root || reading.is_leaf))
        read_broadcast(&reading);
    else if (shape >= SHAPE_REDUCE && shape <= SHAPE_REDUCE_SCATTER &&
             (reading.is_root || reading.is_leaf))
        read_reduction(&reading);
    else if (shape == SHAPE_GATHER || shape == SHAPE_SCATTER)
        read_rooted(&reading, shape == SHAPE_SCATTER);
    else if (shape == SHAPE_ALL_TO_ALL)
        read_all_to_all(&reading);
    if (call->is_invalid)
        reading.sent = reading.received = (struct data){0};
    if (reading.sent.type && reading.received.type)
        buffers_check_apart(call, &reading.sent, &reading.received);
    reading.terms.is_loose |= shape != SHAPE_BARRIER && !reading.terms.signature.bytes &&
                              !is_uneven(call, 'v') && !is_uneven(call, 'V');
    if (comm->is_inter)
        reading.terms = (struct terms){.is_loose = true};

    struct collective collective;
    collective_begin(call, comm, &reading.terms, &collective);
    if (shape >= SHAPE_GATHER && (is_uneven(call, 'v') || is_uneven(call, 'V')) &&
        comm_is_shared(comm) && !comm->is_inter)
        claim_shares(call);
    return collective_forward(call, &collective, &reading.sent, &reading.received);
}
