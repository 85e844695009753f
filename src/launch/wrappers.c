#include "launch/wrappers.h"

#include "base/environment.h"
#include "base/path.h"
#include "base/shell.h"

#include <getopt.h>

// Long options are "name" or "name=x", where x is the short option that says what it takes.
// Options that make a wrapper do something else, such as `taskset -p`, are left out on purpose.
struct grammar {
    const char *name, *short_options, *long_options;
    int operands;
    bool can_refuse;
};

static const struct grammar grammars[] = {
    {"env", "iu:C:S:va:Z::",
     "ignore-environment=i unset=u chdir=C split-string=S debug argv0=a block-signal=Z "
     "default-signal=Z ignore-signal=Z list-signal-handling",
     0, false},
    {"time", "af:o:pqv", "append format=f output=o portability quiet verbose", 0, false},
    {"nohup", "", "", 0, false},
    {"setsid", "cfw", "ctty fork wait", 0, false},
    {"stdbuf", "i:o:e:", "input=i output=o error=e", 0, false},
    {"timeout", "k:s:vfp", "kill-after=k signal=s verbose foreground preserve-status", 1, false},
    {"nice", "n:0123456789-", "adjustment=n", 0, true},
    {"ionice", "c:n:t", "class=c classdata=n ignore", 0, true},
    {"taskset", "ac", "all-tasks cpu-list", 1, true},
    {"chrt", "bdfiorRvT:P:D:",
     "batch deadline fifo idle other rr reset-on-fork verbose sched-runtime=T sched-period=P "
     "sched-deadline=D",
     1, true},
    {"numactl", "abi:w:p:P:c:N:C:m:l",
     "all balancing interleave=i weighted-interleave=w preferred=p preferred-many=P cpubind=c "
     "cpunodebind=N physcpubind=C membind=m localalloc",
     0, true},
    {"prlimit", "c::d::e::f::i::l::m::n::q::r::s::t::u::v::x::y::",
     "core=c data=d nice=e fsize=f sigpending=i memlock=l rss=m nofile=n msgqueue=q rtprio=r "
     "stack=s cpu=t nproc=u as=v locks=x rttime=y",
     0, true},
};

static const struct grammar loader_grammar = {"ld.so", "L:P:a:", "library-path=L preload=P argv0=a",
                                              0, false};

// These run a command too, but in ways that only running them can show.
static const char opaque_runners[] =
    "salloc sbatch aprun jsrun ibrun lrun flux prun oshrun mpirun_rsh "
    "horovodrun ssh sudo xargs docker podman singularity apptainer shifter enroot chroot unshare "
    "nsenter setarch flock hwloc-bind likwid-pin valgrind strace ltrace gdb cuda-gdb perf nsys ncu "
    "nvprof compute-sanitizer";

// A ./time of the user's own is an application, and must never be tried.
static const char *system_name(struct arena *arena, const char *word)
{
    const char *folder = path_name(path_directory(arena, word));
    return !strchr(word, '/') || (word[0] == '/' && text_among(folder, "bin sbin"))
               ? path_name(word)
               : "";
}

static const struct grammar *grammar_for(struct arena *arena, const char *word)
{
    const char *name = path_name(word);
    if (text_starts(name, "ld-linux") || text_starts(name, "ld-musl-") ||
        text_starts(name, "ld64.so.") || text_equal(name, "ld.so"))
        return &loader_grammar;
    name = system_name(arena, word);
    for (size_t i = 0; i < COUNT_OF(grammars); i++)
        if (text_equal(name, grammars[i].name))
            return &grammars[i];
    return NULL;
}

static const struct option *long_options_of(struct arena *arena, const struct grammar *grammar)
{
    VEC(struct option) options = {0};
    strings entries = text_words(arena, grammar->long_options, " ");
    vec_each (entry, entries) {
        size_t length = strcspn(*entry, "=");
        const char *form =
            (*entry)[length] ? strchr(grammar->short_options, (*entry)[length + 1]) : NULL;
        vec_add(arena, &options, text_slice(arena, *entry, length),
                form ? (int)strspn(form + 1, ":") : no_argument, NULL, form ? *form : ' ');
    }
    vec_add(arena, &options, 0);
    return options.items;
}

static void note_option(struct arena *arena, struct wrapper *wrapper, int option, const char *value)
{
    if (wrapper->is_env && option == 'i')
        wrapper->clears_environment = true;
    else if (wrapper->is_env && option == 'u')
        vec_push(arena, &wrapper->changes, value);
    else if (wrapper->is_env && option == 'C')
        wrapper->directory = value;
    else if (wrapper->is_glibc_loader && option == 'P')
        wrapper->more_preloads = value;
    else if (wrapper->is_loader && (option == 'L' || option == 'P'))
        strings_addf(arena, &wrapper->changes, "%s=%s",
                     option == 'L' ? "LD_LIBRARY_PATH" : "LD_PRELOAD", value);
}

// Replaces the -S option that ends before words[end] with the words of its string.
static strings split_in_place(struct arena *arena, strings words, size_t end, const char *string)
{
    size_t start = end - (words.items[end - 1] == string ? 2 : 1);
    const char *option = words.items[start];
    strings result = vec_clone(arena, strings_range(words, 0, start));
    if (option[1] != 'S' && option[1] != '-')
        vec_push(arena, &result, text_slice(arena, option, strcspn(option, "S")));
    vec_append(arena, &result, shell_split(arena, string));
    vec_append(arena, &result, strings_range(words, end, words.count));
    return result;
}

// Leaves optind after the options. Returns the option that stopped it early, or -1.
static int read_options(struct arena *arena, const struct grammar *grammar, strings own,
                        struct wrapper *wrapper)
{
    const char *short_options = text_format(arena, "+%s", grammar->short_options);
    const struct option *long_options = long_options_of(arena, grammar);
    *wrapper = (struct wrapper){.can_refuse = grammar->can_refuse,
                                .is_env = text_equal(grammar->name, "env"),
                                .is_loader = grammar == &loader_grammar};
    wrapper->is_glibc_loader = wrapper->is_loader && !strstr(path_name(own.items[0]), "musl");
    optind = opterr = 0;
    for (;;) {
        int option =
            getopt_long((int)own.count, (char *const *)own.items, short_options, long_options, 0);
        if (option == -1 || option == '?' || (wrapper->is_env && option == 'S'))
            return option;
        note_option(arena, wrapper, option, optarg);
    }
}

static bool asks_about_itself(strings own)
{
    return own.count == 1 || (own.count == 2 && text_among(own.items[1], "--help --version -V -h"));
}

const char *wrapper_read(struct arena *arena, strings *words, size_t at, struct wrapper *wrapper)
{
    strings own = strings_range(*words, at, words->count);
    *wrapper = (struct wrapper){0};
    if (!own.count || asks_about_itself(own))
        return NULL;
    const char *word = own.items[0];
    const struct grammar *grammar = grammar_for(arena, word);
    if (!grammar)
        return text_among(system_name(arena, word), opaque_runners)
                   ? text_format(arena, "%s runs another program", word)
                   : NULL;

    int stop;
    while ((stop = read_options(arena, grammar, own, wrapper)) == 'S' && !strchr(optarg, '$')) {
        *words = split_in_place(arena, *words, at + (size_t)optind, optarg);
        own = strings_range(*words, at, words->count);
    }
    if (stop != -1)
        return text_format(arena, "%s has an option that jobdoctor does not follow", word);

    size_t next = (size_t)optind + (size_t)grammar->operands;
    if (wrapper->is_env && next < own.count && text_equal(own.items[next], "-")) {
        wrapper->clears_environment = true;
        next++;
    }
    while (wrapper->is_env && next < own.count && strchr(own.items[next], '='))
        vec_push(arena, &wrapper->changes, own.items[next++]);
    if (next < own.count)
        wrapper->length = next;
    else
        *wrapper = (struct wrapper){0};
    return NULL;
}

strings wrapper_apply(struct arena *arena, const struct wrapper *wrapper, strings environment)
{
    if (wrapper->clears_environment)
        environment = (strings){0};
    vec_each (change, wrapper->changes)
        environment = environment_assign(arena, environment, *change);
    if (!wrapper->more_preloads)
        return environment;
    const char *preloads = environment_get(environment, "LD_PRELOAD");
    return environment_with(arena, environment, "LD_PRELOAD",
                            preloads ? text_format(arena, "%s:%s", preloads, wrapper->more_preloads)
                                     : wrapper->more_preloads);
}
