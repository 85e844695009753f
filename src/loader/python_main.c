#include "loader/python_main.h"

#include "base/path.h"

#include <errno.h>

struct python_command python_command_read(strings words)
{
    struct python_command command = {0};
    for (size_t at = 1; at < words.count && !command.mode; at++) {
        const char *word = words.items[at];
        if (word[0] != '-' || !word[1]) {
            command.mode = word[0] == '-' ? 0 : 's';
            command.subject = word;
            break;
        }
        at += text_equal(word, "--check-hash-based-pycs");
        for (const char *letter = word + 1; word[1] != '-' && *letter; letter++) {
            command.flags.ignores_environment |= *letter == 'E' || *letter == 'I';
            command.flags.skips_user_site |= *letter == 's' || *letter == 'I';
            command.flags.skips_own_folder |= *letter == 'P' || *letter == 'I';
            command.flags.skips_site |= *letter == 'S';
            if (!strchr("cmWX", *letter))
                continue;
            const char *value = letter[1]            ? letter + 1
                                : ++at < words.count ? words.items[at]
                                                     : NULL;
            if (value && strchr("cm", *letter))
                command = (struct python_command){command.flags, *letter, value,
                                                  strings_range(words, at + 1, words.count)};
            break;
        }
    }
    return command;
}

// The modules that are built into the interpreter have no file.
static bool is_built_in(struct python *python, const char *name)
{
    return name[0] == '_' ||
           text_among(name, "sys time builtins marshal posix gc errno itertools") ||
           python->natives->has_built_in(python, name) ||
           text_among(name,
                      "array atexit binascii cmath faulthandler fcntl grp math pwd pyexpat select "
                      "syslog unicodedata zlib");
}

static void note_gaps(struct python *python)
{
    struct arena *arena = python->arena;
    strings names = {0};
    vec_each (name, python->unfound)
        if (!is_built_in(python, *name))
            vec_push(arena, &names, *name);
    if (names.count)
        gaps_add(arena, &python->process->gaps,
                 text_format(arena, "the module%s %s", text_plural(names.count),
                             strings_phrase(arena, names, 5)),
                 python->path_is_uncertain
                     ? "not on the path that Python starts with, which the script changes"
                     : "not found as a file on Python's path");
    gaps_add(arena, &python->process->gaps, "later imports",
             "a package's conditional, computed and compiled imports are not followed");
}

// The working directory if there is no script.
static const char *folder_of_script(struct python *python, const char *script)
{
    const struct files *files = python->process->request.files;
    const char *real = script ? files_real_path(python->arena, files, script) : NULL;
    if (!real)
        return files_absolute(python->arena, files, "");
    return files_is_directory(files, real) ? real : path_directory(python->arena, real);
}

static void run_script(struct python *python, const char *path, const char *package_name)
{
    struct bytes source;
    int error = files_map(python->arena, python->process->request.files, path, &source);
    if (error == ENOENT || error == EACCES)
        vec_add(python->arena, &python->process->faults, FAULT_PROGRAM_MISSING, path,
                .detail = files_error_text(error));
    else if (error || bytes_start_with(source, "PK"))
        gaps_add(python->arena, &python->process->gaps, path, "it is not a source file");
    else
        python_run_source(python, source, path, package_name, true, (struct python_origin){0});
}

// `python -m mpi4py train.py` goes on to run the script.
static void run_hosted_script(struct python *python, struct python_command command)
{
    if (!text_matches(command.subject, "mpi4py mpi4py.run mpi4py.futures cProfile profile pdb "
                                       "torch.distributed.run torch.distributed.launch"))
        return;
    vec_each (word, command.arguments) {
        if (text_ends(*word, ".py") && **word != '-') {
            vec_insert(python->arena, &python->path, 0, folder_of_script(python, *word));
            run_script(python, *word, "");
            return;
        }
    }
}

static void run_main(struct python *python, struct python_command command)
{
    const char *package_name = "";
    if (command.mode == 'c') {
        python_run_source(python, text_bytes(command.subject), "<string>", "", true,
                          (struct python_origin){0});
    } else if (command.mode == 's') {
        bool is_folder = files_is_directory(python->process->request.files, command.subject);
        run_script(python,
                   is_folder ? path_join(python->arena, command.subject, "__main__.py")
                             : command.subject,
                   "");
    } else {
        const char *file = python_find_main(python, command.subject, &package_name);
        if (file)
            run_script(python, file, package_name);
        else
            vec_push(python->arena, &python->unfound, command.subject);
        python->process->is_unjudged |= !file;
        run_hosted_script(python, command);
    }
    python_run_deferred(python);
}

void python_run_command(struct python *python, struct python_command command,
                        struct python_installation installation, strings extra)
{
    struct arena *arena = python->arena;
    struct process *process = python->process;
    if (!command.mode || !installation.version) {
        gaps_add(arena, &process->gaps, "what Python goes on to import",
                 command.mode ? "its standard library was not found" : "no script is named");
        return;
    }
    if (!command.flags.skips_own_folder)
        vec_push(arena, &python->path,
                 folder_of_script(python, command.mode == 's' ? command.subject : NULL));
    if (command.flags.ignores_environment)
        extra.count = 0;
    vec_each (folder, extra) {
        vec_push(arena, &python->path, files_absolute(arena, process->request.files, *folder));
        if (strstr(*folder, "-packages"))
            vec_push(arena, &python->installed, vec_last(python->path));
    }
    vec_append(arena, &installation.library, installation.sites);
    vec_append(arena, &python->path, installation.library);
    vec_append(arena, &python->installed, installation.library);
    run_main(python, command);
    note_gaps(python);
}
