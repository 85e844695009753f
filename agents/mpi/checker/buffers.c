#include "checker/buffers.h"

#include "checker/devices.h"
#include "checker/report.h"

#include <stdio.h>

enum { NULL_PAGE = 4096, MOST_HOLDS_COMPARED = 64, MOST_RANGES = 256 };

static struct hold *newest;

struct ranges {
    const char *buffer;
    int count;
    struct {
        const char *start, *end;
    } items[MOST_RANGES];
};

static bool add_ranges(void *context, const struct stretch *stretch)
{
    struct ranges *ranges = context;
    for (int64_t i = 0; i < stretch->blocks && ranges->count < MOST_RANGES; i++) {
        const char *start = ranges->buffer + stretch->offset + i * stretch->stride;
        ranges->items[ranges->count].start = start;
        ranges->items[ranges->count++].end = start + stretch->length;
    }
    return ranges->count < MOST_RANGES;
}

// Whether two buffers, or with `b` NULL two parts of one, share a byte among their first ranges.
static bool share_a_byte(const struct data *a, const struct data *b)
{
    static struct ranges lists[2];
    for (int i = 0; i < 2; i++) {
        const struct data *data = i && b ? b : a;
        lists[i].buffer = data->buffer;
        lists[i].count = 0;
        type_walk(data->type, data->count, false, add_ranges, &lists[i]);
    }
    for (int i = 0; i < lists[0].count; i++)
        for (int j = b ? 0 : i + 1; j < lists[1].count; j++)
            if (lists[0].items[i].start < lists[1].items[j].end &&
                lists[1].items[j].start < lists[0].items[i].end)
                return true;
    return false;
}

// Interleaved data, such as the columns of a halo, is told apart only on sampled calls.
static bool overlap(const struct call *call, const struct data *a, const struct data *b)
{
    return ((a->type->is_run && b->type->is_run && a->type->extent == a->type->size &&
             b->type->extent == b->type->size) ||
            is_sampled(call->site->calls)) &&
           share_a_byte(a, b);
}

void buffers_check_apart(struct call *call, const struct data *sent, const struct data *received)
{
    char *lowest[2], *highest[2];
    if (!data_bytes(sent) || !data_bytes(received))
        return;
    data_bounds(sent, &lowest[0], &highest[0]);
    data_bounds(received, &lowest[1], &highest[1]);
    if (lowest[0] < highest[1] && lowest[1] < highest[0] && overlap(call, sent, received))
        report_call(call, FAULT_MPI_OVERLAP, NULL, "its send and receive buffers overlap");
}

static void check_against_holds(struct call *call, const struct data *data, enum use use)
{
    char *lowest, *highest;
    data_bounds(data, &lowest, &highest);
    int left = MOST_HOLDS_COMPARED;
    for (const struct hold *hold = newest; hold && left--; hold = hold->older) {
        if (lowest < hold->highest && hold->lowest < highest &&
            (use != USE_READ || hold->use != USE_READ) && overlap(call, data, &hold->data)) {
            report_call(call, FAULT_MPI_OVERLAP, hold->site, "it %s a buffer that a pending %s %s",
                        use == USE_READ ? "reads" : "writes", functions[hold->site->function].name,
                        hold->use == USE_READ ? "reads" : "writes");
            return;
        }
    }
}

static bool add_run(void *context, const struct stretch *stretch)
{
    struct board_buffer *shown = context;
    const struct basic *basic = &basics[stretch->type->element.signature.basic];
    for (int64_t i = 0; i < stretch->blocks && shown->run_count < BOARD_RUNS; i++) {
        struct board_run *run = &shown->runs[shown->run_count++];
        *run = (struct board_run){stretch->offset + i * stretch->stride, stretch->length,
                                  basic->value_class, basic->size};
        snprintf(run->type, sizeof run->type, "%s", basic->name);
    }
    return shown->run_count < BOARD_RUNS;
}

// Only the debug information knows a variable's size and type, and that is read after the run.
static void show_variable(const struct call *call, const struct data *data, int64_t span,
                          enum use use)
{
    struct board_buffer *shown = BOARD_NEXT(buffers);
    if (!shown || call->site->origin != ORIGIN_PROGRAM)
        return;
    *shown = (struct board_buffer){call->site->place, .span = data->type->is_placed ? 0 : span,
                                   .is_capacity = use == USE_CAPACITY};
    if (!frame_holding(data->buffer, &shown->owner, &shown->offset)) {
        shown->owner = place_of(data->buffer);
        shown->is_global = true;
    }
    if (!shown->owner)
        return;
    snprintf(shown->call, sizeof shown->call, "%s", call->function->name);
    if (data->count)
        type_walk(data->type, data->count, true, add_run, shown);
    checker.board->buffers.count++;
}

static void check_size(struct call *call, const struct data *data, int64_t leading, int64_t span,
                       enum use use)
{
    const struct data used = {data->buffer, leading, data->type};
    int64_t block = (int64_t)checker.shim->block_size(data->buffer);
    int64_t *longest = &call->site->longest_span[use != USE_READ];
    if (block && span > block && !data->type->is_placed)
        report_call(call, use == USE_CAPACITY ? FAULT_MPI_CAPACITY_SMALL : FAULT_MPI_BUFFER_SMALL,
                    NULL, "%s reach over %lld bytes, and the buffer was allocated with %lld",
                    signature_words(signature_of(data->type, data->count)).text, (long long)span,
                    (long long)block);
    if (span <= *longest || (!is_sampled(call->site->calls) && span < 2 * *longest))
        return;
    *longest = span;
    if (!block && data->buffer)
        show_variable(call, &used, span, use);
    if (use != USE_READ && data->type->is_derived && share_a_byte(&used, NULL))
        report_call(call, FAULT_MPI_OVERLAP, NULL,
                    "its datatype puts two values in the same place");
}

static bool read_alone(struct call *call, const struct side *side, int64_t repeats, int64_t leading,
                       enum use use, struct data *data)
{
    const char *role = use == USE_READ ? "send" : "receive";
    if (side->count < 0)
        return report_invalid(call, "the %s count is %lld", role, (long long)side->count);
    // MPICH takes no datatype for no data, and a library that does not will say so itself.
    MPI_Datatype type = !side->count && side->type == MPI_DATATYPE_NULL ? MPI_BYTE : side->type;
    *data = (struct data){side->buffer, side->count * repeats, type_used(call, type)};
    if (!data->type || !data_bytes(data))
        return data->type;
    char *lowest, *highest;
    data_bounds(data, &lowest, &highest);
    if (data->buffer == MPI_IN_PLACE)
        return report_invalid(call, "the %s buffer is MPI_IN_PLACE, which is not allowed there",
                              role);
    // MPI_BOTTOM is null too, but comes with a type that holds addresses.
    if (!data->buffer && (uintptr_t)lowest < NULL_PAGE)
        return report_invalid(call, "the %s buffer is a null pointer", role);
    if (devices_may_hold(lowest))
        devices_check_reach(call, lowest, use != USE_READ);
    check_size(call, data, leading, highest - data->buffer, use);
    return true;
}

bool buffer_fits(struct call *call, const struct side *side, int64_t leading, enum use use)
{
    return read_alone(call, side, 1, leading, use, &(struct data){0});
}

bool buffer_read(struct call *call, const struct side *side, int64_t repeats, enum use use,
                 struct data *data)
{
    if (!read_alone(call, side, repeats, side->count * repeats, use, data))
        return false;
    // A persistent request gets its buffer only when it is started.
    if (call_is(call, IS_PERSISTENT))
        return true;
    if (newest && data_bytes(data))
        check_against_holds(call, data, use);
    devices_check_race(call->site, data, use != USE_READ);
    return true;
}

void buffer_start(struct call *call, const struct data *data, enum use use)
{
    if (newest && is_sampled(call->site->calls) && data_bytes(data))
        check_against_holds(call, data, use);
    devices_check_race(call->site, data, use != USE_READ);
}

void hold_begin(struct hold *hold, const struct site *site, const struct data *data, enum use use,
                uint64_t checksum, bool is_scratch)
{
    hold->site = data->type && data_bytes(data) ? site : NULL;
    if (!hold->site)
        return;
    hold->data = *data;
    hold->use = use;
    hold->checksum = checksum;
    hold->watched = 0;
    hold->changed = 0;
    data->type->references++;
    data_bounds(data, &hold->lowest, &hold->highest);
    hold->newer = NULL;
    hold->older = newest;
    if (newest)
        newest->newer = hold;
    newest = hold;
    if (use == USE_READ || is_scratch || !data->type->is_run ||
        data->type->extent != data->type->size || !payload_is_readable(data))
        return;
    int64_t in_page = NULL_PAGE - (int64_t)((uintptr_t)hold->lowest % NULL_PAGE);
    int64_t bytes = data_bytes(data) < in_page ? data_bytes(data) : in_page;
    hold->watched = bytes < WATCHED_BYTES ? (int)bytes : WATCHED_BYTES;
    memcpy(hold->seen, hold->lowest, (size_t)hold->watched);
}

// The allocator gives large blocks back to the kernel, and reading one then would be a crash.
static bool is_still_there(struct hold *hold, const struct site *now)
{
    enum { SMALLEST_MAPPED_BLOCK = 128 << 10 };
    if (hold->highest - hold->lowest < SMALLEST_MAPPED_BLOCK || memory_is_mapped(hold->lowest))
        return true;
    report(hold->use == USE_READ ? FAULT_MPI_SEND_MODIFIED : FAULT_MPI_RECEIVE_MODIFIED, hold->site,
           party_here(now), "the buffer was freed");
    hold->watched = 0;
    return false;
}

void hold_look(struct hold *hold, const struct site *now)
{
    unsigned char current[WATCHED_BYTES];
    uint32_t changed = 0;
    if (!hold->site || !hold->watched || !is_still_there(hold, now))
        return;
    memcpy(current, hold->lowest, (size_t)hold->watched);
    if (!memcmp(current, hold->seen, (size_t)hold->watched))
        return;
    for (int i = 0; i < hold->watched; i++)
        changed |= (uint32_t)(current[i] != hold->seen[i]) << i;
    if (changed & hold->changed)
        report(FAULT_MPI_RECEIVE_MODIFIED, hold->site, party_here(now),
               "byte %d changed twice, and MPI writes it only once",
               __builtin_ctz(changed & hold->changed));
    hold->changed |= changed;
    memcpy(hold->seen, current, (size_t)hold->watched);
}

void hold_end(struct hold *hold, const struct site *now)
{
    if (!hold->site)
        return;
    if (now)
        hold_look(hold, now);
    if (now && hold->checksum && is_still_there(hold, now) &&
        payload_checksum(&hold->data, data_bytes(&hold->data)) != hold->checksum)
        report(FAULT_MPI_SEND_MODIFIED, hold->site, party_here(now),
               "the checksum of its %s changed between the two calls",
               signature_words(signature_of(hold->data.type, hold->data.count)).text);
    if (hold->older)
        hold->older->newer = hold->newer;
    *(hold->newer ? &hold->newer->older : &newest) = hold->older;
    type_release(hold->data.type);
    hold->site = NULL;
}
