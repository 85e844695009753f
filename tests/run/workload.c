// Does a fixed amount of work on each thread: workload THREADS SECONDS_OF_CPU
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#ifdef USES_MPI
#include <mpi.h>
#endif

enum { MOST_THREADS = 64, STEPS = 20 };

static double cpu_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void *work(void *seconds)
{
    for (double end = cpu_clock() + *(double *)seconds; cpu_clock() < end;)
        for (volatile int i = 0; i < 10000; i++)
            continue;
    return NULL;
}

int main(int count, char **words)
{
    const int threads = atoi(words[1]);
    double seconds = atof(words[2]);
    pthread_t others[MOST_THREADS];
    (void)count;
#ifdef USES_MPI
    MPI_Init(&count, &words);
    seconds /= STEPS;
    for (int step = 0; step < STEPS; step++) {
        work(&seconds);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
#endif
    for (int i = 1; i < threads; i++)
        pthread_create(&others[i], NULL, work, &seconds);
    work(&seconds);
    for (int i = 1; i < threads; i++)
        pthread_join(others[i], NULL);
}
