#include "team.h"

#include "journal.h"
#include "system/run_socket.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum { TAKEN = -2, NOT_NEEDED = -1 };

// Holds it until the result is closed.
static int hold(const char *team, const char *what)
{
    if (!team)
        return NOT_NEEDED;
    char name[100];
    snprintf(name, sizeof name, "jobdoctor-gpu %s", team);
    const int held = socket_claim(name, what);
    return held < 0 && errno == EADDRINUSE ? TAKEN : held;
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
