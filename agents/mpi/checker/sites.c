#include "checker/sites.h"

#include "checker/report.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>
#include <unwind.h>

enum { MOST_SITES = BOARD_ROOM(checker.board->sites), SLOTS = 2 * MOST_SITES, DEEPEST_FRAME = 48 };

static struct site sites[MOST_SITES];
static uint16_t slots[SLOTS]; // 1 + an index

static void show_module(const struct module *module, const char *path, int64_t id)
{
    struct board *board = checker.board;
    for (uint32_t i = 0; i < board->modules.count; i++)
        if (board->modules.items[i].id == id)
            return;
    struct board_module *shown = BOARD_NEXT(modules);
    if (!shown)
        return;
    char real[PATH_MAX];
    shown->id = id;
    shown->is_script = !module->path;
    snprintf(shown->path, sizeof shown->path, "%.1000s", realpath(path, real) ? real : path);
    for (size_t i = 0; i < module->build_id_size && 2 * i + 2 < sizeof shown->build_id; i++)
        snprintf(shown->build_id + 2 * i, 3, "%02x", module->build_id[i]);
    board->modules.count++;
}

static place_id place_in(const struct module *module, const char *path, uintptr_t offset)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < module->build_id_size; i++)
        hash = mix(hash, module->build_id[i]);
    for (const char *at = path; *at && !module->build_id_size; at++)
        hash = mix(hash, (unsigned char)*at);
    int64_t id = (int64_t)(hash >> (PLACE_OFFSET_BITS + 1)) | 1;
    show_module(module, path, id);
    return id << PLACE_OFFSET_BITS | (int64_t)place_offset((place_id)offset);
}

place_id place_of(const void *address)
{
    static char program[PATH_MAX] = "?";
    struct module module;
    if (!checker.shim->module_at(address, &module))
        return 0;
    if (*program == '?')
        (void)!readlink("/proc/self/exe", program, sizeof program - 1);
    return place_in(&module, *module.path ? module.path : program,
                    (uintptr_t)address - module.bias);
}

static enum origin origin_of(const void *address)
{
    struct module module;
    if (!checker.shim->module_at(address, &module))
        return ORIGIN_PROGRAM;
    if (!strcmp(module.path, checker.shim->library) ||
        module_is_among(module.path, "mca_ libmca_ libopen-pal."))
        return ORIGIN_LIBRARY;
    if (module_is_among(module.path, "libmpi_mpifh libmpi_usempi libmpi_cxx libmpichfort "
                                     "libmpifort libmpichcxx libmpicxx"))
        return ORIGIN_BINDING;
    return strstr(module.path, "/mpi4py/") ? ORIGIN_PYTHON : ORIGIN_PROGRAM;
}

static uint16_t *slot_of(const void *address, enum function_id function)
{
    size_t at = mix((uintptr_t)address, function) % SLOTS;
    while (slots[at] &&
           (sites[slots[at] - 1].address != address || sites[slots[at] - 1].function != function))
        at = (at + 1) % SLOTS;
    return &slots[at];
}

// For a line of Python, `address` is only a key.
static struct site *site_keyed(const void *address, enum function_id function,
                               const struct python_line *line)
{
    struct board *board = checker.board;
    uint16_t *slot = slot_of(address, function);
    if (*slot)
        return &sites[*slot - 1];
    enum origin origin = line ? ORIGIN_PYTHON : origin_of(address);
    // The last entries are kept for one nameless site for each function and origin.
    if (board->sites.count >= MOST_SITES - 4 * FUNCTION_COUNT) {
        static const char nameless[4];
        report_gap("the places of some calls", "the program calls MPI from too many");
        address = &nameless[origin];
        slot = slot_of(address, function);
        if (*slot)
            return &sites[*slot - 1];
    }
    bool is_named = board->sites.count < MOST_SITES - 4 * FUNCTION_COUNT;
    int number = (int)board->sites.count;
    // The return address may already belong to the next line.
    sites[number] =
        (struct site){address, function, origin, number,
                      !is_named ? 0
                      : line    ? place_in(&(struct module){0}, line->file, (uintptr_t)line->line)
                                : place_of((const char *)address - 1)};
    struct board_site *shown = &board->sites.items[number];
    shown->place = sites[number].place;
    snprintf(shown->call, sizeof shown->call, "%s", functions[function].name);
    board->sites.count++;
    *slot = (uint16_t)(number + 1);
    return &sites[number];
}

static struct site *site_at(const void *address, enum function_id function)
{
    return site_keyed(address, function, NULL);
}

struct site *site_in_python(const struct python_line *line, enum function_id function)
{
    return site_keyed((const void *)mix(mix(0, (uintptr_t)line->file), (uint64_t)line->line),
                      function, line);
}

struct site *site_of_caller(const struct invocation *invocation)
{
    static struct site *latest[FUNCTION_COUNT];
    struct site **site = &latest[invocation->id];
    if (!*site || (*site)->address != invocation->caller)
        *site = site_at(invocation->caller, invocation->id);
    return *site;
}

struct site *site_numbered(int number)
{
    return &sites[number];
}

struct frames {
    int count;
    struct frame {
        const void *resumes_at;
        const char *bottom; // the canonical frame address of the function that it called
    } items[DEEPEST_FRAME];
};

static _Unwind_Reason_Code take_frame(struct _Unwind_Context *context, void *list)
{
    struct frames *frames = list;
    int is_interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &is_interrupted);
    frames->items[frames->count++] = (struct frame){
        (const void *)(address + (uintptr_t)is_interrupted), (const char *)_Unwind_GetCFA(context)};
    return frames->count < DEEPEST_FRAME ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static struct site *unwind_binding(struct site *binding, const struct invocation *invocation)
{
    struct frames frames = {0};
    _Unwind_Backtrace(take_frame, &frames);
    int at = 0;
    while (at < frames.count && frames.items[at].resumes_at != invocation->caller)
        at++;
    while (at < frames.count && origin_of(frames.items[at].resumes_at) == ORIGIN_BINDING)
        at++;
    if (at == frames.count || at == 0)
        return binding;
    const struct frame *frame = &frames.items[at];
    for (const void *const *slot = (const void *const *)frame->bottom - 1;
         (const char *)slot >= frame[-1].bottom; slot--) {
        if (*slot == frame->resumes_at) {
            binding->return_slot = (const char *)slot - (const char *)invocation;
            break;
        }
    }
    struct site *site = site_at(frame->resumes_at, invocation->id);
    site->is_bound = true;
    return site;
}

struct site *site_in_program(struct site *site, const struct invocation *invocation)
{
    enum { LARGEST_FIXED_FRAMES = 4096 };
    if (site->origin != ORIGIN_BINDING)
        return site;
    if (site->return_slot > 0 && site->return_slot < LARGEST_FIXED_FRAMES) {
        const void *guess = *(const void *const *)((const char *)invocation + site->return_slot);
        uint16_t known = *slot_of(guess, invocation->id);
        if (known && sites[known - 1].is_bound)
            return &sites[known - 1];
    }
    site->is_bound = true;
    return unwind_binding(site, invocation);
}

bool frame_holding(const void *address, place_id *owner, int64_t *offset)
{
    enum { LARGEST_STACK = 1 << 30 };
    struct frames frames;
    if ((uintptr_t)address - (uintptr_t)&frames > LARGEST_STACK)
        return false;
    frames.count = 0;
    _Unwind_Backtrace(take_frame, &frames);
    for (int at = 0; at + 1 < frames.count; at++) {
        const char *top = frames.items[at + 1].bottom;
        if ((const char *)address >= frames.items[at].bottom && (const char *)address < top) {
            *owner = place_of((const char *)frames.items[at].resumes_at - 1);
            *offset = (const char *)address - top;
            return true;
        }
    }
    return false;
}

place_id place_in_program(void)
{
    struct frames frames = {0};
    _Unwind_Backtrace(take_frame, &frames);
    for (int at = 0; at < frames.count; at++) {
        const char *address = (const char *)frames.items[at].resumes_at - 1;
        struct module module;
        if (checker.shim->module_at(address, &module) && origin_of(address) <= ORIGIN_PYTHON &&
            !module_is_among(module.path, "jobdoctor- libc.so libpthread linux-vdso"))
            return place_of(address);
    }
    return 0;
}
