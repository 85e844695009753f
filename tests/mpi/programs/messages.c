#include "cases.h"

#include <stddef.h>

CASE(int_as_float)
{
    int sent = 7, as_int = 0;
    float as_float;
    if (rank == 0)
        MPI_Send(&sent, 1, MPI_INT, 1, 0, WORLD); // here
    if (rank == 1 && wrong)
        MPI_Recv(&as_float, 1, MPI_FLOAT, 0, 0, WORLD, IGNORE); // here
    if (rank == 1 && !wrong)
        MPI_Recv(&as_int, 1, MPI_INT, 0, 0, WORLD, IGNORE);
    EXPECT(rank != 1 || wrong || as_int == 7);
}

static MPI_Datatype pair_type(MPI_Datatype first, MPI_Datatype second)
{
    MPI_Datatype type;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){first, second},
                           &type);
    MPI_Type_commit(&type);
    return type;
}

CASE(members_swapped)
{
    void *pairs = calloc(4, 16);
    MPI_Datatype type =
        rank == 1 && wrong ? pair_type(MPI_DOUBLE, MPI_LONG) : pair_type(MPI_LONG, MPI_DOUBLE);
    if (rank == 0)
        MPI_Send(pairs, 3, type, 1, 0, WORLD); // here
    if (rank == 1)
        MPI_Recv(pairs, 4, type, 0, 0, WORLD, IGNORE); // here
    MPI_Type_free(&type);
    free(pairs);
}

CASE(truncation)
{
    int values[8] = {0};
    if (rank == 0)
        MPI_Send(values, 8, MPI_INT, 1, 0, WORLD); // here
    if (rank == 1)
        MPI_Recv(values, wrong ? 4 : 8, MPI_INT, 0, 0, WORLD, IGNORE); // here
}

CASE(truncation_handled)
{
    int values[8] = {0};
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    if (rank == 0)
        MPI_Send(values, 8, MPI_INT, 1, 0, comm); // here
    if (rank == 1) {
        int error = MPI_Recv(values, wrong ? 4 : 8, MPI_INT, 0, 0, comm, IGNORE); // here
        EXPECT(wrong == (error != MPI_SUCCESS));
    }
    MPI_Comm_free(&comm);
}

CASE(send_buffer_reused)
{
    double values[4] = {1, 2, 3, 4};
    MPI_Request request;
    if (rank == 0) {
        MPI_Isend(values, 4, MPI_DOUBLE, 1, 0, WORLD, &request); // here
        values[3] += wrong;
        MPI_Wait(&request, IGNORE); // here
        values[2] = 0;
    }
    if (rank == 1)
        MPI_Recv(values, 4, MPI_DOUBLE, 0, 0, WORLD, IGNORE);
}

CASE(persistent_buffer_reused)
{
    int value = 0;
    MPI_Request request;
    if (rank == 0)
        MPI_Send_init(&value, 1, MPI_INT, 1, 0, WORLD, &request); // here
    else
        MPI_Recv_init(&value, 1, MPI_INT, rank == 1 ? 0 : MPI_PROC_NULL, 0, WORLD, &request);
    for (int i = 0; i < 20; i++) {
        value = i;
        MPI_Start(&request);
        if (wrong && rank == 0)
            value++;
        MPI_Wait(&request, IGNORE); // here
    }
    MPI_Request_free(&request);
}

CASE(receive_buffer_written)
{
    int value = rank == 0 ? 5 : 0;
    MPI_Request request;
    if (rank == 1) {
        MPI_Irecv(&value, 1, MPI_INT, 0, 0, WORLD, &request); // here
        if (wrong)
            value++;
        MPI_Test(&request, &(int){0}, IGNORE); // the sender has not begun
    }
    MPI_Barrier(WORLD);
    if (rank == 0)
        MPI_Send(&value, 1, MPI_INT, 1, 0, WORLD);
    if (rank == 1)
        MPI_Wait(&request, IGNORE);
}

// The write comes after the data, and beyond the bytes that are watched.
CASE(payload_damaged)
{
    int values[64] = {0};
    MPI_Request request;
    if (rank == 0) {
        values[63] = 1;
        MPI_Send(values, 64, MPI_INT, 1, 0, WORLD); // here
    }
    if (rank == 1) {
        MPI_Irecv(values, 64, MPI_INT, 0, 0, WORLD, &request); // here
        while (!((volatile int *)values)[63])
            MPI_Iprobe(0, 1, WORLD, &(int){0}, IGNORE);
        values[40] += wrong;
        MPI_Wait(&request, IGNORE);
    }
}

CASE(receives_overlap)
{
    int values[8] = {0};
    MPI_Request requests[2];
    for (int i = 0; i < 2 && rank == 0; i++)
        MPI_Send(values, 4, MPI_INT, 1, i, WORLD);
    if (rank == 1) {
        MPI_Irecv(values, 4, MPI_INT, 0, 0, WORLD, &requests[0]);             // here
        MPI_Irecv(values + 4 - wrong, 4, MPI_INT, 0, 1, WORLD, &requests[1]); // here
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
}

CASE(started_into_pending_buffer)
{
    int values[2] = {0};
    MPI_Request requests[2];
    for (int i = 0; i < 2 && rank == 0; i++)
        MPI_Send(values, 1, MPI_INT, 1, i, WORLD);
    if (rank == 1) {
        MPI_Recv_init(values + !wrong, 1, MPI_INT, 0, 1, WORLD, &requests[1]);
        MPI_Irecv(values, 1, MPI_INT, 0, 0, WORLD, &requests[0]); // here
        MPI_Start(&requests[1]);                                  // here
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        MPI_Request_free(&requests[1]);
    }
}

CASE(columns_overlap)
{
    double grid[6][6] = {{0}};
    MPI_Datatype column;
    MPI_Request requests[2];
    MPI_Type_vector(6, 1, 6, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);
    MPI_Irecv(&grid[0][0], 1, column, (rank + size - 1) % size, 0, WORLD, &requests[0]); // here
    MPI_Isend(&grid[0][!wrong], 1, column, (rank + 1) % size, 0, WORLD, &requests[1]);   // here
    MPI_Type_free(&column);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

CASE(never_received)
{
    int value = 0;
    if (rank == 0)
        MPI_Send(&value, 1, MPI_INT, 1, 99, WORLD); // here
    if (rank == 1 && !wrong)
        MPI_Recv(&value, 1, MPI_INT, 0, 99, WORLD, IGNORE);
}

CASE(wildcard_race)
{
    int value = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank < 2)
        MPI_Isend(&rank, 1, MPI_INT, 0, wrong ? 0 : rank, WORLD, &request);
    for (int i = 0; i < 2 && rank == 0; i++)
        MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, wrong ? 0 : i, WORLD, IGNORE); // here
    MPI_Wait(&request, IGNORE);
}

struct particle {
    double mass;
    double *history;
};

CASE(pointer_sent)
{
    struct particle particle = {1, calloc(1, 8)}, copy;
    MPI_Aint address;
    MPI_Get_address(particle.history, &address);
    if (rank == 0 && wrong)
        MPI_Send(&particle, sizeof particle, MPI_BYTE, 1, 0, WORLD); // here
    if (rank == 1 && wrong)
        MPI_Recv(&copy, sizeof copy, MPI_BYTE, 0, 0, WORLD, IGNORE);
    MPI_Bcast(&address, 1, MPI_AINT, 0, WORLD);
    free(particle.history);
}

CASE(pointer_followed)
{
    // Large, so that the address is unused on other ranks even without address randomisation.
    struct particle particle = {1, rank == 0 ? calloc(1 << 25, sizeof(double)) : NULL};
    double own = 0;
    if (rank == 0)
        MPI_Send(&particle, sizeof particle, MPI_BYTE, 1, 0, WORLD); // here
    if (rank == 1) {
        MPI_Recv(&particle, sizeof particle, MPI_BYTE, 0, 0, WORLD, IGNORE);
        particle.history = wrong ? particle.history : &own;
        particle.history[0] = 1; // here
    }
}

CASE(heap_buffer_too_small)
{
    int *values = calloc(rank == 0 && wrong ? 9 : 10, sizeof *values);
    if (rank == 0)
        MPI_Send(values, 10, MPI_INT, 1, 0, WORLD); // here
    if (rank == 1)
        MPI_Recv(values, 10, MPI_INT, 0, 0, WORLD, IGNORE);
    free(values);
}

CASE(local_buffer_too_small)
{
    int values[10] = {0}, room[20];
    if (rank == 0)
        MPI_Send(values + 2, wrong ? 9 : 8, MPI_INT, 1, 0, WORLD); // here
    if (rank == 1)
        MPI_Recv(room, 20, MPI_INT, 0, 0, WORLD, IGNORE);
}

CASE(global_of_other_type)
{
    static long values[4];
    MPI_Bcast(values, 4, wrong ? MPI_DOUBLE : MPI_LONG, 0, WORLD); // here
}

CASE(member_at_wrong_offset)
{
    struct record {
        int kind;
        double value;
    } record = {0};
    MPI_Datatype type;
    MPI_Type_create_struct(2, (int[]){1, 1},
                           (MPI_Aint[]){0, wrong ? sizeof(int) : offsetof(struct record, value)},
                           (MPI_Datatype[]){MPI_INT, MPI_DOUBLE}, &type);
    MPI_Type_commit(&type);
    MPI_Bcast(&record, 1, type, 0, WORLD); // here
    MPI_Type_free(&type);
}

// Late enough for both sites to be busy ones, and the receiver makes no further call.
CASE(late_mistake_then_abort)
{
    void *value = calloc(1, 4);
    for (int i = 0; i < 100 && rank < 2; i++) {
        MPI_Datatype type = wrong && i == 99 ? MPI_FLOAT : MPI_INT;
        if (rank == 0)
            MPI_Send(value, 1, type, 1, 0, WORLD); // here
        else
            MPI_Recv(value, 1, MPI_INT, 0, 0, WORLD, IGNORE); // here
    }
    if (wrong && rank == 1)
        abort();
    free(value);
}

CASE(repeated_mistake)
{
    void *value = calloc(1, 4);
    MPI_Datatype type = wrong ? MPI_FLOAT : MPI_INT;
    int right = (rank + 1) % size, left = (rank + size - 1) % size;
    for (int i = 0; i < 100; i++)
        MPI_Sendrecv(&i, 1, MPI_INT, right, 0, value, 1, type, left, 0, WORLD, IGNORE); // here
    free(value);
}
