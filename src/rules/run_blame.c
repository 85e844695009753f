#include "rules/run_blame.h"

// The first match decides.
static const struct {
    enum blame blame;
    const char *codes;
} culprits[] = {
    {BLAME_UNKNOWN, "mpi-payload-corrupt job-interrupted launch-failed jobdoctor-missing"},
    {BLAME_APPLICATION, "mpi-* symbol-undefined wrong-architecture cuda-no-kernel-image "
                        "cuda-ptx-only cuda-legacy-api gpu-debug-build gpu-*-bound gpu-unused"},
    {BLAME_LAUNCH,
     "library-* version-not-found *-not-found program-* preload-* wrapper-* workdir-* "
     "launcher-* hosts-differ java-* dll-* cuda-stub-driver cuda-no-device "
     "cuda-versions-mixed cuda-several-toolkits cpu-binding cpu-oversubscribed "
     "cpu-quota gpu-launch-blocking gpu-far-numa"},
    {BLAME_MACHINE, "gpu-* cuda-driver-* cpu-shared host-silent duplicate-address "
                    "interface-unshared transport-unavailable memlock-too-low"},
};

enum blame run_blame_of_code(const char *code)
{
    for (size_t i = 0; i < COUNT_OF(culprits); i++)
        if (text_matches(code, culprits[i].codes))
            return culprits[i].blame;
    return BLAME_UNSAID;
}

// What the surroundings take also stretches the application's waits, so they get the benefit.
static double weight_of(const struct finding *finding)
{
    return finding->share * (finding->blame == BLAME_APPLICATION ? 1 : 2);
}

// An error; or else what cost most time; or else a warning.
static const struct finding *find_cause(const struct run_case *run, bool has_failed)
{
    const struct finding *cause = NULL;
    vec_each (finding, run->report->findings) {
        if (finding->severity == SEVERITY_ERROR)
            return finding;
        if (finding->severity == SEVERITY_NOTE && finding->share <= 0)
            continue;
        if (!cause || weight_of(finding) > weight_of(cause))
            cause = finding;
    }
    return has_failed ? NULL : cause;
}

// Among the findings of its severity.
static const struct finding *put_first(struct report *report, const struct finding *cause)
{
    struct finding *at = report->findings.items + (cause - report->findings.items);
    const struct finding moved = *cause;
    for (; at > report->findings.items && at[-1].severity == moved.severity; at--)
        *at = at[-1];
    *at = moved;
    return at;
}

// A shell, and most launchers, report a death by a signal as 128 and its number.
static const char *describe_signal(int64_t status)
{
    static const char *const meanings[] = {
        [4] = "SIGILL: the program may have been built for a newer processor",
        [6] = "SIGABRT: a failed assertion or an uncaught exception, which its output should name",
        [7] = "SIGBUS: a mapped file was cut short, or shared memory is full",
        [8] = "SIGFPE: an integer division by zero, or a trapped floating-point error",
        [9] = "SIGKILL: a limit on memory or time, or a user, ended it",
        [11] = "SIGSEGV: a bad address or a full stack; a debugger or a sanitizer can say where",
        [15] = "SIGTERM: a time limit, or a user, ended it"};
    const uint64_t number = (uint64_t)status - 128;
    return number < COUNT_OF(meanings) ? meanings[number] : NULL;
}

void run_blame_judge(const struct run_case *run, const struct clearance *clearance)
{
    struct arena *arena = run->arena;
    struct report *report = run->report;
    const struct run_facts *facts = run->facts;
    vec_each (finding, report->findings)
        if (!finding->blame)
            finding->blame = run_blame_of_code(finding->code);
    const bool has_failed = facts->end == RUN_ENDED ? facts->status : facts->end == RUN_NEVER_MET;
    const struct finding *cause = find_cause(run, has_failed);
    cause = cause ? put_first(report, cause) : NULL;
    strings *evidence = &report->blame_evidence;
    report->blame = cause ? cause->blame
                    : has_failed || facts->end != RUN_ENDED || clearance->unsettled.count
                        ? BLAME_UNKNOWN
                        : BLAME_NONE;
    if (cause)
        vec_push(arena, evidence, cause->summary);
    else if (has_failed)
        vec_push(arena, evidence,
                 "the job failed, and nothing that was watched explains it; `jobdoctor explain` "
                 "may know a message in its log");
    else if (facts->end == RUN_INTERRUPTED)
        vec_push(arena, evidence, "the job was interrupted, and no cause had shown by then");
    if (!cause && has_failed && describe_signal(facts->status))
        strings_addf(arena, evidence, "status %lld is that of %s", (long long)facts->status,
                     describe_signal(facts->status));
    if (has_failed || (cause && cause->severity == SEVERITY_ERROR))
        return;
    if (report->blame != BLAME_MACHINE)
        vec_append(arena, evidence, clearance->cleared);
    if (!cause)
        vec_append(arena, evidence, clearance->unsettled);
    if (!cause && clearance->caveat)
        vec_push(arena, evidence, clearance->caveat);
    if (clearance->benchmark_is_clear)
        vec_push(arena, evidence, "afterwards the cards gave right results at the expected speed");
    else if (!cause && clearance->wants_benchmark && !clearance->has_benchmark)
        vec_push(arena, evidence,
                 "if it was slow all the same, only a benchmark can clear the cards themselves: "
                 "add --check-gpu");
}
