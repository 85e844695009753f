// Whether the launcher and the MPI library that the program loads belong together.
#include "rules/review.h"

static const char *describe_offer(const struct setting *setting)
{
    if (strings_contain(setting->protocols, "prte"))
        return "PMIx in the manner of Open MPI 5";
    if (strings_contain(setting->protocols, "pmix"))
        return "PMIx";
    return strings_contain(setting->protocols, "pmi") ? "PMI" : "neither PMI nor PMIx";
}

static void judge_launcher(struct review *review)
{
    struct arena *arena = review->arena;
    const struct survey *survey = review->survey;
    struct draft draft = {0};
    const struct sighting *example = NULL;
    vec_each (sighting, survey->sightings) {
        const struct setting *setting = sighting->setting;
        // Alone, a rank needs nothing from its launcher.
        if (!setting || !setting->mpi || !setting->mpi->caller || sighting->size < 2 ||
            setting_suits_mpi(setting))
            continue;
        const struct mpi_library *mpi = setting->mpi;
        DRAFT_ADD(review, &draft, sighting, "%s calls MPI_Init in %s, which is %s", mpi->caller,
                  mpi->path, mpi_family_name(mpi->family));
        testimony_add(arena, &draft.testimony, sighting,
                      "that learns its rank through %s, and %s offers %s",
                      strings_contain(mpi->protocols, "pmi") ? "PMI" : "PMIx",
                      survey->launcher_word, describe_offer(setting));
        if (!example || text_equal(sighting->host, survey->local_host))
            example = sighting;
    }
    if (!example)
        return;
    const struct mpi_library *mpi = example->setting->mpi;
    struct finding *finding = review_report(
        review, &draft, CODE_LAUNCHER_MISMATCH, mpi->is_certain ? SEVERITY_ERROR : SEVERITY_WARNING,
        text_format(arena, "%s uses %s, and %s cannot join its ranks", example->loading->target,
                    mpi_family_name(mpi->family), survey->launcher_word));
    vec_push(arena, &finding->evidence, "each process will be rank 0 of 1, or abort in MPI_Init");
    review_wish(
        review, finding, (struct wish){WISH_LAUNCHER, .mpi = mpi, .error_count = mpi->is_certain},
        text_format(arena, "start it with the launcher of the MPI that %s belongs to", mpi->path));
}

static void judge_mixture(struct review *review)
{
    struct draft draft = {0};
    const char *target = NULL;
    const struct loading *previous = NULL;
    VEC(const struct object *) libraries = {0};
    vec_each (sighting, review->survey->sightings) {
        if (sighting->loading != previous) {
            libraries.count = 0;
            vec_each (object, sighting->loading->objects)
                // Two copies of one build agree on everything.
                if (object->path && mpi_family_of_name(object->name) &&
                    !(libraries.count && object->build_id &&
                      text_equal(object->build_id, libraries.items[0]->build_id)))
                    vec_push(review->arena, &libraries, object);
        }
        previous = sighting->loading;
        for (size_t i = 0; libraries.count > 1 && i < libraries.count; i++) {
            DRAFT_ADD(review, &draft, sighting, "%s needs %s (%s)", libraries.items[i]->needed_by,
                      libraries.items[i]->name, libraries.items[i]->path);
            target = sighting->loading->target;
        }
    }
    if (!target)
        return;
    struct finding *finding =
        review_report(review, &draft, CODE_MPI_LIBRARIES_MIXED, SEVERITY_ERROR,
                      text_format(review->arena, "%s loads two MPI libraries", target));
    vec_push(review->arena, &finding->evidence,
             "every MPI call goes to the first, whichever the caller was built for");
    vec_add(review->arena, &finding->fixes,
            "build the program and all its libraries with the same MPI");
}

void rules_mpi_fit(struct review *review)
{
    size_t before = review->report->findings.count;
    judge_mixture(review);
    if (review->report->findings.count == before)
        judge_launcher(review);
}
