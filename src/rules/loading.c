// One finding for each cause of loading faults, however many files, ranks and hosts it affects.
#include "rules/cause.h"
#include "rules/rules.h"

typedef VEC(struct cause) causes;

struct case_file {
    struct cause first;
    struct audience audience;
    struct testimony testimony;
    strings targets;
    struct map targets_seen, testified, references;
    const struct remedy *remedy;
};

const struct copy *fault_good_copy(const struct fault *fault, enum copy_relation relation)
{
    vec_each (copy, fault->copies)
        if (copy->relation == relation && !copy->misfit)
            return copy;
    return NULL;
}

strings cause_names(struct arena *arena, const struct cause *cause)
{
    strings names = {0};
    vec_each (fault, cause->faults)
        if ((*fault)->name)
            strings_add_new(arena, &names, (*fault)->name);
    return names;
}

static enum code code_for(const struct fault *fault)
{
    static const enum code codes[] = {
        [FAULT_PROGRAM_MISSING] = CODE_PROGRAM_NOT_FOUND,
        [FAULT_PROGRAM_FORBIDDEN] = CODE_PROGRAM_NOT_EXECUTABLE,
        [FAULT_PROGRAM_INVALID] = CODE_PROGRAM_NOT_EXECUTABLE,
        [FAULT_WRAPPER_REFUSES] = CODE_WRAPPER_FAILED,
        [FAULT_INTERPRETER_MISSING] = CODE_INTERPRETER_NOT_FOUND,
        [FAULT_WRONG_ARCHITECTURE] = CODE_WRONG_ARCHITECTURE,
        [FAULT_LIBRARY_MISSING] = CODE_LIBRARY_NOT_FOUND,
        [FAULT_LIBRARY_INVALID] = CODE_LIBRARY_INVALID,
        [FAULT_VERSION_MISSING] = CODE_VERSION_NOT_FOUND,
        [FAULT_SYMBOL_UNDEFINED] = CODE_SYMBOL_UNDEFINED,
        [FAULT_PRELOAD_IGNORED] = CODE_PRELOAD_IGNORED,
        [FAULT_BUNDLE_HIDDEN] = CODE_LIBRARY_SHADOWED,
        [FAULT_METHOD_MISSING] = CODE_SYMBOL_UNDEFINED,
        [FAULT_STALE_COPY] = CODE_JAVA_STALE_NATIVE,
        [FAULT_STRAY_COPY] = CODE_DLL_STRAY_COPY,
        [FAULT_SEVERAL_TOOLKITS] = CODE_CUDA_SEVERAL_TOOLKITS,
        [FAULT_DRIVER_MISSING] = CODE_CUDA_DRIVER_MISSING,
        [FAULT_DRIVER_STUB] = CODE_CUDA_STUB_DRIVER,
        [FAULT_DRIVER_TOO_OLD] = CODE_CUDA_DRIVER_TOO_OLD,
        [FAULT_DRIVER_MISMATCH] = CODE_CUDA_DRIVER_MISMATCH,
        [FAULT_DRIVER_FAILED] = CODE_CUDA_DRIVER_FAILED,
        [FAULT_NO_DEVICE] = CODE_CUDA_NO_DEVICE,
        [FAULT_NO_KERNEL_IMAGE] = CODE_CUDA_NO_KERNEL_IMAGE,
        [FAULT_PTX_ONLY] = CODE_CUDA_PTX_ONLY,
        [FAULT_LEGACY_API] = CODE_CUDA_LEGACY_API,
        [FAULT_CUDA_MIXED] = CODE_CUDA_VERSIONS_MIXED,
    };
    bool is_outdated =
        fault->kind == FAULT_VERSION_MISSING || fault->kind == FAULT_SYMBOL_UNDEFINED;
    return is_outdated && fault->path && fault_good_copy(fault, COPY_HIDDEN) ? CODE_LIBRARY_SHADOWED
                                                                             : codes[fault->kind];
}

static const struct remedy *remedy_for(const struct loading *loading, const struct fault *fault)
{
    vec_each (remedy, loading->remedies)
        vec_each (index, remedy->cures)
            if (*index == fault - loading->faults.items)
                return remedy;
    return NULL;
}

// Missing libraries with one cure belong together, and so do all complaints about one file.
static bool belongs(const struct cause *cause, const struct cause *single)
{
    const char *path = single->faults.items[0]->path;
    if (cause->code != single->code ||
        cause->faults.items[0]->weight != single->faults.items[0]->weight)
        return false;
    if (cause->code == CODE_LIBRARY_NOT_FOUND)
        return cause->remedy == single->remedy;
    return fault_is_of_cuda(single->faults.items[0]) ||
           (path && text_equal(cause->faults.items[0]->path, path));
}

static causes causes_of(struct arena *arena, const struct sighting *sighting)
{
    causes list = {0};
    vec_each (fault, sighting->loading->faults) {
        if (rules_blame_directory(sighting, fault))
            continue;
        struct cause single = {
            code_for(fault), sighting, {0}, remedy_for(sighting->loading, fault)};
        vec_push(arena, &single.faults, fault);
        size_t at = 0;
        while (at < list.count && !belongs(&list.items[at], &single))
            at++;
        if (at < list.count)
            vec_push(arena, &list.items[at].faults, fault);
        else
            vec_push(arena, &list, single);
    }
    return list;
}

static const char *identity_of(struct arena *arena, const struct survey *survey,
                               const struct cause *cause)
{
    const struct fault *fault = cause->faults.items[0];
    const char *file = fault->path ? fault->path : fault->name ? "" : fault->needed_by;
    return text_format(arena, "%d %d\n%s\n%s\n%s\n%s", cause->code, fault->weight,
                       strings_join(arena, cause_names(arena, cause), "\n"), file ? file : "",
                       survey->launcher ? cause->sighting->loading->target : "",
                       !survey->launcher && cause->remedy ? cause->remedy->fix->text : "");
}

static void file_cause(struct arena *arena, const struct survey *survey, const struct cause *cause,
                       struct case_file *file)
{
    const struct sighting *sighting = cause->sighting;
    audience_add(arena, &file->audience, sighting);
    if (map_mark(arena, &file->targets_seen, sighting->loading->target))
        vec_push(arena, &file->targets, sighting->loading->target);
    if (!file->remedy)
        file->remedy = cause->remedy;
    // One rank speaks for those that see the same, and one file for the others in a folder.
    if (map_mark(arena, &file->testified, sighting->key ? sighting->key : ""))
        cause_testify(arena, survey, cause, &file->testimony, &file->references);
}

static void add_fixes(struct arena *arena, const struct survey *survey, struct case_file *file,
                      struct finding *finding)
{
    if (file->remedy && (survey->granted >> WISH_LOADING & 1)) {
        vec_push(arena, &finding->fixes, *survey->job_fix);
    } else if (file->remedy) {
        struct fix *fix = vec_push(arena, &finding->fixes, *file->remedy->fix);
        if (!file->remedy->cures_all)
            fix->text = text_format(arena, "%s; the other errors remain", fix->text);
    }
    cause_advise(arena, &file->first, &finding->fixes);
}

static void report_case(struct arena *arena, const struct survey *survey, struct case_file *file,
                        struct report *report)
{
    enum { MOST_TARGETS = 20 };
    static const enum severity severities[] = {[WEIGHT_FATAL] = SEVERITY_ERROR,
                                               [WEIGHT_RISK] = SEVERITY_WARNING,
                                               [WEIGHT_REMARK] = SEVERITY_NOTE};
    const struct cause *cause = &file->first;
    const struct fault *fault = cause->faults.items[0];
    const char *subject = file->targets.items[0];
    size_t others = file->targets.count - 1;
    if (others)
        subject =
            text_format(arena, "%s (and %zu other file%s)", subject, others, text_plural(others));
    struct headline headline = fault_is_of_cuda(fault) ? cuda_headline(arena, cause, subject)
                                                       : cause_headline(arena, cause, subject);
    struct finding *finding = report_add(arena, report, cause->code, severities[fault->weight],
                                         text_format(arena, "%s%s%s%s", headline.claim,
                                                     audience_where(arena, &file->audience, survey),
                                                     headline.detail ? ": " : "",
                                                     headline.detail ? headline.detail : ""));
    audience_assign(&file->audience, finding);
    finding->evidence = testimony_lines(arena, &file->testimony, &file->audience);
    for (size_t at = 1; at < file->targets.count; at += MOST_TARGETS) {
        size_t end =
            at + MOST_TARGETS < file->targets.count ? at + MOST_TARGETS : file->targets.count;
        strings_addf(arena, &finding->evidence, "also affects %s",
                     strings_join(arena, strings_range(file->targets, at, end), ", "));
    }
    if (fault->source)
        vec_add(arena, &finding->locations, fault->source, .line = fault->line);
    finding->chain = cause_chain(arena, cause);
    add_fixes(arena, survey, file, finding);
}

void rules_loading(struct arena *arena, const struct survey *survey, struct report *report)
{
    VEC(struct case_file *) files = {0};
    struct map by_identity = {0};
    vec_each (sighting, survey->sightings) {
        causes list = causes_of(arena, sighting);
        vec_each (cause, list) {
            struct case_file **file = (struct case_file **)map_slot(
                arena, &by_identity, identity_of(arena, survey, cause));
            if (!*file) {
                *file = ARENA_NEW(arena, struct case_file, .first = *cause);
                vec_push(arena, &files, *file);
            }
            file_cause(arena, survey, cause, *file);
        }
    }
    bool has_error = false;
    vec_each (file, files)
        has_error |= fault_is_fatal((*file)->first.faults.items[0]);
    vec_each (file, files) {
        // Beside an error, a login node's lack of a driver is said well enough under "not checked".
        const struct fault *fault = (*file)->first.faults.items[0];
        if (!(has_error && survey->local_host && fault->kind == FAULT_DRIVER_MISSING &&
              fault->weight == WEIGHT_REMARK))
            report_case(arena, survey, *file, report);
    }
}
