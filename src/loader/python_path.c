#include "loader/python_path.h"

#include "base/environment.h"
#include "base/path.h"
#include "system/glob.h"

struct locator {
    struct arena *arena;
    const struct files *files;
    struct python_installation found;
};

static const char *setting_in(struct arena *arena, strings lines, const char *key)
{
    vec_each (line, lines) {
        size_t length = strcspn(*line, "=");
        if ((*line)[length] && !strcasecmp(text_trim(arena, text_slice(arena, *line, length)), key))
            return text_trim(arena, *line + length + 1);
    }
    return NULL;
}

// Looks upward from the folder of the interpreter for the standard library, as Python does.
static const char *find_prefix(struct locator *locator, const char *folder, const char *name)
{
    struct arena *arena = locator->arena;
    const char *pattern = text_format(arena, "lib*/%s/os.py",
                                      text_matches(name, "python[23].[0-9]*") ? name : "python3.*");
    for (int level = 0; level < 2; level++, folder = path_directory(arena, folder)) {
        strings marks = glob_below(arena, locator->files, folder, pattern);
        if (!marks.count)
            continue;
        const char *library = path_directory(arena, marks.items[0]);
        locator->found.version = path_name(library) + strlen("python");
        vec_append(arena, &locator->found.library,
                   STRINGS(library, path_join(arena, library, "lib-dynload")));
        return folder;
    }
    return NULL;
}

static void add_site(struct locator *locator, const char *site)
{
    struct arena *arena = locator->arena;
    strings_add_new(arena, &locator->found.sites, site);
    strings extras = glob_below(arena, locator->files, site, "*.pth");
    strings_sort(extras);
    vec_each (extra, extras) {
        strings lines = files_head_lines(arena, locator->files, *extra);
        vec_each (line, lines) {
            const char *folder = path_join(arena, site, text_trim(arena, *line));
            if (**line != '#' && files_is_directory(locator->files, folder))
                strings_add_new(arena, &locator->found.sites, folder);
        }
    }
}

static void add_sites(struct locator *locator, const char *prefix)
{
    static const char *const patterns[] = {
        "lib64/python%s/site-packages", "lib/python%s/site-packages",
        "local/lib/python%s/dist-packages", "lib/python3/dist-packages"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        const char *site =
            path_join(locator->arena, prefix,
                      text_replace(locator->arena, patterns[i], "%s", locator->found.version));
        // A virtual environment's lib64 is a link to its lib.
        const char *real = files_real_path(locator->arena, locator->files, site);
        if (real)
            add_site(locator, real);
    }
}

struct python_installation python_locate(struct arena *arena, const struct files *files,
                                         strings environment, const char *program,
                                         struct python_flags flags)
{
    struct locator locator = {arena, files};
    const char *called = path_normalise(arena, files_absolute(arena, files, program));
    const char *real = files_real_path(arena, files, program);
    const char *venv = path_directory(arena, path_directory(arena, called));
    bool is_virtual = glob_below(arena, files, venv, "pyvenv.cfg").count;
    strings settings = files_head_lines(arena, files, path_join(arena, venv, "pyvenv.cfg"));
    real = real ? real : called;
    // A copied interpreter has no version in its name, but the environment's folder has.
    strings own = is_virtual ? glob_below(arena, files, venv, "lib/python3.*") : (strings){0};
    const char *name = path_name(own.count == 1 ? own.items[0] : real);
    const char *const starts[] = {
        flags.ignores_environment ? NULL : environment_get(environment, "PYTHONHOME"),
        path_directory(arena, real), setting_in(arena, settings, "home")};
    const char *prefix = NULL;
    for (size_t i = 0; i < COUNT_OF(starts) && !prefix; i++)
        if (starts[i] && *starts[i])
            prefix = find_prefix(&locator, starts[i], name);
    if (!prefix || flags.skips_site)
        return locator.found;

    if (is_virtual)
        add_sites(&locator, venv);
    const char *shares = setting_in(arena, settings, "include-system-site-packages");
    if (shares && strcasecmp(shares, "true") != 0)
        return locator.found;
    const char *user = environment_get(environment, "PYTHONUSERBASE"),
               *login = environment_get(environment, "HOME");
    if (!flags.skips_user_site && !environment_get(environment, "PYTHONNOUSERSITE") &&
        (user || login))
        add_sites(&locator, user ? user : path_join(arena, login, ".local"));
    add_sites(&locator, prefix);
    return locator.found;
}

const char *python_site_of(struct arena *arena, const char *path)
{
    for (; strchr(path, '/') && path[1]; path = path_directory(arena, path))
        if (text_matches(path_name(path), "site-packages dist-packages *.whl!"))
            return path;
    return NULL;
}
