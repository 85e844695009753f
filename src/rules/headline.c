// The one line that states a loading fault.
#include "base/path.h"
#include "rules/cause.h"

static strings versions_of(struct arena *arena, const struct cause *cause)
{
    strings versions = {0};
    vec_each (fault, cause->faults)
        vec_each (version, (*fault)->versions)
            strings_add_new(arena, &versions, *version);
    strings_sort(versions);
    return versions;
}

static const char *describe_symbols(struct arena *arena, const struct fault *fault)
{
    if (!fault->symbols.count)
        return "a symbol is undefined";
    const char *first = fault->symbols.items[0].spelled;
    return fault->symbols.count == 1
               ? text_format(arena, "%s is undefined", first)
               : text_format(arena, "%s and %zu more symbol%s are undefined", first,
                             fault->symbols.count - 1, text_plural(fault->symbols.count - 1));
}

struct headline cause_headline(struct arena *arena, const struct cause *cause, const char *subject)
{
    const struct fault *fault = cause->faults.items[0];
    const char *names = strings_phrase(arena, cause_names(arena, cause), 4);
    const char *cannot_load = text_format(arena,
                                          fault->weight == WEIGHT_REMARK && !fault->is_observed
                                              ? "%s has an optional part that cannot load %s"
                                              : "%s cannot load %s",
                                          subject, names);
    const char *cannot_run = text_format(arena, "%s cannot run", subject);
    const struct copy *hidden = fault_good_copy(fault, COPY_HIDDEN);
    switch (cause->code) {
    case CODE_PROGRAM_NOT_FOUND:
        return (struct headline){text_format(arena, "%s was not found", names), NULL};
    case CODE_PROGRAM_NOT_EXECUTABLE:
        return (struct headline){text_format(arena, "%s cannot be executed", names), fault->detail};
    case CODE_WRAPPER_FAILED:
        return (struct headline){text_format(arena, "`%s` fails", names), NULL};
    case CODE_INTERPRETER_NOT_FOUND:
        return (struct headline){cannot_run, text_format(arena, "its interpreter %s is %s", names,
                                                         fault->path ? "unusable" : "missing")};
    case CODE_PRELOAD_IGNORED:
        return (struct headline){
            text_format(arena, "%s starts without the preload %s", subject, names), NULL};
    case CODE_LIBRARY_SHADOWED:
        return (struct headline){
            text_format(arena, "%s gets the wrong %s", subject, names),
            hidden ? text_format(arena, "%s hides %s", fault->path, hidden->path) : NULL};
    case CODE_VERSION_NOT_FOUND:
        return (struct headline){
            text_format(arena, "%s needs a newer %s", subject, names),
            text_format(arena, "it lacks %s", strings_phrase(arena, versions_of(arena, cause), 3))};
    case CODE_DLL_STRAY_COPY:
        return (struct headline){text_format(arena,
                                             fault->found_by ? "%s loads a stray copy of %s"
                                                             : "%s passes over a stray copy of %s",
                                             subject, names),
                                 fault->path};
    case CODE_CUDA_SEVERAL_TOOLKITS:
        return (struct headline){
            text_format(arena, "%s has several CUDA toolkits on PATH", subject), NULL};
    case CODE_JAVA_STALE_NATIVE:
        return (struct headline){text_format(arena, "%s loads a stale copy of %s", subject, names),
                                 fault->path};
    case CODE_SYMBOL_UNDEFINED:
        if (fault->kind == FAULT_METHOD_MISSING)
            return (struct headline){
                text_format(arena, "%s loads a %s that does not match its classes", subject, names),
                text_format(arena, "the native method %s", describe_symbols(arena, fault))};
        if (fault->weight == WEIGHT_REMARK && !fault->is_observed)
            return (struct headline){text_format(arena, "%s relies on its host", subject),
                                     describe_symbols(arena, fault)};
        if (fault->provider && !fault->name)
            return (struct headline){
                text_format(arena, "%s was not linked against %s",
                            fault->occasion ? path_name(fault->needed_by) : subject,
                            fault->provider),
                describe_symbols(arena, fault)};
        if (fault->occasion)
            return (struct headline){
                text_format(arena, "%s cannot fully link %s", subject, path_name(fault->needed_by)),
                describe_symbols(arena, fault)};
        return (struct headline){text_format(arena, "%s cannot be fully linked", subject),
                                 describe_symbols(arena, fault)};
    case CODE_LIBRARY_NOT_FOUND:
        return (struct headline){cannot_load, NULL};
    default:
        return (struct headline){
            fault->needed_by ? cannot_load : text_format(arena, "%s cannot be loaded", subject),
            fault->detail};
    }
}
