#include "launch/errand.h"

#include "launch/frames.h"

static const struct record_type errand_record = RECORD_TYPE(
    errand, FIELD(errand, token, FIELD_TEXT, .always = true), FIELD(errand, segment, FIELD_NUMBER),
    FIELD(errand, assignments, FIELD_TEXTS), FIELD(errand, words, FIELD_TEXTS, .always = true),
    FIELD(errand, launch_variables, FIELD_TEXTS), FIELD(errand, directory, FIELD_TEXT),
    FIELD(errand, enters_directory, FIELD_FLAG), FIELD(errand, search_path, FIELD_TEXT),
    FIELD(errand, searches_directory, FIELD_FLAG), FIELD(errand, has_shell_fallback, FIELD_FLAG),
    FIELD(errand, lists_hidden, FIELD_FLAG), FIELD(errand, measures_gpus, FIELD_FLAG),
    FIELD(errand, tells_limits, FIELD_FLAG), FIELD(errand, launcher, FIELD_TEXT),
    FIELD(errand, seconds, FIELD_REAL));

const char *errand_encode(struct arena *arena, const struct errand *errand)
{
    return frames_pack(arena, &errand_record, errand);
}

bool errand_decode(struct arena *arena, const char *word, struct errand *errand)
{
    return frames_unpack(arena, &errand_record, word, errand) && errand->words.count;
}
