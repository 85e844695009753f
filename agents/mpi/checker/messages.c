#include "checker/messages.h"

#include "checker/notes.h"
#include "checker/overlap.h"
#include "checker/report.h"
#include "checker/transfers.h"

enum { LONGEST_SEARCH = 16384 };

// A receive, from its posting until it has been paired with a note.
struct arrival {
    struct arrival *previous, *next;
    const struct site *site;
    struct comm *comm;
    struct board_transfer *shown;
    struct data data;
    int source, tag, wanted_tag; // the source is a rank of MPI_COMM_WORLD; any may be BOARD_ANY
    bool is_complete, is_wildcard;
    int64_t posted_step, waited_step, bytes;
    int64_t open_since; // how early it could have been posted, if the order of messages chose it
    uint64_t checksum;
    struct board_message *listed;
};

static struct note_list *unpaired; // by sender
static double *next_sent_at;       // likewise
static struct arrival *first, *last, *spares;
static int deferred_count;
static struct comm_set forgotten;
static struct {
    const struct arrival *arrival;
    double sent_at;
} latest;
// The latest receive that took whatever had come.
static struct {
    int source;
    int64_t open_since, signal;
} choice;

void messages_prepare(void)
{
    unpaired = checker_allocate((size_t)checker.board->size * sizeof *unpaired);
    next_sent_at = checker_allocate((size_t)checker.board->size * sizeof *next_sent_at);
}

static void forget(int64_t comm)
{
    comm_set_add(&forgotten, comm);
    report_gap("later messages on some communicators",
               "a receive failed or was freed, or a send was cancelled, so they cannot be paired");
}

void messages_take_note(int from, const struct note *note)
{
    if (note->kind == NOTE_FORGET) {
        forget(note->comm);
    } else if (note->kind == NOTE_TIME) {
        next_sent_at[from] = note_time(from, note);
    } else if (!comm_set_has(&forgotten, note->comm)) {
        note_list_add(&unpaired[from], note);
        unpaired[from].last->sent_at =
            note->bytes >= SMALLEST_TIMED_MESSAGE ? next_sent_at[from] : 0;
    }
}

// With less buffering a wildcard or a poll might have found another message first. So might the
// receives that fetch the rest from the same sender. A rank with no other to serve has made
// its choice once it speaks.
static int64_t open_since(const struct arrival *arrival)
{
    const struct comm *comm = arrival->comm;
    const int other_ranks = comm->peer_count - !comm->is_inter;
    if ((arrival->is_wildcard && other_ranks > 1) || comm->was_probed)
        return comm->first_wildcard_step;
    const bool is_open = checker.board->size > 2 || checker.last_signal == choice.signal;
    return is_open && arrival->source == choice.source ? choice.open_since : 0;
}

struct arrival *arrival_expect(const struct site *site, struct comm *comm, int source, int tag)
{
    if (!comm_is_shared(comm) || source == MPI_PROC_NULL)
        return NULL;
    struct arrival *arrival = POOL_TAKE(spares);
    tag = tag == MPI_ANY_TAG ? BOARD_ANY : tag;
    *arrival = (struct arrival){last,
                                NULL,
                                site,
                                comm,
                                .source = source == MPI_ANY_SOURCE ? BOARD_ANY
                                                                   : comm->peers->ranks[source],
                                .tag = tag,
                                .wanted_tag = tag,
                                .is_wildcard = source == MPI_ANY_SOURCE,
                                .posted_step = ++checker.step};
    arrival->shown =
        transfer_begin(TRANSFER_RECEIVE, site, comm->id, arrival->source, tag, checker.step, 0);
    if (arrival->is_wildcard && !comm->first_wildcard_step)
        comm->first_wildcard_step = checker.step;
    arrival->open_since = open_since(arrival);
    comm->was_probed = false;
    comm->references++;
    *(last ? &last->next : &first) = arrival;
    return last = arrival;
}

void arrival_describe(struct arrival *arrival, const struct site *site, const struct data *data)
{
    if (!arrival)
        return;
    arrival->site = site;
    arrival->data = *data;
    data->type->references++;
}

struct board_transfer *arrival_shown(const struct arrival *arrival)
{
    return arrival ? arrival->shown : NULL;
}

static void drop(struct arrival *arrival)
{
    *(arrival->previous ? &arrival->previous->next : &first) = arrival->next;
    *(arrival->next ? &arrival->next->previous : &last) = arrival->previous;
    transfer_end(arrival->shown);
    if (arrival->data.type)
        type_release(arrival->data.type);
    comm_release(arrival->comm);
    POOL_GIVE(spares, arrival);
}

static bool takes(const struct arrival *arrival, int64_t comm, int source, int tag)
{
    return arrival->comm->id == comm &&
           (arrival->source == BOARD_ANY || arrival->source == source) &&
           (arrival->tag == BOARD_ANY || arrival->tag == tag);
}

// The next note after `*before` that the receive could take, which leaves `*before` just before it.
static struct kept_note *find_note(const struct arrival *arrival, int source,
                                   struct kept_note **before)
{
    struct kept_note *kept = *before ? (*before)->next : unpaired[source].first;
    for (; kept && !takes(arrival, kept->note.comm, source, kept->note.tag); kept = kept->next)
        *before = kept;
    return kept;
}

// MPI_FAULT_COUNT if the message is what the receive expects.
static enum mpi_fault fault_in(const struct arrival *arrival, const struct note *note)
{
    enum agreement agreement =
        signatures_agree(note_signature(note), signature_of_first(arrival->data.type, note->bytes));
    if (agreement == DISAGREE)
        return FAULT_MPI_TYPE_MISMATCH;
    if (note->bytes > data_bytes(&arrival->data))
        return FAULT_MPI_TRUNCATION;
    if (arrival->is_complete &&
        (note->bytes != arrival->bytes ||
         (note->checksum && arrival->checksum && note->checksum != arrival->checksum)))
        return FAULT_MPI_PAYLOAD;
    return agreement == AGREE_AS_BYTES ? FAULT_MPI_BYTES_FOR_TYPE : MPI_FAULT_COUNT;
}

static void report_pair(enum mpi_fault fault, const struct arrival *arrival, int source,
                        const struct note *note)
{
    const struct party sender = {note->place, source};
    struct words sent = signature_words(note_signature(note));
    if (fault == FAULT_MPI_PAYLOAD)
        report(fault, arrival->site, sender,
               "rank %d sent %s with tag %d and the checksum %016llx, and %lld bytes arrived with "
               "%016llx",
               source, sent.text, note->tag, (unsigned long long)note->checksum,
               (long long)arrival->bytes, (unsigned long long)arrival->checksum);
    else
        report(fault, arrival->site, sender,
               "rank %d sends %s with tag %d, and rank %d receives %s", source, sent.text,
               note->tag, checker.board->rank,
               signature_words(signature_of(arrival->data.type, arrival->data.count)).text);
}

// Threads that send or receive alike may overtake each other between the note and the message.
static void seek_better_note(const struct arrival *arrival, struct kept_note **before)
{
    struct kept_note *trial = *before;
    for (struct kept_note *kept; (kept = find_note(arrival, arrival->source, &trial));
         trial = kept) {
        enum mpi_fault fault = fault_in(arrival, &kept->note);
        if (fault == MPI_FAULT_COUNT || fault == FAULT_MPI_BYTES_FOR_TYPE) {
            *before = trial;
            return;
        }
    }
}

// Before a fault is believed, any note that could explain it gets time to come.
static bool reconsider(const struct arrival *arrival, const struct note *note, enum mpi_fault fault,
                       struct kept_note **before)
{
    const double patience = 0.05;
    double deadline = 0;
    bool may_overtake =
        checker.allows_overtaking || checker.board->allows_threads || note->flags & IS_THREADED;
    const struct kept_note *was = *before;
    notes_collect(arrival->source);
    do {
        if (may_overtake)
            seek_better_note(arrival, before);
    } while (*before == was && !report_is_repeat(fault, arrival->site, note->place) &&
             notes_await(arrival->source, &deadline, patience));
    return !comm_set_has(&forgotten, arrival->comm->id);
}

// A message that was sent without word from this rank could as well have come first.
static void check_race(const struct arrival *arrival, const struct note *note)
{
    typeof(arrival->comm->wildcard) *earlier = &arrival->comm->wildcard;
    if (earlier->site && earlier->source != arrival->source &&
        checker.last_signal < earlier->step &&
        (earlier->tag == BOARD_ANY || earlier->tag == arrival->tag))
        report(FAULT_MPI_RACE, earlier->site, (struct party){note->place, arrival->source},
               "it took rank %d's message, and could have taken rank %d's", earlier->source,
               arrival->source);
    if (arrival->is_wildcard)
        *earlier = (typeof(*earlier)){note->flags & IS_SYNCHRONOUS ? NULL : arrival->site,
                                      arrival->source, arrival->wanted_tag, arrival->posted_step};
}

// A receive that might have come sooner is given every chance.
static void trace(const struct arrival *arrival, const struct note *note)
{
    int64_t step = arrival->open_since ? arrival->open_since : arrival->posted_step;
    report_link(LINK_MESSAGE, step, arrival->source, note->step, arrival->site->place);
    if (arrival->waited_step && !arrival->open_since)
        report_link(LINK_RECEIVED, arrival->waited_step, arrival->source, note->step,
                    arrival->site->place);
}

static void pair(struct arrival *arrival)
{
    const double patience = 5;
    const int source = arrival->source;
    struct kept_note *before = NULL, *kept;
    double deadline = 0;
    while (!(kept = find_note(arrival, source, &before)) &&
           !comm_set_has(&forgotten, arrival->comm->id))
        if (!notes_await(source, &deadline, patience))
            forget(arrival->comm->id);
    if (!kept || comm_set_has(&forgotten, arrival->comm->id))
        return;
    enum mpi_fault fault = fault_in(arrival, &kept->note);
    if (fault != MPI_FAULT_COUNT && fault != FAULT_MPI_BYTES_FOR_TYPE) {
        if (!reconsider(arrival, &kept->note, fault, &before))
            return;
        kept = before ? before->next : unpaired[source].first;
        fault = fault_in(arrival, &kept->note);
    }
    const struct note *note = &kept->note;
    if (arrival == latest.arrival)
        latest.sent_at = kept->sent_at;
    if (arrival->listed)
        arrival->listed->step = note->step;
    if (fault != MPI_FAULT_COUNT)
        report_pair(fault, arrival, source, note);
    if (arrival->is_wildcard || arrival->comm->wildcard.site)
        check_race(arrival, note);
    if (note->flags & IS_TRACED && !checker.allows_overtaking)
        trace(arrival, note);
    if (note->step > peer_shown(source)->received_step)
        peer_shown(source)->received_step = note->step;
    note_list_remove(&unpaired[source], before);
}

// Whether a receive that was posted earlier may have taken an earlier message of the same kind.
static bool must_wait(const struct arrival *arrival)
{
    int searched = 0;
    if (comm_set_has(&forgotten, arrival->comm->id))
        return false;
    for (const struct arrival *earlier = first; earlier != arrival; earlier = earlier->next) {
        if (++searched + deferred_count > LONGEST_SEARCH) {
            forget(arrival->comm->id);
            return false;
        }
        if (takes(earlier, arrival->comm->id, arrival->source, arrival->tag))
            return true;
    }
    return false;
}

static void pair_deferred(struct arrival *from)
{
    for (struct arrival *arrival = from, *next; arrival && deferred_count; arrival = next) {
        next = arrival->next;
        if (arrival->is_complete && !must_wait(arrival)) {
            deferred_count--;
            if (checker.is_together)
                pair(arrival);
            drop(arrival);
        }
    }
}

// False if the arrival had to be abandoned.
static bool record_outcome(struct arrival *arrival, const MPI_Status *status, bool waited)
{
    int bytes = 0;
    PMPI_Get_count(status, MPI_BYTE, &bytes);
    MPI_Count many = bytes;
    if (bytes == MPI_UNDEFINED)
        PMPI_Get_elements_x(status, MPI_BYTE, &many);
    if (status->MPI_SOURCE < 0 || status->MPI_SOURCE >= arrival->comm->peer_count ||
        many > data_bytes(&arrival->data)) {
        arrival_abandon(arrival, true);
        return false;
    }
    arrival->is_complete = true;
    arrival->source = arrival->comm->peers->ranks[status->MPI_SOURCE];
    arrival->tag = status->MPI_TAG;
    arrival->bytes = many;
    arrival->checksum = payload_checksum(&arrival->data, many);
    arrival->waited_step = waited ? ++checker.step : 0;
    if (arrival->open_since || !waited)
        choice = (typeof(choice)){arrival->source,
                                  arrival->open_since ? arrival->open_since : arrival->posted_step,
                                  checker.last_signal};
    arrival->shown->is_done = true;
    arrival->shown->waiter = 0;
    if (checker.orders.message_limit)
        arrival->listed = payload_list(arrival->site, &arrival->data, many, arrival->source,
                                       checker.board->rank, arrival->tag, arrival->checksum);
    if (arrival->listed) {
        arrival->listed->is_arrival = true;
        arrival->listed->peer = arrival->source;
        checker.board->messages.count++;
    }
    deferred_count++;
    return true;
}

double arrival_complete(struct arrival *arrival, const MPI_Status *status, bool waited)
{
    latest = (typeof(latest)){arrival};
    if (arrival && arrival->source != BOARD_ANY)
        notes_anticipate(arrival->source);
    if (arrival && record_outcome(arrival, status, waited))
        pair_deferred(arrival);
    return latest.sent_at;
}

void arrival_complete_for_now(struct arrival *arrival, const MPI_Status *status)
{
    checker.is_behind = arrival && record_outcome(arrival, status, true);
}

void messages_catch_up(void)
{
    if (checker.is_behind)
        pair_deferred(first);
    checker.is_behind = false;
}

void arrival_abandon(struct arrival *arrival, bool may_have_matched)
{
    if (!arrival)
        return;
    struct arrival *next = arrival->next;
    if (may_have_matched)
        forget(arrival->comm->id);
    drop(arrival);
    pair_deferred(next);
}

// Plays the matching ahead of MPI, and marks each note that a receive would take.
static void match_ahead(bool reports)
{
    for (const struct arrival *arrival = first; arrival; arrival = arrival->next) {
        int source = arrival->source == BOARD_ANY ? 0 : arrival->source;
        int end = arrival->source == BOARD_ANY ? checker.board->size : source + 1;
        for (struct kept_note *kept = NULL; source < end && !kept; source++) {
            for (struct kept_note *before = NULL;
                 (kept = find_note(arrival, source, &before)) && kept->note.lane;)
                before = kept;
            if (!kept)
                continue;
            kept->note.lane = 1;
            enum mpi_fault fault =
                arrival->data.type ? fault_in(arrival, &kept->note) : MPI_FAULT_COUNT;
            if (reports && fault != MPI_FAULT_COUNT &&
                kept->note.bytes > data_bytes(&arrival->data) &&
                !comm_set_has(&forgotten, kept->note.comm))
                report_pair(fault, arrival, source, &kept->note);
        }
    }
}

void messages_audit(void)
{
    const double patience = 0.05;
    if (!checker.is_together)
        return;
    messages_catch_up();
    for (double deadline = checker_clock() + patience; checker_clock() < deadline;)
        notes_collect_all();
    match_ahead(true);
    for (int source = 0; source < checker.board->size; source++)
        for (struct kept_note *kept = unpaired[source].first; kept; kept = kept->next)
            kept->note.lane = 0;
}

void messages_report_lost(void)
{
    match_ahead(false);
    for (int source = 0; source < checker.board->size; source++) {
        for (const struct kept_note *kept = unpaired[source].first; kept; kept = kept->next) {
            const struct note *note = &kept->note;
            if (!note->lane && !comm_set_has(&forgotten, note->comm))
                report_between(
                    FAULT_MPI_MESSAGE_LOST, note->function, note->place, (struct party){0, source},
                    "rank %d sent %s with tag %d to rank %d, which finalised without receiving it",
                    source, signature_words(note_signature(note)).text, note->tag,
                    checker.board->rank);
        }
    }
}
