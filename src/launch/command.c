#include "launch/command.h"

#include "base/environment.h"
#include "base/path.h"

struct command command_as_typed(struct arena *arena, strings assignments, strings words)
{
    while (words.count > 1 && assignment_name(arena, words.items[0])) {
        assignments = environment_assign(arena, assignments, words.items[0]);
        words = strings_range(words, 1, words.count);
    }
    return (struct command){assignments, words};
}

const char *command_find_application(struct arena *arena, strings *words, size_t *at)
{
    struct wrapper wrapper = {0};
    *at = 0;
    do {
        *at += wrapper.length;
        const char *unclear = wrapper_read(arena, words, *at, &wrapper);
        if (unclear)
            return unclear;
    } while (wrapper.length);
    return NULL;
}

static bool names_variable(const char *change, const char *name)
{
    const char *rest = text_after(change, name);
    return rest && (!*rest || *rest == '=');
}

// The word after the last `env` that decides the variable, or 0.
static size_t end_of_controlling_env(struct arena *arena, strings *words, const char *name)
{
    struct wrapper wrapper;
    size_t end = 0;
    for (size_t at = 0; !wrapper_read(arena, words, at, &wrapper) && wrapper.length;) {
        at += wrapper.length;
        bool controls = wrapper.clears_environment;
        vec_each (change, wrapper.changes)
            controls |= names_variable(*change, name);
        if (controls && wrapper.is_env)
            end = at;
    }
    return end;
}

bool command_controls(struct arena *arena, struct command command, const char *name)
{
    return end_of_controlling_env(arena, &command.words, name);
}

struct command command_with_variable(struct arena *arena, struct command command, const char *name,
                                     const char *value)
{
    size_t end = end_of_controlling_env(arena, &command.words, name);
    if (!end) {
        command.assignments = environment_with(arena, command.assignments, name, value);
        return command;
    }
    strings words = environment_with(arena, strings_range(command.words, 0, end), name, value);
    vec_append(arena, &words, strings_range(command.words, end, command.words.count));
    return (struct command){command.assignments, words};
}

struct command command_without_wrapper(struct arena *arena, struct command command,
                                       const char *name)
{
    strings *words = &command.words;
    struct wrapper wrapper;
    *words = vec_clone(arena, *words);
    for (size_t at = 0; !wrapper_read(arena, words, at, &wrapper) && wrapper.length;) {
        if (text_equal(path_name(words->items[at]), name))
            vec_remove(words, at, wrapper.length);
        else
            at += wrapper.length;
    }
    return command;
}

// The JVM's last setting wins, so the option follows every argument file that holds only options.
static strings with_option(struct arena *arena, strings words, size_t application, struct edit edit)
{
    size_t place = application + 1;
    for (size_t at = place; at + 1 < words.count && text_matches(words.items[at], "[-@]*"); at++) {
        const char *word = words.items[at];
        if (text_among(word, "-jar -m --module"))
            break;
        if (word[0] == '@' || text_starts(word, edit.name))
            place = at + (word[0] == '@');
        at += text_among(
            word,
            "-cp -classpath --class-path -p --module-path --add-modules --add-opens --add-exports");
    }
    if (place < words.count && text_starts(words.items[place], edit.name))
        vec_remove(&words, place, 1);
    vec_insert(arena, &words, place, text_format(arena, "%s%s", edit.name, edit.value));
    return words;
}

struct command command_with_edit(struct arena *arena, struct command command, struct edit edit)
{
    size_t at;
    if ((edit.kind != EDIT_PROGRAM && edit.kind != EDIT_RUN_WITH && edit.kind != EDIT_OPTION) ||
        command_find_application(arena, &command.words, &at))
        return command;
    command.words = vec_clone(arena, command.words);
    if (edit.kind == EDIT_OPTION)
        return (struct command){command.assignments, with_option(arena, command.words, at, edit)};
    if (edit.kind == EDIT_PROGRAM) {
        if (text_equal(command.words.items[at], edit.name))
            command.words.items[at] = edit.value;
        return command;
    }
    if (*edit.value)
        vec_insert(arena, &command.words, at, edit.value);
    vec_insert(arena, &command.words, at, edit.name);
    return command;
}

bool edit_sets_variable(struct edit edit)
{
    return edit.kind == EDIT_FORWARD || edit.kind == EDIT_PREPEND || edit.kind == EDIT_DROP ||
           edit.kind == EDIT_SET;
}

static bool same_folder(const char *entry, const char *folder)
{
    const char *rest = text_after(*entry ? entry : ".", folder);
    return rest && !rest[strspn(rest, "/")];
}

const char *variable_after_edits(struct arena *arena, const char *name, const char *value,
                                 edits list)
{
    vec_each (edit, list) {
        if (!edit_sets_variable(*edit) || !text_equal(edit->name, name))
            continue;
        if (edit->kind == EDIT_FORWARD || edit->kind == EDIT_SET) {
            value = edit->value;
            continue;
        }
        strings entries = text_fields(arena, value && *value ? value : NULL, ":"), kept = {0};
        if (edit->kind == EDIT_PREPEND)
            vec_push(arena, &kept, edit->value);
        vec_each (entry, entries)
            if (!same_folder(*entry, edit->value))
                vec_push(arena, &kept, *entry);
        value = strings_join(arena, kept, ":");
    }
    return value;
}
