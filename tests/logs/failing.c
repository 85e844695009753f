// Given an argument, rank 1 crashes.
#include <mpi.h>
#include <signal.h>

int main(int count, char **words)
{
    int rank;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 1 && count > 1)
        raise(SIGSEGV);
    return MPI_Finalize();
}
