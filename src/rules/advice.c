// What to do about a loading fault, where no check can be made.
#include "base/path.h"
#include "base/shell.h"
#include "rules/cause.h"

static const struct copy *any_copy(const struct fault *fault, enum copy_relation relation)
{
    vec_each (copy, fault->copies)
        if (copy->relation == relation)
            return copy;
    return NULL;
}

// "-lm" for libm.so.6.
static const char *link_option(struct arena *arena, const char *path)
{
    const char *name = path_name(path), *stem = text_after(name, "lib"), *end = strstr(name, ".so");
    return shell_quote(arena,
                       stem && end ? text_format(arena, "-l%.*s", (int)(end - stem), stem) : path);
}

static const char *advise_on_symbols(struct arena *arena, const struct cause *cause)
{
    const struct fault *fault = cause->faults.items[0];
    const struct copy *copy = any_copy(fault, COPY_PROVIDER);
    const char *provider = copy ? path_name(copy->path) : fault->name ? NULL : fault->provider;
    if (!fault->needed_by)
        return NULL;
    if (provider && strstr(fault->needed_by, "!/"))
        return text_format(arena, "relink %s with %s, or use another release of its archive",
                           path_name(fault->needed_by), link_option(arena, provider));
    if (provider)
        return text_format(arena, "relink %s with %s, or run: patchelf --add-needed %s %s",
                           fault->needed_by, link_option(arena, provider),
                           shell_quote(arena, provider), shell_quote(arena, fault->needed_by));
    if (cause->remedy || fault->weight == WEIGHT_REMARK)
        return NULL;
    return text_format(arena,
                       "rebuild %s against the libraries that are installed here, or install "
                       "the releases that it was built against",
                       fault->needed_by);
}

static const char *advise_on_version(struct arena *arena, const struct fault *fault)
{
    const bool is_of_glibc =
        fault->versions.count && text_starts(fault->versions.items[0], "GLIBC_");
    if (is_of_glibc && fault->needed_by && strstr(fault->needed_by, "singularity.d/libs/"))
        return text_format(
            arena,
            "--nv has bound the host's %s into an image that is too old for it: use an image with "
            "a glibc as new as the host's, or take it out of nvliblist.conf",
            path_name(fault->needed_by));
    if (is_of_glibc)
        return text_format(arena,
                           "rebuild %s on this system or an older one, or run it in a "
                           "container; glibc cannot be swapped through a variable",
                           fault->needed_by);
    return text_format(arena, "install a newer %s, or rebuild %s against this one", fault->name,
                       fault->needed_by);
}

static const char *advise_on_missing(struct arena *arena, const struct cause *cause)
{
    const struct fault *fault = cause->faults.items[0];
    const char *names = strings_phrase(arena, cause_names(arena, cause), 4);
    const struct copy *near = any_copy(fault, COPY_OTHER_VERSION);
    const struct copy *unreachable = fault_good_copy(fault, COPY_SAME_NAME);
    if (fault->weight == WEIGHT_REMARK)
        return NULL;
    vec_each (copy, fault->copies)
        if (copy->misfit && text_starts(copy->misfit, "it needs Linux"))
            return strstr(copy->misfit, "LD_ASSUME_KERNEL")
                       ? "unset LD_ASSUME_KERNEL"
                       : text_format(arena, "use a build of %s for this host's kernel", names);
    if (fault->search_option && unreachable)
        return text_format(arena, "add %s to %s, where that is written",
                           path_directory(arena, unreachable->path), fault->search_option);
    if (fault->is_opened)
        return text_format(arena, "put %s, of the right version, where it is searched for", names);
    if (unreachable)
        return text_format(arena, "relink %s with -Wl,-rpath,%s", fault->needed_by,
                           shell_quote(arena, path_directory(arena, unreachable->path)));
    if (near)
        return text_format(arena, "install the release that has %s, or rebuild %s against %s",
                           names, fault->needed_by, near->soname ? near->soname : near->path);
    return text_format(arena, "install %s, or load the module that provides it", names);
}

const char *cause_usual_advice(struct arena *arena, const struct cause *cause)
{
    const struct fault *fault = cause->faults.items[0];
    switch (fault->kind) {
    case FAULT_PROGRAM_MISSING:
        return "correct the name, or put the program at that path on every host";
    case FAULT_PROGRAM_FORBIDDEN:
    case FAULT_PROGRAM_INVALID:
        return fault->is_opened ? "give the jar with -cp, and name the main class"
                                : "name an executable program, or a script that has a #! line";
    case FAULT_WRAPPER_REFUSES:
        return "change the wrapper's options to ones that this host allows";
    case FAULT_INTERPRETER_MISSING:
        return text_format(arena, "install %s, or remake %s for this system", fault->name,
                           fault->needed_by);
    case FAULT_WRONG_ARCHITECTURE:
        if (fault->is_opened && fault->name && strstr(fault->name, ".cpython-") && !fault->found_by)
            return "reinstall the package with this Python, or use the Python that it was built "
                   "for";
        return fault->needed_by
                   ? text_format(arena, "install or build %s for this architecture", fault->name)
                   : "rebuild it for this host; to judge it for another, give that one's root with "
                     "--root";
    case FAULT_LIBRARY_MISSING:
        return advise_on_missing(arena, cause);
    case FAULT_LIBRARY_INVALID:
        if (fault->detail && strstr(fault->detail, "smaller pages"))
            return text_format(arena, "relink %s with -z max-page-size=65536", fault->path);
        if (fault->detail && strstr(fault->detail, "static TLS"))
            return text_format(arena,
                               "load it at start-up, with LD_PRELOAD=%s, or rebuild it without "
                               "-ftls-model=initial-exec",
                               shell_quote(arena, fault->path));
        return text_format(
            arena,
            text_equal(fault->detail, FAULT_DETAIL_STACK)
                ? "relink %s with -z noexecstack, or set GLIBC_TUNABLES=glibc.rtld.execstack=2"
                : "reinstall or remove %s",
            fault->path);
    case FAULT_METHOD_MISSING:
        return "use a jar and a native library from the same release";
    case FAULT_BUNDLE_HIDDEN:
        return text_format(arena, "take %s out of LD_LIBRARY_PATH",
                           path_directory(arena, fault->path));
    case FAULT_STALE_COPY:
        return text_format(arena, "remove %s, or give the JVM another -Djava.io.tmpdir",
                           fault->path);
    case FAULT_VERSION_MISSING:
        return advise_on_version(arena, fault);
    case FAULT_PRELOAD_IGNORED:
        return text_format(arena, "correct %s in %s, or take it out", fault->name, fault->found_by);
    default:
        return cuda_advice(arena, fault);
    }
}

void cause_advise(struct arena *arena, const struct cause *cause, fixes *list)
{
    if (cause->sighting->loading->windows_machine) {
        windows_advise(arena, cause, list);
        return;
    }
    const char *text = cause->faults.items[0]->kind == FAULT_SYMBOL_UNDEFINED
                           ? advise_on_symbols(arena, cause)
                       : cause->remedy ? NULL
                                       : cause_usual_advice(arena, cause);
    if (text)
        vec_add(arena, list, text, .confidence = CONFIDENCE_SUGGESTED);
}
