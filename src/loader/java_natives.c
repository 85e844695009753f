#include "loader/java_natives.h"

#include "base/path.h"
#include "system/glob.h"

#include <ctype.h>
#include <elf.h>

enum { MOST_LOOSE_ENTRIES = 20000 };

const char *java_dotted(struct arena *arena, const char *class_name)
{
    return text_replace(arena, class_name, "/", ".");
}

bool java_is_native_library(const struct elf_file *file)
{
    return elf_exports(file, "JNI_OnLoad") || elf_exports_prefix(file, "Java_");
}

// Whether the words of a path inside a jar name another system or processor.
static bool is_foreign(struct arena *arena, const char *path, const struct elf_machine *machine)
{
    static const struct {
        const char *words;
        uint16_t machine;
    } platforms[] = {
        {"x86_64 x86-64 amd64 x64", EM_X86_64},
        {"aarch64 aarch_64 arm64 arm_64", EM_AARCH64},
        {"ppc64le ppc_64 ppc64", EM_PPC64},
        {"x86 i386 i686", EM_386},
        {"arm armhf armel armv6 armv7 ppc s390x riscv64 mips64 loongarch64 sparcv9", EM_NONE},
    };
    char *inner = text_copy(arena, strrchr(path, '!') ? strrchr(path, '!') : path_name(path));
    for (char *at = inner; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    if (text_matches(inner, "*android* *bsd* *sunos* *solaris* *dragonfly* *aix* *darwin* *macos*"))
        return true;
    for (size_t i = 0; i < COUNT_OF(platforms); i++) {
        strings words = text_words(arena, platforms[i].words, " ");
        vec_each (word, words)
            if (text_matches(inner, text_format(arena, "*[-_/.]%s[-_/.]*", *word)))
                return platforms[i].machine != machine->architecture.machine;
    }
    return false;
}

static bool names_platform(struct arena *arena, const char *path, const struct elf_machine *machine)
{
    struct elf_machine other = *machine;
    other.architecture.machine = EM_S390;
    return is_foreign(arena, path, &other);
}

static bool suits(struct arena *arena, const struct load_request *request, const char *path,
                  const struct elf_machine *machine)
{
    if (is_foreign(arena, path, machine))
        return false;
    // A file that is filed under this platform is checked, whatever it turns out to be.
    const struct image *image = store_image(request->store, request->files, path);
    if (image->error || image->elf->defect || image->elf->machine != machine)
        return image->error || image->elf->defect || names_platform(arena, path, machine);
    bool has_glibc =
        !store_image(request->store, request->files, machine->glibc_interpreter)->error;
    vec_each (need, image->elf->needs)
        if (text_starts(need->name, "libc.") && text_equal(need->name, "libc.so.6") != has_glibc)
            return false;
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion): archives nest only so deep
static strings list_members(struct arena *arena, const struct files *files, const char *root,
                            const char *patterns, gaps *unread)
{
    bool is_archive = strchr(root, '!');
    struct file_info info;
    int error = files_stat(files, root, &info);
    if (error)
        gaps_add(arena, unread, text_slice(arena, root, strlen(root) - 1), files_error_text(error));
    strings all =
        glob_walk(arena, files, root, text_format(arena, is_archive ? "%s *.jar" : "%s", patterns),
                  is_archive ? SIZE_MAX : MOST_LOOSE_ENTRIES);
    strings found = {0};
    vec_each (path, all) {
        if (text_ends(*path, ".jar"))
            vec_append(
                arena, &found,
                list_members(arena, files, text_format(arena, "%s!", *path), patterns, unread));
        else
            vec_push(arena, &found, *path);
    }
    return found;
}

strings java_list_natives(struct arena *arena, const struct load_request *request, const char *root,
                          const struct elf_machine *machine, strings *foreign, gaps *unread)
{
    strings all = list_members(arena, request->files, root,
                               "*.so *.so.[0-9]* *.dll *.dylib *.jnilib", unread),
            own = {0};
    vec_each (path, all) {
        bool is_own = strstr(path_name(*path), ".so") && suits(arena, request, *path, machine);
        vec_push(arena, is_own ? &own : foreign, *path);
        store_trim(request->store);
    }
    return own;
}

static strings bundled_folders(struct java *java)
{
    if (java->bundled_folders.count)
        return java->bundled_folders;
    struct map seen = {0};
    vec_each (path, java->bundled) {
        const char *folder = path_directory(java->arena, *path);
        if (map_mark(java->arena, &seen, folder))
            vec_push(java->arena, &java->bundled_folders, folder);
    }
    return java->bundled_folders;
}

struct opening java_open(struct java *java, const char *path, bool is_bundled)
{
    struct open_request request = {path, java->jvm, .prefers_package = true};
    if (is_bundled)
        request.package_folders = bundled_folders(java);
    return process_open(java->process, request);
}

void java_keep(struct java *java, struct opening opening, enum weight weight, const char *occasion)
{
    process_keep(java->process, opening, (struct fault){.weight = weight, .occasion = occasion});
    java->has_failed_load |= !opening.succeeds;
    if (opening.succeeds)
        vec_push(java->arena, &java->libraries, opening.object);
}

// RegisterNatives needs the method's name as a string, and something to call it from.
static bool may_register(struct arena *arena, const struct loaded *library,
                         const struct java_class *class, const char *name)
{
    const struct image *image = library->image;
    bool has_caller = elf_exports(image->elf, "JNI_OnLoad");
    vec_each (method, class->methods)
        has_caller |= method->is_native && text_matches(method->name, "register* init*") &&
                      elf_exports(image->elf, jni_symbol(arena, class->name, method, false));
    return has_caller && image_holds_string(image, image->content, name);
}

const struct loaded *java_library_for(const struct java *java, const struct java_class *class)
{
    const char *prefix = jni_prefix(java->arena, class->name);
    vec_each (library, java->libraries)
        if (elf_exports_prefix((*library)->image->elf, prefix))
            return *library;
    return NULL;
}

bool java_supplies(const struct java *java, struct java_native native)
{
    struct arena *arena = java->arena;
    const char *symbol = jni_symbol(arena, native.class->name, native.method, false);
    const char *overload = jni_symbol(arena, native.class->name, native.method, true);
    vec_each (library, java->libraries)
        if (elf_exports((*library)->image->elf, symbol))
            return true;
    // The JVM asks dlsym, which also looks in what the library needs.
    vec_each (library, java->libraries) {
        loaded_list closure = process_closure(java->process, *library);
        vec_each (object, closure)
            if ((*object)->image && (elf_exports((*object)->image->elf, symbol) ||
                                     elf_exports((*object)->image->elf, overload)))
                return true;
    }
    vec_each (library, java->libraries)
        if (may_register(arena, *library, native.class, native.method->name))
            return true;
    return false;
}

static struct fault *method_fault_for(struct java *java, const struct loaded *library,
                                      enum weight weight)
{
    vec_each (fault, java->process->faults)
        if (fault->kind == FAULT_METHOD_MISSING && fault->path == library->path &&
            fault->weight == weight)
            return fault;
    return vec_add(java->arena, &java->process->faults, FAULT_METHOD_MISSING,
                   path_name(library->path), java->process->program->path, library->path,
                   route_phrase(java->arena, library->route, library->route_owner),
                   .weight = weight, .is_opened = true);
}

void java_check_method(struct java *java, const struct loaded *library, struct java_native native)
{
    static const enum weight weights[] = {WEIGHT_FATAL, WEIGHT_RISK, WEIGHT_REMARK, WEIGHT_REMARK};
    struct arena *arena = java->arena;
    const char *symbol = jni_symbol(arena, native.class->name, native.method, false);
    if (java_supplies(java, native))
        return;
    struct fault *fault = method_fault_for(java, library, weights[native.certainty]);
    vec_add(
        arena, &fault->symbols, text_copy(arena, symbol), NULL,
        text_format(arena, "%s.%s", java_dotted(arena, native.class->name), native.method->name));
    if (fault->symbols.count == 1 && native.certainty == JAVA_UNREACHED)
        vec_push(arena, &fault->remarks, "no call to that was found in the program");
    if (fault->symbols.count == 1 &&
        elf_exports_prefix(library->image->elf,
                           text_format(arena, "_Z%zu%s", strlen(symbol), symbol)))
        vec_push(arena, &fault->remarks,
                 "the library has it as a C++ function: it lacks extern \"C\"");
}

// Only a class that some library has symbols for is read.
static void check_class_file(struct java *java, const char *path)
{
    struct arena *scratch = arena_create();
    const char *inner = strrchr(path, '!') + 2, *nested = strstr(inner, "-INF/classes/");
    const char *name = nested ? nested + strlen("-INF/classes/") : inner;
    const struct java_class named = {text_slice(scratch, name, strlen(name) - strlen(".class"))};
    struct java lookup = *java;
    lookup.arena = scratch;
    const struct loaded *library = java_library_for(&lookup, &named);
    struct bytes content;
    int error = library ? files_map(scratch, java->process->request.files, path, &content) : 0;
    const struct java_class *class = library && !error ? class_file_read(scratch, content) : &named;
    if (error || class->defect)
        gaps_add(java->arena, &java->process->gaps, path,
                 error ? files_error_text(error) : class->defect);
    vec_each (method, class->methods)
        if (method->is_native && !class->defect)
            java_check_method(java, library, (struct java_native){class, method, JAVA_CONDITIONAL});
    arena_destroy(scratch);
}

void java_follow_jar(struct process *process, struct loaded *jvm, const char *root, strings natives)
{
    struct arena *arena = process->arena;
    struct java java = {process, arena, jvm, .bundled = natives};
    bool has_jni = false;
    // JNI libraries first. The others are there for their sake, and some may be optional.
    for (int pass = 0; pass < 2; pass++) {
        vec_each (path, natives) {
            const struct elf_file *file =
                store_image(process->request.store, process->request.files, *path)->elf;
            if ((!file || file->defect || java_is_native_library(file)) == pass)
                continue;
            has_jni |= !pass;
            java_keep(&java, java_open(&java, *path, true),
                      pass && has_jni ? WEIGHT_REMARK : WEIGHT_FATAL, NULL);
            store_trim(process->request.store);
        }
    }
    strings classes = java.libraries.count ? list_members(arena, process->request.files, root,
                                                          "*.class", &process->gaps)
                                           : (strings){0};
    vec_each (path, classes)
        check_class_file(&java, *path);
}
