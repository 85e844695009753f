// Hosts compared by content. The majority is taken as right, and the launching host breaks a tie.
#include "base/environment.h"
#include "rules/review.h"

enum { MOST_VARIANTS = 4, MOST_TRAITS = 5, SEGMENT_SLOTS = 64 };

enum trait_kind {
    TRAIT_PROGRAM,
    TRAIT_LIBRARY,
    TRAIT_INPUT,
    TRAIT_SETTING,
    TRAIT_HARMLESS,
    TRAIT_KINDS
};

struct variant {
    const char *value, *detail;
    struct audience audience;
    const struct sighting *local; // the launching host's rank, if it has this variant
};

// One thing that should be the same on every host of a segment.
struct trait {
    const char *name;
    enum trait_kind kind;
    int64_t segment;
    VEC(struct variant *) variants;
    struct map by_value;
};

struct comparison {
    struct review *review;
    VEC(struct trait *) traits;
    struct map by_name;
    strings settings, inputs[SEGMENT_SLOTS]; // those that any host has
};

static void observe(struct comparison *comparison, const struct sighting *sighting,
                    enum trait_kind kind, const char *name, const char *value, const char *detail)
{
    struct arena *arena = comparison->review->arena;
    const char *key = sighting->segment
                          ? text_format(arena, "%lld %s", (long long)sighting->segment, name)
                          : name;
    struct trait **trait = (struct trait **)map_slot(arena, &comparison->by_name, key);
    if (!*trait)
        vec_push(arena, &comparison->traits,
                 *trait = ARENA_NEW(arena, struct trait, name, kind, sighting->segment));
    if (kind < (*trait)->kind)
        (*trait)->kind = kind;
    struct variant **variant = (struct variant **)map_slot(arena, &(*trait)->by_value, value);
    if (!*variant)
        vec_push(arena, &(*trait)->variants,
                 *variant = ARENA_NEW(arena, struct variant, value, detail));
    // The hosts come one after another, so a list is enough.
    strings *hosts = &(*variant)->audience.hosts;
    if (!hosts->count || vec_last(*hosts) != sighting->host)
        vec_push(arena, hosts, sighting->host);
    if (text_equal(sighting->host, comparison->review->survey->local_host))
        (*variant)->local = sighting;
}

// Distributions patch their own libraries without changing what they do.
static enum trait_kind kind_of(const struct object *object)
{
    bool is_systems = text_among(object->found_by, "ld.so.cache interpreter") ||
                      text_equal(object->found_by, "default path");
    return is_systems && !mpi_family_of_name(object->name) ? TRAIT_HARMLESS : TRAIT_LIBRARY;
}

static const char *fingerprint_of(const struct setting *setting, const char *name)
{
    vec_each (fingerprint, setting->fingerprints)
        if (text_equal(fingerprint->name, name))
            return fingerprint->digest;
    return NULL;
}

static bool setting_matters(const struct sighting *sighting, const char *name)
{
    static const char *const users[][2] = {
        {"OMP_", "lib*omp*.so*"},        {"MKL_", "libmkl*"},    {"OPENBLAS_", "*blas*"},
        {"CUDA_LAUNCH", "libcu*"},       {"UCX_TLS", "libmpi*"}, {"FI_", "libmpi*"},
        {"NCCL_", "libnccl* libtorch*"}, {"LD_PRELOAD", "*"}};
    for (size_t i = 0; i < COUNT_OF(users); i++)
        if (text_starts(name, users[i][0]))
            return loads_like(sighting->loading, users[i][1]) ||
                   (text_starts(name, "CUDA") && sighting->setting->cards.count);
    return false;
}

static size_t slot_of(const struct sighting *sighting)
{
    return (size_t)sighting->segment % SEGMENT_SLOTS;
}

static void observe_rank(struct comparison *comparison, const struct sighting *sighting)
{
    struct arena *arena = comparison->review->arena;
    const struct setting *setting = sighting->setting;
    static const enum trait_kind kinds[] = {[FILE_PROGRAM] = TRAIT_PROGRAM,
                                            [FILE_INTERPRETER] = TRAIT_HARMLESS,
                                            [FILE_INPUT] = TRAIT_INPUT};
    vec_each (fingerprint, setting->fingerprints)
        if (fingerprint->role != FILE_LIBRARY)
            observe(comparison, sighting, kinds[fingerprint->role], fingerprint->name,
                    fingerprint->digest, fingerprint->path);
    // Often only the first rank reads an input, so its absence is no fault.
    vec_each (name, comparison->inputs[slot_of(sighting)])
        observe(comparison, sighting, TRAIT_HARMLESS, text_format(arena, "the file %s", *name),
                fingerprint_of(setting, *name) ? "there" : "absent", NULL);
    observe(comparison, sighting, TRAIT_HARMLESS, "the stack limit",
            setting->stack < 0 ? "unlimited"
                               : text_format(arena, "%lld KiB", (long long)setting->stack / 1024),
            NULL);
    // One that is missing has a finding of its own.
    if (sighting->directory && !sighting->directory_error)
        observe(comparison, sighting, TRAIT_HARMLESS, "the working directory", sighting->directory,
                NULL);
    vec_each (object, sighting->loading->objects) {
        const char *digest =
            object->build_id ? object->build_id : fingerprint_of(setting, object->name);
        // The driver's libraries are compared by version, below.
        if (digest && object->found_by && !text_starts(object->name, "libcuda.so") &&
            !text_starts(object->name, "libnvidia-"))
            observe(comparison, sighting, kind_of(object), object->name, digest, object->path);
    }
    vec_each (name, comparison->settings) {
        const char *value = environment_get(setting->variables, *name);
        observe(comparison, sighting, TRAIT_SETTING, *name, value ? value : "", NULL);
    }
    if (setting->driver_version)
        observe(comparison, sighting, TRAIT_HARMLESS, "the NVIDIA driver", setting->driver_version,
                NULL);
    if (setting->cards.count)
        observe(comparison, sighting, TRAIT_HARMLESS, "the set of cards",
                text_format(arena, "%zu x %s", setting->cards.count, setting->cards.items[0]),
                NULL);
}

static bool is_on_library_path(const struct loading *loading, const char *name)
{
    vec_each (object, loading->objects)
        if (text_equal(object->name, name))
            return text_equal(object->found_by, "LD_LIBRARY_PATH");
    return false;
}

// The variable through which the launching host has its variant, and the others could have it too.
static struct edit forwarding_for(const struct trait *trait, const struct variant *variant)
{
    struct edit edit = {EDIT_FORWARD};
    if (variant->local && trait->kind == TRAIT_SETTING && *variant->value)
        return (struct edit){EDIT_FORWARD, trait->name, variant->value};
    bool is_elsewhere = false;
    vec_each (other, trait->variants)
        is_elsewhere |= !text_equal((*other)->detail, variant->detail);
    if (!variant->local || !is_elsewhere)
        return edit;
    const struct loading *loading = variant->local->loading;
    edit.name = trait->kind == TRAIT_PROGRAM               ? "PATH"
                : is_on_library_path(loading, trait->name) ? "LD_LIBRARY_PATH"
                                                           : NULL;
    edit.value = edit.name ? environment_get(loading->variables, edit.name) : NULL;
    return edit;
}

static const struct variant *usual_variant(const struct trait *trait)
{
    const struct variant *usual = trait->variants.items[0];
    vec_each (item, trait->variants) {
        size_t count = (*item)->audience.hosts.count, best = usual->audience.hosts.count;
        // What the user gave the launching shell is meant, however few hosts got it.
        if (forwarding_for(trait, *item).value)
            return *item;
        if (count > best || (count == best && (*item)->local))
            usual = *item;
    }
    return usual;
}

static void describe_trait(struct arena *arena, const struct trait *trait, strings *evidence)
{
    for (size_t i = 0; i < trait->variants.count && i < MOST_VARIANTS; i++) {
        const struct variant *variant = trait->variants.items[i];
        const char *hosts = audience_names(arena, variant->audience.hosts);
        if (variant->detail)
            strings_addf(arena, evidence, "on %s, %s %s %.12s", hosts, variant->detail,
                         trait->kind == TRAIT_INPUT ? "has the checksum" : "is build",
                         variant->value);
        else
            strings_addf(arena, evidence, "on %s, %s is %s", hosts, trait->name,
                         *variant->value ? variant->value : "not set");
    }
    if (trait->variants.count > MOST_VARIANTS)
        strings_addf(arena, evidence, "and %zu more kinds of %s",
                     trait->variants.count - MOST_VARIANTS, trait->name);
}

static void report_kind(const struct comparison *comparison, enum trait_kind kind)
{
    static const char *const advice[] = {
        "copy the same build to every host, or run it from a shared file system",
        "install the same build on every host, or load it from a shared file system",
        "copy the same file to every host, or launch from a shared file system",
        "give every rank the same value, with the launcher's option for variables", NULL};
    struct review *review = comparison->review;
    struct arena *arena = review->arena;
    struct audience odd = {0};
    struct wish wish = {kind == TRAIT_PROGRAM   ? WISH_SAME_PROGRAM
                        : kind == TRAIT_LIBRARY ? WISH_SAME_LIBRARIES
                                                : WISH_VARIABLES};
    strings names = {0}, evidence = {0};
    vec_each (item, comparison->traits) {
        const struct trait *trait = *item;
        if (trait->kind != kind || trait->variants.count < 2)
            continue;
        const struct variant *usual = usual_variant(trait);
        vec_each (variant, trait->variants)
            for (size_t i = 0; *variant != usual && i < (*variant)->audience.hosts.count; i++)
                audience_add(arena, &odd,
                             &(struct sighting){.host = (*variant)->audience.hosts.items[i]});
        strings_add_new(arena, &names, trait->name);
        if (names.count <= MOST_TRAITS)
            describe_trait(arena, trait, &evidence);
        const struct edit forwarding = forwarding_for(trait, usual);
        if (kind != TRAIT_HARMLESS && forwarding.value)
            wish_add_edit(arena, &wish, trait->segment, forwarding);
    }
    if (!names.count)
        return;
    // Hosts of different sizes may rightly have different settings of their own.
    bool is_harmless = kind == TRAIT_HARMLESS || (kind == TRAIT_SETTING && !wish.edits.count);
    struct finding *finding = report_add(
        arena, review->report, CODE_HOSTS_DIFFER, is_harmless ? SEVERITY_NOTE : SEVERITY_WARNING,
        text_format(arena, "%s differ%s%s", strings_phrase(arena, names, 3),
                    names.count == 1 ? "s" : "", audience_where(arena, &odd, review->survey)));
    audience_assign(&odd, finding);
    finding->evidence = evidence;
    // Forwarding a path cures nothing if the hosts then have other files on it.
    if (kind <= TRAIT_LIBRARY)
        review->appraisal.open_kinds |= 1U << wish.kind;
    if (wish.edits.count)
        review_wish(review, finding, wish, advice[kind]);
    else if (!is_harmless)
        vec_add(arena, &finding->fixes, advice[kind]);
}

static void note_names(struct comparison *comparison, const struct sighting *rank)
{
    struct arena *arena = comparison->review->arena;
    vec_each (variable, rank->setting->variables) {
        const char *name = assignment_name(arena, *variable);
        if (name && !strings_contain(comparison->settings, name) && setting_matters(rank, name))
            vec_push(arena, &comparison->settings, name);
    }
    vec_each (fingerprint, rank->setting->fingerprints)
        if (fingerprint->role == FILE_INPUT)
            strings_add_new(arena, &comparison->inputs[slot_of(rank)], fingerprint->name);
}

void rules_differences(struct review *review)
{
    struct comparison comparison = {review};
    VEC(const struct sighting *) speakers = {0};
    if (review->hosts.count < 2)
        return;
    // One rank speaks for each segment on a host. One that does not load has been reported already.
    vec_each (host, review->hosts) {
        uint64_t slots_seen = 0;
        vec_each (rank, (*host)->ranks) {
            uint64_t bit = 1ULL << slot_of(*rank);
            if (!(slots_seen & bit) && !faults_count_fatal((*rank)->loading->faults))
                vec_push(review->arena, &speakers, *rank);
            slots_seen |= bit;
        }
    }
    vec_each (rank, speakers)
        note_names(&comparison, *rank);
    vec_each (rank, speakers)
        observe_rank(&comparison, *rank);
    for (enum trait_kind kind = 0; kind < TRAIT_KINDS; kind++)
        report_kind(&comparison, kind);
}
