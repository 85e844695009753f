// usage: app WAY STEPS
//
// Does the same work in good and bad ways, and prints its checksum and the seconds that it took.
#include "work.cuh"

#include <signal.h>
#include <unistd.h>

enum { SLICE = 4096, SLICE_ROUNDS = 100, HOST_THREADS = 4 };

static uint32_t *host, *card;

static void resident(int steps)
{
    for (int step = 0; step < steps; step++)
        launch(card, ITEMS, ROUNDS_PER_MILLISECOND);
}

static void resident_synchronised(int steps)
{
    for (int step = 0; step < steps; step++) {
        resident(1);
        CHECK(cudaDeviceSynchronize());
    }
}

static void through_host(int steps, int steps_between_copies)
{
    for (int step = 0; step < steps; step += steps_between_copies) {
        CHECK(cudaMemcpy(card, host, BYTES, cudaMemcpyHostToDevice));
        resident(steps_between_copies);
        CHECK(cudaMemcpy(host, card, BYTES, cudaMemcpyDeviceToHost));
    }
}

// These copies cost little if the memory is pinned.
static void copies(int steps)
{
    through_host(steps, 5);
}

static void brief(int steps)
{
    for (int step = 0; step < steps; step++)
        launch(card, ITEMS, SLICE_ROUNDS);
}

static void brief_through_host(int steps)
{
    for (int step = 0; step < steps; step++) {
        CHECK(cudaMemcpy(card, host, BYTES, cudaMemcpyHostToDevice));
        brief(1);
        CHECK(cudaMemcpy(host, card, BYTES, cudaMemcpyDeviceToHost));
    }
}

static void in_slices(int steps, bool is_synchronised)
{
    for (int step = 0; step < steps; step++) {
        for (int first = 0; first < ITEMS; first += SLICE) {
            launch(card + first, SLICE, SLICE_ROUNDS);
            if (is_synchronised)
                CHECK(cudaDeviceSynchronize());
        }
    }
}

static void sliced(int steps)
{
    in_slices(steps, false);
}

static void sliced_synchronised(int steps)
{
    in_slices(steps, true);
}

// The host works while the card does, and for nearly as long.
static void overlapped(int steps)
{
    for (int step = 0; step < steps; step++) {
        brief(1);
        work_on_host(18000);
    }
}

static void threaded(int steps)
{
    for (int step = 0; step < steps; step++) {
        resident(10);
#pragma omp parallel num_threads(HOST_THREADS)
        work_on_host(4000000);
    }
}

static void interrupted(int steps, int signal)
{
    resident_synchronised(steps);
    resident(100);
    raise(signal);
}

static void crashing(int steps)
{
    interrupted(steps, SIGSEGV);
}

static void killed(int steps)
{
    interrupted(steps, SIGKILL);
}

static void announce(void)
{
    resident_synchronised(1);
    puts("ready");
    fflush(stdout);
}

static void busy_neighbour(int seconds)
{
    announce();
    for (double end = now() + seconds; now() < end;) {
        resident(20);
        CHECK(cudaDeviceSynchronize());
    }
}

static void idle_neighbour(int seconds)
{
    announce();
    sleep(seconds);
}

static const struct way {
    const char *name;
    void (*run)(int steps);
    bool is_pinned;
} ways[] = {
    {"resident", resident},
    {"resident-synchronised", resident_synchronised},
    {"pageable-copies", copies},
    {"pinned-copies", copies, true},
    {"brief", brief},
    {"brief-through-host", brief_through_host, true},
    {"sliced", sliced},
    {"sliced-synchronised", sliced_synchronised},
    {"overlapped", overlapped},
    {"threaded", threaded},
    {"crashing", crashing},
    {"killed", killed},
    {"busy-neighbour", busy_neighbour},
    {"idle-neighbour", idle_neighbour},
};

#ifdef LARGE
// Enough code to keep the driver's compiler busy for a second or two.
template <int NUMBER> __global__ void unrolled(uint32_t *items)
{
    uint32_t value = items[threadIdx.x];
#pragma unroll
    for (int round = 0; round < 1000; round++)
        value = stirred(value + NUMBER * round, 1);
    items[threadIdx.x] = value;
}

template <int COUNT> void launch_unrolled(void)
{
    unrolled<COUNT><<<1, BLOCK>>>(card);
    if constexpr (COUNT > 1)
        launch_unrolled<COUNT - 1>();
}
#endif

static void run_on_card(const struct way *way, int steps)
{
    host = new_items(way->is_pinned);
    card = put_on_card(host);
#ifdef LARGE
    launch_unrolled<24>();
#endif
    way->run(steps);
    CHECK(cudaMemcpy(host, card, BYTES, cudaMemcpyDeviceToHost));
}

// Like many real programs, `brief` carries on in silence without a card.
static void fall_back_to_host(int steps)
{
    host = new_items(false);
    for (int index = 0; index < ITEMS; index++)
        host[index] = stirred(host[index], steps * SLICE_ROUNDS);
}

int main(int argc, char **argv)
{
    const double start = now();
    for (const struct way &way : ways) {
        if (argc != 3 || strcmp(argv[1], way.name))
            continue;
        int cards;
        if (way.run == brief && cudaGetDeviceCount(&cards))
            fall_back_to_host(atoi(argv[2]));
        else
            run_on_card(&way, atoi(argv[2]));
        print_outcome(checksum(host, ITEMS), start);
        return 0;
    }
    fputs("usage: app WAY STEPS\n", stderr);
    return 2;
}
