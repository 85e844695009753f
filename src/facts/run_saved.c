#include "facts/run_saved.h"

struct saved_process {
    struct run_news *seen;
    bool is_stuck;
};

struct saved_run {
    VEC(struct run_rank) ranks;
    VEC(struct saved_process) processes;
    VEC(struct source_place) places;
    sightings benchmark;
    int64_t end, status, signal;
    bool may_oversubscribe;
    gaps gaps;
    struct absence *absence;
};

static const struct record_type process_record = RECORD_TYPE(
    saved_process,
    FIELD(saved_process, seen, FIELD_RECORD, .always = true, .record = &run_news_record),
    FIELD(saved_process, is_stuck, FIELD_FLAG));

static const struct record_type place_record =
    RECORD_TYPE(source_place, FIELD(source_place, file, FIELD_TEXT, .always = true),
                FIELD(source_place, function, FIELD_TEXT), FIELD(source_place, line, FIELD_NUMBER),
                FIELD(source_place, id, FIELD_NUMBER));

static const struct record_type absence_record = RECORD_TYPE(
    absence, FIELD(absence, path, FIELD_TEXT, .always = true),
    FIELD(absence, complaint, FIELD_TEXT, .always = true), FIELD(absence, hosts, FIELD_TEXTS));

#define OWN(...) FIELD(saved_run, __VA_ARGS__)
static const struct record_type saved_record =
    RECORD_TYPE(saved_run, OWN(ranks, FIELD_RECORDS, .record = &run_rank_record),
                OWN(processes, FIELD_RECORDS, .record = &process_record),
                OWN(places, FIELD_RECORDS, .record = &place_record),
                OWN(benchmark, FIELD_RECORDS, .record = &sighting_record), OWN(end, FIELD_NUMBER),
                OWN(status, FIELD_NUMBER), OWN(signal, FIELD_NUMBER),
                OWN(may_oversubscribe, FIELD_FLAG), OWN(gaps, FIELD_RECORDS, .record = &gap_record),
                OWN(absence, FIELD_RECORD, .record = &absence_record));

const char *run_facts_to_json(struct arena *arena, const struct run_facts *facts)
{
    struct saved_run saved = {.benchmark =
                                  facts->benchmark ? facts->benchmark->sightings : (sightings){0},
                              facts->end,
                              facts->status,
                              facts->signal,
                              facts->may_oversubscribe,
                              facts->gaps,
                              facts->absence};
    vec_each (rank, facts->ranks)
        vec_push(arena, &saved.ranks, **rank);
    vec_each (process, facts->processes)
        vec_add(arena, &saved.processes, &(*process)->seen, (*process)->is_stuck);
    vec_append(arena, &saved.places, facts->place_list);
    return text_format(arena, "%s\n", record_write(arena, &saved_record, &saved, RECORD_EXACT));
}

const char *run_facts_from_json(struct arena *arena, struct bytes json, struct run_facts *facts)
{
    struct saved_run saved = {0};
    const char *error = record_read(arena, &saved_record, json, RECORD_EXACT, &saved);
    if (error)
        return error;
    *facts = (struct run_facts){.end = (enum run_end)saved.end,
                                .status = saved.status,
                                .signal = saved.signal,
                                .may_oversubscribe = saved.may_oversubscribe,
                                .gaps = saved.gaps,
                                .absence = saved.absence};
    vec_each (rank, saved.ranks)
        vec_push(arena, &facts->ranks, rank);
    vec_each (process, saved.processes)
        vec_push(
            arena, &facts->processes,
            ARENA_NEW(arena, struct run_process, *process->seen, .is_stuck = process->is_stuck));
    vec_each (place, saved.places)
        run_place_set(arena, facts, place->id, *place);
    if (saved.benchmark.count)
        facts->benchmark = ARENA_NEW(arena, struct survey, .sightings = saved.benchmark);
    return NULL;
}
