#include "parboil/tpacf.h"

#include "parboil/random.h"
#include "parboil/trial.h"

#include <math.h>

static struct tpacf_point on_sphere(double x, double y, double z)
{
    double length = sqrt(x * x + y * y + z * z);
    return (struct tpacf_point){(float)(x / length), (float)(y / length), (float)(z / length)};
}

// Uniform over the sphere, but every other observed point has a close companion, as galaxies do.
struct tpacf tpacf_generate(struct arena *arena, int size)
{
    static const struct tpacf sizes[] = {{100, 10391}, {400, 10391}, {2, 700}};
    struct tpacf sky = sizes[size];
    for (int i = 0; i <= TPACF_BINS; i++)
        sky.edges[i] = (float)cos(pow(10, i / 5.0) / 60 * M_PI / 180);

    size_t count = (size_t)(sky.random_sets + 1) * sky.points;
    struct tpacf_point *points = arena_alloc(arena, count * sizeof *points);
    struct random random = {8};
    for (size_t i = 0; i < count; i++) {
        double z = random_between(&random, -1, 1), radius = sqrt(1 - z * z);
        double azimuth = 2 * M_PI * random_between(&random, 0, 1);
        points[i] = on_sphere(radius * cos(azimuth), radius * sin(azimuth), z);
        if (i < (size_t)sky.points && i % 2) {
            double reach = pow(10, random_between(&random, -4, -1));
            struct tpacf_point host = points[i - 1], way = points[i];
            points[i] =
                on_sphere(host.x + reach * way.x, host.y + reach * way.y, host.z + reach * way.z);
        }
    }
    sky.sets = points;
    return sky;
}

// Rounds as the card's multiply-adds do, so that the counts can be compared exactly.
static float cosine_between(struct tpacf_point a, struct tpacf_point b)
{
    float sum = a.x * b.x;
    sum = (float)((double)a.y * b.y + sum);
    return (float)((double)a.z * b.z + sum);
}

void tpacf_reference(const struct tpacf *sky, int histogram, uint32_t counts[TPACF_BINS])
{
    // Lists of a fixed length let the compiler vectorise the comparisons.
    enum { LIST = 64, EDGES = TPACF_BINS + 1 };
    bool is_within = histogram <= sky->random_sets;
    size_t points = sky->points, set = is_within ? histogram : histogram - sky->random_sets;
    const struct tpacf_point *others = sky->sets + set * points;
    const struct tpacf_point *ones = is_within ? others : sky->sets;
    uint32_t closer[EDGES] = {0};
    for (size_t one = 0; one < points; one++)
        for (size_t first = is_within ? one + 1 : 0; first < points; first += LIST) {
            float cosines[LIST];
            for (size_t i = 0; i < LIST; i++)
                cosines[i] = first + i < points ? cosine_between(ones[one], others[first + i]) : -1;
            for (int edge = 0, found = 1; found && edge < EDGES; edge++) {
                found = 0;
                for (int i = 0; i < LIST; i++)
                    found += cosines[i] >= sky->edges[TPACF_BINS - edge];
                closer[TPACF_BINS - edge] += found;
            }
        }
    for (int bin = 0; bin < TPACF_BINS; bin++)
        counts[bin] = closer[bin + 1] - closer[bin];
}

struct pass {
    struct tpacf sky;
    driver_handle count;
    device_address sets, edges;
    struct output counts;
};

static void count(struct device *device, void *context)
{
    struct pass *pass = context;
    struct tpacf *sky = &pass->sky;
    unsigned tiles = blocks_for(sky->points, (size_t)TPACF_THREADS * TPACF_POINTS_PER_THREAD);
    device_fill(device, pass->counts.address, 0, pass->counts.count * sizeof(uint32_t));
    device_launch(device, pass->count,
                  (struct shape){{tiles, tiles, 2 * sky->random_sets + 1}, {TPACF_THREADS}},
                  ARGUMENTS(&pass->counts.address, &pass->sets, &pass->edges, &sky->random_sets,
                            &sky->points));
}

void tpacf_run(struct trial *trial)
{
    enum { FLOPS_PER_PAIR = 5 };
    struct tpacf sky = tpacf_generate(trial->arena, trial->size);
    size_t sets = sky.random_sets + 1, histograms = 2 * sets - 1, points = sky.points;
    size_t pairs = sets * points * (points - 1) / 2 + (sets - 1) * points * points;
    trial_describe(trial, "%d random sets of %zu points", sky.random_sets, points);
    trial->result.flops = FLOPS_PER_PAIR * (double)pairs;
    trial->result.bytes = (double)(sets * points * sizeof *sky.sets);
    trial->result.paced_by = "counting in shared memory";

    struct pass pass = {sky, trial_kernel(trial, "tpacf_count")};
    pass.sets = device_copy_of(trial->device, sky.sets, sets * points * sizeof *sky.sets);
    pass.edges = device_copy_of(trial->device, sky.edges, sizeof sky.edges);
    pass.counts = trial_output(trial, (struct output){"bin", ELEMENT_U32, histograms * TPACF_BINS});
    trial_time(trial, count, &pass);

    // One of each kind: all of them would take the host a minute.
    uint32_t *expected = arena_alloc(trial->arena, pass.counts.count * sizeof *expected);
    for (size_t histogram = 0; histogram < histograms; histogram += histograms - 1) {
        size_t first = histogram * TPACF_BINS;
        tpacf_reference(&sky, (int)histogram, expected + first);
        trial_check_range(trial, &pass.counts, first, TPACF_BINS, listed_u32, expected);
    }
}
