// Datatypes, taken apart once into a tree that no longer needs MPI's handle.
#pragma once

#include "checker/basics.h"

// The sequence of basic types in some data. Equal sequences give equal values, however they were
// put together.
struct signature {
    int64_t bytes;
    uint64_t hash; // only of a mixed sequence
    int basic;
};

struct sequence {
    struct signature signature;
    uint64_t hash, shift;
};

// `blocks` times, `stride` bytes apart: `length` elements of `type`.
struct piece {
    int64_t offset, blocks, stride, length;
    struct type *type;
};

struct type {
    int references;
    int64_t size, extent, lowest, highest; // the last two bound the bytes of one element
    struct sequence element;
    bool is_derived;
    bool is_run;      // one element is one stretch of memory, in order
    bool is_opaque;   // where its bytes lie is not known
    bool has_padding; // some bytes need not survive a copy
    bool is_placed;   // by byte offsets, which may lead from one variable to another
    int piece_count;
    struct piece pieces[];
};

// Checks that the handle may be used to communicate. NULL if not, which has been reported.
struct type *type_used(struct call *call, MPI_Datatype handle);
bool type_is_predefined(MPI_Datatype handle);
void type_release(struct type *type);

struct signature signature_of(const struct type *type, int64_t count);
// Of the first `bytes` of any number of elements.
struct signature signature_of_first(const struct type *type, int64_t bytes);

enum agreement { AGREE, AGREE_AS_BYTES, DISAGREE };
enum agreement signatures_agree(struct signature a, struct signature b);

struct words {
    char text[80];
};
// "3 x MPI_INT"
struct words signature_words(struct signature signature);

// `blocks` stretches of `length` bytes. Returns false to end the walk.
struct stretch {
    int64_t offset, length, blocks, stride;
    const struct type *type;
};
typedef bool stretch_visitor(void *context, const struct stretch *stretch);

// Visits the bytes in the order that they are sent. With `by_type`, each stretch has one basic
// type.
bool type_walk(const struct type *type, int64_t count, bool by_type, stretch_visitor *visit,
               void *context);
