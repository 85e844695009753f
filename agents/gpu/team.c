#include "team.h"

#include "journal.h"

#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { TAKEN = -2, NOT_NEEDED = -1 };

// Holds an abstract socket name, which is never listened on, until the result is closed.
static int hold(const char *team, const char *what)
{
    uint64_t digest = 0;
    for (; *what; what++)
        digest = (digest ^ (unsigned char)*what) * 0x100000001b3;
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    int held = team ? socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0) : NOT_NEEDED;
    if (held < 0)
        return NOT_NEEDED;
    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "jobdoctor-gpu %s %llx", team,
             (unsigned long long)digest);
    if (bind(held, (struct sockaddr *)&name, sizeof name) == 0 || errno != EADDRINUSE)
        return held;
    close(held);
    return TAKEN;
}

numbers team_take_cards(struct arena *arena, const char *team, const struct driver_facts *driver)
{
    // Of probes that see the same cards one takes them all, so that it can copy between them.
    strings visible = {0};
    numbers taken = {0};
    vec_each (card, driver->cards)
        vec_push(arena, &visible, card->identity);
    if (hold(team, text_format(arena, "all of %s", strings_join(arena, visible, " "))) == TAKEN)
        return taken;
    for (size_t ordinal = 0; ordinal < visible.count; ordinal++)
        if (hold(team, visible.items[ordinal]) != TAKEN)
            vec_push(arena, &taken, (int64_t)ordinal);
    return taken;
}

int team_await_turn(const char *team, struct gpu_facts *facts)
{
    int turn;
    while ((turn = hold(team, "turn")) == TAKEN) {
        journal_step(facts, "waiting for the host's other cards to be measured");
        usleep(100000);
    }
    return turn;
}

void team_end_turn(int turn)
{
    if (turn >= 0)
        close(turn);
}
