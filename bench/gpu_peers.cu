// What `jobdoctor gpu` is held against: the best pinned copies that the CUDA runtime gives, over
// several sizes. With the word "busy" it is instead a neighbour that keeps the card busy.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

static void require(cudaError_t result)
{
    if (result != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(result));
        exit(1);
    }
}

__global__ void spin(long long cycles)
{
    for (long long start = clock64(); clock64() - start < cycles;)
        continue;
}

static double best_copy(void *to, const void *from, size_t most)
{
    cudaEvent_t start, stop;
    require(cudaEventCreate(&start));
    require(cudaEventCreate(&stop));
    double best = 0;
    for (size_t bytes = most / 64; bytes <= most; bytes *= 4) {
        for (int pass = 0; pass < 8; pass++) {
            float milliseconds = 0;
            require(cudaEventRecord(start));
            require(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault));
            require(cudaEventRecord(stop));
            require(cudaEventSynchronize(stop));
            require(cudaEventElapsedTime(&milliseconds, start, stop));
            best = std::max(best, bytes / (milliseconds * 1e6));
        }
    }
    return best;
}

int main(int count, char **words)
{
    if (count > 1 && !strcmp(words[1], "busy")) {
        for (int round = 0; round < 3000; round++) {
            spin<<<1024, 256>>>(20000000);
            require(cudaDeviceSynchronize());
            if (!round && (puts("busy") < 0 || fflush(stdout)))
                return 1;
        }
        return 0;
    }
    const size_t bytes = 1 << 30;
    void *host, *card;
    require(cudaMallocHost(&host, bytes));
    require(cudaMalloc(&card, bytes));
    memset(host, 0x5a, bytes);
    double up = best_copy(card, host, bytes);
    printf("%.2f %.2f\n", up, best_copy(host, card, bytes));
}
