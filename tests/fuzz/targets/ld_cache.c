// ld.so.cache, and a search for each name that it lists.
#include "fuzz.h"

#include "formats/ld_cache.h"

#include <assert.h>

void fuzz(struct arena *arena, struct bytes input)
{
    (void)arena;
    enum { MOST_SEARCHES = 16 };
    const struct ld_cache cache = ld_cache_read(input);
    for (size_t i = 0; i < cache.count; i++) {
        struct ld_cache_entry entry = ld_cache_at(&cache, i);
        touch_text(entry.path);
        touch_text(entry.hwcaps_folder);
        size_t first = 0, count = i < MOST_SEARCHES ? ld_cache_find(&cache, entry.name, &first) : 0;
        assert(first + count <= cache.count);
    }
}
