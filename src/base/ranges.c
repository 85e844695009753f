#include "base/ranges.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

static int compare_numbers(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

void numbers_sort_unique(numbers *list)
{
    if (list->count < 2)
        return;
    qsort(list->items, list->count, sizeof *list->items, compare_numbers);
    size_t kept = 1;
    for (size_t i = 1; i < list->count; i++)
        if (list->items[i] != list->items[kept - 1])
            list->items[kept++] = list->items[i];
    list->count = kept;
}

bool numbers_contain(numbers sorted, int64_t number)
{
    return sorted.count &&
           bsearch(&number, sorted.items, sorted.count, sizeof number, compare_numbers);
}

bool numbers_overlap(numbers sorted, numbers other)
{
    vec_each (number, other)
        if (numbers_contain(sorted, *number))
            return true;
    return false;
}

static const char *padded_ranges(struct arena *arena, numbers sorted, int width)
{
    text_buffer result = {0};
    for (size_t first = 0, last = 0; first < sorted.count; first = ++last) {
        while (last + 1 < sorted.count && sorted.items[last + 1] == sorted.items[last] + 1)
            last++;
        text_print(arena, &result, "%s%0*" PRId64, first ? "," : "", width, sorted.items[first]);
        if (last > first)
            text_print(arena, &result, "-%0*" PRId64, width, sorted.items[last]);
    }
    return text_finish(result);
}

const char *ranges_of_numbers(struct arena *arena, numbers sorted)
{
    return padded_ranges(arena, sorted, 0);
}

// Hosts that differ only in the last number of their first label.
struct family {
    const char *first_host, *prefix, *suffix;
    int width;
    numbers members;
};

static struct family family_of(struct arena *arena, const char *host)
{
    enum { MOST_DIGITS = 15 };
    size_t end = strcspn(host, ".");
    while (end && !isdigit((unsigned char)host[end - 1]))
        end--;
    size_t start = end;
    while (start && isdigit((unsigned char)host[start - 1]))
        start--;
    struct family family = {.first_host = host};
    if (!start || end - start > MOST_DIGITS)
        return family;
    family.prefix = text_slice(arena, host, start);
    family.suffix = host + end;
    family.width = host[start] == '0' ? (int)(end - start) : 0;
    vec_push(arena, &family.members, strtoll(host + start, NULL, 10));
    return family;
}

static bool family_takes(struct arena *arena, const struct family *family, const struct family *one)
{
    return family->prefix && one->prefix &&
           text_equal(one->first_host,
                      text_format(arena, "%s%0*" PRId64 "%s", family->prefix, family->width,
                                  one->members.items[0], family->suffix));
}

const char *ranges_of_hosts(struct arena *arena, strings hosts)
{
    hosts = vec_clone(arena, hosts);
    strings_sort(hosts);
    VEC(struct family) families = {0};
    vec_each (host, hosts) {
        struct family one = family_of(arena, *host);
        if (families.count && family_takes(arena, &vec_last(families), &one))
            vec_push(arena, &vec_last(families).members, one.members.items[0]);
        else
            vec_push(arena, &families, one);
    }
    strings parts = {0};
    vec_each (family, families) {
        numbers_sort_unique(&family->members);
        if (family->members.count < 2)
            vec_push(arena, &parts, family->first_host);
        else
            strings_addf(arena, &parts, "%s[%s]%s", family->prefix,
                         padded_ranges(arena, family->members, family->width), family->suffix);
    }
    return strings_join(arena, parts, ",");
}
