// The driver's calls are played to the listener, with stand-ins for CUPTI and the driver.
#include "pending_work.h"
#include "tracer.h"
#include "unit.h"

#include <stdio.h>

gpu_inquiry jobdoctor_gpu_inquire;

// Allocations of SIZE bytes; and streams, of which only BLOCKING takes turns with the default one.
enum { SIZE = 1 << 20, PAGEABLE = SIZE, PINNED = 2 * SIZE, CARD = 3 * SIZE, OTHER = 4 * SIZE };
enum { BLOCKING = 10, FIRST, SECOND, EVENT, NOT_READY = 600 };

static bool (*is_wanted)(const char *function);
static void (*hear)(const struct cupti_call *);

bool tracer_is_tracing(void)
{
    return true;
}

void calls_listen(bool (*wants)(const char *function), void (*heard)(const struct cupti_call *))
{
    is_wanted = wants;
    hear = heard;
}

void pending_driver_open(void)
{
}

void signatures_forget(void)
{
}

struct memory memory_at(uintptr_t address)
{
    return (struct memory){address < PINNED ? MEMORY_UNKNOWN
                           : address < CARD ? MEMORY_PINNED
                                            : MEMORY_ON_CARD,
                           address / SIZE * SIZE, SIZE};
}

bool stream_is_blocking(uintptr_t stream)
{
    return stream <= BLOCKING;
}

const struct signature *signature_of(const void *kernel, const char *symbol)
{
    (void)symbol;
    return kernel;
}

static void play(const char *function, int result, const uintptr_t *words)
{
    assert_true(is_wanted(function));
    hear(&(struct cupti_call){true, function, words, &result});
}

#define CALL(function, ...) play(#function, 0, (const uintptr_t[8]){__VA_ARGS__})

static enum gpu_conflict ask(struct gpu_question question)
{
    struct gpu_answer answer;
    assert_true(jobdoctor_gpu_inquire(&question, &answer));
    return answer.conflict;
}

#define SEND(start, bytes) ask((struct gpu_question){start, (start) + (bytes)})
#define RECEIVE(start, bytes) ask((struct gpu_question){start, (start) + (bytes), true})

static void start_afresh(void)
{
    SEND(0, 0);
    CALL(cuCtxSynchronize_v2, 0);
}

static void fetch(uintptr_t stream)
{
    start_afresh();
    CALL(cuMemcpyDtoHAsync_v2, PINNED, CARD, 1024, stream);
}

static bool is_fetching(void)
{
    return SEND(PINNED, 8) == CONFLICT_COPY_WRITES;
}

static void launch(const char *name, uint32_t read_only, uintptr_t first, uintptr_t second)
{
    static struct signature kernel;
    const void *arguments[] = {&first, &second};
    kernel = (struct signature){.count = 2, {8, 8}, read_only};
    snprintf(kernel.name, sizeof kernel.name, "%s", name);
    start_afresh();
    CALL(cuLaunchKernel, (uintptr_t)&kernel, [6] = (uintptr_t)arguments);
}

TEST(a_copy_conflicts_by_its_bytes_and_direction)
{
    fetch(FIRST);
    assert_int_equal(RECEIVE(PINNED + 1023, 8), CONFLICT_COPY_WRITES);
    assert_int_equal(RECEIVE(PINNED + 1024, 8), CONFLICT_NONE);
    assert_int_equal(RECEIVE(CARD, 8), CONFLICT_COPY_READS);
    assert_int_equal(SEND(CARD, 8), CONFLICT_NONE);
    assert_int_equal(ask((struct gpu_question){PINNED, PINNED + 2048, .has_holes = true}),
                     CONFLICT_NONE);
}

TEST(only_its_own_stream_and_a_successful_query_count)
{
    fetch(FIRST);
    CALL(cuStreamSynchronize, SECOND);
    play("cuStreamQuery", NOT_READY, (uintptr_t[]){FIRST});
    assert_true(is_fetching());
    CALL(cuStreamQuery, FIRST);
    assert_false(is_fetching());
}

TEST(an_event_covers_what_came_before_it_also_through_another_stream)
{
    CALL(cuEventRecord, EVENT, FIRST);
    fetch(FIRST);
    CALL(cuEventSynchronize, EVENT);
    CALL(cuStreamWaitEvent, SECOND, EVENT);
    CALL(cuEventRecord, EVENT, FIRST);
    CALL(cuStreamSynchronize, SECOND);
    assert_true(is_fetching());
    CALL(cuStreamWaitEvent, SECOND, EVENT);
    assert_true(is_fetching());
    CALL(cuStreamSynchronize, SECOND);
    assert_false(is_fetching());
}

TEST(the_legacy_stream_waits_for_blocking_streams_only)
{
    fetch(FIRST);
    CALL(cuMemcpyDtoH_v2, PAGEABLE, OTHER, 8);
    assert_true(is_fetching());
    fetch(BLOCKING);
    CALL(cuMemcpyDtoH_v2_ptds, PAGEABLE, OTHER, 8);
    assert_true(is_fetching());
    CALL(cuMemcpyDtoH_v2, PAGEABLE, OTHER, 8);
    assert_false(is_fetching());
}

TEST(whether_a_copy_waits_depends_on_its_memory)
{
    fetch(FIRST);
    CALL(cuMemcpyDtoHAsync_v2, PAGEABLE, OTHER, 8, FIRST);
    assert_false(is_fetching());
    CALL(cuMemcpyDtoD_v2, CARD, OTHER, 8);
    assert_int_equal(SEND(CARD, 8), CONFLICT_COPY_WRITES);
    CALL(cuMemsetD32_v2, OTHER, 0, 4);
    assert_int_equal(SEND(OTHER + 15, 1), CONFLICT_COPY_WRITES);
}

TEST(what_cannot_be_followed_has_ended)
{
    const char *const functions[] = {"cuLaunchHostFunc",   "cuGraphLaunch",
                                     "cuMemcpy2DAsync_v2", "cuMemFree_v2",
                                     "cuEventSynchronize", "cuStreamDestroy_v2"};
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        fetch(FIRST);
        play(functions[i], 0, (uintptr_t[4]){FIRST});
        assert_false(is_fetching());
    }
    fetch(FIRST);
    for (uintptr_t stream = 100; stream < 100 + ORDER_STREAMS; stream++)
        CALL(cuStreamQuery, stream);
    assert_false(is_fetching());
    fetch(FIRST);
    assert_true(is_fetching());
}

TEST(captured_work_does_not_run)
{
    CALL(cuStreamBeginCapture_v2, FIRST);
    fetch(FIRST);
    CALL(cuStreamEndCapture, FIRST);
    assert_false(is_fetching());
}

TEST(no_more_is_said_of_a_kernel_than_is_known)
{
    launch("twice", 1, CARD, OTHER);
    assert_int_equal(SEND(OTHER, SIZE), CONFLICT_KERNEL);
    assert_int_equal(SEND(CARD, SIZE), CONFLICT_NONE);
    assert_int_equal(RECEIVE(CARD, SIZE), CONFLICT_KERNEL_MAY);
    assert_int_equal(RECEIVE(OTHER, 1024), CONFLICT_NONE);
    launch("cupy_add", 0, CARD, OTHER);
    assert_int_equal(SEND(CARD, SIZE), CONFLICT_NONE);
    assert_int_equal(SEND(OTHER, SIZE), CONFLICT_KERNEL);
    launch("twice", 0, CARD, OTHER);
    assert_int_equal(SEND(CARD, SIZE), CONFLICT_KERNEL_MAY);
    launch("twice", 1, CARD, OTHER + 1024);
    assert_int_equal(SEND(OTHER + 1024, 1024), CONFLICT_KERNEL_MAY);
    CALL(cuStreamSynchronize, 0);
    assert_int_equal(SEND(OTHER + 1024, 1024), CONFLICT_NONE);
}

RUN_TESTS(CASE(a_copy_conflicts_by_its_bytes_and_direction),
          CASE(only_its_own_stream_and_a_successful_query_count),
          CASE(an_event_covers_what_came_before_it_also_through_another_stream),
          CASE(the_legacy_stream_waits_for_blocking_streams_only),
          CASE(whether_a_copy_waits_depends_on_its_memory), CASE(what_cannot_be_followed_has_ended),
          CASE(captured_work_does_not_run), CASE(no_more_is_said_of_a_kernel_than_is_known))
