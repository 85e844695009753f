#include "base/path.h"
#include "formats/elf_sections.h"
#include "loader/cuda.h"
#include "loader/python.h"

#include <stdlib.h>

static const char driver_name[] = "libcuda.so.1";

// Those whose soname ends in the toolkit's major version.
static const char toolkit_versioned[] =
    "libcudart.so.* libcublas.so.* libcublasLt.so.* libnvrtc.so.* "
    "libnvJitLink.so.* libcupti.so.* libnvjpeg.so.* libnpp*.so.*";
static const char vendor_libraries[] =
    "libcudart.so* libcublas* libcudnn* libcufft* libcufile* libcupti* libcurand* libcusolver* "
    "libcusparse* libcutensor* libnv*.so* libnccl.so* libnpp*.so*";

// cuda.h has mapped these to _v2 since CUDA 3.2.
static const char legacy_functions[] =
    "cuDeviceTotalMem cuMemGetInfo cuMemAlloc cuMemAllocPitch cuMemAllocHost cuMemFree "
    "cuMemGetAddressRange cuMemHostGetDevicePointer cuMemcpyHtoD cuMemcpyDtoH cuMemcpyDtoD "
    "cuMemcpyHtoDAsync cuMemcpyDtoHAsync cuMemcpyDtoDAsync cuMemsetD8 cuMemsetD16 cuMemsetD32 "
    "cuModuleGetGlobal cuCtxCreate";

static const char *name_of(const struct loaded *object)
{
    return object->image->elf->soname ? object->image->elf->soname : path_name(object->path);
}

static int toolkit_major(const char *soname)
{
    return text_matches(soname, toolkit_versioned)
               ? (int)strtol(strstr(soname, ".so.") + 4, NULL, 10)
               : 0;
}

// A static runtime has no version record, but names each driver function that it knows of.
// Returns -1 if there is no such runtime.
static int static_runtime_major(const struct image *image)
{
    // Each version has the marks of those before it.
    static const struct {
        const char *text;
        int major;
    } marks[] = {{"cudaErrorInsufficientDriver", -1},
                 {driver_name, 0},
                 {"cuGetProcAddress", 11},
                 {"cuLibraryLoadData", 12},
                 {"cuMemcpyBatchAsync_v2", 13}};
    if (!elf_mentions_symbol(image->elf, "mkfifo") || !elf_mentions_symbol(image->elf, "dlopen"))
        return -1;
    struct bytes constants = elf_section_named(image->content, ".rodata");
    int major = -1;
    for (size_t i = 0; i < COUNT_OF(marks) && image_holds_string(image, constants, marks[i].text);
         i++)
        major = marks[i].major;
    files_release_pages(&image->info, image->content);
    return major;
}

static bool needs(const struct loaded *object, const char *patterns)
{
    vec_each (need, object->image->elf->needs)
        if (text_matches(need->name, patterns))
            return true;
    return false;
}

// A Python package may well be used on the CPU alone. A program or JNI library that has CUDA code
// of its own is there to use it, and so is a program that is linked to such a library.
static bool is_committed(const struct process *process, const struct cuda_user *user)
{
    const struct loaded *object = user->object;
    if (object->is_opened)
        return elf_exports_prefix(object->image->elf, "Java_");
    return object == process->program ||
           (!user->is_vendors && user->has_kernels && object->needed_by == process->program);
}

static void note_user(struct process *process, const struct loaded *object, bool looks_inside,
                      struct cuda_use *use)
{
    const char *name = name_of(object);
    bool is_entry = object->is_opened || !object->needed_by;
    struct cuda_user user = {object};
    // Most libraries have nothing to do with CUDA, and matching patterns takes time.
    user.is_vendors = (text_starts(name, "libcu") || text_starts(name, "libn")) &&
                      text_matches(name, vendor_libraries);
    user.runtime_major = user.is_vendors ? toolkit_major(name) : 0;
    user.opens_driver = user.runtime_major || (is_entry && needs(object, driver_name));
    user.has_kernels = looks_inside && elf_section_named(object->image->content, ".nv_fatbin").size;
    bool links_runtime = (is_entry || user.has_kernels) && needs(object, "libcudart.so*");
    if (looks_inside && !user.is_vendors && !links_runtime && (is_entry || user.has_kernels)) {
        int major = static_runtime_major(object->image);
        user.runtime_major = major > 0 ? major : 0;
        user.opens_driver |= major >= 0;
    }
    if (!user.opens_driver && !user.has_kernels && !links_runtime)
        return;
    vec_push(process->arena, &use->users, user);
    if (is_committed(process, &user))
        use->stake = WEIGHT_FATAL;
}

static void check_legacy_api(struct process *process, const struct loaded *object)
{
    struct arena *arena = process->arena;
    struct fault fault = {FAULT_LEGACY_API, .needed_by = object->path, .path = object->path,
                          .weight = WEIGHT_RISK};
    struct elf_imports imports = elf_imports_begin(arena, object->image->elf);
    for (struct elf_import import; elf_imports_next(&imports, &import);)
        if (text_starts(import.name, "cu") && text_among(import.name, legacy_functions) &&
            !elf_mentions_symbol(object->image->elf, text_format(arena, "%s_v2", import.name)))
            vec_add(arena, &fault.symbols, import.name, NULL, import.name);
    if (fault.symbols.count)
        vec_push(arena, &process->faults, fault);
}

static void check_mixed_versions(struct process *process, const struct cuda_use *use)
{
    struct arena *arena = process->arena;
    struct fault fault = {FAULT_CUDA_MIXED, .needed_by = process->program->path,
                          .weight = WEIGHT_RISK};
    vec_each (user, use->users) {
        int major = toolkit_major(name_of(user->object));
        const char *version = text_format(arena, "%d", major);
        if (!major || !user->object->needed_by || strings_contain(fault.versions, version))
            continue;
        vec_push(arena, &fault.versions, version);
        strings_addf(arena, &fault.remarks, "CUDA %d: %s, for %s", major, user->object->path,
                     user->object->needed_by->path);
    }
    if (fault.versions.count > 1)
        vec_push(arena, &process->faults, fault);
}

// The names of the parts that the library opens once it is used.
static strings parts_of(struct arena *arena, const struct loaded *object)
{
    const char *name = name_of(object), *number;
    strings parts = {0};
    if ((number = text_after(name, "libcudnn.so."))) {
        long major = strtol(number, NULL, 10);
        strings stems = text_words(arena,
                                   major >= 9   ? "graph ops"
                                   : major == 8 ? "ops_infer cnn_infer"
                                                : "",
                                   " ");
        vec_each (stem, stems)
            strings_addf(arena, &parts, "libcudnn_%s.so.%ld", *stem, major);
    } else if (text_starts(name, "libnvrtc.so.")) {
        struct bytes constants = elf_section_named(object->image->content, ".rodata");
        const char *part = bytes_string(bytes_find(constants, "libnvrtc-builtins.so"), 0);
        if (part &&
            text_matches(part, "libnvrtc-builtins.so.[0-9]*")) // it may be part of a message
            vec_push(arena, &parts, text_slice(arena, part, strcspn(part, " ")));
        files_release_pages(&object->image->info, object->image->content);
    }
    return parts;
}

static void open_parts(struct process *process, struct loaded *object)
{
    struct arena *arena = process->arena;
    strings parts = parts_of(arena, object);
    vec_each (part, parts) {
        // Some releases look beside themselves, whatever their run path says.
        struct opening opening = process_open(
            process, (struct open_request){*part, object, .binds_now = true,
                                           .package_folders = STRINGS(object->origin)});
        python_note_hidden_bundles(process, &opening);
        process_keep(
            process, opening,
            (struct fault){.weight = object->needed_by == process->program && !object->is_opened
                                         ? WEIGHT_FATAL
                                         : WEIGHT_RISK,
                           .occasion = text_format(arena, "the first use of %s", name_of(object))});
    }
}

// A stub's every function returns 34.
bool cuda_is_stub(struct arena *arena, const struct files *files, const struct image *image,
                  const char *path)
{
    static const unsigned char x86[] = {0xb8, 34, 0, 0, 0}, arm[] = {0x40, 0x04, 0x80, 0x52};
    const char *real = files_real_path(arena, files, path);
    struct bytes code =
        image->elf ? elf_function_start(image->elf, "cuInit", 16) : (struct bytes){0};
    return (real && strstr(real, "/stubs/")) ||
           (code.data && (memmem(code.data, code.size, x86, sizeof x86) ||
                          memmem(code.data, code.size, arm, sizeof arm)));
}

static bool embeds_kernels(struct process *process, const struct cuda_use *use)
{
    return use->users.items[0].object == process->program && use->users.items[0].has_kernels &&
           cuda_read_kernels(process, process->program, 0).count;
}

// Its run path is the one that counts.
static struct loaded *find_opener(const struct cuda_use *use)
{
    vec_each (user, use->users)
        if (user->opens_driver)
            return (struct loaded *)user->object;
    return (struct loaded *)use->users.items[0].object;
}

struct fault *cuda_blame_driver(struct process *process, const struct cuda_use *use,
                                enum fault_kind kind, const char *detail)
{
    struct arena *arena = process->arena;
    const struct loaded *driver = use->driver;
    struct fault *fault = vec_add(
        arena, &process->faults, kind, driver_name, use->users.items[0].object->path, driver->path,
        route_phrase(arena, driver->route, driver->route_owner), detail, .weight = use->stake);
    vec_each (path, driver->hides) {
        const struct load_request *request = &process->request;
        if (!cuda_is_stub(arena, request->files, store_image(request->store, request->files, *path),
                          *path))
            vec_add(arena, &fault->copies, COPY_HIDDEN, *path);
    }
    return fault;
}

static void find_driver(struct process *process, struct cuda_use *use)
{
    struct arena *arena = process->arena;
    struct opening opening = process_open(
        process, (struct open_request){driver_name, find_opener(use), .binds_now = true});
    const struct loaded *driver = opening.object;
    if (!driver->image && opening.faults.count &&
        opening.faults.items[0].kind != FAULT_LIBRARY_INVALID) {
        bool matters = process->request.must_run_here && embeds_kernels(process, use);
        opening.faults.items[0].kind = FAULT_DRIVER_MISSING;
        if (!matters)
            opening.faults.items[0].searched = (strings){0};
        opening.faults.items[0].weight = matters ? WEIGHT_RISK : WEIGHT_REMARK;
    }
    process_keep(process, opening,
                 (struct fault){.weight = opening.succeeds ? use->stake : WEIGHT_RISK,
                                .occasion = "the first CUDA call"});
    if (!opening.succeeds || !driver->image)
        return;
    use->driver = driver;
    use->is_stub = cuda_is_stub(arena, process->request.files, driver->image, driver->path);
    if (use->is_stub)
        cuda_blame_driver(process, use, FAULT_DRIVER_STUB,
                          "it is the toolkit's stub, so every CUDA call fails with error 34")
            ->weight = WEIGHT_FATAL;
}

// Numba, Warp and their like open the driver from code that is not followed.
static void note_waiting_stub(struct process *process)
{
    const struct opening opening = process_open(
        process, (struct open_request){driver_name, process->program, .binds_now = true});
    struct cuda_use use = {.driver = opening.object, .stake = WEIGHT_REMARK};
    vec_add(process->arena, &use.users, process->program);
    const bool is_stub =
        opening.succeeds && use.driver->image &&
        cuda_is_stub(process->arena, process->request.files, use.driver->image, use.driver->path);
    process_undo(process, opening);
    if (is_stub)
        cuda_blame_driver(process, &use, FAULT_DRIVER_STUB,
                          "it is the toolkit's stub, so any CUDA call would fail with error 34");
}

struct cuda_use cuda_examine(struct process *process, const struct loaded *focus)
{
    struct cuda_use use = {.stake = WEIGHT_RISK};
    const struct loaded *linked_driver = map_get(&process->known_names, driver_name);
    const loaded_list loaded = vec_clone(process->arena, process->objects);
    vec_each (item, loaded) {
        struct loaded *object = *item;
        if (!object->image || text_equal(name_of(object), driver_name))
            continue;
        // Where no card is in question, reading every library's sections is not worth its time.
        bool is_own = object == process->program || object == focus;
        bool is_systems = object->route == ROUTE_CACHE || object->route == ROUTE_DEFAULT;
        note_user(process, object,
                  is_own ||
                      (process->request.must_run_here &&
                       (!is_systems || use.users.count || text_starts(object->name, "libcu"))),
                  &use);
        if (is_own || object->is_opened
                ? elf_mentions_symbol(object->image->elf, "cuInit") || needs(object, driver_name)
                : linked_driver && needs(object, driver_name))
            check_legacy_api(process, object);
        if (process->runtime && object->needed_by)
            open_parts(process, object);
    }
    if (!use.users.count && linked_driver && linked_driver->is_listed && linked_driver->needed_by)
        vec_add(process->arena, &use.users, linked_driver->needed_by);
    if (use.users.count && process->runtime) {
        check_mixed_versions(process, &use);
        find_driver(process, &use);
    } else if (process->runtime && process->request.must_run_here &&
               text_starts(path_name(process->program->path), "python")) {
        note_waiting_stub(process);
    }
    return use;
}
