// With DRIVER defined, a stand-in for libcuda whose "device memory" faults when the host reads it,
// and for a CUDA-aware MPI. Without, a program that sends such memory.
#include <mpi.h>
#include <stdint.h>
#include <sys/mman.h>

void *device_memory(void);

#ifdef DRIVER
static void *device;

void *device_memory(void)
{
    return device = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

int cuPointerGetAttribute(unsigned *memory_type, int attribute, uintptr_t address)
{
    *memory_type = 2;
    return attribute == 2 && address == (uintptr_t)device ? 0 : 1;
}

int MPI_Send(const void *buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm)
{
    return PMPI_Send(buffer == device ? &(int){0} : buffer, count, type, to, tag, comm);
}
#else
int main(void)
{
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        MPI_Send(device_memory(), 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    else
        MPI_Recv(&rank, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Finalize();
}
#endif
