// Launches one kernel, and prints "done" or the number of the first CUDA error.
#include <stdio.h>

__global__ void mark(int *flag)
{
    *flag = 1;
}

int main()
{
    int *flag, marked = 0;
    cudaError_t error = cudaMalloc(&flag, sizeof *flag);
    if (!error) {
        mark<<<1, 1>>>(flag);
        error = cudaGetLastError();
    }
    if (!error)
        error = cudaMemcpy(&marked, flag, sizeof marked, cudaMemcpyDeviceToHost);
    if (marked)
        puts("done");
    else
        printf("CUDA error %d.\n", error);
    return !marked;
}
