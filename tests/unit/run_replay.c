// Judges the facts that `jobdoctor run --save-facts` wrote, and prints the report as JSON.
#include "facts/run_saved.h"
#include "rules/run_loading.h"
#include "rules/run_rules.h"
#include "system/files.h"

#include <stdio.h>

int main(int count, char **words)
{
    struct arena *arena = arena_create();
    struct bytes json;
    struct run_facts facts;
    const char *error = count != 2 || files_map(arena, files_live(arena), words[1], &json)
                            ? "name a file of facts"
                            : run_facts_from_json(arena, json, &facts);
    if (error) {
        fprintf(stderr, "%s\n", error);
    } else {
        facts.survey = run_loading_survey(arena, &facts);
        const struct report report = run_rules_judge(arena, &facts);
        fputs(report_to_json(arena, &report), stdout);
    }
    arena_destroy(arena);
    return error ? 2 : 0;
}
