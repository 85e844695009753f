#include "cli/deliver.h"
#include "cli/verbs.h"
#include "system/host.h"

static int help(struct arena *arena, const struct options *options);

static int version(struct arena *arena, const struct options *options)
{
    (void)options;
    return deliver_text(text_format(arena,
                                    "jobdoctor %s (%s)\n"
                                    "loaders: " JOBDOCTOR_LOADERS "\n"
                                    "launchers: " JOBDOCTOR_LAUNCHERS "\n%s",
                                    JOBDOCTOR_VERSION, JOBDOCTOR_LINKING,
                                    text_replace(arena, JOBDOCTOR_PARTS, "\\n", "\n")),
                        STREAM_OUT);
}

static const struct verb help_verb = {"help", .run = help};
static const struct verb version_verb = {"version", .run = version};

static const struct verb *const verbs[] = {
    &check_verb, &libs_verb,  &run_verb,  &gpu_verb,     &explain_verb,
    &show_verb,  &agent_verb, &help_verb, &version_verb, NULL,
};

static int help(struct arena *arena, const struct options *options)
{
    (void)options;
    text_buffer text = {0};
    text_print(arena, &text,
               "jobdoctor finds the cause when a CUDA or MPI job goes wrong, and checks a fix.\n"
               "\nUsage:\n");
    for (const struct verb *const *verb = verbs; *verb; verb++)
        if ((*verb)->usage)
            text_print(arena, &text, "%s\n", (*verb)->usage);
    text_print(arena, &text,
               "Options:\n"
               "  --format FORM        text (the default), json, or html to attach to a ticket\n"
               "  -o, --output FILE    write the report to FILE, and a summary to standard error\n"
               "  --timeout SECONDS    how long to wait for hosts and drivers\n"
               "  --strict             warnings fail too\n"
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
               "3 the main question went unanswered.\n");
    return deliver_text(text_finish(text), STREAM_OUT);
}

int main(int count, char **words)
{
    struct arena *arena = arena_create();
    struct options options;
    output_prepare();
    const char *error = options_read(arena, verbs, host_arguments(arena, count, words), &options);
    options.version = JOBDOCTOR_VERSION;
    int status = error ? deliver_refusal("%s (see jobdoctor --help)", error)
                       : options.verb->run(arena, &options);
    // Exiting frees everything at once, which is faster than unmapping each library.
#ifdef __SANITIZE_ADDRESS__
    arena_destroy(arena);
#endif
    return status;
}
