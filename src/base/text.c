#include "base/text.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

char *text_vformat(struct arena *arena, const char *format, va_list arguments)
{
    char small[256];
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(small, sizeof small, format, again);
    va_end(again);
    if (length < (int)sizeof small)
        return text_slice(arena, small, length < 0 ? 0 : (size_t)length);
    char *text = arena_alloc(arena, (size_t)length + 1);
    vsnprintf(text, (size_t)length + 1, format, arguments);
    return text;
}

char *text_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

char *text_slice(struct arena *arena, const char *text, size_t length)
{
    char *slice = arena_alloc(arena, length + 1);
    return length ? memcpy(slice, text, length) : slice;
}

char *text_of_bytes(struct arena *arena, struct bytes bytes)
{
    return text_slice(arena, (const char *)bytes.data, bytes.size);
}

char *text_copy(struct arena *arena, const char *text)
{
    return text ? text_slice(arena, text, strlen(text)) : NULL;
}

char *text_trim(struct arena *arena, const char *text)
{
    static const char blanks[] = " \t\r\n";
    text += strspn(text, blanks);
    size_t length = strlen(text);
    while (length && strchr(blanks, text[length - 1]))
        length--;
    return text_slice(arena, text, length);
}

char *text_replace(struct arena *arena, const char *text, const char *old, const char *with)
{
    text_buffer result = {0};
    for (const char *at; *old && (at = strstr(text, old)); text = at + strlen(old)) {
        text_put(arena, &result, text, (size_t)(at - text));
        text_put(arena, &result, with, strlen(with));
    }
    text_put(arena, &result, text, strlen(text));
    return result.items;
}

bool text_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

const char *text_after(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool text_starts(const char *text, const char *prefix)
{
    return text_after(text, prefix) != NULL;
}

bool text_ends(const char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

bool text_among(const char *word, const char *words)
{
    size_t length = strlen(word);
    while (words && *words) {
        size_t span = strcspn(words, " ");
        if (span == length && memcmp(words, word, length) == 0)
            return true;
        words += span + (words[span] == ' ');
    }
    return false;
}

bool text_matches(const char *word, const char *patterns)
{
    while (patterns && *patterns) {
        char pattern[128] = "";
        size_t span = strcspn(patterns, " ");
        memcpy(pattern, patterns, span < sizeof pattern ? span : 0);
        if (fnmatch(pattern, word, 0) == 0)
            return true;
        patterns += span + (patterns[span] == ' ');
    }
    return false;
}

const char *text_plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static strings split(struct arena *arena, const char *text, const char *separators, bool keep_empty)
{
    strings parts = {0};
    while (text) {
        size_t length = strcspn(text, separators);
        if (length || keep_empty)
            vec_push(arena, &parts, text_slice(arena, text, length));
        text = text[length] ? text + length + 1 : NULL;
    }
    return parts;
}

strings text_fields(struct arena *arena, const char *text, const char *separators)
{
    return split(arena, text, separators, true);
}

strings text_words(struct arena *arena, const char *text, const char *separators)
{
    return split(arena, text, separators, false);
}

strings text_lines(struct arena *arena, struct bytes file)
{
    return text_words(arena, text_of_bytes(arena, bytes_without_mark(file)), "\r\n");
}

// The length of the well-formed UTF-8 sequence at `text`, or 0.
static size_t sequence_length(const unsigned char *text, uint32_t *code)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    *code = text[0];
    if (*code < 0x80)
        return 1;
    if (*code < 0xc0 || *code > 0xf4)
        return 0;
    size_t length = *code >= 0xf0 ? 4 : *code >= 0xe0 ? 3 : 2;
    *code &= 0xffU >> (length + 1);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (text[i] & 0x3f);
    }
    bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < smallest[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

static bool is_control(uint32_t code)
{
    if (code < 0xa0)
        return code < 0x20 || code >= 0x7f;
    // Marks that reorder text, break its line or take no room. Joiners are part of some spellings.
    return code == 0x61c || code == 0x200b || code == 0x200e || code == 0x200f ||
           (code >= 0x2028 && code <= 0x202e) || (code >= 0x2060 && code <= 0x206f) ||
           code == 0xfeff;
}

enum escaping { BAD_BYTES, CONTROLS_TOO, CONTROLS_IN_JSON };

static const char *escape(struct arena *arena, const char *text, enum escaping escaping)
{
    text_buffer result = {0};
    const char *copied = text, *at = text;
    while (*at) {
        uint32_t code;
        size_t length = sequence_length((const unsigned char *)at, &code);
        if (length && (escaping == BAD_BYTES || !is_control(code) ||
                       (escaping == CONTROLS_IN_JSON && code == '\n'))) {
            at += length;
            continue;
        }
        text_put(arena, &result, copied, (size_t)(at - copied));
        const bool is_whole = length && escaping == CONTROLS_IN_JSON;
        text_print(arena, &result, is_whole ? "\\u%04x" : "\\x%02x",
                   is_whole ? code : (unsigned char)*at);
        copied = at += is_whole ? length : 1;
    }
    if (copied == text)
        return text;
    text_put(arena, &result, copied, (size_t)(at - copied));
    return result.items;
}

const char *text_as_utf8(struct arena *arena, const char *text)
{
    return escape(arena, text, BAD_BYTES);
}

const char *text_printable(struct arena *arena, const char *text)
{
    return escape(arena, text, CONTROLS_TOO);
}

const char *text_printable_json(struct arena *arena, const char *json)
{
    return escape(arena, json, CONTROLS_IN_JSON);
}

static const char hex_digits[] = "0123456789abcdef";

const char *text_hex(struct arena *arena, struct bytes bytes)
{
    char *text = arena_alloc(arena, 2 * bytes.size + 1);
    for (size_t i = 0; i < bytes.size; i++) {
        text[2 * i] = hex_digits[bytes.data[i] >> 4];
        text[2 * i + 1] = hex_digits[bytes.data[i] & 15];
    }
    return text;
}

struct bytes text_unhex(struct arena *arena, const char *hex)
{
    size_t size = strspn(hex, hex_digits) / 2;
    unsigned char *data = arena_alloc(arena, size);
    for (size_t i = 0; i < 2 * size; i++)
        data[i / 2] = (unsigned char)(data[i / 2] << 4 | ((hex[i] & 15) + 9 * (hex[i] >> 6)));
    return (struct bytes){data, size};
}

struct bytes text_bytes(const char *text)
{
    return (struct bytes){(const unsigned char *)text, strlen(text)};
}

void text_put(struct arena *arena, text_buffer *buffer, const void *bytes, size_t size)
{
    vec_reserve(arena, buffer, size + 1);
    if (size)
        memcpy(buffer->items + buffer->count, bytes, size);
    buffer->count += size;
    buffer->items[buffer->count] = 0;
}

void text_print(struct arena *arena, text_buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = text_vformat(arena, format, arguments);
    va_end(arguments);
    text_put(arena, buffer, text, strlen(text));
}

const char *text_finish(text_buffer buffer)
{
    return buffer.items ? buffer.items : "";
}

bool strings_contain(strings list, const char *text)
{
    vec_each (item, list)
        if (text_equal(*item, text))
            return true;
    return false;
}

void strings_add_new(struct arena *arena, strings *list, const char *text)
{
    if (!strings_contain(*list, text))
        vec_push(arena, list, text);
}

void strings_addf(struct arena *arena, strings *list, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vec_push(arena, list, text_vformat(arena, format, arguments));
    va_end(arguments);
}

strings strings_range(strings list, size_t first, size_t end)
{
    return first < end ? (strings){list.items + first, end - first, 0} : (strings){0};
}

static int compare_naturally(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

void strings_sort(strings list)
{
    if (list.count > 1)
        qsort((void *)list.items, list.count, sizeof *list.items, compare_naturally);
}

const char *strings_join(struct arena *arena, strings list, const char *separator)
{
    text_buffer result = {0};
    vec_each (item, list) {
        if (item != list.items)
            text_put(arena, &result, separator, strlen(separator));
        text_put(arena, &result, *item, strlen(*item));
    }
    return text_finish(result);
}

const char *strings_phrase(struct arena *arena, strings list, size_t most)
{
    if (list.count < 2)
        return strings_join(arena, list, "");
    if (list.count > most)
        return text_format(arena, "%s and %zu more",
                           strings_join(arena, strings_range(list, 0, most), ", "),
                           list.count - most);
    return text_format(arena, "%s and %s",
                       strings_join(arena, strings_range(list, 0, list.count - 1), ", "),
                       vec_last(list));
}
