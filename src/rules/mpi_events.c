// One finding for each mistake that the checkers saw, however many ranks made it however often.
#include "rules/run_findings.h"

enum { MOST_DETAILS = 3, POINTER_REACH = 1 << 16 };

static const struct fault_entry {
    enum code code;
    enum severity severity;
    const char *phrase, *other_label, *cure;
} entries[MPI_FAULT_COUNT] = {
#define FAULT(name, code, severity, phrase, other_label, cure)                                     \
    {CODE_##code, SEVERITY_##severity, phrase, other_label, cure},
#include "facts/mpi_faults.def"
#undef FAULT
};

struct mistake {
    struct sighted_event first;
    run_processes involved;
    strings details;
    int64_t count;
};

static const struct mpi_thread *thread_of_note(const struct run_news *seen)
{
    const struct mpi_thread *found = NULL;
    if (seen->state)
        vec_each (thread, seen->state->threads)
            found = !found || thread->is_in_call ? thread : found;
    return found;
}

// The nearest pointer below the address that another rank sent.
static bool add_followed_pointer(const struct run_case *run, struct run_process *victim,
                                 sighted_events *events)
{
    const struct mpi_crash *crash = victim->seen.crash;
    struct sighted_event best = {0};
    int64_t nearest = POINTER_REACH;
    vec_each (process, run->facts->processes) {
        const numbers pointers = (*process)->seen.pointers;
        for (size_t at = 0; *process != victim && at + 1 < pointers.count; at += 2) {
            // String functions read from the start of an aligned block.
            const int64_t alignment = 64, distance = crash->address - pointers.items[at];
            if (distance > -alignment && distance < nearest) {
                nearest = distance;
                best =
                    (struct sighted_event){*process,
                                           {FAULT_MPI_POINTER_FOLLOWED, victim->seen.rank, 1,
                                            pointers.items[at + 1], crash->place, "an MPI call"}};
            }
        }
    }
    if (!best.process)
        return false;
    vec_each (event, best.process->seen.events)
        if (event->fault == FAULT_MPI_POINTER && event->place == best.event.place)
            best.event.call = event->call;
    best.event.detail =
        text_format(run->arena, "rank %lld sent the address %#llx, and rank %lld faulted at %#llx",
                    (long long)best.process->seen.rank, (long long)(crash->address - nearest),
                    (long long)victim->seen.rank, (long long)crash->address);
    vec_push(run->arena, events, best);
    return true;
}

static enum mpi_fault kind_of_crash(const struct run_news *seen)
{
    vec_each (event, seen->events)
        if (event->fault == FAULT_MPI_DEVICE_BUFFER_TRUSTED && event->place == seen->crash->place)
            return FAULT_MPI_DEVICE_BUFFER_UNREACHED;
    return FAULT_MPI_CRASH;
}

static void add_ending(const struct run_case *run, struct run_process *process,
                       sighted_events *events)
{
    const struct run_news *seen = &process->seen;
    const struct mpi_thread *thread = thread_of_note(seen);
    // A fault that the program survived was its own business.
    bool has_crashed = seen->crash && run->facts->status && run->facts->end == RUN_ENDED &&
                       !(seen->has_exited && !seen->exit_status);
    if (has_crashed && add_followed_pointer(run, process, events))
        return;
    if (has_crashed && seen->crash->is_in_call && thread)
        vec_add(run->arena, events, process,
                {kind_of_crash(seen), BOARD_NOBODY, 1, seen->crash->place, 0, thread->call,
                 text_format(run->arena, "signal %lld, at the address %#llx",
                             (long long)seen->crash->signal, (long long)seen->crash->address)});
    else if (seen->has_exited && !seen->exit_status && !seen->has_aborted &&
             seen->phase == PHASE_RUNNING && thread && run->facts->end == RUN_ENDED)
        vec_add(run->arena, events, process,
                {FAULT_MPI_NO_FINALIZE, BOARD_NOBODY, 1, thread->place, 0, thread->call, ""});
}

static bool is_error(int64_t fault)
{
    return entries[fault].severity == SEVERITY_ERROR;
}

static bool explains(const struct run_case *run, const struct mpi_event *cause,
                     const struct mpi_event *event)
{
    const int64_t fault = event->fault;
    if (cause->fault >= fault)
        return false;
    bool is_same_place =
        text_equal(run_case_where(run, cause->place), run_case_where(run, event->place));
    if (cause->fault <= FAULT_MPI_MISORDERED_COLLECTIVE)
        return fault == FAULT_MPI_UNORDERED_COLLECTIVE || fault == FAULT_MPI_COLLECTIVE_MISMATCH ||
               fault == FAULT_MPI_REJECTED || fault == FAULT_MPI_CRASH;
    if (cause->fault == FAULT_MPI_DEVICE_BUFFER && fault == FAULT_MPI_GPU_DOUBT)
        return is_same_place;
    if (cause->fault == FAULT_MPI_GPU_RACE &&
        (fault == FAULT_MPI_GPU_DOUBT || fault == FAULT_MPI_SEND_MODIFIED ||
         fault == FAULT_MPI_RECEIVE_MODIFIED || fault == FAULT_MPI_PAYLOAD))
        return is_same_place || cause->place == event->other_place;
    if (fault == FAULT_MPI_PAYLOAD)
        return (cause->fault == FAULT_MPI_SEND_MODIFIED && cause->place == event->other_place) ||
               ((cause->fault == FAULT_MPI_RECEIVE_MODIFIED || cause->fault == FAULT_MPI_OVERLAP) &&
                (is_same_place || cause->other_place == event->place ||
                 cause->other_place == event->other_place));
    if (fault == FAULT_MPI_SEND_MODIFIED || fault == FAULT_MPI_RECEIVE_MODIFIED)
        return cause->fault == FAULT_MPI_OVERLAP &&
               (is_same_place || cause->other_place == event->place);
    if (fault == FAULT_MPI_POINTER)
        return cause->fault == FAULT_MPI_POINTER_FOLLOWED && is_same_place;
    if (fault == FAULT_MPI_REQUEST_PENDING)
        return cause->fault == FAULT_MPI_MESSAGE_LOST && is_same_place;
    if (fault == FAULT_MPI_COLLECTIVE_SIDES || fault == FAULT_MPI_BUFFER_TYPE ||
        fault == FAULT_MPI_BUFFER_LIKE_TYPE)
        return is_same_place && is_error(cause->fault);
    return (fault == FAULT_MPI_REJECTED || fault == FAULT_MPI_CRASH) && is_error(cause->fault);
}

// The two sides of a mismatch each report it, with the places the other way round.
static const char *key_of(const struct run_case *run, const struct mpi_event *event)
{
    const char *here = run_case_where(run, event->place),
               *there = run_case_where(run, event->other_place);
    bool is_swapped = strcmp(here, there) > 0;
    if (event->fault == FAULT_MPI_RACE || event->fault == FAULT_MPI_THREAD_LEVEL)
        return text_format(run->arena, "%lld %s", (long long)event->fault, here);
    if (event->fault == FAULT_MPI_NO_FINALIZE || event->fault == FAULT_MPI_TOO_EARLY ||
        event->fault == FAULT_MPI_TOO_LATE)
        return text_format(run->arena, "%lld", (long long)event->fault);
    return text_format(run->arena, "%lld %s\n%s", (long long)event->fault,
                       is_swapped ? there : here, is_swapped ? here : there);
}

static void write_up(const struct run_case *run, const struct mistake *mistake)
{
    struct arena *arena = run->arena;
    const struct mpi_event *event = &mistake->first.event;
    const struct fault_entry *entry = &entries[event->fault];
    struct finding *finding = run_case_add(run, entry->code, entry->severity,
                                           text_format(arena, "%s %s", event->call, entry->phrase),
                                           mistake->involved, entry->cure);
    finding->evidence = mistake->details;
    if (mistake->count > 1)
        strings_addf(arena, &finding->evidence, "seen %lld times", (long long)mistake->count);
    run_case_locate(run, finding, event->place, event->call);
    run_case_locate(run, finding, event->other_place,
                    *entry->other_label ? entry->other_label : "made");
}

// Threads that did not overlap are to blame after all, if the ranks then disagreed at their call.
static void blame_threads(const struct run_case *run, struct mistake *unordered,
                          const struct mistake *mismatch)
{
    struct mpi_event *event = &unordered->first.event;
    const struct mpi_event *symptom = &mismatch->first.event;
    if (event->fault != FAULT_MPI_UNORDERED_COLLECTIVE ||
        symptom->fault != FAULT_MPI_COLLECTIVE_MISMATCH)
        return;
    strings places =
        STRINGS(run_case_where(run, event->place), run_case_where(run, event->other_place));
    if (!strings_contain(places, run_case_where(run, symptom->place)) ||
        !strings_contain(places, run_case_where(run, symptom->other_place)))
        return;
    event->fault = FAULT_MPI_MISORDERED_COLLECTIVE;
    unordered->details = mismatch->details;
    vec_append(run->arena, &unordered->involved, mismatch->involved);
}

void mpi_events_judge(const struct run_case *run, sighted_events events)
{
    struct arena *arena = run->arena;
    vec_each (process, run->facts->processes) {
        vec_each (event, (*process)->seen.events) {
            if (event->fault == FAULT_MPI_DEVICE_BUFFER_TRUSTED)
                continue;
            struct sighted_event *sighted = vec_add(arena, &events, *process, *event);
            if (event->fault == FAULT_MPI_DEVICE_BUFFER &&
                (*process)->seen.phase == PHASE_FINALIZED)
                sighted->event.fault = FAULT_MPI_DEVICE_BUFFER_SURVIVED;
        }
        add_ending(run, *process, &events);
    }
    VEC(struct mistake *) mistakes = {0};
    struct map by_key = {0};
    vec_each (sighted, events) {
        const struct mpi_event *event = &sighted->event;
        if (event->fault < 0 || event->fault >= MPI_FAULT_COUNT)
            continue;
        // The program was told, and coped.
        if (event->fault == FAULT_MPI_ARGUMENT_RAISED && !run->facts->status)
            continue;
        struct mistake **mistake = (struct mistake **)map_slot(arena, &by_key, key_of(run, event));
        if (!*mistake)
            vec_push(arena, &mistakes, *mistake = ARENA_NEW(arena, struct mistake, *sighted));
        vec_push(arena, &(*mistake)->involved, sighted->process);
        vec_push(arena, &(*mistake)->involved,
                 run_case_peer(run, sighted->process, event->other_rank));
        (*mistake)->count += event->count;
        // What both sides of a mismatch say is one fact.
        bool is_echo = event->fault == FAULT_MPI_COLLECTIVE_MISMATCH && (*mistake)->details.count;
        if (*event->detail && (*mistake)->details.count < MOST_DETAILS && !is_echo)
            strings_add_new(arena, &(*mistake)->details, event->detail);
    }
    vec_each (mistake, mistakes)
        vec_each (other, mistakes)
            blame_threads(run, *mistake, *other);
    for (int64_t fault = 0; fault < MPI_FAULT_COUNT; fault++) {
        vec_each (mistake, mistakes) {
            bool is_symptom = (*mistake)->first.event.fault != fault;
            vec_each (cause, mistakes)
                is_symptom =
                    is_symptom || explains(run, &(*cause)->first.event, &(*mistake)->first.event);
            if (!is_symptom)
                write_up(run, *mistake);
        }
    }
}
