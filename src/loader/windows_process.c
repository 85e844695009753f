#include "loader/windows_process.h"

#include "base/dll_names.h"
#include "base/path.h"

enum { MOST_FORWARDS = 32, MOST_FORWARDS_IN_ALL = 1 << 18, MOST_FAULTS = 2000 };

static struct dll *add_dll(struct windows_process *process, const char *name, struct dll *asker)
{
    struct arena *arena = process->base.arena;
    struct dll *dll = ARENA_NEW(arena, struct dll, name, .needed_by = asker,
                                .supplier = dll_supplier_of(arena, name));
    struct dll **slot = (struct dll **)map_slot(arena, &process->by_name, dll_folded(arena, name));
    if (!*slot || (*slot)->is_unloaded)
        *slot = dll;
    return *vec_push(arena, &process->dlls, dll);
}

// A file with no manifest of its own stays in the context of the one that loaded it.
static void read_manifest(struct windows_process *process, struct dll *dll)
{
    struct arena *arena = process->base.arena;
    struct bytes manifest = pe_manifest(dll->pe);
    if (!manifest.size && !dll->pe->is_library)
        files_map(arena, process->base.request.files, text_format(arena, "%s.manifest", dll->path),
                  &manifest);
    dll->assemblies = pe_manifest_read(arena, manifest);
    dll->manifest_owner = dll;
    if (!dll->assemblies.count && dll->needed_by) {
        dll->assemblies = dll->needed_by->assemblies;
        dll->manifest_owner = dll->needed_by->manifest_owner;
    }
}

// What an installer puts in the system folder cannot be missed where that folder is not at hand.
static void report_failure(struct windows_process *process, struct dll *dll, struct fault fault)
{
    struct arena *arena = process->base.arena;
    enum dll_supplier supplier = dll->supplier;
    const char *package = dll_package(arena, dll->name);
    bool is_installed = supplier == DLL_DRIVER || supplier == DLL_VISUAL_C ||
                        text_among(dll_folded(arena, dll->name), "msmpi.dll opencl.dll");
    if (fault.kind != FAULT_LIBRARY_INVALID && is_installed && !process->system_folder) {
        gaps_add(arena, &process->base.gaps, dll->name,
                 text_format(arena, "it comes with %s; give --root to see whether that is there",
                             package ? package : "another installation"));
        dll->is_assumed = true;
        return;
    }
    if (fault.kind == FAULT_LIBRARY_MISSING && supplier == DLL_DRIVER) {
        fault.kind = FAULT_DRIVER_MISSING;
        fault.weight = process->base.request.must_run_here ? WEIGHT_FATAL : WEIGHT_REMARK;
    }
    fault.needed_by = dll->needed_by->path;
    vec_push(arena, &process->base.faults, fault);
}

static struct dll *resolve(struct windows_process *process, struct dll *asker, const char *name)
{
    struct arena *arena = process->base.arena;
    if (!strchr(name, '.'))
        name = text_format(arena, "%s.dll", name);
    const char *folded = dll_folded(arena, name);
    struct dll *dll = map_get(&process->by_name, folded);
    if (dll && !dll->is_unloaded)
        return dll;
    dll = add_dll(process, name, asker);
    struct fault fault;
    if (process->base.host_supplies && text_matches(folded, process->base.host_supplies)) {
        dll->route = "its host";
        dll->is_assumed = true;
    } else if (!windows_search(process, dll, &fault)) {
        report_failure(process, dll, fault);
    }
    return dll;
}

static void report_export(struct windows_process *process, const struct dll *asker,
                          const struct dll *dll, struct pe_import import, const char *detail)
{
    struct arena *arena = process->base.arena;
    faults *list = &process->base.faults;
    // Wine leaves out what few programs call, and lets them start all the same.
    if (dll->pe->is_of_wine) {
        gaps_add(arena, &process->base.gaps, "functions that Wine's own DLLs lack",
                 "Wine fails only if they are called");
        return;
    }
    struct fault *fault = list->count ? &vec_last(*list) : NULL;
    if (!fault || fault->kind != FAULT_SYMBOL_UNDEFINED || fault->path != dll->path ||
        fault->needed_by != asker->path) {
        const char *version = pe_version(arena, dll->pe);
        if (!detail && version)
            detail = text_format(arena, "it is version %s", version);
        fault = vec_add(arena, list, FAULT_SYMBOL_UNDEFINED, dll->name, asker->path, dll->path,
                        dll->route, detail);
    }
    const char *name = import.name ? import.name : text_format(arena, "#%d", import.number);
    vec_add(arena, &fault->symbols, name,
            .spelled = import.name ? name : text_format(arena, "ordinal %d", import.number));
}

// A forwarder's DLL is loaded only when something imports that very function.
static void bind_import(struct windows_process *process, struct dll *asker, struct dll *dll,
                        struct pe_import import)
{
    for (int hops = 0; dll->pe; hops++) {
        struct pe_export export = pe_find_export(dll->pe, import);
        if (!export.exists || hops == MOST_FORWARDS) {
            report_export(process, asker, dll, import,
                          export.exists ? "its forwarders go round in a loop" : NULL);
            return;
        }
        if (!export.forwarder || dll->is_windows_own)
            return;
        if (++process->forwards > MOST_FORWARDS_IN_ALL) {
            gaps_add(process->base.arena, &process->base.gaps, "the remaining forwarders",
                     "there are absurdly many");
            process->base.is_unjudged = true;
            return;
        }
        const char *name = strrchr(export.forwarder, '.') + 1;
        import = pe_import_spelled(name);
        asker = dll;
        dll = resolve(process, asker,
                      text_slice(process->base.arena, export.forwarder,
                                 (size_t)(name - 1 - export.forwarder)));
    }
}

static void load_need(struct windows_process *process, struct dll *asker,
                      const struct pe_need *need)
{
    if (process->base.faults.count >= MOST_FAULTS) {
        gaps_add(process->base.arena, &process->base.gaps, "the remaining DLLs",
                 "there are 2,000 faults already");
        return;
    }
    // The loader skips a DLL from which nothing is imported.
    struct dll *dll = need->imports.count ? resolve(process, asker, need->name) : NULL;
    for (size_t i = 0; dll && i < need->imports.count; i++)
        bind_import(process, asker, dll, need->imports.items[i]);
}

static bool is_followed(const struct dll *dll)
{
    return dll->pe && !dll->is_windows_own;
}

static void load_closure(struct windows_process *process, size_t first)
{
    for (size_t at = first; at < process->dlls.count; at++) {
        struct dll *dll = process->dlls.items[at];
        if (!is_followed(dll))
            continue;
        read_manifest(process, dll);
        vec_each (need, dll->pe->needs)
            if (!need->is_delayed)
                load_need(process, dll, need);
    }
}

static void unload_from(struct windows_process *process, size_t first)
{
    while (process->dlls.count > first)
        process->dlls.items[--process->dlls.count]->is_unloaded = true;
}

// A delay load is a plain LoadLibrary. A package, or a host that is not at hand, is trusted to have
// loaded the DLLs of its own folders before.
static dll_folders delayed_order(struct windows_process *process, const struct dll *asker)
{
    struct arena *arena = process->base.arena;
    dll_folders order = windows_search_order(process, DLL_SEARCH_STANDARD, NULL);
    vec_each (folder, process->added_folders)
        vec_add(arena, &order, *folder, "its own package");
    if (!process->program->pe)
        vec_add(arena, &order, path_directory(arena, asker->path), "its own package");
    return order;
}

// These come last, since the program may load the same DLLs by other means first.
static void load_delayed(struct windows_process *process)
{
    struct arena *arena = process->base.arena;
    for (size_t at = 0; at < process->dlls.count; at++) {
        struct dll *dll = process->dlls.items[at];
        // Vendors delay what they can do without.
        if (!is_followed(dll) || dll->supplier != DLL_UNKNOWN ||
            text_equal(path_directory(arena, dll->path), process->system_folder))
            continue;
        vec_each (need, dll->pe->needs) {
            if (!need->is_delayed)
                continue;
            enum dll_supplier supplier = dll_supplier_of(arena, need->name);
            if (supplier == DLL_KNOWN || supplier == DLL_WINDOWS)
                continue;
            process->order = delayed_order(process, dll);
            const faults earlier = process->base.faults;
            size_t first = process->dlls.count;
            process->base.faults = (faults){0};
            load_need(process, dll, need);
            load_closure(process, first);
            struct dll_opening opening = {.faults = process->base.faults, .succeeds = true};
            process->base.faults = earlier;
            windows_keep(
                process, opening,
                (struct fault){.weight = WEIGHT_RISK,
                               .occasion = text_format(
                                   arena, "the first call into %s (a delay load)", need->name)});
        }
    }
}

struct windows_process *windows_stand_in(struct arena *arena, struct load_request request,
                                         uint16_t architecture, const char *name,
                                         const char *supplies)
{
    struct windows_machine *machine = windows_machine_of(request.store, request.files);
    struct windows_process *process = ARENA_NEW(
        arena, struct windows_process,
        {.arena = arena, .request = request, .host_supplies = supplies}, machine, architecture);
    process->system_folder =
        architecture == PE_X86 && machine->syswow64 ? machine->syswow64 : machine->system32;
    process->has_windows_dlls = windows_look(process, process->system_folder, "ntdll.dll");
    process->path =
        windows_reach_list(process, windows_variable(arena, request.environment, "PATH"));
    process->program = add_dll(process, path_name(name), NULL);
    process->program->path = name;
    if (!process->has_windows_dlls)
        gaps_add(arena, &process->base.gaps, "Windows' own DLLs",
                 machine->has_drive ? "the drive has none for this process, so they are assumed "
                                      "present"
                                    : "with no --root, they are assumed present");
    return process;
}

struct windows_process *windows_start(struct arena *arena, struct load_request request,
                                      const char *path)
{
    const struct pe_file *pe =
        windows_read(windows_machine_of(request.store, request.files), request.files, path);
    struct windows_process *process = windows_stand_in(arena, request, pe->machine, path, NULL);
    const char *kernel = windows_look(process, process->machine->system32, "ntdll.dll");
    const char *defect = pe->defect       ? pe->defect
                         : pe->is_library ? "it is a DLL, not a program"
                                          : NULL;
    if (defect) {
        vec_add(arena, &process->base.faults, FAULT_PROGRAM_INVALID, path_name(path), .path = path,
                .detail = defect);
    } else if (kernel && pe->machine != PE_X86 &&
               windows_read(process->machine, request.files, kernel)->machine == PE_X86) {
        vec_add(arena, &process->base.faults, FAULT_WRONG_ARCHITECTURE, path_name(path),
                .path = path, .detail = "it is a 64-bit program, and Windows is 32-bit");
    } else {
        process->program->pe = pe;
        process->program_folder = path_directory(arena, path);
        process->order = windows_search_order(process, DLL_SEARCH_STANDARD, NULL);
        load_closure(process, 0);
    }
    if (pe->is_managed)
        gaps_add(arena, &process->base.gaps, "what .NET goes on to load",
                 "only native imports are followed");
    return process;
}

static struct dll *open_path(struct windows_process *process, struct dll_request request)
{
    struct arena *arena = process->base.arena;
    vec_each (dll, process->dlls)
        if (text_equal((*dll)->path, request.name))
            return *dll;
    struct dll *dll = add_dll(process, path_name(request.name), process->program);
    struct fault fault = {FAULT_LIBRARY_MISSING, windows_show(process, request.name)};
    struct file_info info;
    const struct dll_folder place = {request.name, request.route ? request.route : "path"};
    if (files_stat(process->base.request.files, request.name, &info) ||
        !windows_take(process, dll, place, &fault)) {
        fault.needed_by = process->program->path;
        vec_push(arena, &process->base.faults, fault);
    }
    return dll;
}

struct dll_opening windows_open(struct windows_process *process, struct dll_request request)
{
    struct arena *arena = process->base.arena;
    struct dll_opening opening = {.first = process->dlls.count};
    const faults earlier = process->base.faults;
    bool is_path = *request.name == '/';
    process->base.faults = (faults){0};
    process->order = windows_search_order(process, request.search,
                                          is_path ? path_directory(arena, request.name) : NULL);
    vec_each (folder, request.bundled_folders)
        vec_add(arena, &process->order, *folder, "its own package");
    opening.dll =
        is_path ? open_path(process, request) : resolve(process, process->program, request.name);
    vec_each (fault, process->base.faults)
        fault->is_opened = true;
    load_closure(process, opening.first);
    opening.faults = process->base.faults;
    opening.succeeds =
        !faults_count_fatal(opening.faults) && (opening.dll->pe || opening.dll->is_assumed);
    process->base.faults = earlier;
    return opening;
}

void windows_discard(struct windows_process *process, struct dll_opening opening)
{
    if (!opening.succeeds)
        unload_from(process, opening.first);
}

void windows_keep(struct windows_process *process, struct dll_opening opening,
                  struct fault occasion)
{
    faults_add_occasioned(process->base.arena, &process->base.faults, opening.faults, occasion);
    // A fatal fault stays in place, so that what follows does not report it again.
    if (occasion.weight != WEIGHT_FATAL)
        windows_discard(process, opening);
}

void windows_record(struct windows_process *process, struct loading *facts)
{
    struct arena *arena = process->base.arena;
    load_delayed(process);
    windows_check_cuda(process);
    for (size_t at = 1; at < process->dlls.count; at++) {
        const struct dll *dll = process->dlls.items[at];
        struct object *object =
            vec_add(arena, &facts->objects, dll->name,
                    dll->is_assumed ? "(assumed present)" : windows_show(process, dll->path),
                    windows_show(process, dll->needed_by->path),
                    dll->is_assumed && !dll->route ? "an installation" : dll->route);
        for (size_t i = 0; process->base.request.lists_hidden && i < dll->hides.count; i++)
            vec_push(arena, &object->hides, windows_show(process, dll->hides.items[i]));
    }
    vec_each (found, process->base.faults) {
        struct fault *fault = vec_push(arena, &facts->faults, *found);
        fault->needed_by = windows_show(process, fault->needed_by);
        fault->path = windows_show(process, fault->path);
        fault->source = windows_show(process, fault->source);
    }
    vec_each (gap, process->base.gaps)
        gaps_add(arena, &facts->gaps, gap->what, gap->why);
    facts->is_unjudged |= process->base.is_unjudged;
    facts->windows_machine = pe_machine_name(arena, process->architecture);
}
