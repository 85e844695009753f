// Looking at the program's data: checksums, pointers and first values. Device memory is never read.
#pragma once

#include "checker/sites.h"
#include "checker/types.h"

struct data {
    char *buffer;
    int64_t count;
    struct type *type;
};

static inline int64_t data_bytes(const struct data *data)
{
    return data->count * data->type->size;
}

static inline void data_bounds(const struct data *data, char **lowest, char **highest)
{
    int64_t reach = (data->count - 1) * data->type->extent;
    *lowest = data->buffer + data->type->lowest + (reach < 0 ? reach : 0);
    *highest = data->buffer + data->type->highest + (reach > 0 ? reach : 0);
}

void payload_prepare(void);
bool memory_is_mapped(const void *address);
bool payload_is_readable(const struct data *data);

// Of the first `bytes`, in the order that they travel. 0 if it cannot be taken.
uint64_t payload_checksum(const struct data *data, int64_t bytes);

// Reports words of a byte payload that point into this process.
void payload_seek_pointers(const struct site *site, const struct data *data);

// Lists a message, if the user has asked for that. Ranks are those of MPI_COMM_WORLD.
struct board_message *payload_list(const struct site *site, const struct data *data, int64_t bytes,
                                   int from, int to, int tag, uint64_t checksum);
