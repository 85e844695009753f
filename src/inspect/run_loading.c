#include "inspect/run_loading.h"

#include "base/environment.h"
#include "inspect/agent.h"
#include "inspect/run_autopsy.h"
#include "inspect/run_last_words.h"
#include "system/host.h"
#include "system/output.h"

#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NICENESS = 10, SURVEY_SECONDS = 60, LOADER_DEFAULT_TLS = 512 };

// The model runs in a child, so that the watcher stays small and attentive, whatever it reads.
struct examination {
    int pid, pipe; // the pipe is -1 when none is under way
    text_buffer answer;
};

struct loading_sense {
    struct sense sense;
    struct arena *arena;
    const struct rank_start *start;
    struct journal_reader reader;
    struct errand errand;
    struct examination survey;
    const char *obstacle; // why no loader is heard
    bool has_begun, has_news;
    int told_flags;
};

// Returns true in the child.
static bool examination_begin(struct examination *examination, int niceness)
{
    int ends[2];
    *examination = (struct examination){.pipe = -1};
    if (pipe2(ends, O_CLOEXEC))
        return false;
    const bool is_child = !(examination->pid = fork());
    close(ends[!is_child]);
    examination->pipe = ends[is_child];
    if (is_child) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + niceness);
    }
    return is_child;
}

static _Noreturn void examination_answer(struct arena *arena, const struct examination *examination,
                                         const struct record_type *type, const void *record)
{
    const char *text = record ? record_write(arena, type, record, RECORD_EXACT) : "{}";
    output_write((enum stream)examination->pipe, text, strlen(text));
    _exit(0);
}

static void examination_end(struct examination *examination)
{
    if (examination->pipe < 0)
        return;
    close(examination->pipe);
    examination->pipe = -1;
    if (examination->pid > 0 && !kill(examination->pid, SIGKILL))
        waitpid(examination->pid, NULL, 0);
}

// The record, if the whole of it has come by the deadline.
static void *examination_await(struct arena *arena, struct examination *examination,
                               const struct record_type *type, double deadline)
{
    while (examination->pipe >= 0 && poll(&(struct pollfd){examination->pipe, POLLIN}, 1,
                                          (int)(fmax(deadline - host_clock(), 0) * 1000)) > 0) {
        char chunk[16384];
        const ssize_t size = read(examination->pipe, chunk, sizeof chunk);
        if (size > 0) {
            text_put(arena, &examination->answer, chunk, (size_t)size);
            continue;
        }
        examination_end(examination);
        void *record = arena_alloc(arena, type->size);
        const struct bytes json = text_bytes(text_finish(examination->answer));
        return record_read(arena, type, json, RECORD_EXACT, record) ? NULL : record;
    }
    return NULL;
}

static void begin_survey(struct loading_sense *self)
{
    struct arena *arena = self->arena;
    struct sighting *sighting = arena_alloc(arena, sizeof *sighting);
    const struct files *files = agent_locate(arena, &self->errand, sighting);
    self->has_begun = self->has_news = true;
    self->reader.loads.sighting = sighting;
    if (agent_claims_reading(arena, &self->errand, sighting) &&
        examination_begin(&self->survey, NICENESS)) {
        agent_examine(arena, &self->errand, files, true, sighting);
        examination_answer(arena, &self->survey, &sighting_record, sighting);
    }
}

static void await_survey(struct loading_sense *self, double deadline)
{
    struct sighting *sighting =
        examination_await(self->arena, &self->survey, &sighting_record, deadline);
    self->sense.file = self->survey.pipe;
    if (!sighting)
        return;
    self->reader.loads.sighting = sighting;
    self->has_news = self->sense.is_urgent = true;
}

static void attend(struct sense *sense, double now)
{
    const double busy_pause = 0.02, idle_pause = 0.2;
    struct loading_sense *self = (struct loading_sense *)sense;
    if (!self->has_begun)
        begin_survey(self);
    await_survey(self, now);
    const bool is_busy = self->reader.journal && journal_read(&self->reader, false);
    sense->due = now + (is_busy ? busy_pause : idle_pause);
}

static void examine_end(struct loading_sense *self)
{
    struct arena *arena = self->arena;
    const double deadline = host_clock() + RUN_EXAMINATION_SECONDS;
    struct examination autopsy = {.pipe = -1};
    if (self->reader.journal && autopsy_is_needed(arena, &self->reader) &&
        examination_begin(&autopsy, 0))
        examination_answer(arena, &autopsy, &loading_record,
                           autopsy_perform(arena, &self->reader, self->start, deadline - 1));
    await_survey(self, deadline);
    self->reader.loads.observed = examination_await(arena, &autopsy, &loading_record, deadline);
    if (autopsy.pipe >= 0)
        gaps_add(arena, &self->reader.loads.gaps, "why loads failed", "that took too long");
    examination_end(&autopsy);
}

// A lone program that went well is not kept waiting for a prediction of what it has just done.
static bool is_worth_waiting(struct loading_sense *self)
{
    const struct run_loads *loads = &self->reader.loads;
    if (self->reader.journal && autopsy_is_needed(self->arena, &self->reader))
        return true;
    return self->survey.pipe >= 0 &&
           (!loads->has_exited || loads->status || loads->has_mpi || loads->sighting->size > 1 ||
            environment_get(self->start->environment, "LD_PRELOAD"));
}

static void note_end(struct loading_sense *self)
{
    struct arena *arena = self->arena;
    struct run_loads *loads = &self->reader.loads;
    attend(&self->sense, host_clock());
    if (self->reader.journal) {
        journal_read(&self->reader, true);
        loads->names_link_error =
            loads->status &&
            last_words_name_link_error(arena, journal_words(arena, &self->reader, 0));
    }
    if (self->obstacle)
        gaps_add(arena, &loads->gaps, "what is loaded as the job runs", self->obstacle);
    loads->is_examining = is_worth_waiting(self);
    self->has_news = true;
}

static void tell(struct sense *sense, struct arena *arena, struct run_rank *news)
{
    struct loading_sense *self = (struct loading_sense *)sense;
    struct run_loads *loads = &self->reader.loads;
    (void)arena;
    if (news->has_ended && loads->is_examining) {
        examine_end(self);
        loads->is_examining = false;
        self->has_news = true;
    } else if (news->has_ended) {
        note_end(self);
    }
    if (news->has_ended && !loads->is_examining)
        examination_end(&self->survey);
    sense->has_more = loads->is_examining;
    const int flags = loads->has_mpi | loads->has_cuda << 1 | loads->is_watched << 2 |
                      loads->has_started << 3 | (int)loads->gaps.count << 4;
    if (self->has_news || flags != self->told_flags)
        news->loads = loads;
    self->has_news = false;
    self->told_flags = flags;
}

struct sense *run_loading_prepare(struct arena *arena, struct rank_start *start)
{
    const struct run_errand *errand = start->errand;
    struct loading_sense *self = ARENA_NEW(
        arena, struct loading_sense, {attend, tell, .file = -1}, arena, start, .survey.pipe = -1,
        .errand = {errand->token, errand->segment, .words = start->words,
                   .launch_variables = errand->launch_variables, .directory = errand->directory,
                   .search_path = errand->search_path,
                   .searches_directory = errand->searches_directory, .has_shell_fallback = true,
                   .spares_driver = true, .launcher = errand->launcher, .seconds = SURVEY_SECONDS});
    const char *library, *journal = journal_create(arena, start->pid, &self->reader);
    if (!journal) {
        self->obstacle = "the agent cannot make System V shared memory";
        return &self->sense;
    }
    start->command = command_with_variable(arena, start->command, JOURNAL_VARIABLE, journal);
    self->obstacle = rank_start_find_library(arena, "agents/audit", "jobdoctor-audit.so", &library);
    if (!self->obstacle) {
        rank_start_prepend(arena, start, "LD_AUDIT", library);
        rank_start_prepend(arena, start, "GLIBC_TUNABLES",
                           text_format(arena, "glibc.rtld.optional_static_tls=%d",
                                       LOADER_DEFAULT_TLS + JOURNAL_TLS_ALLOWANCE));
    }
    return &self->sense;
}
