// CUDA with MPI, as cases of cases.h. Rank 0 has the card, and rank 1 is its partner.
#define OMPI_SKIP_MPICXX
#include <mpi.h>
extern "C" {
#include "cases.h"
}

enum { COUNT = 1 << 16, BYTES = COUNT * sizeof(int), ROW = 256 };

__global__ void fill(int *to, int value)
{
    to[blockIdx.x * ROW + threadIdx.x] = value;
}

__global__ void twice(const int *from, int *to)
{
    to[blockIdx.x * ROW + threadIdx.x] = 2 * from[blockIdx.x * ROW + threadIdx.x];
}

__global__ void twice_without_const(int *from, int *to)
{
    to[blockIdx.x * ROW + threadIdx.x] = 2 * from[blockIdx.x * ROW + threadIdx.x];
}

__global__ void fill_interior(int *grid)
{
    grid[(blockIdx.x + 1) * ROW + threadIdx.x] = 1;
}

__global__ void idle()
{
}

static int *card, *pinned, *managed, plain[COUNT];
static cudaStream_t first, second, blocking;
static cudaEvent_t event;

// True on the rank that goes on with the case.
static bool begin(bool partner_sends = false, int count = COUNT)
{
    if (rank && partner_sends)
        MPI_Send(plain, count, MPI_INT, 0, 0, WORLD);
    else if (rank)
        MPI_Recv(plain, count, MPI_INT, 0, 0, WORLD, IGNORE);
    if (!rank && !card) {
        cudaMalloc(&card, BYTES);
        cudaMallocHost(&pinned, BYTES);
        cudaMallocManaged(&managed, BYTES);
        cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
        cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
        cudaStreamCreate(&blocking);
        cudaEventCreate(&event);
    }
    if (!rank)
        EXPECT(cudaDeviceSynchronize() == cudaSuccess);
    return !rank;
}

// The pause makes the timing lucky: a race must be found all the same.
static void fetch(cudaStream_t stream)
{
    cudaMemcpyAsync(pinned, card, BYTES, cudaMemcpyDeviceToHost, stream);
    usleep(10000);
}

#define SEND(buffer) MPI_Send(buffer, COUNT, MPI_INT, 1, 0, WORLD)

CASE(device_pointer)
{
    if (begin())
        SEND(wrong ? card : pinned); // here
}

CASE(wrong_stream)
{
    if (!begin())
        return;
    fetch(first);
    cudaStreamSynchronize(wrong ? second : first);
    SEND(pinned); // here
}

CASE(event_too_early)
{
    if (!begin())
        return;
    cudaEventRecord(event, first);
    fetch(first);
    if (!wrong)
        cudaEventRecord(event, first);
    while (cudaEventQuery(event) == cudaErrorNotReady)
        continue;
    SEND(pinned); // here
}

CASE(streams_not_joined)
{
    if (!begin())
        return;
    fetch(first);
    cudaEventRecord(event, first);
    if (!wrong)
        cudaStreamWaitEvent(second, event);
    cudaStreamSynchronize(second);
    SEND(pinned); // here
}

CASE(default_stream_does_not_wait)
{
    if (!begin())
        return;
    fetch(wrong ? first : blocking);
    cudaMemcpy(plain, card, sizeof *plain, cudaMemcpyDeviceToHost);
    SEND(pinned); // here
}

CASE(receive_during_upload)
{
    if (!begin(true))
        return;
    cudaMemcpyAsync(card, pinned, BYTES, cudaMemcpyHostToDevice, first);
    if (!wrong)
        cudaStreamSynchronize(first);
    MPI_Recv(pinned, COUNT, MPI_INT, 1, 0, WORLD, IGNORE); // here
}

CASE(kernel_not_awaited)
{
    if (!begin())
        return;
    twice<<<COUNT / ROW, ROW>>>(card, managed);
    usleep(10000);
    if (!wrong)
        cudaDeviceSynchronize();
    SEND(managed); // here
}

CASE(persistent_send)
{
    MPI_Request request;
    if (!begin())
        return;
    fetch(first);
    MPI_Send_init(pinned, COUNT, MPI_INT, 1, 0, WORLD, &request);
    if (!wrong)
        cudaStreamSynchronize(first);
    MPI_Start(&request); // here
    MPI_Wait(&request, IGNORE);
    MPI_Request_free(&request);
}

// Correct either way, but without `const` that cannot be known.
CASE(kernel_reads_what_is_sent)
{
    if (!begin())
        return;
    if (wrong)
        twice_without_const<<<COUNT / ROW, ROW>>>(managed, card);
    else
        twice<<<COUNT / ROW, ROW>>>(managed, card);
    SEND(managed); // here
}

CASE(halo_beside_kernel)
{
    if (!begin(true, ROW))
        return;
    idle<<<1, 1>>>();
    fill_interior<<<COUNT / ROW - 1, ROW>>>(managed);
    MPI_Recv(managed, ROW, MPI_INT, 1, 0, WORLD, IGNORE);
}

CASE(send_during_upload)
{
    if (!begin())
        return;
    cudaMemcpyAsync(card, pinned, BYTES, cudaMemcpyHostToDevice, first);
    SEND(pinned);
}

CASE(graph_and_callback)
{
    static volatile bool has_ended;
    cudaGraph_t graph;
    if (!begin())
        return;
    fetch(second);
    cudaLaunchHostFunc(
        second, [](void *) { has_ended = true; }, NULL);
    while (!has_ended)
        continue;
    cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
    fill<<<COUNT / ROW, ROW, 0, first>>>(pinned, 1);
    fetch(first);
    EXPECT(cudaStreamEndCapture(first, &graph) == cudaSuccess);
    SEND(pinned);
}
