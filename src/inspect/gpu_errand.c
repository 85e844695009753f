#include "inspect/gpu_errand.h"

struct gpu_facts *gpu_errand_run(struct arena *arena, const struct errand *errand)
{
    (void)arena;
    (void)errand;
    return NULL;
}
