#include "parboil/bfs.h"

#include "parboil/random.h"
#include "parboil/trial.h"

#include <string.h>

enum { MOST_EDGES = 8 };

static size_t add_grid_edges(struct bfs_edge *edges, uint32_t node, uint32_t side)
{
    size_t count = 0;
    if (node >= side)
        edges[count++] = (struct bfs_edge){node - side, 1};
    if (node % side)
        edges[count++] = (struct bfs_edge){node - 1, 1};
    if ((node + 1) % side)
        edges[count++] = (struct bfs_edge){node + 1, 1};
    if (node + side < side * side)
        edges[count++] = (struct bfs_edge){node + side, 1};
    return count;
}

static size_t add_random_edges(struct bfs_edge *edges, struct random *random, uint32_t nodes)
{
    size_t count = MOST_EDGES - random_below(random, MOST_EDGES / 2);
    for (size_t i = 0; i < count; i++)
        edges[i] = (struct bfs_edge){random_below(random, nodes), 1};
    return count;
}

// No grid has a frontier that fills a card, so the large graph is a random one.
struct bfs bfs_generate(struct arena *arena, int size)
{
    static const struct bfs sizes[] = {{1000 * 1000, 1000}, {1 << 22}, {20000}};
    struct bfs graph = sizes[size];
    struct random random = {9};
    uint32_t *starts = arena_alloc(arena, (graph.nodes + 1) * sizeof *starts);
    struct bfs_edge *edges = arena_alloc(arena, sizeof *edges * MOST_EDGES * graph.nodes);
    for (uint32_t node = 0; node < graph.nodes; node++) {
        struct bfs_edge *next = edges + starts[node];
        starts[node + 1] =
            starts[node] + (graph.grid_side ? add_grid_edges(next, node, graph.grid_side)
                                            : add_random_edges(next, &random, graph.nodes));
    }
    graph.edge_starts = starts;
    graph.edges = edges;
    return graph;
}

const uint32_t *bfs_reference(struct arena *arena, const struct bfs *graph)
{
    uint32_t *costs = arena_alloc(arena, graph->nodes * sizeof *costs);
    memset(costs + 1, 0xff, (graph->nodes - 1) * sizeof *costs);
    VEC(uint32_t) queue = {0};
    vec_push(arena, &queue, 0);
    for (size_t done = 0; done < queue.count; done++) {
        uint32_t node = queue.items[done];
        for (uint32_t i = graph->edge_starts[node]; i < graph->edge_starts[node + 1]; i++) {
            struct bfs_edge edge = graph->edges[i];
            if (costs[node] + edge.cost < costs[edge.to]) {
                costs[edge.to] = costs[node] + edge.cost;
                vec_push(arena, &queue, edge.to);
            }
        }
    }
    return costs;
}

struct pass {
    driver_handle begin, advance;
    unsigned blocks;
    struct bfs_search search;
};

static void search(struct device *device, void *context)
{
    // Asking whether it is over costs more than a few rounds with nothing to do.
    enum { ROUNDS_PER_QUESTION = 16 };
    struct pass *pass = context;
    struct shape shape = {{pass->blocks}, {BFS_THREADS}};
    device_launch(device, pass->begin, shape, ARGUMENTS(&pass->search));
    // No path has more edges than there are nodes, so even a faulty card comes to an end.
    for (uint32_t round = 0, frontier = 1; frontier && round < pass->search.nodes;) {
        for (int i = 0; i < ROUNDS_PER_QUESTION; i++, round++)
            device_launch(device, pass->advance, shape, ARGUMENTS(&pass->search, &round));
        frontier = 0;
        device_download(device, &frontier, pass->search.lengths + round % 3 * sizeof frontier,
                        sizeof frontier);
    }
}

void bfs_run(struct trial *trial)
{
    struct device *device = trial->device;
    struct bfs graph = bfs_generate(trial->arena, trial->size);
    size_t nodes = graph.nodes, edges = graph.edge_starts[nodes], list = nodes * sizeof(uint32_t);
    if (graph.grid_side)
        trial_describe(trial, "%u x %u grid", graph.grid_side, graph.grid_side);
    else
        trial_describe(trial, "%zu nodes, %zu random edges", nodes, edges);
    trial->result.bytes = (double)(edges * sizeof *graph.edges + 2 * list);
    trial->result.paced_by = "the latency of memory";

    struct output costs = trial_output(trial, (struct output){"cost", ELEMENT_U32, nodes});
    struct pass pass = {trial_kernel(trial, "bfs_begin"), trial_kernel(trial, "bfs_advance")};
    pass.blocks = device_resident_blocks(device, pass.advance, BFS_THREADS, 0);
    pass.search = (struct bfs_search){
        .edge_starts = device_copy_of(device, graph.edge_starts, list + sizeof(uint32_t)),
        .edges = device_copy_of(device, graph.edges, edges * sizeof *graph.edges),
        .costs = costs.address,
        .queued_in = device_allocate(device, list),
        .queues = device_allocate(device, 2 * list),
        .lengths = device_allocate(device, 3 * sizeof(uint32_t)),
        .nodes = graph.nodes,
    };
    trial_time(trial, search, &pass);
    trial_check(trial, &costs, nodes, listed_u32, bfs_reference(trial->arena, &graph));
}
