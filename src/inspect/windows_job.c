#include "inspect/windows_job.h"

#include "base/dll_names.h"
#include "base/environment.h"
#include "fix/windows_cures.h"
#include "inspect/windows_subject.h"
#include "loader/windows_machine.h"

enum { SEARCH_SECONDS = 3 };

bool windows_job_is_meant(struct arena *arena, const struct windows_job *job)
{
    struct windows_machine *machine = windows_machine_of(store_create(arena), job->files);
    const char *word = job->words.items[0];
    return machine->host || machine->system32 ||
           (text_ends(dll_folded(arena, word), ".exe") && !files_are_live(job->files) &&
            !windows_read(machine, job->files, files_import(arena, job->files, word))->defect);
}

// A saved report gets no command that could give a secret away.
static bool may_be_written(struct arena *arena, const struct windows_job *job)
{
    vec_each (assignment, job->assignments)
        if (!text_matches(dll_folded(arena, *assignment), "path=* classpath=* pythonpath=* cuda_*"))
            return false;
    strings secrets = environment_secrets(arena, job->environment);
    vec_each (secret, secrets)
        vec_each (word, job->words)
            if (strstr(*word, strchr(*secret, '=') + 1))
                return false;
    return true;
}

void windows_job_survey(struct arena *arena, const struct windows_job *job, struct survey *survey)
{
    struct mender mender = {store_create(arena), job->files, job->environment,
                            .seconds_left = SEARCH_SECONDS};
    vec_each (assignment, job->assignments)
        mender.environment = environment_assign(arena, mender.environment, *assignment);
    const struct windows_subject subject = {WINDOWS_COMMAND, .name = job->words.items[0],
                                            .words = job->words, .lists_hidden = job->wants_tree};
    struct loading *facts = windows_subject_diagnose(arena, &subject, &mender);
    // A program that is named by its path on this host has another name on Windows.
    strings words = vec_clone(arena, job->words);
    struct windows_machine *machine = windows_machine_of(mender.store, job->files);
    if (!machine->is_on_windows && strchr(words.items[0], '/') && !strchr(words.items[0], ':'))
        words.items[0] =
            windows_spell(arena, machine, files_import(arena, job->files, words.items[0]));
    windows_write_lines(arena, facts, job->assignments,
                        job->reveals || may_be_written(arena, job) ? words : (strings){0});
    vec_add(arena, &survey->sightings, .loading = facts);
}
