#include "launch/roll_call.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { PATIENCE_MS = 1000, MOST_TRIES = 100 };

// The socket is abstract, so it leaves nothing behind. No data passes through it.
struct roll_call roll_call_answer(const char *name, int64_t count)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "%s", name);
    int own = count > 1 ? socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0) : -1;
    for (int tries = 0; own >= 0 && tries < MOST_TRIES; tries++) {
        if (bind(own, (struct sockaddr *)&address, sizeof address) == 0)
            return (struct roll_call){own, listen(own, SOMAXCONN) == 0 ? count - 1 : 0};
        if (connect(own, (struct sockaddr *)&address, sizeof address) == 0)
            return (struct roll_call){own, 0};
        if (errno != ECONNREFUSED) // which means that the first is just about to listen
            break;
        usleep(1000);
    }
    return (struct roll_call){-1, 0};
}

void roll_call_await(struct roll_call call, bool holds_claim)
{
    struct pollfd watched = {call.socket, POLLIN, 0};
    // The first agent keeps the connections open, so its exit releases the others.
    if (call.socket >= 0 && !call.absentees && holds_claim)
        poll(&watched, 1, PATIENCE_MS);
    while (call.absentees && poll(&watched, 1, PATIENCE_MS) > 0 &&
           accept4(call.socket, NULL, NULL, SOCK_CLOEXEC) >= 0)
        call.absentees--;
}
