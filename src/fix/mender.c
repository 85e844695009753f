#include "fix/mender.h"

#include "fix/cures.h"
#include "fix/wording.h"
#include "system/host.h"

enum { MOST_TRIALS = 150, MOST_EDITS = 16 };

// A set of edits, and what the model makes of the target with them.
struct state {
    edits edits;
    struct loading *facts;
};

struct goal {
    const struct loading *original;
    faults tolerated;  // they may remain
    bool may_swap;     // other libraries may come from new places
    bool only_forward; // nothing is searched for
};

bool treatment_is_spent(const struct treatment *treatment)
{
    return treatment->trials_left <= 0 || host_clock() > treatment->mender->deadline;
}

// Undefined symbols keep their identity when the library that should have them is found out.
static bool same_fault(const struct fault *a, const struct fault *b)
{
    return a->kind == b->kind && text_equal(a->needed_by, b->needed_by) &&
           (a->symbols.count && b->symbols.count
                ? text_equal(a->symbols.items[0].name, b->symbols.items[0].name)
                : text_equal(a->name, b->name) && text_equal(a->path, b->path));
}

static bool holds_fault(faults list, const struct fault *fault)
{
    vec_each (other, list)
        if (same_fault(other, fault))
            return true;
    return false;
}

static struct fault *first_to_cure(const struct goal *goal, const struct loading *facts)
{
    vec_each (fault, facts->faults) {
        if (holds_fault(goal->tolerated, fault))
            continue;
        // A cure may uncover a warning, or trouble with the GPU, for which it is not to blame.
        if (holds_fault(goal->original->faults, fault)
                ? fault_wants_cure(fault)
                : fault->kind == FAULT_PRELOAD_IGNORED ||
                      (fault_is_fatal(fault) && !fault_is_of_cuda(fault)))
            return fault;
    }
    return NULL;
}

static bool is_at_fault(const struct loading *facts, const struct object *object)
{
    vec_each (fault, facts->faults)
        if (!object->path || text_equal(fault->path, object->path))
            return true;
    return false;
}

static const struct object *object_named(const struct loading *facts, const char *name)
{
    vec_each (object, facts->objects)
        if (text_equal(object->name, name))
            return object;
    return NULL;
}

// The healthy libraries for which the edits bring in another file.
static strings list_swapped(struct treatment *treatment, const struct loading *before,
                            const struct loading *after)
{
    strings names = {0};
    vec_each (object, after->objects) {
        const struct object *former = object_named(before, object->name);
        if (former && object->path && !is_at_fault(before, former) &&
            !treatment->retrial.cures->is_same_file(treatment, former->path, object->path))
            vec_push(treatment->arena, &names, object->name);
    }
    return names;
}

static const char *find_unsafe(struct treatment *treatment, const struct loading *before,
                               const struct loading *after)
{
    vec_each (object, after->objects) {
        const struct object *former = object_named(before, object->name);
        if (!object->path || !treatment->retrial.cures->is_unsafe ||
            !text_equal(object->found_by, "LD_LIBRARY_PATH") ||
            (former && former->path &&
             treatment->retrial.cures->is_same_file(treatment, former->path, object->path)))
            continue;
        const char *why = treatment->retrial.cures->is_unsafe(treatment, object->path);
        if (why)
            return text_format(treatment->arena, "it would bring in %s: %s", object->path, why);
    }
    return NULL;
}

// Trading one fault of the driver for another is no cure.
static const char *find_cuda_obstacle(struct arena *arena, const struct loading *before,
                                      const struct loading *after)
{
    vec_each (fault, after->faults)
        if (fault_is_of_cuda(fault) && !holds_fault(before->faults, fault) &&
            (fault_wants_cure(fault) || fault->kind == FAULT_DRIVER_MISSING))
            return wording_of_obstacle(arena, fault);
    return NULL;
}

static bool repeats_edit(edits made, edits more)
{
    vec_each (edit, more)
        vec_each (earlier, made)
            if (text_equal(edit->name, earlier->name) &&
                (text_equal(edit->value, earlier->value) || edit->kind == EDIT_FORWARD))
                return true;
    return false;
}

static bool cure(struct treatment *treatment, const struct goal *goal, struct state *state);

// NOLINTNEXTLINE(misc-no-recursion): bounded by MOST_EDITS
static bool try_proposal(struct treatment *treatment, const struct goal *goal,
                         const struct fault *fault, const struct proposal *proposal,
                         struct state *state)
{
    struct arena *arena = treatment->arena;
    if (treatment_is_spent(treatment) || repeats_edit(state->edits, proposal->edits))
        return false;
    treatment->trials_left--;
    struct state next = {vec_clone(arena, state->edits), NULL};
    vec_append(arena, &next.edits, proposal->edits);
    next.facts = treatment->retrial.run(arena, treatment->retrial.subject, next.edits);
    if (holds_fault(next.facts->faults, fault) || next.facts->is_unjudged)
        return false;

    const char *misfit = find_unsafe(treatment, goal->original, next.facts);
    if (!misfit && fault_is_of_cuda(fault))
        misfit = find_cuda_obstacle(arena, state->facts, next.facts);
    bool is_forward = proposal->edits.items[0].kind == EDIT_FORWARD;
    if (!misfit && !goal->may_swap && !is_forward &&
        list_swapped(treatment, state->facts, next.facts).count)
        return false;
    const struct fault *later = first_to_cure(goal, next.facts);
    if (!misfit && cure(treatment, goal, &next)) {
        *state = next;
        return true;
    }
    if (!misfit && later && !holds_fault(goal->original->faults, later))
        misfit = wording_of_obstacle(arena, later);
    if (proposal->copy && goal->may_swap && !treatment_is_spent(treatment))
        proposal->copy->misfit = misfit;
    return false;
}

// Depth first: a library that is found may reveal the next that is missing.
// NOLINTNEXTLINE(misc-no-recursion): bounded by MOST_EDITS
static bool cure(struct treatment *treatment, const struct goal *goal, struct state *state)
{
    struct fault *fault = first_to_cure(goal, state->facts);
    if (!fault || !fault_wants_cure(fault) || state->edits.count >= MOST_EDITS)
        return !fault;
    proposals list = {0};
    if (treatment->retrial.cures->propose_forwarding)
        list = treatment->retrial.cures->propose_forwarding(treatment, state->facts, fault);
    if (!goal->only_forward) {
        if (state->facts != goal->original)
            treatment->retrial.cures->find_copies(treatment, state->facts, fault);
        vec_append(treatment->arena, &list,
                   treatment->retrial.cures->propose(treatment, state->facts, fault));
    }
    vec_each (proposal, list)
        if (try_proposal(treatment, goal, fault, proposal, state))
            return true;
    return false;
}

static bool has_missing_object(const struct loading *facts)
{
    vec_each (fault, facts->faults)
        if (fault->kind == FAULT_LIBRARY_MISSING && fault_is_fatal(fault))
            return true;
    return false;
}

// A cure that needed no search still names the file that it brings in.
static void note_file_used(struct treatment *treatment, struct fault *fault,
                           const struct loading *after)
{
    const struct object *object = fault->name ? object_named(after, fault->name) : NULL;
    if (!object || !object->path)
        return;
    vec_each (copy, fault->copies) {
        if (treatment->retrial.cures->is_same_file(treatment, copy->path, object->path)) {
            copy->misfit = NULL;
            return;
        }
    }
    vec_add(treatment->arena, &fault->copies, COPY_SAME_NAME, object->path,
            .build_id = object->build_id);
}

static void add_remedy(struct treatment *treatment, struct loading *facts, struct state state)
{
    struct arena *arena = treatment->arena;
    struct remedy *remedy = vec_add(arena, &facts->remedies, state.edits);
    vec_each (fault, facts->faults) {
        if (holds_fault(state.facts->faults, fault))
            continue;
        vec_push(arena, &remedy->cures, fault - facts->faults.items);
        note_file_used(treatment, fault, state.facts);
    }
    remedy->cures_all = !faults_count_fatal(state.facts->faults);
    const char *text = wording_of_edits(arena, state.edits);
    strings swapped = list_swapped(treatment, facts, state.facts);
    if (swapped.count)
        text = text_format(arena, "%s; this also replaces %s", text,
                           strings_phrase(arena, swapped, 3));
    vec_each (fault, state.facts->faults)
        if (fault_is_fatal(fault) && !holds_fault(facts->faults, fault))
            text = text_format(arena, "%s; %s", text, wording_of_obstacle(arena, fault));
    // While a library is missing, the model cannot check symbols.
    remedy->fix = ARENA_NEW(arena, struct fix, text,
                            .confidence = has_missing_object(state.facts) ? CONFIDENCE_SUGGESTED
                                                                          : CONFIDENCE_VERIFIED);
}

static bool reach(struct treatment *treatment, struct loading *facts, struct goal goal)
{
    for (int pass = 0; pass < (goal.only_forward ? 1 : 2); pass++) {
        struct state state = {.facts = facts};
        goal.may_swap = pass;
        if (cure(treatment, &goal, &state)) {
            add_remedy(treatment, facts, state);
            return true;
        }
    }
    return false;
}

static bool is_cured(const struct loading *facts, int64_t index)
{
    vec_each (remedy, facts->remedies)
        vec_each (cured, remedy->cures)
            if (*cured == index)
                return true;
    return false;
}

static void cure_one_by_one(struct treatment *treatment, struct loading *facts)
{
    for (size_t i = 0; i < facts->faults.count && !treatment_is_spent(treatment); i++) {
        if (!fault_wants_cure(&facts->faults.items[i]) || is_cured(facts, (int64_t)i))
            continue;
        faults others = vec_clone(treatment->arena, facts->faults);
        vec_remove(&others, i, 1);
        reach(treatment, facts, (struct goal){facts, .tolerated = others});
    }
}

static size_t count_wanting_cure(const struct loading *facts)
{
    size_t count = 0;
    vec_each (fault, facts->faults)
        count += fault_wants_cure(fault);
    return count;
}

static void search(struct treatment *treatment, struct loading *facts)
{
    if (reach(treatment, facts, (struct goal){facts, .only_forward = true}))
        return;
    struct loading *listed =
        treatment->retrial.run(treatment->arena, treatment->retrial.subject, (edits){0});
    vec_each (fault, facts->faults)
        treatment->retrial.cures->find_copies(treatment, listed, fault);
    if (!reach(treatment, facts, (struct goal){facts}) && count_wanting_cure(facts) > 1)
        cure_one_by_one(treatment, facts);
}

void mender_treat(struct arena *arena, struct mender *mender, struct retrial retrial,
                  struct loading *facts)
{
    if (!count_wanting_cure(facts))
        return;
    struct treatment treatment = {arena, mender, retrial, .trials_left = MOST_TRIALS};
    mender->deadline = host_clock() + mender->seconds_left;
    if (mender->seconds_left > 0)
        search(&treatment, facts);
    mender->seconds_left = mender->deadline - host_clock();
    if (!facts->remedies.count && treatment_is_spent(&treatment))
        gaps_add(arena, &facts->gaps, "every possible fix", "the search reached its limit");
}
