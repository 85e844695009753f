#include "launch/spelling.h"

#include "base/environment.h"
#include "base/shell.h"
#include "facts/setting.h"

// Shorter values, such as "1", turn up in unrelated text.
enum { SHORTEST_SECRET = 6 };

struct speller {
    struct arena *arena;
    bool reveals;
    const char *env;
    strings words;
    strings hidden;  // NAME=VALUE, from the line
    strings secrets; // NAME=VALUE, from the environment
};

bool variable_bears_on_diagnosis(const char *name)
{
    return text_among(name,
                      "PATH LD_LIBRARY_PATH LD_PRELOAD LD_BIND_NOW LD_AUDIT GLIBC_TUNABLES "
                      "PYTHONPATH CLASSPATH CUDA_VISIBLE_DEVICES CUDA_HOME OMP_NUM_THREADS "
                      "OMPI_ALLOW_RUN_AS_ROOT "
                      "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM I_MPI_PIN OMPI_MCA_btl_tcp_if_include") ||
           text_among(name, setting_variable_names);
}

static const char *spell_value(struct speller *speller, const char *name, const char *value)
{
    if (speller->reveals || !*value || variable_bears_on_diagnosis(name))
        return shell_quote(speller->arena, value);
    strings_addf(speller->arena, &speller->hidden, "%s=%s", name, value);
    return text_format(speller->arena, "\"$%s\"", name);
}

// The shell has already expanded `--token $TOKEN`, so the value is put back.
static const char *spell_argument(struct speller *speller, const char *word)
{
    struct arena *arena = speller->arena;
    vec_each (secret, speller->secrets) {
        const char *value = strchr(*secret, '=') + 1, *at = strstr(word, value);
        if (!at || speller->reveals)
            continue;
        const char *before = text_slice(arena, word, (size_t)(at - word));
        const char *after = at + strlen(value);
        return text_format(arena, "%s%s%s", *before ? spell_argument(speller, before) : "",
                           spell_value(speller, assignment_name(arena, *secret), value),
                           *after ? spell_argument(speller, after) : "");
    }
    return shell_quote(arena, word);
}

static const char *spell_setting(struct speller *speller, const char *word)
{
    const char *name = assignment_name(speller->arena, word);
    if (!name)
        return spell_argument(speller, word);
    return text_format(speller->arena, "%s=%s", name,
                       spell_value(speller, name, word + strlen(name) + 1));
}

static void add_settings(struct speller *speller, strings words)
{
    vec_each (word, words)
        vec_push(speller->arena, &speller->words, spell_setting(speller, *word));
}

static const char *spell_list(struct speller *speller, const char *list, const char *separator)
{
    strings settings = text_words(speller->arena, list, separator);
    vec_each (setting, settings)
        *setting = spell_setting(speller, *setting);
    return settings.count
               ? strings_join(speller->arena, settings, shell_quote(speller->arena, separator))
               : "''";
}

static void add_option(struct speller *speller, const struct launch_option *option)
{
    struct arena *arena = speller->arena;
    const strings values = option->values;
    if (option->spec->role == ROLE_VARIABLE) {
        const char *word = option->words.items[0];
        vec_push(arena, &speller->words, text_slice(arena, word, strcspn(word, "=")));
        add_settings(speller, strings_range(values, 0, 1));
        if (values.count == 2)
            vec_push(arena, &speller->words,
                     assignment_name(arena, text_format(arena, "%s=", values.items[0]))
                         ? spell_value(speller, values.items[0], values.items[1])
                         : spell_argument(speller, values.items[1]));
    } else if (option->spec->role == ROLE_PARAMETER &&
               text_equal(values.items[0], "mca_base_env_list")) {
        add_settings(speller, strings_range(option->words, 0, 2));
        vec_push(arena, &speller->words, spell_list(speller, values.items[1], ";"));
    } else if (option->spec->role == ROLE_EXPORT) {
        strings_addf(arena, &speller->words, "--export=%s",
                     spell_list(speller, values.items[0], ","));
    } else {
        vec_each (word, option->words)
            vec_push(arena, &speller->words, spell_argument(speller, *word));
    }
}

static void add_command(struct speller *speller, struct command command)
{
    struct arena *arena = speller->arena;
    strings words = command.words;
    // After an assignment, `time` would no longer be the shell's own.
    if (command.assignments.count && words.count > 1 && text_equal(words.items[0], "time") &&
        words.items[1][0] != '-') {
        vec_push(arena, &speller->words, "time");
        words = strings_range(words, 1, words.count);
    }
    if (command.assignments.count && speller->words.count)
        vec_push(arena, &speller->words, speller->env);
    add_settings(speller, command.assignments);
    size_t application = 0;
    command_find_application(arena, &words, &application);
    add_settings(speller, strings_range(words, 0, application));
    for (size_t at = application; at < words.count; at++)
        vec_push(arena, &speller->words, spell_argument(speller, words.items[at]));
}

static struct speller spell(struct arena *arena, const struct launch_line *line, bool reveals)
{
    // A rank under `srun --export` may have no PATH.
    bool is_slurm = line->launcher && line->launcher->family == LAUNCHER_SLURM;
    struct speller speller = {arena, reveals, is_slurm ? "/usr/bin/env" : "env",
                              .secrets = environment_secrets(arena, line->environment)};
    add_command(&speller, line->front);
    vec_each (segment, line->segments) {
        if (segment != line->segments.items)
            vec_push(arena, &speller.words, ":");
        vec_each (option, segment->options)
            add_option(&speller, option);
        add_settings(&speller, segment->outer);
        add_command(&speller, segment->command);
    }
    return speller;
}

const char *line_spell(struct arena *arena, const struct launch_line *line, bool reveals,
                       strings *references)
{
    struct speller speller = spell(arena, line, reveals);
    vec_each (assignment, speller.hidden)
        strings_add_new(arena, references, assignment_name(arena, *assignment));
    return strings_join(arena, speller.words, " ");
}

const char *line_scrub(struct arena *arena, const struct launch_line *line, const char *text)
{
    struct speller speller = spell(arena, line, false);
    vec_append(arena, &speller.hidden, speller.secrets);
    vec_each (assignment, speller.hidden) {
        const char *value = strchr(*assignment, '=') + 1;
        if (strlen(value) >= SHORTEST_SECRET)
            text = text_replace(arena, text, value,
                                text_format(arena, "$%s", assignment_name(arena, *assignment)));
    }
    return text;
}
