#include "inspect/gpu_probe.h"

#include "system/children.h"
#include "system/helpers.h"
#include "system/host.h"

struct listener {
    struct arena *arena;
    struct arena *latest_arena; // a long run sends many records, and only the last is kept
    struct gpu_facts *latest;
    double heard_at;
};

strings gpu_probe_words(struct arena *arena, const struct gpu_plan *plan)
{
    const char *path = helper_path(arena, HELPER_PROBE);
    if (!path)
        return (strings){0};
    return vec_clone(arena,
                     STRINGS(path, record_write(arena, &gpu_plan_record, plan, RECORD_EXACT)));
}

static void take_line(struct listener *listener, struct bytes line)
{
    // A driver or a tool that was injected into it may have left a line of its own unfinished.
    struct bytes marked = bytes_find(line, GPU_FACTS_MARK);
    if (!marked.size)
        return;
    struct arena *arena = arena_create();
    struct gpu_facts *facts = arena_alloc(arena, sizeof *facts);
    if (record_read(arena, &gpu_facts_record, bytes_from(marked, strlen(GPU_FACTS_MARK)),
                    RECORD_EXACT, facts)) {
        arena_destroy(arena);
        return;
    }
    if (listener->latest_arena)
        arena_destroy(listener->latest_arena);
    *listener = (struct listener){listener->arena, arena, facts, host_clock()};
}

static void take_lines(struct listener *listener, text_buffer *output)
{
    for (char *end; output->count && (end = memchr(output->items, '\n', output->count));) {
        size_t length = (size_t)(end - output->items);
        take_line(listener, (struct bytes){(unsigned char *)output->items, length});
        vec_remove(output, 0, length + 1);
    }
}

struct gpu_facts *gpu_probe_absent(struct arena *arena, enum probe_end end, const char *why)
{
    return ARENA_NEW(arena, struct gpu_facts,
                     ARENA_NEW(arena, struct driver_facts, .end = end, .end_detail = why));
}

static const char *describe_exit(struct arena *arena, const struct child *child)
{
    enum { FIRST_SIGNAL = 129 };
    const char *how = child->status >= FIRST_SIGNAL
                          ? strsignal(child->status - FIRST_SIGNAL + 1)
                          : text_format(arena, "exit status %d", child->status);
    strings said = text_lines(arena, text_bytes(text_finish(child->output[1])));
    return said.count ? text_format(arena, "%s, after: %.200s", how, vec_last(said)) : how;
}

static struct gpu_facts *conclude(const struct listener *listener, const struct child *child,
                                  bool was_silent)
{
    struct arena *arena = listener->arena;
    if (!listener->latest && child->has_ended)
        return gpu_probe_absent(
            arena, PROBE_MISSING,
            text_format(arena, "jobdoctor-gpu does not start: %s", describe_exit(arena, child)));
    if (!listener->latest)
        return gpu_probe_absent(arena, PROBE_CUT_SHORT, NULL);
    arena_adopt(arena, listener->latest_arena);
    struct driver_facts *driver = listener->latest->driver;
    driver->end = !driver->step      ? PROBE_FINISHED
                  : child->has_ended ? PROBE_CRASHED
                  : was_silent       ? PROBE_HUNG
                                     : PROBE_CUT_SHORT;
    if (driver->end == PROBE_CRASHED)
        driver->end_detail = describe_exit(arena, child);
    return listener->latest;
}

struct gpu_facts *gpu_probe_run(struct arena *arena, const struct gpu_plan *plan,
                                strings environment, double deadline,
                                void (*show_step)(const char *step))
{
    const strings words = gpu_probe_words(arena, plan);
    if (!words.count)
        return gpu_probe_absent(arena, PROBE_MISSING,
                                "jobdoctor-gpu is not installed with jobdoctor");

    struct children *group = children_begin(arena);
    struct child *child = children_start(group, words.items[0], words, environment, NULL);
    struct listener listener = {arena, .heard_at = host_clock()};
    double limit;
    do {
        take_lines(&listener, &child->output[0]);
        if (show_step && listener.latest && listener.latest->driver->step)
            show_step(listener.latest->driver->step);
        double allowance = listener.latest ? listener.latest->step_allowance : 0;
        limit = plan->patience ? listener.heard_at + plan->patience + allowance : deadline;
    } while (!child->has_ended && children_wait(group, limit < deadline ? limit : deadline));
    struct gpu_facts *facts = conclude(&listener, child, limit <= deadline);
    children_end(group, 0);
    return facts;
}
