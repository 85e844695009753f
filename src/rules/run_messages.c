// Sets each listed message as it was sent beside the same message as it arrived.
#include "rules/run_findings.h"

static struct message_view *view_of(const struct run_case *run, const struct mpi_message *message)
{
    return ARENA_NEW(run->arena, struct message_view, message->type, message->values,
                     *message->checksum ? message->checksum : NULL,
                     run_case_where(run, message->place), message->count, message->bytes);
}

void run_messages_list(const struct run_case *run, run_processes ranks)
{
    struct arena *arena = run->arena;
    struct run_section *section = run->report->run;
    struct map by_origin = {0}; // to the index of a listed message
    for (int is_arrival = 0; is_arrival < 2; is_arrival++) {
        for (int64_t rank = 0; rank < (int64_t)ranks.count; rank++) {
            if (!ranks.items[rank])
                continue;
            vec_each (message, ranks.items[rank]->seen.messages) {
                if (message->is_arrival != is_arrival)
                    continue;
                const int64_t origin[] = {is_arrival ? message->peer : rank, message->step};
                size_t **index =
                    (size_t **)map_slot_bytes(arena, &by_origin, origin, sizeof origin);
                if (!*index || !message->step) {
                    *index = ARENA_NEW(arena, size_t, section->messages.count);
                    vec_add(arena, &section->messages, origin[0], is_arrival ? rank : message->peer,
                            message->tag);
                }
                struct listed_message *listed = &section->messages.items[**index];
                *(is_arrival ? &listed->arrived : &listed->sent) = view_of(run, message);
            }
        }
    }
}
