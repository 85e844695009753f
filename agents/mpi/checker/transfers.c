#include "checker/transfers.h"

#include "checker/report.h"

enum {
    MOST_TRANSFERS = BOARD_ROOM(checker.board->transfers),
    MOST_COUNTERS = BOARD_ROOM(checker.board->comms),
    KEPT_COUNTERS = 64, // a rank that has freed a communicator may be the one that others wait for
};

static uint16_t free_transfers[MOST_TRANSFERS], free_counters[MOST_COUNTERS];
static unsigned free_transfer_count, counters_freed, counters_reused;

#define IS_ON_BOARD(list, item)                                                                    \
    ((uintptr_t)(item) - (uintptr_t)checker.board->list.items < sizeof checker.board->list.items)

static void *hide(size_t size)
{
    report_gap("deadlocks, for part of the run", "too many operations or communicators were open");
    checker.board->hidden_transfers++;
    return checker_allocate(size);
}

static void unhide(void *item)
{
    checker.board->hidden_transfers--;
    free(item);
}

struct board_transfer *transfer_begin(enum transfer_kind kind, const struct site *site,
                                      int64_t comm, int peer, int tag, int64_t order, int64_t bytes)
{
    struct board *board = checker.board;
    struct board_transfer *transfer =
        free_transfer_count ? &board->transfers.items[free_transfers[--free_transfer_count]]
        : board->transfers.count < MOST_TRANSFERS
            ? &board->transfers.items[board->transfers.count++]
            : hide(sizeof *transfer);
    *transfer = (struct board_transfer){kind,         peer,           tag,           site->number,
                                        .comm = comm, .bytes = bytes, .order = order};
    return transfer;
}

void transfer_await(struct board_transfer *transfer, const struct call *call)
{
    if (transfer)
        transfer->waiter = call ? call->thread->index + 1 : 0;
}

void transfer_end(struct board_transfer *transfer)
{
    if (IS_ON_BOARD(transfers, transfer)) {
        transfer->kind = TRANSFER_NONE;
        free_transfers[free_transfer_count++] =
            (uint16_t)(transfer - checker.board->transfers.items);
    } else if (transfer) {
        unhide(transfer);
    }
}

struct board_comm *counter_begin(int64_t id, int size)
{
    struct board *board = checker.board;
    bool is_full = board->comms.count == MOST_COUNTERS;
    struct board_comm *counter =
        counters_freed - counters_reused > (is_full ? 0U : KEPT_COUNTERS)
            ? &board->comms.items[free_counters[counters_reused++ % MOST_COUNTERS]]
        : is_full ? hide(sizeof *counter)
                  : &board->comms.items[board->comms.count++];
    *counter = (struct board_comm){id, size};
    return counter;
}

void counter_end(struct board_comm *counter)
{
    if (IS_ON_BOARD(comms, counter))
        free_counters[counters_freed++ % MOST_COUNTERS] =
            (uint16_t)(counter - checker.board->comms.items);
    else if (counter)
        unhide(counter);
}

struct board_peer *peer_shown(int rank)
{
    static struct board_peer unlisted;
    return rank < (int)BOARD_ROOM(checker.board->peers) ? &checker.board->peers.items[rank]
                                                        : &unlisted;
}
