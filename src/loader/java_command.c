#include "loader/java_command.h"

#include "base/environment.h"
#include "base/path.h"
#include "loader/java_arguments.h"
#include "system/glob.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

enum { MOST_ROOTS = 4096 };

static const char valued_options[] =
    "--add-modules --limit-modules --add-exports --add-opens --add-reads --patch-module "
    "--upgrade-module-path --enable-native-access --source --describe-module -d";

struct reader {
    struct process *process;
    struct arena *arena;
    const struct files *files;
    struct java_command command;
    const char *class_path, *module_path, *jar, *main;
    bool takes_jar;
    struct map seen;
};

static void note_gap(const struct reader *reader, const char *what, const char *why)
{
    gaps_add(reader->arena, &reader->process->gaps, what, why);
}

static void note_unreadable(const struct reader *reader, const char *path, int error)
{
    vec_add(reader->arena, &reader->process->faults,
            error == ENOENT ? FAULT_PROGRAM_MISSING : FAULT_LIBRARY_INVALID, path,
            .path = error == ENOENT ? NULL : path, .detail = files_error_text(error));
}

static strings read_paths(const struct reader *reader, const char *list)
{
    struct process *process = reader->process;
    return process->read_paths ? process->read_paths(process, list)
                               : text_fields(reader->arena, list, ":");
}

static const char *read_path(const struct reader *reader, const char *word)
{
    strings paths = reader->process->read_paths ? read_paths(reader, word) : (strings){0};
    return paths.count == 1 ? paths.items[0] : word;
}

static strings read_argument_file(const struct reader *reader, const char *path)
{
    struct bytes content;
    int error = files_map(reader->arena, reader->files, path, &content);
    if (error)
        note_unreadable(reader, path, error);
    return java_split_file(reader->arena, content);
}

static void read_property(struct reader *reader, const char *word)
{
    const char *value;
    if ((value = text_after(word, "-Djava.library.path=")))
        reader->command.library_path = value;
    else if ((value = text_after(word, "-Djava.io.tmpdir=")))
        reader->command.temporary_folder = value;
    else if (text_starts(word, "-agentpath:") || text_starts(word, "-agentlib:"))
        vec_push(reader->arena, &reader->command.agents,
                 text_slice(reader->arena, word, strcspn(word, "=")));
    else if ((value = text_after(word, "-Djava.class.path=")) ||
             (value = text_after(word, "--class-path=")))
        reader->class_path = value;
    else if ((value = text_after(word, "--module-path=")))
        reader->module_path = value;
    else if ((value = text_after(word, "--module=")))
        reader->main = strchr(value, '/') ? strchr(value, '/') + 1 : "";
}

static void read_words(struct reader *reader, strings words)
{
    words = vec_clone(reader->arena, words);
    size_t expanded_until = 0; // an argument file cannot name another
    for (size_t at = 0; at < words.count && !reader->main && !reader->jar; at++) {
        const char *word = words.items[at], *next = at + 1 < words.count ? words.items[at + 1] : "";
        if (word[0] == '@' && word[1] != '@' && at >= expanded_until) {
            strings rest = strings_range(words, at + 1, words.count);
            words = read_argument_file(reader, read_path(reader, word + 1));
            expanded_until = words.count;
            vec_append(reader->arena, &words, rest);
            at = SIZE_MAX;
        } else if (text_among(word, "-cp -classpath --class-path -p --module-path")) {
            *(text_among(word, "-p --module-path") ? &reader->module_path : &reader->class_path) =
                next;
            at++;
        } else if (text_among(word, "-m --module")) {
            reader->main = strchr(next, '/') ? strchr(next, '/') + 1 : "";
        } else if (text_among(word, valued_options)) {
            at++;
        } else if (word[0] == '-') {
            reader->takes_jar |= text_equal(word, "-jar");
            read_property(reader, word);
        } else {
            *(reader->takes_jar ? &reader->jar : &reader->main) = word;
        }
    }
}

static void read_variable(struct reader *reader, const char *name)
{
    const char *value = environment_get(reader->process->request.environment, name);
    strings words = java_split_variable(reader->arena, value ? value : "");
    if (text_equal(name, "JDK_JAVA_OPTIONS"))
        read_words(reader, words);
    else
        vec_each (word, words)
            read_property(reader, *word);
}

static const char *manifest_value(const struct reader *reader, const char *root, const char *key)
{
    struct arena *arena = reader->arena;
    strings lines =
        files_head_lines(arena, reader->files, path_join(arena, root, "META-INF/MANIFEST.MF"));
    text_buffer value = {0};
    vec_each (line, lines) {
        const char *rest = value.items                             ? text_after(*line, " ")
                           : !strncasecmp(*line, key, strlen(key)) ? *line + strlen(key)
                                                                   : NULL;
        if (rest)
            text_put(arena, &value, rest, strlen(rest));
        else if (value.items)
            break;
    }
    return value.items ? text_trim(arena, value.items) : NULL;
}

static const char *url_decode(struct arena *arena, const char *url)
{
    text_buffer path = {0};
    for (const char *at = url; *at; at++) {
        char byte = *at;
        if (byte == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
            byte = (char)strtol(text_slice(arena, at + 1, 2), NULL, 16);
            at += 2;
        }
        text_put(arena, &path, &byte, 1);
    }
    return text_finish(path);
}

// NOLINTNEXTLINE(misc-no-recursion): each root is added once
static void add_root(struct reader *reader, const char *path)
{
    struct arena *arena = reader->arena;
    struct file_info info;
    if (reader->command.roots.count >= MOST_ROOTS) {
        gaps_add(arena, &reader->process->gaps, "the rest of the class path",
                 "it has more than 4,096 entries");
        return;
    }
    if (files_stat(reader->files, path, &info) ||
        !map_mark(arena, &reader->seen,
                  path_normalise(arena, files_absolute(arena, reader->files, path))))
        return;
    const char *root = info.type == FILE_DIRECTORY ? path : text_format(arena, "%s!", path);
    int error = files_stat(reader->files, root, &info);
    if (error) {
        // The JVM passes over a bad jar on the class path, but not the one that it is to run.
        note_unreadable(reader, path, error);
        vec_last(reader->process->faults).weight = path == reader->jar ? WEIGHT_FATAL : WEIGHT_RISK;
        return;
    }
    vec_push(arena, &reader->command.roots, root);
    if (root == path)
        return;
    strings more = text_words(arena, manifest_value(reader, root, "Class-Path:"), " ");
    const char *real = more.count ? files_real_path(arena, reader->files, path) : NULL;
    const char *home = path_directory(arena, real ? real : path);
    vec_each (url, more) {
        const char *name = text_starts(*url, "file:") ? *url + strlen("file:") : *url;
        add_root(reader, path_join(arena, home, url_decode(arena, name)));
    }
    // Spring Boot and web archives keep their class path inside themselves.
    strings inner = glob_below(arena, reader->files, root, "*-INF/classes");
    vec_append(arena, &inner, glob_below(arena, reader->files, root, "*-INF/lib/*.jar"));
    vec_each (entry, inner)
        add_root(reader, *entry);
}

static void add_entries(struct reader *reader, const char *list, bool folders_hold_jars)
{
    struct arena *arena = reader->arena;
    strings entries = read_paths(reader, list);
    vec_each (entry, entries) {
        bool is_wildcard = text_equal(path_name(*entry), "*");
        const char *path = is_wildcard ? path_directory(arena, *entry) : **entry ? *entry : ".";
        strings jars = is_wildcard || folders_hold_jars
                           ? glob_below(arena, reader->files, path, "*.[jJ][aA][rR]")
                           : (strings){0};
        strings_sort(jars);
        vec_each (jar, jars)
            add_root(reader, *jar);
        if (!is_wildcard)
            add_root(reader, path);
    }
}

struct java_command java_command_read(struct process *process, strings words,
                                      bool is_under_open_mpi)
{
    struct arena *arena = process->arena;
    struct reader reader = {process, arena, process->request.files};
    reader.class_path = environment_get(process->request.environment, "CLASSPATH");
    read_variable(&reader, "JAVA_TOOL_OPTIONS");
    read_variable(&reader, "JDK_JAVA_OPTIONS");
    static const char launchers_path[] = "";
    if (is_under_open_mpi)
        reader.command.library_path = launchers_path;
    read_words(&reader, strings_range(words, 1, words.count));
    read_variable(&reader, "_JAVA_OPTIONS");
    if (reader.jar)
        reader.jar = read_path(&reader, reader.jar);
    reader.command.path_is_launchers = reader.command.library_path == launchers_path;

    struct file_info info;
    int error = reader.jar ? files_stat(reader.files, reader.jar, &info) : 0;
    if (error)
        note_unreadable(&reader, reader.jar, error);
    if (reader.jar)
        add_root(&reader, reader.jar);
    else
        add_entries(&reader, reader.class_path ? reader.class_path : ".", false);
    add_entries(&reader, reader.module_path, true);
    for (int i = 0; i < 2 && reader.jar && reader.command.roots.count && !reader.main; i++)
        reader.main = manifest_value(&reader, reader.command.roots.items[0],
                                     i ? "Main-Class:" : "Start-Class:");
    if (reader.main && *reader.main && !text_ends(reader.main, ".java"))
        reader.command.main_class = text_replace(arena, reader.main, ".", "/");
    else if (reader.jar && !reader.main && !process->faults.count)
        vec_add(arena, &process->faults, FAULT_PROGRAM_INVALID, reader.jar, .path = reader.jar,
                .detail = "its manifest names no Main-Class", .is_opened = true);
    else if (!process->faults.count)
        note_gap(&reader, "the native libraries that Java goes on to load",
                 "no compiled main class is named");
    return reader.command;
}
