#include "checker/notes.h"

#include "system/memory_file.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/random.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { RING_SLOTS = 253, NOTE_TAG = 1, ROUTINE_POLL = 64 };

// From one rank to another. A slot is full when it holds the serial that is due next.
struct ring {
    _Alignas(64) uint64_t cookie; // proves that the sender has mapped the right memory
    _Alignas(64) uint32_t taken;
    _Alignas(64) uint32_t last_posted; // the latest serial that went as a message
    _Alignas(64) struct note slots[RING_SLOTS];
};
_Static_assert(sizeof(struct note) == 64 && sizeof(struct ring) == 16384, "whole lines and pages");

struct card {
    uint64_t host, cookie;
    int32_t pid, file;
};

static struct peer {
    struct card card;
    struct ring *in, *out;
    uint32_t sent, known_taken, taken;
    uint16_t next_out, next_in;
    bool was_sought;
} * peers;

struct posted {
    struct note note;
    MPI_Request request;
    struct posted *next;
};

static MPI_Comm channel;
static int inbox_file = -1, own_index, local_count;
static struct ring *inbox;
static int64_t *posted_counts, arrived_count;
static struct posted *oldest_posted, *newest_posted, *spare_posted;
static struct kept_note *spare_notes;
static struct note incoming;
static MPI_Request listening = MPI_REQUEST_NULL;

void note_list_add(struct note_list *list, const struct note *note)
{
    struct kept_note *kept = POOL_TAKE(spare_notes);
    *kept = (struct kept_note){*note};
    *(list->count++ ? &list->last->next : &list->first) = kept;
    list->last = kept;
}

void note_list_remove(struct note_list *list, struct kept_note *before)
{
    struct kept_note **link = before ? &before->next : &list->first, *kept = *link;
    *link = kept->next;
    if (list->last == kept)
        list->last = before;
    list->count--;
    POOL_GIVE(spare_notes, kept);
}

static struct card own_card(void)
{
    char name[HOST_NAME_MAX + 1] = "";
    struct card card = {.pid = getpid(), .file = inbox_file};
    gethostname(name, sizeof name - 1);
    for (const char *at = name; *at; at++)
        card.host = mix(card.host, (unsigned char)*at);
    if (syscall(SYS_getrandom, &card.cookie, sizeof card.cookie, GRND_NONBLOCK) < 0)
        card.cookie = mix(mix(card.host, (uint64_t)card.pid), (uint64_t)(checker_clock() * 1e9));
    return card;
}

static void *map_rings(int file)
{
    void *rings = mmap(NULL, (size_t)local_count * sizeof(struct ring), PROT_READ | PROT_WRITE,
                       MAP_SHARED, file, 0);
    return rings == MAP_FAILED ? NULL : rings;
}

static void listen_for_note(void)
{
    PMPI_Irecv(&incoming, sizeof incoming, MPI_BYTE, MPI_ANY_SOURCE, NOTE_TAG, channel, &listening);
}

// Around a barrier: every rank's first came before any rank's second, whatever their clocks say.
static double before_meeting, after_meeting;

void notes_open(void)
{
    const int size = checker.board->size, rank = checker.board->rank;
    inbox_file = memory_file_create("jobdoctor-notes");
    struct card own = own_card(), *cards = checker_allocate((size_t)size * sizeof *cards);
    PMPI_Comm_dup(MPI_COMM_WORLD, &channel);
    PMPI_Comm_set_errhandler(channel, MPI_ERRORS_RETURN);
    PMPI_Allgather(&own, sizeof own, MPI_BYTE, cards, sizeof own, MPI_BYTE, channel);
    peers = checker_allocate((size_t)size * sizeof *peers);
    posted_counts = checker_allocate((size_t)size * sizeof *posted_counts);
    for (int peer = 0; peer < size; peer++) {
        peers[peer].card = cards[peer];
        own_index += peer < rank && cards[peer].host == own.host;
        local_count += cards[peer].host == own.host;
    }
    if (ftruncate(inbox_file, (off_t)(local_count * sizeof(struct ring))) == 0)
        inbox = map_rings(inbox_file);
    for (int peer = 0, index = 0; peer < size && inbox; peer++)
        if (cards[peer].host == own.host)
            peers[peer].in = &inbox[index++];
    if (inbox)
        inbox->cookie = own.cookie;
    checker.board->job = (int64_t)(cards[0].cookie >> 1) | 1;
    free(cards);
    listen_for_note();
    PMPI_Barrier(channel);
    before_meeting = checker_clock();
    PMPI_Barrier(channel);
    after_meeting = checker_clock();
}

// The memory has no name in any file system, so nothing is left behind by a crash.
static void seek_ring(struct peer *peer)
{
    char path[64], target[64] = "";
    struct stat details;
    peer->was_sought = true;
    if (peer->card.host != peers[checker.board->rank].card.host)
        return;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", peer->card.pid, peer->card.file);
    // In another container the number may be a stranger's, whose files must not be opened.
    if (readlink(path, target, sizeof target - 1) < 0 || !strstr(target, "memfd:jobdoctor-notes"))
        return;
    int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return;
    size_t size = (size_t)local_count * sizeof(struct ring);
    struct ring *rings =
        !fstat(file, &details) && details.st_size == (off_t)size ? map_rings(file) : NULL;
    close(file);
    if (rings && rings->cookie == peer->card.cookie)
        peer->out = &rings[own_index];
    else if (rings)
        munmap(rings, size);
}

static void retire_posted(void)
{
    for (int is_done = true; oldest_posted && is_done;) {
        struct posted *posted = oldest_posted;
        PMPI_Test(&posted->request, &is_done, MPI_STATUS_IGNORE);
        if (is_done) {
            oldest_posted = posted->next;
            POOL_GIVE(spare_posted, posted);
        }
    }
}

static void post(int to, const struct note *note)
{
    retire_posted();
    struct posted *posted = POOL_TAKE(spare_posted);
    *posted = (struct posted){*note, MPI_REQUEST_NULL};
    *(oldest_posted ? &newest_posted->next : &oldest_posted) = posted;
    newest_posted = posted;
    posted_counts[to]++;
    PMPI_Isend(&posted->note, sizeof *note, MPI_BYTE, to, NOTE_TAG, channel, &posted->request);
}

void notes_send(int to, struct note *note)
{
    struct peer *peer = &peers[to];
    if (!peer->was_sought)
        seek_ring(peer);
    struct ring *ring = peer->out;
    int at = peer->next_out;
    peer->next_out = (uint16_t)(at + 1 < RING_SLOTS ? at + 1 : 0);
    note->serial = ++peer->sent;
    if (ring && note->serial - peer->known_taken > RING_SLOTS)
        peer->known_taken = __atomic_load_n(&ring->taken, __ATOMIC_ACQUIRE);
    if (ring && note->serial - peer->known_taken <= RING_SLOTS) {
        const size_t head = sizeof note->serial;
        memcpy((char *)&ring->slots[at] + head, (const char *)note + head, sizeof *note - head);
        __atomic_store_n(&ring->slots[at].serial, note->serial, __ATOMIC_RELEASE);
        __builtin_prefetch(&ring->slots[peer->next_out], true);
        return;
    }
    post(to, note);
    if (ring)
        __atomic_store_n(&ring->last_posted, note->serial, __ATOMIC_RELAXED);
}

void notes_send_time(int to)
{
    const bool is_near = peers[to].card.host == peers[checker.board->rank].card.host;
    const double seconds = checker_clock() - (is_near ? 0 : before_meeting);
    notes_send(to, &(struct note){.kind = NOTE_TIME, .step = (int64_t)(seconds * 1e9)});
}

double note_time(int from, const struct note *note)
{
    const double seconds = (double)note->step / 1e9, most_drift = 20e-6;
    return peers[from].card.host == peers[checker.board->rank].card.host
               ? seconds
               : after_meeting + seconds * (1 + most_drift);
}

static void deliver(int from, const struct note *note)
{
    struct peer *peer = &peers[from];
    if (note->kind == NOTE_CLAIM)
        claims_take_note(from, note);
    else if (note->kind == NOTE_ACCESS)
        conflicts_take_note(from, note);
    else
        messages_take_note(from, note);
    peer->taken++;
    peer->next_in = (uint16_t)(peer->next_in + 1 < RING_SLOTS ? peer->next_in + 1 : 0);
    if (peer->in)
        __atomic_store_n(&peer->in->taken, peer->taken, __ATOMIC_RELEASE);
}

static bool take_from_ring(int from)
{
    const struct peer *peer = &peers[from];
    const struct note *slot = peer->in ? &peer->in->slots[peer->next_in] : NULL;
    if (!slot || __atomic_load_n(&slot->serial, __ATOMIC_ACQUIRE) != peer->taken + 1)
        return false;
    deliver(from, slot);
    return true;
}

static bool take_posted(void)
{
    MPI_Status status;
    int has_come = false;
    if (PMPI_Test(&listening, &has_come, &status) || !has_come)
        return false;
    // Any that went through the ring before it are there by now.
    while (peers[status.MPI_SOURCE].taken + 1 != incoming.serial &&
           take_from_ring(status.MPI_SOURCE))
        continue;
    arrived_count++;
    deliver(status.MPI_SOURCE, &incoming);
    listen_for_note();
    return true;
}

void notes_anticipate(int from)
{
    if (peers[from].in)
        __builtin_prefetch(&peers[from].in->slots[peers[from].next_in]);
}

bool notes_take_next(int from)
{
    return take_from_ring(from) || take_posted();
}

void notes_collect(int from)
{
    static unsigned collections;
    const struct peer *peer = &peers[from];
    while (take_from_ring(from))
        continue;
    // A sender that could not map its ring has no way to say so.
    if (peer->in &&
        (int32_t)(__atomic_load_n(&peer->in->last_posted, __ATOMIC_RELAXED) - peer->taken) <= 0 &&
        ++collections % ROUTINE_POLL)
        return;
    while (notes_take_next(from))
        continue;
}

void notes_collect_all(void)
{
    if (!checker.is_together)
        return;
    while (take_posted())
        continue;
    for (int from = 0; from < checker.board->size; from++)
        while (take_from_ring(from))
            continue;
}

bool notes_await(int from, double *deadline, double seconds)
{
    if (notes_take_next(from))
        return true;
    double now = checker_clock();
    if (*deadline)
        sched_yield();
    else
        *deadline = now + seconds;
    return now < *deadline;
}

void notes_close(struct call *call)
{
    int64_t expected = 0;
    call_pause_inside(call, WAIT_ALL);
    PMPI_Reduce_scatter_block(posted_counts, &expected, 1, MPI_INT64_T, MPI_SUM, channel);
    call_resume(call);
    while (arrived_count < expected || oldest_posted) {
        retire_posted();
        if (!take_posted())
            sched_yield();
    }
    notes_collect_all();
    checker.is_together = false;
    PMPI_Cancel(&listening);
    PMPI_Wait(&listening, MPI_STATUS_IGNORE);
    PMPI_Comm_free(&channel);
#ifdef MPICH
    // MPICH 4 over TCP hangs in MPI_Finalize if one rank answers another's goodbye before saying
    // its own. More connections make that likelier, so each rank stays out of MPI until all are
    // here.
    enum { SETTLING_MICROSECONDS = 100000 };
    if (local_count < checker.board->size)
        usleep(SETTLING_MICROSECONDS);
#endif
}
