// A view of bytes that someone else owns, with reads that cannot leave it.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct bytes {
    const unsigned char *data;
    size_t size;
};

static inline bool bytes_hold(struct bytes bytes, uint64_t offset, uint64_t size)
{
    return offset <= bytes.size && size <= bytes.size - offset;
}

// Empty if the range is not wholly inside.
static inline struct bytes bytes_slice(struct bytes bytes, uint64_t offset, uint64_t size)
{
    if (!bytes.data || !bytes_hold(bytes, offset, size))
        return (struct bytes){0};
    return (struct bytes){bytes.data + offset, size};
}

static inline struct bytes bytes_from(struct bytes bytes, uint64_t offset)
{
    return bytes_slice(bytes, offset, bytes.size - offset);
}

static inline bool bytes_start_with(struct bytes bytes, const char *prefix)
{
    size_t size = strlen(prefix);
    return bytes.data && bytes.size >= size && memcmp(bytes.data, prefix, size) == 0;
}

// A little-endian number of `width` bytes, or 0 if it lies outside.
static inline uint64_t bytes_number(struct bytes bytes, uint64_t offset, size_t width)
{
    struct bytes field = bytes_slice(bytes, offset, width);
    uint64_t value = 0;
    while (field.size--)
        value = value << 8 | field.data[field.size];
    return value;
}

// NULL unless a terminated string starts there.
static inline const char *bytes_string(struct bytes bytes, uint64_t offset)
{
    struct bytes rest = bytes_from(bytes, offset);
    return rest.data && memchr(rest.data, 0, rest.size) ? (const char *)rest.data : NULL;
}

// The rest of the bytes from the first occurrence of `text`; empty if there is none.
static inline struct bytes bytes_find(struct bytes bytes, const char *text)
{
    const unsigned char *at = bytes.data ? memmem(bytes.data, bytes.size, text, strlen(text)) : 0;
    return at ? bytes_from(bytes, (size_t)(at - bytes.data)) : (struct bytes){0};
}

// Without the UTF-8 byte order mark that some editors put first.
static inline struct bytes bytes_without_mark(struct bytes text)
{
    return bytes_start_with(text, "\xef\xbb\xbf") ? bytes_from(text, 3) : text;
}

// Whether `text` occurs with its terminator.
static inline bool bytes_hold_string(struct bytes bytes, const char *text)
{
    return bytes.size && memmem(bytes.data, bytes.size, text, strlen(text) + 1);
}
