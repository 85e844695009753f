// Rank 1 receives ints as floats if there is an argument.
#define OMPI_SKIP_MPICXX
#include <mpi.h>

#include <cstdio>
#include <vector>

namespace halo
{
template <typename T> void receive(MPI_Datatype type)
{
    std::vector<T> values(2);
    MPI_Recv(values.data(), 2, type, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // here
}
} // namespace halo

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    std::vector<int> values(2);
    if (rank == 0)
        MPI_Send(values.data(), 2, MPI_INT, 1, 0, MPI_COMM_WORLD); // here
    else if (argc > 1)
        halo::receive<float>(MPI_FLOAT);
    else
        halo::receive<int>(MPI_INT);
    if (rank == 0)
        std::puts("42");
    MPI_Finalize();
}
