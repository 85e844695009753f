#include "checker/twins.h"

enum { MOST_SEARCHED = 64 };

struct operation *twins_choose(const struct call *call, struct handle *handle,
                               const MPI_Request *address, bool *has_doubts)
{
    struct operation *operation = handle->object, *match = NULL;
    int matches = 0;
    while (operation->user)
        handle->object = operation = operation->next;
    if (handle->references == 1)
        return operation;
    // A match among some of them proves nothing: the variable may have been used again since.
    const int searched = handle->references <= MOST_SEARCHED ? handle->references : 0;
    struct operation *sibling = operation;
    for (int i = 0; i < searched; i++, sibling = sibling->next)
        if (sibling->address == address && !sibling->user && !matches++)
            match = sibling;
    // A binding converts handles in variables of its own.
    *has_doubts |= matches != 1 || match->is_settled || call->site->is_bound;
    return match ? match : operation;
}

// From the newest backwards, so that a long ring is not walked again for each call.
void twins_settle(const struct call *call, struct handle *handle)
{
    struct operation *operation = handle->object;
    for (int left = handle->unsettled; left;) {
        operation = operation->previous;
        left -= !operation->is_settled;
        if (operation->is_settled || (operation->user && operation->user != call))
            continue;
        operation->is_settled = true;
        handle->unsettled--;
        if (operation->kind != OPERATION_RECEIVE)
            operation_finish(operation, (struct ending){call->site});
    }
}

void twins_release(const struct call *call, const struct handle *handle)
{
    struct operation *operation = handle->object;
    for (int i = 0; i < handle->references; i++, operation = operation->next)
        if (operation->kind != OPERATION_RECEIVE && (!operation->user || operation->user == call))
            for (int side = 0; side < 2; side++)
                hold_end(&operation->holds[side], call->site);
}
