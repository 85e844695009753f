#include "rules/log_rules.h"

#include "base/map.h"
#include "base/path.h"
#include "base/ranges.h"
#include "rules/log_advice.h"

#include <stdlib.h>

enum {
    MOST_QUOTES = 3,
    MOST_CONSEQUENCES = 3,
    MOST_FINDINGS = 12,
    LONGEST_TRACEBACK = 400,
    LAST_FEW_LINES = 3
};

typedef VEC(const struct remark *) remarks;

// The remarks that are about one fault. The first is the most telling.
struct group {
    remarks members;
    enum log_weight weight;
};

struct trial {
    struct arena *arena;
    const struct log *log;
    VEC(struct group) groups;
    struct report report;
};

static const struct log_message *message_of(const struct remark *remark)
{
    return &log_messages[remark->query];
}

static enum log_weight weight_of(const struct remark *remark)
{
    const struct log_message *message = message_of(remark);
    if (!remark->is_aside && message->may_be_survived && remark->lines_after > LAST_FEW_LINES)
        return LOG_SUSPECT;
    if (!remark->is_aside || message->weight > LOG_ENDING)
        return message->weight;
    return message->matters_as_warning    ? LOG_SUSPECT
           : message->weight == LOG_CAUSE ? LOG_CLUE
                                          : LOG_HARMLESS;
}

// The file that a fault is about, if it is one that several files can have apart.
static const char *topic_of(const struct remark *remark)
{
    static const enum log_name telling[] = {LOG_LIBRARY, LOG_FILE, LOG_PROGRAM};
    if (text_starts(code_entries[message_of(remark)->code].name, "cuda-"))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(telling); i++)
        if (remark->names[telling[i]])
            return path_name(remark->names[telling[i]]);
    return NULL;
}

static bool belongs(const struct group *group, const struct remark *remark)
{
    const struct remark *first = group->members.items[0];
    const char *topic = topic_of(remark), *known = topic_of(first);
    if (message_of(first)->code != message_of(remark)->code)
        return false;
    if (weight_of(remark) >= LOG_ENDING || group->weight >= LOG_ENDING)
        return first->query == remark->query && group->weight == weight_of(remark);
    return !topic || text_equal(topic, known) || (!known && group->weight == weight_of(remark));
}

// Groups come heaviest first, and in the log's order within a weight.
static void gather(struct trial *trial)
{
    for (enum log_weight weight = LOG_CAUSE; weight <= LOG_CLUE; weight++)
        vec_each (remark, trial->log->remarks) {
            if (weight_of(remark) != weight)
                continue;
            size_t at = 0;
            while (at < trial->groups.count && !belongs(&trial->groups.items[at], remark))
                at++;
            if (at == trial->groups.count)
                vec_add(trial->arena, &trial->groups, .weight = weight);
            struct group *group = &trial->groups.items[at];
            const bool is_more_telling = group->members.count && group->weight == weight &&
                                         remark->query < group->members.items[0]->query;
            vec_insert(trial->arena, &group->members, is_more_telling ? 0 : group->members.count,
                       remark);
        }
}

static const struct remark *lead(const struct group *group)
{
    return group->members.items[0];
}

static bool is_of_cuda(const struct group *group)
{
    return text_starts(code_entries[message_of(lead(group))->code].name, "cuda-");
}

// Shells end with 126 or 127 when they cannot start a command.
static bool ended_job(const struct trial *trial, const struct group *suspect)
{
    vec_each (member, suspect->members)
        if (!(*member)->is_aside && !(*member)->lines_after)
            return true;
    vec_each (remark, trial->log->remarks) {
        const char *status = remark->names[LOG_NUMBER];
        if (weight_of(remark) == LOG_ENDING && !lead(suspect)->is_aside &&
            (message_of(lead(suspect))->may_be_survived ||
             (status && text_among(status, "126 127"))))
            return true;
    }
    return false;
}

// The group that best explains the failure, or NULL if the log shows none.
static const struct group *chief_cause(const struct trial *trial)
{
    const struct group *best[LOG_ENDING + 1] = {0};
    vec_each (group, trial->groups) {
        if (group->weight > LOG_ENDING)
            break;
        const struct group **place = &best[group->weight];
        // A script goes on after a command that failed, so its last suspect is the likeliest.
        if (!*place || group->weight == LOG_SUSPECT ||
            (group->weight == LOG_ENDING && lead(group)->query < lead(*place)->query))
            *place = group;
    }
    const struct group *sign = best[LOG_SIGN], *suspect = best[LOG_SUSPECT];
    if (best[LOG_CAUSE])
        return best[LOG_CAUSE];
    // PyTorch warns of the driver's fault, and then fails for want of a card.
    if (sign)
        return suspect && is_of_cuda(suspect) && is_of_cuda(sign) ? suspect : sign;
    return suspect && ended_job(trial, suspect) ? suspect : best[LOG_ENDING];
}

// The outermost frame of the traceback around a remark. Of chained ones, the first starts at the
// package that caught the exception, and only the last at the user's script.
static const char *script_around(const struct log *log, const struct remark *cause)
{
    const char *first = NULL;
    vec_each (remark, log->remarks) {
        const char *script = remark->names[LOG_SCRIPT];
        if (!script || llabs(cause->line - remark->line) >= LONGEST_TRACEBACK)
            continue;
        if (!text_matches(script, "*-packages* *__init__.py") &&
            (remark < cause || text_ends(script, ".py")))
            return script;
        first = first || remark > cause ? first : script;
    }
    return first;
}

static struct log_case case_of(const struct trial *trial, const struct group *group)
{
    struct log_case fault = {message_of(lead(group)), .launcher = trial->log->launcher};
    fault.names[LOG_SCRIPT] = script_around(trial->log, lead(group));
    vec_each (member, group->members)
        for (enum log_name name = 0; name < LOG_NAME_COUNT; name++)
            if (!fault.names[name])
                fault.names[name] = (*member)->names[name];
    vec_each (remark, trial->log->remarks) {
        const char *file =
            remark->names[LOG_SCRIPT] ? remark->names[LOG_SCRIPT] : remark->names[LOG_FILE];
        if (!fault.package_file && weight_of(remark) == LOG_CONTEXT)
            fault.package_file = remark->names[LOG_PATH];
        if (!fault.package_file && file && strstr(file, "/site-packages/"))
            fault.package_file = file;
        fault.has_ranks |= remark->ranks.count || weight_of(remark) == LOG_ENDING;
        if (message_of(remark)->launcher)
            fault.launcher = message_of(remark)->launcher;
    }
    return fault;
}

static void add_places(struct arena *arena, remarks members, struct finding *finding)
{
    struct map seen = {0};
    vec_each (member, members) {
        vec_append(arena, &finding->ranks, (*member)->ranks);
        vec_each (host, (*member)->hosts)
            if (map_mark(arena, &seen, *host))
                vec_push(arena, &finding->hosts, *host);
    }
    numbers_sort_unique(&finding->ranks);
    strings_sort(finding->hosts);
}

// A loader does not know its host, but srun says where the ranks failed.
static void borrow_places(const struct trial *trial, struct finding *finding)
{
    vec_each (remark, trial->log->remarks) {
        if (!message_of(remark)->names_failed_ranks || finding->hosts.count)
            continue;
        const numbers own = finding->ranks, failed = remark->ranks;
        if (own.count ? own.count == failed.count &&
                            !memcmp(own.items, failed.items, own.count * sizeof *own.items)
                      : text_among(remark->names[LOG_NUMBER], "2 13 126 127"))
            add_places(trial->arena, (remarks){(const struct remark *[]){remark}, 1}, finding);
    }
}

static const char *place_phrase(struct arena *arena, const struct finding *finding)
{
    enum { LONGEST_LIST = 60 };
    const char *hosts = ranges_of_hosts(arena, finding->hosts);
    const char *ranks = ranges_of_numbers(arena, finding->ranks);
    strings parts = {0};
    if (strlen(ranks) > LONGEST_LIST)
        strings_addf(arena, &parts, "%zu ranks", finding->ranks.count);
    else if (*ranks)
        strings_addf(arena, &parts, "rank%s %s", text_plural(finding->ranks.count), ranks);
    if (strlen(hosts) > LONGEST_LIST)
        strings_addf(arena, &parts, "on %zu hosts", finding->hosts.count);
    else if (*hosts)
        strings_addf(arena, &parts, "on %s", hosts);
    return parts.count ? text_format(arena, " (%s)", strings_join(arena, parts, " ")) : "";
}

static void add_quote(struct arena *arena, struct finding *finding, const char *opening,
                      const struct remark *remark)
{
    strings_addf(arena, &finding->evidence, "%s%s: %s", opening,
                 remark->count > 1 ? text_format(arena, ", %lld times", (long long)remark->count)
                                   : "",
                 remark->quote);
}

// What else went wrong is evidence, not a second finding.
static void add_consequences(const struct trial *trial, const struct group *chief,
                             struct finding *finding)
{
    const bool is_unexplained = chief->weight > LOG_SIGN;
    size_t count = 0;
    vec_each (group, trial->groups) {
        const bool is_clue = group->weight == LOG_CLUE && is_unexplained;
        const bool is_shown = group->weight == LOG_SIGN || is_clue ||
                              (group->weight == LOG_ENDING && chief->weight != LOG_ENDING);
        if (group == chief || !is_shown || count++ >= MOST_CONSEQUENCES)
            continue;
        add_quote(trial->arena, finding, is_clue ? "worth a look" : "also", lead(group));
        vec_add(trial->arena, &finding->locations, trial->log->path, .line = lead(group)->line,
                .label = is_clue ? "worth a look" : "also");
    }
}

static void add_finding(struct trial *trial, const struct group *group, enum severity severity,
                        bool is_chief)
{
    struct arena *arena = trial->arena;
    const struct log_case fault = case_of(trial, group);
    struct finding *finding = report_add(arena, &trial->report, fault.message->code, severity, "");
    add_places(arena, group->members, finding);
    if (is_chief)
        borrow_places(trial, finding);
    finding->summary =
        text_format(arena, "%s%s", log_case_text(arena, &fault, fault.message->summary),
                    place_phrase(arena, finding));
    for (size_t i = 0; i < group->members.count && i < MOST_QUOTES; i++)
        add_quote(arena, finding, "the log says", group->members.items[i]);
    if (fault.message->why)
        vec_push(arena, &finding->evidence, fault.message->why);
    vec_add(arena, &finding->locations, trial->log->path, .line = lead(group)->line);
    if (is_chief)
        add_consequences(trial, group, finding);
    log_case_advise(arena, &fault, finding);
}

static void add_gaps(struct trial *trial, const struct group *chief, size_t faults_left_out)
{
    struct arena *arena = trial->arena;
    const struct log *log = trial->log;
    gaps *list = &trial->report.not_checked;
    if (faults_left_out || log->lines_left_out)
        gaps_add(arena, list, "further messages", "the log has too many different ones to list");
    if (chief)
        return;
    gaps_add(arena, list, "whether the job failed, and why",
             log->lines
                 ? text_format(arena,
                               "no known error is in the %lld line%s of %s; put `jobdoctor "
                               "run --` before the job's own command",
                               (long long)log->lines, text_plural((size_t)log->lines), log->path)
                 : text_format(arena, "%s is empty", log->path));
    vec_each (group, trial->groups)
        if (group->weight == LOG_CLUE && !lead(group)->is_aside)
            gaps_add(arena, list, text_format(arena, "line %lld", (long long)lead(group)->line),
                     "an exception that jobdoctor does not know");
}

struct report log_judge(struct arena *arena, const struct log *log)
{
    struct trial trial = {arena, log};
    gather(&trial);
    const struct group *chief = chief_cause(&trial);
    size_t left_out = 0;
    if (chief)
        add_finding(&trial, chief, SEVERITY_ERROR, true);
    vec_each (group, trial.groups) {
        const enum log_weight weight = group->weight;
        if (group == chief || weight == LOG_SIGN || weight == LOG_ENDING || weight == LOG_CLUE)
            continue;
        if (trial.report.findings.count == MOST_FINDINGS)
            left_out++;
        else
            add_finding(&trial, group,
                        weight == LOG_CAUSE  ? SEVERITY_ERROR
                        : weight == LOG_NOTE ? SEVERITY_NOTE
                                             : SEVERITY_WARNING,
                        false);
    }
    add_gaps(&trial, chief, left_out);
    report_conclude(arena, &trial.report, true);
    return trial.report;
}
