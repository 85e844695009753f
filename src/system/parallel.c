#include "system/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

// A thread takes as long to start as several small pieces take to do.
enum { MOST_HELPERS = 3, PIECES_PER_THREAD = 16 };

struct queue {
    atomic_size_t next;
    size_t count;
    void (*work)(void *context, size_t index);
    void *context;
};

static void *work_through(void *argument)
{
    struct queue *queue = argument;
    for (size_t index; (index = queue->next++) < queue->count;)
        queue->work(queue->context, index);
    return NULL;
}

void parallel_for(size_t count, void (*work)(void *context, size_t index), void *context)
{
    struct queue queue = {0, count, work, context};
    pthread_t helpers[MOST_HELPERS];
    size_t wanted = count / PIECES_PER_THREAD, started = 0;
    cpu_set_t others;
    if (wanted > 1 && sched_getaffinity(0, sizeof others, &others) == 0) {
        // Left to itself, the scheduler queues a new thread behind this one for milliseconds.
        pthread_attr_t placement;
        CPU_CLR(sched_getcpu(), &others);
        pthread_attr_init(&placement);
        pthread_attr_setaffinity_np(&placement, sizeof others, &others);
        while (started < MOST_HELPERS && started + 1 < wanted &&
               (int)started < CPU_COUNT(&others) &&
               pthread_create(&helpers[started], &placement, work_through, &queue) == 0)
            started++;
        pthread_attr_destroy(&placement);
    }
    work_through(&queue);
    while (started)
        pthread_join(helpers[--started], NULL);
}
