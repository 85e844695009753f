#include "pending_work.h"

#include <stdio.h>
#include <string.h>

enum { MOST_WORK = 256, MOST_POINTERS = 16, LONGEST_ARGUMENT = 1024 };

struct work {
    struct ticket ticket;
    const char *function; // of a copy
    uintptr_t target, source;
    size_t bytes;

    int pointer_count;
    bool may_have_more;
    struct pointer {
        uintptr_t address; // or a number that looks like one
        uint8_t argument;
        bool is_read_only;
        bool is_member; // of a struct, and so perhaps unused, or left over in its padding
    } pointers[MOST_POINTERS];
    char kernel[KERNEL_NAME];
};

static struct work ring[MOST_WORK];
static uint64_t oldest, next;

static struct work *add_work(struct ticket ticket, const char *function)
{
    struct work *work = &ring[next++ % MOST_WORK];
    oldest += next - oldest > MOST_WORK;
    work->ticket = ticket;
    work->function = function;
    return work;
}

void work_add_copy(struct ticket ticket, const char *function, uintptr_t target, uintptr_t source,
                   size_t bytes)
{
    struct work *work = add_work(ticket, function);
    work->target = target;
    work->source = source;
    work->bytes = bytes;
}

static void add_pointers(struct work *work, const char *argument, size_t size, struct pointer kind)
{
    const uintptr_t lowest = 1 << 16, highest = (uintptr_t)1 << 56;
    work->may_have_more |= size > LONGEST_ARGUMENT;
    for (size_t at = 0; at + sizeof kind.address <= size && at < LONGEST_ARGUMENT;
         at += sizeof kind.address) {
        memcpy(&kind.address, argument + at, sizeof kind.address);
        if (kind.address < lowest || kind.address >= highest)
            continue;
        if (work->pointer_count == MOST_POINTERS) {
            work->may_have_more = true;
            return;
        }
        work->pointers[work->pointer_count++] = kind;
    }
}

void work_add_kernel(struct ticket ticket, const struct signature *signature,
                     const void *const *arguments)
{
    struct work *work = add_work(ticket, NULL);
    work->pointer_count = 0;
    work->may_have_more = false;
    memcpy(work->kernel, signature->name, sizeof work->kernel);
    for (int i = 0; i < signature->count; i++)
        add_pointers(work, arguments[i], signature->sizes[i],
                     (struct pointer){0, (uint8_t)i, signature->read_only >> i & 1,
                                      signature->sizes[i] != sizeof(uintptr_t)});
}

static bool copy_touches(uintptr_t start, size_t bytes, const struct gpu_question *question)
{
    return question->has_holes ? start <= question->start && question->end <= start + bytes
                               : start < question->end && question->start < start + bytes;
}

static enum gpu_conflict conflict_of_copy(const struct work *work,
                                          const struct gpu_question *question)
{
    if (work->target && copy_touches(work->target, work->bytes, question))
        return CONFLICT_COPY_WRITES;
    return question->is_written && work->source && copy_touches(work->source, work->bytes, question)
               ? CONFLICT_COPY_READS
               : CONFLICT_NONE;
}

static bool is_cupys(const struct work *work)
{
    return !strncmp(work->kernel, "cupy_", 5);
}

// Whether the kernel could write through another argument. CuPy's own take their output last.
static bool has_other_output(const struct work *work, const struct pointer *pointer)
{
    for (const struct pointer *other = work->pointers; other < work->pointers + work->pointer_count;
         other++)
        if (other->address != pointer->address && !other->is_read_only &&
            (!is_cupys(work) || other->argument > pointer->argument) &&
            memory_at(other->address).kind)
            return true;
    return false;
}

static bool is_input(const struct work *work, const struct pointer *pointer)
{
    return pointer->is_read_only || (is_cupys(work) && has_other_output(work, pointer));
}

// A kernel writes something.
static bool is_the_output(const struct work *work, const struct pointer *pointer)
{
    return !pointer->is_read_only && !work->may_have_more &&
           (is_cupys(work) || !pointer->is_member) && !has_other_output(work, pointer);
}

// How far a kernel reaches from a pointer is known only where MPI has all of the allocation.
static enum gpu_conflict conflict_of_pointer(const struct work *work, const struct pointer *pointer,
                                             const struct gpu_question *question)
{
    enum { POOL_ROUNDING = 512 };
    if (pointer->address < question->start || pointer->address >= question->end ||
        question->has_holes || (!question->is_written && is_input(work, pointer)))
        return CONFLICT_NONE;
    const struct memory memory = memory_at(pointer->address);
    const size_t bytes = question->end - question->start;
    const bool is_first_part = pointer->address == memory.start;
    // A kernel that is given a whole grid usually leaves the halo at its start alone.
    if (is_first_part && bytes <= memory.size / 2)
        return CONFLICT_NONE;
    return is_first_part && bytes + POOL_ROUNDING > memory.size &&
                   (memory.size <= bytes || memory.size % POOL_ROUNDING == 0) &&
                   is_the_output(work, pointer)
               ? CONFLICT_KERNEL
               : CONFLICT_KERNEL_MAY;
}

static enum gpu_conflict conflict_of_kernel(const struct work *work,
                                            const struct gpu_question *question)
{
    enum gpu_conflict worst = CONFLICT_NONE;
    for (int i = 0; i < work->pointer_count; i++) {
        const enum gpu_conflict conflict = conflict_of_pointer(work, &work->pointers[i], question);
        worst = conflict > worst ? conflict : worst;
    }
    return worst;
}

void work_find_conflict(const struct order *order, const struct gpu_question *question,
                        struct gpu_answer *answer)
{
    while (oldest < next && !order_is_pending(order, ring[oldest % MOST_WORK].ticket))
        oldest++;
    for (uint64_t at = next; at-- > oldest;) {
        const struct work *work = &ring[at % MOST_WORK];
        if (!order_is_pending(order, work->ticket))
            continue;
        const enum gpu_conflict conflict =
            work->function ? conflict_of_copy(work, question) : conflict_of_kernel(work, question);
        if (conflict <= answer->conflict)
            continue;
        answer->conflict = conflict;
        snprintf(answer->work, sizeof answer->work, "%s",
                 work->function ? work->function : work->kernel);
    }
}
