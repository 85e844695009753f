// The calls that change what is known of a datatype's handle.
#include "checker/handles.h"
#include "checker/types.h"

int handle_type_commit(struct call *call)
{
    struct handle *entry;
    if (handle_check(call, HANDLE_TYPE, HANDLE_WORD(*ARGUMENT(call, 0, MPI_Datatype *)), &entry) &&
        entry)
        entry->is_committed = true;
    return call_forward(call);
}

int handle_type_dup(struct call *call)
{
    const struct handle *old = handle_find(HANDLE_TYPE, HANDLE_WORD(ARGUMENT(call, 0, word)));
    bool is_committed = !old || !old->made || old->is_committed;
    int error = call_forward(call);
    struct handle *copy = error ? NULL : handle_add_made(call);
    if (copy)
        copy->is_committed = is_committed;
    return error;
}

// Each derived type that comes back is one more reference, or a new object.
int handle_type_contents(struct call *call)
{
    const MPI_Datatype *parts = ARGUMENT(call, 6, MPI_Datatype *);
    int integers, addresses, count = 0, combiner, error = call_forward(call);
    if (!error)
        PMPI_Type_get_envelope(ARGUMENT(call, 0, MPI_Datatype), &integers, &addresses, &count,
                               &combiner);
    for (int i = 0; i < count; i++)
        if (!type_is_predefined(parts[i]))
            handle_add(HANDLE_TYPE, HANDLE_WORD(parts[i]), NULL);
    return error;
}
