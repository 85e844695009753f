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
    double busy_at;
    bool has_begun, has_news;
    bool is_examined, was_exiting; // while the rank waited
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

static void examine_command(struct loading_sense *self, const struct files *files)
{
    struct sighting *sighting = self->reader.loads.sighting;
    if (!examination_begin(&self->survey, NICENESS))
        return;
    agent_examine(self->arena, &self->errand, files, true, sighting);
    examination_answer(self->arena, &self->survey, &sighting_record, sighting);
}

static void begin_survey(struct loading_sense *self)
{
    struct arena *arena = self->arena;
    struct sighting *sighting = arena_alloc(arena, sizeof *sighting);
    const struct files *files = agent_locate(arena, &self->errand, sighting);
    self->has_begun = self->has_news = true;
    self->reader.loads.sighting = sighting;
    if (agent_claims_reading(arena, &self->errand, sighting))
        examine_command(self, files);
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

// With no history to replay, the command itself is examined again, this time with the driver.
static bool unwatched_rank_blames_cuda(const struct loading_sense *self)
{
    const struct journal_reader *reader = &self->reader;
    return !reader->loads.is_watched && reader->loads.status &&
           last_words_blame_cuda(self->arena, journal_words(self->arena, reader, 0));
}

static void examine_end(struct loading_sense *self)
{
    struct arena *arena = self->arena;
    const double deadline = host_clock() + RUN_EXAMINATION_SECONDS;
    struct examination autopsy = {.pipe = -1};
    if (autopsy_is_needed(arena, &self->reader) && examination_begin(&autopsy, 0))
        examination_answer(arena, &autopsy, &loading_record,
                           autopsy_perform(arena, &self->reader, self->start, deadline - 1));
    if (unwatched_rank_blames_cuda(self)) {
        examination_end(&self->survey);
        self->errand.spares_driver = false;
        examine_command(self, files_live(arena));
    }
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
    if (unwatched_rank_blames_cuda(self) || autopsy_is_needed(self->arena, &self->reader))
        return true;
    return self->survey.pipe >= 0 &&
           (!loads->has_exited || loads->status || loads->has_mpi || loads->sighting->size > 1 ||
            environment_get(self->start->environment, "LD_PRELOAD"));
}

static void catch_up(struct loading_sense *self, bool is_final)
{
    struct run_loads *loads = &self->reader.loads;
    if (!self->has_begun)
        begin_survey(self);
    await_survey(self, 0);
    if (!self->reader.journal || !journal_read(&self->reader, is_final))
        return;
    self->busy_at = host_clock();
    if (loads->status)
        loads->names_link_error =
            last_words_name_link_error(self->arena, journal_words(self->arena, &self->reader, 0));
}

static void attend(struct sense *sense, double now)
{
    const double busy_pause = 0.02, idle_pause = 0.1;
    struct loading_sense *self = (struct loading_sense *)sense;
    struct journal_reader *reader = &self->reader;
    // The news of the last examination has gone out by now.
    if (self->is_examined)
        __atomic_store_n(&reader->journal->is_examined, true, __ATOMIC_RELAXED);
    catch_up(self, false);
    sense->due = now + (self->busy_at >= now ? busy_pause : idle_pause);
    if (reader->is_rank_waiting && !self->is_examined) {
        examine_end(self);
        self->was_exiting = reader->loads.has_exited;
        self->is_examined = self->has_news = sense->is_urgent = true;
        sense->due = now;
    }
}

static void note_end(struct loading_sense *self)
{
    struct run_loads *loads = &self->reader.loads;
    catch_up(self, true);
    if (self->obstacle)
        gaps_add(self->arena, &loads->gaps, "what is loaded as the job runs", self->obstacle);
    // A program that seemed doomed may have started after all.
    if (!self->is_examined || (loads->has_started && !self->was_exiting)) {
        loads->observed = NULL;
        loads->is_examining = is_worth_waiting(self);
    }
    self->has_news = true;
}

static void nap(void)
{
    usleep(1000);
}

static void fail_to_start(struct sense *sense, int status)
{
    struct journal *journal = ((struct loading_sense *)sense)->reader.journal;
    if (journal)
        journal_write_exit(journal, getpid(), status, nap);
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
    if (!loads->is_watched && loads->sighting && loads->sighting->loading)
        journal_assume(&self->reader, loads->sighting->loading);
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
        arena, struct loading_sense, {attend, tell, .file = -1, .fail_to_start = fail_to_start},
        arena, start, .survey.pipe = -1,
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
    self->reader.journal->held_pid = errand->launcher || errand->may_use_errors ? start->pid : 0;
    start->command = command_with_variable(arena, start->command, JOURNAL_VARIABLE, journal);
    self->obstacle = rank_start_find_library(arena, "jobdoctor-audit.so", &library);
    if (!self->obstacle) {
        rank_start_prepend(arena, start, "LD_AUDIT", library);
        rank_start_prepend(arena, start, "GLIBC_TUNABLES",
                           text_format(arena, "glibc.rtld.optional_static_tls=%d",
                                       LOADER_DEFAULT_TLS + JOURNAL_TLS_ALLOWANCE));
    }
    return &self->sense;
}
