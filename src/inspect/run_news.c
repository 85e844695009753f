#include "inspect/run_news.h"

struct dossier {
    struct run_process process;
    struct arena *state_arena;
};

static void release(void *holder)
{
    struct arena **arena = holder;
    if (*arena)
        arena_destroy(*arena);
    *arena = NULL;
}

static void renew_scratch(struct newsroom *room)
{
    release(&room->scratch);
    room->scratch = arena_create();
    room->answers = (struct answers){room->token, &run_news_record};
}

void newsroom_open(struct arena *arena, struct newsroom *room, const char *token,
                   run_processes *processes)
{
    *room = (struct newsroom){arena, processes, token};
    renew_scratch(room);
    arena_defer(arena, release, &room->scratch);
}

static struct dossier *dossier_of(struct newsroom *room, const struct run_news *news)
{
    struct arena *arena = room->arena;
    struct dossier **slot = (struct dossier **)map_slot(arena, &room->by_sender, news->sender);
    if (!*slot) {
        *slot = ARENA_NEW(arena, struct dossier, .process.seen.host = text_copy(arena, news->host));
        arena_defer(arena, release, &(*slot)->state_arena);
        vec_push(arena, room->processes, &(*slot)->process);
    }
    return *slot;
}

static void take_lists(struct arena *arena, struct run_news *seen, struct run_news news)
{
    if (!(news.events.count || news.gaps.count || news.modules.count || news.buffers.count ||
          news.messages.count || news.links.count || news.pointers.count ||
          (news.crash && !seen->crash) ||
          (news.library && !text_equal(news.library, seen->library))))
        return;
    news.state = NULL;
    news = *(struct run_news *)record_copy(arena, &run_news_record, &news);
    seen->library = news.library ? news.library : seen->library;
    seen->crash = news.crash;
    seen->events = news.events.count ? news.events : seen->events;
    vec_append(arena, &seen->gaps, news.gaps);
    vec_append(arena, &seen->modules, news.modules);
    vec_append(arena, &seen->buffers, news.buffers);
    vec_append(arena, &seen->messages, news.messages);
    vec_append(arena, &seen->links, news.links);
    vec_append(arena, &seen->pointers, news.pointers);
}

static void take(struct newsroom *room, const struct run_news *news)
{
    struct dossier *dossier = dossier_of(room, news);
    struct run_process *process = &dossier->process;
    struct run_news *seen = &process->seen;
    const size_t first = offsetof(struct run_news, rank), end = offsetof(struct run_news, library);
    memcpy((char *)seen + first, (const char *)news + first, end - first);
    take_lists(room->arena, seen, *news);
    // The state of a deadlock is evidence, and the rank's death must not replace it.
    if (process->is_stuck)
        return;
    ++*(news->state ? &process->states : &process->beats);
    if (news->state) {
        release(&dossier->state_arena);
        dossier->state_arena = arena_create();
        seen->state = record_copy(dossier->state_arena, &mpi_state_record, news->state);
    }
}

void newsroom_read(struct newsroom *room, text_buffer *frames)
{
    answers_read(room->scratch, &room->answers, frames, false);
    vec_each (record, room->answers.records)
        take(room, *record);
    room->answers.records.count = 0;
    if (!room->answers.garbled)
        renew_scratch(room);
}
