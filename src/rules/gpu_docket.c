#include "rules/gpu_docket.h"

#include "base/ranges.h"

// Whom a finding or a gap is about.
struct parties {
    struct audience audience;
    numbers cards;
    const struct gpu_card *latest;
};

struct entry {
    struct complaint complaint;
    struct parties parties;
    struct testimony testimony;
};

struct omission {
    const char *what, *why;
    struct parties parties;
};

// Which rank happened to measure a card means nothing to the user.
static struct sighting host_of(const struct examinee *examinee)
{
    return (struct sighting){.host = examinee->sighting->host};
}

static void add_party(struct arena *arena, struct parties *parties, const struct examinee *examinee)
{
    const struct sighting host = host_of(examinee);
    audience_add(arena, &parties->audience, &host);
    if (examinee->card && examinee->card != parties->latest)
        vec_push(arena, &parties->cards, examinee->card->number);
    parties->latest = examinee->card;
}

// " card 3 on n2", " cards 0-1", " 12 cards on n[1-3]", or only the hosts.
static const char *name_parties(const struct docket *docket, const struct parties *parties)
{
    struct arena *arena = docket->arena;
    const char *where = audience_where(arena, &parties->audience, docket->survey);
    numbers distinct = vec_clone(arena, parties->cards);
    numbers_sort_unique(&distinct);
    if (!distinct.count)
        return where;
    if (distinct.count * parties->audience.hosts.count != parties->cards.count)
        return text_format(arena, " %zu cards%s", parties->cards.count, where);
    return text_format(arena, " card%s %s%s", text_plural(distinct.count),
                       ranges_of_numbers(arena, distinct), where);
}

struct charge docket_charge(struct docket *docket, const struct examinee *examinee,
                            struct complaint complaint)
{
    struct entry *entry = NULL;
    vec_each (known, docket->entries)
        if ((*known)->complaint.code == complaint.code &&
            (*known)->complaint.severity == complaint.severity &&
            text_equal((*known)->complaint.headline, complaint.headline))
            entry = *known;
    if (!entry) {
        entry = ARENA_NEW(docket->arena, struct entry, complaint);
        vec_push(docket->arena, &docket->entries, entry);
    }
    if (!text_equal(entry->complaint.exact_headline, complaint.exact_headline))
        entry->complaint.exact_headline = NULL;
    add_party(docket->arena, &entry->parties, examinee);
    return (struct charge){docket, entry, examinee};
}

static bool has_sibling(const struct docket *docket, const struct examinee *examinee)
{
    vec_each (other, docket->cards)
        if (other->card != examinee->card &&
            text_equal(other->sighting->host, examinee->sighting->host))
            return true;
    return false;
}

void charge_evidence(struct charge charge, const char *format, ...)
{
    struct arena *arena = charge.docket->arena;
    va_list arguments;
    va_start(arguments, format);
    const char *text = text_vformat(arena, format, arguments);
    va_end(arguments);
    if (charge.examinee->card && has_sibling(charge.docket, charge.examinee))
        text = text_format(arena, "card %lld: %s", (long long)charge.examinee->card->number, text);
    const struct sighting host = host_of(charge.examinee);
    testimony_add(arena, &charge.entry->testimony, &host, "%s", text);
}

void charge_rank(struct charge charge, int64_t rank)
{
    vec_push(charge.docket->arena, &charge.entry->parties.audience.ranks, rank);
}

void docket_leave_open(struct docket *docket, const struct sighting *sighting)
{
    audience_add(docket->arena, &docket->unjudged, sighting);
}

void docket_omit(struct docket *docket, const struct examinee *examinee, const char *what,
                 const char *why)
{
    struct omission *omission = NULL;
    vec_each (known, docket->omissions)
        if (text_equal((*known)->what, what) && text_equal((*known)->why, why))
            omission = *known;
    if (!omission) {
        omission = ARENA_NEW(docket->arena, struct omission, what, why);
        vec_push(docket->arena, &docket->omissions, omission);
    }
    add_party(docket->arena, &omission->parties, examinee);
}

void docket_close(struct docket *docket)
{
    struct arena *arena = docket->arena;
    vec_each (item, docket->entries) {
        const struct entry *entry = *item;
        const struct complaint *complaint = &entry->complaint;
        const char *headline =
            complaint->exact_headline ? complaint->exact_headline : complaint->headline;
        struct finding *finding =
            report_add(arena, docket->report, complaint->code, complaint->severity,
                       text_format(arena, "%s%s", headline, name_parties(docket, &entry->parties)));
        audience_assign(&entry->parties.audience, finding);
        finding->evidence = testimony_lines(arena, &entry->testimony, &entry->parties.audience);
        if (complaint->fix)
            vec_add(arena, &finding->fixes, complaint->fix);
    }
    vec_each (item, docket->omissions)
        gaps_add(arena, &docket->report->not_checked,
                 text_format(arena, "%s%s", (*item)->what, name_parties(docket, &(*item)->parties)),
                 (*item)->why);
}
