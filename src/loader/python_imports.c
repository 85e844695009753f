#include "loader/python_imports.h"

#include "base/path.h"

#include <ctype.h>

enum { DEEPEST_IMPORT = 400, LARGEST_SOURCE = 16 << 20 };

struct module {
    strings folders; // where its submodules are
    const char *source;
    strings extensions;      // more than one where the package picks between variants
    const char *other_build; // an extension for another version of Python
    bool is_found;
};

// The folder's entries whose names, up to any dot, are `stem`.
static directory_entries entries_named(struct python *python, const char *folder, const char *stem)
{
    struct arena *arena = python->arena;
    struct map **by_stem = (struct map **)map_slot(arena, &python->listings, folder);
    if (!*by_stem) {
        directory_entries all;
        files_list(arena, python->process->request.files, folder, &all);
        *by_stem = arena_alloc(arena, sizeof **by_stem);
        vec_each (entry, all) {
            directory_entries **named = (directory_entries **)map_slot_bytes(
                arena, *by_stem, entry->name, strcspn(entry->name, "."));
            if (!*named)
                *named = arena_alloc(arena, sizeof **named);
            vec_push(arena, *named, *entry);
        }
    }
    const directory_entries *named = map_get(*by_stem, stem);
    return named ? *named : (directory_entries){0};
}

// Whether the interpreter accepts an extension whose name ends in `suffix`.
static bool accepts_suffix(const struct python *python, const char *suffix)
{
    const char *rest = text_after(suffix, python->tag);
    return text_equal(suffix, python->natives->suffix) || text_equal(suffix, ".abi3.so") ||
           (rest &&
            (!isdigit((unsigned char)*rest) || text_equal(python->tag, python->natives->tag_mark)));
}

static void match_file(struct python *python, const char *folder, const char *file,
                       const char *suffix, struct module *module, strings *variants)
{
    if (!text_ends(suffix, python->natives->suffix) && !text_equal(suffix, ".py"))
        return;
    const char *path = path_join(python->arena, folder, file),
               *tag = strstr(suffix, python->natives->tag_mark);
    if (text_equal(suffix, ".py"))
        module->source = path;
    else if (accepts_suffix(python, suffix) && !module->extensions.count)
        vec_push(python->arena, &module->extensions, path);
    else if (tag && accepts_suffix(python, tag))
        vec_push(python->arena, variants, path);
    else if (tag)
        module->other_build = path;
}

// Returns whether `folder` has a subfolder of that name.
static bool match_files(struct python *python, const char *folder, const char *name,
                        struct module *module)
{
    directory_entries entries = entries_named(python, folder, name);
    strings variants = {0};
    bool has_folder = false;
    vec_each (entry, entries) {
        const char *suffix = entry->name + strlen(name);
        if (*suffix)
            match_file(python, folder, entry->name, suffix, module, &variants);
        has_folder |= !*suffix && (entry->is_directory || entry->is_link);
    }
    if (!module->extensions.count && !module->source)
        module->extensions = variants;
    module->is_found = module->extensions.count || module->source;
    return has_folder;
}

static struct module find_module(struct python *python, strings folders, const char *name)
{
    struct module unfound = {0};
    vec_each (folder, folders) {
        struct module file = {0}, package = {0};
        if (match_files(python, *folder, name, &file)) {
            const char *inner = path_join(python->arena, *folder, name);
            match_files(python, inner, "__init__", &package);
            vec_push(python->arena, package.is_found ? &package.folders : &unfound.folders, inner);
        }
        if (package.is_found || file.is_found)
            return package.is_found ? package : file;
        if (file.other_build)
            unfound.other_build = file.other_build;
    }
    unfound.is_found = unfound.folders.count; // a namespace package
    return unfound;
}

struct python_package *python_package_of(struct python *python, const char *module_name)
{
    if (!module_name || !*module_name)
        return &python->script;
    const char *top = text_slice(python->arena, module_name, strcspn(module_name, "."));
    struct python_package **slot =
        (struct python_package **)map_slot(python->arena, &python->packages, top);
    if (!*slot) {
        const struct module *module = map_get(&python->modules, top);
        *slot =
            ARENA_NEW(python->arena, struct python_package,
                      .folder = module && module->folders.count ? module->folders.items[0] : NULL);
    }
    return *slot;
}

static void report_other_build(struct python *python, const char *name, const char *path,
                               struct python_origin origin)
{
    struct arena *arena = python->arena;
    struct fault *fault = vec_add(
        arena, &python->process->faults, FAULT_WRONG_ARCHITECTURE, path_name(path),
        python->process->program->path, path,
        .detail = text_format(arena, "it is for another version of Python; this one takes %s",
                              python->tag + 1),
        .weight = origin.weight, .source = origin.file, .line = origin.line, .is_opened = true);
    fault->occasion = text_format(arena, "import %s", name);
}

static const char *parent_of(struct arena *arena, const char *name)
{
    const char *dot = strrchr(name, '.');
    return text_slice(arena, name, dot ? (size_t)(dot - name) : 0);
}

// NOLINTBEGIN(misc-no-recursion): bounded by DEEPEST_IMPORT
static void run_file(struct python *python, const char *file, const char *package_name,
                     struct python_origin origin)
{
    struct arena *scratch = arena_create();
    struct bytes source;
    if (!files_map(scratch, python->process->request.files, file, &source))
        python_run_source(python, source, file, package_name, false, origin);
    arena_destroy(scratch);
}

static const struct module *import(struct python *python, const char *name, bool may_be_attribute,
                                   struct python_origin origin)
{
    struct arena *arena = python->arena;
    struct module *module = map_get(&python->modules, name);
    if (module || !*name)
        return module;
    if (python->depth > DEEPEST_IMPORT) {
        gaps_add(arena, &python->process->gaps, "some imports", "they lie more than 400 deep");
        return NULL;
    }
    const char *parent_name = parent_of(arena, name);
    python->depth++;
    const struct module *parent = import(python, parent_name, false, origin);
    // The parent may have imported it meanwhile.
    if (!(module = map_get(&python->modules, name)) && (parent || !*parent_name)) {
        struct module found = find_module(python, parent ? parent->folders : python->path,
                                          name + strlen(parent_name) + (parent != NULL));
        name = text_copy(arena, name);
        module = *map_slot(arena, &python->modules, name) = arena_copy(arena, &found, sizeof found);
        if (module->extensions.count)
            python->natives->open_extension(python, name, module->extensions, origin);
        else if (module->source)
            run_file(python, module->source, module->folders.count ? name : parent_name, origin);
        else if (module->other_build && !module->is_found)
            report_other_build(python, name, module->other_build, origin);
        else if (!module->is_found && !may_be_attribute && !parent && origin.is_users &&
                 origin.weight != WEIGHT_REMARK)
            vec_push(arena, &python->unfound, name);
    }
    python->depth--;
    return module;
}

void python_import(struct python *python, const char *name, struct python_origin origin)
{
    import(python, name, false, origin);
}

static void run_statement(struct python *python, const struct python_statement *statement,
                          const char *package_name, struct python_origin origin)
{
    struct arena *arena = python->arena;
    if (statement->library) {
        python->natives->open_library(python, statement, origin);
        return;
    }
    size_t dots = strspn(statement->module, ".");
    const char *name = statement->module + dots;
    for (size_t level = 1; level < dots; level++)
        package_name = parent_of(arena, package_name);
    if (dots)
        name =
            *name && *package_name ? text_format(arena, "%s.%s", package_name, name) : package_name;
    const struct module *module = import(python, name, false, origin);
    for (size_t i = 0; module && module->folders.count && i < statement->names.count; i++)
        import(python, text_format(arena, "%s.%s", name, statement->names.items[i]), true, origin);
}

static bool is_installed(const struct python *python, const char *file)
{
    vec_each (folder, python->installed)
        if (path_below(file, *folder))
            return true;
    return false;
}

// A package may keep its core behind a condition. Its other conditional imports are options.
static void defer_own_import(struct python *python, struct python_statement statement,
                             const char *package_name, struct python_origin origin)
{
    size_t top = strcspn(package_name, ".");
    if (*statement.module != '.' && (strcspn(statement.module, ".") != top ||
                                     strncmp(statement.module, package_name, top) != 0))
        return;
    statement.module = text_copy(python->arena, statement.module);
    statement.names =
        text_words(python->arena, strings_join(python->arena, statement.names, " "), " ");
    vec_add(python->arena, &python->deferred, statement, package_name, origin);
}

void python_run_source(struct python *python, struct bytes content, const char *file,
                       const char *package_name, bool is_main, struct python_origin origin)
{
    if (content.size > LARGEST_SOURCE) {
        gaps_add(python->arena, &python->process->gaps, file, "it is larger than 16 MiB");
        python->process->is_unjudged |= is_main;
        return;
    }
    bool is_users = !is_installed(python, file);
    struct arena *scratch = arena_create();
    struct python_source source =
        python_source_read(is_users ? python->arena : scratch, content, is_main);
    struct python_package *package =
        is_users ? &python->script : python_package_of(python, package_name);
    if (is_users && *package_name && source.loads_libraries)
        package = python_package_of(python, package_name);
    package->loads_libraries |= source.loads_libraries;
    package->sets_open_flags |= source.sets_open_flags;
    python->path_is_uncertain |= is_users && source.changes_path;
    python->natives->prepare(python, package, &source, content);
    vec_each (statement, source.statements) {
        // A fault is shown at the last line of the user's own code on the way to it.
        if (is_users || !origin.file)
            origin = (struct python_origin){file, statement->line, origin.weight};
        origin.is_users = is_users;
        if (statement->reach == PYTHON_ALWAYS ||
            (statement->library && statement->reach != PYTHON_NEVER))
            run_statement(python, statement, package_name, origin);
        else if (statement->reach != PYTHON_NEVER && is_users)
            vec_add(python->arena, &python->deferred, *statement, package_name, origin);
        else if (statement->reach == PYTHON_MAYBE && package->folder && !package->has_core)
            defer_own_import(python, *statement, package_name, origin);
    }
    arena_destroy(scratch);
}
// NOLINTEND(misc-no-recursion)

void python_run_deferred(struct python *python)
{
    for (enum weight weight = WEIGHT_RISK; weight <= WEIGHT_REMARK; weight++) {
        for (size_t at = 0; at < python->deferred.count; at++) {
            struct python_deferred item = python->deferred.items[at];
            bool is_optional =
                item.statement.reach == PYTHON_OPTIONAL || item.origin.weight == WEIGHT_REMARK;
            item.origin.weight = is_optional ? WEIGHT_REMARK : WEIGHT_RISK;
            if (item.origin.weight == weight &&
                (item.origin.is_users || !python_package_of(python, item.package_name)->has_core))
                run_statement(python, &item.statement, item.package_name, item.origin);
        }
    }
}

const char *python_find_main(struct python *python, const char *name, const char **package_name)
{
    const struct python_origin origin = {0};
    for (int round = 0; round < 2; round++) {
        *package_name = parent_of(python->arena, name);
        const struct module *parent = import(python, *package_name, false, origin);
        struct module module = find_module(python, parent ? parent->folders : python->path,
                                           name + strlen(*package_name) + (parent != NULL));
        if (!module.folders.count)
            return module.source;
        name = text_format(python->arena, "%s.__main__", name);
    }
    return NULL;
}
