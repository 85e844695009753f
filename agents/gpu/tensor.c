// A half-precision matrix product on the tensor cores, through cuBLAS where it is installed.
#include "exercise.h"
#include "symbols.h"

#include <dlfcn.h>
#include <stdlib.h>

// The rows of A and of B repeat, so the host can work out every element of the product.
enum { ORDER = 8192, A_ROWS = 13, B_ROWS = 17 };
enum { AS_IT_IS = 0, TRANSPOSED = 1, FP32 = 0, FP16 = 2, COMPUTE_FP32 = 68, ANY_ALGORITHM = -1 };

struct product {
    struct exercise exercise;
    int (*create)(void **handle);
    int (*destroy)(void *handle);
    int (*multiply)(void *handle, int, int, int, int, int, const float *, device_address, int, int,
                    device_address, int, int, const float *, device_address, int, int, int, int);
    void *handle;
    device_address a, b;
    struct tiling answers;
};

static int lacks_symbol(void)
{
    return -1;
}

// A cuBLAS that is too new for the driver or the card opens, and then fails to start.
static const char *start_cublas(struct arena *arena, struct product *product)
{
    const struct import symbols[] = {{"cublasCreate_v2", (void *)&product->create},
                                     {"cublasDestroy_v2", (void *)&product->destroy},
                                     {"cublasGemmEx", (void *)&product->multiply}};
    const char *home = getenv("CUDA_HOME"), *why = "cuBLAS is not installed";
    strings folders = STRINGS("", text_format(arena, "%s/lib64/", home ? home : "/usr/local/cuda"));
    vec_each (folder, folders) {
        for (int major = 13; major >= 11; major--) {
            const char *name = text_format(arena, "%slibcublas.so.%d", *folder, major);
            void *library = dlopen(name, RTLD_NOW);
            if (!library)
                continue;
            symbols_bind(library, symbols, COUNT_OF(symbols), lacks_symbol);
            int result = product->create(&product->handle);
            if (!result)
                return NULL;
            product->handle = NULL;
            why = text_format(arena, "%s fails to start, with status %d", name, result);
        }
    }
    return why;
}

static void stop_cublas(struct exercise *exercise)
{
    struct product *product = (struct product *)exercise;
    if (product->handle)
        product->destroy(product->handle);
}

// Small odd integers, whose products add up exactly in any order. One even column in A makes each
// sum odd, and so never a zero, whose sign would be open.
static int element(int row, int column)
{
    int odd =
        (int)(pattern_word((uint64_t)row * ORDER + (uint64_t)column, 0x85ebca6b) >> 28) * 2 - 15;
    return row < A_ROWS && !column ? 2 : odd;
}

// Of a small integer other than zero.
static uint16_t as_half(int value)
{
    uint32_t bits;
    memcpy(&bits, &(float){(float)value}, sizeof bits);
    return (uint16_t)((bits >> 16 & 0x8000) | (((bits & 0x7fffffff) >> 13) - (112U << 10)));
}

static device_address make_matrix(struct rig *rig, int first_row, uint32_t rows)
{
    size_t count = (size_t)rows * ORDER;
    uint16_t *table = arena_alloc(rig->arena, count * sizeof *table);
    for (size_t i = 0; i < count; i++)
        table[i] = as_half(element(first_row + (int)(i / ORDER), (int)(i % ORDER)));
    struct tiling tiling = {device_allocate(rig->device, sizeof *table * ORDER * ORDER),
                            device_copy_of(rig->device, table, count * sizeof *table), ORDER / 2,
                            ORDER / 2, rows};
    rig_launch(rig, "write_tiling", ORDER, ARGUMENTS(&tiling));
    return tiling.words;
}

static device_address make_answers(struct rig *rig)
{
    float answers[B_ROWS][A_ROWS];
    for (int b = 0; b < B_ROWS; b++) {
        for (int a = 0; a < A_ROWS; a++) {
            int sum = 0;
            for (int column = 0; column < ORDER; column++)
                sum += element(a, column) * element(A_ROWS + b, column);
            answers[b][a] = (float)sum;
        }
    }
    return device_copy_of(rig->device, answers, sizeof answers);
}

static void queue_product(struct exercise *exercise)
{
    const struct product *product = (struct product *)exercise;
    int result =
        product->multiply(product->handle, TRANSPOSED, AS_IT_IS, ORDER, ORDER, ORDER, &(float){1},
                          product->a, FP16, ORDER, product->b, FP16, ORDER, &(float){0},
                          exercise->output, FP32, ORDER, COMPUTE_FP32, ANY_ALGORITHM);
    if (result)
        exercise->result.skipped =
            text_format(exercise->rig->arena, "cublasGemmEx fails with status %d", result);
}

static const char *check_product(struct exercise *exercise)
{
    const struct product *product = (struct product *)exercise;
    return exercise->result.skipped ? NULL
                                    : rig_check_tiling(exercise->rig, product->answers, ORDER);
}

struct exercise *exercise_tensor(struct rig *rig)
{
    const size_t bytes = sizeof(float) * ORDER * ORDER;
    struct product *product = arena_alloc(rig->arena, sizeof *product);
    struct exercise *exercise = &product->exercise;
    *exercise = (struct exercise){
        rig,
        {METRIC_TENSOR, .detail = "cuBLAS, fp16 into fp32", .flops = 2.0 * ORDER * ORDER * ORDER},
        device_allocate(rig->device, bytes),
        bytes,
        queue_product,
        check_product,
        stop_cublas};
    product->a = make_matrix(rig, 0, A_ROWS);
    product->b = make_matrix(rig, A_ROWS, B_ROWS);
    product->answers = (struct tiling){exercise->output, make_answers(rig), ORDER, A_ROWS, B_ROWS};
    if (!rig->device->error)
        exercise->result.skipped = start_cublas(rig->arena, product);
    return exercise;
}
