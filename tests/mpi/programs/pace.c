// Jobs that lose time, and designs that only look as if they did. Work is sleep, which lasts as
// long on a loaded machine.
#include "cases.h"

#include <signal.h>

enum { STEPS = 10, MILLISECOND = 1000 };

static void work(int milliseconds)
{
    usleep((useconds_t)(milliseconds * MILLISECOND));
}

static void step_together(bool is_slow)
{
    for (int step = 0, sum; step < STEPS; step++) {
        work(is_slow ? 120 : 20);
        MPI_Allreduce(&step, &sum, 1, MPI_INT, MPI_SUM, WORLD); // here
    }
}

CASE(uneven_work)
{
    step_together(!wrong || rank == 1);
}

CASE(slow_host)
{
    char host[64];
    gethostname(host, sizeof host);
    step_together(!strcmp(host, "n2"));
}

CASE(slow_in_turn)
{
    for (int step = 0; step < STEPS; step++) {
        work(step % size == rank ? 120 : 10);
        MPI_Barrier(WORLD);
    }
}

CASE(collector)
{
    for (int step = 0, result; step < STEPS; step++) {
        for (int from = 1; rank == 0 && from < size; from++)
            MPI_Recv(&result, 1, MPI_INT, from, 0, WORLD, IGNORE);
        if (rank) {
            work(100);
            MPI_Send(&step, 1, MPI_INT, 0, 0, WORLD);
        }
        MPI_Barrier(WORLD);
    }
}

CASE(pipeline)
{
    for (int step = 0, item = 0; step < STEPS; step++) {
        MPI_Recv(&item, 1, MPI_INT, rank ? rank - 1 : MPI_PROC_NULL, 0, WORLD, IGNORE);
        work(rank == 1 ? 100 : 20);
        MPI_Send(&item, 1, MPI_INT, rank + 1 < size ? rank + 1 : MPI_PROC_NULL, 0, WORLD);
    }
}

enum habit { ONLY_WAITS, POLLS, SENDS_LATE };

// Meant for a link on which an exchange takes about as long as the work.
static void exchange(enum habit habit, bool data_changes)
{
    enum { BYTES = 4 << 20, WORK = 250, ROUNDS = 4 };
    static char sent[BYTES], received[BYTES];
    MPI_Request requests[2];
    const double start = MPI_Wtime();
    for (int round = 1, is_done; round <= ROUNDS; round++) {
        memset(sent, data_changes ? round : 0, BYTES);
        MPI_Barrier(WORLD);
        MPI_Irecv(received, BYTES, MPI_CHAR, !rank, 0, WORLD, &requests[0]); // here
        if (habit == SENDS_LATE)
            work(WORK);
        MPI_Isend(sent, BYTES, MPI_CHAR, !rank, 0, WORLD, &requests[1]);
        if (habit == ONLY_WAITS)
            work(WORK);
        for (int slice = 0; habit == POLLS && slice < WORK; slice++) {
            work(1);
            MPI_Testall(2, requests, &is_done, MPI_STATUSES_IGNORE);
        }
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); // here
        EXPECT(received[BYTES - 1] == sent[0]);
    }
    if (!rank)
        printf("%.2f s\n", MPI_Wtime() - start);
}

CASE(standstill)
{
    exchange(wrong ? ONLY_WAITS : POLLS, true);
}

CASE(standstill_of_zeros)
{
    exchange(wrong ? ONLY_WAITS : POLLS, false);
}

CASE(late_sender)
{
    exchange(SENDS_LATE, true);
}

CASE(killed_while_awaited)
{
    MPI_File file;
    MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    if (rank) {
        work(700);
        raise(SIGKILL);
    }
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
}
