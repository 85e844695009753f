#include "checker/payload.h"

#include "checker/devices.h"
#include "checker/hash.h"
#include "checker/report.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

// Data is hashed in chunks of this size, so that scattered data can be gathered chunk by chunk.
enum { CHUNK = 16384 };

static hash_function *hash = hash_plain;
static uintptr_t page_size;

void payload_prepare(void)
{
    page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
#ifdef __x86_64__
    hash = __builtin_cpu_supports("avx512f") ? hash_avx512
           : __builtin_cpu_supports("avx2")  ? hash_avx2
                                             : hash_plain;
#endif
}

bool memory_is_mapped(const void *address)
{
    unsigned char is_resident;
    int saved = errno;
    bool is_mapped =
        !mincore((void *)((uintptr_t)address & -page_size), 1, &is_resident) || errno != ENOMEM;
    errno = saved;
    return is_mapped;
}

bool payload_is_readable(const struct data *data)
{
    const char *address = data->buffer + data->type->lowest;
    if (data->type->is_opaque)
        return false;
    if (!devices_may_hold(address) || !devices_hold(address))
        return true;
    report_gap("the contents of some messages", "they are in device memory");
    return false;
}

struct gatherer {
    const char *buffer;
    int64_t left;
    uint64_t sum;
    size_t filled;
    char *chunk;
};

static void gather_bytes(struct gatherer *gatherer, const char *bytes, size_t size)
{
    while (size) {
        size_t taken = size < CHUNK - gatherer->filled ? size : CHUNK - gatherer->filled;
        if (taken < CHUNK)
            memcpy(gatherer->chunk + gatherer->filled, bytes, taken);
        gatherer->filled = (gatherer->filled + taken) % CHUNK;
        if (!gatherer->filled)
            gatherer->sum = hash(taken < CHUNK ? gatherer->chunk : bytes, CHUNK, gatherer->sum);
        bytes += taken;
        size -= taken;
    }
}

static bool gather_stretch(void *context, const struct stretch *stretch)
{
    struct gatherer *gatherer = context;
    const char *at = gatherer->buffer + stretch->offset;
    const int64_t length = stretch->length, stride = stretch->stride;
    for (int64_t blocks = stretch->blocks; blocks && gatherer->left; blocks--, at += stride) {
        // A column of doubles is the usual case, and is worth a loop of its own.
        if (length == sizeof(double)) {
            int64_t room = CHUNK - 1 - (int64_t)gatherer->filled;
            int64_t quick = (room < gatherer->left ? room : gatherer->left) / length;
            quick = quick < blocks - 1 ? quick : blocks - 1;
            char *to = gatherer->chunk + gatherer->filled;
            for (int64_t i = 0; i < quick; i++, at += stride)
                memcpy(to + i * length, at, sizeof(double));
            gatherer->filled += (size_t)(quick * length);
            gatherer->left -= quick * length;
            blocks -= quick;
        }
        int64_t size = length < gatherer->left ? length : gatherer->left;
        gather_bytes(gatherer, at, (size_t)size);
        gatherer->left -= size;
    }
    return gatherer->left;
}

// What is left in the chunk at the end is the whole of any payload that is shorter than one.
static struct gatherer gather(const struct data *data, int64_t bytes)
{
    static _Alignas(64) char chunk[CHUNK];
    struct gatherer gatherer = {data->buffer, bytes, .chunk = chunk};
    type_walk(data->type, data->count, false, gather_stretch, &gatherer);
    return gatherer;
}

uint64_t payload_checksum(const struct data *data, int64_t bytes)
{
    const struct type *type = data->type;
    if (bytes <= 0 || type->has_padding || !payload_is_readable(data))
        return 0;
    if (bytes < CHUNK && type->is_run && type->extent == type->size)
        return hash(data->buffer + type->lowest, (size_t)bytes, 0) | 1;
    struct gatherer rest = gather(data, bytes);
    return hash(rest.chunk, rest.filled, rest.sum) | 1;
}

// Numbers can look like addresses, so a word must lead into memory that programs point to.
static bool is_pointer(uintptr_t value)
{
    enum { LOWEST_ADDRESS = 1 << 16 };
    const uintptr_t reach = (uintptr_t)1 << 40, stack = (uintptr_t)&value,
                    heap = (uintptr_t)sbrk(0);
    if (value < LOWEST_ADDRESS)
        return false;
    if (value <= UINT32_MAX)
        return checker.shim->block_size((const void *)value);
    return (value - (stack - reach) < 2 * reach || heap - value < reach) &&
           memory_is_mapped((const void *)value);
}

void payload_seek_pointers(const struct site *site, const struct data *data)
{
    enum { LONGEST_SEARCH = 4096, FIRST_CALLS = 64, MOST_KEPT = 16 };
    const struct basic *basic = &basics[data->type->element.signature.basic];
    int64_t bytes = data_bytes(data) < LONGEST_SEARCH ? data_bytes(data) : LONGEST_SEARCH;
    if (basic->size != 1 || basic->handle == MPI_PACKED || bytes < (int)sizeof(void *) ||
        (site->calls > FIRST_CALLS && !is_sampled(site->calls)) || !payload_is_readable(data))
        return;
    const char *copy = gather(data, bytes).chunk;
    // A long buffer that was never filled starts with the allocator's own links.
    const int64_t skipped = data_bytes(data) > LONGEST_SEARCH ? 4 * sizeof(void *) : 0;
    int64_t first = -1, found = 0;
    for (int64_t at = skipped; at + (int)sizeof(void *) <= bytes && found < MOST_KEPT;
         at += sizeof(void *)) {
        uintptr_t value;
        memcpy(&value, copy + at, sizeof value);
        if (!is_pointer(value))
            continue;
        first = found++ ? first : at;
        struct board_pointer *kept = BOARD_NEXT(pointers);
        if (kept) {
            *kept = (struct board_pointer){(int64_t)value, site->place};
            checker.board->pointers.count++;
        }
    }
    if (found)
        report(FAULT_MPI_POINTER, site, party_here(NULL), "one is at byte %lld of %s",
               (long long)first, signature_words(signature_of(data->type, data->count)).text);
}

static int spell_value(char *text, size_t room, const struct basic *basic, const char *bytes)
{
    union {
        int8_t tiny;
        int16_t small;
        int32_t medium;
        int64_t large;
        float single;
        double wide;
    } value = {.large = 0};
    int size = basic->size / (basic->value_class == VALUE_COMPLEX ? 2 : 1);
    if (basic->value_class == VALUE_RAW || size > (int)sizeof value)
        return snprintf(text, room, "%02x", (unsigned char)*bytes), 1;
    memcpy(&value, bytes, (size_t)size);
    long long whole = size == 1   ? value.tiny
                      : size == 2 ? value.small
                      : size == 4 ? value.medium
                                  : value.large;
    if (basic->value_class == VALUE_REAL || basic->value_class == VALUE_COMPLEX)
        snprintf(text, room, "%g", size == sizeof(float) ? value.single : value.wide);
    else if (basic->value_class == VALUE_UNSIGNED)
        snprintf(text, room, "%llu", (unsigned long long)whole & ~0ULL >> (64 - 8 * size));
    else if (basic->value_class == VALUE_TEXT && whole > ' ' && whole <= '~')
        snprintf(text, room, "%c", (int)whole);
    else
        snprintf(text, room, "%lld", whole);
    return size;
}

static void spell_values(struct board_message *message, const struct data *data)
{
    enum { MOST_BYTES = 64, MOST_VALUES = 8, LONGEST_VALUE = 24 };
    int64_t bytes = message->bytes < MOST_BYTES ? message->bytes : MOST_BYTES, at = 0;
    const char *copy = gather(data, bytes).chunk;
    char *text = message->values, *end = text + sizeof message->values;
    for (int count = 0; at < bytes && count < MOST_VALUES && end - text > LONGEST_VALUE + 8;
         count++) {
        text = stpcpy(text, count ? " " : "");
        at += spell_value(text, LONGEST_VALUE, &basics[data->type->element.signature.basic],
                          copy + at);
        text += strlen(text);
    }
    stpcpy(text, at < message->bytes ? " ..." : "");
}

static bool passes(int wanted, int value)
{
    return wanted == BOARD_ANY || wanted == value;
}

struct board_message *payload_list(const struct site *site, const struct data *data, int64_t bytes,
                                   int from, int to, int tag, uint64_t checksum)
{
    const struct board_orders *orders = &checker.orders;
    if (!passes(orders->from, from) || !passes(orders->to, to) || !passes(orders->tag, tag) ||
        !(passes(orders->rank, from) || passes(orders->rank, to)))
        return NULL;
    struct board_message *message = BOARD_NEXT(messages);
    if (!message || (int)checker.board->messages.count >= orders->message_limit) {
        report_gap("the listing of later messages",
                   "a rank reached the limit; raise it with --messages limit=N");
        return NULL;
    }
    const struct basic *basic = &basics[data->type->element.signature.basic];
    *message = (struct board_message){.tag = tag,
                                      .count = basic->size ? bytes / basic->size : bytes,
                                      .bytes = bytes,
                                      .place = site->place};
    snprintf(message->type, sizeof message->type, "%s",
             basic->size ? basic->name : "byte of mixed types");
    if (checksum)
        snprintf(message->checksum, sizeof message->checksum, "%016llx",
                 (unsigned long long)checksum);
    if (bytes && payload_is_readable(data))
        spell_values(message, data);
    return message;
}
