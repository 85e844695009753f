#include "inspect/run_news.h"

struct dossier {
    struct run_process process;
    struct arena *state_arena, *timing_arena;
};

struct rank_dossier {
    struct run_rank rank;
    struct map arenas; // for each part, by its name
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
                   struct run_facts *facts)
{
    *room = (struct newsroom){arena, facts, token};
    renew_scratch(room);
    arena_defer(arena, release, &room->scratch);
}

static struct dossier *dossier_of(struct newsroom *room, const struct run_news *news)
{
    struct arena *arena = room->arena;
    struct dossier **slot = (struct dossier **)map_slot(arena, &room->by_sender, news->sender);
    if (!*slot) {
        *slot =
            ARENA_NEW(arena, struct dossier, .process.seen = {"", text_copy(arena, news->host)});
        arena_defer(arena, release, &(*slot)->state_arena);
        arena_defer(arena, release, &(*slot)->timing_arena);
        vec_push(arena, &room->facts->processes, &(*slot)->process);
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
    news.timing = NULL;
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
    if (news->timing) {
        release(&dossier->timing_arena);
        dossier->timing_arena = arena_create();
        seen->timing = record_copy(dossier->timing_arena, &mpi_timing_record, news->timing);
    }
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

static void take_senses(struct newsroom *room, const char *sender, const struct run_rank *news)
{
    struct arena *arena = room->arena;
    struct rank_dossier **slot =
        (struct rank_dossier **)map_slot(arena, &room->ranks_by_sender, sender);
    if (!*slot) {
        *slot = ARENA_NEW(arena, struct rank_dossier,
                          {text_copy(arena, news->host), news->rank, news->size});
        vec_push(arena, &room->facts->ranks, &(*slot)->rank);
    }
    struct run_rank *rank = &(*slot)->rank;
    rank->seconds = news->seconds;
    rank->has_ended = news->has_ended;
    for (const struct field *field = run_rank_record.fields; field->name; field++) {
        const void *part = field->type == FIELD_RECORD
                               ? *(void *const *)((const char *)news + field->offset)
                               : NULL;
        if (!part)
            continue;
        struct arena **own = (struct arena **)map_slot(arena, &(*slot)->arenas, field->name);
        if (!*own)
            arena_defer(arena, release, own);
        release(own);
        *own = arena_create();
        *(void **)((char *)rank + field->offset) = record_copy(*own, field->record, part);
    }
}

void newsroom_take(struct newsroom *room, const struct run_news *news)
{
    if (news->senses)
        take_senses(room, news->sender, news->senses);
    else
        take(room, news);
}

void newsroom_read(struct newsroom *room, text_buffer *frames)
{
    answers_read(room->scratch, &room->answers, frames, false);
    vec_each (record, room->answers.records)
        newsroom_take(room, *record);
    room->answers.records.count = 0;
    if (!room->answers.garbled)
        renew_scratch(room);
}
