#include "shim/shim.h"
#include "tracer.h"

#include <execinfo.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { DEEPEST = 48 };

static bool is_between_program_and_card(const char *path)
{
    return module_is_among(path, "jobdoctor- libcuda.so libcudart libcupti libcublas libcusparse "
                                 "libcusolver libcufft libcurand libcudnn libnccl");
}

// The innermost calls in the first file that is the program's own.
static bool trace_back(struct gpu_board_site *site, struct module *own)
{
    void *frames[DEEPEST];
    const int depth = backtrace(frames, DEEPEST);
    int count = 0;
    struct module module;
    for (int i = 0; i < depth && count < GPU_BOARD_FRAMES && shim_module_at(frames[i], &module);
         i++) {
        if (!count && is_between_program_and_card(module.path))
            continue;
        if (count && module.path != own->path)
            break;
        *own = module;
        site->offsets[count++] = (int64_t)((uintptr_t)frames[i] - module.bias - 1);
    }
    return count;
}

static void name_file(struct gpu_board_site *site, const struct module *module)
{
    if (*module->path)
        snprintf(site->path, sizeof site->path, "%s", module->path);
    else if (readlink("/proc/self/exe", site->path, sizeof site->path - 1) < 0)
        return;
    site->build_id_size = module->build_id_size < sizeof site->build_id ? module->build_id_size
                                                                        : sizeof site->build_id;
    if (site->build_id_size)
        memcpy(site->build_id, module->build_id, site->build_id_size);
}

void sites_charge(int64_t time, bool is_wait)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct gpu_board_site site = {time, is_wait};
    struct module module;
    begin_listing();
    const bool is_found = trace_back(&site, &module);
    end_listing();
    if (!is_found)
        return;
    pthread_mutex_lock(&lock);
    struct gpu_board_site *known = board->sites, *end = known + board->site_count;
    while (known < end && (known->is_wait != is_wait ||
                           memcmp(known->offsets, site.offsets, sizeof site.offsets) != 0))
        known++;
    if (known < end) {
        known->time += time;
    } else if (board->site_count < GPU_BOARD_SITES) {
        name_file(&site, &module);
        *known = site;
        board->site_count++;
    }
    pthread_mutex_unlock(&lock);
}
