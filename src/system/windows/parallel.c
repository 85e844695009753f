// The Windows build uses no threads.
#include "system/parallel.h"

void parallel_for(size_t count, void (*work)(void *context, size_t index), void *context)
{
    for (size_t index = 0; index < count; index++)
        work(context, index);
}
