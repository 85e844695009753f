// Legal but confusing use of requests. Most are of small sends, to which MPI gives one handle.
#include "cases.h"

#include <pthread.h>

enum { SLOTS = 150, STEPS = 4000, FEW = 6, THREADS = 3 };

struct shuffler {
    unsigned seed;
    MPI_Comm comm;
    int values[SLOTS];
    MPI_Request requests[SLOTS], variable;
};

static int pick(struct shuffler *self, int count)
{
    return rand_r(&self->seed) % count;
}

static void post(struct shuffler *self, int slot)
{
    int received;
    MPI_Request receive, *made = pick(self, 3) ? &self->requests[slot] : &self->variable;
    MPI_Irecv(&received, 1, MPI_INT, rank, 0, self->comm, &receive);
    MPI_Isend(&self->values[slot], 1, MPI_INT, rank, 0, self->comm, made);
    self->requests[slot] = *made;
    MPI_Wait(&receive, IGNORE);
    EXPECT(received == self->values[slot]);
}

static void complete_some(struct shuffler *self, int first, int count)
{
    MPI_Request *requests = &self->requests[first];
    int done, indexes[SLOTS];
    switch (pick(self, 6)) {
    case 0:
        MPI_Wait(requests, IGNORE);
        break;
    case 1:
        self->variable = *requests;
        MPI_Test(&self->variable, &done, IGNORE);
        *requests = self->variable;
        break;
    case 2:
        MPI_Waitany(count, requests, indexes, IGNORE);
        break;
    case 3:
        MPI_Testsome(count, requests, &done, indexes, MPI_STATUSES_IGNORE);
        break;
    case 4:
        MPI_Testall(count, requests, &done, MPI_STATUSES_IGNORE);
        break;
    default:
        MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    }
}

static void *shuffle(void *context)
{
    struct shuffler *self = context;
    for (int i = 0; i < SLOTS; i++)
        self->requests[i] = MPI_REQUEST_NULL;
    for (int step = 0; step < STEPS; step++) {
        // The number of pending requests rises and falls.
        const bool is_filling = step / 400 % 2 == 0;
        const int slot = pick(self, SLOTS - FEW);
        if (pick(self, 10) >= (is_filling ? 9 : 3))
            complete_some(self, slot, 1 + pick(self, FEW));
        else if (self->requests[slot] == MPI_REQUEST_NULL)
            post(self, slot);
        for (int i = 0; i < SLOTS; i++)
            self->values[i] += self->requests[i] == MPI_REQUEST_NULL;
    }
    MPI_Waitall(SLOTS, self->requests, MPI_STATUSES_IGNORE);
    return NULL;
}

CASE(requests_shuffled)
{
    struct shuffler shuffler = {rank + 1, WORLD};
    shuffle(&shuffler);
}

CASE(requests_shuffled_in_threads)
{
    pthread_t threads[THREADS];
    struct shuffler shufflers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        shufflers[i] = (struct shuffler){rank * THREADS + i};
        MPI_Comm_dup(WORLD, &shufflers[i].comm);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, shuffle, &shufflers[i]);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        MPI_Comm_free(&shufflers[i].comm);
    }
}

CASE(request_variable_reused_among_many)
{
    enum { SENDS = 200 };
    int values[SENDS] = {0};
    MPI_Request requests[SENDS], variable;
    for (int i = 0; rank == 0 && i < SENDS; i++) {
        const bool is_at_an_end = i == 0 || i == SENDS - 1;
        MPI_Isend(&values[i], 1, MPI_INT, 1, 0, WORLD, is_at_an_end ? &variable : &requests[i]);
        if (i == 0)
            requests[0] = variable;
        // The receiver keeps up, so that no send has to queue.
        MPI_Recv(NULL, 0, MPI_INT, 1, 1, WORLD, IGNORE);
    }
    for (int i = 0; rank == 1 && i < SENDS; i++) {
        MPI_Recv(&values[i], 1, MPI_INT, 0, 0, WORLD, IGNORE);
        MPI_Send(NULL, 0, MPI_INT, 0, 1, WORLD);
    }
    if (rank == 0) {
        MPI_Wait(&variable, IGNORE);
        values[SENDS - 1] = 1;
        MPI_Waitall(SENDS - 1, requests, MPI_STATUSES_IGNORE);
    }
}

CASE(requests_swapped)
{
    int values[2] = {0}, received[2];
    MPI_Request sends[2], receives[2];
    for (int i = 0; i < 2; i++) {
        MPI_Irecv(&received[i], 1, MPI_INT, rank, 0, WORLD, &receives[i]);
        MPI_Isend(&values[i], 1, MPI_INT, rank, 0, WORLD, &sends[i]);
    }
    const MPI_Request first = sends[0];
    sends[0] = sends[1];
    sends[1] = first;
    MPI_Wait(&sends[0], IGNORE);
    values[1] = 1;
    MPI_Wait(&sends[1], IGNORE);
    MPI_Waitall(2, receives, MPI_STATUSES_IGNORE);
}
