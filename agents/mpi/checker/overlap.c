#include "checker/overlap.h"

#include "checker/report.h"

#include <errno.h>
#include <sys/uio.h>
#include <unistd.h>

static bool may_move_unattended;
static double last_wait_ended;

void overlap_prepare(void)
{
    may_move_unattended =
        !access("/dev/infiniband", F_OK) || !access("/sys/class/cxi", F_OK) ||
        checker_sees_switch("MPIR_CVAR_ASYNC_PROGRESS MPICH_ASYNC_PROGRESS I_MPI_ASYNC_PROGRESS "
                            "OMPI_MCA_btl_tcp_progress_thread");
}

// Returns whether any differs from before. The head of a message comes unasked, and shows nothing.
static bool take_probes(struct passage *passage, const struct hold *hold)
{
    enum { EAGER_BYTES = 64 << 10 };
    const int64_t bytes = data_bytes(&hold->data);
    const int64_t head = bytes / 8 > EAGER_BYTES ? bytes / 8 : EAGER_BYTES;
    uint64_t probes[OVERLAP_PROBES] = {0};
    struct iovec places[OVERLAP_PROBES];
    for (int i = 0; i < OVERLAP_PROBES; i++)
        places[i] = (struct iovec){hold->lowest + head + (bytes - head) / OVERLAP_PROBES * i,
                                   sizeof *probes};
    // Through the kernel, since a receive may claim more room than its buffer has.
    const int saved = errno;
    if (hold->watched)
        process_vm_readv(getpid(), &(struct iovec){probes, sizeof probes}, 1, places,
                         OVERLAP_PROBES, 0);
    errno = saved;
    const bool has_changed = memcmp(probes, passage->probes, sizeof probes) != 0;
    memcpy(passage->probes, probes, sizeof probes);
    return has_changed;
}

void passage_begin(struct passage *passage, const struct hold *hold)
{
    passage->posted_at = checker_clock();
    passage->arrived_at = 0;
    passage->turns = checker.turns;
    take_probes(passage, hold);
}

void passage_await(struct passage *passage, const struct hold *hold, struct overlap_wait *wait)
{
    wait->has_moved |= take_probes(passage, hold);
    wait->was_tended |= passage->turns != checker.turns;
    wait->began_at = checker_clock();
}

void passage_arrive(struct passage *passage, const struct hold *hold, double now,
                    struct overlap_wait *wait)
{
    if (passage->arrived_at < wait->began_at)
        passage->arrived_at = now;
    wait->was_seen_idle |= take_probes(passage, hold);
}

static double later_of(double first, double second)
{
    return first > second ? first : second;
}

// Had the message moved by itself, the wait would be shorter by the time that it stood ready.
void passage_end(const struct passage *passage, const struct site *posted, int64_t bytes,
                 double sent_at, struct overlap_wait *wait)
{
    const double ready_at = later_of(later_of(passage->posted_at, sent_at), last_wait_ended);
    const double computed = wait->began_at - ready_at,
                 waited = passage->arrived_at - wait->began_at;
    const double lost = computed < waited ? computed : waited;
    if (!sent_at)
        return;
    wait->bytes += bytes;
    if (lost <= wait->lost)
        return;
    wait->lost = lost;
    wait->computed = computed;
    wait->posted = posted;
}

static struct board_standstill *standstill_at(struct site *site, const struct site *posted)
{
    if (!site->standstill && (site->standstill = BOARD_NEXT(standstills))) {
        *site->standstill = (struct board_standstill){site->place, posted->place};
        checker.board->standstills.count++;
    }
    return site->standstill;
}

void overlap_wait_end(const struct overlap_wait *wait, struct site *site)
{
    last_wait_ended = checker_clock();
    // A message that equals the buffer's old contents leaves no trace, and is taken to behave as
    // the last one here that did.
    if (wait->has_moved || wait->was_seen_idle)
        site->messages = wait->has_moved ? MESSAGES_MOVE : MESSAGES_STAND;
    else if (wait->was_tended)
        return;
    struct board_standstill *shown =
        wait->posted && site->messages != MESSAGES_MOVE ? standstill_at(site, wait->posted) : NULL;
    if (!shown)
        return;
    if (site->messages == MESSAGES_UNSEEN && may_move_unattended) {
        shown->doubtful_seconds += wait->lost;
        return;
    }
    shown->waits++;
    shown->bytes += wait->bytes;
    shown->seconds += wait->lost;
    shown->computed_seconds += wait->computed;
}
