#include "loader/binding.h"

#include "base/environment.h"
#include "formats/demangle.h"
#include "loader/supply.h"
#include "system/parallel.h"

// Whether a symbol resolves does not depend on which definition wins. So once a file's imports
// have resolved, they resolve in any scope that holds the same providers.
struct binding {
    enum libc libc;
    VEC(const struct image *) providers;
};

static struct fault fault_against(struct process *process, enum fault_kind kind,
                                  const struct loaded *asker, const char *name)
{
    struct fault fault = {.kind = kind, .name = name, .needed_by = asker->path};
    const struct loaded *library = name ? map_get(&process->known_names, name) : NULL;
    if (library) {
        fault.path = library->path;
        fault.found_by = route_phrase(process->arena, library->route, library->route_owner);
    }
    return fault;
}

// The fault for `asker` and `name`, among those from index `first` on; a new one if need be.
static struct fault *fault_for(struct process *process, size_t first, enum fault_kind kind,
                               const struct loaded *asker, const char *name)
{
    for (size_t i = first; i < process->faults.count; i++)
        if (text_equal(process->faults.items[i].name, name))
            return &process->faults.items[i];
    return vec_push(process->arena, &process->faults, fault_against(process, kind, asker, name));
}

static void check_processor_level(struct process *process, const struct loaded *object)
{
    int needed = object->image->elf->x86_level, present = process->runtime->x86_level;
    if (present && needed > present && object != process->interpreter)
        vec_add(process->arena, &process->faults, FAULT_WRONG_ARCHITECTURE,
                .name = object->needed_by ? object->name : NULL,
                .needed_by = object->needed_by ? object->needed_by->path : NULL,
                .path = object->path,
                .detail = text_format(process->arena,
                                      "it needs an x86-64-v%d processor, and this one is v%d",
                                      needed, present));
}

// "GLIBC_2.38" belongs to the family "GLIBC_".
static const char *newest_of_family(struct arena *arena, const struct elf_file *file,
                                    const char *wanted)
{
    size_t family = strcspn(wanted, "0123456789");
    const char *newest = NULL;
    elf_versions defined = elf_versions_defined(file);
    vec_each (version, defined)
        if (strncmp(version->name, wanted, family) == 0 &&
            strcspn(version->name, "0123456789") == family && version->name[family] &&
            (!newest || strverscmp(version->name, newest) > 0))
            newest = version->name;
    return newest ? text_format(arena, "the newest that it defines is %s", newest) : NULL;
}

static void check_versions(struct process *process, const struct loaded *object)
{
    size_t first = process->faults.count;
    elf_versions needed = elf_versions_needed(object->image->elf);
    const struct loaded *library = NULL;
    vec_each (version, needed) {
        if (version == needed.items || version->library != version[-1].library)
            library = map_get(&process->asked_names, version->library);
        const struct elf_file *file = library && library->image ? library->image->elf : NULL;
        // A library with no versions at all draws only a warning from the loader.
        if (library && (!file || version->is_weak || !elf_versions_defined(file).count ||
                        elf_defines_version(file, version->name)))
            continue;
        struct fault *fault =
            fault_for(process, first, FAULT_VERSION_MISSING, object, version->library);
        vec_push(process->arena, &fault->versions, version->name);
        if (!fault->detail)
            fault->detail = file ? newest_of_family(process->arena, file, version->name)
                                 : "nothing is loaded under that name, so the loader aborts";
    }
}

// In many glibc releases, binding a versioned symbol to a library that has lost its versions
// fails an assertion inside the loader.
static bool may_abort(const struct process *process, const struct loaded *object)
{
    elf_versions needed = elf_versions_needed(object->image->elf);
    vec_each (version, needed) {
        if (version != needed.items && version->library == version[-1].library)
            continue;
        const struct loaded *library = map_get(&process->asked_names, version->library);
        if (library && library->image && !elf_has_symbol_versions(library->image->elf))
            return process->runtime->aborts_without_versions;
    }
    return false;
}

static bool is_still_bound(const struct process *process, const struct binding *binding)
{
    if (!binding || binding->libc != process->runtime->libc)
        return false;
    vec_each (provider, binding->providers)
        if ((*provider)->scope_stamp != process->request.store->scope_stamp)
            return false;
    return true;
}

// The index in `order` of the first object that provides the import, or order.count.
static size_t find_provider(const struct process *process, loaded_list order,
                            const struct loaded *asker, const struct elf_import *import)
{
    enum elf_lookup_rules rules =
        process->runtime->libc == LIBC_GLIBC ? ELF_GLIBC_LOOKUP : ELF_MUSL_LOOKUP;
    size_t at = 0;
    while (at < order.count &&
           (order.items[at] == asker || !elf_provides(order.items[at]->image->elf, import, rules)))
        at++;
    return at;
}

// The library at which a glibc before 2.30 gives up on the import, even a weak one; or NULL.
static const struct loaded *find_dead_end(const struct process *process,
                                          const struct elf_import *import)
{
    if (!process->runtime->stops_at_named_library || !import->version || !import->version->library)
        return NULL;
    const struct loaded *named = map_get(&process->asked_names, import->version->library);
    return named && named->image && !elf_provides(named->image->elf, import, ELF_GLIBC_LOOKUP)
               ? named
               : NULL;
}

static bool is_among_first(loaded_list list, size_t count, const struct loaded *object)
{
    for (size_t at = 0; object && at < count; at++)
        if (list.items[at] == object)
            return true;
    return false;
}

static struct fault *add_undefined(struct process *process, size_t first,
                                   const struct loaded *object, const struct elf_import *import,
                                   bool aborts)
{
    const char *bind_now = environment_get(process->request.environment, "LD_BIND_NOW");
    bool is_glibc = process->runtime->libc == LIBC_GLIBC;
    const struct elf_version *version = is_glibc ? import->version : NULL;
    struct fault *fault =
        fault_for(process, first, aborts ? FAULT_VERSION_MISSING : FAULT_SYMBOL_UNDEFINED, object,
                  version ? version->library : NULL);
    if (!fault->provider)
        fault->provider = supply_known_provider(import->name);
    if (aborts && version) {
        strings_add_new(process->arena, &fault->versions, version->name);
        fault->detail = "it has no symbol versions at all, so the loader aborts on an assertion";
    }
    // musl binds late only in dlopen.
    const bool may_wait = is_glibc ? !(bind_now && *bind_now) : process->opening.name != NULL;
    const struct symbol symbol = {import->name, version ? version->name : NULL,
                                  demangle(process->arena, import->name),
                                  import->is_lazy && may_wait && !object->image->elf->binds_now &&
                                      !process->opening.binds_now};
    // Every user of the driver calls cuInit first, so that is the name in the crash.
    vec_insert(process->arena, &fault->symbols,
               text_equal(symbol.name, "cuInit") ? 0 : fault->symbols.count, symbol);
    return fault;
}

// The loader's own way, which finds every fault.
static void bind_in_order(struct process *process, loaded_list scope, loaded_list absent,
                          const struct loaded *object)
{
    struct arena *scratch = arena_create();
    struct elf_imports imports = elf_imports_begin(scratch, object->image->elf);
    size_t first = process->faults.count;
    for (struct elf_import import; elf_imports_next(&imports, &import);) {
        size_t at = find_provider(process, scope, object, &import);
        bool aborts = process->runtime->aborts_without_versions && at < scope.count &&
                      import.version && import.version->library &&
                      scope.items[at] == map_get(&process->asked_names, import.version->library) &&
                      !elf_has_symbol_versions(scope.items[at]->image->elf);
        bool gives_up = is_among_first(scope, at, find_dead_end(process, &import));
        if (!aborts && !gives_up &&
            (at < scope.count || import.is_weak ||
             supply_excuses_symbol(process, absent, import.name)))
            continue;
        struct fault *fault = add_undefined(process, first, object, &import, aborts);
        if (gives_up && at < scope.count)
            fault->detail = text_format(
                process->arena, "%s has the symbol, but a glibc before 2.30 looks no further",
                scope.items[at]->path);
    }
    if (imports.defect)
        vec_add(process->arena, &process->faults, FAULT_LIBRARY_INVALID, .name = object->name,
                .needed_by = object->needed_by ? object->needed_by->path : NULL,
                .path = object->path, .detail = imports.defect);
    arena_destroy(scratch);
}

// The quick way to learn that there is no fault. It shares nothing that it changes.
struct shortcut {
    const struct process *process;
    loaded_list scope;
    const struct loaded *object;
    bool is_bound;
    size_t provider_count;
    const struct image *providers[32]; // a file with more takes the slow way
};

// Asks the likeliest providers first: those that have provided before, then direct dependencies.
static void bind_in_any_order(void *shortcuts, size_t index)
{
    struct shortcut *shortcut = (struct shortcut *)shortcuts + index;
    const struct loaded *object = shortcut->object;
    struct arena *scratch = arena_create();
    loaded_list order = {0};
    vec_reserve(scratch, &order, object->dependencies.count + shortcut->scope.count);
    vec_each (needed, object->dependencies)
        if ((*needed)->image)
            vec_push(scratch, &order, *needed);
    vec_append(scratch, &order, shortcut->scope);
    struct elf_imports imports = elf_imports_begin(scratch, object->image->elf);
    bool is_bound = true;
    for (struct elf_import import; is_bound && elf_imports_next(&imports, &import);) {
        is_bound = !find_dead_end(shortcut->process, &import);
        if (!is_bound || import.is_weak)
            continue;
        size_t at = find_provider(shortcut->process, order, object, &import);
        bool is_new = at >= shortcut->provider_count;
        is_bound = at < order.count &&
                   !(is_new && shortcut->provider_count == COUNT_OF(shortcut->providers));
        if (!is_bound || !(at || is_new))
            continue;
        struct loaded *provider = order.items[at];
        if (is_new)
            shortcut->providers[shortcut->provider_count++] = provider->image;
        for (; at; at--)
            order.items[at] = order.items[at - 1];
        order.items[0] = provider;
    }
    shortcut->is_bound = is_bound && !imports.defect;
    arena_destroy(scratch);
}

static void check_symbols(struct process *process, loaded_list scope, loaded_list absent,
                          loaded_list unchecked)
{
    struct arena *lasting = process->request.store->arena;
    VEC(struct shortcut) shortcuts = {0};
    size_t unbound = 0;
    vec_each (object, unchecked)
        unbound += !is_still_bound(process, (*object)->image->binding);
    vec_reserve(process->arena, &shortcuts, unbound);
    vec_each (object, unchecked)
        if (!is_still_bound(process, (*object)->image->binding))
            vec_add(process->arena, &shortcuts, process, scope, *object);
    parallel_for(shortcuts.count, bind_in_any_order, shortcuts.items);
    vec_each (shortcut, shortcuts) {
        if (!shortcut->is_bound)
            continue;
        struct binding *binding =
            ARENA_NEW(lasting, struct binding, .libc = process->runtime->libc);
        for (size_t i = 0; i < shortcut->provider_count; i++)
            vec_push(lasting, &binding->providers, shortcut->providers[i]);
        shortcut->object->image->binding = binding;
    }
    vec_each (object, unchecked)
        if (!is_still_bound(process, (*object)->image->binding) || may_abort(process, *object))
            bind_in_order(process, scope, absent, *object);
}

void binding_check(struct process *process, loaded_list scope)
{
    uint64_t stamp = ++process->request.store->scope_stamp;
    size_t first = process->faults.count;
    loaded_list present = {0}, absent = {0}, unchecked = {0};
    bool is_whole = true;
    vec_each (object, scope) {
        is_whole &= (*object)->image || (*object)->is_assumed;
        vec_push(process->arena, (*object)->image ? &present : &absent, *object);
        if (!(*object)->image)
            continue;
        (*object)->image->scope_stamp = stamp;
        if (!(*object)->is_checked)
            vec_push(process->arena, &unchecked, *object);
        (*object)->is_checked = true;
    }
    vec_each (object, unchecked) {
        check_processor_level(process, *object);
        if (process->runtime->libc == LIBC_GLIBC)
            check_versions(process, *object);
    }
    // Past a missing library or version, undefined symbols would only be more symptoms of it.
    if (!is_whole || process->faults.count > first)
        return;
    check_symbols(process, present, absent, unchecked);
}
