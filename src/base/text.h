// Strings and lists of strings, in an arena.
#pragma once

#include "base/bytes.h"
#include "base/vec.h"

#include <stdarg.h>

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))
#define NEVER_NULL __attribute__((returns_nonnull))

char *text_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2) NEVER_NULL;
char *text_vformat(struct arena *arena, const char *format, va_list arguments) NEVER_NULL;
char *text_slice(struct arena *arena, const char *text, size_t length) NEVER_NULL;
char *text_of_bytes(struct arena *arena, struct bytes bytes) NEVER_NULL;
// NULL stays NULL.
char *text_copy(struct arena *arena, const char *text);
char *text_trim(struct arena *arena, const char *text) NEVER_NULL;
char *text_replace(struct arena *arena, const char *text, const char *old, const char *with);

// NULL equals only NULL.
bool text_equal(const char *a, const char *b);
bool text_starts(const char *text, const char *prefix);
bool text_ends(const char *text, const char *suffix);
// What follows `prefix`, or NULL if the text does not start with it.
const char *text_after(const char *text, const char *prefix);
// Whether `word` is one of the space-separated `words`.
bool text_among(const char *word, const char *words);
// Whether `word` matches one of the space-separated shell patterns.
bool text_matches(const char *word, const char *patterns);
// "s" unless the count is one.
const char *text_plural(size_t count);

// Splits at any of `separators`. Fields may be empty; words never are. NULL gives no items.
strings text_fields(struct arena *arena, const char *text, const char *separators);
strings text_words(struct arena *arena, const char *text, const char *separators);
// The non-empty lines of a text file, whatever its line ends, less a byte order mark.
strings text_lines(struct arena *arena, struct bytes file);

// Bytes that are not UTF-8 become \xNN. So do control characters, in the printable form.
const char *text_as_utf8(struct arena *arena, const char *text);
const char *text_printable(struct arena *arena, const char *text);
// The same JSON, with the control characters that it may hold raw spelled \uNNNN.
const char *text_printable_json(struct arena *arena, const char *json);

const char *text_hex(struct arena *arena, struct bytes bytes) NEVER_NULL;
// Stops at the first pair that is not hexadecimal.
struct bytes text_unhex(struct arena *arena, const char *hex);
struct bytes text_bytes(const char *text);

// Text under construction. Its items are always terminated.
typedef VEC(char) text_buffer;
void text_put(struct arena *arena, text_buffer *buffer, const void *bytes, size_t size);
void text_print(struct arena *arena, text_buffer *buffer, const char *format, ...) PRINTF_LIKE(3);
const char *text_finish(text_buffer buffer) NEVER_NULL;

// A list that lives as long as the enclosing block.
#define STRINGS(...)                                                                               \
    ((strings){(const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__})), 0})

bool strings_contain(strings list, const char *text);
void strings_add_new(struct arena *arena, strings *list, const char *text);
void strings_addf(struct arena *arena, strings *list, const char *format, ...) PRINTF_LIKE(3);
// A view of the items from `first` up to, but not including, `end`.
strings strings_range(strings list, size_t first, size_t end);
// Sorts numbers inside the text by value: n2 comes before n10.
void strings_sort(strings list);
const char *strings_join(struct arena *arena, strings list, const char *separator) NEVER_NULL;
// "a", "a and b", "a, b and c"; past `most` items, "a, b and 7 more".
const char *strings_phrase(struct arena *arena, strings list, size_t most) NEVER_NULL;
