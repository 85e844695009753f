// With DRIVER defined, a stand-in for libcuda whose "device memory" faults when the host reads it,
// and for what makes an MPI CUDA-aware. Without, a program that sends such memory.
// KIND in the environment is aware, unaware, boastful, staged (by a tool), managed or pinned.
#include <mpi.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

void *device_memory(void);

#ifdef DRIVER
static void *device;

static int is(const char *kind)
{
    return !strcmp(getenv("KIND"), kind);
}

void *device_memory(void)
{
    const int protection = is("managed") || is("pinned") ? PROT_READ : PROT_NONE;
    return device = mmap(NULL, 4096, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

int cuPointerGetAttribute(unsigned *value, int attribute, uintptr_t address)
{
    enum { IS_MANAGED = 8, HOST_MEMORY = 1, DEVICE_MEMORY = 2 };
    *value = attribute == IS_MANAGED ? is("managed") : is("pinned") ? HOST_MEMORY : DEVICE_MEMORY;
    return address != (uintptr_t)device;
}

int MPIX_Query_cuda_support(void)
{
    return is("aware") || is("boastful");
}

int MPI_Send(const void *buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm)
{
    return PMPI_Send(is("aware") || is("staged") ? &(int){0} : buffer, count, type, to, tag, comm);
}
#else
int main(void)
{
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        MPI_Send(device_memory(), 1, MPI_INT, 1, 0, MPI_COMM_WORLD); // here
    else
        MPI_Recv(&rank, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Finalize();
}
#endif
