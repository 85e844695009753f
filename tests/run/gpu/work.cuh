// The work that every case does: it stirs an array of integers, so that a fault and its twin end
// with the same checksum. An H100 does about 8e12 rounds a second.
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define CHECK(call)                                                                                \
    do {                                                                                           \
        cudaError_t error = (call);                                                                \
        if (error)                                                                                 \
            fprintf(stderr, "CUDA error %d.\n", error), exit(9);                                   \
    } while (0)

enum { BLOCK = 256, ITEMS = 1 << 22, BYTES = ITEMS * sizeof(uint32_t) };
enum { ROUNDS_PER_MILLISECOND = 2000 }; // for all the items

static __host__ __device__ uint32_t stirred(uint32_t value, int rounds)
{
    for (int round = 0; round < rounds; round++) {
        value = value * 1664525u + 1013904223u;
        value ^= value >> 15;
    }
    return value;
}

static __global__ void stir(uint32_t *items, int rounds)
{
    uint32_t *item = items + blockIdx.x * blockDim.x + threadIdx.x;
    *item = stirred(*item, rounds);
}

static inline void launch(uint32_t *items, int count, int rounds)
{
    stir<<<count / BLOCK, BLOCK>>>(items, rounds);
    CHECK(cudaGetLastError());
}

static inline double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

// About 1.5 ns a round.
static inline void work_on_host(int rounds)
{
    volatile uint32_t value = 1;
    value = stirred(value, rounds);
}

static inline uint32_t *new_items(bool is_pinned)
{
    uint32_t *items;
    if (is_pinned)
        CHECK(cudaMallocHost(&items, BYTES));
    else
        items = (uint32_t *)malloc(BYTES);
    for (int index = 0; index < ITEMS; index++)
        items[index] = index;
    return items;
}

static inline uint32_t *put_on_card(const uint32_t *items)
{
    uint32_t *copy;
    CHECK(cudaMalloc(&copy, BYTES));
    CHECK(cudaMemcpy(copy, items, BYTES, cudaMemcpyHostToDevice));
    return copy;
}

static inline uint32_t checksum(const uint32_t *items, int count)
{
    uint32_t sum = 0;
    for (int index = 0; index < count; index++)
        sum = sum * 31 + items[index];
    return sum;
}

static inline void print_outcome(uint32_t result, double start)
{
    printf("result %08x\nseconds %.3f\n", result, now() - start);
}
