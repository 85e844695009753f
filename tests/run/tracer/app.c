// usage: app [SETTING=VALUE | ACTION]...
//
// A program for the stand-ins. Times are in nanoseconds.
#include "stand_in.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static uint64_t card_clock = 1000000000000;
static long own_records;

static long setting(const char *name)
{
    return getenv(name) ? atol(getenv(name)) : 0;
}

static void record(const void *record, size_t size)
{
    if (tool.record)
        tool.record(record, size);
}

#define CALL(...) (tool.call ? tool.call(__VA_ARGS__) : (void)0)

static void work(void)
{
    const char *name = strdup(getenv("name") ? getenv("name") : "_Z4stirPji");
    const long count = setting("count"), kernel = setting("kernel"), pause = setting("pause"),
               call = setting("call"), waits = setting("waits"), graph = setting("graph"),
               bytes = setting("bytes"), copy = setting("copy"), stride = setting("stride"),
               pinned = setting("pinned"), overlaps = setting("overlaps");
    for (long i = 0; i < count; i++) {
        if (bytes) {
            CALL("cuMemcpyHtoD_v2", (uint64_t[]){4096 + i * stride, 0, bytes}, 0);
            record(&(struct cupti_copy){RECORD_COPY, COPY_TO_CARD, MEMORY_PAGEABLE + pinned, 3, 0,
                                        bytes, card_clock, card_clock + copy},
                   sizeof(struct cupti_copy));
            card_clock += overlaps ? 0 : copy;
        }
        if (!graph)
            CALL("cuLaunchKernel", NULL, call); // the launch
        record(&(struct cupti_kernel){RECORD_KERNEL, .start = card_clock,
                                      .end = card_clock + kernel, .name = name,
                                      .graph_node = graph},
               sizeof(struct cupti_kernel));
        card_clock += kernel + pause;
        if (waits)
            CALL("cuCtxSynchronize", NULL, 0);
    }
}

static void load(void)
{
    static char cubin[1 << 16];
    const size_t size = fread(cubin, 1, sizeof cubin, fopen(getenv("cubin"), "r"));
    tool.resource(RESOURCE_MODULE_LOADED, &(struct cupti_module){1, size, cubin});
}

static void compile(void)
{
    const uint64_t start = card_clock;
    CALL(getenv("by"),
         (const char *[]){NULL, setting("text") ? ".version 9.0" : "\xb1\x43\x62\x46"},
         setting("call"));
    card_clock += setting("time");
    record(
        &(struct cupti_jit){RECORD_JIT, 1, JIT_COMPILE - setting("cached"), 0, start, card_clock},
        sizeof(struct cupti_jit));
}

static void offer(uint8_t **buffer, size_t *size, size_t *most)
{
    *buffer = malloc(*size = 200);
}

static void take(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used)
{
    own_records += used / 200;
}

static void hear(void *unused, int domain, uint32_t id, const void *details)
{
}

#ifdef LINKED
int cuptiSubscribe(), cuptiActivityRegisterCallbacks(), cuptiActivityEnable(),
    cuptiActivityFlushAll();
#define CUPTI(name) name
#else
#define CUPTI(name) ((int (*)())dlsym(dlopen("libcupti.so.13", RTLD_NOW), #name))
#endif

static void profile(void)
{
#ifndef ACTIVITY_ONLY
    if (CUPTI(cuptiSubscribe)(&(void *){0}, hear, NULL))
        exit(7);
#endif
    CUPTI(cuptiActivityRegisterCallbacks)(offer, take);
    CUPTI(cuptiActivityEnable)(RECORD_KERNEL);
}

static void print_file(const char *path, const char *wanted)
{
    char line[1024];
    for (FILE *file = fopen(path, "r"); fgets(line, sizeof line, file);)
        if (strstr(line, wanted))
            fputs(line, stdout);
}

static void await_release(void)
{
    int (*is_taken)() = dlsym(dlopen("libcupti.so.13", RTLD_NOW), "has_subscriber");
    while (is_taken())
        usleep(1000);
}

static void act(const char *action)
{
#define ON(name) if (!strcmp(action, name))
    ON("init") cuInit(0);
    ON("context") cuDevicePrimaryCtxRetain(&(void *){0}, 1);
    ON("work") work();
    ON("rewind") card_clock -= setting("time");
    ON("load") load();
    ON("compile") compile();
    ON("open") dlopen(getenv("library"), RTLD_NOW);
    ON("profile") profile();
    ON("results") CUPTI(cuptiActivityFlushAll)(1), printf("own records %ld\n", own_records);
    ON("await") await_release();
    ON("memory") print_file("/proc/self/status", "VmHWM");
    ON("maps") print_file("/proc/self/maps", ".so");
    ON("fork") fork() ? wait(NULL) : (exit(0), 0);
    ON("kill") raise(SIGKILL);
    ON("_exit") _exit(0);
}

int main(int count, char **words)
{
    for (int i = 1; i < count; i++) {
        if (strchr(words[i], '='))
            putenv(words[i]);
        else
            act(words[i]);
    }
    return 0;
}
