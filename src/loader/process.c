#include "loader/process.h"

#include "base/environment.h"
#include "base/path.h"
#include "loader/binding.h"
#include "loader/interpreter.h"
#include "loader/search.h"

static const char *const route_names[] = {
    [ROUTE_PATH] = "path",
    [ROUTE_RPATH] = "RPATH",
    [ROUTE_LIBRARY_PATH] = "LD_LIBRARY_PATH",
    [ROUTE_RUNPATH] = "RUNPATH",
    [ROUTE_CACHE] = "ld.so.cache",
    [ROUTE_DEFAULT] = "default path",
    [ROUTE_PRELOAD] = "LD_PRELOAD",
    [ROUTE_PRELOAD_FILE] = "ld.so.preload",
    [ROUTE_INTERPRETER] = "interpreter",
};

const char *route_phrase(struct arena *arena, enum route route, const struct loaded *owner)
{
    if (owner)
        return text_format(arena, "the %s of %s", route_names[route], owner->path);
    if (route == ROUTE_PATH)
        return "its full name";
    return route == ROUTE_DEFAULT || route == ROUTE_INTERPRETER
               ? text_format(arena, "the %s", route_names[route])
               : route_names[route];
}

static bool is_glibc(const struct process *process)
{
    return process->runtime->libc == LIBC_GLIBC;
}

static void remember(struct process *process, struct map *names, const char *name,
                     struct loaded *object)
{
    void **slot = map_slot(process->arena, names, name);
    if (!*slot)
        *slot = object;
}

static void remember_asked(struct process *process, const char *name, struct loaded *object)
{
    remember(process, &process->known_names, name, object);
    remember(process, &process->asked_names, name, object);
}

static void admit(struct process *process, struct loaded *object)
{
    const char *soname = object->image->elf->soname;
    if (soname && is_glibc(process))
        remember(process, &process->known_names, soname, object);
    if (!object->origin)
        object->origin = path_directory(
            process->arena,
            is_glibc(process) ? files_absolute(process->arena, process->request.files, object->path)
                              : object->path);
    object->run_path = process->rules->run_path(process, object);
}

static struct loaded *loaded_as_file(const struct process *process, const struct image *image)
{
    if (image == process->interpreter->image)
        return process->interpreter;
    vec_each (object, process->objects)
        if ((*object)->image == image)
            return *object;
    return NULL;
}

// The object for a name: one that is already loaded, a new one, or one with no image and a fault.
static struct loaded *resolve(struct process *process, struct loaded *asker, const char *written,
                              struct fault *fault)
{
    const char *name = process->rules->expand_name(process, asker, written);
    struct loaded *object = name ? map_get(&process->known_names, name) : NULL;
    if (!object) {
        struct loaded found = {.name = name ? name : written, .needed_by = asker};
        if (!name)
            *fault = (struct fault){FAULT_LIBRARY_MISSING, written,
                                    .detail = "a privileged program may not use $ORIGIN or its kin "
                                              "in a needed name"};
        else if (search_library(process, asker, &found, fault))
            object = loaded_as_file(process, found.image);
        if (!object)
            object = arena_copy(process->arena, &found, sizeof found);
    }
    if (name && process->request.lists_hidden)
        search_hidden(process, asker, name, object);
    // musl keeps only one short name for each file.
    if (name && object->image &&
        (is_glibc(process) || text_equal(name, object->name) || strchr(object->name, '/')))
        remember_asked(process, name, object);
    return object;
}

static size_t index_in(loaded_list list, const struct loaded *object)
{
    size_t at = 0;
    while (at < list.count && list.items[at] != object)
        at++;
    return at;
}

static void list_object(struct process *process, struct loaded *object, struct loaded *asker)
{
    object->is_listed = true;
    object->needed_by = asker;
    vec_push(process->arena, &process->objects, object);
    if (object->image && object != process->interpreter)
        admit(process, object);
}

static void add_fault(struct process *process, const struct loaded *asker, struct fault fault)
{
    fault.needed_by = asker->path;
    if (process->is_secure)
        strings_addf(process->arena, &fault.remarks,
                     "%s is setuid or privileged, so LD_LIBRARY_PATH and $ORIGIN are ignored",
                     process->program->path);
    vec_push(process->arena, &process->faults, fault);
}

static void move_before(struct arena *arena, loaded_list *list, struct loaded *object,
                        const struct loaded *other)
{
    size_t from = index_in(*list, object), to = index_in(*list, other);
    if (from > to && from < list->count) {
        vec_remove(list, from, 1);
        vec_insert(arena, list, to, object);
    }
}

static void load_needs(struct process *process, struct loaded *asker)
{
    asker->needs_are_loaded = true;
    vec_each (need, asker->image->elf->needs) {
        if (need->kind != ELF_NEEDED && !is_glibc(process))
            continue;
        struct fault fault = {0};
        struct loaded *object = resolve(process, asker, need->name, &fault);
        if (!object->image && need->kind == ELF_AUXILIARY)
            continue;
        if (!object->is_listed) {
            list_object(process, object, asker);
            if (!object->image) {
                remember_asked(process, object->name, object);
                add_fault(process, asker, fault);
            }
        }
        vec_push(process->arena, &asker->dependencies, object);
        // A filter's symbols are looked for in the library that it stands for, first.
        if (need->kind != ELF_NEEDED && asker != process->program)
            move_before(process->arena, &process->objects, object, asker);
    }
}

// Breadth first, from the objects listed so far.
static void load_all_needs(struct process *process)
{
    for (size_t at = 0; at < process->objects.count;) {
        struct loaded *object = process->objects.items[at];
        if (object->image && !object->needs_are_loaded)
            load_needs(process, object);
        else
            at++;
    }
}

static void preload(struct process *process, const char *name, enum route route)
{
    // musl searches for a preload without the program's run path.
    struct loaded bare = {.image = process->program->image};
    struct fault fault = {0};
    process->wants_setuid = process->is_secure && !strchr(name, '/');
    struct loaded *object =
        resolve(process, is_glibc(process) ? process->program : &bare, name, &fault);
    process->wants_setuid = false;
    if (!object->image) {
        fault.kind = FAULT_PRELOAD_IGNORED;
        fault.found_by = route_names[route];
        fault.name = name;
        add_fault(process, process->program, fault);
    } else if (!object->is_listed && object != process->interpreter) {
        object->route = route;
        object->route_owner = NULL;
        list_object(process, object, process->program);
    }
}

static void load_preloads(struct process *process)
{
    struct arena *arena = process->arena;
    strings environment = process->request.environment;
    strings names = text_words(arena, environment_get(environment, "LD_PRELOAD"),
                               is_glibc(process) ? " :" : " :\t\n");
    vec_each (name, names)
        if (!process->is_secure || (is_glibc(process) && !strchr(*name, '/')))
            preload(process, *name, ROUTE_PRELOAD);
    vec_each (name, process->runtime->configured_preloads)
        preload(process, *name, ROUTE_PRELOAD_FILE);
    const char *audit = environment_get(environment, "LD_AUDIT");
    if (audit && *audit && is_glibc(process))
        gaps_add(arena, &process->gaps, "the effect of LD_AUDIT",
                 "an audit library can redirect any search");
}

struct process *process_start(struct arena *arena, struct load_request request, const char *path)
{
    struct loaded *program =
        ARENA_NEW(arena, struct loaded, .name = path, .path = path,
                  .image = store_image(request.store, request.files, path), .is_listed = true);
    struct process *process =
        ARENA_NEW(arena, struct process, .arena = arena, .request = request, .program = program);
    vec_push(arena, &process->objects, program);
    if (!interpreter_find(process))
        return process;

    process->rules = is_glibc(process) ? &glibc_rules : &musl_rules;
    // The kernel tells the loader where a program really is; a library keeps the name it was given.
    if (program->image->elf->role == ELF_PROGRAM && !request.interpreter) {
        const char *real = files_real_path(arena, request.files, path);
        program->origin = path_directory(arena, real ? real : path);
        process->is_secure = files_runs_privileged(request.files, path);
    }
    const char *defect = program->image->elf->header_defect;
    if (defect && is_glibc(process) && program->image->elf->role == ELF_LIBRARY)
        vec_add(arena, &process->faults, FAULT_LIBRARY_INVALID, path, .path = path,
                .detail = defect);
    admit(process, program);
    admit(process, process->interpreter);
    remember_asked(process, process->interpreter->path, process->interpreter);
    if (!process->is_secure)
        process->library_path = process->rules->library_path(
            process, environment_get(request.environment, "LD_LIBRARY_PATH"));

    load_preloads(process);
    load_all_needs(process);
    process->global_scope = vec_clone(arena, process->objects);
    binding_check(process, process->global_scope);
    return process;
}

void process_record(const struct process *process, struct loading *facts)
{
    struct arena *arena = process->arena;
    vec_reserve(arena, &facts->objects, process->objects.count);
    vec_each (item, process->objects) {
        const struct loaded *object = *item;
        if (object == process->program)
            continue;
        const struct elf_file *file = object->image ? object->image->elf : NULL;
        bool goes_by_soname = object == process->interpreter && file && file->soname;
        vec_add(arena, &facts->objects, goes_by_soname ? file->soname : object->name, object->path,
                object->needed_by->path, file ? route_names[object->route] : NULL,
                file ? file->build_id : NULL, object->hides);
    }
    vec_append(arena, &facts->faults, process->faults);
    vec_each (gap, process->gaps)
        gaps_add(arena, &facts->gaps, gap->what, gap->why);
    facts->is_unjudged |= process->is_unjudged;
}
