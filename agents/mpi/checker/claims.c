#include "checker/claims.h"

#include "checker/notes.h"
#include "checker/report.h"
#include "checker/requests.h"
#include "checker/transfers.h"

#include <stdio.h>

enum lane {
    LANE_TERMS,
    LANE_UPWARD,
    LANE_DOWNWARD
}; // the last two: data to a higher or lower rank
enum { MOST_WAITING = 4096 };

// Claims that wait for their counterpart.
static struct peer {
    struct note_list own, theirs;
} * peers;

// After one mismatch, every later call on the communicator would be out of step.
static struct comm_set out_of_step;

void claims_prepare(void)
{
    peers = checker_allocate((size_t)checker.board->size * sizeof *peers);
}

static enum function_id plain_form(enum function_id id)
{
    return functions[id].variant & IS_LARGE ? id - 1 : id;
}

// Says how two claims differ, each in its own words. False if they do not.
static bool tell_apart(const struct note *claims[2], struct words words[2], int peer)
{
    const struct note *a = claims[0], *b = claims[1];
    bool is_sent = (a->lane == LANE_UPWARD) == (checker.board->rank < peer);
    for (int i = 0; i < 2; i++) {
        char *text = words[i].text;
        const size_t room = sizeof words[i].text;
        if (plain_form(a->function) != plain_form(b->function))
            snprintf(text, room, "calls %s", functions[claims[i]->function].name);
        else if (a->tag != b->tag)
            snprintf(text, room, "gives the root %d", claims[i]->tag);
        else if (a->op != b->op)
            snprintf(text, room, "gives %s", op_name(claims[i]->op));
        else if (signatures_agree(note_signature(a), note_signature(b)) == DISAGREE)
            snprintf(text, room, "%s %.64s",
                     !a->lane       ? "gives"
                     : is_sent != i ? "sends"
                                    : "expects",
                     signature_words(note_signature(claims[i])).text);
        else if (a->checksum != b->checksum)
            snprintf(text, room, "%s",
                     i ? "gives others" : "gives one set of counts, sizes or flags");
        else
            return false;
    }
    return true;
}

static void compare(int peer, const struct note *own, const struct note *theirs)
{
    struct words words[2];
    const struct party other = {theirs->place, peer};
    if (own->function == theirs->function && own->tag == theirs->tag && own->op == theirs->op &&
        own->basic == theirs->basic && own->bytes == theirs->bytes && own->hash == theirs->hash &&
        own->checksum == theirs->checksum)
        return;
    const struct site *site = site_numbered((int)own->serial);
    if (comm_set_has(&out_of_step, own->comm))
        return;
    if (tell_apart((const struct note *[]){own, theirs}, words, peer)) {
        if (own->function != theirs->function)
            comm_set_add(&out_of_step, own->comm);
        report(FAULT_MPI_COLLECTIVE_MISMATCH, site, other,
               "in collective %lld on the communicator, rank %d %s and rank %d %s",
               (long long)own->step, checker.board->rank, words[0].text, peer, words[1].text);
    } else if (signatures_agree(note_signature(own), note_signature(theirs)) == AGREE_AS_BYTES) {
        report(FAULT_MPI_BYTES_FOR_TYPE, site, other, "%s stand against %s",
               signature_words(note_signature(own)).text,
               signature_words(note_signature(theirs)).text);
    }
}

// Compares a claim with its counterpart, or keeps it until that comes.
static void settle(int peer, const struct note *claim, bool is_own)
{
    struct note_list *same = is_own ? &peers[peer].own : &peers[peer].theirs;
    struct note_list *other = is_own ? &peers[peer].theirs : &peers[peer].own;
    for (struct kept_note *before = NULL, *kept = other->first; kept;
         kept = before ? before->next : other->first) {
        const struct note *note = &kept->note;
        bool is_same_comm = note->comm == claim->comm;
        if (is_same_comm && note->step > claim->step)
            return; // its counterpart was dropped
        if (is_same_comm && note->step == claim->step && note->lane == claim->lane) {
            compare(peer, is_own ? claim : note, is_own ? note : claim);
            note_list_remove(other, before);
            return;
        }
        if (is_same_comm && note->step < claim->step)
            note_list_remove(other, before);
        else
            before = kept;
    }
    if (same->count == MOST_WAITING)
        note_list_remove(same, NULL);
    note_list_add(same, claim);
}

void claims_take_note(int from, const struct note *note)
{
    settle(from, note, false);
}

static void claim(const struct call *call, int peer, struct note *note)
{
    notes_send(peer, note);
    note->serial = (uint32_t)call->site->number; // the copy that stays has no use for a serial
    settle(peer, note, true);
}

static struct note claim_of(const struct call *call, const struct comm *comm,
                            struct signature signature)
{
    struct note note = {.kind = NOTE_CLAIM,
                        .function = (uint16_t)call->invocation->id,
                        .comm = comm->id,
                        .step = comm->shown->collectives,
                        .place = call->site->place};
    note_sign(&note, signature);
    return note;
}

void collective_claim_share(const struct call *call, int rank, bool is_sent,
                            struct signature signature)
{
    int peer = call->comm->peers->ranks[rank];
    struct note note = claim_of(call, call->comm, signature);
    note.lane = is_sent == (checker.board->rank < peer) ? LANE_UPWARD : LANE_DOWNWARD;
    claim(call, peer, &note);
    notes_collect(peer);
}

static void check_thread(struct call *call, struct comm *comm)
{
    struct thread *thread = call->thread;
    bool is_other = comm->collective.site && comm->collective.thread != thread->number;
    if (is_other && comm->collective.in_progress)
        report_call(
            call, FAULT_MPI_CONCURRENT_COLLECTIVE, comm->collective.site,
            "MPI matches collectives by their order alone, so the threads' data gets mixed");
    else if (is_other && thread->order->seen < comm->collective.time &&
             comm->size + comm->is_inter > 1)
        report(
            FAULT_MPI_UNORDERED_COLLECTIVE, call->site, party_here(comm->collective.site),
            "no thread creation, join or pthread barrier lies between the two; atomics, condition "
            "variables and OpenMP's barriers are not watched");
    comm->collective.site = call->site;
    comm->collective.thread = thread->number;
    comm->collective.in_progress++;
}

static bool is_unanswered(int peer, const struct note *claim)
{
    const struct kept_note *last = peers[peer].own.last;
    return peers[peer].own.count && last->note.comm == claim->comm &&
           last->note.step == claim->step;
}

// Two ranks that come at the same instant can miss each other's claims, so a first call lingers.
static void hear_neighbour(const struct call *call, int peer, const struct note *claim)
{
    const double longest_linger = 0.005;
    double deadline = 0;
    notes_collect(peer);
    while (call->site->calls == 1 && !call->request && !checker.board->has_many_callers &&
           is_unanswered(peer, claim) && notes_await(peer, &deadline, longest_linger))
        continue;
}

void collective_begin(struct call *call, struct comm *comm, const struct terms *terms,
                      struct collective *collective)
{
    *collective = (struct collective){comm};
    comm->references++;
    check_thread(call, comm);
    checker.last_signal = ++checker.step;
    if (!comm_is_shared(comm))
        return;
    int64_t number = ++comm->shown->collectives;
    struct note note = claim_of(call, comm, terms->signature);
    note.tag = call->has_root && !comm->is_inter ? call->root : 0;
    note.op = (uint8_t)(call->has_op && !comm->is_inter ? op_number(call->op) : OP_NONE);
    note.checksum = terms->rest;
    for (int side = 0; side < 2 && !call->is_invalid; side++)
        if (comm->neighbours[side] != BOARD_NOBODY)
            claim(call, comm->neighbours[side], &note);
    for (int side = 0; side < 2; side++)
        if (comm->neighbours[side] != BOARD_NOBODY)
            hear_neighbour(call, comm->neighbours[side], &note);
    uint64_t digest = mix(mix(plain_form(note.function), (uint64_t)note.tag), note.op);
    collective->shown = transfer_begin(terms->is_barrier ? TRANSFER_BARRIER : TRANSFER_COLLECTIVE,
                                       call->site, comm->id, BOARD_ANY, (int)digest, number, 0);
    if (is_sampled(call->site->calls) && comm->shown->size > 1 && !terms->is_loose) {
        collective->key = (int64_t)(mix((uint64_t)comm->id, (uint64_t)number) >> 1) | 1;
        report_link(LINK_COLLECTIVE, checker.step, BOARD_ANY, collective->key, call->site->place);
    }
}

void collective_end(struct collective *collective, const struct site *site, bool waited)
{
    if (collective->key && waited)
        report_link(LINK_COLLECTED, ++checker.step, BOARD_ANY, collective->key, site->place);
    transfer_end(collective->shown);
    comm_release(collective->comm);
}

int collective_forward(struct call *call, struct collective *collective, const struct data *sent,
                       const struct data *received)
{
    struct comm *comm = collective->comm;
    struct operation *operation =
        call->request ? operation_for_collective(call, collective, sent, received) : NULL;
    if (!operation)
        transfer_await(collective->shown, call);
    int error =
        call_forward_waiting(call, !operation && collective->shown ? WAIT_ALL : WAIT_UNKNOWN);
    comm->collective.in_progress--;
    if (checker.level >= MPI_THREAD_SERIALIZED)
        call->thread->order->own = comm->collective.time = checker.shim->tick();
    if (error)
        notes_collect_all();
    if (operation)
        return operation_issue(call, operation, error);
    collective_end(collective, call->site, !error);
    return error;
}
