#include "checker/departures.h"

#include "checker/notes.h"
#include "checker/overlap.h"
#include "checker/report.h"
#include "checker/transfers.h"

enum { TRACE_COUNTERS = 4096 };

struct departure message_begin(const struct site *site, const struct comm *comm,
                               const struct data *data, int rank, int tag)
{
    struct departure departure = {.step = checker.last_signal = ++checker.step};
    if (comm_is_shared(comm)) {
        departure.peer = comm->peers->ranks[rank];
        departure.shown = transfer_begin(TRANSFER_SEND, site, comm->id, departure.peer, tag,
                                         departure.step, data_bytes(data));
    }
    return departure;
}

void message_announce(struct departure *departure, const struct site *site, const struct data *data,
                      int mode)
{
    static uint64_t sends[TRACE_COUNTERS];
    const struct board_transfer *send = departure->shown;
    const int peer = departure->peer, rank = checker.board->rank;
    departure->checksum = payload_checksum(data, data_bytes(data));
    if (!send)
        return;
    bool is_traced =
        is_sampled(++sends[mix((uint64_t)site->number, (uint64_t)peer) % TRACE_COUNTERS]);
    struct note note = {.kind = NOTE_MESSAGE,
                        .flags = (uint8_t)((is_traced ? IS_TRACED : 0) |
                                           (checker.board->allows_threads ? IS_THREADED : 0) |
                                           (mode == SEND_SYNCHRONOUS ? IS_SYNCHRONOUS : 0)),
                        .function = (uint16_t)site->function,
                        .tag = send->tag,
                        .comm = send->comm,
                        .step = departure->step,
                        .place = site->place,
                        .checksum = departure->checksum};
    note_sign(&note, signature_of(data->type, data->count));
    if (send->bytes >= SMALLEST_TIMED_MESSAGE)
        notes_send_time(peer);
    notes_send(peer, &note);

    struct board_peer *shown = peer_shown(peer);
    *shown = (struct board_peer){send->comm, departure->step, send->tag, shown->received_step,
                                 site->number};
    departure->is_traced = is_traced && mode != SEND_BUFFERED;
    if (mode == SEND_BUFFERED)
        checker.board->detached_bytes = send->bytes;
    if (peer != rank)
        payload_seek_pointers(site, data);
    struct board_message *listed =
        checker.orders.message_limit
            ? payload_list(site, data, send->bytes, rank, peer, send->tag, departure->checksum)
            : NULL;
    if (listed) {
        listed->peer = peer;
        listed->step = departure->step;
        checker.board->messages.count++;
    }
}

void message_sent(struct departure *departure, const struct site *site, bool waited)
{
    if (departure->is_traced && waited)
        report_link(LINK_SENT, ++checker.step, departure->peer, departure->step, site->place);
    transfer_end(departure->shown);
    departure->shown = NULL;
}

void messages_forget(const struct comm *comm, int peer)
{
    notes_send(peer, &(struct note){.kind = NOTE_FORGET, .comm = comm->id});
}

void message_withdraw(struct comm *comm, const struct departure *departure)
{
    if (departure->shown && comm_is_shared(comm))
        messages_forget(comm, departure->peer);
}
