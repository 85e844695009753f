#include "launch/option.h"

struct name {
    const struct option_spec *spec;
    const char *value; // one that is part of the same word
};

// "-qv", or for getopt also "-ln4". The last letter decides; the others must be plain flags.
static struct name read_letters(const struct launcher *launcher, const char *letters)
{
    struct name name = {0};
    for (; *letters; letters++) {
        bool hides_role =
            name.spec && name.spec->role != ROLE_OTHER && name.spec->role != ROLE_OUTPUT;
        name.spec = launcher_option(launcher, (char[]){*letters, 0});
        if (!name.spec || hides_role ||
            (!launcher->uses_getopt && (name.spec->values || name.spec->role != ROLE_OTHER)))
            return (struct name){0};
        if (name.spec->values)
            return (struct name){name.spec, letters[1] ? letters + 1 : NULL};
    }
    return name;
}

// getopt takes the beginning of a name, if no other begins so.
static const struct option_spec *complete(struct arena *arena, const struct launcher *launcher,
                                          const char *beginning)
{
    const struct option_spec *found = NULL;
    for (const struct option_spec *spec = launcher->options; spec->names; spec++) {
        strings names = text_words(arena, spec->names, " ");
        vec_each (name, names) {
            if (!text_starts(*name, beginning))
                continue;
            if (found)
                return NULL;
            found = spec;
        }
    }
    return found;
}

static struct name read_name(struct arena *arena, const struct launcher *launcher, const char *word)
{
    bool is_long = word[1] == '-';
    const char *text = word + 1 + is_long;
    if (!is_long && launcher->uses_getopt)
        return read_letters(launcher, text);
    const char *equals = launcher->takes_equals ? strchr(text, '=') : NULL;
    const char *stem = equals ? text_slice(arena, text, (size_t)(equals - text)) : text;
    struct name name = {launcher_option(launcher, stem), equals ? equals + 1 : NULL};
    if (!name.spec && launcher->uses_getopt)
        name.spec = complete(arena, launcher, stem);
    return !name.spec && !is_long && launcher->groups_letters ? read_letters(launcher, text) : name;
}

struct launch_option option_read(struct arena *arena, const struct launcher *launcher,
                                 strings words)
{
    struct name name = read_name(arena, launcher, words.items[0]);
    struct launch_option option = {0};
    if (!name.spec || (name.value && !name.spec->values && name.spec->role != ROLE_REFUSED))
        return option;
    if (name.value)
        vec_push(arena, &option.values, name.value);
    size_t length = 1;
    while ((int)option.values.count < name.spec->values) {
        // Hydra takes NAME=VALUE in place of NAME VALUE.
        if (name.spec->role == ROLE_VARIABLE && option.values.count &&
            strchr(option.values.items[0], '='))
            break;
        if (length == words.count)
            return option;
        vec_push(arena, &option.values, words.items[length++]);
    }
    option.spec = name.spec;
    option.words = vec_clone(arena, strings_range(words, 0, length));
    return option;
}
