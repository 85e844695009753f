// The observed facts behind a loading fault.
#include "base/path.h"
#include "rules/cause.h"

enum { MOST_SYMBOLS = 6, MOST_COPIES = 4 };

struct witness {
    struct arena *arena;
    const struct survey *survey;
    const struct cause *cause;
    struct testimony *testimony;
    struct map *references;
    const char *it; // the library, by name where the cause covers several
};

#define SAY(witness, ...)                                                                          \
    testimony_add((witness)->arena, (witness)->testimony, (witness)->cause->sighting, __VA_ARGS__)

static const struct object *object_in(const struct sighting *sighting, const char *name)
{
    if (!sighting || faults_count_fatal(sighting->loading->faults))
        return NULL;
    vec_each (object, sighting->loading->objects)
        if (object->path && object->found_by && text_equal(object->name, name))
            return object;
    return NULL;
}

// A place where the library does load.
struct reference {
    const char *who;
    const struct object *object; // NULL if there is none
};

// The launching host is preferred. Its shell may find what its ranks do not.
static struct reference search_reference(struct arena *arena, const struct survey *survey,
                                         const char *name)
{
    const struct sighting *best = object_in(survey->home, name) ? survey->home : NULL;
    bool has_local_rank = false;
    for (size_t i = 0; survey->launcher && i < survey->sightings.count; i++) {
        const struct sighting *sighting = &survey->sightings.items[i];
        bool is_local = text_equal(sighting->host, survey->local_host);
        has_local_rank |= is_local;
        if ((!best || is_local) && object_in(sighting, name))
            best = sighting;
    }
    if (!best)
        return (struct reference){0};
    return (struct reference){best == survey->home && has_local_rank
                                  ? text_format(arena, "your shell on %s", best->host)
                                  : best->host,
                              object_in(best, name)};
}

// Thousands of hosts may ask for the same name.
static const struct reference *find_reference(const struct witness *witness, const char *name)
{
    void **slot = map_slot(witness->arena, witness->references, name ? name : "");
    if (!*slot) {
        const struct reference found = search_reference(witness->arena, witness->survey, name);
        *slot = arena_copy(witness->arena, &found, sizeof found);
    }
    return *slot;
}

static const char *forwarded_variable(const struct cause *cause)
{
    for (size_t i = 0; cause->remedy && i < cause->remedy->edits.count; i++)
        if (cause->remedy->edits.items[i].kind == EDIT_FORWARD)
            return cause->remedy->edits.items[i].name;
    return NULL;
}

static void say_not_forwarded(const struct witness *witness, const struct fault *fault,
                              const struct object *reference, const char *variable)
{
    struct arena *arena = witness->arena;
    const struct copy *copy = fault_good_copy(fault, COPY_SAME_NAME);
    const char *what = copy ? copy->path : fault->name;
    if (copy && reference && text_equal(copy->path, reference->path))
        what = copy->build_id && text_equal(copy->build_id, reference->build_id)
                   ? "the same file there"
                   : "a file of that name there";
    if (witness->cause->faults.count > 1)
        what = "these libraries";
    testimony_add_possession(arena, witness->testimony, witness->cause->sighting,
                             text_format(arena, "%s, but %s does not forward %s", what,
                                         witness->survey->launcher, variable));
}

static void say_symbols(const struct witness *witness, const struct fault *fault)
{
    size_t lazy = 0;
    vec_each (symbol, fault->symbols) {
        lazy += symbol->is_lazy;
        if (symbol - fault->symbols.items < MOST_SYMBOLS)
            SAY(witness, "%s needs %s%s%s%s", fault->needed_by, symbol->spelled,
                symbol->version ? "@" : "", symbol->version ? symbol->version : "",
                text_equal(symbol->spelled, symbol->name)
                    ? ""
                    : text_format(witness->arena, " (%s)", symbol->name));
    }
    if (fault->symbols.count > MOST_SYMBOLS)
        SAY(witness, "and %zu more symbols", fault->symbols.count - MOST_SYMBOLS);
    if (lazy == fault->symbols.count)
        SAY(witness, "%s bound lazily, and so kill%s the process only when called",
            lazy == 1 ? "it is" : "they are", lazy == 1 ? "s" : "");
}

static void say_need(const struct witness *witness, const struct fault *fault)
{
    const char *target = witness->cause->sighting->loading->target;
    if (fault->occasion)
        SAY(witness, "it happens at %s%s", fault->occasion,
            fault->weight == WEIGHT_FATAL || fault_is_of_cuda(fault)
                ? ""
                : ", which this run may not reach or need");
    if (fault_is_of_cuda(fault) && fault->kind != FAULT_DRIVER_MISSING &&
        fault->kind != FAULT_LEGACY_API)
        return;
    if (fault->kind == FAULT_METHOD_MISSING)
        for (size_t i = 0; i < fault->symbols.count && i < MOST_SYMBOLS; i++)
            SAY(witness, "no loaded library has %s, for %s", fault->symbols.items[i].name,
                fault->symbols.items[i].spelled);
    else if (fault->versions.count)
        SAY(witness, "%s needs version %s", fault->needed_by,
            strings_phrase(witness->arena, fault->versions, 4));
    else if (fault->symbols.count)
        say_symbols(witness, fault);
    else if (fault->kind == FAULT_PRELOAD_IGNORED)
        SAY(witness, "%s names it", fault->found_by);
    else if (fault->needed_by && !fault->is_opened && !text_equal(fault->needed_by, target))
        SAY(witness, "%s needs %s", fault->needed_by, witness->it);
}

static void say_outcome(const struct witness *witness, const struct fault *fault)
{
    if (fault->path && fault->found_by && fault->kind != FAULT_PRELOAD_IGNORED)
        SAY(witness, "%s finds %s, through %s%s%s",
            text_equal(fault->found_by, "java.library.path") ? "the JVM" : "the loader",
            fault->path, fault->found_by, fault->detail ? ": " : "",
            fault->detail ? fault->detail : "");
    else if (fault->detail)
        SAY(witness, "%s: %s", fault->path ? fault->path : fault->name, fault->detail);
    if (fault->searched.count)
        SAY(witness, "searched: %s", strings_join(witness->arena, fault->searched, ", "));
    vec_each (remark, fault->remarks)
        SAY(witness, "%s", *remark);
}

static void say_copy(const struct witness *witness, const struct fault *fault,
                     const struct copy *copy)
{
    const char *path =
        copy->place ? text_format(witness->arena, "%s (%s)", copy->path, copy->place) : copy->path;
    if (copy->relation == COPY_OTHER_VERSION)
        SAY(witness, "near miss: needs %s; you have %s, as %s", fault->name,
            copy->soname ? copy->soname : path_name(copy->path), path);
    else if (copy->relation == COPY_PROVIDER && copy->misfit)
        SAY(witness, "%s provides it, but will not do: %s", path, copy->misfit);
    else if (copy->relation == COPY_PROVIDER)
        SAY(witness, "%s provides it, but nothing asks for that library", path);
    else if (copy->misfit)
        SAY(witness, "%s will not do: %s", path, copy->misfit);
    else if (copy->relation == COPY_HIDDEN && fault_is_of_cuda(fault))
        SAY(witness, "that hides %s", path);
    else if (copy->relation == COPY_HIDDEN)
        SAY(witness, "that hides a good copy, %s", path);
    else if (!fault->name || !strcasecmp(path_name(copy->path), fault->name))
        SAY(witness, "there is a copy outside the search: %s", path);
    else
        SAY(witness, "there is a copy under another name or path: %s", path);
}

static void say_copies(const struct witness *witness, const struct fault *fault)
{
    size_t said = 0;
    bool has_good = false;
    vec_each (copy, fault->copies) {
        bool is_good = !copy->misfit && copy->relation != COPY_OTHER_VERSION;
        // Once a good copy is named, more of them and near misses add nothing.
        if (said == MOST_COPIES || (has_good && !copy->misfit))
            continue;
        say_copy(witness, fault, copy);
        has_good |= is_good;
        said++;
    }
}

static void say_fault(const struct witness *witness, const struct fault *fault)
{
    const char *variable = forwarded_variable(witness->cause);
    const struct reference *found = find_reference(witness, fault->name);
    const struct object *reference = found->object;
    if (reference)
        SAY(witness, "%s finds %s in %s, through %s", found->who, witness->it,
            path_directory(witness->arena, reference->path), reference->found_by);
    say_need(witness, fault);
    if (!variable || fault->path)
        say_outcome(witness, fault);
    if (variable)
        say_not_forwarded(witness, fault, reference, variable);
    else
        say_copies(witness, fault);
    vec_each (event, fault->sequel)
        SAY(witness, "%s", *event);
}

void cause_testify(struct arena *arena, const struct survey *survey, const struct cause *cause,
                   struct testimony *testimony, struct map *references)
{
    vec_each (item, cause->faults) {
        const struct fault *fault = *item;
        bool is_several = cause->faults.count > 1 && fault->name;
        say_fault(&(struct witness){arena, survey, cause, testimony, references,
                                    is_several ? fault->name : "it"},
                  fault);
    }
}
