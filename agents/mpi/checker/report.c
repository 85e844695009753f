#include "checker/report.h"

#include "system/run_socket.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FLUSH_MILLISECONDS = 3000 };

static int agent = -1;
static ino_t agent_inode;

static void mark_version(void *board)
{
    ((struct board *)board)->version = BOARD_VERSION;
}

bool report_connect(void)
{
    const char *name = getenv(BOARD_AGENT_VARIABLE);
    struct stat details;
    agent = name ? socket_connect(name, SOCKET_PACKETS) : -1;
    struct board *board = socket_share_memory(agent, sizeof *board, mark_version);
    if (board && !fstat(agent, &details) &&
        TEMP_FAILURE_RETRY(recv(agent, &checker.orders, sizeof checker.orders, 0)) ==
            sizeof checker.orders) {
        agent_inode = details.st_ino;
        checker.board = board;
    } else if (agent >= 0) {
        close(agent);
    }
    return checker.board;
}

void report_flush(void)
{
    char byte = 0;
    struct stat details;
    // The program may have closed the descriptor, and opened something else under its number.
    if (fstat(agent, &details) || details.st_ino != agent_inode)
        return;
    while (recv(agent, &byte, 1, MSG_DONTWAIT) > 0) // answers that came too late
        continue;
    if (send(agent, &byte, 1, MSG_NOSIGNAL | MSG_DONTWAIT) == 1)
        TEMP_FAILURE_RETRY(poll(&(struct pollfd){agent, POLLIN}, 1, FLUSH_MILLISECONDS));
}

static struct board_event *find_event(enum mpi_fault fault, place_id place, place_id other)
{
    struct board *board = checker.board;
    for (uint32_t i = board->events.count; i--;) {
        struct board_event *event = &board->events.items[i];
        if (event->fault == (int)fault && event->place == place && event->other_place == other)
            return event;
    }
    return NULL;
}

bool report_is_repeat(enum mpi_fault fault, const struct site *site, place_id other)
{
    return find_event(fault, site->place, other);
}

static void add_event(enum mpi_fault fault, enum function_id function, place_id place,
                      struct party other, const char *format, va_list arguments)
{
    struct board_event *event = find_event(fault, place, other.place);
    if (event) {
        event->count++;
        return;
    }
    event = BOARD_NEXT(events);
    if (!event) {
        report_gap("further mistakes", "a rank keeps only so many different ones");
        return;
    }
    *event = (struct board_event){fault, other.rank, place, other.place, 1};
    snprintf(event->call, sizeof event->call, "%s",
             function < FUNCTION_COUNT ? functions[function].name : "an MPI call");
    vsnprintf(event->detail, sizeof event->detail, format, arguments);
    checker.board->events.count++;
    if (checker.board->phase != PHASE_FINALIZED || fault == FAULT_MPI_TOO_LATE)
        report_flush();
}

#define ADD_EVENT(fault, function, place, other)                                                   \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    add_event(fault, function, place, other, format, arguments);                                   \
    va_end(arguments)

void report(enum mpi_fault fault, const struct site *site, struct party other, const char *format,
            ...)
{
    ADD_EVENT(fault, site->function, site->place, other);
}

void report_call(struct call *call, enum mpi_fault fault, const struct site *other,
                 const char *format, ...)
{
    call->was_reported = true;
    ADD_EVENT(fault, call->site->function, call->site->place, party_here(other));
}

void report_between(enum mpi_fault fault, enum function_id function, place_id place,
                    struct party other, const char *format, ...)
{
    ADD_EVENT(fault, function, place, other);
}

bool report_invalid(struct call *call, const char *format, ...)
{
    call->was_reported = call->is_invalid = true;
    ADD_EVENT(call->site->origin == ORIGIN_PYTHON ? FAULT_MPI_ARGUMENT_RAISED : FAULT_MPI_ARGUMENT,
              call->site->function, call->site->place, party_here(NULL));
    return false;
}

void report_gap(const char *what, const char *why)
{
    struct board *board = checker.board;
    for (uint32_t i = 0; i < board->gaps.count; i++)
        if (!strcmp(board->gaps.items[i].what, what) && !strcmp(board->gaps.items[i].why, why))
            return;
    struct board_gap *gap = BOARD_NEXT(gaps);
    if (!gap)
        return;
    snprintf(gap->what, sizeof gap->what, "%s", what);
    snprintf(gap->why, sizeof gap->why, "%s", why);
    board->gaps.count++;
}

void report_link(enum link_kind kind, int64_t step, int peer, int64_t key, place_id place)
{
    struct board_link *link = BOARD_NEXT(links);
    if (!link)
        return;
    *link = (struct board_link){kind, step, peer, key, place};
    if (++checker.board->links.count == BOARD_ROOM(checker.board->links))
        report_gap("reliance on buffering, late in the run", "the sample of calls is full");
}
