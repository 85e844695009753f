// Correct programs that a careless checker would object to.
#include "cases.h"

#define NEXT ((rank + 1) % size)
#define PREVIOUS ((rank + size - 1) % size)

// More messages than a ring holds, of changing types, completed in the opposite order.
CASE(completed_backwards)
{
    enum { COUNT = 600 };
    static union {
        int whole;
        float real;
    } sent[COUNT], received[COUNT];
    static MPI_Request sends[COUNT], receives[COUNT];
    for (int i = 0; i < COUNT; i++) {
        sent[i].whole = i;
        MPI_Isend(&sent[i], 1, i % 3 ? MPI_INT : MPI_FLOAT, NEXT, i % 2, WORLD, &sends[i]);
    }
    MPI_Barrier(WORLD);
    for (int i = 0; i < COUNT; i++)
        MPI_Irecv(&received[i], 1, i % 3 ? MPI_INT : MPI_FLOAT, i % 5 ? PREVIOUS : MPI_ANY_SOURCE,
                  i % 7 ? i % 2 : MPI_ANY_TAG, WORLD, &receives[i]);
    for (int i = COUNT; i--;) {
        MPI_Wait(&receives[i], IGNORE);
        EXPECT(received[i].whole == i);
    }
    MPI_Waitall(COUNT, sends, MPI_STATUSES_IGNORE);
}

// Sends that end at once all get the same handle.
CASE(requests_shuffled)
{
    int sent[2] = {1, 2}, received[2];
    MPI_Request receives[2], sends[2], request;
    for (int i = 0; i < 2; i++) {
        MPI_Irecv(&received[i], 1, MPI_INT, PREVIOUS, i, WORLD, &receives[i]);
        MPI_Isend(&sent[i], 1, MPI_INT, NEXT, i, WORLD, &request);
        sends[i] = request;
    }
    for (int i = 2; i--;) {
        MPI_Wait(&sends[i], IGNORE);
        sent[i] = 0;
    }
    for (int done = 0, count, indexes[2]; done < 2; done += count)
        MPI_Waitsome(2, receives, &count, indexes, MPI_STATUSES_IGNORE);
}

// Each layout holds 3000 doubles, and each is received as every other.
CASE(layouts_differ)
{
    enum { COUNT = 3000, KINDS = 5 };
    double *sent = malloc(4 * COUNT * sizeof *sent), *received = calloc(4 * COUNT, sizeof *sent);
    MPI_Datatype types[KINDS], spaced;
    for (int i = 0; i < 4 * COUNT; i++)
        sent[i] = i;
    MPI_Type_contiguous(COUNT, MPI_DOUBLE, &types[0]);
    MPI_Type_vector(COUNT, 1, 3, MPI_DOUBLE, &types[1]);
    MPI_Type_indexed(2, (int[]){1000, 2000}, (int[]){2000, 0}, MPI_DOUBLE, &types[2]);
    MPI_Type_create_subarray(3, (int[]){20, 20, 30}, (int[]){10, 15, 20}, (int[]){3, 2, 1},
                             MPI_ORDER_FORTRAN, MPI_DOUBLE, &types[3]);
    MPI_Type_create_resized(MPI_DOUBLE, 0, 16, &spaced);
    MPI_Type_vector(COUNT / 3, 3, 4, spaced, &types[4]);
    MPI_Type_free(&spaced);
    for (int i = 0; i < KINDS; i++)
        MPI_Type_commit(&types[i]);
    for (int i = 0; i < KINDS * KINDS; i++)
        MPI_Sendrecv(sent, 1, types[i / KINDS], NEXT, 0, received, 1, types[i % KINDS], PREVIOUS, 0,
                     WORLD, IGNORE);
    MPI_Sendrecv(sent, 1234, MPI_DOUBLE, NEXT, 0, received, 1, types[3], PREVIOUS, 0, WORLD,
                 IGNORE);
    for (int i = 0; i < KINDS; i++)
        MPI_Type_free(&types[i]);
    free(sent);
    free(received);
}

CASE(packed_and_partial)
{
    struct {
        double value;
        int index;
    } pairs[2] = {{1, 2}, {3, 4}}, received[3];
    char packed[64];
    int position = 0;
    MPI_Pack(pairs, 2, MPI_DOUBLE_INT, packed, sizeof packed, &position, WORLD);
    MPI_Sendrecv(packed, position, MPI_PACKED, NEXT, 0, received, 3, MPI_DOUBLE_INT, PREVIOUS, 0,
                 WORLD, IGNORE);
    EXPECT(received[1].index == 4);
    MPI_Sendrecv(pairs, 1, MPI_DOUBLE_INT, NEXT, 0, received, 3, MPI_DOUBLE_INT, PREVIOUS, 0, WORLD,
                 IGNORE);
}

CASE(probed_and_cancelled)
{
    int whole = 1, cancelled;
    double real = 2;
    MPI_Request requests[2];
    MPI_Message message;
    MPI_Status status;
    MPI_Irecv(&whole, 1, MPI_INT, PREVIOUS, 0, WORLD, requests);
    MPI_Cancel(requests);
    MPI_Wait(requests, &status);
    MPI_Test_cancelled(&status, &cancelled);
    EXPECT(cancelled);
    MPI_Barrier(WORLD);
    MPI_Isend(&whole, 1, MPI_INT, NEXT, 0, WORLD, &requests[0]);
    MPI_Isend(&real, 1, MPI_DOUBLE, NEXT, 0, WORLD, &requests[1]);
    MPI_Mprobe(PREVIOUS, 0, WORLD, &message, IGNORE);
    MPI_Recv(&(double){0}, 1, MPI_DOUBLE, PREVIOUS, 0, WORLD, IGNORE);
    MPI_Mrecv(&cancelled, 1, MPI_INT, &message, IGNORE);
    for (int is_done = false; !is_done;)
        MPI_Request_get_status(requests[0], &is_done, IGNORE);
    whole = 0;
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

CASE(buffered_exchange)
{
    char room[256 + MPI_BSEND_OVERHEAD];
    int value;
    MPI_Buffer_attach(room, sizeof room);
    MPI_Bsend(&rank, 1, MPI_INT, NEXT, 0, WORLD);
    MPI_Recv(&value, 1, MPI_INT, PREVIOUS, 0, WORLD, IGNORE);
    MPI_Buffer_detach(&(void *){0}, &value);
}

// No MPI would make a broadcast of nothing wait.
CASE(token_across_empty_broadcast)
{
    if (rank == 0)
        MPI_Send(NULL, 0, MPI_BYTE, 1, 0, WORLD);
    MPI_Bcast(NULL, 0, MPI_BYTE, 0, WORLD);
    if (rank == 1)
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, WORLD, IGNORE);
}

CASE(intercommunicators)
{
    int side = rank % 2, own_rank, value = rank;
    MPI_Comm half, bridge, part, merged;
    MPI_Comm_split(WORLD, side, 0, &half);
    MPI_Comm_rank(half, &own_rank);
    MPI_Intercomm_create(half, 0, WORLD, !side, 5, &bridge);
    MPI_Comm_split(bridge, 0, -rank, &part);
    MPI_Bcast(&value, 1, MPI_INT, side ? 0 : own_rank ? MPI_PROC_NULL : MPI_ROOT, bridge);
    if (!own_rank)
        MPI_Sendrecv_replace(&value, 1, MPI_INT, 0, 0, 0, 0, bridge, IGNORE);
    MPI_Intercomm_merge(part, side, &merged);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, merged);
    MPI_Comm *comms[] = {&half, &bridge, &part, &merged};
    for (int i = 0; i < 4; i++)
        MPI_Comm_free(comms[i]);
}

// Only the two leaders meet under the tag.
CASE(bridge_with_the_tag_on_its_leaders)
{
    int side = rank % 2, own_rank, others, value = 1;
    MPI_Comm half, bridge;
    MPI_Comm_split(WORLD, side, 0, &half);
    MPI_Comm_rank(half, &own_rank);
    MPI_Intercomm_create(half, 0, own_rank ? MPI_COMM_NULL : WORLD, !side, own_rank ? 0 : 5,
                         &bridge);
    MPI_Comm_remote_size(bridge, &others);
    if (!side)
        MPI_Send(&value, 1, MPI_INT, 0, 0, bridge);
    for (int other = 0; rank == 1 && other < others; other++)
        MPI_Recv(&value, 1, MPI_INT, other, 0, bridge, IGNORE);
    MPI_Comm_free(&bridge);
    MPI_Comm_free(&half);
}

// The usual way to collect the tiles of a matrix. Elements between the displacements would overlap.
CASE(tiles_gathered_by_displacement)
{
    double matrix[4][8], tile[8] = {0};
    struct {
        double time;
        int values[4];
    } record;
    const int ones[] = {1, 1, 1, 1};
    MPI_Datatype rows, movable;
    MPI_Type_vector(2, 4, 8, MPI_DOUBLE, &rows);
    MPI_Type_create_resized(rows, 0, sizeof(double), &movable);
    MPI_Type_commit(&movable);
    MPI_Gatherv(tile, 8, MPI_DOUBLE, matrix, ones, (int[]){0, 4, 16, 20}, movable, 0, WORLD);
    MPI_Allgatherv(&rank, 1, MPI_INT, &record, ones, (int[]){2, 3, 4, 5}, MPI_INT, WORLD);
    EXPECT(record.values[1] == 1);
    MPI_Type_free(&movable);
    MPI_Type_free(&rows);
}

// Once MPI has said that they are complete, their buffers are free.
CASE(requests_asked_about_together)
{
#if MPI_VERSION * 10 + MPI_SUBVERSION >= 41
    int sent = rank, received;
    MPI_Request requests[2];
    MPI_Irecv(&received, 1, MPI_INT, (rank + 1) % size, 0, WORLD, &requests[0]);
    MPI_Issend(&sent, 1, MPI_INT, (rank + size - 1) % size, 0, WORLD, &requests[1]);
    for (int are_done = false; !are_done;)
        MPI_Request_get_status_all(2, requests, &are_done, MPI_STATUSES_IGNORE);
    sent = received = -1;
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
#endif
}

// A persistent request gets its buffer only when it is started.
CASE(persistent_prepared_early)
{
    int value = 0, total;
    MPI_Request first, later[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Irecv(&value, 1, MPI_INT, PREVIOUS, 0, WORLD, &first);
    MPI_Send_init(&value, 1, MPI_INT, NEXT, 1, WORLD, &later[0]);
#if MPI_VERSION >= 4
    MPI_Bcast_init(&value, 1, MPI_INT, 0, WORLD, MPI_INFO_NULL, &later[1]);
#endif
    MPI_Send(&rank, 1, MPI_INT, NEXT, 0, WORLD);
    MPI_Wait(&first, IGNORE);
    MPI_Irecv(&total, 1, MPI_INT, PREVIOUS, 1, WORLD, &first);
    for (int i = 0; i < 2 && later[i] != MPI_REQUEST_NULL; i++) {
        MPI_Start(&later[i]);
        MPI_Wait(&later[i], IGNORE);
        MPI_Request_free(&later[i]);
    }
    MPI_Wait(&first, IGNORE);
    EXPECT(total == (PREVIOUS + size - 1) % size);
}

// What only the root needs may be anything elsewhere.
CASE(insignificant_arguments)
{
    int all[8] = {0}, own = 0;
    MPI_Gather(rank ? &own : MPI_IN_PLACE, 1, rank ? MPI_INT : MPI_DATATYPE_NULL, rank ? NULL : all,
               rank ? 0 : 1, rank ? MPI_DATATYPE_NULL : MPI_INT, 0, WORLD);
    MPI_Reduce(&own, rank ? &own : all, 1, MPI_INT, MPI_SUM, 0, WORLD);
    MPI_Bcast(NULL, 0, rank ? MPI_INT : MPI_DOUBLE, 0, WORLD);
}

static int free_inner(MPI_Comm comm, int key, void *inner, void *extra)
{
    (void)comm, (void)key, (void)extra;
    MPI_Sendrecv_replace(&key, 1, MPI_INT, NEXT, 0, PREVIOUS, 0, *(MPI_Comm *)inner, IGNORE);
    return MPI_Comm_free(inner);
}

// As libraries do: the communicator is used and freed from inside MPI_Finalize.
CASE(freed_by_callback)
{
    static MPI_Comm inner;
    int key;
    MPI_Comm_dup(WORLD, &inner);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_inner, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, &inner);
    MPI_Comm_free_keyval(&key);
}

CASE(handler_is_unchanged)
{
    MPI_Errhandler handler;
    MPI_Comm_get_errhandler(WORLD, &handler);
    EXPECT(handler == MPI_ERRORS_ARE_FATAL);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Errhandler_free(&handler);
}

CASE(writes_a_file)
{
    MPI_File file;
    MPI_Request request;
    MPI_File_open(WORLD, "scratch", MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE,
                  MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, rank * sizeof rank, &rank, 1, MPI_INT, IGNORE);
    MPI_File_iwrite_at(file, 64 + rank * sizeof rank, &rank, 1, MPI_INT, &request);
    MPI_Wait(&request, IGNORE);
    MPI_File_close(&file);
}

CASE(writes_to_its_streams)
{
    if (rank != size - 1)
        return;
    for (int i = 0; i < 300; i++)
        fprintf(stderr, "line %d @jobdoctor\n", i);
    fputs("no newline @", stderr);
}
