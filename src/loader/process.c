#include "loader/process.h"

#include "base/environment.h"
#include "base/path.h"
#include "loader/binding.h"
#include "loader/interpreter.h"
#include "loader/search.h"
#include "loader/supply.h"
#include "loader/tls_reserve.h"
#include "loader/tunables.h"

#include <elf.h>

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
    [ROUTE_JAVA_PATH] = "java.library.path",
    [ROUTE_PACKAGE] = "its own package",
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
    if (!*slot || ((struct loaded *)*slot)->is_unloaded)
        *slot = object;
}

static void remember_asked(struct process *process, const char *name, struct loaded *object)
{
    remember(process, &process->known_names, name, object);
    remember(process, &process->asked_names, name, object);
}

// Arm and POWER hosts have pages of 4 or of 64 KiB.
static void note_unknown_pages(struct process *process, const struct elf_file *file)
{
    const uint16_t machine = file->architecture.machine;
    if (!process->runtime->page_size && (machine == EM_AARCH64 || machine == EM_PPC64) &&
        file->fitting_page < ELF_LARGE_PAGE)
        gaps_add(process->arena, &process->gaps, "the target's page size",
                 "some libraries were linked for pages smaller than 64 KiB");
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
    if (is_glibc(process) && object->needed_by)
        note_unknown_pages(process, object->image->elf);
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
    if (!object || object->is_unloaded) {
        object = NULL;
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
    if (name && (process->request.lists_hidden ||
                 (process->opening.binds_now && object->route == ROUTE_LIBRARY_PATH)))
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
                if (!supply_excuses_library(process, object, &fault))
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
static void load_all_needs(struct process *process, size_t first)
{
    for (size_t at = first, level_end = first; at < process->objects.count;) {
        if (at == level_end) {
            level_end = process->objects.count;
            search_read_ahead(process,
                              (loaded_list){process->objects.items + at, level_end - at, 0});
        }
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
        fault.weight = WEIGHT_RISK;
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
}

static void note_audit_libraries(struct process *process)
{
    const char *why = "an audit library can redirect any search";
    const char *audit = environment_get(process->request.environment, "LD_AUDIT");
    const struct elf_file *file = process->program->image->elf;
    if (audit && *audit)
        gaps_add(process->arena, &process->gaps, "the effect of LD_AUDIT", why);
    if (file->names_audit_library && file->role == ELF_PROGRAM)
        gaps_add(process->arena, &process->gaps, "the effect of DT_AUDIT and DT_DEPAUDIT", why);
}

static struct process *start(struct arena *arena, struct load_request request, const char *path,
                             struct image *image)
{
    struct loaded *program = ARENA_NEW(arena, struct loaded, .name = path, .path = path,
                                       .image = image, .is_listed = true);
    struct process *process =
        ARENA_NEW(arena, struct process, .arena = arena, .request = request, .program = program);
    vec_push(arena, &process->objects, program);
    if (!interpreter_find(process))
        return process;

    process->rules = is_glibc(process) ? &glibc_rules : &musl_rules;
    // The kernel tells the loader where a program really is; a library keeps the name it was given.
    if (program->image->elf->role == ELF_PROGRAM &&
        (!request.interpreter || process->runtime->resolves_its_argument)) {
        const char *real = files_real_path(arena, request.files, path);
        program->origin = path_directory(arena, real ? real : path);
        process->is_secure = !request.interpreter && files_runs_privileged(request.files, path);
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

    if (is_glibc(process))
        note_audit_libraries(process);
    load_preloads(process);
    load_all_needs(process, 0);
    process->global_scope = vec_clone(arena, process->objects);
    binding_check(process, process->global_scope);
    return process;
}

struct process *process_start(struct arena *arena, struct load_request request, const char *path)
{
    return start(arena, request, path, store_image(request.store, request.files, path));
}

struct process *process_stand_in(struct arena *arena, struct load_request request,
                                 const char *plug_in, const char *name, const char *supplies)
{
    const struct elf_file *like = store_image(request.store, request.files, plug_in)->elf;
    struct elf_file *file = ARENA_NEW(arena, struct elf_file, ELF_LIBRARY, like->architecture,
                                      like->machine, .is_dynamic = true);
    file->interpreter = like->machine ? interpreter_for_library(arena, &request, like) : NULL;
    struct process *process =
        start(arena, request, plug_in, ARENA_NEW(arena, struct image, .elf = file));
    process->program->name = process->program->path = name;
    process->host_supplies = supplies;
    strings parts = text_words(arena, "libc.so.6 libm.so.6 libdl.so.2 libpthread.so.0", " ");
    vec_each (part, parts)
        if (process->runtime)
            process_discard(process,
                            process_open(process, (struct open_request){*part, .is_global = true}));
    return process;
}

bool process_is_running(const struct process *process)
{
    return process->runtime && !faults_count_fatal(process->faults);
}

loaded_list process_closure(const struct process *process, struct loaded *object)
{
    loaded_list list = {0};
    vec_push(process->arena, &list, object);
    for (size_t at = 0; at < list.count; at++)
        vec_each (needed, list.items[at]->dependencies)
            if (index_in(list, *needed) == list.count)
                vec_push(process->arena, &list, *needed);
    return list;
}

static void add_to_scope(struct arena *arena, loaded_list *scope, loaded_list more)
{
    vec_each (object, more)
        if (index_in(*scope, *object) == scope->count)
            vec_push(arena, scope, *object);
}

static bool stops_dlopen(const struct fault *fault)
{
    return fault_is_fatal(fault) && !fault_is_lazy(fault);
}

static struct loaded *load_opened(struct process *process, struct open_request request)
{
    struct loaded *opener = request.opener && is_glibc(process) ? request.opener : process->program;
    struct fault fault = {0};
    struct loaded *object = resolve(process, opener, request.name, &fault);
    if (object->is_listed)
        return object;
    if (object->image && object->image->elf->refuses_dlopen && is_glibc(process))
        fault = (struct fault){FAULT_LIBRARY_INVALID, request.name, .path = object->path,
                               .detail = "it was linked with -z nodlopen"};
    fault.is_opened = object->is_opened = true;
    list_object(process, object, opener);
    if (!object->image || fault.kind == FAULT_LIBRARY_INVALID)
        add_fault(process, opener, fault);
    load_all_needs(process, process->objects.count - 1);
    return object;
}

static void check_stack(struct process *process, size_t first_new)
{
    enum { FORCED = 2 };
    if (!process->runtime->fixes_stack_at_start ||
        tunable_number(process->arena, process->request.environment, "glibc.rtld.execstack", 1) ==
            FORCED)
        return;
    for (size_t at = 0; at < process->objects.count; at++) {
        const struct loaded *object = process->objects.items[at];
        if (!object->image || !object->image->elf->needs_executable_stack)
            continue;
        // An earlier one has made it executable, or has been reported.
        if (at >= first_new)
            add_fault(process, object->needed_by,
                      (struct fault){FAULT_LIBRARY_INVALID, object->name, .path = object->path,
                                     .detail = FAULT_DETAIL_STACK, .is_opened = object->is_opened});
        return;
    }
}

static void check_static_tls(struct process *process, size_t first_new)
{
    const char *detail;
    const struct loaded *object = tls_reserve_overflow(process, first_new, &detail);
    if (object)
        add_fault(process, object->needed_by,
                  (struct fault){FAULT_LIBRARY_INVALID, object->name, .path = object->path,
                                 .detail = detail, .is_opened = object->is_opened});
}

struct opening process_open(struct process *process, struct open_request request)
{
    struct arena *arena = process->arena;
    struct opening opening = {.first_object = process->objects.count,
                              .first_global = process->global_scope.count};
    const faults earlier = process->faults;
    process->faults = (faults){0};
    process->opening = request;
    opening.object = load_opened(process, request);
    // Nothing is known of the stack or the threads of a program that is only stood in for.
    if (is_glibc(process) && process->program->image->elf->role == ELF_PROGRAM) {
        check_stack(process, opening.first_object);
        check_static_tls(process, opening.first_object);
    }

    loaded_list own = process_closure(process, opening.object);
    loaded_list scope = vec_clone(arena, process->global_scope);
    add_to_scope(arena, &scope, own);
    binding_check(process, scope);
    if (request.is_global)
        process->global_scope = scope;

    opening.faults = process->faults;
    opening.succeeds = true;
    vec_each (object, own)
        opening.succeeds &= (*object)->image || (*object)->is_assumed;
    vec_each (fault, opening.faults)
        opening.succeeds &= !stops_dlopen(fault);
    process->faults = earlier;
    process->opening = (struct open_request){0};
    return opening;
}

void process_undo(struct process *process, struct opening opening)
{
    while (process->objects.count > opening.first_object) {
        struct loaded *object = process->objects.items[--process->objects.count];
        object->is_unloaded = object != process->interpreter;
        object->is_listed = false;
    }
    process->global_scope.count = opening.first_global;
}

void process_discard(struct process *process, struct opening opening)
{
    if (!opening.succeeds)
        process_undo(process, opening);
}

void process_keep(struct process *process, struct opening opening, struct fault occasion)
{
    faults_add_occasioned(process->arena, &process->faults, opening.faults, occasion);
    // A fatal fault stays in place, so that what follows does not report it again.
    if (occasion.weight != WEIGHT_FATAL)
        process_discard(process, opening);
}

void process_record(const struct process *process, loaded_list list, struct loading *facts)
{
    struct arena *arena = process->arena;
    vec_reserve(arena, &facts->objects, list.count);
    vec_each (item, list) {
        const struct loaded *object = *item;
        if (item == list.items)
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
