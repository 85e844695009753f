// For the class reader's own files: big-endian numbers, and the constant pool.
#pragma once

#include "formats/class_file.h"

enum { TAG_UTF8 = 1, TAG_CLASS = 7, TAG_STRING = 8, TAG_METHOD_HANDLE = 15 };

static inline uint32_t big_endian(struct bytes bytes, uint64_t offset, size_t width)
{
    return __builtin_bswap32((uint32_t)bytes_number(bytes, offset, width)) >> (32 - 8 * width);
}

static inline struct java_constant constant_at(const struct java_class *class, size_t index)
{
    return index < class->constants.count ? class->constants.items[index]
                                          : (struct java_constant){0};
}

// The text of a Utf8 constant; "" for anything else.
static inline const char *text_at(const struct java_class *class, size_t index)
{
    const char *text = constant_at(class, index).text;
    return text ? text : "";
}

// The text that a Class or String constant points at.
static inline const char *name_at(const struct java_class *class, size_t index)
{
    return text_at(class, constant_at(class, index).first);
}
