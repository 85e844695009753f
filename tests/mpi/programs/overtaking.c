// Stands in for an MPI that makes use of the hint, as Open MPI does when its queues are full: the
// first of two messages is held back below the checker. Build with -DLIBRARY for that part.
#include <mpi.h>
#include <stdio.h>

#ifdef LIBRARY
int MPI_Send(const void *buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm)
{
    static const void *held;
    if (!held) {
        held = buffer;
        return MPI_SUCCESS;
    }
    PMPI_Send(buffer, count, type, to, tag, comm);
    return PMPI_Send(held, count, type, to, tag, comm);
}
#else
int main(int argc, char **argv)
{
    int rank, values[2] = {1, 2};
    MPI_Info hints;
    MPI_Comm comm;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "mpi_assert_allow_overtaking", argv[1]);
    MPI_Comm_dup_with_info(MPI_COMM_WORLD, hints, &comm);
    MPI_Info_free(&hints);
    for (int i = 0; i < 2; i++) {
        if (rank)
            MPI_Recv(&values[i], 1, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
        else
            MPI_Send(&values[i], 1, MPI_INT, 1, 0, comm);
    }
    if (rank)
        printf("%d %d\n", values[0], values[1]);
    MPI_Comm_free(&comm);
    MPI_Finalize();
}
#endif
