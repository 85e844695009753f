#include "parboil/spmv.h"

#include "parboil/random.h"
#include "parboil/trial.h"

enum { DEGREE = 3, LONGEST_ROW = (2 * DEGREE + 1) * (2 * DEGREE + 1) };

struct span {
    int first, end;
};

// Along one axis, the inner nodes that share an element with this one.
static struct span coupled_nodes(int node, int nodes)
{
    int first = node / DEGREE * DEGREE - 1, end = (node + 1) / DEGREE * DEGREE + DEGREE;
    return (struct span){first < 0 ? 0 : first, end > nodes ? nodes : end};
}

struct spmv spmv_generate(struct arena *arena, int size)
{
    static const int elements[] = {128, 448, 7};
    int nodes = DEGREE * elements[size] - 1, rows = nodes * nodes;
    size_t per_axis = 0;
    for (int node = 0; node < nodes; node++)
        per_axis += coupled_nodes(node, nodes).end - coupled_nodes(node, nodes).first;

    uint32_t *row_starts = arena_alloc(arena, (rows + 1) * sizeof *row_starts), entries = 0;
    uint32_t *columns = arena_alloc(arena, per_axis * per_axis * sizeof *columns);
    for (int row = 0; row < rows; row++) {
        struct span xs = coupled_nodes(row % nodes, nodes), ys = coupled_nodes(row / nodes, nodes);
        for (int y = ys.first; y < ys.end; y++)
            for (int x = xs.first; x < xs.end; x++)
                columns[entries++] = y * nodes + x;
        row_starts[row + 1] = entries;
    }
    struct random random = {3};
    const float *values = random_floats(arena, &random, entries, -1, 1);
    const float *x = random_floats(arena, &random, rows, -1, 1);
    return (struct spmv){rows, row_starts, columns, values, x};
}

double spmv_reference(const void *problem, size_t row)
{
    const struct spmv *matrix = problem;
    double sum = 0;
    for (uint32_t i = matrix->row_starts[row]; i < matrix->row_starts[row + 1]; i++)
        sum += (double)matrix->values[i] * matrix->x[matrix->columns[i]];
    return sum;
}

static uint32_t quads_in_row(const struct spmv *matrix, int row)
{
    return blocks_for(matrix->row_starts[row + 1] - matrix->row_starts[row], 4);
}

// The longest rows come first, so that no long one is left to finish alone.
static int32_t *rows_by_length(struct arena *arena, const struct spmv *matrix, size_t lanes)
{
    int32_t *rows = arena_alloc(arena, lanes * sizeof *rows);
    size_t lane = 0;
    for (int quads = (int)blocks_for(LONGEST_ROW, 4); quads >= 0; quads--)
        for (int row = 0; row < matrix->rows; row++)
            if (quads_in_row(matrix, row) == (uint32_t)quads)
                rows[lane++] = row;
    while (lane < lanes)
        rows[lane++] = -1;
    return rows;
}

struct spmv_slices spmv_slice(struct arena *arena, const struct spmv *matrix)
{
    struct spmv_slices slices = {blocks_for(matrix->rows, SPMV_SLICE_ROWS)};
    slices.rows = rows_by_length(arena, matrix, slices.count * SPMV_SLICE_ROWS);
    slices.starts = arena_alloc(arena, (slices.count + 1) * sizeof *slices.starts);
    for (size_t i = 0; i < slices.count; i++)
        slices.starts[i + 1] =
            slices.starts[i] +
            SPMV_SLICE_ROWS * quads_in_row(matrix, slices.rows[i * SPMV_SLICE_ROWS]);
    slices.entries = (size_t)4 * slices.starts[slices.count];
    slices.offsets = arena_alloc(arena, slices.entries * sizeof *slices.offsets);
    slices.values = arena_alloc(arena, slices.entries * sizeof *slices.values);
    for (size_t lane = 0; lane < (size_t)matrix->rows; lane++) {
        int row = slices.rows[lane];
        size_t first_quad = slices.starts[lane / SPMV_SLICE_ROWS] + lane % SPMV_SLICE_ROWS;
        size_t first = matrix->row_starts[row], length = matrix->row_starts[row + 1] - first;
        for (size_t i = 0; i < length; i++) {
            size_t to = 4 * (first_quad + i / 4 * SPMV_SLICE_ROWS) + i % 4;
            slices.offsets[to] = (int16_t)((int)matrix->columns[first + i] - row);
            slices.values[to] = matrix->values[first + i];
        }
    }
    return slices;
}

struct pass {
    driver_handle multiply;
    unsigned lanes;
    device_address starts, rows, offsets, values, x;
    struct output y;
};

static void multiply(struct device *device, void *context)
{
    struct pass *pass = context;
    device_launch(device, pass->multiply,
                  (struct shape){{blocks_for(pass->lanes, SPMV_THREADS)}, {SPMV_THREADS}},
                  ARGUMENTS(&pass->y.address, &pass->x, &pass->starts, &pass->rows, &pass->offsets,
                            &pass->values, &pass->lanes));
}

void spmv_run(struct trial *trial)
{
    struct device *device = trial->device;
    struct spmv matrix = spmv_generate(trial->arena, trial->size);
    struct spmv_slices slices = spmv_slice(trial->arena, &matrix);
    size_t rows = matrix.rows, entries = matrix.row_starts[rows];
    trial_describe(trial, "%zu rows, %zu entries", rows, entries);
    trial->result.flops = 2.0 * (double)entries;
    trial->result.bytes =
        (double)(entries * (sizeof(float) + sizeof(int16_t)) + rows * 2 * sizeof(float));

    struct pass pass = {trial_kernel(trial, "spmv_multiply"), slices.count * SPMV_SLICE_ROWS};
    pass.starts = device_copy_of(device, slices.starts, (slices.count + 1) * sizeof(uint32_t));
    pass.rows = device_copy_of(device, slices.rows, pass.lanes * sizeof(int32_t));
    pass.offsets = device_copy_of(device, slices.offsets, slices.entries * sizeof(int16_t));
    pass.values = device_copy_of(device, slices.values, slices.entries * sizeof(float));
    pass.x = device_copy_of(device, matrix.x, rows * sizeof(float));
    pass.y = trial_output(trial, (struct output){"y", ELEMENT_FLOAT, rows, 1e-5});
    trial_time(trial, multiply, &pass);
    trial_check(trial, &pass.y, rows, spmv_reference, &matrix);
}
