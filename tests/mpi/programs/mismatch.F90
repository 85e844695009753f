! Rank 1 receives an integer as a real if there is an argument. BINDING is 1, 2 or 3.
program mismatch
#if BINDING == 3
    use mpi_f08
#elif BINDING == 2
    use mpi
#endif
    implicit none
#if BINDING == 1
    include 'mpif.h'
#endif
#if BINDING == 3
    type(MPI_Request) :: request
#else
    integer :: request
#endif
    integer :: rank, error, round, whole(2), total
    real :: fraction(2)

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    whole = 21
    do round = 1, 3
        if (rank == 0) then
            call MPI_Isend(whole, 2, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, request, error)
            call MPI_Wait(request, MPI_STATUS_IGNORE, error)
            call MPI_Isend(whole, 2, MPI_INTEGER, 1, 1, MPI_COMM_WORLD, request, error) ! here
            call MPI_Wait(request, MPI_STATUS_IGNORE, error)
            cycle
        end if
        call MPI_Recv(whole, 2, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
        if (command_argument_count() > 0) then
            call MPI_Recv(fraction, 2, MPI_REAL, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error) ! here
            cycle
        end if
        call MPI_Recv(whole, 2, MPI_INTEGER, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    end do
    total = whole(1)
    call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
    if (rank == 0) print '(i0)', total
    call MPI_Finalize(error)
end program
