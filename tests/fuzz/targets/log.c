// A job's log, through the rules of `explain` to the renderers.
#include "render.h"

#include "formats/log_text.h"
#include "inspect/log_scan.h"
#include "inspect/log_wording.h"
#include "rules/log_messages.h"
#include "rules/log_rules.h"

// Puts the end of the first piece in the middle of the input, and returns the rest.
static struct bytes feed_half(struct arena *arena, struct log_scan *scan, struct bytes input)
{
    const size_t half = input.size / 2;
    unsigned char *piece = memset(arena_alloc(arena, LOG_PIECE), input.data[0], LOG_PIECE);
    memcpy(piece + LOG_PIECE - half, input.data, half);
    log_scan_feed(scan, (struct bytes){piece, LOG_PIECE});
    return bytes_from(input, half);
}

// Compiling all the wordings would take most of each run, so those that cannot match are blanked.
static log_queries likely_queries(struct arena *arena, const char *text)
{
    static struct arena *lasting;
    static VEC(strings) anchors;
    log_queries queries = log_messages_queries(arena);
    lasting = lasting ? lasting : arena_create();
    for (size_t i = 0; i < queries.count; i++) {
        if (i == anchors.count) {
            strings *own =
                vec_push(lasting, &anchors, text_words(lasting, queries.items[i].says, "\n"));
            vec_each (wording, *own)
                *wording = wording_compile(lasting, *wording).anchor;
        }
        bool may_match = false;
        vec_each (anchor, anchors.items[i])
            may_match = may_match || strcasestr(text, *anchor);
        if (!may_match)
            queries.items[i] = (struct log_query){0};
    }
    return queries;
}

void fuzz(struct arena *arena, struct bytes input)
{
    if (!input.size || input.size > LOG_PIECE || log_text_objection(input))
        return;
    struct log log = {"job.log"};
    // Some inputs get the whole table, as only decoding may bring their wordings out.
    const bool is_thorough = input.size % 16 >= 14;
    const log_queries queries = is_thorough ? log_messages_queries(arena)
                                            : likely_queries(arena, text_of_bytes(arena, input));
    struct log_scan *scan = log_scan_begin(arena, queries, STRINGS("API_TOKEN=unguessable"));
    log_scan_feed(scan, input.size % 16 == 15 ? feed_half(arena, scan, input) : input);
    log_scan_end(scan, &log);
    const struct report report = log_judge(arena, &log);
    render_all(arena, &report);
}
