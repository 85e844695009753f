// A stand-in for CUPTI. Like the real one, it has one subscriber, gives the records to whoever
// offered buffers last, and keeps a buffer until it is full or flushed.
#include "stand_in.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { RECORD_SIZE = 200 };

static const char *const functions[] = {NULL,
                                        "cuLaunchKernel",
                                        "cuCtxSynchronize",
                                        "cuMemcpyHtoD_v2",
                                        "cuModuleLoadData",
                                        "cuLibraryLoadData"};
enum { FUNCTIONS = sizeof functions / sizeof *functions };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static cupti_callback *subscriber;
static _Atomic bool is_heard[DOMAIN_RESOURCE + 1][16], is_recorded[64];
static cupti_request *request;
static cupti_delivery *deliver;
static uint8_t *buffer;
static size_t size, used;

static void on_call(const char *function, const void *parameters, long nanoseconds)
{
    uint32_t id = 1;
    while (strcmp(functions[id], function))
        id++;
    if (!is_heard[DOMAIN_DRIVER][id])
        return;
    struct cupti_call call = {0, function, parameters, &(int){0}, .kept = &(uint64_t){0}};
    subscriber(NULL, DOMAIN_DRIVER, id, &call);
    *call.kept -= nanoseconds; // the tracer keeps the call's start there
    call.is_exit = 1;
    subscriber(NULL, DOMAIN_DRIVER, id, &call);
}

static void on_resource(uint32_t id, const struct cupti_module *module)
{
    if (is_heard[DOMAIN_RESOURCE][id])
        subscriber(NULL, DOMAIN_RESOURCE, id, &(struct cupti_resource){.module = module});
}

static void hand_back(void)
{
    if (buffer)
        deliver(NULL, 0, buffer, size, used);
    buffer = NULL;
    used = 0;
}

static void on_record(const void *record, size_t length)
{
    if (!is_recorded[*(const uint32_t *)record])
        return;
    pthread_mutex_lock(&lock);
    if (used + RECORD_SIZE > size)
        hand_back();
    if (!buffer)
        request(&buffer, &size, &(size_t){0});
    memcpy(buffer + used, record, length);
    used += RECORD_SIZE;
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void attach(void)
{
    tool = (struct tool){on_call, on_resource, on_record};
}

int cuptiGetVersion(uint32_t *version)
{
    *version = getenv("CUPTI_VERSION") ? atoi(getenv("CUPTI_VERSION")) : 130001;
    return 0;
}

int cuptiGetResultString(int result, const char **name)
{
    *name = "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES";
    return 0;
}

int cuptiSubscribe(void **handle, cupti_callback *callback, void *data)
{
    if (subscriber)
        return CUPTI_TAKEN;
    subscriber = callback;
    return 0;
}

int has_subscriber(void)
{
    return subscriber != NULL;
}

int cuptiUnsubscribe(void *handle)
{
    memset(is_heard, 0, sizeof is_heard);
    subscriber = NULL;
    return 0;
}

int cuptiEnableCallback(uint32_t is_wanted, void *handle, int domain, uint32_t id)
{
    is_heard[domain][id] = is_wanted;
    return 0;
}

int cuptiGetCallbackName(int domain, uint32_t id, const char **name)
{
    if (id < FUNCTIONS)
        *name = functions[id];
    return id >= FUNCTIONS;
}

int cuptiGetDeviceId(void *context, uint32_t *device)
{
    *device = 1;
    return 0;
}

int cuptiActivityRegisterCallbacks(cupti_request *offer, cupti_delivery *take)
{
    request = offer;
    deliver = take;
    return 0;
}

int cuptiActivityEnable(int kind)
{
    is_recorded[kind] = !getenv("CUPTI_REFUSES") && !getenv("CUPTI_IS_DEAF");
    return getenv("CUPTI_REFUSES") ? 35 : 0;
}

int cuptiActivityDisable(int kind)
{
    is_recorded[kind] = false;
    return 0;
}

int cuptiActivityFlushAll(uint32_t flags)
{
    pthread_mutex_lock(&lock);
    hand_back();
    pthread_mutex_unlock(&lock);
    return 0;
}

int cuptiActivityGetNextRecord(uint8_t *records, size_t length, const uint8_t **record)
{
    *record = *record ? *record + RECORD_SIZE : records;
    return *record >= records + length;
}

int cuptiActivityGetNumDroppedRecords(void *context, uint32_t stream, size_t *count)
{
    *count = getenv("CUPTI_DROPS") != NULL;
    return 0;
}
