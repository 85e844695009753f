// JSON for plain structs, in both directions, from one table of fields per struct.
#pragma once

#include "base/text.h"

enum field_type {
    FIELD_TEXT,    // const char *
    FIELD_NUMBER,  // int64_t
    FIELD_REAL,    // double
    FIELD_FLAG,    // bool
    FIELD_CHOICE,  // an enum, named by `choices`
    FIELD_TEXTS,   // strings
    FIELD_NUMBERS, // numbers
    FIELD_RECORD,  // a pointer to a struct, described by `record`
    FIELD_RECORDS, // a VEC of them
};

struct field {
    const char *name;
    size_t offset;
    enum field_type type;
    bool always;      // written even when empty, and required when read
    bool may_be_null; // even so
    const struct record_type *record;
    const char *const *choices; // ends with NULL; one that is named "" is left out
    int64_t most;               // if set, a number that is read must lie between -most and most
};

struct record_type {
    size_t size;
    const struct field *fields; // ends with a NULL name
};

#define FIELD(owner, member, ...)                                                                  \
    {                                                                                              \
#member, offsetof(struct owner, member), .type = __VA_ARGS__                               \
    }
#define RECORD_TYPE(owner, ...)                                                                    \
    {                                                                                              \
        sizeof(struct owner), (const struct field[])                                               \
        {                                                                                          \
            __VA_ARGS__,                                                                           \
            {                                                                                      \
                0                                                                                  \
            }                                                                                      \
        }                                                                                          \
    }

enum record_style {
    RECORD_READABLE, // indented; bytes that are not UTF-8 are spelled \xNN
    RECORD_EXACT,    // compact; every byte of every string comes back
};

const char *record_write(struct arena *arena, const struct record_type *type, const void *record,
                         enum record_style style);

// Rounds its real numbers, at any depth, to what record_write keeps of them.
void record_round(const struct record_type *type, void *record);

// A deep copy, which can outlive the arena of the original.
void *record_copy(struct arena *arena, const struct record_type *type, const void *record);

// Fills the zeroed `record`, or returns what is wrong with the JSON. Unknown keys are ignored.
const char *record_read(struct arena *arena, const struct record_type *type, struct bytes json,
                        enum record_style style, void *record);
