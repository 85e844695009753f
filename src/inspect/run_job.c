#include "inspect/run_job.h"

#include "base/environment.h"
#include "fix/places.h"
#include "formats/elf_file.h"
#include "inspect/run_benchmark.h"
#include "inspect/run_news.h"
#include "inspect/run_watcher.h"
#include "launch/absence.h"
#include "launch/run_line.h"
#include "system/host.h"
#include "system/output.h"
#include "system/run_process.h"
#include "system/run_socket.h"
#include "system/search_path.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

enum { TICK_MILLISECONDS = 100, CONFIRMING_BEATS = 2, FIRST_ERRORS_SIZE = 64 << 10 };
// In seconds: between ever firmer ways to end a job, and for news to come after its end.
static const double grace = 1.5, last_words = 2;

struct source {
    int file;
    text_buffer text;
};

struct suspect {
    struct run_process *process;
    int64_t states, beats;
};

struct session {
    struct arena *arena;
    const struct run_request *request;
    struct run_facts *facts;
    struct run_errand errand;
    const char *mark;
    enum error_route route;
    struct job_process job;
    struct newsroom newsroom;
    int listener;
    struct source errors;
    VEC(struct source) watchers;
    text_buffer frames, passed;
    text_buffer first_errors; // where a launcher says what it could not start
    const char *agent;
    double absent_since;
    VEC(struct pollfd) polled;
    VEC(struct suspect) suspects;
    double judged_at, meeting_since, ending_since;
    int ending_step;
};

// A static program takes no preloaded library, and would leave the other ranks' checkers waiting.
static bool has_static_program(struct arena *arena, const struct launch_line *line)
{
    vec_each (segment, line->segments) {
        strings words = segment->command.words;
        struct bytes content;
        size_t at = 0;
        command_find_application(arena, &words, &at);
        const char *path =
            at < words.count
                ? search_path_find(arena, line->files, environment_get(line->environment, "PATH"),
                                   words.items[at])
                : NULL;
        const struct elf_file *file = path && !files_map(arena, line->files, path, &content)
                                          ? elf_file_read(arena, content)
                                          : NULL;
        if (file && file->role == ELF_PROGRAM && !file->interpreter)
            return true;
    }
    return false;
}

// Where the ranks cannot be told from the rest of the line, the agent goes in front of all of it.
static strings plan(struct session *session, const char *agent)
{
    struct arena *arena = session->arena;
    const struct run_request *request = session->request;
    struct launch_line line;
    const char *unclear = line_read(arena, files_live(arena), host_environment(), request->command,
                                    request->marks, &line);
    if (unclear || !line_needs_probe(&line)) {
        if (unclear)
            gaps_add(arena, &session->facts->gaps, "ranks on other hosts",
                     text_replace(arena, unclear, "jobdoctor check", "jobdoctor run"));
        session->errand.coverage = COVERS_THIS_HOST;
        return run_line_agent(arena, agent, &session->errand, request->command.words);
    }
    session->facts->may_oversubscribe = line_has_option(&line, "oversubscribe overcommit O");
    session->errand.launch_variables = places_variables(arena, line.environment);
    session->route = run_line_error_route(arena, &line);
    session->errand.may_use_errors = session->route != ERRORS_ELSEWHERE;
    session->errand.coverage = line.segments.count > 1 && has_static_program(arena, &line)
                                   ? COVERS_SOME_RANKS
                                   : COVERS_EVERY_RANK;
    return run_line_words(arena, &line, agent, session->errand);
}

static void read_from(struct arena *arena, struct source *source)
{
    char chunk[16384];
    ssize_t size = read(source->file, chunk, sizeof chunk);
    if (size > 0) {
        text_put(arena, &source->text, chunk, (size_t)size);
    } else if (size == 0 || errno != EINTR) {
        close(source->file);
        source->file = -1;
    }
}

static void pass_errors_on(struct session *session, bool is_final)
{
    run_line_sift(session->arena, session->mark, session->route, &session->errors.text,
                  &session->frames, &session->passed, is_final);
    output_write(STREAM_ERROR, session->passed.items, session->passed.count);
    if (session->passed.count && session->first_errors.count < FIRST_ERRORS_SIZE)
        text_put(session->arena, &session->first_errors, session->passed.items,
                 session->passed.count);
    session->passed.count = 0;
    newsroom_read(&session->newsroom, &session->frames);
}

static void listen_once(struct session *session)
{
    enum { SIGNALS, LISTENER, ERRORS, WATCHERS };
    struct arena *arena = session->arena;
    session->polled.count = 0;
    vec_add(arena, &session->polled, session->job.signals.file, POLLIN);
    vec_add(arena, &session->polled, session->listener, POLLIN);
    vec_add(arena, &session->polled, session->errors.file, POLLIN);
    vec_each (watcher, session->watchers)
        vec_add(arena, &session->polled, watcher->file, POLLIN);
    const struct pollfd *polled = session->polled.items;
    poll(session->polled.items, session->polled.count, TICK_MILLISECONDS);
    job_process_attend(&session->job);
    if (polled[ERRORS].revents) {
        read_from(arena, &session->errors);
        pass_errors_on(session, false);
    }
    for (size_t i = session->watchers.count; i--;) {
        struct source *watcher = &session->watchers.items[i];
        if (!polled[WATCHERS + i].revents)
            continue;
        read_from(arena, watcher);
        newsroom_read(&session->newsroom, &watcher->text);
        if (watcher->file < 0)
            vec_remove(&session->watchers, i, 1);
    }
    for (int file; (file = socket_accept(session->listener, NULL)) >= 0;)
        vec_add(arena, &session->watchers, file);
}

// The states were taken at different times. They hold together once every rank has said, after
// the last of them came, that it has still not moved.
static bool confirms_deadlock(struct session *session)
{
    bool is_confirmed = session->suspects.count;
    vec_each (suspect, session->suspects) {
        if (suspect->process->states != suspect->states) {
            session->suspects.count = 0;
            return false;
        }
        is_confirmed &= suspect->process->beats >= suspect->beats + CONFIRMING_BEATS;
    }
    return is_confirmed;
}

static void look_for_deadlock(struct session *session)
{
    if (confirms_deadlock(session)) {
        vec_each (suspect, session->suspects)
            suspect->process->is_stuck = true;
        session->facts->end = RUN_DEADLOCKED;
        return;
    }
    if (session->suspects.count)
        return;
    struct arena *scratch = arena_create();
    run_processes stuck = session->request->find_stuck(scratch, session->facts->processes);
    vec_each (process, stuck)
        vec_add(session->arena, &session->suspects, *process, (*process)->states,
                (*process)->beats);
    arena_destroy(scratch);
}

// A job whose ranks have all been heard may say what it likes about jobdoctor's path.
static struct absence *find_absence(struct arena *arena, const struct session *session)
{
    const run_ranks heard = session->facts->ranks;
    if (session->errand.coverage == COVERS_THIS_HOST ||
        (heard.count && (int64_t)heard.count >= heard.items[0]->size))
        return NULL;
    return absence_read(arena, text_bytes(text_finish(session->first_errors)), session->agent);
}

// Hydra and srun leave the other ranks waiting for ever.
static bool has_lasting_absence(struct session *session, double now)
{
    struct arena *scratch = arena_create();
    if (!find_absence(scratch, session))
        session->absent_since = now;
    arena_destroy(scratch);
    return now - session->absent_since > 2 * grace;
}

static void judge(struct session *session, double now)
{
    const double judge_every = 0.25;
    if (now - session->judged_at < judge_every)
        return;
    session->judged_at = now;
    bool is_meeting = false;
    vec_each (process, session->facts->processes)
        is_meeting |= (*process)->seen.phase == PHASE_MEETING && !(*process)->seen.is_gone;
    if (!is_meeting)
        session->meeting_since = now;
    if (has_lasting_absence(session, now))
        session->facts->end = RUN_LACKED_AGENT;
    else if (now - session->meeting_since > session->request->timeout)
        session->facts->end = RUN_NEVER_MET;
    else
        look_for_deadlock(session);
}

// The launcher gets the first chance, because only it can reach the other hosts.
static void end_job(struct session *session, double now)
{
    if (!session->ending_step)
        session->ending_since = now;
    if (now - session->ending_since < session->ending_step * grace && !session->job.has_ended)
        return;
    if (session->ending_step++ || session->job.has_ended)
        vec_each (watcher, session->watchers)
            send(watcher->file, &(char){WATCHER_KILL}, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (!session->job.has_ended && session->ending_step != 2)
        kill(session->job.pid, session->ending_step <= 3 ? SIGTERM : SIGKILL);
}

static bool awaits_examination(const struct session *session)
{
    vec_each (rank, session->facts->ranks)
        if ((*rank)->loads && (*rank)->loads->is_examining)
            return session->watchers.count;
    return false;
}

static void watch(struct session *session)
{
    struct run_facts *facts = session->facts;
    session->meeting_since = session->absent_since = host_clock();
    while (!session->job.has_ended) {
        listen_once(session);
        if (facts->end == RUN_ENDED && session->job.signals.stop_signal)
            facts->end = RUN_INTERRUPTED;
        if (facts->end == RUN_ENDED)
            judge(session, host_clock());
        if (facts->end >= RUN_DEADLOCKED)
            end_job(session, host_clock());
    }
    for (double deadline = host_clock() + last_words;
         host_clock() < deadline && (session->watchers.count || session->errors.file >= 0 ||
                                     (facts->end != RUN_ENDED && job_process_has_remains()));)
        listen_once(session);
    for (double deadline = host_clock() + RUN_EXAMINATION_SECONDS;
         host_clock() < deadline && awaits_examination(session);)
        listen_once(session);
    // Only what a launcher's leftovers would write later is given up.
    for (int reads = 0;
         reads < 256 && poll(&(struct pollfd){session->errors.file, POLLIN}, 1, 0) > 0; reads++)
        read_from(session->arena, &session->errors);
    pass_errors_on(session, true);
    facts->status = session->job.status;
    facts->signal = session->job.signals.stop_signal;
    if ((facts->absence = find_absence(session->arena, session)))
        facts->end = RUN_LACKED_AGENT;
}

const char *run_job(struct arena *arena, const struct run_request *request, struct run_facts *facts)
{
    struct session *session = ARENA_NEW(arena, struct session, arena, request, facts);
    const char *agent = session->agent = host_own_path(arena);
    if (!agent)
        return "cannot find jobdoctor's own file, which the ranks need";
    session->errand = (struct run_errand){
        text_format(arena, "%08x%x", host_unique_number(), getpid()), .filter = request->filter};
    session->listener = socket_listen(run_errand_socket(arena, &session->errand), SOCKET_STREAM);
    session->mark = frames_mark(arena, session->errand.token);
    strings words = plan(session, agent), environment = host_environment();
    vec_each (assignment, request->command.assignments)
        environment = environment_assign(arena, environment, *assignment);
    // Open MPI behaves differently when it is called by its full path, so the word stays as it is.
    const char *path = search_path_find(arena, files_live(arena),
                                        environment_get(environment, "PATH"), words.items[0]);
    newsroom_open(arena, &session->newsroom, session->errand.token, facts);
    if (!job_process_start(arena, &session->job, path, words, environment,
                           session->errand.may_use_errors))
        return text_format(arena, "cannot start the job: %s", strerror(errno));
    session->errors.file = session->job.errors;
    watch(session);
    if (session->newsroom.answers.garbled)
        gaps_add(arena, &facts->gaps, "some of the ranks' last news",
                 "it was cut short on its way through the launcher");
    signal_relay_close(&session->job.signals);
    if (request->checks_gpus)
        run_benchmark(arena, request, facts);
    return NULL;
}
