#include "loader/runtime.h"

#include "base/path.h"
#include "system/cpu.h"

#include <ctype.h>
#include <elf.h>
#include <stdlib.h>
#include <unistd.h>

static bool mentions(struct bytes content, const char *text)
{
    return bytes_find(content, text).size;
}

// The absolute path whose text runs through the byte at `offset`, or NULL.
static const char *path_around(struct bytes content, size_t offset)
{
    while (offset && isgraph(content.data[offset - 1]))
        offset--;
    const char *text = bytes_string(content, offset);
    return text && text[0] == '/' ? text : NULL;
}

static bool is_library_folder(const char *text)
{
    return text && text[0] == '/' && text_ends(text, "/") && strstr(text, "/lib");
}

// glibc keeps its default folders as consecutive strings, each with a final slash.
static strings find_default_path(struct arena *arena, struct bytes content)
{
    strings folders = {0};
    for (struct bytes rest = content; !folders.count && (rest = bytes_find(rest, "/lib")).size;
         rest = bytes_from(rest, 1)) {
        const char *text = path_around(content, content.size - rest.size);
        while (is_library_folder(text)) {
            size_t length = strlen(text);
            strings_add_new(arena, &folders, text_slice(arena, text, length - 1));
            text = bytes_string(content, (size_t)(text - (const char *)content.data) + length + 1);
        }
    }
    return folders;
}

static const char *find_path(struct bytes content, const char *ending, const char *usual)
{
    struct bytes found = bytes_find(content, ending);
    const char *path = found.size ? path_around(content, content.size - found.size) : NULL;
    return path && text_ends(path, ending) ? path : usual;
}

// "/lib/x86_64-linux-gnu" gives "lib/x86_64-linux-gnu", and "/usr/lib64" gives "lib64".
static const char *lib_of(const char *folder)
{
    for (const char *later; (later = strstr(folder + 1, "/lib"));)
        folder = later;
    return folder + 1;
}

static void describe_x86_64(struct arena *arena, struct runtime *runtime, struct bytes content,
                            const struct cpu *cpu)
{
    runtime->platform = cpu->is_haswell && mentions(content, "haswell") ? "haswell" : "x86_64";
    for (int level = cpu->level; level >= 2; level--)
        strings_addf(arena, &runtime->hwcaps, "x86-64-v%d", level);
    if (mentions(content, "avx512_1")) {
        if (cpu->has_avx512_1)
            vec_push(arena, &runtime->legacy_names, "avx512_1");
        vec_push(arena, &runtime->legacy_names, "x86_64");
    }
    runtime->x86_level = mentions(content, "CPU ISA level") ? cpu->level : 0;
}

static void describe_processor(struct arena *arena, struct runtime *runtime, struct bytes content)
{
    static const struct cpu baseline = {0};
    uint16_t machine = runtime->machine->architecture.machine;
    const struct cpu *cpu = cpu_of_host();
    if (cpu->machine != (machine == EM_386 ? EM_X86_64 : machine)) {
        cpu = &baseline;
        runtime->doubtful = text_words(arena, "glibc-hwcaps haswell atomics power9 power10", " ");
    }
    if (machine == EM_X86_64) {
        describe_x86_64(arena, runtime, content, cpu);
    } else if (machine == EM_386) {
        runtime->platform = "i686";
        vec_push(arena, &runtime->legacy_names, "sse2");
    } else if (machine == EM_AARCH64) {
        runtime->platform = "aarch64";
        if (cpu->has_atomics)
            vec_push(arena, &runtime->legacy_names, "atomics");
    } else {
        runtime->platform = cpu->platform ? cpu->platform : "power8";
        for (int level = cpu->level; level >= 9; level--)
            strings_addf(arena, &runtime->hwcaps, "power%d", level);
        runtime->legacy_names = text_words(arena, "altivec dfp", " ");
    }
    vec_insert(arena, &runtime->legacy_names, 0, runtime->platform);
    vec_insert(arena, &runtime->legacy_names, 0, "tls");
}

static void list_subfolders(struct arena *arena, struct runtime *runtime, struct bytes content)
{
    if (!mentions(content, "glibc-hwcaps"))
        runtime->hwcaps.count = 0;
    else if (!mentions(content, "Legacy HWCAP"))
        runtime->legacy_names.count = 0;
    vec_each (name, runtime->hwcaps)
        strings_addf(arena, &runtime->subfolders, "glibc-hwcaps/%s", *name);
    // Every subset of the legacy names, counting down in binary.
    size_t count = runtime->legacy_names.count;
    for (size_t subset = (size_t)1 << count; subset--;) {
        strings parts = {0};
        for (size_t i = 0; i < count; i++)
            if (subset >> (count - 1 - i) & 1)
                vec_push(arena, &parts, runtime->legacy_names.items[i]);
        strings_add_new(arena, &runtime->subfolders, strings_join(arena, parts, "/"));
    }
}

static strings read_preload_file(struct arena *arena, const struct files *files, const char *path)
{
    struct bytes content;
    strings names = {0};
    files_map(arena, files, path, &content);
    strings lines = text_words(arena, text_of_bytes(arena, content), "\n");
    vec_each (line, lines)
        vec_append(arena, &names,
                   text_words(arena, text_slice(arena, *line, strcspn(*line, "#")), " \t:"));
    return names;
}

uint32_t runtime_kernel_number(const char *release)
{
    uint32_t number = 0;
    for (int part = 0; part < 3; part++) {
        char *end;
        const unsigned long value = strtoul(release, &end, 10);
        number = number << 8 | (value < UINT8_MAX ? (uint32_t)value : UINT8_MAX);
        release = *end == '.' ? end + 1 : "";
    }
    return number;
}

// An image runs on its host's kernel, but one for another processor is meant for another host.
static uint32_t find_kernel(struct arena *arena, const struct runtime *runtime)
{
    char release[64] = "";
    if (!runtime->doubtful.count)
        files_peek(files_live(arena), "/proc/sys/kernel/osrelease", release, sizeof release - 1);
    return runtime_kernel_number(release);
}

// For the rare trait that leaves no other mark in the file. Loaders before 2.33 do not say.
static bool is_from_release(struct arena *arena, struct bytes content, const char *release)
{
    static const char phrase[] = "release version ";
    struct bytes found = bytes_slice(bytes_find(content, phrase), strlen(phrase), strlen(release));
    return strverscmp(text_of_bytes(arena, found), release) >= 0;
}

static void describe_glibc(struct arena *arena, const struct files *files, struct runtime *runtime,
                           struct bytes content)
{
    runtime->default_path = find_default_path(arena, content);
    if (!runtime->default_path.count)
        return;
    runtime->libc = LIBC_GLIBC;
    runtime->lib = lib_of(runtime->default_path.items[0]);
    runtime->aborts_without_versions = mentions(content, "version->filename == NULL");
    runtime->stops_at_named_library = mentions(content, "with link time reference");
    runtime->refuses_pie = mentions(content, "load position-independent executable");
    runtime->trusts_alignments = mentions(content, "alignment not page-aligned");
    runtime->resolves_its_argument = is_from_release(arena, content, "2.42");
    runtime->fixes_stack_at_start =
        mentions(content, "glibc.rtld.execstack") && !mentions(content, "__nptl_change_stack_perm");
    describe_processor(arena, runtime, content);
    list_subfolders(arena, runtime, content);
    runtime->page_size = runtime->doubtful.count ? 0 : (uint64_t)getpagesize();
    if (mentions(content, "ASSUME_KERNEL"))
        runtime->kernel = find_kernel(arena, runtime);

    struct bytes cache;
    files_map(arena, files, find_path(content, "/ld.so.cache", "/etc/ld.so.cache"), &cache);
    runtime->cache = ld_cache_read(cache);
    runtime->configured_preloads =
        read_preload_file(arena, files, find_path(content, "/ld.so.preload", "/etc/ld.so.preload"));
}

static void describe_musl(struct arena *arena, const struct files *files, struct runtime *runtime,
                          const char *path)
{
    const char *prefix = path[0] == '/' ? path_directory(arena, path_directory(arena, path)) : "/";
    const char *file = path_join(
        arena, prefix, text_format(arena, "etc/ld-musl-%s.path", runtime->machine->musl_name));
    const char *folders = "/lib:/usr/local/lib:/usr/lib";
    struct bytes content;
    if (files_map(arena, files, file, &content) == 0) {
        folders = text_of_bytes(arena, content);
        runtime->default_path_file = file;
    }
    runtime->libc = LIBC_MUSL;
    runtime->default_path = text_words(arena, folders, ":\n");
}

const struct runtime *runtime_of(struct store *store, const struct files *files,
                                 struct image *interpreter, const char *path)
{
    if (interpreter->runtime)
        return interpreter->runtime;
    struct runtime *runtime =
        ARENA_NEW(store->arena, struct runtime, .machine = interpreter->elf->machine);
    if (elf_defines_version(interpreter->elf, "GLIBC_PRIVATE"))
        describe_glibc(store->arena, files, runtime, interpreter->content);
    else if (mentions(interpreter->content, "musl libc"))
        describe_musl(store->arena, files, runtime, path);
    // musl's traits depend on the path that it was reached by, and cost little to read again.
    if (runtime->libc != LIBC_MUSL)
        interpreter->runtime = runtime;
    return runtime;
}
