// Times the driver's calls that launch, copy, wait or compile.
#include "tracer.h"

#include <fnmatch.h>
#include <pthread.h>
#include <string.h>

enum {
    MOST_IDS = 2048,
    LONGEST_SUBMISSION = 50000, // a call that takes longer was blocked
    SAMPLE_PERIOD = 5000000,    // of time in calls, between looks at the stack
    TIMED_IN_A_ROW = 2000,      // launches; to hear one costs nearly a microsecond
    ADDRESS_BITS = 20,
};

enum role {
    SUBMITS = 1 << 0,
    WAITS = 1 << 1,
    COPIES_TO = 1 << 2,   // its parameters are a target, a source and a size; the first is the key
    COPIES_FROM = 1 << 3, // and here the second is
    LOADS = 1 << 4,       // its second parameter is an image
    LOADS_LAZILY = 1 << 5,
    COMPILES = 1 << 6,
    LAUNCHES = 1 << 7,
    IS_HEARD = 1 << 8,
};

// The first pattern that matches decides.
static const struct {
    const char *pattern;
    unsigned role;
} patterns[] = {
    {"cuLaunch*Kernel*", SUBMITS | LAUNCHES},
    {"cuGraphLaunch*", SUBMITS},
    {"cuMemset*", SUBMITS},
    {"cuMemcpyHtoDAsync_v2*", SUBMITS | COPIES_TO},
    {"cuMemcpyDtoHAsync_v2*", SUBMITS | COPIES_FROM},
    {"cuMemcpyAsync*", SUBMITS | COPIES_TO},
    {"cuMemcpy*Async*", SUBMITS},
    {"cuMemcpyHtoD_v2*", SUBMITS | WAITS | COPIES_TO},
    {"cuMemcpyDtoH_v2*", SUBMITS | WAITS | COPIES_FROM},
    {"cuMemcpy", SUBMITS | WAITS | COPIES_TO},
    {"cuMemcpy_ptds", SUBMITS | WAITS | COPIES_TO},
    {"cuMemcpy*", SUBMITS | WAITS},
    {"cuCtxSynchronize*", WAITS},
    {"cuStreamSynchronize*", WAITS},
    {"cuEventSynchronize*", WAITS},
    {"cuMemFree_v2", WAITS},
    {"cuModuleLoadData*", LOADS},
    {"cuLibraryLoadData", LOADS | LOADS_LAZILY},
    {"cuLibraryLoadFromFile", COMPILES | LOADS_LAZILY},
    {"cuModuleLoad", COMPILES},
    {"cuLinkAdd*", COMPILES},
    {"cuLinkComplete", COMPILES},
};

static void *subscriber;
static uint16_t roles[MOST_IDS];
static void (*listener)(const struct cupti_call *);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int64_t waited_until, unsampled[2];
static _Atomic int64_t last_module_load;
static uint64_t copied_addresses[(1 << ADDRESS_BITS) / 64];

static _Atomic int64_t resumed_at;
static _Atomic int timed_in_a_row;
static _Atomic bool is_resting;
// CUPTI asks that callbacks are switched by one thread at a time. No callback waits for this.
static pthread_mutex_t switching = PTHREAD_MUTEX_INITIALIZER;

static void hear_launches(bool is_wanted)
{
    for (uint32_t id = 1; id < MOST_IDS; id++)
        if ((roles[id] & (LAUNCHES | IS_HEARD)) == LAUNCHES)
            cupti.enable_callback(is_wanted, subscriber, DOMAIN_DRIVER, id);
}

void calls_resume(void)
{
    pthread_mutex_lock(&switching);
    timed_in_a_row = 0;
    if (is_resting) {
        resumed_at = tracer_clock();
        hear_launches(true);
        is_resting = false;
    }
    pthread_mutex_unlock(&switching);
}

static void rest(void)
{
    if (is_resting || pthread_mutex_trylock(&switching))
        return;
    hear_launches(false);
    is_resting = true;
    pthread_mutex_unlock(&switching);
}

// Data that goes to a card once, or comes back once, is no excess.
static void note_copy(const uint64_t *parameters, unsigned role)
{
    const uint64_t key = role & COPIES_TO ? parameters[0] : ~parameters[1], bytes = parameters[2];
    const size_t at = scatter(key, ADDRESS_BITS);
    const uint64_t bit = UINT64_C(1) << at % 64;
    if (bytes < BULK_BYTES || copied_addresses[at / 64] & bit)
        return;
    copied_addresses[at / 64] |= bit;
    board->first_bytes += (int64_t)bytes;
}

// What nvcc embeds in a program is a fatbin or its wrapper; a compiler that runs in the program
// hands over text.
static bool is_ptx(const char *image)
{
    return image && strncmp(image, "\x50\xed\x55\xba", 4) != 0 &&
           strncmp(image, "\xb1\x43\x62\x46", 4) != 0 && strncmp(image, "\177ELF", 4) != 0;
}

static void note_loading(const struct cupti_call *call, unsigned role, int64_t time)
{
    if (role & LOADS && !is_ptx(((const char *const *)call->parameters)[1]))
        return;
    pthread_mutex_lock(&lock);
    board->time.own_compile += time;
    board->has_lazy_ptx |= (role & LOADS_LAZILY) != 0;
    pthread_mutex_unlock(&lock);
}

static void note_work(const struct cupti_call *call, unsigned role, int64_t start, int64_t end)
{
    const bool is_wait = role & WAITS || end - start > LONGEST_SUBMISSION;
    // A kernel's first launch loads its code, and may compile it.
    const int64_t time = last_module_load > start ? 0 : end - start;
    pthread_mutex_lock(&lock);
    board->submissions += (role & SUBMITS) != 0;
    board->timed_launches += (role & LAUNCHES) != 0;
    board->waits += (role & WAITS) != 0;
    if (role & (COPIES_TO | COPIES_FROM))
        note_copy(call->parameters, role);
    if (!is_wait) {
        board->time.launching += time;
    } else if (time && end > waited_until) {
        // Threads that wait at the same time count once.
        board->time.waiting += end - (start > waited_until ? start : waited_until);
        waited_until = end;
    }
    unsampled[is_wait] += time;
    const int64_t sample = unsampled[is_wait] >= SAMPLE_PERIOD ? unsampled[is_wait] : 0;
    unsampled[is_wait] -= sample;
    pthread_mutex_unlock(&lock);
    if (sample)
        sites_charge(sample, is_wait);
}

static void hear_call(unsigned role, const struct cupti_call *call)
{
    if (!call->is_exit) {
        if (role & IS_HEARD)
            listener(call);
        *call->kept = (uint64_t)tracer_clock();
        return;
    }
    const int64_t start = (int64_t)*call->kept, end = tracer_clock();
    // The entry of a launch that was under way at the resumption was not heard.
    const bool is_timed =
        !*call->result && start <= end && (!(role & LAUNCHES) || start > resumed_at);
    if (is_timed && role & (SUBMITS | WAITS))
        note_work(call, role, start, end);
    else if (is_timed && role & (LOADS | COMPILES))
        note_loading(call, role, end - start);
    if (role & LAUNCHES && !board->is_launch_blocking && ++timed_in_a_row >= TIMED_IN_A_ROW)
        rest();
    if (role & IS_HEARD)
        listener(call);
}

static void hear_resource(uint32_t id, const struct cupti_resource *resource)
{
    uint32_t device;
    if (id == RESOURCE_CONTEXT_CREATED && !cupti.device_of(resource->context, &device))
        cards_note((int)device);
    if (id == RESOURCE_MODULE_LOADED && resource->module) {
        kernels_note_module(resource->module->cubin, resource->module->size);
        last_module_load = tracer_clock();
    }
}

static void hear(void *unused, int domain, uint32_t id, const void *details)
{
    (void)unused;
    if (domain == DOMAIN_DRIVER && id < MOST_IDS)
        hear_call(roles[id], details);
    else if (domain == DOMAIN_RESOURCE)
        hear_resource(id, details);
}

// Functions are chosen by name, so that their newer variants are heard too.
static void enable(unsigned (*role_of)(const char *function))
{
    for (uint32_t id = 1; id < MOST_IDS; id++) {
        const char *function = NULL;
        const unsigned role =
            !cupti.callback_name(DOMAIN_DRIVER, id, &function) && function ? role_of(function) : 0;
        roles[id] |= role;
        if (role)
            cupti.enable_callback(1, subscriber, DOMAIN_DRIVER, id);
    }
}

static unsigned own_role(const char *function)
{
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++)
        if (!fnmatch(patterns[i].pattern, function, 0))
            return patterns[i].role;
    return 0;
}

int calls_subscribe(void)
{
    const int result = cupti.subscribe(&subscriber, hear, NULL);
    if (result)
        return result;
    cupti.enable_callback(1, subscriber, DOMAIN_RESOURCE, RESOURCE_CONTEXT_CREATED);
    cupti.enable_callback(1, subscriber, DOMAIN_RESOURCE, RESOURCE_MODULE_LOADED);
    enable(own_role);
    return 0;
}

void calls_unsubscribe(void)
{
    cupti.unsubscribe(subscriber);
}

static bool (*listener_wants)(const char *function);

static unsigned listener_role(const char *function)
{
    return listener_wants(function) ? IS_HEARD : 0;
}

void calls_listen(bool (*wants)(const char *function), void (*heard)(const struct cupti_call *))
{
    listener_wants = wants;
    listener = heard;
    pthread_mutex_lock(&switching);
    enable(listener_role);
    pthread_mutex_unlock(&switching);
}
