#include "checker/report.h"

#include "shim/memory_file.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { FLUSH_MILLISECONDS = 3000 };

static int agent = -1;
static ino_t agent_inode;

static bool reach_agent(const char *name)
{
    struct sockaddr_un address = {AF_UNIX};
    size_t length = strnlen(name, sizeof address.sun_path - 1);
    struct ucred peer;
    struct stat details;
    memcpy(address.sun_path + 1, name, length);
    agent = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (agent < 0 ||
        connect(agent, (struct sockaddr *)&address,
                (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length)) ||
        getsockopt(agent, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) ||
        fstat(agent, &details))
        return false;
    agent_inode = details.st_ino;
    return peer.uid == geteuid();
}

static bool hand_over(int file)
{
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof file)];
    } control = {
        {.cmsg_len = CMSG_LEN(sizeof file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), &file, sizeof file);
    const struct msghdr message = {.msg_iov = &(struct iovec){"", 1},
                                   .msg_iovlen = 1,
                                   .msg_control = &control,
                                   .msg_controllen = sizeof control};
    return TEMP_FAILURE_RETRY(sendmsg(agent, &message, MSG_NOSIGNAL)) == 1 &&
           TEMP_FAILURE_RETRY(recv(agent, &checker.orders, sizeof checker.orders, 0)) ==
               sizeof checker.orders;
}

bool report_connect(void)
{
    const char *name = getenv(BOARD_AGENT_VARIABLE);
    int file = name && reach_agent(name) ? memory_file_create("jobdoctor") : -1;
    struct board *board =
        file >= 0 && ftruncate(file, sizeof *board) == 0
            ? mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
            : MAP_FAILED;
    if (board != MAP_FAILED) {
        madvise(board, sizeof *board, MADV_DONTDUMP);
        board->version = BOARD_VERSION;
        checker.board = hand_over(file) ? board : NULL;
    }
    if (file >= 0)
        close(file);
    if (!checker.board && agent >= 0)
        close(agent);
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
