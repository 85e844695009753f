#include "inspect/run_gpu_sites.h"

#include "base/path.h"
#include "inspect/run_debug.h"

#include <dwarf.h>

typedef VEC(struct source_place) source_places;

static void move_to_caller(struct arena *arena, Dwarf_Die *unit, Dwarf_Die *inlined,
                           struct source_place *place)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;
    Dwarf_Files *files;
    const char *source = NULL;
    if (!dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) &&
        !dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) &&
        !dwarf_getsrcfiles(unit, &files, NULL))
        source = dwarf_filesrc(files, file, NULL, NULL);
    *place =
        source ? (struct source_place){debug_source_name(arena, unit, source), NULL, (int64_t)line}
               : (struct source_place){0};
}

// One for the function at the address, and one for each that it was inlined into.
static void add_frames(struct arena *arena, const struct debug_file *file, uint64_t address,
                       source_places *frames)
{
    const debug_scopes scopes = debug_scopes_at(arena, file, address);
    struct source_place place = {0};
    if (scopes.count)
        debug_locate(arena, file, address, &place);
    for (size_t i = scopes.count; i-- > 1 && place.line;) {
        const int tag = dwarf_tag(&scopes.items[i]);
        if (tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine)
            continue;
        place.function = text_copy(arena, debug_name(&scopes.items[i]));
        if (place.function)
            vec_push(arena, frames, place);
        move_to_caller(arena, scopes.items, &scopes.items[i], &place);
    }
}

// For each kernel nvcc writes a stub, whose name holds the kernel's mangled one, and a host
// function with the kernel's name that calls it.
static const struct source_place *first_own(struct arena *arena, source_places frames)
{
    const char *stub = "";
    vec_each (frame, frames) {
        const size_t length = strcspn(frame->function, "<");
        if (text_starts(frame->function, "__device_stub"))
            stub = frame->function;
        else if (!text_matches(frame->function, "__wrapper__device_stub* __cuda*") &&
                 !text_matches(path_name(frame->file), "cuda_runtime.h device_functions.h") &&
                 !strstr(stub, text_format(arena, "%zu%.*s", length, (int)length, frame->function)))
            return frame;
    }
    return NULL;
}

static void resolve(struct arena *arena, struct map *files, struct traced_site *site)
{
    const char *key = text_format(arena, "%s %s", site->build_id, site->path);
    struct debug_file ***opened = (struct debug_file ***)map_slot(arena, files, key);
    if (!*opened)
        *opened = ARENA_NEW(arena, struct debug_file *,
                            debug_open(arena, &(struct mpi_module){.path = site->path,
                                                                   .build_id = site->build_id}));
    if (!**opened)
        return;
    source_places frames = {0};
    vec_each (offset, site->offsets)
        add_frames(arena, **opened, (uint64_t)*offset, &frames);
    const struct source_place *own = first_own(arena, frames);
    if (own) {
        site->file = own->file;
        site->function = own->function;
        site->line = own->line;
    }
}

void run_gpu_sites_resolve(struct arena *arena, struct run_facts *facts)
{
    struct map files = {0};
    vec_each (rank, facts->ranks)
        for (size_t i = 0; (*rank)->gpu && i < (*rank)->gpu->processes.count; i++)
            vec_each (site, (*rank)->gpu->processes.items[i].sites)
                resolve(arena, &files, site);
}
