// A profiling library, as a user might preload one. It stands in for a network that flips a bit.
#include <mpi.h>
#include <stdio.h>

int MPI_Recv(void *buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
             MPI_Status *status)
{
    int error = PMPI_Recv(buffer, count, type, source, tag, comm, status);
    ((char *)buffer)[4] ^= 8;
    puts("the tool ran");
    return error;
}
