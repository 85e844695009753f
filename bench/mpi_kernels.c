// usage: mpi_kernels KERNEL ROUNDS
// Prints the seconds that one round takes, and the largest peak memory of a rank in kB.
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { MEBIBYTE = 1 << 20, FACES = 6, FACE = 512, EDGE = 512, THREADS = 4, BATCHES = 10 };

static int rank;
static double *data, *more_data;
static MPI_Datatype column;
static MPI_Comm own_comms[THREADS];

static void bounce(int count, MPI_Datatype type, long rounds)
{
    for (long i = 0; i < rounds; i++) {
        if (rank == 0)
            MPI_Send(data, count, type, 1, 0, MPI_COMM_WORLD);
        MPI_Recv(data, count, type, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank == 1)
            MPI_Send(data, count, type, 0, 0, MPI_COMM_WORLD);
    }
}

static void small(long rounds)
{
    bounce(1, MPI_DOUBLE, rounds);
}

static void large(long rounds)
{
    bounce(MEBIBYTE / sizeof *data, MPI_DOUBLE, rounds);
}

static void derived(long rounds)
{
    bounce(1, column, rounds);
}

static void allreduce(long rounds)
{
    for (long i = 0; i < rounds; i++)
        MPI_Allreduce(data, more_data, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void halo(long rounds)
{
    MPI_Request requests[2 * FACES];
    for (long i = 0; i < rounds; i++) {
        for (int face = 0; face < FACES; face++)
            MPI_Irecv(more_data + face * FACE, FACE, MPI_DOUBLE, !rank, face, MPI_COMM_WORLD,
                      &requests[face]);
        for (int face = 0; face < FACES; face++)
            MPI_Isend(data + face * FACE, FACE, MPI_DOUBLE, !rank, face, MPI_COMM_WORLD,
                      &requests[FACES + face]);
        MPI_Waitall(2 * FACES, requests, MPI_STATUSES_IGNORE);
    }
}

struct share {
    long rounds;
    MPI_Comm comm;
};

// Windows of messages, so that threads which share a core need not take turns for each.
static void *stream(void *context)
{
    enum { WINDOW = 64 };
    const struct share *share = context;
    double values[WINDOW] = {0};
    MPI_Request requests[WINDOW];
    for (long done = 0; done < share->rounds; done += WINDOW) {
        for (int i = 0; i < WINDOW; i++) {
            if (rank == 0)
                MPI_Isend(&values[i], 1, MPI_DOUBLE, 1, 0, share->comm, &requests[i]);
            else
                MPI_Irecv(&values[i], 1, MPI_DOUBLE, 0, 0, share->comm, &requests[i]);
        }
        MPI_Waitall(WINDOW, requests, MPI_STATUSES_IGNORE);
    }
    return NULL;
}

static void threads(long rounds)
{
    pthread_t ids[THREADS];
    struct share shares[THREADS];
    for (int i = 0; i < THREADS; i++) {
        shares[i] = (struct share){rounds / THREADS, own_comms[i]};
        pthread_create(&ids[i], NULL, stream, &shares[i]);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(ids[i], NULL);
}

static const struct kernel {
    const char *name;
    void (*run)(long rounds);
} kernels[] = {{"small", small},
               {"large", large},
               {"derived", derived},
               {"allreduce", allreduce},
               {"halo", halo},
               {"threads", threads},
               {0}};

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// The median of some batches, after one to warm up.
static double time_round(const struct kernel *kernel, long rounds)
{
    double seconds[BATCHES + 1];
    for (int i = 0; i <= BATCHES; i++) {
        MPI_Barrier(MPI_COMM_WORLD);
        double start = MPI_Wtime();
        kernel->run(rounds / BATCHES);
        MPI_Barrier(MPI_COMM_WORLD);
        seconds[i] = (MPI_Wtime() - start) / (double)(rounds / BATCHES);
    }
    qsort(seconds + 1, BATCHES, sizeof *seconds, by_value);
    return seconds[1 + BATCHES / 2];
}

int main(int argc, char **argv)
{
    const struct kernel *kernel = kernels;
    while (argc == 3 && kernel->name && strcmp(kernel->name, argv[1]))
        kernel++;
    if (argc != 3 || !kernel->name || atol(argv[2]) < BATCHES) {
        fputs("usage: mpi_kernels KERNEL ROUNDS\n", stderr);
        return 2;
    }
    int provided;
    MPI_Init_thread(&argc, &argv, kernel->run == threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                    &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    data = malloc(EDGE * EDGE * sizeof *data);
    more_data = calloc(FACES * FACE, sizeof *data);
    for (int i = 0; i < EDGE * EDGE; i++)
        data[i] = i;
    MPI_Type_vector(EDGE, 1, EDGE - 1, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &own_comms[i]);

    double seconds = time_round(kernel, atol(argv[2]));
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    MPI_Allreduce(MPI_IN_PLACE, &usage.ru_maxrss, 1, MPI_LONG, MPI_MAX, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%g %ld\n", seconds, usage.ru_maxrss);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_free(&own_comms[i]);
    MPI_Type_free(&column);
    MPI_Finalize();
}
