#include "rules/log_advice.h"

#include "base/path.h"
#include "base/shell.h"

enum { MOST_HOSTS_IN_COMMAND = 4 };

static bool is_interpreter(const char *program)
{
    return text_matches(path_name(program), "python python[0-9.]* java java.exe");
}

static const char *subject(const struct log_case *fault)
{
    const char *const *names = fault->names;
    if (names[LOG_PROGRAM] && !(names[LOG_FILE] && is_interpreter(names[LOG_PROGRAM])))
        return names[LOG_PROGRAM];
    return names[LOG_FILE] ? names[LOG_FILE] : names[LOG_SCRIPT] ? names[LOG_SCRIPT] : "the job";
}

const char *log_case_text(struct arena *arena, const struct log_case *fault, const char *text)
{
    text_buffer filled = {0};
    size_t part_start = 0;
    bool lacks_name = false;
    for (; *text; text++) {
        if (*text == '<') {
            part_start = filled.count;
            lacks_name = false;
        } else if (*text == '>') {
            filled.count = lacks_name ? part_start : filled.count;
        } else if (*text == '{') {
            const enum log_name name = log_name_at(text);
            const char *value = name < LOG_NAME_COUNT ? fault->names[name] : subject(fault);
            lacks_name |= !value;
            text_print(arena, &filled, "%s", value ? value : "");
            text = strchr(text, '}');
        } else {
            text_put(arena, &filled, text, 1);
        }
    }
    return text_slice(arena, filled.items, filled.count);
}

// Double quotes suit cmd and PowerShell alike. NULL where either would expand something.
static const char *quoted(struct arena *arena, const char *word)
{
    if (!path_has_drive(word))
        return shell_quote(arena, *word == '-' ? text_format(arena, "./%s", word) : word);
    return strpbrk(word, "\"%!$`") || strstr(word, "\xe2\x80") || text_ends(word, "\\") ||
                   !text_equal(text_printable(arena, word), word)
               ? NULL
               : text_format(arena, "\"%s\"", word);
}

// An environment's packages lie below its interpreter's prefix; a user's own do not.
static const char *python_of(struct arena *arena, const struct log_case *fault)
{
    const char *file = fault->package_file ? fault->package_file : "";
    const char *library = strstr(file, "/lib/python");
    if (library && *file == '/' && !strstr(file, "/.local/lib/"))
        return shell_quote(arena,
                           text_format(arena, "%.*s/bin/python3", (int)(library - file), file));
    return path_has_drive(fault->names[LOG_SCRIPT]) ? "python" : "python3";
}

// A traceback that starts inside a package comes from -c, -m or a prompt.
static const char *python_words(struct arena *arena, const struct log_case *fault)
{
    const strings folders = text_words(arena, fault->names[LOG_SCRIPT], "/\\");
    const char *argument = quoted(arena, fault->names[LOG_SCRIPT]);
    for (size_t i = 1; i < folders.count; i++) {
        const char *package = text_slice(arena, folders.items[i], strcspn(folders.items[i], "."));
        if (text_among(folders.items[i - 1], "site-packages dist-packages") &&
            !text_matches(package, "*[!A-Za-z0-9_]*"))
            argument = text_format(arena, "-c \"import %s\"", package);
    }
    return argument ? text_format(arena, "%s %s", python_of(arena, fault), argument) : NULL;
}

// The words that start the part of the job that failed, if the log names it.
static const char *program_words(struct arena *arena, const struct log_case *fault)
{
    const char *program = fault->names[LOG_PROGRAM], *script = fault->names[LOG_SCRIPT];
    if (program && !(fault->names[LOG_FILE] && is_interpreter(program)))
        return quoted(arena, program);
    if (fault->message->code == CODE_HOST_SILENT && fault->launcher)
        return "true";
    return script ? python_words(arena, fault) : NULL;
}

static const char *launcher_words(struct arena *arena, const struct log_case *fault, strings hosts)
{
    static const char *const options[] = {[LOG_OPEN_MPI] = "mpirun -H",
                                          [LOG_HYDRA] = "mpiexec -ppn 1 -hosts",
                                          [LOG_SLURM] = "srun -w"};
    if (!fault->launcher || !hosts.count)
        return NULL;
    hosts.count = hosts.count < MOST_HOSTS_IN_COMMAND ? hosts.count : MOST_HOSTS_IN_COMMAND;
    return text_format(arena, "-- %s %s", options[fault->launcher],
                       quoted(arena, strings_join(arena, hosts, ",")));
}

static void suggest(struct arena *arena, struct finding *finding, const char *text,
                    const char *command)
{
    vec_add(arena, &finding->fixes, text, command, CONFIDENCE_SUGGESTED);
}

static bool suggest_loading(struct arena *arena, const struct log_case *fault,
                            struct finding *finding)
{
    const char *program = program_words(arena, fault), *file = fault->names[LOG_FILE];
    const char *launcher = launcher_words(arena, fault, finding->hosts);
    const char *library = fault->names[LOG_LIBRARY];
    if (!file && library && finding->code != code_entries[CODE_LIBRARY_NOT_FOUND].name &&
        path_name(library) != library)
        file = library;
    if (program && launcher)
        suggest(arena, finding, "find the cause where it failed, and a fix",
                text_format(arena, "jobdoctor check %s%s %s",
                            fault->launcher == LOG_SLURM ? "--allocate " : "", launcher, program));
    else if (program)
        suggest(arena, finding, "find the cause and a fix, in the job's own environment",
                text_format(arena, "jobdoctor check -- %s", program));
    if (file && !strpbrk(file, "/\\") && !program)
        suggest(arena, finding,
                text_format(arena, "give the full path of %s to `jobdoctor libs`", file), NULL);
    else if (file && strpbrk(file, "/\\") && quoted(arena, file) &&
             !text_equal(file, fault->names[LOG_PROGRAM]))
        suggest(arena, finding, "see what it loads, in the job's own environment",
                text_format(arena, "jobdoctor libs %s", quoted(arena, file)));
    return finding->fixes.count;
}

static void suggest_gpu(struct arena *arena, const struct log_case *fault, struct finding *finding)
{
    const char *launcher = launcher_words(arena, fault, finding->hosts);
    suggest(arena, finding,
            launcher ? "test the driver and the cards there"
                     : "test the driver and the cards, on the host where it failed",
            launcher ? text_format(arena, "jobdoctor gpu %s", launcher) : "jobdoctor gpu");
}

void log_case_advise(struct arena *arena, const struct log_case *fault, struct finding *finding)
{
    const enum next_step step = fault->message->step;
    const bool has_command = (step == STEP_LOAD || step == STEP_CUDA || step == STEP_LAUNCH) &&
                             suggest_loading(arena, fault, finding);
    if (step == STEP_GPU || (step == STEP_CUDA && !has_command))
        suggest_gpu(arena, fault, finding);
    if (step == STEP_RUN && !fault->launcher && !fault->has_ranks && program_words(arena, fault))
        suggest(arena, finding, "watch it fail; add the job's own arguments",
                text_format(arena, "jobdoctor run -- %s", program_words(arena, fault)));
    else if (step == STEP_RUN)
        suggest(arena, finding, "put `jobdoctor run --` before the job's own command", NULL);
    else if (step != STEP_NONE && step != STEP_GPU && (!has_command || fault->launcher))
        suggest(arena, finding,
                fault->launcher
                    ? "put `jobdoctor check --` before the job's own launch line, to ask every host"
                    : "put `jobdoctor check --` before the job's own command",
                NULL);
    if (fault->message->cure)
        suggest(arena, finding, fault->message->cure, NULL);
}
