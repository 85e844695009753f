#include "parboil/bfs.h"

constexpr unsigned LANES_PER_NODE = 4, NODES_AT_ONCE = BFS_THREADS / LANES_PER_NODE;
constexpr unsigned LOCAL_NODES = 1024, LEAST_SHARE = 4, MOST_SHARE = 256, MOST_HOPS = 64;
constexpr unsigned NARROW_FRONTIER = 4096;

extern "C" __global__ void bfs_begin(bfs_search search)
{
    const unsigned thread = blockIdx.x * BFS_THREADS + threadIdx.x;
    for (unsigned node = thread; node < search.nodes; node += gridDim.x * BFS_THREADS) {
        ((unsigned *)search.costs)[node] = node ? BFS_UNREACHED : 0;
        ((unsigned *)search.queued_in)[node] = ~0U;
    }
    if (thread < 3)
        ((unsigned *)search.lengths)[thread] = thread == 0;
    if (thread == 0)
        ((unsigned *)search.queues)[0] = 0;
}

// One round. While the frontier is narrow, each block follows its share for many hops without
// waiting for the others. A cost that it sets too high is lowered, and followed again, later.
extern "C" __global__ void __launch_bounds__(BFS_THREADS)
    bfs_advance(bfs_search search, unsigned round)
{
    __shared__ unsigned local[2][LOCAL_NODES], local_lengths[3];
    const unsigned *edge_starts = (const unsigned *)search.edge_starts;
    unsigned *costs = (unsigned *)search.costs, *lengths = (unsigned *)search.lengths;
    const unsigned *frontier = (unsigned *)search.queues + round % 2 * search.nodes;
    unsigned *next = (unsigned *)search.queues + (round + 1) % 2 * search.nodes;
    const unsigned length = lengths[round % 3];
    if (blockIdx.x == 0 && threadIdx.x == 0)
        lengths[(round + 2) % 3] = 0;

    // At most once in a round, so that the queue cannot overflow.
    auto leave_for_next_round = [&](unsigned node) {
        if (atomicExch((unsigned *)search.queued_in + node, round) != round)
            next[atomicAdd(&lengths[(round + 1) % 3], 1)] = node;
    };
    auto follow_edges = [&](unsigned node, unsigned *found, unsigned *found_length) {
        const unsigned cost = __ldcg(&costs[node]), end = __ldg(&edge_starts[node + 1]);
        for (unsigned i = __ldg(&edge_starts[node]) + threadIdx.x % LANES_PER_NODE; i < end;
             i += LANES_PER_NODE) {
            const uint2 edge = __ldg((const uint2 *)search.edges + i);
            if (atomicMin(&costs[edge.x], cost + edge.y) <= cost + edge.y)
                continue;
            const unsigned slot = atomicAdd(found_length, 1);
            if (slot < LOCAL_NODES)
                found[slot] = edge.x;
            else
                leave_for_next_round(edge.x);
        }
    };

    const unsigned hops = length <= NARROW_FRONTIER ? MOST_HOPS : 1;
    const unsigned share = min(max(length / gridDim.x + 1, LEAST_SHARE), MOST_SHARE);
    for (unsigned first = blockIdx.x * share; first < length; first += gridDim.x * share) {
        unsigned count = min(share, length - first), hop = 0;
        if (threadIdx.x < count)
            local[0][threadIdx.x] = frontier[first + threadIdx.x];
        if (threadIdx.x == 0)
            local_lengths[1] = 0;
        __syncthreads();
        do {
            if (threadIdx.x == 0)
                local_lengths[(hop + 2) % 3] = 0;
            for (unsigned i = threadIdx.x / LANES_PER_NODE; i < count; i += NODES_AT_ONCE)
                follow_edges(local[hop % 2][i], local[(hop + 1) % 2],
                             &local_lengths[(hop + 1) % 3]);
            __syncthreads();
            hop++;
            count = min(local_lengths[hop % 3], LOCAL_NODES);
        } while (hop < hops && count && count <= 2 * NODES_AT_ONCE);
        for (unsigned i = threadIdx.x; i < count; i += BFS_THREADS)
            leave_for_next_round(local[hop % 2][i]);
        __syncthreads();
    }
}
