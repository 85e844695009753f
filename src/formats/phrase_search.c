#include "formats/phrase_search.h"

#include <assert.h>

// Wherever a phrase lies, one of STRIDE consecutive eight-byte windows in it starts at a multiple
// of STRIDE.
enum { WINDOW = sizeof(uint64_t), STRIDE = SHORTEST_PHRASE - WINDOW + 1, HASH_BITS = 16 };

struct window {
    uint64_t bytes;
    const char *phrase;
    size_t index, offset, length;
    const struct window *next;
};

struct phrase_search {
    bool is_used[1 << HASH_BITS]; // small enough to stay in the cache
    const struct window *windows[1 << HASH_BITS];
};

// This also confuses some punctuation, which the full comparison then tells apart.
static uint64_t folded_window(const char *at)
{
    uint64_t bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes | 0x2020202020202020;
}

static size_t hash(uint64_t bytes)
{
    return (size_t)(bytes * 0x9e3779b97f4a7c15 >> (64 - HASH_BITS));
}

const struct phrase_search *phrase_search_create(struct arena *arena, strings phrases)
{
    struct phrase_search *search = arena_alloc(arena, sizeof *search);
    for (size_t i = 0; i < phrases.count; i++) {
        const char *phrase = phrases.items[i];
        assert(strlen(phrase) >= SHORTEST_PHRASE);
        for (size_t offset = 0; offset < STRIDE; offset++) {
            const uint64_t bytes = folded_window(phrase + offset);
            const struct window **first = &search->windows[hash(bytes)];
            *first =
                ARENA_NEW(arena, struct window, bytes, phrase, i, offset, strlen(phrase), *first);
            search->is_used[hash(bytes)] = true;
        }
    }
    return search;
}

void phrase_search_run(const struct phrase_search *search, const char *text, size_t size,
                       void (*found)(void *context, size_t phrase, const char *at), void *context)
{
    for (size_t at = 0; at + WINDOW <= size; at += STRIDE) {
        const uint64_t bytes = folded_window(text + at);
        if (__builtin_expect(!search->is_used[hash(bytes)], true))
            continue;
        for (const struct window *each = search->windows[hash(bytes)]; each; each = each->next)
            if (each->bytes == bytes && each->offset <= at &&
                each->length <= size - (at - each->offset) &&
                strncasecmp(text + at - each->offset, each->phrase, each->length) == 0)
                found(context, each->index, text + at - each->offset);
    }
}
