// Follows the driver's calls for the MPI checker, in the processes that have one.
#include "pending_work.h"
#include "shim/shim.h"
#include "tracer.h"

#include <fnmatch.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { LEGACY_STREAM = 1, PER_THREAD_STREAM = 2, RULE_BITS = 8 };
// In place of the index of a parameter.
enum { NO_STREAM = -1, DEFAULT_STREAM = -2 };

// One call that has succeeded.
struct step {
    const struct cupti_call *call;
    const uintptr_t *words; // its parameters, where those are all pointers and sizes
    int stream;
    int width; // of a value that it fills memory with
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct order order;
static int open_captures; // while there is one, work may only be written down in a graph
static bool launches_block;

static int stream_of(const struct cupti_call *call, uintptr_t handle)
{
    if (!handle && strstr(call->function, "_pt"))
        handle = PER_THREAD_STREAM;
    else if (handle == LEGACY_STREAM)
        handle = 0;
    const int stream = order_find_stream(&order, handle);
    return stream >= 0 ? stream : order_add_stream(&order, handle, stream_is_blocking(handle));
}

static void settle_all(const struct step *step)
{
    (void)step;
    order_settle_all(&order);
}

static void settle_stream(const struct step *step)
{
    order_settle_stream(&order, step->stream);
}

static void settle_event(const struct step *step)
{
    order_settle_event(&order, step->words[0]);
}

static void settle_timed_events(const struct step *step)
{
    order_settle_event(&order, step->words[1]);
    order_settle_event(&order, step->words[2]);
}

static void record_event(const struct step *step)
{
    if (open_captures)
        order_forget_event(&order, step->words[0]);
    else
        order_record(&order, step->words[0], step->stream);
}

static void await_event(const struct step *step)
{
    order_wait(&order, step->stream, step->words[1]);
}

static void drop_stream(const struct step *step)
{
    const int stream = order_find_stream(&order, step->words[0]);
    if (stream > 0)
        order_drop_stream(&order, stream);
}

static void begin_capture(const struct step *step)
{
    (void)step;
    open_captures++;
}

static void end_capture(const struct step *step)
{
    (void)step;
    open_captures -= open_captures > 0;
}

static void unload(const struct step *step)
{
    settle_all(step);
    signatures_forget();
}

static void reset(const struct step *step)
{
    unload(step);
    order.stream_count = 0;
}

static bool is_for_card(struct memory memory)
{
    return memory.kind == MEMORY_ON_CARD || memory.kind == MEMORY_MANAGED;
}

// The driver waits for a copy to pageable memory or within the host, whatever the call's name. Of
// the calls that block, it does not wait for those that stay on the card.
static void copy(const struct step *step)
{
    const uintptr_t target = step->words[0], source = step->width ? 0 : step->words[1];
    const struct memory to = memory_at(target), from = source ? memory_at(source) : to;
    const bool returns_early = strstr(step->call->function, "Async")
                                   ? to.kind && (is_for_card(to) || is_for_card(from))
                                   : to.kind == MEMORY_ON_CARD && from.kind == MEMORY_ON_CARD &&
                                         !to.copies_wait && !from.copies_wait;
    if (!returns_early || launches_block)
        settle_stream(step);
    else if (!open_captures && step->words[2])
        work_add_copy(order_submit(&order, step->stream), step->call->function, target,
                      from.kind ? source : 0, step->words[2] * (step->width ? step->width : 1));
}

static void add_kernel(const struct step *step, int stream, const void *kernel,
                       const void *arguments)
{
    if (launches_block)
        order_settle_stream(&order, stream);
    else if (arguments && !open_captures)
        work_add_kernel(order_submit(&order, stream), signature_of(kernel, step->call->kernel),
                        arguments);
}

// Seven 32-bit numbers stand between the kernel and the stream, in both forms.
static void launch(const struct step *step)
{
    const void *const *pointers = step->call->parameters;
    add_kernel(step, step->stream, pointers[0], pointers[6]);
}

static void launch_configured(const struct step *step)
{
    const void *const *pointers = step->call->parameters;
    const uintptr_t *configuration = pointers[0];
    add_kernel(step, stream_of(step->call, configuration[4]), pointers[1], pointers[2]);
}

// The first pattern that matches decides.
static const struct rule {
    const char *pattern;
    void (*follow)(const struct step *step);
    int stream_at, width;
} rules[] = {
    {"cuLaunchKernelEx*", launch_configured, NO_STREAM},
    {"cuLaunchKernel*", launch, 5},
    {"cuLaunchCooperativeKernel@(|_ptsz)", launch, 5},
    {"cuMemcpy@(Async|[HD]to[HD]Async_v2)?(_ptsz)", copy, 3},
    {"cuMemcpy@(|[HD]to[HD]_v2)?(_ptds)", copy, DEFAULT_STREAM},
    {"cuMemsetD8Async*", copy, 3, 1},
    {"cuMemsetD16Async*", copy, 3, 2},
    {"cuMemsetD32Async*", copy, 3, 4},
    {"cuMemsetD8_v2*", copy, DEFAULT_STREAM, 1},
    {"cuMemsetD16_v2*", copy, DEFAULT_STREAM, 2},
    {"cuMemsetD32_v2*", copy, DEFAULT_STREAM, 4},
    {"cuStream@(Synchronize|Query)*", settle_stream, 0},
    {"cuEvent@(Synchronize|Query)*", settle_event, NO_STREAM},
    {"cuEventElapsedTime*", settle_timed_events, NO_STREAM},
    {"cuEventRecord*", record_event, 1},
    {"cuStreamWaitEvent*", await_event, 0},
    {"cuStreamDestroy*", drop_stream, NO_STREAM},
    {"cuStreamBeginCapture*", begin_capture, NO_STREAM},
    {"cuStreamEndCapture*", end_capture, NO_STREAM},
    {"cu@(Module|Library)Unload", unload, NO_STREAM},
    {"cu@(CtxDestroy|GreenCtxDestroy|DevicePrimaryCtxRe@(set|lease))*", reset, NO_STREAM},
    {"cu@(CtxSynchronize*|MemFree?(_v2)|MemFreeHost|MemHostUnregister|MemUnmap|*ArrayDestroy)",
     settle_all, NO_STREAM},
    // By these the program may learn of the end of work in ways that cannot be seen.
    {"cu@(LaunchHostFunc|StreamAddCallback|StreamWriteValue)*", settle_stream, 0},
    {"cu@(GraphLaunch|StreamWaitValue|StreamBatchMemOp|*ExternalSemaphoresAsync|*Ctx@(Wait|Record)"
     "Event|Memcpy|Memset)*",
     settle_all, NO_STREAM},
};

static const struct rule *rule_named(const char *function)
{
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
        if (!fnmatch(rules[i].pattern, function, FNM_EXTMATCH))
            return &rules[i];
    return NULL;
}

static bool is_followed(const char *function)
{
    return rule_named(function);
}

// CUPTI gives a function's name at the same address each time.
static const struct rule *rule_of(const char *function)
{
    static struct {
        const char *function;
        const struct rule *rule;
    } known[1 << RULE_BITS];
    size_t at = scatter((uintptr_t)function, RULE_BITS);
    at ^= known[at].function && known[at].function != function;
    if (known[at].function != function)
        known[at] = (typeof(*known)){function, rule_named(function)};
    return known[at].rule;
}

static void hear(const struct cupti_call *call)
{
    if (!call->is_exit)
        return;
    pthread_mutex_lock(&lock);
    const struct rule *rule = rule_of(call->function);
    // A capture that fails has ended too.
    if (rule && (!*call->result || rule->follow == end_capture)) {
        struct step step = {call, call->parameters, .width = rule->width};
        if (rule->stream_at != NO_STREAM)
            step.stream = stream_of(call, rule->stream_at < 0 ? 0 : step.words[rule->stream_at]);
        rule->follow(&step);
    }
    pthread_mutex_unlock(&lock);
}

static void begin(void)
{
    const char *blocking = getenv("CUDA_LAUNCH_BLOCKING");
    launches_block = blocking && *blocking == '1';
    pending_driver_open();
    calls_listen(is_followed, hear);
}

EXPORTED gpu_inquiry jobdoctor_gpu_inquire;

bool jobdoctor_gpu_inquire(const struct gpu_question *question, struct gpu_answer *answer)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    answer->conflict = CONFLICT_NONE;
    if (!tracer_is_tracing())
        return false;
    pthread_once(&once, begin);
    pthread_mutex_lock(&lock);
    work_find_conflict(&order, question, answer);
    pthread_mutex_unlock(&lock);
    return true;
}

static int is_checker(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    return module_is_among(info->dlpi_name, "jobdoctor-openmpi jobdoctor-mpich");
}

void pending_start(void)
{
    if (dl_iterate_phdr(is_checker, NULL))
        jobdoctor_gpu_inquire(&(struct gpu_question){0}, &(struct gpu_answer){0});
}
