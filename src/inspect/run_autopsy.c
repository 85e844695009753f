#include "inspect/run_autopsy.h"

#include "base/environment.h"
#include "base/path.h"
#include "inspect/run_last_words.h"
#include "inspect/subject.h"
#include "loader/python.h"
#include "system/glob.h"
#include "system/host.h"
#include "system/run_process.h"

enum { LOADER_STATUS = 127, MOST_EXAMINED = 8, SEARCH_SECONDS = 2 };

// One program, and what the evidence makes of its faults.
struct inquest {
    struct arena *arena;
    const struct journal_reader *reader;
    const struct watched_program *program;
    struct subject subject;
    bool opens_locally;                 // the loader does not say which attempts were RTLD_GLOBAL
    faults *faults_by_attempt;          // filled in by a replay, unless NULL
    const struct load_attempt *culprit; // the only failed attempt whose faults are kept
    bool keeps_lazy_faults;
    bool seeks_hidden_bundle; // in the culprit, which did load
};

static bool has_failed(const struct journal_reader *reader)
{
    return !reader->loads.has_exited || reader->loads.status;
}

static bool is_gone(const struct watched_program *program)
{
    return !program->is_replaced && !program->is_unwatched &&
           (program->has_exited || program->is_doomed || !process_status(program->pid).is_alive);
}

// The least that ties a silent program's failure to the rank's.
static bool gave_rank_its_status(const struct inquest *inquest)
{
    return inquest->program->has_exited &&
           inquest->program->status == inquest->reader->loads.status;
}

static bool never_started(const struct watched_program *program)
{
    return !program->history.has_started && is_gone(program);
}

static bool host_has(struct arena *arena, enum hardware hardware, strings variables)
{
    const struct files *files = files_live(arena);
    const char *visible = environment_get(variables, "CUDA_VISIBLE_DEVICES");
    if (hardware == HARDWARE_GPU)
        return !(visible && (!*visible || *visible == '-')) &&
               glob_below(arena, files, "/dev", "nvidia[0-9]*").count;
    return hardware == HARDWARE_NETWORK &&
           glob_below(arena, files, "/sys/class/infiniband", "*").count;
}

static enum hardware hardware_lost(struct arena *arena, const struct journal_reader *reader,
                                   const struct load_history *history,
                                   const struct load_attempt *attempt)
{
    const enum hardware hardware = journal_hardware_lost(arena, reader, attempt);
    return host_has(arena, hardware, history->variables) ? hardware : HARDWARE_NONE;
}

static bool stub_hides_card(struct arena *arena, const struct load_history *history)
{
    return history->has_stub_driver && host_has(arena, HARDWARE_GPU, history->variables);
}

bool autopsy_is_needed(struct arena *arena, const struct journal_reader *reader)
{
    vec_each (program, reader->programs)
        if (stub_hides_card(arena, &(*program)->history))
            return true;
    vec_each (program, reader->programs)
        vec_each (attempt, (*program)->history.attempts)
            if (hardware_lost(arena, reader, &(*program)->history, attempt))
                return true;
    return reader->programs.count &&
           (has_failed(reader) || never_started(vec_last(reader->programs)));
}

static struct loaded *find_opener(const struct process *process, const char *path)
{
    vec_each (object, process->objects)
        if (text_equal((*object)->path, path))
            return *object;
    return NULL;
}

static void replay(const void *context, struct process *process)
{
    const struct inquest *inquest = context;
    const struct load_history *history = &inquest->program->history;
    const struct files *files = process->request.files;
    vec_each (attempt, history->attempts) {
        const bool is_suspect = attempt_may_have_failed(attempt);
        if (is_suspect && !inquest->faults_by_attempt && attempt != inquest->culprit)
            continue;
        process->request.files = files_in_directory(process->arena, files, attempt->directory);
        const bool is_bundle = inquest->seeks_hidden_bundle && attempt == inquest->culprit;
        struct opening opening = process_open(
            process, (struct open_request){attempt->name, find_opener(process, attempt->opener),
                                           !inquest->opens_locally, is_suspect || is_bundle});
        if (is_bundle) {
            python_note_hidden_bundles(process, &opening);
            vec_each (fault, opening.faults)
                fault->weight = WEIGHT_FATAL;
        }
        // A file that was unpacked for the run may be gone by now.
        const bool is_as_it_was = !attempt->path || opening.object->image;
        if (is_suspect && is_as_it_was && !opening.succeeds && inquest->faults_by_attempt)
            inquest->faults_by_attempt[attempt - history->attempts.items] = opening.faults;
        if (attempt == inquest->culprit || (inquest->keeps_lazy_faults && opening.succeeds))
            process_keep(process, opening, (struct fault){0});
        else if (is_suspect)
            process_undo(process, opening);
        else
            process_discard(process, opening);
    }
    process->request.files = files;
}

// The program's own variables, less what jobdoctor has added, over those of the rank.
static strings environment_of(struct arena *arena, const struct load_history *history, strings rank)
{
    strings environment = {0};
    vec_each (assignment, rank)
        if (!text_matches(*assignment, "LD_* CUDA_*"))
            vec_push(arena, &environment, *assignment);
    vec_each (assignment, history->variables)
        environment = environment_assign(arena, environment, *assignment);
    strings lists = STRINGS("LD_PRELOAD", "LD_AUDIT");
    vec_each (name, lists) {
        strings entries = text_words(arena, environment_get(environment, *name), ": "), own = {0};
        vec_each (entry, entries)
            if (!text_matches(path_name(*entry), "jobdoctor-*.so"))
                vec_push(arena, &own, *entry);
        environment = environment_with(arena, environment, *name,
                                       own.count ? strings_join(arena, own, ":") : NULL);
    }
    return environment;
}

// A variable that a script sets on the way cannot be mended from the job's line.
static void mind_scripts(const struct inquest *inquest, strings rank, struct loading *facts)
{
    vec_each (remedy, facts->remedies) {
        vec_each (edit, remedy->edits) {
            if (!edit_sets_variable(*edit) ||
                text_equal(environment_get(rank, edit->name),
                           environment_get(inquest->subject.environment, edit->name)))
                continue;
            remedy->fix->text = text_format(inquest->arena, "%s, where the job itself sets %s",
                                            remedy->fix->text, edit->name);
            remedy->edits.count = 0;
        }
    }
}

static struct loading *diagnose(struct inquest *inquest, const struct rank_start *start)
{
    const struct subject *subject = &inquest->subject;
    struct mender mender = {subject->store, subject->files, subject->environment,
                            start->errand->launch_variables, SEARCH_SECONDS};
    inquest->faults_by_attempt = NULL;
    struct loading *facts = subject_diagnose(inquest->arena, subject, &mender);
    mind_scripts(inquest, start->environment, facts);
    return facts;
}

static bool is_of_kernels(const struct fault *fault)
{
    return fault->kind == FAULT_NO_KERNEL_IMAGE ||
           (fault->kind == FAULT_DRIVER_TOO_OLD && !fault->name);
}

// Keeps the faults of CUDA, or the others, with the weight that the evidence gives them. A missing
// driver that is a needed library is both.
static struct loading *conclude(struct arena *arena, struct loading *facts, bool is_of_cuda,
                                enum weight weight, const char *evidence)
{
    bool *is_kept = arena_alloc(arena, facts->faults.count + 1);
    vec_each (fault, facts->faults) {
        is_kept[fault - facts->faults.items] =
            (fault_is_of_cuda(fault) == is_of_cuda || fault->kind == FAULT_DRIVER_MISSING) &&
            (is_of_cuda || fault_is_fatal(fault)) && fault->kind != FAULT_PTX_ONLY &&
            fault->kind != FAULT_CUDA_MIXED && fault->kind != FAULT_LEGACY_API &&
            (fault->weight != WEIGHT_REMARK || !is_of_kernels(fault));
        fault->weight = weight;
        fault->is_observed = true;
        if (evidence)
            vec_push(arena, &fault->sequel, evidence);
    }
    facts = loading_with_faults(arena, facts, is_kept);
    return facts->faults.count ? facts : NULL;
}

static struct loading *explain_start(struct inquest *inquest, const struct rank_start *start)
{
    struct arena *arena = inquest->arena;
    const struct journal_reader *reader = inquest->reader;
    const struct watched_program *program = inquest->program;
    const bool is_last = program == vec_last(reader->programs);
    if (program->pid == reader->rank_pid || reader->loads.status == LOADER_STATUS)
        return conclude(arena, diagnose(inquest, start), false, WEIGHT_FATAL,
                        "the loader ended it before it began");
    if (!is_last)
        return NULL;
    const bool is_named = has_failed(reader) && strstr(journal_words(arena, reader, 0), " 127");
    return conclude(arena, diagnose(inquest, start), false, is_named ? WEIGHT_FATAL : WEIGHT_REMARK,
                    "it was the last program that the job started, and it never began");
}

static faults *explain_attempts(struct inquest *inquest)
{
    inquest->faults_by_attempt = arena_alloc(
        inquest->arena, (inquest->program->history.attempts.count + 1) * sizeof(faults));
    subject_inspect(inquest->arena, &inquest->subject);
    return inquest->faults_by_attempt;
}

static bool is_made_up_for(struct arena *arena, const struct load_history *history,
                           const struct load_attempt *attempt)
{
    const char *stem = library_stem(arena, attempt->name);
    while (++attempt < history->attempts.items + history->attempts.count)
        if (!attempt_may_have_failed(attempt) &&
            text_equal(library_stem(arena, attempt->name), stem))
            return true;
    return false;
}

static struct loading *explain_last_words(struct inquest *inquest, const struct rank_start *start)
{
    struct arena *arena = inquest->arena;
    const struct load_history *history = &inquest->program->history;
    const faults *found = explain_attempts(inquest);
    for (size_t i = history->attempts.count; i--;) {
        const struct load_attempt *attempt = &history->attempts.items[i];
        if (!found[i].count || is_made_up_for(arena, history, attempt))
            continue;
        const char *words = journal_words(arena, inquest->reader, attempt->words_at);
        const char *complaint = *words || i + 1 < history->attempts.count
                                    ? words
                                    : journal_output(arena, inquest->reader);
        bool is_tied = false;
        vec_each (fault, found[i])
            is_tied |= last_words_tie(arena, complaint, attempt->name, fault) == TIE_LAST;
        // Interpreters always say why they end. Others may say it where it is not heard.
        const bool is_last_act = i + 1 == history->attempts.count && !*words &&
                                 gave_rank_its_status(inquest) && !*attempt->opener &&
                                 !text_matches(path_name(history->program), "python* java");
        if (!is_tied && !is_last_act)
            continue;
        inquest->culprit = attempt;
        return conclude(arena, diagnose(inquest, start), false,
                        is_tied ? WEIGHT_FATAL : WEIGHT_REMARK,
                        text_format(arena, "dlopen of %s failed, and %s", attempt->name,
                                    is_tied ? "that is the last thing that the job complained of"
                                            : "was its last; nothing else ties that to its end"));
    }
    return NULL;
}

static struct loading *explain_cuda(struct inquest *inquest, const struct rank_start *start)
{
    struct arena *arena = inquest->arena;
    struct subject *subject = &inquest->subject;
    const char *words = journal_words(arena, inquest->reader, 0);
    const bool is_blamed = last_words_blame_cuda(arena, words);
    if (!is_blamed && (*words || !gave_rank_its_status(inquest)))
        return NULL;
    subject->driver = ARENA_NEW(arena, struct driver_answers, arena, subject->deadline);
    struct loading *facts = diagnose(inquest, start);
    subject->driver = NULL;
    bool is_certain = false, is_likely = false;
    vec_each (fault, facts->faults) {
        // One of a program's many libraries may lack code for the card, and never be used.
        if (is_of_kernels(fault) && !fault_is_fatal(fault) && *words)
            fault->weight = last_words_blame_kernels(arena, words) ? WEIGHT_RISK : WEIGHT_REMARK;
        is_certain |= fault_is_of_cuda(fault) && fault_is_fatal(fault);
        is_likely |= fault_is_of_cuda(fault) && fault->weight == WEIGHT_RISK;
    }
    if (is_blamed)
        return conclude(arena, facts, true, WEIGHT_FATAL,
                        "the job failed, and its last complaint was about CUDA");
    return is_certain || is_likely
               ? conclude(arena, facts, true, is_certain ? WEIGHT_FATAL : WEIGHT_RISK,
                          "the job tried to use CUDA, and failed")
               : NULL;
}

// A library that loads, and is then refused for its version, may hide the one that a wheel ships.
static struct loading *explain_refusal(struct inquest *inquest, const struct rank_start *start)
{
    struct arena *arena = inquest->arena;
    struct loading *facts = NULL;
    inquest->seeks_hidden_bundle = true;
    vec_each (attempt, inquest->program->history.attempts) {
        if (facts || attempt_may_have_failed(attempt) || strchr(attempt->name, '/') ||
            !last_words_refuse_version(arena,
                                       journal_words(arena, inquest->reader, attempt->words_at),
                                       library_stem(arena, attempt->name)))
            continue;
        inquest->culprit = attempt;
        facts = conclude(arena, diagnose(inquest, start), false, WEIGHT_FATAL,
                         "the job complained of that library's version, and failed");
    }
    inquest->seeks_hidden_bundle = false;
    return facts;
}

static struct loading *explain_death(struct inquest *inquest, const struct rank_start *start)
{
    struct arena *arena = inquest->arena;
    const struct watched_program *program = inquest->program;
    struct loading *facts = explain_last_words(inquest, start);
    if (!facts && strstr(journal_words(arena, inquest->reader, 0), "undefined symbol")) {
        inquest->opens_locally = true;
        facts = explain_last_words(inquest, start);
        inquest->opens_locally = false;
    }
    if (!facts)
        facts = explain_refusal(inquest, start);
    const struct fault *first = facts ? facts->faults.items : NULL;
    if (program->history.has_cuda &&
        (!first || !fault_is_fatal(first) || text_equal(first->name, "libcuda.so.1"))) {
        inquest->culprit = NULL;
        struct loading *of_cuda = explain_cuda(inquest, start);
        facts = of_cuda ? of_cuda : facts;
    }
    if (facts || program->has_exited)
        return facts;
    // The loader ends a process that calls an undefined function, but so does a signal. Only the
    // job's status can tell, so the rules decide.
    inquest->keeps_lazy_faults = true;
    inquest->culprit = NULL;
    facts = conclude(arena, diagnose(inquest, start), false, WEIGHT_FATAL, NULL);
    inquest->keeps_lazy_faults = false;
    for (size_t i = 0; facts && i < facts->faults.count; i++)
        if (!fault_is_lazy(&facts->faults.items[i]))
            return NULL;
    return facts;
}

static struct loading *explain_fallback(struct inquest *inquest, const struct rank_start *start)
{
    struct arena *arena = inquest->arena;
    const struct load_history *history = &inquest->program->history;
    const faults *found = NULL;
    const struct load_attempt *best = NULL;
    enum hardware lost = HARDWARE_NONE;
    inquest->culprit = NULL;
    if (stub_hides_card(arena, history))
        return conclude(arena, diagnose(inquest, start), true, WEIGHT_RISK,
                        "the job went on without CUDA, though this host has a GPU");
    vec_each (attempt, history->attempts) {
        const enum hardware hardware = hardware_lost(arena, inquest->reader, history, attempt);
        if (hardware && !found)
            found = explain_attempts(inquest);
        // A file that is there and cannot load says more than a name that was tried in vain.
        if (hardware && found[attempt - history->attempts.items].count &&
            (!best || (attempt->path && !best->path))) {
            best = attempt;
            lost = hardware;
        }
    }
    if (!(inquest->culprit = best))
        return NULL;
    return conclude(arena, diagnose(inquest, start), false, WEIGHT_RISK,
                    text_format(arena,
                                "dlopen of %s failed, and the job went on without it, though this "
                                "host has %s",
                                best->name, lost == HARDWARE_GPU ? "a GPU" : "an RDMA device"));
}

static struct inquest *open_inquest(struct arena *arena, const struct journal_reader *reader,
                                    const struct watched_program *program,
                                    const struct rank_start *start, struct subject subject)
{
    const struct load_history *history = &program->history;
    struct inquest *inquest = ARENA_NEW(arena, struct inquest, arena, reader, program, subject);
    inquest->subject.files = files_in_directory(arena, subject.files, history->directory);
    inquest->subject.environment = environment_of(arena, history, start->environment);
    vec_push(arena, &inquest->subject.command.words, history->program);
    inquest->subject.follow_context = inquest;
    return inquest;
}

struct loading *autopsy_perform(struct arena *arena, const struct journal_reader *reader,
                                const struct rank_start *start, double deadline)
{
    const struct subject subject = {store_create(arena), files_live(arena), .follow = replay,
                                    .deadline = deadline};
    struct loading *facts = NULL, *doubtful = NULL;
    for (size_t i = reader->programs.count, examined = 0;
         !facts && examined < MOST_EXAMINED && i--;) {
        const struct watched_program *program = reader->programs.items[i];
        const bool has_died =
            has_failed(reader) && is_gone(program) && (!program->has_exited || program->status);
        if (!has_died && !never_started(program))
            continue;
        examined++;
        struct inquest *inquest = open_inquest(arena, reader, program, start, subject);
        facts =
            never_started(program) ? explain_start(inquest, start) : explain_death(inquest, start);
        if (facts && facts->faults.items[0].weight == WEIGHT_REMARK) {
            doubtful = doubtful ? doubtful : facts;
            facts = NULL;
        }
    }
    vec_each (program, reader->programs)
        if (!facts && (*program)->may_fall_back && host_clock() < deadline)
            facts = explain_fallback(open_inquest(arena, reader, *program, start, subject), start);
    return facts ? facts : doubtful;
}
