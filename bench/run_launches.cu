// usage: run_launches LAUNCHES ROUNDS
//
// Launches a kernel that fills the card and does ROUNDS of arithmetic, or an empty one for 0.
// Prints the seconds that the launches take, and its own peak memory in KiB.
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

enum { BLOCKS = 1 << 14, THREADS = 256 };

static __global__ void stir(unsigned *items, int rounds)
{
    if (!rounds)
        return;
    unsigned *item = items + blockIdx.x * blockDim.x + threadIdx.x, value = *item;
    for (int round = 0; round < rounds; round++)
        value = (value ^ value >> 15) * 1664525u + 1;
    *item = value;
}

static double run(unsigned *items, long launches, int rounds)
{
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (long launch = 0; launch < launches; launch++)
        stir<<<rounds ? BLOCKS : 1, rounds ? THREADS : 1>>>(items, rounds);
    if (cudaDeviceSynchronize() || cudaGetLastError())
        exit(1);
    clock_gettime(CLOCK_MONOTONIC, &end);
    return end.tv_sec - start.tv_sec + (end.tv_nsec - start.tv_nsec) * 1e-9;
}

int main(int argc, char **argv)
{
    unsigned *items;
    if (argc != 3 || cudaMalloc(&items, BLOCKS * THREADS * sizeof *items))
        return 1;
    run(items, 10, atoi(argv[2]));
    const double seconds = run(items, atol(argv[1]), atoi(argv[2]));
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%f %ld\n", seconds, usage.ru_maxrss);
}
