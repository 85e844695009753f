// Programs that serve whoever comes first. Buffering lets a later message be served before an
// earlier one, but they need none: each also ends when `wrong` makes every send synchronous.
#include "cases.h"

enum { HEAD, BODY, TOKEN, RECEIPT };

static void send_to(int peer, int tag, MPI_Comm comm, bool waits)
{
    (waits ? MPI_Ssend : MPI_Send)(&tag, 1, MPI_INT, peer, tag, comm);
}

static int receive_from(int peer, int tag, MPI_Comm comm)
{
    MPI_Status status;
    MPI_Recv(&(int){0}, 1, MPI_INT, peer, tag, comm, &status);
    return status.MPI_SOURCE;
}

static void let_all_arrive(void)
{
    for (int i = 0; i < 100; i++) {
        usleep(2000);
        MPI_Iprobe(MPI_ANY_SOURCE, TOKEN, MPI_COMM_SELF, &(int){0}, IGNORE);
    }
}

// Rank 2 sends first, and the cases are so arranged that rank 1 is served first.
static void report_in_turn(MPI_Comm comm, bool has_body, bool waits)
{
    if (rank == 1)
        receive_from(2, TOKEN, WORLD);
    send_to(0, HEAD, comm, waits);
    if (has_body)
        send_to(0, BODY, comm, waits);
    if (rank == 2)
        send_to(1, TOKEN, WORLD, waits);
}

CASE(body_follows_wildcard)
{
    if (rank) {
        report_in_turn(WORLD, true, wrong);
        return;
    }
    let_all_arrive();
    for (int i = 0; i < 2; i++)
        receive_from(receive_from(MPI_ANY_SOURCE, HEAD, WORLD), BODY, WORLD);
}

CASE(body_follows_receipt)
{
    if (rank) {
        MPI_Request request;
        MPI_Irecv(&(int){0}, 1, MPI_INT, 0, RECEIPT, WORLD, &request);
        report_in_turn(WORLD, true, wrong);
        MPI_Wait(&request, IGNORE);
        return;
    }
    let_all_arrive();
    for (int i = 0; i < 2; i++) {
        const int peer = receive_from(MPI_ANY_SOURCE, HEAD, WORLD);
        send_to(peer, RECEIPT, WORLD, wrong);
        receive_from(peer, BODY, WORLD);
    }
}

CASE(body_follows_probe)
{
    if (rank) {
        report_in_turn(WORLD, true, wrong);
        return;
    }
    let_all_arrive();
    for (int left = 2, peer = 1, has_come; left; left -= has_come, peer = 3 - peer) {
        MPI_Iprobe(peer, HEAD, WORLD, &has_come, IGNORE);
        if (has_come)
            receive_from(receive_from(peer, HEAD, WORLD), BODY, WORLD);
    }
}

CASE(body_follows_any_request)
{
    int heads[2], index;
    MPI_Request requests[2];
    if (rank) {
        report_in_turn(WORLD, true, wrong);
        return;
    }
    for (int i = 0; i < 2; i++)
        MPI_Irecv(&heads[i], 1, MPI_INT, i + 1, HEAD, WORLD, &requests[i]);
    let_all_arrive();
    for (int i = 0; i < 2; i++) {
        MPI_Waitany(2, requests, &index, IGNORE);
        receive_from(index + 1, BODY, WORLD);
    }
}

CASE(wildcard_across_bridge)
{
    MPI_Comm side, bridge;
    MPI_Comm_split(WORLD, !rank, -rank, &side);
    MPI_Intercomm_create(side, 0, WORLD, rank ? 0 : 2, 0, &bridge);
    if (rank)
        report_in_turn(bridge, false, wrong);
    else
        let_all_arrive();
    for (int i = 0; i < 2 && !rank; i++)
        receive_from(MPI_ANY_SOURCE, HEAD, bridge);
    MPI_Comm_free(&bridge);
    MPI_Comm_free(&side);
}
