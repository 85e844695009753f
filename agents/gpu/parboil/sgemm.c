#include "parboil/sgemm.h"

#include "parboil/random.h"
#include "parboil/trial.h"

struct sgemm sgemm_generate(struct arena *arena, int size)
{
    static const struct sgemm sizes[] = {{1024, 1056, 992}, {8192, 8192, 8192}, {256, 96, 80}};
    struct sgemm product = sizes[size];
    struct random random = {2};
    product.a = random_floats(arena, &random, (size_t)product.m * product.k, -1, 1);
    product.b = random_floats(arena, &random, (size_t)product.n * product.k, -1, 1);
    return product;
}

double sgemm_reference(const void *problem, size_t element)
{
    const struct sgemm *product = problem;
    size_t m = product->m, n = product->n, row = element % m, column = element / m;
    double sum = 0;
    for (size_t i = 0; i < (size_t)product->k; i++)
        sum += (double)product->a[row + i * m] * product->b[column + i * n];
    return sum;
}

struct pass {
    struct sgemm product;
    driver_handle multiply;
    struct shape shape;
    device_address a, b;
    struct output c;
};

static void multiply(struct device *device, void *context)
{
    struct pass *pass = context;
    struct sgemm *product = &pass->product;
    device_launch(
        device, pass->multiply, pass->shape,
        ARGUMENTS(&pass->c.address, &pass->a, &pass->b, &product->m, &product->n, &product->k));
}

void sgemm_run(struct trial *trial)
{
    struct sgemm product = sgemm_generate(trial->arena, trial->size);
    size_t m = product.m, n = product.n, k = product.k;
    trial_describe(trial, "%zu x %zu x %zu", m, n, k);
    trial->result.flops = 2.0 * (double)(m * n * k);
    trial->result.bytes = (double)(sizeof(float) * (m * k + n * k + m * n));

    struct pass pass = {product};
    if (n % SGEMM_SQUARE_COLUMNS == 0) {
        pass.multiply = trial_kernel(trial, "sgemm_square");
        pass.shape = (struct shape){{m / SGEMM_SQUARE_ROWS, n / SGEMM_SQUARE_COLUMNS},
                                    {SGEMM_SQUARE_THREADS}};
    } else {
        pass.multiply = trial_kernel(trial, "sgemm_narrow");
        pass.shape = (struct shape){{m / SGEMM_NARROW_ROWS, n / SGEMM_NARROW_COLUMNS},
                                    {SGEMM_NARROW_THREADS}};
    }
    pass.a = device_copy_of(trial->device, product.a, m * k * sizeof(float));
    pass.b = device_copy_of(trial->device, product.b, n * k * sizeof(float));
    // Rounding in fp32 grows with k, and stays well under this. The tensor cores' tf32 would not.
    pass.c = trial_output(trial, (struct output){"C", ELEMENT_FLOAT, m * n, 3e-7 * (double)k});
    trial_time(trial, multiply, &pass);
    trial_check(trial, &pass.c, ((size_t)1 << 25) / k, sgemm_reference, &product);
}
