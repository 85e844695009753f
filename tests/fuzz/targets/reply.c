// What agents send. JSON stands for the records behind the frames, which go on through the rules
// of `check`, `gpu` or `run` to the renderers. Anything else is a launcher's raw output.
#include "records.h"
#include "render.h"

#include "inspect/run_news.h"
#include "launch/attempt.h"
#include "launch/run_line.h"
#include "rules/gpu_rules.h"
#include "rules/mpi_waits.h"
#include "rules/rules.h"
#include "rules/run_loading.h"
#include "rules/run_rules.h"

struct replies {
    sightings sightings;
    VEC(struct run_news) news;
    int64_t status;
    bool is_interrupted;
};

const struct record_type *fuzzed_record(void)
{
    static const struct field fields[] = {
        FIELD(replies, sightings, FIELD_RECORDS, .record = &sighting_record),
        FIELD(replies, news, FIELD_RECORDS, .record = &run_news_record),
        FIELD(replies, status, FIELD_NUMBER),
        FIELD(replies, is_interrupted, FIELD_FLAG),
        {0}};
    static const struct record_type type = {sizeof(struct replies), fields};
    return &type;
}

// It comes in two pieces, as from a pipe.
static void read_output(struct arena *arena, struct bytes output)
{
    struct answers answers = {"T", &sighting_record}, sifted = answers;
    text_buffer direct = {0}, mixed = {0}, frames = {0}, rest = {0};
    const struct bytes pieces[] = {bytes_slice(output, 0, output.size / 3),
                                   bytes_from(output, output.size / 3)};
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        text_put(arena, &direct, pieces[i].data, pieces[i].size);
        text_put(arena, &mixed, pieces[i].data, pieces[i].size);
        answers_read(arena, &answers, &direct, i);
        run_line_sift(arena, frames_mark(arena, "T"),
                      output.size % 2 ? ERRORS_TAGGED : ERRORS_PLAIN, &mixed, &frames, &rest, i);
        answers_read(arena, &sifted, &frames, false);
    }
    touch_strings(answers.other_output);
}

static struct survey survey_of(struct arena *arena, sightings answered)
{
    struct attempt attempt = {.child = &(struct child){0}, .sightings = answered};
    attempt_is_complete(arena, &attempt);
    return (struct survey){"Open MPI", "mpirun", "n1", 20, attempt_sightings(arena, &attempt)};
}

static struct report judge_run(struct arena *arena, const struct replies *replies)
{
    struct run_facts *facts = ARENA_NEW(arena, struct run_facts, .status = replies->status & 255);
    struct newsroom *room = arena_alloc(arena, sizeof *room);
    newsroom_open(arena, room, "T", facts);
    vec_each (news, replies->news)
        newsroom_take(room, news);
    run_processes stuck = mpi_waits_find_stuck(arena, facts->processes);
    vec_each (process, stuck)
        (*process)->is_stuck = true;
    facts->end = replies->is_interrupted ? RUN_INTERRUPTED
                 : stuck.count           ? RUN_DEADLOCKED
                                         : RUN_ENDED;
    for (place_id place = 1; place < 4; place++)
        run_place_set(arena, facts, place, (struct source_place){"a.c", "main", place});
    facts->survey = run_loading_survey(arena, facts);
    return run_rules_judge(arena, facts);
}

// A job has a place for each rank, even those that have not been heard.
static bool is_only_slow(int64_t ranks)
{
    return ranks > 4096 && ranks <= MOST_RANKS;
}

void fuzz(struct arena *arena, struct bytes input)
{
    struct replies replies = {0};
    if (record_read(arena, fuzzed_record(), input, RECORD_EXACT, &replies)) {
        read_output(arena, input);
        return;
    }
    vec_each (news, replies.news)
        if (is_only_slow(news->size) || (news->senses && is_only_slow(news->senses->size)))
            return;
    const struct survey survey = survey_of(arena, replies.sightings);
    bool has_cards = survey.sightings.count;
    vec_each (sighting, survey.sightings)
        has_cards &= sighting->gpu != NULL;
    const struct report report = replies.news.count ? judge_run(arena, &replies)
                                 : has_cards        ? gpu_judge(arena, &survey, NULL)
                                                    : rules_judge(arena, &survey, true);
    render_all(arena, &report);
}
