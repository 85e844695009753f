// Threads that use every part of the checker at once, each on a communicator of its own.
#include "cases.h"

#include <pthread.h>

enum { THREADS = 3, ROUNDS = 4, LARGE = 100000 };

static void exchange(MPI_Comm comm, int *sent, int *received, int count)
{
    const int peer = size - 1 - rank;
    MPI_Request requests[2];
    MPI_Message message;
    MPI_Datatype pairs;
    MPI_Type_vector(2, 1, 2, MPI_INT, &pairs);
    MPI_Type_commit(&pairs);
    MPI_Sendrecv(sent, 1, pairs, peer, 0, received, 1, pairs, MPI_ANY_SOURCE, 0, comm, IGNORE);
    MPI_Type_free(&pairs);

    MPI_Recv_init(received, count, MPI_INT, peer, 1, comm, &requests[0]);
    MPI_Send_init(sent, count, MPI_INT, peer, 1, comm, &requests[1]);
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);

    MPI_Isend(sent, count, MPI_INT, peer, 2, comm, requests);
    MPI_Mprobe(peer, 2, comm, &message, IGNORE);
    MPI_Mrecv(received, count, MPI_INT, &message, IGNORE);
    MPI_Wait(requests, IGNORE);
}

static void *work(void *parent)
{
    for (int round = 0; round < ROUNDS; round++) {
        const int count = round % 2 ? LARGE : 4;
        int *sent = calloc(count, sizeof *sent), *received = calloc(count, sizeof *received);
        MPI_Comm comm;
        MPI_Request request;
        MPI_Comm_dup(*(MPI_Comm *)parent, &comm);
        exchange(comm, sent, received, count);
        MPI_Iallreduce(sent, received, 4, MPI_INT, MPI_SUM, comm, &request);
        for (int is_done = 0; !is_done; usleep(100))
            MPI_Test(&request, &is_done, IGNORE);
        MPI_Bcast(sent, count, MPI_INT, 0, comm);
        MPI_Comm_free(&comm);
        free(sent);
        free(received);
    }
    return NULL;
}

CASE(busy_threads)
{
    pthread_t threads[THREADS];
    MPI_Comm parents[THREADS];
    for (int i = 0; i < THREADS; i++) {
        MPI_Comm_dup(WORLD, &parents[i]);
        pthread_create(&threads[i], NULL, work, &parents[i]);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        MPI_Comm_free(&parents[i]);
    }
}

static void *use_window(void *window)
{
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Win_fence(0, *(MPI_Win *)window);
        MPI_Put(&rank, 1, MPI_INT, size - 1 - rank, 0, 1, MPI_INT, *(MPI_Win *)window);
        MPI_Win_fence(0, *(MPI_Win *)window);
    }
    return NULL;
}

CASE(busy_windows)
{
    pthread_t threads[THREADS];
    MPI_Win windows[THREADS];
    int *memory[THREADS];
    for (int i = 0; i < THREADS; i++) {
        memory[i] = calloc(1, sizeof(int));
        MPI_Win_create(memory[i], sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &windows[i]);
        pthread_create(&threads[i], NULL, use_window, &windows[i]);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        MPI_Win_free(&windows[i]);
        free(memory[i]);
    }
}

static void *ask_for_rank(void *unused)
{
    for (int own, i = 0; i < 1000; i++)
        MPI_Comm_rank(WORLD, &own);
    return unused;
}

// Below MPI_THREAD_MULTIPLE, the checker takes no lock until a second thread comes.
CASE(query_from_worker)
{
    pthread_t thread;
    pthread_create(&thread, NULL, ask_for_rank, NULL);
    for (int i = 0; i < 20; i++)
        ask_for_rank(NULL);
    pthread_join(thread, NULL);
}

static bool has_counted;

static void *count_up(void *counter)
{
    ++*(volatile int *)counter;
    __atomic_store_n(&has_counted, true, __ATOMIC_RELAXED);
    return NULL;
}

// Shows that the sanitizer is at work.
CASE(plain_race)
{
    static int counter;
    pthread_t thread;
    pthread_create(&thread, NULL, count_up, &counter);
    while (!__atomic_load_n(&has_counted, __ATOMIC_RELAXED))
        usleep(1000);
    count_up(&counter);
    pthread_join(thread, NULL);
}
