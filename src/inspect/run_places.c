#include "inspect/run_places.h"

#include "inspect/run_gpu_sites.h"
#include "inspect/run_variables.h"

struct known_module {
    const struct mpi_module *module;
    struct debug_file *file;
    bool was_opened;
};

struct resolver {
    struct arena *arena;
    struct run_facts *facts;
    struct map modules, buffers;
};

static struct known_module **module_slot(struct resolver *resolver, int64_t id)
{
    return (struct known_module **)map_slot_bytes(resolver->arena, &resolver->modules, &id,
                                                  sizeof id);
}

static struct known_module *module_of(struct resolver *resolver, place_id place)
{
    struct known_module *known = *module_slot(resolver, place_module(place));
    if (known && !known->was_opened && !known->module->is_script) {
        known->was_opened = true;
        known->file = debug_open(resolver->arena, known->module);
    }
    return known;
}

static void resolve(struct resolver *resolver, place_id place)
{
    const struct known_module *known =
        place && !run_place(resolver->facts, place) ? module_of(resolver, place) : NULL;
    if (!known)
        return;
    struct source_place source = {text_format(resolver->arena, "%s+%#llx", known->module->path,
                                              (unsigned long long)place_offset(place))};
    if (known->module->is_script)
        source = (struct source_place){known->module->path, NULL, (int64_t)place_offset(place)};
    if (known->file)
        debug_locate(resolver->arena, known->file, place_offset(place), &source);
    run_place_set(resolver->arena, resolver->facts, place, source);
}

// Most ranks use the same buffers in the same way, which are then looked up once.
static void resolve_buffer(struct resolver *resolver, struct mpi_buffer *buffer)
{
    struct arena *arena = resolver->arena;
    const struct known_module *known = module_of(resolver, buffer->owner);
    if (!known || !known->file || !known->file->dwarf) {
        gaps_add(arena, &resolver->facts->gaps,
                 "the sizes and types of some variables that were used as buffers",
                 known && !known->file ? "their program is not on this host"
                                       : "their code was not compiled with -g");
        return;
    }
    numbers key = {0};
    vec_append(arena, &key,
               ((numbers){(int64_t[]){buffer->place, buffer->owner, buffer->offset}, 3}));
    vec_each (run, buffer->runs)
        vec_append(
            arena, &key,
            ((numbers){(int64_t[]){run->offset, run->bytes, run->value_class, run->value_size},
                       4}));
    struct mpi_buffer **twin = (struct mpi_buffer **)map_slot_bytes(
        arena, &resolver->buffers, key.items, key.count * sizeof *key.items);
    buffer->variables = *twin ? (*twin)->variables : variables_holding(arena, known->file, buffer);
    *twin = buffer;
    if (buffer->variables.count)
        resolve(resolver, buffer->place);
}

static void resolve_state(struct resolver *resolver, const struct mpi_state *state)
{
    vec_each (thread, state->threads)
        resolve(resolver, thread->place);
    vec_each (transfer, state->transfers)
        resolve(resolver, transfer->place);
    vec_each (peer, state->peers)
        resolve(resolver, peer->sent_place);
}

static void resolve_timing(struct resolver *resolver, const struct mpi_timing *timing)
{
    vec_each (site, timing->sites)
        if (site->seconds > 0)
            resolve(resolver, site->place);
    vec_each (standstill, timing->standstills) {
        resolve(resolver, standstill->place);
        resolve(resolver, standstill->posted_place);
    }
}

// The last number of each record is its place.
static void resolve_records(struct resolver *resolver, numbers list, size_t record_size)
{
    const size_t step = record_size / sizeof *list.items;
    for (size_t at = step - 1; at < list.count; at += step)
        resolve(resolver, list.items[at]);
}

void run_places_resolve(struct arena *arena, struct run_facts *facts)
{
    struct resolver resolver = {arena, facts};
    run_gpu_sites_resolve(arena, facts);
    vec_each (process, facts->processes)
        vec_each (module, (*process)->seen.modules)
            if (!*module_slot(&resolver, module->id))
                *module_slot(&resolver, module->id) = ARENA_NEW(arena, struct known_module, module);
    vec_each (process, facts->processes) {
        struct run_news *seen = &(*process)->seen;
        vec_each (event, seen->events) {
            resolve(&resolver, event->place);
            resolve(&resolver, event->other_place);
        }
        vec_each (message, seen->messages)
            resolve(&resolver, message->place);
        vec_each (buffer, seen->buffers)
            resolve_buffer(&resolver, buffer);
        resolve_records(&resolver, seen->links, sizeof(struct board_link));
        resolve_records(&resolver, seen->pointers, sizeof(struct board_pointer));
        if (seen->crash)
            resolve(&resolver, seen->crash->place);
        if (seen->timing)
            resolve_timing(&resolver, seen->timing);
        if (seen->state)
            resolve_state(&resolver, seen->state);
    }
}
