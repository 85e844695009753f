// Looks for a function of MPI 4 as mpi4py's wheels do, and falls back if the library lacks it.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

int MPI_Allreduce_c(const void *, void *, MPI_Count, MPI_Datatype, MPI_Op, MPI_Comm)
    __attribute__((weak));

int main(void)
{
    int one = 1, sum = 0;
    MPI_Init(NULL, NULL);
    if (MPI_Allreduce_c)
        MPI_Allreduce_c(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    else
        MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("%d %d\n", sum, (dlsym(RTLD_DEFAULT, "MPI_Allreduce_c") != NULL) == (MPI_VERSION >= 4));
    MPI_Finalize();
}
