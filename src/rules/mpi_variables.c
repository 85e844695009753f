// Whether a buffer's variable is as large as its count says, and holds what its datatype says.
#include "rules/run_findings.h"

struct shape {
    enum value_class value_class;
    int64_t size;
};

// A complex number may rightly travel as two real ones, and the other way round.
static struct shape shape_of(int64_t value_class, int64_t size)
{
    return value_class == VALUE_COMPLEX ? (struct shape){VALUE_REAL, size / 2}
                                        : (struct shape){value_class, size};
}

static enum mpi_fault fault_of_part(const struct variable_part *part, bool is_uniform)
{
    const struct shape told = shape_of(part->run->value_class, part->run->value_size),
                       real = shape_of(part->value_class, part->size);
    if (told.value_class <= VALUE_TEXT || told.size == 1 ||
        (part->type && real.value_class == VALUE_RAW))
        return MPI_FAULT_COUNT;
    if (part->type && !part->is_split && told.size == real.size &&
        (told.value_class == VALUE_REAL) == (real.value_class == VALUE_REAL))
        return told.value_class == real.value_class || part->has_either_sign ||
                       told.value_class == VALUE_LOGICAL || real.value_class == VALUE_LOGICAL
                   ? MPI_FAULT_COUNT
                   : FAULT_MPI_BUFFER_LIKE_TYPE;
    // Copying a structure as so many words is a common shortcut, and works between like machines.
    return part->is_member && is_uniform ? FAULT_MPI_BUFFER_LIKE_TYPE : FAULT_MPI_BUFFER_TYPE;
}

// Its fault is MPI_FAULT_COUNT if the variable fits.
static struct mpi_event judge_variable(struct arena *arena, const struct mpi_buffer *buffer,
                                       const struct variable *variable)
{
    struct mpi_event event = {MPI_FAULT_COUNT, BOARD_NOBODY, 1, buffer->place, 0, buffer->call};
    vec_each (part, variable->parts) {
        enum mpi_fault fault = fault_of_part(part, buffer->runs.count == 1);
        if (fault >= event.fault)
            continue;
        event.fault = fault;
        event.detail = text_format(arena, "the datatype has %s at byte %lld, where `%s` has %s%s",
                                   part->run->type, (long long)part->offset, variable->name,
                                   part->is_split ? "the middle of " : "",
                                   part->type ? part->type : "padding");
    }
    if (buffer->span > variable->room && event.fault != FAULT_MPI_BUFFER_TYPE) {
        event.fault = buffer->is_capacity ? FAULT_MPI_CAPACITY_SMALL : FAULT_MPI_BUFFER_SMALL;
        event.detail = text_format(
            arena, "the count and datatype reach over %lld bytes, and `%s` has room for %lld",
            (long long)buffer->span, variable->name, (long long)variable->room);
    }
    return event;
}

void mpi_variables_judge(const struct run_case *run, sighted_events *events)
{
    vec_each (process, run->facts->processes) {
        vec_each (buffer, (*process)->seen.buffers) {
            // Of variables that share memory, the one that fits best is taken to be meant.
            struct mpi_event mildest = {.fault = -1};
            vec_each (variable, buffer->variables) {
                struct mpi_event event = judge_variable(run->arena, buffer, variable);
                mildest = event.fault > mildest.fault ? event : mildest;
            }
            if (mildest.fault >= 0 && mildest.fault < MPI_FAULT_COUNT)
                vec_add(run->arena, events, *process, mildest);
        }
    }
}
