// cmocka, with an arena for each test.
#pragma once

#include "base/text.h"

#include <setjmp.h>

#include <cmocka.h>

static struct arena *arena;

static inline int begin_test(void **state)
{
    (void)state;
    arena = arena_create();
    return 0;
}

static inline int end_test(void **state)
{
    (void)state;
    arena_destroy(arena);
    return 0;
}

#define TEST(name) static void name(void **state __attribute__((unused)))
#define CASE(name) cmocka_unit_test_setup_teardown(name, begin_test, end_test)
#define RUN_TESTS(...)                                                                             \
    int main(void)                                                                                 \
    {                                                                                              \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        return cmocka_run_group_tests(tests, NULL, NULL);                                          \
    }
