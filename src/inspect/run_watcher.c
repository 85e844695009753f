#include "inspect/run_watcher.h"

#include "inspect/run_board.h"
#include "launch/frames.h"
#include "launch/launcher.h"
#include "system/host.h"
#include "system/output.h"
#include "system/run_process.h"
#include "system/run_socket.h"

#include <limits.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { TICK_MILLISECONDS = 200 };

struct client {
    int connection, pid;
    const char *sender;
    struct board_reader reader;
};

struct watcher {
    struct arena *arena;
    const struct watch *watch;
    int front_end, clients_seen;
    VEC(struct client) clients;
    struct run_news own; // what is known without a checker
    double next_telling;
};

// A launcher reads in blocks, and would split a frame that stood behind the rank's own output.
static void await_empty_pipe(void)
{
    const double deadline = host_clock() + 1;
    struct stat details;
    int waiting;
    while (!fstat(STDERR_FILENO, &details) && S_ISFIFO(details.st_mode) &&
           !ioctl(STDERR_FILENO, FIONREAD, &waiting) && waiting && host_clock() < deadline)
        usleep(100);
}

static void send_news(const struct watcher *watcher, struct arena *scratch,
                      const struct run_news *news)
{
    const struct run_errand *errand = watcher->watch->start->errand;
    const bool is_local = watcher->watch->front_end >= 0;
    if (is_local ? watcher->front_end < 0 : !errand->may_use_errors)
        return;
    const char *text = strings_join(
        scratch, frames_encode(scratch, errand->token, news->sender, &run_news_record, news), "");
    size_t size = strlen(text);
    if (is_local) {
        output_write((enum stream)watcher->front_end, text, size);
        return;
    }
    for (size_t at = 0; at < size; at += PIPE_BUF) {
        await_empty_pipe();
        output_write(STREAM_ERROR, text + at, size - at < PIPE_BUF ? size - at : PIPE_BUF);
    }
    await_empty_pipe();
}

static void report_on(const struct watcher *watcher, struct client *client,
                      enum board_occasion occasion)
{
    struct arena *scratch = arena_create();
    struct run_news news = watcher->own;
    news.sender = client->sender;
    if (board_read(scratch, &client->reader, occasion, client->pid, &news))
        send_news(watcher, scratch, &news);
    arena_destroy(scratch);
}

static void admit(struct watcher *watcher)
{
    const struct run_errand *errand = watcher->watch->start->errand;
    const struct message_filter filter =
        errand->filter ? *errand->filter : (struct message_filter){0};
    const struct board_orders orders = {(int32_t)errand->coverage, (int32_t)filter.limit,
                                        (int32_t)filter.from,      (int32_t)filter.to,
                                        (int32_t)filter.rank,      (int32_t)filter.tag};
    struct client client = {0};
    client.connection = socket_accept(watcher->watch->listener, &client.pid);
    if (client.connection < 0)
        return;
    client.reader.board = socket_receive_memory(client.connection, sizeof(struct board));
    if (!client.reader.board || client.reader.board->version != BOARD_VERSION ||
        send(client.connection, &orders, sizeof orders, MSG_NOSIGNAL) < 0) {
        close(client.connection);
        return;
    }
    // The first process stands for the rank; a script may start more.
    client.sender =
        watcher->clients_seen++
            ? text_format(watcher->arena, "%s.%d", watcher->own.sender, watcher->clients_seen)
            : watcher->own.sender;
    vec_push(watcher->arena, &watcher->clients, client);
}

// False if the process has ended.
static bool attend(const struct watcher *watcher, struct client *client, bool has_spoken)
{
    char byte;
    bool is_there = !has_spoken || recv(client->connection, &byte, 1, MSG_DONTWAIT) > 0;
    // A program may close descriptors that are not its own, and live on.
    if (!is_there || client->connection < 0) {
        if (client->connection >= 0)
            close(client->connection);
        client->connection = -1;
        is_there = process_status(client->pid).is_alive;
        has_spoken = false;
    }
    report_on(watcher, client,
              !is_there    ? BOARD_AT_END
              : has_spoken ? BOARD_ON_REQUEST
                           : BOARD_ROUTINE);
    if (has_spoken)
        send(client->connection, &byte, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (!is_there)
        munmap((void *)client->reader.board, sizeof(struct board));
    return is_there;
}

static void obey(struct watcher *watcher)
{
    char order;
    if (recv(watcher->front_end, &order, 1, 0) != 1) {
        watcher->front_end = -1;
        return;
    }
    vec_each (client, watcher->clients)
        if (order == WATCHER_KILL && process_status(client->pid).is_alive)
            kill(client->pid, SIGKILL);
}

// Ever more seldom, and so that a watcher which is killed has told most of the run.
static void tell(struct watcher *watcher, bool has_ended)
{
    const double shortest_pause = 1, longest_pause = 60;
    const double now = host_clock(), seconds = now - watcher->watch->start->clock;
    watcher->next_telling = now + fmin(fmax(seconds / 4, shortest_pause), longest_pause);
    struct arena *scratch = arena_create();
    struct run_news news = watcher->own;
    news.senses = &(struct run_rank){news.host, news.rank, news.size, seconds, has_ended};
    vec_each (sense, watcher->watch->senses) {
        (*sense)->tell(*sense, scratch, news.senses);
        (*sense)->is_urgent = false;
    }
    send_news(watcher, scratch, &news);
    arena_destroy(scratch);
}

static void tell_the_rest(struct watcher *watcher, double seconds)
{
    struct run_news news = watcher->own;
    vec_each (sense, watcher->watch->senses) {
        if (!(*sense)->has_more)
            continue;
        news.senses = &(struct run_rank){news.host, news.rank, news.size, seconds, true};
        (*sense)->tell(*sense, watcher->arena, news.senses);
        send_news(watcher, watcher->arena, &news);
    }
}

static void attend_senses(struct watcher *watcher, const struct pollfd *polled)
{
    const double now = host_clock();
    bool is_due = now >= watcher->next_telling;
    vec_each (sense, watcher->watch->senses) {
        if (polled++->revents || now >= (*sense)->due)
            (*sense)->attend(*sense, now);
        is_due |= (*sense)->is_urgent;
    }
    if (is_due)
        tell(watcher, false);
}

// The stopwatches look far more often than anything else needs doing.
static void await(struct watcher *watcher, struct pollfd *polled, size_t count, double deadline)
{
    for (bool is_over = false; !is_over;) {
        const double now = host_clock();
        double due = deadline;
        vec_each (client, watcher->clients)
            due = fmin(due, stopwatch_attend(watcher->arena, &client->reader.stopwatch,
                                             client->reader.board, now));
        const struct timespec pause = {0, (long)(fmax(due - now, 0) * 1e9)};
        is_over = ppoll(polled, count, &pause, NULL) || due >= deadline;
    }
}

static void serve_once(struct watcher *watcher, int process)
{
    enum { LISTENER, FRONT_END, PROCESS, CLIENTS };
    struct arena *scratch = arena_create();
    VEC(struct pollfd) polled = {0};
    vec_add(scratch, &polled, watcher->watch->listener, POLLIN);
    vec_add(scratch, &polled, watcher->front_end, POLLIN);
    vec_add(scratch, &polled, process, POLLIN);
    vec_each (client, watcher->clients)
        vec_add(scratch, &polled, client->connection, POLLIN);
    const size_t first_sense = polled.count;
    double milliseconds = TICK_MILLISECONDS;
    vec_each (sense, watcher->watch->senses) {
        vec_add(scratch, &polled, (*sense)->file, POLLIN);
        milliseconds = fmin(milliseconds, ((*sense)->due - host_clock()) * 1000);
    }
    await(watcher, polled.items, polled.count, host_clock() + milliseconds / 1000);
    attend_senses(watcher, polled.items + first_sense);
    for (size_t i = watcher->clients.count; i--;)
        if (!attend(watcher, &watcher->clients.items[i], polled.items[CLIENTS + i].revents))
            vec_remove(&watcher->clients, i, 1);
    if (polled.items[LISTENER].revents)
        admit(watcher);
    if (polled.items[FRONT_END].revents)
        obey(watcher);
    arena_destroy(scratch);
}

void run_watcher_serve(struct arena *arena, const struct watch *watch)
{
    struct watcher watcher = {arena, watch, watch->front_end, .own.host = host_name(arena),
                              .next_telling = watch->start->clock + 1};
    launcher_read_rank(watch->start->errand->launcher, host_environment(), &watcher.own.rank,
                       &watcher.own.size);
    watcher.own.sender = text_format(arena, "%llx-%x-%08x", (long long)watcher.own.rank,
                                     watch->start->pid, host_unique_number());
    if (watch->front_end >= 0 || !watch->start->errand->may_use_errors)
        close(STDERR_FILENO);
    // On a kernel without it, the end is noticed a tick later.
    int process = (int)syscall(SYS_pidfd_open, watch->start->pid, 0);
    while (process_status(watch->start->pid).is_alive)
        serve_once(&watcher, process);
    vec_each (client, watcher.clients)
        report_on(&watcher, client, BOARD_AT_END);
    const double seconds = host_clock() - watch->start->clock;
    tell(&watcher, true);
    if (!watcher.clients_seen) {
        watcher.own.is_gone = true;
        if (watch->obstacle)
            gaps_add(arena, &watcher.own.gaps, "the use of MPI", watch->obstacle);
        send_news(&watcher, arena, &watcher.own);
    }
    tell_the_rest(&watcher, seconds);
}
