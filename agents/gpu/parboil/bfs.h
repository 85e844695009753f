// bfs: the cost of the cheapest path from node 0 to every node. Each generated edge costs 1.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct arena;

#define BFS_UNREACHED UINT32_MAX

enum { BFS_THREADS = 256 };

struct bfs_edge {
    uint32_t to, cost;
};

struct bfs {
    uint32_t nodes;
    uint32_t grid_side;          // or 0, if the edges lead anywhere
    const uint32_t *edge_starts; // for each node and the end
    const struct bfs_edge *edges;
};

// The search on the card, as addresses there. Round r takes its frontier from queue r % 2, whose
// length is lengths[r % 3].
struct bfs_search {
    uint64_t edge_starts, edges, costs;
    uint64_t queued_in; // the last round that put each node in a queue
    uint64_t queues, lengths;
    uint32_t nodes;
};

// `size` is an enum suite_size.
struct bfs bfs_generate(struct arena *arena, int size);
// The cost of every node.
const uint32_t *bfs_reference(struct arena *arena, const struct bfs *graph);
