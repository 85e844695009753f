#include "cli/options.h"

#include <getopt.h>
#include <stdlib.h>

enum { LONGEST_TIMEOUT = 86400, OWN_OPTION = 256 };

static const struct option common_options[] = {
    {"format", required_argument, NULL, 'f'},  {"output", required_argument, NULL, 'o'},
    {"timeout", required_argument, NULL, 't'}, {"strict", no_argument, NULL, 's'},
    {"help", no_argument, NULL, 'h'},          {"version", no_argument, NULL, 'V'},
};

struct parser {
    struct arena *arena;
    const struct verb *const *verbs;
    struct options *options;
    VEC(struct option) table;
    const struct verb *override; // --help or --version
};

static const struct verb *verb_named(const struct parser *parser, const char *name)
{
    const struct verb *const *verb = parser->verbs;
    while (*verb && !text_equal((*verb)->name, name))
        verb++;
    return *verb;
}

// Options may come before the verb, so the table holds those of every verb.
static void list_options(struct parser *parser)
{
    struct arena *arena = parser->arena;
    strings seen = {0};
    for (size_t i = 0; i < COUNT_OF(common_options); i++)
        vec_push(arena, &parser->table, common_options[i]);
    for (const struct verb *const *verb = parser->verbs; *verb; verb++) {
        strings entries = text_words(arena, (*verb)->own_options, " ");
        vec_each (entry, entries)
            strings_add_new(arena, &seen, *entry);
    }
    vec_each (entry, seen)
        vec_add(arena, &parser->table, text_slice(arena, *entry, strcspn(*entry, "=?")),
                text_ends(*entry, "=")   ? required_argument
                : text_ends(*entry, "?") ? optional_argument
                                         : no_argument,
                NULL, OWN_OPTION + (int)parser->table.count);
    vec_add(arena, &parser->table, 0);
}

static const char *take_option(struct parser *parser, int option, const char *value)
{
    struct arena *arena = parser->arena;
    struct options *options = parser->options;
    char *end;
    switch (option) {
    case 'f':
        options->format = text_equal(value, "json")   ? FORMAT_JSON
                          : text_equal(value, "html") ? FORMAT_HTML
                                                      : FORMAT_TEXT;
        return text_among(value, "text json html")
                   ? NULL
                   : text_format(arena, "--format takes text, json or html, not \"%s\"", value);
    case 't':
        options->timeout = strtod(value, &end);
        return !*end && options->timeout > 0 && options->timeout <= LONGEST_TIMEOUT
                   ? NULL
                   : text_format(arena, "--timeout takes seconds, above 0 and up to %d, not \"%s\"",
                                 LONGEST_TIMEOUT, value);
    case 'o':
        options->output = value;
        return NULL;
    case 's':
        options->is_strict = true;
        return NULL;
    case 'h':
    case 'V':
        parser->override = verb_named(parser, option == 'h' ? "help" : "version");
        return NULL;
    default:
        strings_addf(arena, &options->own, "%s=%s", parser->table.items[option - OWN_OPTION].name,
                     value ? value : "");
        return NULL;
    }
}

// Reads the options that follow words[0], and leaves the rest in options->operands.
static const char *read_options(struct parser *parser, strings words, bool stops_at_operand)
{
    struct arena *arena = parser->arena;
    words = vec_clone(arena, words);
    optind = opterr = 0;
    for (int option; (option = getopt_long((int)words.count, (char *const *)words.items,
                                           stops_at_operand ? "+:o:hV" : ":o:hV",
                                           parser->table.items, NULL)) != -1;) {
        const char *word = words.items[optind - 1];
        if (option == ':')
            return text_format(arena, "%s needs a value", word);
        if (option == '?')
            return optopt && !text_starts(word, "--")
                       ? text_format(arena, "unknown option -%c", optopt)
                       : text_format(arena, "unknown option %s", word);
        // Before a "--", an optional value may also be the next word.
        const char *value = optarg;
        if (option >= OWN_OPTION && !value && (size_t)optind + 1 < words.count &&
            parser->table.items[option - OWN_OPTION].has_arg == optional_argument &&
            words.items[optind][0] != '-' && words.items[optind + 1][0] == '-' &&
            strings_contain(strings_range(words, (size_t)optind, words.count), "--"))
            value = words.items[optind++];
        const char *error = take_option(parser, option, value);
        if (error)
            return error;
    }
    parser->options->operands = strings_range(words, (size_t)optind, words.count);
    return NULL;
}

static const char *find_foreign_option(struct arena *arena, const struct options *options)
{
    const char *own = options->verb->own_options ? options->verb->own_options : "";
    own = text_replace(arena, text_replace(arena, own, "=", ""), "?", "");
    vec_each (option, options->own) {
        const char *name = text_slice(arena, *option, strcspn(*option, "="));
        if (!text_among(name, own))
            return text_format(arena, "%s does not take --%s", options->verb->name, name);
    }
    return NULL;
}

const char *options_read(struct arena *arena, const struct verb *const *verbs, strings words,
                         struct options *options)
{
    struct parser parser = {arena, verbs, options};
    *options = (struct options){verbs[0]};
    list_options(&parser);
    const char *error = read_options(&parser, words, true);
    strings rest = options->operands;
    bool may_be_verb = rest.count && !text_equal(words.items[words.count - rest.count - 1], "--");
    if (!error && may_be_verb && verb_named(&parser, rest.items[0])) {
        options->verb = verb_named(&parser, rest.items[0]);
        error = read_options(&parser, rest, options->verb->takes_command);
    }
    if (parser.override)
        options->verb = parser.override;
    return error || parser.override ? error : find_foreign_option(arena, options);
}

strings options_values(struct arena *arena, const struct options *options, const char *name)
{
    strings values = {0};
    vec_each (option, options->own) {
        const char *rest = text_after(*option, name);
        if (rest && *rest == '=')
            vec_push(arena, &values, rest + 1);
    }
    return values;
}

const char *options_value(struct arena *arena, const struct options *options, const char *name)
{
    strings values = options_values(arena, options, name);
    return values.count ? vec_last(values) : NULL;
}
