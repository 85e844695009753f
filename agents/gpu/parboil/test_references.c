// Each reference against answers that are known without it.
#include "parboil/bfs.h"
#include "parboil/cutcp.h"
#include "parboil/histo.h"
#include "parboil/lbm.h"
#include "parboil/mri_gridding.h"
#include "parboil/mri_q.h"
#include "parboil/sad.h"
#include "parboil/sgemm.h"
#include "parboil/spmv.h"
#include "parboil/stencil.h"
#include "parboil/suite.h"
#include "parboil/tpacf.h"
#include "unit.h"

#include <math.h>

static void expect(double found, double wanted)
{
    if (!(fabs(found - wanted) <= 1e-6 * fmax(1, fabs(wanted))))
        fail_msg("%.9g instead of %.9g", found, wanted);
}

TEST(sgemm_multiplies_by_the_transpose)
{
    struct sgemm product = {2, 3, 2, (float[]){1, 2, 3, 4}, (float[]){5, 6, 7, 8, 9, 10}};
    const double by_columns[] = {29, 42, 33, 48, 37, 54};
    for (size_t i = 0; i < COUNT_OF(by_columns); i++)
        expect(sgemm_reference(&product, i), by_columns[i]);
}

TEST(stencil_is_the_laplacian_over_36_and_keeps_the_faces)
{
    enum { NX = 5, NY = 4, NZ = 3 };
    float cells[NZ][NY][NX];
    struct stencil box = {NX, NY, NZ, &cells[0][0][0]};
    for (int i = 0; i < NX * NY * NZ; i++) {
        int x = i % NX, y = i / NX % NY, z = i / NX / NY;
        cells[z][y][x] = (float)(x * x + 2 * y * y + 4 * z * z);
    }
    int inner = 0;
    for (int i = 0; i < NX * NY * NZ; i++)
        if (stencil_reference(&box, i) != box.cells[i]) {
            expect(stencil_reference(&box, i), 14.0 / 36);
            inner++;
        }
    assert_int_equal(inner, (NX - 2) * (NY - 2) * (NZ - 2));
}

TEST(spmv_multiplies_compressed_rows)
{
    struct spmv matrix = {3, (uint32_t[]){0, 2, 2, 3}, (uint32_t[]){0, 2, 1}, (float[]){2, 3, 4},
                          (float[]){1, 10, 100}};
    expect(spmv_reference(&matrix, 0), 302);
    expect(spmv_reference(&matrix, 1), 0);
    expect(spmv_reference(&matrix, 2), 40);
}

TEST(spmv_slices_hold_the_same_matrix)
{
    struct spmv matrix = spmv_generate(arena, SUITE_PARBOIL_SIZE);
    assert_int_equal(matrix.rows, 146689);
    // Along an axis 256 nodes meet 4, and 127 meet 7, less 3 at each end.
    assert_int_equal(matrix.row_starts[matrix.rows], 1907 * 1907);
    struct spmv_slices slices = spmv_slice(arena, &matrix);
    double *y = arena_alloc(arena, matrix.rows * sizeof *y);
    for (size_t slice = 0; slice < slices.count; slice++)
        for (size_t quad = slices.starts[slice]; quad < slices.starts[slice + 1]; quad++) {
            int row = slices.rows[slice * SPMV_SLICE_ROWS + quad % SPMV_SLICE_ROWS];
            for (size_t i = 4 * quad; row >= 0 && i < 4 * quad + 4; i++)
                y[row] += (double)slices.values[i] * matrix.x[row + slices.offsets[i]];
        }
    for (int row = 0; row < matrix.rows; row++)
        expect(y[row], spmv_reference(&matrix, row));
}

TEST(histo_stops_at_255)
{
    uint32_t pixels[300] = {7, 7, HISTO_BINS - 1};
    const uint32_t *counts = histo_reference(arena, &(struct histo){30, 10, pixels});
    assert_int_equal(counts[0], 255);
    assert_int_equal(counts[1], 0);
    assert_int_equal(counts[7], 2);
    assert_int_equal(counts[HISTO_BINS - 1], 1);

    struct histo image = histo_generate(arena, SUITE_PARBOIL_SIZE);
    counts = histo_reference(arena, &image);
    assert_int_equal(counts[HISTO_BINS / 2], 255);
    assert_in_range(counts[HISTO_BINS / 2 + 2000], 50, 200);
}

// Mass and momentum, of what arrives at a cell and of what leaves it.
struct moments {
    double before[4], after[4];
};

static struct moments moments_at(const struct lbm *cavity, int x, int y, int z, enum lbm_kind kind)
{
    static const int velocities[][3] = {LBM_VELOCITIES};
    struct moments moments = {0};
    size_t cell = x + cavity->nx * (y + cavity->ny * z);
    assert_int_equal(cavity->kinds[cell], kind);
    for (int i = 0; i < LBM_DIRECTIONS; i++) {
        const int *v = velocities[i];
        int from = x - v[0] + cavity->nx * (y - v[1] + cavity->ny * (z - v[2]));
        for (int moment = 0; moment < 4; moment++) {
            double factor = moment ? v[moment - 1] : 1;
            moments.before[moment] += factor * cavity->leaving[i * cavity->cells + from];
            moments.after[moment] += factor * lbm_reference(cavity, i * cavity->cells + cell);
        }
    }
    return moments;
}

TEST(lbm_conserves_in_the_fluid_reflects_at_walls_and_drives_at_the_lid)
{
    struct lbm cavity = lbm_generate(arena, SUITE_TEST_SIZE);
    struct moments fluid = moments_at(&cavity, 5, 4, 3, LBM_FLUID);
    struct moments wall = moments_at(&cavity, 0, 4, 3, LBM_WALL);
    struct moments lid = moments_at(&cavity, 5, 4, 1, LBM_LID);
    const double driven[] = {1, LBM_LID_VELOCITY};
    for (int i = 0; i < 4; i++) {
        expect(fluid.after[i], fluid.before[i]);
        expect(wall.after[i], i ? -wall.before[i] : wall.before[i]);
        expect(lid.after[i] - lid.before[i], 1.95 * (driven[i] * lid.before[0] - lid.before[i]));
    }
}

TEST(mri_q_sums_phasors)
{
    // A quarter of a turn of size 25, and a whole one of size 2.
    const struct mri_q_sample samples[] = {{{1, 0, 0}, {3, 4}}, {{0, 1, 4}, {1, -1}}};
    struct mri_q scan = {1, 2, 2, (float[]){0, 0, 0, 0.25F, 0.5F, 0.125F}, samples};
    const double q[] = {27, 0, 2, 25};
    for (size_t i = 0; i < COUNT_OF(q); i++)
        expect(mri_q_reference(&scan, i), q[i]);
}

TEST(cutcp_smooths_the_potential_to_zero_at_the_cutoff)
{
    const struct cutcp_atom atoms[] = {{{0.5F, 1, 7.5F}, 2}, {{12.6F, 1, 1.5F}, 100}};
    struct cutcp box = {1, COUNT_OF(atoms), atoms};
    expect(cutcp_reference(&box, 1 + 8 * (2 + 8 * 3)), 2.0 / 6 * 0.75 * 0.75);
}

TEST(cutcp_atoms_lie_in_their_cells)
{
    struct cutcp box = cutcp_generate(arena, SUITE_TEST_SIZE);
    int cells = box.cells * box.cells * box.cells;
    assert_int_equal(box.cell_starts[0], 0);
    assert_int_equal(box.cell_starts[cells], box.atom_count);
    for (int cell = 0; cell < cells; cell++)
        for (uint32_t i = box.cell_starts[cell]; i < box.cell_starts[cell + 1]; i++)
            for (int axis = 0, rest = cell; axis < 3; axis++, rest /= box.cells)
                assert_int_equal((int)(box.atoms[i].position[axis] / 4), rest % box.cells);
}

static struct tpacf_point on_equator(double degrees)
{
    return (struct tpacf_point){(float)cos(degrees * M_PI / 180), (float)sin(degrees * M_PI / 180)};
}

TEST(tpacf_bins_each_pair_once_by_its_angle)
{
    const struct tpacf_point points[] = {on_equator(0), on_equator(2),   on_equator(22),
                                         on_equator(0), on_equator(179), on_equator(90)};
    struct tpacf sky = tpacf_generate(arena, SUITE_TEST_SIZE);
    sky.random_sets = 1, sky.points = 3, sky.sets = points;
    // Bin floor(5 log10(arcminutes)), with none for 0 degrees or beyond 166.
    const uint32_t wanted[][TPACF_BINS] = {
        {[10] = 1, [15] = 2}, {[18] = 2}, {[10] = 1, [15] = 1, [18] = 3, [19] = 1}};
    for (int histogram = 0; histogram < 3; histogram++) {
        uint32_t counts[TPACF_BINS];
        tpacf_reference(&sky, histogram, counts);
        assert_memory_equal(counts, wanted[histogram], sizeof counts);
    }
}

TEST(bfs_finds_the_cheapest_paths)
{
    struct bfs grid = bfs_generate(arena, SUITE_PARBOIL_SIZE);
    const uint32_t *costs = bfs_reference(arena, &grid);
    for (uint32_t node = 0; node < grid.nodes; node++)
        assert_int_equal(costs[node], node % 1000 + node / 1000);

    const struct bfs_edge edges[] = {{1, 9}, {2, 1}, {3, 1}, {1, 2}, {0, 1}};
    struct bfs detour = {5, 0, (uint32_t[]){0, 2, 3, 4, 4, 5}, edges};
    const uint32_t wanted[] = {0, 3, 1, 4, BFS_UNREACHED};
    assert_memory_equal(bfs_reference(arena, &detour), wanted, sizeof wanted);
}

TEST(sad_finds_a_moved_pixel_in_each_shape)
{
    // In the second of two macroblocks, a pixel has come from 3 to the right and 2 up.
    uint8_t frame[16][32] = {[9][21] = 50}, previous[16][32] = {[7][24] = 50, [0][0] = 1};
    struct sad video = {32, 16, &frame[0][0], &previous[0][0]};
    const size_t moved = (SAD_RANGE - 2) * SAD_SPAN + SAD_RANGE + 3, far = SAD_DISPLACEMENTS - 1;
    const size_t blocks[] = {1, 2, 2, 4, 8, 8, 16}, holding[] = {0, 1, 0, 2, 4, 5, 9};
    for (size_t shape = 0, first = 0; shape < SAD_SHAPE_COUNT; first += 2 * blocks[shape++])
        for (size_t block = 0; block < blocks[shape]; block++) {
            size_t sums = (first + blocks[shape] + block) * SAD_PADDED;
            expect(sad_reference(&video, sums + moved), 0);
            expect(sad_reference(&video, sums + far), block == holding[shape] ? 50 : 0);
        }
    // Displaced wholly beyond the corner, the first macroblock meets that pixel everywhere.
    expect(sad_reference(&video, 0), 256);
}

static double bessel_by_integral(double x)
{
    enum { STEPS = 100 };
    double sum = 0;
    for (int i = 0; i < STEPS; i++)
        sum += exp(x * cos((i + 0.5) * M_PI / STEPS));
    return sum / STEPS;
}

TEST(mri_gridding_spreads_a_sample_by_the_window)
{
    enum { SIDE = 6 };
    struct gridding scan = {SIDE, 1, 1, &(struct gridding_sample){{2, -4}, {0, 3, 2}, 0.5F}};
    double values[SIDE][SIDE][2] = {0}, counts[SIDE * SIDE] = {0}, reached = 0;
    mri_gridding_reference(&scan, 3, &values[0][0][0], counts);
    for (int i = 0; i < SIDE * SIDE; i++)
        reached += counts[i];
    expect(reached, 6);
    expect(values[3][0][0], bessel_by_integral(GRIDDING_BETA * sqrt(0.75)));
    expect(values[4][1][1], -2 * bessel_by_integral(GRIDDING_BETA / 2));
    expect(values[3][2][0], 0);
}

RUN_TESTS(CASE(sgemm_multiplies_by_the_transpose),
          CASE(stencil_is_the_laplacian_over_36_and_keeps_the_faces),
          CASE(spmv_multiplies_compressed_rows), CASE(spmv_slices_hold_the_same_matrix),
          CASE(histo_stops_at_255),
          CASE(lbm_conserves_in_the_fluid_reflects_at_walls_and_drives_at_the_lid),
          CASE(mri_q_sums_phasors), CASE(cutcp_smooths_the_potential_to_zero_at_the_cutoff),
          CASE(cutcp_atoms_lie_in_their_cells), CASE(tpacf_bins_each_pair_once_by_its_angle),
          CASE(bfs_finds_the_cheapest_paths), CASE(sad_finds_a_moved_pixel_in_each_shape),
          CASE(mri_gridding_spreads_a_sample_by_the_window))
