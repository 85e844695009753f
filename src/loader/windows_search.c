// Finding the file for a DLL's name, in the order that Microsoft documents for desktop programs.
#include "base/dll_names.h"
#include "base/path.h"
#include "loader/windows_process.h"

static const char system_route[] = "the system folder";

const char *windows_reach(struct windows_process *process, const char *written)
{
    struct arena *arena = process->base.arena;
    struct windows_machine *machine = process->machine;
    const char *path = windows_locate(machine, process->base.request.files, written);
    if (!path || !machine->system32 || process->system_folder == machine->system32)
        return path;
    const char *folded = dll_folded(arena, path);
    const char *native = dll_folded(arena, path_join(arena, machine->windows_folder, "sysnative"));
    const char *rest = path_below(folded, dll_folded(arena, machine->system32));
    const char *folder = rest ? process->system_folder : machine->system32;
    if (!rest && !(rest = path_below(folded, native)))
        return path;
    const char *found = *rest ? windows_look(process, folder, rest) : folder;
    return found ? found : text_format(arena, "%s%s", folder, rest);
}

strings windows_reach_list(struct windows_process *process, const char *list)
{
    struct arena *arena = process->base.arena;
    strings entries = windows_entries(arena, process->machine, list), paths = {0};
    vec_each (entry, entries) {
        const char *path = windows_reach(process, *entry);
        if (path)
            vec_push(arena, &paths, path);
        else
            gaps_add(arena, &process->base.gaps, *entry, "that drive is not at hand; see --root");
    }
    return paths;
}

static void add_folders(struct arena *arena, dll_folders *order, strings paths, const char *route)
{
    vec_each (path, paths)
        if (*path)
            vec_add(arena, order, *path, route);
}

dll_folders windows_search_order(struct windows_process *process, enum dll_search search,
                                 const char *own_folder)
{
    struct arena *arena = process->base.arena;
    const struct windows_machine *machine = process->machine;
    const char *directory = files_absolute(arena, process->base.request.files, "");
    bool is_early = machine->host && machine->host->searches_directory_early;
    dll_folders order = {0};
    if (search != DLL_SEARCH_STANDARD)
        add_folders(arena, &order, STRINGS(own_folder), "the DLL's folder");
    if (search != DLL_SEARCH_ALTERED)
        add_folders(arena, &order, STRINGS(process->program_folder), "the program's folder");
    if (search == DLL_SEARCH_RESTRICTED)
        add_folders(arena, &order, process->added_folders, "add_dll_directory");
    else if (is_early)
        vec_add(arena, &order, directory, "the working directory");
    vec_add(arena, &order, process->system_folder, system_route);
    if (search == DLL_SEARCH_RESTRICTED)
        return order;
    add_folders(
        arena, &order,
        STRINGS(windows_look(process, machine->windows_folder, "System"), machine->windows_folder),
        "the Windows folder");
    if (!is_early)
        vec_add(arena, &order, directory, "the working directory");
    add_folders(arena, &order, process->path, "PATH");
    return order;
}

bool windows_take(struct windows_process *process, struct dll *dll, struct dll_folder place,
                  struct fault *fault)
{
    struct arena *arena = process->base.arena;
    const struct pe_file *pe =
        windows_read(process->machine, process->base.request.files, place.path);
    if (!pe->defect && (pe->machine == process->architecture || pe->is_managed)) {
        dll->path = place.path;
        dll->route = place.route;
        dll->pe = pe;
        return true;
    }
    *fault =
        (struct fault){pe->defect ? FAULT_LIBRARY_INVALID : FAULT_WRONG_ARCHITECTURE, dll->name,
                       .path = place.path, .found_by = place.route, .detail = pe->defect};
    if (!pe->defect)
        fault->detail = text_format(arena, "it is for %s, and the process is %s",
                                    pe_machine_name(arena, pe->machine),
                                    pe_machine_name(arena, process->architecture));
    return false;
}

static bool assume(struct dll *dll, const char *route)
{
    dll->route = route;
    return dll->is_assumed = true;
}

// The Visual C++ 2005 and 2008 runtimes are assemblies. Returns the one that has the DLL, if any.
static const struct pe_assembly *runtime_assembly(struct arena *arena, const struct dll *dll)
{
    static const struct {
        const char *dlls, *assembly;
    } runtimes[] = {
        {"msvc[rpm]90.dll", "microsoft.vc90.crt"}, {"msvc[rpm]80.dll", "microsoft.vc80.crt"},
        {"vcomp90.dll", "microsoft.vc90.openmp"},  {"vcomp.dll", "microsoft.vc80.openmp"},
        {"mfc90*.dll", "microsoft.vc90.mfc"},      {"mfc80*.dll", "microsoft.vc80.mfc"},
        {"atl90.dll", "microsoft.vc90.atl"},       {"atl80.dll", "microsoft.vc80.atl"}};
    vec_each (assembly, dll->needed_by->assemblies)
        for (size_t i = 0; i < COUNT_OF(runtimes); i++)
            if (text_equal(dll_folded(arena, assembly->name), runtimes[i].assembly) &&
                text_matches(dll_folded(arena, dll->name), runtimes[i].dlls))
                return assembly;
    return NULL;
}

static const char *find_private(struct windows_process *process, const struct dll *dll,
                                const struct pe_assembly *assembly)
{
    struct arena *arena = process->base.arena;
    const char *home = path_directory(arena, dll->needed_by->manifest_owner->path);
    const char *manifest = text_format(arena, "%s.manifest", assembly->name);
    const char *folder =
        windows_look(process, home, manifest) ? home : windows_look(process, home, assembly->name);
    return windows_look(process, folder, dll->name);
}

// Microsoft's publisher policies send every request to the newest version that is installed.
static const char *find_shared(struct windows_process *process, const struct dll *dll,
                               const struct pe_assembly *assembly)
{
    struct arena *arena = process->base.arena;
    const char *pattern =
        text_format(arena, "%s_%s_*", process->architecture == PE_X86 ? "x86" : "amd64",
                    dll_folded(arena, assembly->name));
    strings folders =
        windows_list(process->machine, process->base.request.files,
                     windows_look(process, process->machine->windows_folder, "WinSxS"), pattern);
    vec_each (folder, folders) {
        strings parts = text_words(arena, path_name(*folder), "_");
        const char *path = windows_look(process, *folder, dll->name);
        const char *version = parts.count > 3 ? parts.items[3] : "";
        if (path && (!assembly->version || strverscmp(version, assembly->version) >= 0))
            return path;
    }
    return NULL;
}

static bool search_assembly(struct windows_process *process, struct dll *dll,
                            const struct pe_assembly *assembly, struct fault *fault)
{
    struct arena *arena = process->base.arena;
    const char *path = find_shared(process, dll, assembly);
    if (path || (path = find_private(process, dll, assembly)))
        return windows_take(process, dll, (struct dll_folder){path, "a manifest"}, fault);
    vec_push(arena, &fault->searched, "WinSxS and private assemblies");
    strings_addf(arena, &fault->remarks,
                 "a manifest asks for the assembly %s %s, so a loose copy would not be used",
                 assembly->name, assembly->version ? assembly->version : "of any version");
    return false;
}

static bool is_known(const struct windows_process *process, const char *name)
{
    const struct windows_host *host = process->machine->host;
    struct arena *arena = process->base.arena;
    for (size_t i = 0; host && i < host->known_dlls.count; i++)
        if (text_equal(dll_folded(arena, host->known_dlls.items[i]), dll_folded(arena, name)))
            return true;
    return false;
}

static void describe_search(const struct windows_process *process, struct fault *fault)
{
    struct arena *arena = process->base.arena;
    strings folders = {0};
    bool heeds_path = false;
    vec_each (place, process->order) {
        heeds_path |= text_equal(place->route, "the working directory");
        if (place->path)
            vec_push(arena, &folders, windows_show(process, place->path));
        if (place != &vec_last(process->order) && text_equal(place[1].route, place->route))
            continue;
        if (folders.count)
            strings_addf(arena, &fault->searched, "%s (%s)", place->route,
                         strings_phrase(arena, folders, 4));
        folders = (strings){0};
    }
    if (!process->machine->host && !process->path.count && heeds_path)
        vec_push(arena, &fault->remarks, "Windows' PATH is not known; give it with --env PATH=...");
}

// A DLL for another machine is passed over, and a damaged one ends the search.
static bool search_folders(struct windows_process *process, struct dll *dll, bool is_of_windows,
                           struct fault *fault)
{
    struct arena *arena = process->base.arena;
    vec_each (place, process->order) {
        bool is_settled = dll->pe || fault->kind == FAULT_LIBRARY_INVALID;
        if (place->route == system_route && is_of_windows && !process->has_windows_dlls &&
            !is_settled)
            return assume(dll, "Windows");
        const char *path = windows_look(process, place->path, dll->name);
        struct fault failure;
        if (!path || text_equal(path, dll->path) || text_equal(path, fault->path))
            continue;
        if (is_settled)
            strings_add_new(arena, &dll->hides, path);
        else if (!files_is_directory(process->base.request.files, path) &&
                 !windows_take(process, dll, (struct dll_folder){path, place->route}, &failure) &&
                 (!fault->path || failure.kind == FAULT_LIBRARY_INVALID))
            *fault = failure;
    }
    if (!dll->pe && !fault->path)
        describe_search(process, fault);
    return dll->pe;
}

bool windows_search(struct windows_process *process, struct dll *dll, struct fault *fault)
{
    struct arena *arena = process->base.arena;
    enum dll_supplier supplier = dll->supplier;
    *fault = (struct fault){FAULT_LIBRARY_MISSING, dll->name};
    if (supplier == DLL_API_SET)
        return assume(dll, "an API set");
    // Which of their side-by-side versions a process gets is Windows' business.
    if (text_among(dll_folded(arena, dll->name), "comctl32.dll gdiplus.dll"))
        return assume(dll, "Windows");
    const struct pe_assembly *runtime = runtime_assembly(arena, dll);
    if (runtime)
        return search_assembly(process, dll, runtime, fault);
    vec_each (assembly, dll->needed_by->assemblies) {
        const char *path = find_private(process, dll, assembly);
        if (path)
            return windows_take(process, dll, (struct dll_folder){path, "a manifest"}, fault);
    }
    if (supplier == DLL_KNOWN || is_known(process, dll->name)) {
        const char *path = windows_look(process, process->system_folder, dll->name);
        dll->is_windows_own = true;
        return path && process->has_windows_dlls
                   ? windows_take(process, dll, (struct dll_folder){path, "KnownDLLs"}, fault)
                   : assume(dll, "Windows");
    }
    if (!search_folders(process, dll, supplier == DLL_WINDOWS, fault))
        return false;
    dll->is_windows_own =
        dll->route == system_route && (supplier == DLL_WINDOWS || dll->pe->is_of_wine);
    return true;
}
