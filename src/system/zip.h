// ZIP archives, such as jars and wheels, read in place. Functions return 0 or an errno value.
#pragma once

#include "base/text.h"

// Larger members are unpacked to a file that has no name, and mapped, so that memory stays bounded.
enum { ZIP_LARGEST_IN_MEMORY = 64 << 10 };

struct zip_member {
    const char *name;
    uint64_t size, packed_size, offset;
    uint32_t checksum;
    uint16_t method;
};
typedef VEC(struct zip_member) zip_members;

struct zip;

// `is_mapped` lets the reader give back the content's pages as it goes.
int zip_open(struct arena *arena, struct bytes content, bool is_mapped, struct zip **zip);

// The files whose names start with `prefix`, sorted by name.
zip_members zip_below(const struct zip *zip, const char *prefix);
const struct zip_member *zip_find(const struct zip *zip, const char *name);

int zip_unpack(struct arena *arena, struct zip *zip, const struct zip_member *member,
               struct bytes *content);

// Why an archive cannot be read, or NULL for an error that is not about archives.
const char *zip_error_text(int error);
