// Puts, gets and accumulates: their epoch, their bounds, and conflicts between two fences.
#include "checker/notes.h"
#include "checker/report.h"
#include "checker/requests.h"
#include "checker/windows.h"

enum { RECENT_ACCESSES = 256, FIRST_CALLS = 64 };

struct access {
    struct data origin, result, target; // the target's buffer is null
    int64_t displacement;
};

static bool conflict(const struct note *a, const struct note *b)
{
    if (a->comm != b->comm || a->step != b->step ||
        a->checksum >= b->checksum + (uint64_t)b->bytes ||
        b->checksum >= a->checksum + (uint64_t)a->bytes)
        return false;
    // Puts of the same data to the same place give one result in any order.
    if (a->hash && a->hash == b->hash && a->checksum == b->checksum)
        return false;
    // Accumulates are atomic with each other, and reads disturb nobody.
    return (a->lane || b->lane) && !(a->flags && b->flags);
}

void conflicts_take_note(int from, const struct note *note)
{
    static struct note recent[RECENT_ACCESSES];
    static size_t next;
    for (size_t i = 0; i < RECENT_ACCESSES; i++) {
        const struct note *other = &recent[i];
        if (conflict(note, other))
            report_between(FAULT_MPI_CONFLICT, note->function, note->place,
                           (struct party){other->place, other->tag},
                           "rank %d's %s and rank %d's %s both touch byte %llu of rank %d's window "
                           "between the same two fences",
                           from, functions[note->function].name, other->tag,
                           functions[other->function].name,
                           (unsigned long long)(note->checksum > other->checksum ? note->checksum
                                                                                 : other->checksum),
                           checker.board->rank);
    }
    recent[next] = *note;
    recent[next].tag = from;
    next = (next + 1) % RECENT_ACCESSES;
}

static void announce(const struct call *call, const struct data *origin, int64_t offset,
                     int64_t bytes)
{
    const struct window *window = call->window;
    bool is_read = variant_of(call) == ACCESS_GET || (call->has_op && call->op == MPI_NO_OP);
    struct note note = {.kind = NOTE_ACCESS,
                        .flags = variant_of(call) >= ACCESS_UPDATE,
                        .lane = !is_read,
                        .function = (uint16_t)call->invocation->id,
                        .comm = window->comm->id,
                        .step = window->fences,
                        .place = call->site->place,
                        .bytes = bytes,
                        .checksum = (uint64_t)offset};
    if (variant_of(call) == ACCESS_PUT)
        note.hash = payload_checksum(origin, bytes);
    notes_send(window->comm->peers->ranks[call->target], &note);
}

static word argument_lettered(const struct call *call, char letter)
{
    const char *letters = call->function->parameters;
    return call->invocation->arguments[strchr(letters, letter) - letters];
}

static bool read_access(struct call *call, struct access *access)
{
    const int variant = variant_of(call);
    MPI_Datatype type = (MPI_Datatype)argument_lettered(call, 'u');
    word count = variant == ACCESS_ELEMENT ? 1 : argument_lettered(call, 'm');
    access->target.count = call_is(call, IS_LARGE) ? (int64_t)count : (int)count;
    access->displacement = (int64_t)argument_lettered(call, 'a');
    if (variant == ACCESS_ELEMENT) {
        call->send = (struct side){call->send.buffer, 1, type};
        call->receive = (struct side){call->receive.buffer, 1, type};
    }
    if (access->target.count < 0)
        return report_invalid(call, "the target count is %lld", (long long)access->target.count);
    bool has_origin = variant != ACCESS_GET && !(call->has_op && call->op == MPI_NO_OP);
    bool has_result = variant == ACCESS_GET || variant >= ACCESS_FETCH;
    access->target.type = type_used(call, type);
    return access->target.type && (!call->has_op || op_check(call, type, true)) &&
           (!has_origin || buffer_read(call, &call->send, 1, USE_READ, &access->origin)) &&
           (!has_result || buffer_read(call, &call->receive, 1, USE_WRITTEN, &access->result));
}

// As with a message, the side that receives may have room to spare.
static void check_sides(struct call *call, const struct data *from, const struct data *to)
{
    struct signature moved = signature_of(from->type, from->count);
    if (moved.bytes > data_bytes(to) ||
        signatures_agree(moved, signature_of_first(to->type, moved.bytes)) == DISAGREE)
        report_call(call, FAULT_MPI_TARGET_MISMATCH, NULL, "it moves %s into %s",
                    signature_words(moved).text,
                    signature_words(signature_of(to->type, to->count)).text);
}

static void check_target(struct call *call, const struct access *access, bool is_fenced)
{
    const struct target *target = &call->window->targets[call->target];
    const struct type *type = access->target.type;
    if (!target->unit || !data_bytes(&access->target))
        return;
    int64_t start = access->displacement * target->unit,
            reach = (access->target.count - 1) * type->extent;
    int64_t lowest = start + type->lowest + (reach < 0 ? reach : 0);
    int64_t highest = start + type->highest + (reach > 0 ? reach : 0);
    if (lowest < 0 || highest > target->size)
        report_call(call, FAULT_MPI_BOUNDS, call->window->made,
                    "it touches bytes %lld to %lld, and rank %d's window has %lld",
                    (long long)lowest, (long long)highest - 1, call->target,
                    (long long)target->size);
    else if (is_fenced && type->is_run && highest - lowest == data_bytes(&access->target) &&
             comm_is_shared(call->window->comm) &&
             (call->site->calls <= FIRST_CALLS || is_sampled(call->site->calls)) &&
             (!access->origin.type || data_bytes(&access->origin) == highest - lowest))
        announce(call, &access->origin, lowest, highest - lowest);
}

static struct hold *hold_for(struct call *call, const struct data *data, enum use use)
{
    struct window *window = call->window;
    // A request ends the hold at a time of its own, and another thread's flush may not end it.
    if (!data->type || window->hold_count == MOST_WINDOW_HOLDS || call->request ||
        checker.board->has_many_callers)
        return NULL;
    window->holds[window->hold_count].target = call->target;
    struct hold *hold = &window->holds[window->hold_count++].hold;
    hold_begin(hold, call->site, data, use,
               use == USE_READ ? payload_checksum(data, data_bytes(data)) : 0,
               variant_of(call) != ACCESS_GET);
    return hold;
}

int handle_access(struct call *call)
{
    struct window *window = call->window;
    struct access access = {0};
    struct hold *result = NULL;
    if (call->target != MPI_PROC_NULL && read_access(call, &access)) {
        const struct target *target = &window->targets[call->target];
        bool is_fenced = !window->locks && !window->start && window->fence;
        if (is_fenced)
            window->fenced_access = call->site;
        else if (!window->is_all_locked && !target->is_locked && !target->is_started)
            report_call(call, FAULT_MPI_EPOCH, NULL,
                        "no fence, start or lock has opened an epoch for rank %d", call->target);
        if (access.origin.type)
            check_sides(call, &access.origin, &access.target);
        if (access.result.type)
            check_sides(call, &access.target, &access.result);
        check_target(call, &access, is_fenced);
        hold_for(call, &access.origin, USE_READ);
        result = hold_for(call, &access.result, USE_WRITTEN);
    }
    int error = call_forward(call);
    if (result)
        hold_look(result, call->site);
    return call->request ? operation_issue(call, operation_new(call, OPERATION_OPAQUE, NULL), error)
                         : error;
}
