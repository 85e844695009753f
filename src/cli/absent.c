// Stands in for what a build without ELF support, launchers and agents lacks. Each part says so.
#include "cli/deliver.h"
#include "cli/verbs.h"
#include "inspect/agent.h"
#include "inspect/job.h"
#include "inspect/walker.h"
#include "loader/interpreter.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

static const char linux_only[] = "only the Linux build of jobdoctor can judge that";

static int refuse(struct arena *arena, const struct options *options)
{
    return deliver_refusal("this build has no `%s`; only the Linux build does",
                           options->verb->name);
}

const struct verb run_verb = {"run", .takes_command = true, .run = refuse};
const struct verb gpu_verb = {"gpu", .takes_command = true, .run = refuse};

bool agent_run(struct arena *arena, const char *errand)
{
    return false;
}

struct command command_as_typed(struct arena *arena, strings assignments, strings words)
{
    return (struct command){0};
}

const char *job_survey(struct arena *arena, const struct job_request *request,
                       struct survey *survey)
{
    return linux_only;
}

struct elf_file *elf_file_read(struct arena *arena, struct bytes content)
{
    bool is_elf = bytes_start_with(content, "\177ELF");
    return ARENA_NEW(arena, struct elf_file, is_elf ? ELF_LIBRARY : ELF_NOT_ELF,
                     .defect = is_elf ? NULL : "it is not a Windows program, DLL, jar or wheel");
}

bool interpreter_could_run(struct arena *arena, const struct files *files,
                           const struct elf_file *file)
{
    return false;
}

const char *elf_architecture_name(struct arena *arena, struct elf_architecture architecture)
{
    return "Linux";
}

struct loading *subject_diagnose(struct arena *arena, const struct subject *subject,
                                 struct mender *mender)
{
    struct loading *facts = ARENA_NEW(arena, struct loading, subject->name, .is_unjudged = true);
    gaps_add(arena, &facts->gaps, subject->name, linux_only);
    return facts;
}

void walker_check_site(struct walker *walker, const char *root, const char *name, bool is_named)
{
    gaps_add(walker->arena, &walker->survey->gaps, name, "it has no native code for Windows");
}

void walker_check_jar(struct walker *walker, const char *root, const char *name, bool is_named)
{
    walker_check_site(walker, root, name, is_named);
}
// NOLINTEND(misc-unused-parameters)
