// A job that could not start because jobdoctor itself is missing somewhere.
#include "base/ranges.h"
#include "rules/run_findings.h"

void run_absence_judge(const struct run_case *run)
{
    struct arena *arena = run->arena;
    const struct absence *absence = run->facts->absence;
    if (!absence)
        return;
    strings hosts = vec_clone(arena, absence->hosts);
    strings_sort(hosts);
    struct finding *finding = report_add(
        arena, run->report, CODE_JOBDOCTOR_MISSING, SEVERITY_ERROR,
        text_format(arena, "jobdoctor itself is missing on %s, so the job was not tried",
                    hosts.count ? ranges_of_hosts(arena, hosts) : "some host or in its container"));
    finding->hosts = hosts;
    strings_addf(arena, &finding->evidence, "`run` starts each rank through %s", absence->path);
    strings_addf(arena, &finding->evidence, "the launcher said: %s", absence->complaint);
    vec_push(arena, &finding->evidence, "this is no fault of the job; other hosts may lack it too");
    vec_add(arena, &finding->fixes,
            "unpack jobdoctor in a folder that every host sees, and run it from there");
    vec_add(arena, &finding->fixes, "or use `jobdoctor check`, which sends itself along");
}
