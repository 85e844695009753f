#include "launch/frames.h"

#include "launch/deflate.h"

#include <stdlib.h>
#include <zlib.h>

enum { LARGEST_MESSAGE = 64 << 20, MOST_OTHER_LINES = 200, LONGEST_OTHER_LINE = 400 };
static const char frame_mark[] = "@jobdoctor ";

// JSON, deflated, in hexadecimal. zlib's checksum also exposes any damage on the way.
const char *frames_pack(struct arena *arena, const struct record_type *type, const void *record)
{
    enum { WINDOW_BITS = 12, MEMORY_LEVEL = 4 }; // small tables start much faster
    struct bytes json = text_bytes(record_write(arena, type, record, RECORD_EXACT));
    return text_hex(arena, deflate_bytes(arena, json, Z_BEST_SPEED, WINDOW_BITS, MEMORY_LEVEL));
}

bool frames_unpack(struct arena *arena, const struct record_type *type, const char *hex,
                   void *record)
{
    struct arena *scratch = arena_create();
    struct bytes packed = text_unhex(scratch, hex);
    bool is_read = false;
    int status = Z_BUF_ERROR;
    for (uLongf room = 8 * packed.size + 256; status == Z_BUF_ERROR && room < LARGEST_MESSAGE;
         room *= 4) {
        uLongf size = room;
        unsigned char *json = arena_alloc(scratch, room);
        status = uncompress(json, &size, packed.data, packed.size);
        is_read = status == Z_OK &&
                  !record_read(arena, type, (struct bytes){json, size}, RECORD_EXACT, record);
    }
    arena_destroy(scratch);
    return is_read;
}

const char *frames_mark(struct arena *arena, const char *token)
{
    return text_format(arena, "%s%s ", frame_mark, token);
}

// A frame is "@jobdoctor TOKEN SENDER + HEX", padded with dots; the last has '=' for '+'.
strings frames_encode(struct arena *arena, const char *token, const char *sender,
                      const struct record_type *type, const void *record)
{
    const char *hex = frames_pack(arena, type, record);
    const char *head = text_format(arena, "%s%s", frames_mark(arena, token), sender);
    int room = FRAME_SIZE - (int)strlen(head) - (int)sizeof " + ";
    strings frames = {0};
    for (int left = (int)strlen(hex); left > 0; left -= room, hex += left > 0 ? room : 0) {
        char *frame = memset(arena_alloc(arena, FRAME_SIZE + 1), '.', FRAME_SIZE);
        const char *text =
            text_format(arena, "%s %c %.*s", head, left > room ? '+' : '=', room, hex);
        *stpcpy(frame, text) = '.';
        frame[FRAME_SIZE - 1] = '\n';
        vec_push(arena, &frames, frame);
    }
    return frames;
}

static void read_frame(struct arena *arena, struct answers *answers, char *frame)
{
    size_t sender_length = strcspn(frame, " ");
    const char *more = text_after(frame + sender_length, " + ");
    const char *hex = more ? more : text_after(frame + sender_length, " = ");
    frame[sender_length] = 0;
    text_buffer **message = (text_buffer **)map_slot(arena, &answers->partial, frame);
    if (!*message) {
        *message = arena_alloc(arena, sizeof **message);
        answers->garbled++;
    }
    if (!hex || (*message)->count > LARGEST_MESSAGE)
        return;
    text_put(arena, *message, hex, strspn(hex, "0123456789abcdef"));
    void *record = more ? NULL : arena_alloc(arena, answers->type->size);
    if (record && frames_unpack(arena, answers->type, (*message)->items, record)) {
        vec_push(arena, &answers->records, record);
        answers->garbled--;
        *message = NULL;
    }
}

static void read_line(struct arena *arena, struct answers *answers, char *line)
{
    // A banner without a final newline comes before the frame, and may itself hold the mark.
    const char *mark = NULL, *rest = NULL;
    for (const char *at = line; !rest && (at = strstr(at, frame_mark)); at++) {
        mark = at;
        rest = text_after(at + strlen(frame_mark), answers->token);
    }
    if (rest && *rest == ' ')
        read_frame(arena, answers, line + (rest + 1 - line));
    else if (!mark && answers->other_output.count < MOST_OTHER_LINES)
        vec_push(arena, &answers->other_output,
                 text_slice(arena, line, strnlen(line, LONGEST_OTHER_LINE)));
}

void answers_read(struct arena *arena, struct answers *answers, text_buffer *output, bool is_final)
{
    if (!output->count)
        return;
    if (is_final)
        text_put(arena, output, "\n", 1);
    char *line = output->items, *end = output->items + output->count;
    for (char *newline; (newline = memchr(line, '\n', (size_t)(end - line))); line = newline + 1) {
        *newline = 0;
        read_line(arena, answers, line);
    }
    vec_remove(output, 0, (size_t)(line - output->items));
}
