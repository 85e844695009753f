// usage: mpirun -n RANKS ranks WAY STEPS
//
// CUDA with MPI. In the ways that send, only rank 0 uses the card, so that one card is enough.
#include "work.cuh"

#define OMPI_SKIP_MPICXX
#include <mpi.h>

enum { MESSAGE = 1 << 16, STEP_MILLISECONDS = 10 };

static uint32_t each_on_card(int steps)
{
    uint32_t *host = new_items(false), *card = put_on_card(host);
    for (int step = 0; step < steps; step++) {
        launch(card, ITEMS, STEP_MILLISECONDS * ROUNDS_PER_MILLISECOND);
        CHECK(cudaDeviceSynchronize());
        MPI_Barrier(MPI_COMM_WORLD);
    }
    CHECK(cudaMemcpy(host, card, BYTES, cudaMemcpyDeviceToHost));
    return checksum(host, ITEMS);
}

static void produce(const char *way, int steps)
{
    uint32_t *host = new_items(true), *card = put_on_card(host);
    for (int step = 0; step < steps; step++) {
        launch(card, ITEMS, STEP_MILLISECONDS * ROUNDS_PER_MILLISECOND);
        CHECK(cudaMemcpyAsync(host, card, MESSAGE * sizeof *host, cudaMemcpyDeviceToHost));
        if (strcmp(way, "send-early"))
            CHECK(cudaStreamSynchronize(0));
        const uint32_t *buffer = strcmp(way, "send-device-pointer") ? host : card;
        MPI_Send(buffer, MESSAGE, MPI_UINT32_T, 1, 0, MPI_COMM_WORLD); // here
        CHECK(cudaStreamSynchronize(0));
    }
}

// It has as much to do as the producer, so that neither waits long for the other.
static uint32_t consume(int steps)
{
    static uint32_t message[MESSAGE];
    uint32_t sum = 0;
    for (int step = 0; step < steps; step++) {
        for (double end = now() + STEP_MILLISECONDS * 1e-3; now() < end;)
            work_on_host(1000);
        MPI_Recv(message, MESSAGE, MPI_UINT32_T, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        sum += checksum(message, MESSAGE);
    }
    return sum;
}

int main(int argc, char **argv)
{
    int rank, size;
    if (argc != 3) {
        fputs("usage: ranks card|send|send-early|send-device-pointer STEPS\n", stderr);
        return 2;
    }
    const char *way = argv[1];
    const int steps = atoi(argv[2]);
    // A context takes a while to make, which should not look like a slow rank.
    const char *world_rank = getenv("OMPI_COMM_WORLD_RANK");
    if (!strncmp(way, "send", 4) && world_rank && !atoi(world_rank))
        CHECK(cudaFree(NULL));
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const double start = now();
    uint32_t result = 0;
    if (!strcmp(way, "card"))
        result = each_on_card(steps);
    else if (rank == 0)
        produce(way, steps);
    else
        result = consume(steps);
    if (rank == size - 1)
        print_outcome(result, start);
    return MPI_Finalize();
}
