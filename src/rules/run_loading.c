#include "rules/run_loading.h"

#include "rules/rules.h"

enum { LOADER_STATUS = 127 };

static bool has_failed(const struct run_facts *facts)
{
    return facts->status && facts->end == RUN_ENDED;
}

// The loader's status comes as well from a program that never starts, and the launcher then kills
// the other ranks.
static bool may_have_called_undefined(const struct run_facts *facts)
{
    vec_each (rank, facts->ranks) {
        const struct run_loads *loads = (*rank)->loads;
        if (loads && (loads->has_exited ? loads->status == LOADER_STATUS && !loads->is_watched
                                        : loads->is_watched && !loads->has_started))
            return false;
    }
    return facts->status == LOADER_STATUS;
}

static bool is_borne_out(const struct run_facts *facts, const struct run_loads *loads,
                         const struct fault *fault)
{
    if (fault->kind == FAULT_PRELOAD_IGNORED || fault->kind == FAULT_LEGACY_API)
        return true;
    const bool went_well = loads->has_exited && !loads->status;
    if (!fault->is_observed && (went_well || !facts->status || !fault_is_fatal(fault)))
        return false;
    if (fault_is_lazy(fault) && fault_is_fatal(fault))
        return (fault->is_observed || !loads->has_exited) && may_have_called_undefined(facts);
    if (fault->is_observed)
        return !fault_is_fatal(fault) || facts->status || loads->status;
    if (fault->occasion && !fault_is_of_cuda(fault))
        return loads->is_watched ? loads->names_link_error && !loads->observed &&
                                       (fault->is_opened || fault->kind == FAULT_METHOD_MISSING)
                                 : loads->names_link_error;
    if (fault_is_of_cuda(fault))
        return !loads->is_watched && has_failed(facts);
    // A wrapper that has started says nothing of what it was to start.
    return !loads->has_started || fault->kind <= FAULT_WRONG_ARCHITECTURE;
}

static struct loading *sift(struct arena *arena, const struct run_facts *facts,
                            const struct run_loads *loads, struct loading *loading)
{
    bool *is_kept = arena_alloc(arena, loading->faults.count + 1);
    vec_each (fault, loading->faults)
        is_kept[fault - loading->faults.items] = is_borne_out(facts, loads, fault);
    return loading_with_faults(arena, loading, is_kept);
}

// The prediction knows the source line, and how to mend an interpreter's options.
static struct loading *as_predicted(struct arena *arena, struct loading *predicted,
                                    const struct loading *observed)
{
    bool *is_kept = arena_alloc(arena, predicted->faults.count + 1);
    vec_each (seen, observed->faults) {
        const struct fault *twin = NULL;
        vec_each (fault, predicted->faults)
            if (fault_is_fatal(fault) && fault_is_fatal(seen) && fault->kind == seen->kind &&
                !fault_is_of_cuda(fault) && text_equal(fault->name, seen->name))
                twin = fault;
        if (!twin)
            return NULL;
        is_kept[twin - predicted->faults.items] = true;
    }
    return loading_with_faults(arena, predicted, is_kept);
}

static struct loading *reconcile(struct arena *arena, const struct run_facts *facts,
                                 const struct run_loads *loads, const struct sighting *predicted)
{
    struct loading *kept = sift(arena, facts, loads, predicted->loading);
    struct loading *observed = loads->observed ? sift(arena, facts, loads, loads->observed) : NULL;
    if (!observed || !observed->faults.count || faults_count_fatal(kept->faults))
        return kept;
    // The rule for MPI's transports reports that fallback.
    if (!faults_count_fatal(observed->faults) && predicted->setting &&
        predicted->setting->transports.count)
        return kept;
    struct loading *same = as_predicted(arena, predicted->loading, observed);
    if (same)
        return same;
    // Hosts are compared by what their commands load, and not by how far each has come.
    observed = arena_copy(arena, observed, sizeof *observed);
    observed->objects = predicted->loading->objects;
    return observed;
}

static bool have_ranks_met(const struct run_facts *facts)
{
    vec_each (process, facts->processes)
        if ((*process)->seen.phase == PHASE_FINALIZED)
            return true;
    return !facts->status && facts->end == RUN_ENDED;
}

struct survey *run_loading_survey(struct arena *arena, const struct run_facts *facts)
{
    struct survey *survey =
        ARENA_NEW(arena, struct survey, .has_run = true, .have_ranks_met = have_ranks_met(facts));
    struct map by_key = {0};
    vec_each (rank, facts->ranks) {
        struct sighting *sighting = (*rank)->loads ? (*rank)->loads->sighting : NULL;
        if (sighting && sighting->loading)
            *map_slot(arena, &by_key, sighting->key) = sighting;
    }
    vec_each (rank, facts->ranks) {
        const struct run_loads *loads = (*rank)->loads;
        if (!loads || !loads->sighting)
            continue;
        struct sighting own = *loads->sighting;
        const struct sighting *reader = map_get(&by_key, own.key);
        own.loading = reader            ? reconcile(arena, facts, loads, reader)
                      : loads->observed ? sift(arena, facts, loads, loads->observed)
                                        : NULL;
        own.setting = reader ? reader->setting : NULL;
        if (own.loading)
            vec_push(arena, &survey->sightings, own);
    }
    survey_sort(survey);
    return survey;
}

static void add_gaps(const struct run_case *run)
{
    struct arena *arena = run->arena;
    numbers unwatched = {0}, unexamined = {0};
    struct map surveyed = {0};
    vec_each (sighting, run->facts->survey->sightings)
        map_mark(arena, &surveyed, sighting->key ? sighting->key : "");
    vec_each (rank, run->facts->ranks) {
        const struct run_loads *loads = (*rank)->loads;
        if (!loads || !loads->sighting)
            continue;
        vec_each (gap, loads->gaps)
            gaps_add(arena, &run->report->not_checked, gap->what, gap->why);
        if (!loads->is_watched && !loads->gaps.count)
            vec_push(arena, &unwatched, (*rank)->rank);
        if (loads->is_examining || ((*rank)->size > 1 && !map_get(&surveyed, loads->sighting->key)))
            vec_push(arena, &unexamined, (*rank)->rank);
    }
    const bool has_ranks = run->facts->ranks.count > 1;
    if (unwatched.count && !report_count(run->report, SEVERITY_ERROR))
        gaps_add(arena, &run->report->not_checked,
                 text_format(arena, "what is loaded as the job runs%s%s", has_ranks ? " on " : "",
                             has_ranks ? ranks_phrase(arena, &unwatched) : ""),
                 "no loader was heard: the program is static, setuid, or not for this glibc");
    if (unexamined.count)
        gaps_add(arena, &run->report->not_checked,
                 text_format(arena, "the libraries of %s", ranks_phrase(arena, &unexamined)),
                 "the job was ended before they were examined; use jobdoctor check");
}

void run_loading_judge(const struct run_case *run)
{
    const struct survey *survey = run->facts->survey;
    if (!survey)
        return;
    const struct report report = rules_judge(run->arena, survey, false);
    vec_append(run->arena, &run->report->findings, report.findings);
    if (!run->facts->was_rechecked)
        add_gaps(run);
}
