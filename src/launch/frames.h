// Records as marked lines on a launcher's own output, among whatever else is written there.
#pragma once

#include "base/map.h"
#include "facts/record.h"

// Launchers pass output on in blocks of a power of two, so lines of this size are never split.
enum { FRAME_SIZE = 512 };

// A record as one word that needs no quoting, and back.
const char *frames_pack(struct arena *arena, const struct record_type *type, const void *record);
bool frames_unpack(struct arena *arena, const struct record_type *type, const char *hex,
                   void *record);

// How each of a launch's frames begins.
const char *frames_mark(struct arena *arena, const char *token);

// Lines of FRAME_SIZE bytes each. `sender` must differ between the agents of one launch.
strings frames_encode(struct arena *arena, const char *token, const char *sender,
                      const struct record_type *type, const void *record);

struct answers {
    const char *token; // marks one launch's frames
    const struct record_type *type;
    VEC(void *) records;
    strings other_output; // the first lines that were not frames
    size_t garbled;       // records that were begun and cannot be read
    struct map partial;
};

// Consumes the whole lines of `output`, and with `is_final` the rest too.
void answers_read(struct arena *arena, struct answers *answers, text_buffer *output, bool is_final);
