#include "checker/windows.h"

#include "checker/claims.h"
#include "checker/handles.h"
#include "checker/notes.h"
#include "checker/report.h"
#include "checker/transfers.h"

static struct window *windows;

void window_look_at_buffers(struct window *window, int target, const struct site *now, bool ends)
{
    for (int i = 0; i < window->hold_count; i++)
        if (target == BOARD_ANY || target == window->holds[i].target)
            (ends ? hold_end : hold_look)(&window->holds[i].hold, now);
    while (window->hold_count && !window->holds[window->hold_count - 1].hold.site)
        window->hold_count--;
}

static void notice_free(const void *start)
{
    struct thread *thread = checker_enter();
    if (!thread)
        return;
    for (const struct window *window = windows; window; window = window->next)
        if (window->base == start && checker.board->phase == PHASE_RUNNING)
            report(FAULT_MPI_WINDOW_MEMORY, window->made,
                   (struct party){place_in_program(), BOARD_NOBODY},
                   "the memory was freed before the window");
    checker_leave(thread);
}

static void check_memory(struct call *call, struct window *window, int64_t size)
{
    int64_t block = (int64_t)checker.shim->block_size(window->base), offset;
    if (!memory_is_mapped(window->base))
        report_invalid(call, "the window's memory, at %p, does not exist",
                       (const void *)window->base);
    else if (block && size > block)
        report_call(call, FAULT_MPI_BUFFER_SMALL, NULL,
                    "the window has %lld bytes, and its memory was allocated with %lld",
                    (long long)size, (long long)block);
    else if (block)
        checker.shim->watch_block(window->base, notice_free);
    else if (!frame_holding(window->base, &window->frame, &offset))
        window->frame = 0;
}

// Every rank has just made the window, so one more collective waits for nobody.
static void share_sizes(struct call *call, struct window *window, MPI_Comm handle,
                        const int64_t own[2])
{
    int64_t(*all)[2] = checker_allocate((size_t)window->comm->size * sizeof *all);
    call_pause_inside(call, WAIT_UNKNOWN);
    PMPI_Allgather(own, 2, MPI_INT64_T, all, 2, MPI_INT64_T, handle);
    call_resume(call);
    for (int rank = 0; rank < window->comm->size; rank++)
        window->targets[rank] = (struct target){all[rank][0], all[rank][1]};
    free(all);
}

int handle_new_window(struct call *call)
{
    const int variant = variant_of(call), size_at = variant == WINDOW_GIVEN;
    struct window *window = checker_allocate(sizeof *window);
    int64_t own[2] = {0};
    if (variant != WINDOW_DYNAMIC) {
        own[0] = ARGUMENT(call, size_at, int64_t);
        own[1] = call_is(call, IS_LARGE) ? ARGUMENT(call, size_at + 1, int64_t)
                                         : ARGUMENT(call, size_at + 1, int);
        if (own[0] < 0 || own[1] <= 0)
            report_invalid(call, "the size is %lld and the displacement unit %lld",
                           (long long)own[0], (long long)own[1]);
    }
    if (variant == WINDOW_GIVEN && own[0] > 0) {
        window->base = ARGUMENT(call, 0, const char *);
        check_memory(call, window, own[0]);
    }
    struct collective collective;
    collective_begin(call, call->comm, &(struct terms){0}, &collective);
    window->comm = comm_copy(call->comm);
    int error = collective_forward(call, &collective, NULL, NULL);
    struct handle *made = error ? NULL : handle_add_made(call);
    if (!made) {
        comm_release(window->comm);
        free(window);
        return error;
    }
    made->object = window;
    window->made = call->site;
    window->thread = call->thread->number;
    window->targets = checker_allocate((size_t)window->comm->size * sizeof *window->targets);
    window->next = windows;
    windows = window;
    if (variant != WINDOW_DYNAMIC && comm_is_shared(window->comm))
        share_sizes(call, window, ARGUMENT(call, size_at + 3, MPI_Comm), own);
    else
        report_gap("the bounds of some windows",
                   "their memory is attached later, or is another job's");
    return error;
}

static void misfit(struct call *call, const struct site *earlier, const char *why)
{
    report_call(call, FAULT_MPI_EPOCH, earlier, "%s", why);
}

static bool check_closed(struct call *call, const struct window *window)
{
    const struct site *open = window->locks   ? window->lock
                              : window->start ? window->start
                                              : window->post;
    if (open)
        misfit(call, open, "an epoch is still open");
    return !open;
}

static void check_frame(const struct call *call, const struct window *window)
{
    place_id owner;
    int64_t offset;
    if (!window->frame || window->thread != call->thread->number)
        return;
    if (frame_holding(window->base, &owner, &offset)
            ? place_module(owner) != place_module(window->frame)
            : (uintptr_t)&owner - (uintptr_t)window->base < 1 << 23)
        report(FAULT_MPI_WINDOW_MEMORY, window->made, party_here(call->site),
               "the memory was on the stack of a function that has returned");
}

int handle_window_free(struct call *call)
{
    word value = HANDLE_WORD(*ARGUMENT(call, 0, MPI_Win *));
    struct window *window = handle_retire(call, HANDLE_WINDOW);
    if (!window)
        return call_forward(call);
    if (check_closed(call, window) && window->fenced_access)
        misfit(call, window->fenced_access, "no fence has completed the last access");
    check_frame(call, window);
    window->base = NULL; // a callback may free it
    struct collective collective;
    collective_begin(call, window->comm, &(struct terms){0}, &collective);
    int error = collective_forward(call, &collective, NULL, NULL);
    struct handle *handle = handle_find(HANDLE_WINDOW, value);
    if (handle && handle->object == window && error) {
        handle->references = 1;
        return error;
    }
    if (handle && handle->object == window)
        handle->object = NULL;
    window_look_at_buffers(window, BOARD_ANY, NULL, true);
    struct window **link = &windows;
    while (*link != window)
        link = &(*link)->next;
    *link = window->next;
    for (int rank = 0; rank < window->comm->size; rank++) {
        counter_end(window->targets[rank].posts);
        counter_end(window->targets[rank].completions);
    }
    comm_release(window->comm);
    free(window->targets);
    free(window);
    return error;
}

int handle_fence(struct call *call)
{
    enum { SHARED = MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED };
    struct window *window = call->window;
    const int promises = ARGUMENT(call, 0, int);
    if (promises & ~(SHARED | MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOCHECK))
        report_invalid(call, "%d is not an assertion for a fence", promises);
    else if (check_closed(call, window) && window->fenced_access && promises & MPI_MODE_NOPRECEDE)
        misfit(call, window->fenced_access,
               "it asserts MPI_MODE_NOPRECEDE, and an access precedes it");
    window_look_at_buffers(window, BOARD_ANY, call->site, false);
    struct collective collective;
    collective_begin(call, window->comm, &(struct terms){.rest = (uint64_t)(promises & SHARED)},
                     &collective);
    int error = collective_forward(call, &collective, NULL, NULL);
    if (error)
        return error;
    window_look_at_buffers(window, BOARD_ANY, call->site, true);
    window->fence = promises & MPI_MODE_NOSUCCEED ? NULL : call->site;
    window->fenced_access = NULL;
    window->fences++;
    if (is_sampled(call->site->calls))
        notes_collect_all();
    return error;
}

static void check_epoch(struct call *call, const struct window *window)
{
    const int variant = variant_of(call);
    bool is_locked = window->is_all_locked ||
                     (call->has_target ? window->targets[call->target].is_locked : window->locks);
    if ((variant == EPOCH_START || variant == EPOCH_LOCK) && window->fenced_access)
        misfit(call, window->fenced_access, "no fence has completed the last access");
    else if ((variant == EPOCH_START || variant == EPOCH_LOCK) && window->start)
        misfit(call, window->start, "the epoch of MPI_Win_start is still open");
    else if ((variant == EPOCH_START && window->locks) || (variant == EPOCH_LOCK && is_locked))
        misfit(call, window->lock, "the window is already locked");
    else if (variant == EPOCH_POST && window->post)
        misfit(call, window->post, "the epoch of MPI_Win_post is still open");
    else if (variant == EPOCH_COMPLETE && !window->start)
        misfit(call, NULL, "no MPI_Win_start is open");
    else if (variant == EPOCH_WAIT && !window->post)
        misfit(call, NULL, "no MPI_Win_post is open");
    else if ((variant == EPOCH_FLUSH && !is_locked) ||
             (variant == EPOCH_UNLOCK && (!is_locked || call->has_target == window->is_all_locked)))
        misfit(call, NULL, "it has no lock to act on");
    if (variant == EPOCH_LOCK && call->has_target && ARGUMENT(call, 0, int) != MPI_LOCK_SHARED &&
        ARGUMENT(call, 0, int) != MPI_LOCK_EXCLUSIVE)
        report_invalid(call, "%d is not a kind of lock", ARGUMENT(call, 0, int));
}

static void mark_group(struct call *call, struct window *window)
{
    MPI_Group group = ARGUMENT(call, 0, MPI_Group), own;
    int count = 0, rank;
    PMPI_Group_size(group, &count);
    PMPI_Win_get_group(ARGUMENT(call, 2, MPI_Win), &own);
    for (int i = 0; i < count; i++) {
        PMPI_Group_translate_ranks(group, 1, &i, own, &rank);
        if (rank == MPI_UNDEFINED)
            report_invalid(call, "the group has a member that the window has not");
        else if (variant_of(call) == EPOCH_START)
            window->targets[rank].is_started = true;
        else
            window->targets[rank].is_posted_to = true;
    }
    PMPI_Group_free(&own);
}

static int64_t signal_id(const struct window *window, bool is_post, int from, int to)
{
    return (
        int64_t)(mix(mix(mix((uint64_t)window->comm->id, is_post), (uint64_t)from), (uint64_t)to) >>
                 1);
}

static struct board_comm *signal_counter(struct window *window, bool is_post, int rank)
{
    struct board_comm **counter =
        is_post ? &window->targets[rank].posts : &window->targets[rank].completions;
    if (!*counter)
        *counter = counter_begin(signal_id(window, is_post, window->comm->rank, rank), 1);
    return *counter;
}

// A start or a complete may wait for its targets' posts, and a wait for its origins' completes.
static int forward_active(struct call *call, struct window *window)
{
    const struct comm *comm = window->comm;
    const int variant = variant_of(call);
    const bool is_exposure = variant == EPOCH_POST || variant == EPOCH_WAIT;
    struct board_transfer **shown = checker_allocate((size_t)comm->size * sizeof(void *));
    for (int rank = 0; rank < comm->size && comm_is_shared(comm); rank++) {
        const struct target *target = &window->targets[rank];
        if (!(is_exposure ? target->is_posted_to : target->is_started))
            continue;
        struct board_comm *own = signal_counter(window, is_exposure, rank);
        own->collectives += variant == EPOCH_POST || variant == EPOCH_COMPLETE;
        shown[rank] = transfer_begin(
            TRANSFER_SIGNAL, call->site, signal_id(window, !is_exposure, rank, comm->rank),
            comm->peers->ranks[rank], 0, own->collectives + (variant == EPOCH_START), 0);
        transfer_await(shown[rank], call);
    }
    bool blocks = comm_is_shared(comm) && variant != EPOCH_POST && !call_is(call, IS_POLL);
    int error = call_forward_waiting(call, blocks ? WAIT_ALL : WAIT_UNKNOWN);
    for (int rank = 0; rank < comm->size; rank++)
        transfer_end(shown[rank]);
    free(shown);
    return error;
}

static void apply_epoch(struct call *call, struct window *window)
{
    const int variant = variant_of(call);
    if (variant == EPOCH_LOCK || variant == EPOCH_UNLOCK) {
        bool *is_locked =
            call->has_target ? &window->targets[call->target].is_locked : &window->is_all_locked;
        window->locks += (variant == EPOCH_LOCK) - *is_locked;
        *is_locked = variant == EPOCH_LOCK;
        window->lock = variant == EPOCH_LOCK ? call->site : window->lock;
    } else if (variant == EPOCH_START || variant == EPOCH_POST) {
        *(variant == EPOCH_START ? &window->start : &window->post) = call->site;
    } else if (variant == EPOCH_COMPLETE ||
               (variant == EPOCH_WAIT && (!call_is(call, IS_POLL) || *ARGUMENT(call, 1, int *)))) {
        *(variant == EPOCH_COMPLETE ? &window->start : &window->post) = NULL;
        for (struct target *target = window->targets; target < window->targets + window->comm->size;
             target++)
            *(variant == EPOCH_COMPLETE ? &target->is_started : &target->is_posted_to) = false;
    }
}

int handle_epoch(struct call *call)
{
    struct window *window = call->window;
    const int variant = variant_of(call), target = call->has_target ? call->target : BOARD_ANY;
    const bool completes = variant == EPOCH_COMPLETE || variant >= EPOCH_UNLOCK;
    if (call->has_target && call->target == MPI_PROC_NULL)
        return call_forward(call);
    check_epoch(call, window);
    if (variant == EPOCH_START || variant == EPOCH_POST)
        mark_group(call, window);
    if (completes)
        window_look_at_buffers(window, target, call->site, false);
    checker.last_signal = ++checker.step;
    int error = variant <= EPOCH_WAIT ? forward_active(call, window) : call_forward(call);
    if (!error && completes)
        window_look_at_buffers(window, target, call->site, true);
    if (!error)
        apply_epoch(call, window);
    return error;
}
