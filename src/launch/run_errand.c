#include "launch/run_errand.h"

#include "launch/frames.h"

#include <stdlib.h>

static const struct record_type filter_record = RECORD_TYPE(
    message_filter, FIELD(message_filter, from, FIELD_NUMBER),
    FIELD(message_filter, to, FIELD_NUMBER), FIELD(message_filter, rank, FIELD_NUMBER),
    FIELD(message_filter, tag, FIELD_NUMBER), FIELD(message_filter, limit, FIELD_NUMBER));

static const struct record_type run_errand_record = RECORD_TYPE(
    run_errand, FIELD(run_errand, token, FIELD_TEXT, .always = true),
    FIELD(run_errand, launcher, FIELD_TEXT), FIELD(run_errand, coverage, FIELD_NUMBER),
    FIELD(run_errand, may_use_errors, FIELD_FLAG), FIELD(run_errand, search_path, FIELD_TEXT),
    FIELD(run_errand, searches_directory, FIELD_FLAG), FIELD(run_errand, segment, FIELD_NUMBER),
    FIELD(run_errand, directory, FIELD_TEXT), FIELD(run_errand, launch_variables, FIELD_TEXTS),
    FIELD(run_errand, filter, FIELD_RECORD, .record = &filter_record));

const char *run_errand_encode(struct arena *arena, const struct run_errand *errand)
{
    return frames_pack(arena, &run_errand_record, errand);
}

bool run_errand_decode(struct arena *arena, const char *word, struct run_errand *errand)
{
    return frames_unpack(arena, &run_errand_record, word, errand);
}

const char *run_errand_socket(struct arena *arena, const struct run_errand *errand)
{
    return text_format(arena, "jobdoctor-run-%s", errand->token);
}

const char *run_errand_mark(struct arena *arena, const struct run_errand *errand)
{
    return text_format(arena, BOARD_AGENT_VARIABLE "=jobdoctor-rank-%s-", errand->token);
}

const char *message_filter_read(struct arena *arena, const char *text,
                                struct message_filter *filter)
{
    enum { USUAL_LIMIT = 1000, HIGHEST_LIMIT = BOARD_ROOM(((struct board *)NULL)->messages) };
    *filter = (struct message_filter){BOARD_ANY, BOARD_ANY, BOARD_ANY, BOARD_ANY, USUAL_LIMIT};
    strings terms = text_words(arena, text, ",");
    vec_each (term, terms) {
        const char *name = text_slice(arena, *term, strcspn(*term, "="));
        const char *value = text_after(*term + strlen(name), "=");
        const struct field *field = filter_record.fields;
        while (field->name && !text_equal(field->name, name))
            field++;
        char *end = NULL;
        long long number = value ? strtoll(value, &end, 10) : -1;
        if (!field->name || number < 0 || number > INT32_MAX || end == value || *end)
            return text_format(
                arena,
                "--messages takes from=RANK, to=RANK, rank=RANK, tag=TAG and limit=COUNT, "
                "separated by commas, not \"%s\"",
                *term);
        *(int64_t *)((char *)filter + field->offset) = number;
    }
    return filter->limit < 1 || filter->limit > HIGHEST_LIMIT
               ? text_format(arena, "--messages takes a limit from 1 to %d", HIGHEST_LIMIT)
               : NULL;
}
