#include "fix/places.h"

#include "base/environment.h"
#include "base/path.h"
#include "system/glob.h"
#include "system/host.h"

// Where an installation keeps its libraries, below its prefix.
static const char library_folders[] =
    "lib64 lib lib/*-linux-gnu lib/release lib/intel64 targets/*/lib extras/CUPTI/lib64 "
    "lib/python3*/site-packages/nvidia/*/lib lib/python3*/site-packages/torch/lib "
    "lib/python3*/dist-packages/nvidia/*/lib";

static const char spack_prefixes[] = "opt/spack/*/* opt/spack/*/*/*";

static const char system_prefixes[] =
    "usr/local usr/local/cuda usr/local/cuda-* usr/local/* usr/lib/cuda opt/cuda opt/* opt/*/* "
    "opt/nvidia/hpc_sdk/*/*/cuda/* opt/nvidia/hpc_sdk/*/*/math_libs/* "
    "opt/nvidia/hpc_sdk/*/*/comm_libs/* opt/nvidia/hpc_sdk/*/*/compilers opt/intel/oneapi/*/* "
    "opt/*conda*/envs/* opt/spack/opt/spack/*/* opt/spack/opt/spack/*/*/* usr/lib64/openmpi* "
    "usr/lib64/mpich* usr/lib64/mvapich* usr/lib/*-linux-gnu/openmpi usr/lib/*-linux-gnu/mpich "
    "usr/mpi/*/* usr";

static const char home_prefixes[] = ".local .conda/envs/* *conda* *conda*/envs/* *forge* "
                                    "*forge*/envs/* *mamba*/envs/* spack/opt/spack/*/* "
                                    "spack/opt/spack/*/*/* opt/* .venv venv .";

struct finder {
    struct arena *arena;
    const struct files *files;
    double deadline;
    places found;
};

static strings matches_below(const struct finder *finder, const char *directory,
                             const char *patterns)
{
    strings all = {0}, list = text_words(finder->arena, patterns, " ");
    vec_each (pattern, list)
        if (host_clock() < finder->deadline)
            vec_append(finder->arena, &all,
                       glob_below(finder->arena, finder->files, directory, *pattern));
    return all;
}

static void add_folders(struct finder *finder, strings folders, const char *origin)
{
    vec_each (folder, folders)
        vec_add(finder->arena, &finder->found, *folder, origin);
}

static void add_prefix(struct finder *finder, const char *prefix, const char *origin)
{
    if (files_is_directory(finder->files, prefix))
        add_folders(finder, matches_below(finder, prefix, library_folders), origin);
}

static void add_prefixes(struct finder *finder, const char *directory, const char *patterns,
                         const char *origin)
{
    strings prefixes = matches_below(finder, directory, patterns);
    vec_each (prefix, prefixes)
        add_prefix(finder, path_normalise(finder->arena, *prefix), origin);
}

places places_beside(struct arena *arena, const struct files *files, const char *program)
{
    struct finder finder = {arena, files, host_clock() + 1, {0}};
    const char *real = files_real_path(arena, files, program);
    const char *folder = path_directory(arena, real ? real : files_absolute(arena, files, program));
    const char *parent = path_directory(arena, folder);
    const char *working = files_absolute(arena, files, "");
    add_folders(&finder, STRINGS(folder), "beside the program");
    add_folders(&finder, matches_below(&finder, folder, "lib* .libs * */lib */lib64"),
                "beside the program");
    add_folders(&finder, matches_below(&finder, parent, "lib lib64 libs lib/*-linux-gnu"),
                "beside the program");
    add_folders(&finder, STRINGS(working), "the working directory");
    add_folders(&finder, matches_below(&finder, working, "lib lib64 build build/lib"),
                "the working directory");
    return finder.found;
}

places places_within(struct arena *arena, const struct files *files, const char *folder)
{
    struct finder finder = {arena, files, host_clock() + 1, {0}};
    folder = path_normalise(arena, files_absolute(arena, files, folder));
    add_folders(&finder, STRINGS(folder), NULL);
    add_folders(&finder, matches_below(&finder, folder, "* */lib* */native*"), NULL);
    return finder.found;
}

static bool names_prefix(const char *name)
{
    return text_ends(name, "_HOME") || text_ends(name, "_ROOT") || text_ends(name, "_DIR") ||
           text_ends(name, "_PREFIX") || text_starts(name, "EBROOT") ||
           text_among(name, "CUDA_PATH MKLROOT VIRTUAL_ENV CMAKE_PREFIX_PATH");
}

strings places_variables(struct arena *arena, strings environment)
{
    strings chosen = {0};
    vec_each (assignment, environment) {
        const char *name = assignment_name(arena, *assignment);
        if (name && (text_among(name, "PATH LD_LIBRARY_PATH LIBRARY_PATH MODULEPATH HOME") ||
                     (names_prefix(name) && (*assignment)[strlen(name) + 1] == '/')))
            vec_push(arena, &chosen, *assignment);
    }
    return chosen;
}

// Module files are Tcl or Lua programs, but nearly all spell out their prefix somewhere.
static void add_module(struct finder *finder, const char *path, const char *name)
{
    enum { LARGEST_MODULE = 256 << 10 };
    struct arena *scratch = arena_create();
    struct bytes content;
    if (!files_map(scratch, finder->files, path, &content) && content.size < LARGEST_MODULE) {
        strings words = text_words(scratch, text_of_bytes(scratch, content), " \t\r\n\"'(),:{}=");
        const char *origin = text_format(finder->arena, "module %s", name);
        vec_each (word, words) {
            if ((*word)[0] != '/' || !strchr(*word + 1, '/'))
                continue;
            const char *folder = text_copy(finder->arena, *word);
            if (strstr(path_name(folder), "lib"))
                add_folders(finder, STRINGS(folder), origin);
            else
                add_prefix(finder, folder, origin);
        }
    }
    arena_destroy(scratch);
}

static void add_modules(struct finder *finder, const char *tree)
{
    strings paths = matches_below(finder, tree, "* */* */*/*");
    vec_each (path, paths) {
        const char *name = *path + strlen(tree);
        if (host_clock() < finder->deadline)
            add_module(finder, *path,
                       text_replace(finder->arena, name + (*name == '/'), ".lua", ""));
    }
}

static void add_variable(struct finder *finder, const char *name, const char *entry)
{
    const char *origin = text_format(finder->arena, "$%s", name);
    if (text_among(name, "LD_LIBRARY_PATH LIBRARY_PATH"))
        add_folders(finder, STRINGS(entry), origin);
    else if (text_equal(name, "SPACK_ROOT"))
        add_prefixes(finder, entry, spack_prefixes, origin);
    else if (names_prefix(name))
        add_prefix(finder, entry, origin);
}

static strings entries_of(const struct finder *finder, const char *list)
{
    strings all = text_words(finder->arena, list, ":"), absolute = {0};
    vec_each (entry, all)
        if (**entry == '/')
            vec_push(finder->arena, &absolute, path_normalise(finder->arena, *entry));
    return absolute;
}

places places_installed(struct arena *arena, const struct files *files, strings environment,
                        double deadline)
{
    struct finder finder = {arena, files, deadline, {0}};
    strings programs = {0}, homes = {0}, module_trees = {0};
    strings variables = places_variables(arena, environment);
    vec_each (assignment, variables) {
        const char *name = assignment_name(arena, *assignment);
        strings entries = entries_of(&finder, *assignment + strlen(name) + 1);
        strings *later = text_equal(name, "PATH")         ? &programs
                         : text_equal(name, "HOME")       ? &homes
                         : text_equal(name, "MODULEPATH") ? &module_trees
                                                          : NULL;
        vec_each (entry, entries) {
            if (later)
                strings_add_new(arena, later, *entry);
            else
                add_variable(&finder, name, *entry);
        }
    }
    vec_each (folder, programs)
        add_prefix(&finder, path_directory(arena, *folder), "beside a folder on PATH");
    add_prefixes(&finder, "/", system_prefixes, NULL);
    vec_each (home, homes)
        add_prefixes(&finder, *home, home_prefixes, NULL);
    vec_each (tree, module_trees)
        add_modules(&finder, *tree);
    return finder.found;
}
