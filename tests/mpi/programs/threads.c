#include "cases.h"

#include <pthread.h>

enum { THREADS = 3 };

static void in_threads(void *(*run)(void *), void *arguments[THREADS])
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, run, arguments[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void *sum_in_threads(void *comm)
{
    int sum;
    // Rank 0's threads all wait for the other ranks, so they surely overlap.
    if (rank)
        usleep(500000);
    MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, *(MPI_Comm *)comm); // here
    return NULL;
}

CASE(sum_in_threads_case)
{
    MPI_Comm comms[THREADS];
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(WORLD, &comms[i]);
    in_threads(sum_in_threads, (void *[]){&comms[0], &comms[!wrong], &comms[2 * !wrong]});
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_free(&comms[i]);
}

CASE(dup_in_openmp)
{
    MPI_Comm parents[2];
    MPI_Comm_dup(WORLD, &parents[0]);
    MPI_Comm_dup(WORLD, &parents[1]);
#pragma omp parallel for num_threads(2)
    for (int i = 0; i < 2; i++) {
        MPI_Comm own;
        if (rank)
            sleep(1);
        if (rank && wrong) // the library might hang with one thread out of sight
            MPI_Abort(WORLD, 3);
        MPI_Comm_dup(parents[wrong ? 0 : i], &own); // here
        MPI_Comm_free(&own);
    }
    MPI_Comm_free(&parents[0]);
    MPI_Comm_free(&parents[1]);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;

static void *take_turns(void *turn)
{
    for (int i = 0; i < THREADS; i++) {
        pthread_mutex_lock(&mutex);
        if (turn ? i == *(int *)turn : i == 0)
            MPI_Barrier(WORLD); // here
        pthread_mutex_unlock(&mutex);
        if (turn)
            pthread_barrier_wait(&barrier);
    }
    return NULL;
}

CASE(take_turns_case)
{
    pthread_barrier_init(&barrier, NULL, THREADS);
    in_threads(take_turns,
               wrong ? (void *[THREADS]){0} : (void *[]){&(int){0}, &(int){1}, &(int){2}});
}

static _Atomic int whose_turn;

static void *reduce_in_turn(void *number)
{
    int own = *(int *)number;
    while (whose_turn != (rank ? own : THREADS - 1 - own))
        usleep(1000);
    MPI_Allreduce(MPI_IN_PLACE, &(int){1}, 1, MPI_INT, own ? MPI_SUM : MPI_MAX, WORLD); // here
    whose_turn++;
    return NULL;
}

CASE(reduce_in_turn_case)
{
    if (wrong)
        in_threads(reduce_in_turn, (void *[]){&(int){0}, &(int){1}, &(int){2}});
}

static void *call_from_worker(void *unused)
{
    MPI_Barrier(WORLD); // here
    return unused;
}

CASE(call_from_worker_case)
{
    pthread_t thread;
    pthread_create(&thread, NULL, call_from_worker, NULL);
    pthread_join(thread, NULL);
}

static void *wait_in_threads(void *request)
{
    if (request)
        MPI_Wait(request, IGNORE); // here
    return NULL;
}

CASE(wait_in_threads_case)
{
    int value;
    MPI_Request request;
    if (rank == 1) {
        sleep(1);
        if (wrong) // one of the two waits might never return
            MPI_Abort(WORLD, 3);
        MPI_Send(&rank, 1, MPI_INT, 0, 0, WORLD);
    } else if (rank == 0) {
        MPI_Irecv(&value, 1, MPI_INT, 1, 0, WORLD, &request);
        in_threads(wait_in_threads, (void *[]){&request, wrong ? &request : NULL, NULL});
    }
}

static void *send_late(void *is_idle)
{
    if (is_idle)
        return NULL;
    sleep(4);
    MPI_Send(&rank, 1, MPI_INT, (rank + 1) % size, 0, WORLD);
    return NULL;
}

// Every rank's main thread waits for another rank, and only a second thread says if that is a
// cycle.
CASE(released_by_thread)
{
    int value;
    pthread_t thread;
    pthread_create(&thread, NULL, send_late, wrong ? &value : NULL);
    MPI_Recv(&value, 1, MPI_INT, (rank + size - 1) % size, 0, WORLD, IGNORE); // here
    pthread_join(thread, NULL);
}

static void *chatter(void *seed)
{
    for (int i = 0; i < 50; i++) {
        int sent[2] = {i, *(int *)seed}, received[2];
        MPI_Request requests[2];
        MPI_Irecv(received, 2, MPI_INT, (rank + size - 1) % size, 0, WORLD, &requests[0]);
        MPI_Isend(sent, 1 + i % 2, MPI_INT, (rank + 1) % size, 0, WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    return NULL;
}

CASE(threads_share_a_tag)
{
    in_threads(chatter, (void *[]){&(int){1}, &(int){2}, &(int){3}});
}
