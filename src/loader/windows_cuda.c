// What goes wrong with CUDA on Windows though every imported DLL loads.
#include "base/dll_names.h"
#include "base/path.h"
#include "loader/windows_process.h"

#include <stdlib.h>

static const struct pe_file *pe_of(const struct windows_process *process, const char *path)
{
    return windows_read(process->machine, process->base.request.files, path);
}

static bool is_in_toolkit(const struct windows_process *process, const char *folder)
{
    struct arena *arena = process->base.arena;
    return windows_look(process, folder, "nvcc.exe") ||
           text_matches(dll_folded(arena, folder), "*/cuda/v[0-9]*/bin */cuda/v[0-9]*/bin/x64");
}

static bool is_in_windows(const struct windows_process *process, const char *path)
{
    struct arena *arena = process->base.arena;
    const char *folder = process->machine->windows_folder;
    return folder && path_below(dll_folded(arena, path), dll_folded(arena, folder));
}

static void add_stray(struct windows_process *process, const struct dll *dll, const char *path,
                      const char *original)
{
    struct arena *arena = process->base.arena;
    const char *version = pe_version(arena, pe_of(process, path));
    const char *other = original ? pe_version(arena, pe_of(process, original)) : NULL;
    bool wins = path == dll->path, differs = version && other && !text_equal(version, other);
    struct fault *fault = vec_add(arena, &process->base.faults, FAULT_STRAY_COPY, dll->name,
                                  dll->needed_by->path, path, wins ? dll->route : NULL,
                                  version ? text_format(arena, "it is version %s", version) : NULL,
                                  .weight = wins && differs ? WEIGHT_RISK : WEIGHT_REMARK);
    if (wins && original)
        strings_addf(arena, &fault->remarks, "it hides %s%s%s", windows_show(process, original),
                     other ? ", which is version " : "", other ? other : "");
    vec_push(arena, &fault->remarks, "an upgrade of the toolkit will not replace this copy");
}

// A program may ship the toolkit's DLLs beside itself, so those count only if they hide a
// toolkit's.
static void check_copies(struct windows_process *process, const struct dll *dll)
{
    struct arena *arena = process->base.arena;
    const char *original = NULL, *folder = path_directory(arena, dll->path);
    vec_each (hidden, dll->hides)
        if (!original && pe_of(process, *hidden)->machine == process->architecture &&
            is_in_toolkit(process, path_directory(arena, *hidden)))
            original = *hidden;
    bool is_in_directory = text_equal(dll->route, "the working directory");
    bool is_beside = text_equal(dll->route, "the program's folder");
    if (is_in_windows(process, dll->path) ||
        ((is_in_directory || (is_beside && original)) && !is_in_toolkit(process, folder)))
        add_stray(process, dll, dll->path, original);
    const char *directory = files_absolute(arena, process->base.request.files, "");
    vec_each (hidden, dll->hides)
        if (is_in_windows(process, *hidden) ||
            (text_equal(path_directory(arena, *hidden), directory) &&
             !is_in_toolkit(process, directory)))
            add_stray(process, dll, *hidden, NULL);
}

static void check_toolkits(struct windows_process *process, const struct dll *dll)
{
    struct arena *arena = process->base.arena;
    struct fault fault = {
        FAULT_SEVERAL_TOOLKITS, dll->name, dll->needed_by->path, dll->path, dll->route,
        .weight = WEIGHT_REMARK};
    strings homes = {0};
    vec_each (folder, process->path) {
        const char *home = text_replace(arena, dll_folded(arena, *folder), "/bin/x64", "/bin");
        if (strings_contain(homes, home) || !is_in_toolkit(process, *folder) ||
            !files_is_directory(process->base.request.files, *folder))
            continue;
        vec_push(arena, &homes, home);
        strings_addf(arena, &fault.remarks, "PATH has %s", windows_show(process, *folder));
    }
    if (homes.count > 1)
        vec_push(arena, &process->base.faults, fault);
}

// The last five digits of nvcuda.dll's version are the driver's: 31.0.15.3623 is 536.23.
static long driver_version(const struct windows_process *process)
{
    struct arena *arena = process->base.arena;
    const char *path = windows_look(process, process->system_folder, "nvcuda.dll");
    strings parts = text_words(arena, path ? pe_version(arena, pe_of(process, path)) : NULL, ".");
    return parts.count == 4
               ? strtol(parts.items[2], NULL, 10) % 10 * 10000 + strtol(parts.items[3], NULL, 10)
               : 0;
}

static void check_driver(struct windows_process *process, const struct dll *runtime)
{
    // The first driver branch for each major release, from CUDA 9 on.
    static const long branches[] = {[9] = 384, [10] = 410, [11] = 450, [12] = 525, [13] = 580};
    struct arena *arena = process->base.arena;
    const char *release = dll_cuda_release(arena, runtime->name);
    size_t major = release ? strtoul(release, NULL, 10) : 0;
    long driver = driver_version(process);
    if (!driver)
        gaps_add(arena, &process->base.gaps, "the NVIDIA driver",
                 "no nvcuda.dll with a version was seen in the system folder");
    if (!driver || major >= COUNT_OF(branches) || driver / 100 >= branches[major])
        return;
    struct fault fault = {
        FAULT_DRIVER_TOO_OLD, runtime->name, runtime->needed_by->path,
        .detail = text_format(arena, "it needs driver %ld or later, and nvcuda.dll is of %ld.%02ld",
                              branches[major], driver / 100, driver % 100),
        .weight = process->base.request.must_run_here ? WEIGHT_FATAL : WEIGHT_RISK};
    vec_push(arena, &fault.versions, release);
    vec_push(arena, &process->base.faults, fault);
}

// cuDNN 8 opens its parts by name, and one needs zlib. Packages that can also run on the CPU ship
// it with no parts, so an absent one is no fault.
static void open_cudnn_parts(struct windows_process *process)
{
    bool has_cudnn = false;
    vec_each (dll, process->dlls)
        has_cudnn |= (*dll)->pe && !strcasecmp((*dll)->name, "cudnn64_8.dll");
    const strings parts = STRINGS("cudnn_ops_infer64_8.dll", "cudnn_cnn_infer64_8.dll");
    for (size_t i = 0; has_cudnn && i < parts.count; i++) {
        const struct dll_opening opening =
            windows_open(process, (struct dll_request){parts.items[i]});
        if (opening.dll->pe)
            windows_keep(
                process, opening,
                (struct fault){.weight = WEIGHT_RISK, .occasion = "the first use of cuDNN"});
        else
            windows_discard(process, opening);
    }
}

void windows_check_cuda(struct windows_process *process)
{
    struct arena *arena = process->base.arena;
    bool is_first = true;
    if (process->base.request.must_run_here)
        open_cudnn_parts(process);
    vec_each (item, process->dlls) {
        const struct dll *dll = *item;
        if (!dll->pe || !dll->needed_by || dll->supplier != DLL_TOOLKIT)
            continue;
        check_copies(process, dll);
        if (is_first && text_equal(dll->route, "PATH")) {
            check_toolkits(process, dll);
            is_first = false;
        }
        if (text_equal(dll_family(arena, dll->name), "cudart"))
            check_driver(process, dll);
    }
}
