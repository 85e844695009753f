// The suite on a pretend card, whose memory is the host's and whose kernels do nothing.
#include "parboil/trial.h"
#include "unit.h"

#include <math.h>
#include <string.h>

#define WORKLOAD(stem, name) const unsigned char stem##_kernels[1];
#include "parboil/workloads.def"
#undef WORKLOAD

enum { LAUNCH_FAILED = 719 };

static unsigned char memory[32 << 20];
static size_t allocated, free_memory;

static int succeed(void)
{
    return 0;
}

static int fail_launch(void)
{
    return LAUNCH_FAILED;
}

static int memory_info(size_t *free_bytes, size_t *total)
{
    *free_bytes = *total = free_memory;
    return 0;
}

static int allocate(device_address *address, size_t bytes)
{
    *address = allocated;
    allocated += bytes;
    assert_true(allocated <= sizeof memory);
    return 0;
}

static int fill(device_address to, unsigned char byte, size_t bytes, driver_handle stream)
{
    (void)stream;
    memset(memory + to, byte, bytes);
    return 0;
}

static int download(void *to, device_address from, size_t bytes)
{
    assert_true(from + bytes <= allocated);
    memcpy(to, memory + from, bytes);
    return 0;
}

static struct device *pretend_card(size_t free_bytes)
{
#define DRIVER_CALL(name, ...) driver.name = (void *)succeed;
#include "driver.def"
#undef DRIVER_CALL
    driver.memory_info = memory_info;
    driver.allocate = allocate;
    driver.fill = fill;
    driver.download = download;
    memset(memory, 0, allocated);
    allocated = 0;
    free_memory = free_bytes;
    struct device *device = device_open(arena, 0);
    device->stopped = device; // device_release() takes this for a sign that the card opened
    return device;
}

TEST(kernels_that_do_nothing_fail_every_workload)
{
    assert_int_equal(suite_count(), 11);
    for (size_t i = 0; i < suite_count(); i++) {
        struct suite_result result =
            suite_run(pretend_card(sizeof memory), i, SUITE_TEST_SIZE, INFINITY);
        if (result.skipped || !result.mismatch || !*result.size || result.bytes <= 0)
            fail_msg("%s", suite_name(i));
    }
}

TEST(a_full_card_skips_every_workload_and_stays_usable)
{
    for (size_t i = 0; i < suite_count(); i++) {
        struct device *device = pretend_card(0);
        struct suite_result result = suite_run(device, i, SUITE_TEST_SIZE, INFINITY);
        assert_string_equal(result.skipped, "too little of the card's memory is free");
        assert_null(result.mismatch);
        assert_int_equal(device->error, 0);
    }
}

TEST(a_full_host_skips_a_workload_before_anything_is_allocated)
{
    struct suite_result result = suite_run(pretend_card(sizeof memory), 0, SUITE_LARGE_SIZE, 500e6);
    assert_non_null(strstr(result.skipped, "the host's memory"));
    assert_int_equal(allocated, 0);
}

TEST(a_failed_launch_is_no_wrong_result)
{
    for (size_t i = 0; i < suite_count(); i++) {
        struct device *device = pretend_card(sizeof memory);
        driver.launch = (void *)fail_launch;
        struct suite_result result = suite_run(device, i, SUITE_TEST_SIZE, INFINITY);
        assert_true(text_starts(result.skipped, "launch failed"));
        assert_null(result.mismatch);
        assert_int_equal(device->error, LAUNCH_FAILED);
    }
}

enum { COUNT = 100003 };

static double own_index(const void *problem, size_t index)
{
    (void)problem;
    return (double)index;
}

// Checks an output that is right but for one element.
static struct suite_result check_with(size_t index, float error, size_t most)
{
    struct trial trial = {arena, pretend_card(sizeof memory)};
    struct output output = trial_output(&trial, (struct output){"x", ELEMENT_FLOAT, COUNT, 0.25});
    for (size_t i = 0; i < COUNT; i++)
        memcpy(memory + i * sizeof(float), &(float){(float)i + (i == index ? error : 0)},
               sizeof(float));
    trial_check(&trial, &output, most, own_index, NULL);
    return trial.result;
}

TEST(a_check_allows_the_tolerance_and_no_more)
{
    assert_null(check_with(70000, 0.25F, COUNT).mismatch);
    assert_int_equal(check_with(0, 0, COUNT).checked, COUNT);
    assert_string_equal(check_with(70000, 0.5F, COUNT).mismatch,
                        "x[70000] is 70000.5 instead of 70000");
    assert_non_null(check_with(70000, NAN, COUNT).mismatch);
}

TEST(a_sampled_check_includes_both_ends)
{
    assert_int_equal(check_with(0, 0, 4096).checked, 4096);
    assert_non_null(check_with(0, 1, 4096).mismatch);
    assert_non_null(check_with(COUNT - 1, 1, 4096).mismatch);
}

RUN_TESTS(CASE(kernels_that_do_nothing_fail_every_workload),
          CASE(a_full_card_skips_every_workload_and_stays_usable),
          CASE(a_full_host_skips_a_workload_before_anything_is_allocated),
          CASE(a_failed_launch_is_no_wrong_result), CASE(a_check_allows_the_tolerance_and_no_more),
          CASE(a_sampled_check_includes_both_ends))
