#include "cases.h"

CASE(order_differs)
{
    int value = 0;
    if (wrong && rank == 1)
        MPI_Barrier(WORLD);                  // here
    MPI_Bcast(&value, 1, MPI_INT, 0, WORLD); // here
    if (!wrong || rank != 1)
        MPI_Barrier(WORLD);
}

CASE(root_differs)
{
    int value = 0;
    MPI_Bcast(&value, 1, MPI_INT, wrong ? (rank + 1) % size : 0, WORLD); // here
}

CASE(operation_differs)
{
    int sum;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, wrong && rank ? MPI_MAX : MPI_SUM, WORLD); // here
    EXPECT(wrong || sum == size * (size - 1) / 2);
}

CASE(count_differs)
{
    int values[8] = {0};
    MPI_Allreduce(MPI_IN_PLACE, values, wrong && rank ? 4 : 8, MPI_INT, MPI_SUM, WORLD); // here
}

CASE(nonblocking_type_differs)
{
    void *values = calloc(2, 4);
    MPI_Request request;
    MPI_Ibcast(values, 2, wrong && rank ? MPI_FLOAT : MPI_INT, 0, WORLD, &request); // here
    MPI_Wait(&request, IGNORE);
    free(values);
}

CASE(share_differs)
{
    int all[8], counts[8], offsets[8];
    void *own = calloc(1, 4);
    for (int i = 0; i < size; i++)
        counts[i] = 1, offsets[i] = i;
    MPI_Datatype type = wrong && rank == size - 1 ? MPI_FLOAT : MPI_INT;
    MPI_Gatherv(own, 1, type, all, counts, offsets, MPI_INT, 0, WORLD); // here
    free(own);
}

CASE(total_as_receive_count)
{
    int all[64];
    MPI_Allgather(&rank, 1, MPI_INT, all, wrong ? size : 1, MPI_INT, WORLD); // here
}

CASE(buffers_aliased)
{
    int values[4] = {0};
    MPI_Allreduce(values, values + (wrong ? 1 : 2), 2, MPI_INT, MPI_SUM, WORLD); // here
}

CASE(collective_buffer_reused)
{
    int value = 1, sum;
    MPI_Request request;
    MPI_Iallreduce(&value, &sum, 1, MPI_INT, MPI_SUM, WORLD, &request); // here
    if (wrong)
        value++;
    MPI_Wait(&request, IGNORE); // here
}

CASE(both_receive_first)
{
    int value = 0, next = (rank + 1) % size, previous = (rank + size - 1) % size;
    if (!wrong && rank == 0)
        MPI_Send(&value, 1, MPI_INT, next, 0, WORLD);
    MPI_Recv(&value, 1, MPI_INT, previous, 0, WORLD, IGNORE); // here
    if (wrong || rank != 0)
        MPI_Send(&value, 1, MPI_INT, next, 0, WORLD);
}

CASE(tag_differs)
{
    int values[2] = {0};
    MPI_Request requests[2];
    for (int i = 0; i < 2 && rank == 0; i++)
        MPI_Send(values, 1, MPI_INT, 1, i + (wrong && i), WORLD); // here
    for (int i = 0; i < 2 && rank == 1; i++)
        MPI_Irecv(&values[i], 1, MPI_INT, 0, i, WORLD, &requests[i]); // here
    if (rank == 1)
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); // here
}

CASE(nobody_sends)
{
    int value = 0;
    if (rank == 1 && !wrong)
        MPI_Send(&value, 1, MPI_INT, 0, 0, WORLD);
    if (rank == 0)
        MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORE); // here
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, WORLD);              // here
}

CASE(both_send_much_first)
{
    enum { MUCH = 1 << 20 };
    char *data = calloc(MUCH, 1);
    if (rank == 0 && !wrong)
        MPI_Recv(data, MUCH, MPI_CHAR, 1, 0, WORLD, IGNORE);
    if (rank < 2)
        MPI_Send(data, MUCH, MPI_CHAR, !rank, 0, WORLD); // here
    if (rank == 1 || (rank == 0 && wrong))
        MPI_Recv(data, MUCH, MPI_CHAR, !rank, 0, WORLD, IGNORE);
    free(data);
}

CASE(all_send_little_first)
{
    int value = 0, next = (rank + 1) % size, previous = (rank + size - 1) % size;
    if (rank == 0 && !wrong)
        MPI_Recv(&value, 1, MPI_INT, previous, 0, WORLD, IGNORE);
    MPI_Send(&rank, 1, MPI_INT, next, 0, WORLD); // here
    if (rank != 0 || wrong)
        MPI_Recv(&value, 1, MPI_INT, previous, 0, WORLD, IGNORE); // here
}

CASE(send_across_barrier)
{
    int value = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 0)
        MPI_Isend(&rank, 1, MPI_INT, 1, 0, WORLD, &request); // here
    if (wrong)
        MPI_Wait(&request, IGNORE);
    MPI_Barrier(WORLD); // here
    if (rank == 1)
        MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, IGNORE); // here
    MPI_Wait(&request, IGNORE);
}

// Longer than any deadlock takes to be found. Rank 1 also holds requests that ended long ago.
CASE(slow_rank)
{
    int values[2] = {0};
    MPI_Request requests[2];
    if (rank == 0) {
        sleep(4);
        MPI_Send(values, 1, MPI_INT, 1, 0, WORLD);
    } else if (rank == 1) {
        MPI_Irecv(&values[0], 1, MPI_INT, 0, 0, WORLD, &requests[0]);
        MPI_Irecv(&values[1], 1, MPI_INT, 2, 0, WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        MPI_Send(values, 1, MPI_INT, 2, 0, WORLD);
    } else if (rank == 2) {
        MPI_Send(values, 1, MPI_INT, 1, 0, WORLD);
        MPI_Recv(values, 1, MPI_INT, 1, 0, WORLD, IGNORE);
    }
}

// As under a debugger, rank 1 is stopped inside a receive whose message has come.
CASE(stopped_rank)
{
    int pid = getpid();
    MPI_Bcast(&pid, 1, MPI_INT, 1, WORLD);
    if (rank == 1) {
        MPI_Recv(&pid, 1, MPI_INT, 0, 0, WORLD, IGNORE);
        MPI_Send(&pid, 1, MPI_INT, 0, 0, WORLD);
        return;
    }
    char command[80];
    usleep(100000);
    snprintf(command, sizeof command, "kill -STOP %d; (sleep 4; kill -CONT %d) &", pid, pid);
    EXPECT(system(command) == 0);
    MPI_Send(&pid, 1, MPI_INT, 1, 0, WORLD);
    MPI_Recv(&pid, 1, MPI_INT, 1, 0, WORLD, IGNORE);
}

static void add_slowly(void *in, void *out, int *count, MPI_Datatype *type)
{
    (void)count, (void)type;
    sleep(4);
    *(int *)out += *(int *)in;
}

CASE(slow_collective)
{
    int sum;
    MPI_Op op;
    MPI_Op_create(add_slowly, true, &op);
    MPI_Reduce(&rank, &sum, 1, MPI_INT, op, 0, WORLD);
    MPI_Op_free(&op);
}

CASE(one_rank_never_comes)
{
    MPI_Barrier(WORLD); // here
    if (rank == 0) {
        sleep(1);
        puts("waiting");
        fflush(stdout);
        pause();
    }
    MPI_Allreduce(MPI_IN_PLACE, &(int){0}, 1, MPI_INT, MPI_SUM, WORLD); // here
}
