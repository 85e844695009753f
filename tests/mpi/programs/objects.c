#include "cases.h"

CASE(before_init)
{
    MPI_Barrier(WORLD); // here
}

CASE(after_finalize)
{
    if (wrong)
        MPI_Finalize(); // here
    MPI_Barrier(WORLD); // here
}

CASE(no_finalize)
{
    MPI_Barrier(WORLD); // here
    if (wrong)
        exit(0);
}

CASE(rank_out_of_range)
{
    MPI_Send(&rank, 1, MPI_INT, wrong ? size : MPI_PROC_NULL, 0, WORLD); // here
}

CASE(type_not_committed)
{
    int values[2] = {0};
    MPI_Datatype type;
    MPI_Type_contiguous(2, MPI_INT, &type); // here
    if (!wrong)
        MPI_Type_commit(&type);
    MPI_Bcast(values, 1, type, 0, WORLD); // here
    MPI_Type_free(&type);
}

CASE(stale_communicator)
{
    MPI_Comm comm, copy;
    MPI_Comm_dup(WORLD, &comm);
    copy = comm;
    MPI_Comm_free(&comm);              // here
    MPI_Barrier(wrong ? copy : WORLD); // here
}

CASE(unwatched_call_rejected)
{
    int dimensions[2] = {wrong ? -1 : 0, 0};
    MPI_Dims_create(size, 2, dimensions); // here
}

CASE(buffer_unmapped)
{
    int value = 0;
    MPI_Bcast(wrong ? (void *)0x100000000000 : &value, 1, MPI_INT, 0, WORLD); // here
}

static void keep_first(void *in, void *out, int *count, MPI_Datatype *type)
{
    (void)in, (void)out, (void)count, (void)type;
}

CASE(objects_leaked)
{
    MPI_Comm comm;
    MPI_Group group;
    MPI_Datatype type;
    MPI_Op op;
    MPI_Request request;
    MPI_Comm_split(WORLD, 0, -rank, &comm);                  // here
    MPI_Comm_group(comm, &group);                            // here
    MPI_Type_contiguous(2, MPI_INT, &type);                  // here
    MPI_Op_create(keep_first, true, &op);                    // here
    MPI_Send_init(&rank, 1, MPI_INT, 0, 0, WORLD, &request); // here
    if (wrong)
        return;
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    MPI_Type_free(&type);
    MPI_Op_free(&op);
    MPI_Request_free(&request);
}

CASE(request_overwritten)
{
    int value;
    MPI_Request request;
    for (int i = 0; i < 2; i++) {
        if (rank == 0)
            MPI_Isend(&rank, 1, MPI_INT, 1, 0, WORLD, &request); // here
        if (rank == 0 && (i || !wrong))
            MPI_Wait(&request, IGNORE);
        if (rank == 1)
            MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, IGNORE);
    }
}

CASE(started_twice)
{
    int value;
    MPI_Request request;
    MPI_Recv_init(&value, 1, MPI_INT, rank, 0, WORLD, &request); // here
    MPI_Start(&request);
    if (wrong)
        MPI_Start(&request); // here
    if (wrong)
        MPI_Abort(WORLD, 3); // what follows differs between libraries
    MPI_Send(&rank, 1, MPI_INT, rank, 0, WORLD);
    MPI_Wait(&request, IGNORE);
    MPI_Request_free(&request);
}

static int exposed[64];

static MPI_Win window_of(int count)
{
    MPI_Win window;
    MPI_Win_create(exposed, count * sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &window);
    return window;
}

CASE(put_outside_epoch)
{
    MPI_Win window = window_of(4);
    if (!wrong)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Put(&rank, 1, MPI_INT, 0, 0, 1, MPI_INT, window); // here
    if (!wrong)
        MPI_Win_unlock(0, window);
    MPI_Win_free(&window);
}

CASE(put_beyond_window)
{
    MPI_Win window = window_of(4);
    MPI_Win_fence(0, window);
    if (rank == 0)
        MPI_Put(&rank, 1, MPI_INT, 1, 3 + wrong, 1, MPI_INT, window); // here
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

CASE(puts_conflict)
{
    MPI_Win window = window_of(8);
    MPI_Win_fence(0, window);
    MPI_Put(&rank, 1, MPI_INT, 0, wrong ? 0 : rank, 1, MPI_INT, window); // here
    MPI_Put(&size, 1, MPI_INT, 0, 6, 1, MPI_INT, window);
    MPI_Accumulate(&rank, 1, MPI_INT, 0, 7, 1, MPI_INT, MPI_SUM, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

CASE(put_buffer_reused)
{
    int value = 0;
    MPI_Win window = window_of(8);
    MPI_Win_lock_all(0, window);
    MPI_Put(&value, 1, MPI_INT, 0, rank, 1, MPI_INT, window); // here
    if (!wrong)
        MPI_Win_flush_local(0, window);
    value++;
    MPI_Win_unlock_all(window); // here
    MPI_Win_free(&window);
}

CASE(window_memory_freed)
{
    int *memory = calloc(4, sizeof *memory);
    MPI_Win window;
    MPI_Win_create(memory, 16, 4, MPI_INFO_NULL, WORLD, &window); // here
    if (wrong)
        free(memory); // here
    MPI_Win_free(&window);
    if (!wrong)
        free(memory);
}

CASE(exposure_never_completed)
{
    MPI_Win window = window_of(4);
    MPI_Group all, other;
    MPI_Comm_group(WORLD, &all);
    MPI_Group_incl(all, 1, &(int){!rank}, &other);
    if (rank == 0) {
        MPI_Win_post(other, 0, window);
        MPI_Win_wait(window); // here
    } else if (rank == 1 && !wrong) {
        MPI_Win_start(other, 0, window);
        MPI_Put(&rank, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
        MPI_Win_complete(window);
    }
    MPI_Barrier(WORLD); // here
    MPI_Group_free(&all);
    MPI_Group_free(&other);
    MPI_Win_free(&window);
}
