#include "cli/options.h"

#include "base/environment.h"

#include <getopt.h>
#include <stdlib.h>

const char options_help[] =
    "jobdoctor says why a CUDA or MPI job will not start, on which hosts, and how to fix it.\n"
    "\n"
    "Usage:\n"
    "  jobdoctor [OPTIONS] COMMAND...            short for check\n"
    "  jobdoctor check [OPTIONS] -- COMMAND...   will it start, on every host?\n"
    "                                            The application itself is never started.\n"
    "  jobdoctor libs [OPTIONS] PATH...          what loads, from where and why: files or folders\n"
    "  jobdoctor explain [CODE]                  the page for a finding, or the list of codes\n"
    "  jobdoctor show [OPTIONS] REPORT.json      render a saved report again\n"
    "\n"
    "Options:\n"
    "  --format text|json   the form of the report (default: text)\n"
    "  -o, --output FILE    write the report to FILE, and a summary to standard error\n"
    "  --tree               also show every library, why it won, and the copies that it hides\n"
    "  --strict             warnings fail too\n"
    "  --env NAME=VALUE     judge with this variable set; may be repeated\n"
    "  --root DIR           judge inside an unpacked image\n"
    "  --timeout SECONDS    how long to wait for hosts (default: 20)\n"
    "  --app WORD           mark the application; every word before it is really run\n"
    "  -h, --help           this text\n"
    "  -V, --version        the version, and what was built in\n"
    "\n"
    "Examples:\n"
    "  jobdoctor mpirun -H n1,n2,n3 ./app\n"
    "  jobdoctor check --app ./app -- mpiexec -n 8 ./bind.sh ./app input.dat\n"
    "  jobdoctor libs --tree ./app\n"
    "  jobdoctor libs --root rootfs --format json -o report.json rootfs/usr/bin\n"
    "\n"
    "Exit status: 0 no error, 1 an error was found, 2 wrong usage or unreadable input,\n"
    "3 the main question went unanswered.\n";

enum { DEFAULT_TIMEOUT = 20, LONGEST_TIMEOUT = 86400 };

static const struct option long_options[] = {
    {"format", required_argument, NULL, 'f'},
    {"output", required_argument, NULL, 'o'},
    {"tree", no_argument, NULL, 't'},
    {"strict", no_argument, NULL, 's'},
    {"env", required_argument, NULL, 'e'},
    {"root", required_argument, NULL, 'r'},
    {"timeout", required_argument, NULL, 'T'},
    {"app", required_argument, NULL, 'a'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {0},
};

static const char *const action_names[] = {
    [ACTION_CHECK] = "check", [ACTION_LIBS] = "libs",   [ACTION_EXPLAIN] = "explain",
    [ACTION_SHOW] = "show",   [ACTION_AGENT] = "agent", [ACTION_HELP] = "help",
};

static const char *take_option(struct arena *arena, int option, const char *value,
                               struct options *options)
{
    char *end;
    switch (option) {
    case 'f':
        options->format = text_equal(value, "json") ? FORMAT_JSON : FORMAT_TEXT;
        return text_among(value, "text json")
                   ? NULL
                   : text_format(arena, "--format takes text or json, not \"%s\"", value);
    case 'T':
        options->timeout = strtod(value, &end);
        return !*end && options->timeout > 0 && options->timeout <= LONGEST_TIMEOUT
                   ? NULL
                   : text_format(arena, "--timeout takes seconds, above 0 and up to %d, not \"%s\"",
                                 LONGEST_TIMEOUT, value);
    case 'e':
        vec_push(arena, &options->assignments, value);
        return assignment_name(arena, value) ? NULL : "--env takes NAME=VALUE";
    case 'a':
        vec_push(arena, &options->marks, value);
        break;
    case 'o':
        options->output = value;
        break;
    case 'r':
        options->root = value;
        break;
    case 't':
        options->wants_tree = true;
        break;
    case 's':
        options->is_strict = true;
        break;
    default:
        options->action = option == 'h' ? ACTION_HELP : ACTION_VERSION;
    }
    return NULL;
}

// Reads the options that follow words[0], and leaves the rest in options->operands.
static const char *read_options(struct arena *arena, strings words, bool stops_at_operand,
                                struct options *options)
{
    words = vec_clone(arena, words);
    optind = opterr = 0;
    for (int option;
         (option = getopt_long((int)words.count, (char *const *)words.items,
                               stops_at_operand ? "+:o:hV" : ":o:hV", long_options, NULL)) != -1;) {
        if (option == ':')
            return text_format(arena, "%s needs a value", words.items[optind - 1]);
        if (option == '?')
            return optopt && !text_starts(words.items[optind - 1], "--")
                       ? text_format(arena, "unknown option -%c", optopt)
                       : text_format(arena, "unknown option %s", words.items[optind - 1]);
        const char *error = take_option(arena, option, optarg, options);
        if (error)
            return error;
    }
    options->operands = strings_range(words, (size_t)optind, words.count);
    return NULL;
}

static const char *check_operands(const struct options *options)
{
    size_t count = options->operands.count;
    if (options->action == ACTION_CHECK && !count)
        return "name a command to check";
    if (options->action == ACTION_LIBS && !count)
        return "name a file or folder to check";
    if (options->action == ACTION_SHOW && count != 1)
        return "show takes one saved report";
    if (options->action == ACTION_EXPLAIN && count > 1)
        return "explain takes one code";
    return options->action == ACTION_LIBS && options->marks.count ? "--app belongs to check" : NULL;
}

const char *options_read(struct arena *arena, strings words, struct options *options)
{
    *options = (struct options){.action = ACTION_CHECK, .timeout = DEFAULT_TIMEOUT};
    const char *error = read_options(arena, words, true, options);
    if (error || options->action != ACTION_CHECK)
        return error;
    strings rest = options->operands;
    if (!rest.count || text_equal(words.items[words.count - rest.count - 1], "--"))
        return check_operands(options);
    if (text_among(rest.items[0], "run gpu"))
        return text_format(arena, "this version has no `%s` command", rest.items[0]);
    for (enum action action = 0; action < COUNT_OF(action_names); action++) {
        if (text_equal(rest.items[0], action_names[action])) {
            options->action = action;
            error = read_options(arena, rest, action == ACTION_CHECK, options);
        }
    }
    return error ? error : check_operands(options);
}
