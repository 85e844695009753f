#include "facts/loading.h"

const struct record_type gap_record =
    RECORD_TYPE(gap, FIELD(gap, what, FIELD_TEXT, .always = true),
                FIELD(gap, why, FIELD_TEXT, .always = true), FIELD(gap, is_of_host, FIELD_FLAG));

const struct record_type object_record =
    RECORD_TYPE(object, FIELD(object, name, FIELD_TEXT, .always = true),
                FIELD(object, path, FIELD_TEXT, .always = true, .may_be_null = true),
                FIELD(object, needed_by, FIELD_TEXT, .always = true),
                FIELD(object, found_by, FIELD_TEXT, .always = true, .may_be_null = true),
                FIELD(object, build_id, FIELD_TEXT), FIELD(object, hides, FIELD_TEXTS));

static const struct record_type symbol_record = RECORD_TYPE(
    symbol, FIELD(symbol, name, FIELD_TEXT, .always = true), FIELD(symbol, version, FIELD_TEXT),
    FIELD(symbol, spelled, FIELD_TEXT, .always = true), FIELD(symbol, is_lazy, FIELD_FLAG));

static const char *const relation_names[] = {"hidden", "same-name", "other-version", "provider",
                                             NULL};

static const struct record_type copy_record =
    RECORD_TYPE(copy, FIELD(copy, relation, FIELD_CHOICE, .choices = relation_names),
                FIELD(copy, path, FIELD_TEXT, .always = true), FIELD(copy, soname, FIELD_TEXT),
                FIELD(copy, build_id, FIELD_TEXT), FIELD(copy, place, FIELD_TEXT),
                FIELD(copy, misfit, FIELD_TEXT));

static const char *const fault_names[] = {
    [FAULT_PROGRAM_MISSING] = "program-missing",
    [FAULT_PROGRAM_FORBIDDEN] = "program-forbidden",
    [FAULT_PROGRAM_INVALID] = "program-invalid",
    [FAULT_WRAPPER_REFUSES] = "wrapper-refuses",
    [FAULT_INTERPRETER_MISSING] = "interpreter-missing",
    [FAULT_WRONG_ARCHITECTURE] = "wrong-architecture",
    [FAULT_LIBRARY_MISSING] = "library-missing",
    [FAULT_LIBRARY_INVALID] = "library-invalid",
    [FAULT_VERSION_MISSING] = "version-missing",
    [FAULT_SYMBOL_UNDEFINED] = "symbol-undefined",
    [FAULT_PRELOAD_IGNORED] = "preload-ignored",
    [FAULT_BUNDLE_HIDDEN] = "bundle-hidden",
    [FAULT_METHOD_MISSING] = "method-missing",
    [FAULT_STALE_COPY] = "stale-copy",
    [FAULT_STRAY_COPY] = "stray-copy",
    [FAULT_SEVERAL_TOOLKITS] = "several-toolkits",
    [FAULT_DRIVER_MISSING] = "driver-missing",
    [FAULT_DRIVER_STUB] = "driver-stub",
    [FAULT_DRIVER_TOO_OLD] = "driver-too-old",
    [FAULT_DRIVER_MISMATCH] = "driver-mismatch",
    [FAULT_DRIVER_FAILED] = "driver-failed",
    [FAULT_NO_DEVICE] = "no-device",
    [FAULT_NO_KERNEL_IMAGE] = "no-kernel-image",
    [FAULT_PTX_ONLY] = "ptx-only",
    [FAULT_LEGACY_API] = "legacy-api",
    [FAULT_CUDA_MIXED] = "cuda-mixed",

    NULL,
};

static const char *const weight_names[] = {"fatal", "risk", "remark", NULL};

static const struct record_type fault_record = RECORD_TYPE(
    fault, FIELD(fault, kind, FIELD_CHOICE, .choices = fault_names), FIELD(fault, name, FIELD_TEXT),
    FIELD(fault, needed_by, FIELD_TEXT), FIELD(fault, path, FIELD_TEXT),
    FIELD(fault, found_by, FIELD_TEXT), FIELD(fault, detail, FIELD_TEXT),
    FIELD(fault, versions, FIELD_TEXTS),
    FIELD(fault, symbols, FIELD_RECORDS, .record = &symbol_record),
    FIELD(fault, searched, FIELD_TEXTS), FIELD(fault, remarks, FIELD_TEXTS),
    FIELD(fault, copies, FIELD_RECORDS, .record = &copy_record),
    FIELD(fault, weight, FIELD_CHOICE, .choices = weight_names), FIELD(fault, occasion, FIELD_TEXT),
    FIELD(fault, source, FIELD_TEXT), FIELD(fault, line, FIELD_NUMBER),
    FIELD(fault, is_opened, FIELD_FLAG), FIELD(fault, provider, FIELD_TEXT),
    FIELD(fault, is_observed, FIELD_FLAG), FIELD(fault, sequel, FIELD_TEXTS));

static const char *const edit_names[] = {
    "forward",  "prepend",    "drop",       "set",  "option",        "remove", "program",
    "run-with", "executable", "unix-lines", "link", "dll-directory", NULL};

static const struct record_type edit_record =
    RECORD_TYPE(edit, FIELD(edit, kind, FIELD_CHOICE, .choices = edit_names),
                FIELD(edit, name, FIELD_TEXT, .always = true),
                FIELD(edit, value, FIELD_TEXT, .always = true), FIELD(edit, uncovers, FIELD_TEXT));

const char *const confidence_names[] = {"suggested", "verified", "confirmed", NULL};

const struct record_type fix_record =
    RECORD_TYPE(fix, FIELD(fix, text, FIELD_TEXT, .always = true), FIELD(fix, command, FIELD_TEXT),
                FIELD(fix, confidence, FIELD_CHOICE, .always = true, .choices = confidence_names),
                FIELD(fix, hosts_probed, FIELD_NUMBER));

static const struct record_type remedy_record =
    RECORD_TYPE(remedy, FIELD(remedy, edits, FIELD_RECORDS, .record = &edit_record),
                FIELD(remedy, cures, FIELD_NUMBERS), FIELD(remedy, cures_all, FIELD_FLAG),
                FIELD(remedy, other_shell, FIELD_RECORD, .record = &fix_record),
                FIELD(remedy, fix, FIELD_RECORD, .always = true, .record = &fix_record));

const struct record_type kernels_record =
    RECORD_TYPE(kernels, FIELD(kernels, path, FIELD_TEXT, .always = true),
                FIELD(kernels, architectures, FIELD_TEXTS, .always = true));

const struct record_type loading_record = RECORD_TYPE(
    loading, FIELD(loading, target, FIELD_TEXT, .always = true),
    FIELD(loading, objects, FIELD_RECORDS, .record = &object_record),
    FIELD(loading, faults, FIELD_RECORDS, .record = &fault_record),
    FIELD(loading, remedies, FIELD_RECORDS, .record = &remedy_record),
    FIELD(loading, gaps, FIELD_RECORDS, .record = &gap_record),
    FIELD(loading, is_unjudged, FIELD_FLAG), FIELD(loading, windows_machine, FIELD_TEXT),
    FIELD(loading, kernels, FIELD_RECORDS, .record = &kernels_record),
    FIELD(loading, variables, FIELD_TEXTS));

void gaps_add(struct arena *arena, gaps *list, const char *what, const char *why)
{
    vec_each (gap, *list)
        if (text_equal(gap->what, what) && text_equal(gap->why, why))
            return;
    vec_add(arena, list, what, why);
}

bool fault_is_fatal(const struct fault *fault)
{
    return fault->weight == WEIGHT_FATAL;
}

bool fault_is_of_cuda(const struct fault *fault)
{
    return fault->kind >= FAULT_DRIVER_MISSING;
}

bool fault_is_lazy(const struct fault *fault)
{
    bool is_lazy = fault->kind == FAULT_SYMBOL_UNDEFINED;
    vec_each (symbol, fault->symbols)
        is_lazy &= symbol->is_lazy;
    return is_lazy;
}

bool fault_wants_cure(const struct fault *fault)
{
    switch (fault->kind) {
    case FAULT_PRELOAD_IGNORED:
    case FAULT_LEGACY_API:
    case FAULT_CUDA_MIXED:
        return false;
    case FAULT_DRIVER_MISSING:
    case FAULT_METHOD_MISSING:
    case FAULT_NO_KERNEL_IMAGE:
        return fault_is_fatal(fault);
    default:
        return fault->weight != WEIGHT_REMARK;
    }
}

size_t faults_count_fatal(faults list)
{
    size_t count = 0;
    vec_each (fault, list)
        count += fault_is_fatal(fault);
    return count;
}

struct loading *loading_with_faults(struct arena *arena, struct loading *facts, const bool *is_kept)
{
    if (!memchr(is_kept, false, facts->faults.count))
        return facts;
    struct loading *fewer = arena_copy(arena, facts, sizeof *facts);
    int64_t *new_index = arena_alloc(arena, facts->faults.count * sizeof *new_index);
    fewer->faults = (faults){0};
    fewer->remedies = (remedies){0};
    for (size_t i = 0; i < facts->faults.count; i++) {
        new_index[i] = (int64_t)fewer->faults.count;
        if (is_kept[i])
            vec_push(arena, &fewer->faults, facts->faults.items[i]);
    }
    vec_each (remedy, facts->remedies) {
        struct remedy own = *remedy;
        own.cures = (numbers){0};
        vec_each (index, remedy->cures)
            if ((size_t)*index < facts->faults.count && is_kept[*index])
                vec_push(arena, &own.cures, new_index[*index]);
        own.cures_all |= own.cures.count == fewer->faults.count;
        if (own.cures.count)
            vec_push(arena, &fewer->remedies, own);
    }
    return fewer;
}

void faults_add_occasioned(struct arena *arena, faults *list, faults more, struct fault occasion)
{
    vec_each (found, more) {
        struct fault *fault = vec_push(arena, list, *found);
        if (fault->weight < occasion.weight)
            fault->weight = occasion.weight;
        fault->occasion = occasion.occasion;
        fault->source = occasion.source;
        fault->line = occasion.line;
    }
}
