#include "inspect/setting.h"

#include "base/environment.h"
#include "base/path.h"
#include "inspect/driver.h"
#include "system/glob.h"
#include "system/machine.h"
#include "system/search_path.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static strings offered_protocols(struct arena *arena, strings environment)
{
    static const struct {
        const char *variable, *protocol;
    } signs[] = {{"PMI_FD", "pmi"},
                 {"PMI_PORT", "pmi"},
                 {"PMIX_RANK", "pmix"},
                 {"PRTE_LAUNCHED", "prte"},
                 {"SLURM_STEP_NUM_TASKS", "slurm"}};
    strings protocols = {0};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (environment_get(environment, signs[i].variable))
            strings_add_new(arena, &protocols, signs[i].protocol);
    return protocols;
}

static const char *hash_of(struct arena *arena, struct bytes content, size_t most)
{
    return text_format(arena, "%016llx",
                       (unsigned long long)XXH3_64bits_withSeed(
                           content.data, content.size < most ? content.size : most, content.size));
}

static void add_fingerprint(struct arena *arena, const struct subject *subject, const char *name,
                            const char *path, enum file_role role, struct setting *setting)
{
    enum { MOST_HASHED = 256 << 20 };
    const struct image *image = path ? store_image(subject->store, subject->files, path) : NULL;
    if (!image || image->error)
        return;
    const char *digest = image->elf->build_id;
    if (!digest) {
        digest = hash_of(arena, image->content, MOST_HASHED);
        files_release_pages(&image->info, image->content);
    }
    vec_add(arena, &setting->fingerprints, name, path, digest, role);
}

// The working directory is compared by the files in it that the command names. Every host may be
// reading one shared file, so only its size and its start are taken.
static void add_inputs(struct arena *arena, const struct subject *subject, strings arguments,
                       struct setting *setting)
{
    enum { MOST_HASHED = 64 << 10, MOST_ARGUMENTS = 32 };
    for (size_t i = 0; i < arguments.count && i < MOST_ARGUMENTS; i++) {
        const char *word = arguments.items[i];
        const char *path = word[0] == '-' && strchr(word, '=') ? strchr(word, '=') + 1 : word;
        struct bytes content;
        if (path[0] != '/' && !files_map(arena, subject->files, path, &content))
            vec_add(arena, &setting->fingerprints, path, path, hash_of(arena, content, MOST_HASHED),
                    FILE_INPUT);
    }
}

static void take_fingerprints(struct arena *arena, const struct subject *subject,
                              const struct loading *loading, struct setting *setting)
{
    const char *path = search_path_find(
        arena, subject->files, environment_get(loading->variables, "PATH"), loading->target);
    bool is_interpreter = text_matches(path_name(loading->target), "python* java");
    add_fingerprint(arena, subject, loading->target, path ? path : loading->target,
                    is_interpreter ? FILE_INTERPRETER : FILE_PROGRAM, setting);
    strings words = subject->command.words;
    size_t last = 0; // of the words that name the program
    command_find_application(arena, &words, &last);
    for (size_t at = last; is_interpreter && at < words.count; at++) {
        if (text_matches(words.items[at], "*.py *.jar")) {
            add_fingerprint(arena, subject, words.items[at], words.items[at], FILE_PROGRAM,
                            setting);
            last = at;
            break;
        }
    }
    add_inputs(arena, subject, strings_range(words, last + 1, words.count), setting);
    vec_each (object, loading->objects)
        if (!object->build_id)
            add_fingerprint(arena, subject, object->name, object->path, FILE_LIBRARY, setting);
}

// A scheduler's allocation bounds the cards that the job may use; a mere variable does not.
static void list_cards(struct arena *arena, const struct subject *subject, strings launched,
                       struct setting *setting)
{
    const char *allotted = environment_get(launched, "SLURM_GPUS_ON_NODE");
    bool is_scheduled = environment_get(launched, "SLURM_JOB_ID") ||
                        environment_get(launched, "PBS_JOBID") ||
                        environment_get(launched, "LSB_JOBID");
    strings environment = environment_with(
        arena, environment_with(arena, subject->environment, "LD_PRELOAD", NULL),
        "CUDA_VISIBLE_DEVICES",
        is_scheduled && !allotted ? environment_get(launched, "CUDA_VISIBLE_DEVICES") : NULL);
    const struct driver_facts *driver = driver_ask(arena, environment, NULL, subject->deadline);
    setting->driver_version =
        driver->library_version ? driver->library_version : driver->module_version;
    vec_each (card, driver->cards)
        if (!allotted || setting->cards.count < strtoul(allotted, NULL, 10))
            vec_push(arena, &setting->cards, card->name ? card->name : "a card");
}

static strings environment_of_application(struct arena *arena, const struct subject *subject)
{
    strings environment = subject->environment, words = subject->command.words;
    vec_each (assignment, subject->command.assignments)
        environment = environment_assign(arena, environment, *assignment);
    struct wrapper wrapper;
    for (size_t at = 0; !wrapper_read(arena, &words, at, &wrapper) && wrapper.length;
         at += wrapper.length)
        environment = wrapper_apply(arena, &wrapper, environment);
    return environment;
}

struct setting *setting_inspect(struct arena *arena, const struct subject *rank,
                                const struct loading *loading, struct mender *mender)
{
    struct subject subject = *rank;
    subject.environment = environment_of_application(arena, rank);
    struct setting *setting =
        ARENA_NEW(arena, struct setting, offered_protocols(arena, rank->environment),
                  .step_hosts = environment_get(rank->environment, "SLURM_STEP_NODELIST"),
                  .cpu_count = machine_cpu_count());
    vec_each (assignment, subject.environment)
        if (text_among(text_slice(arena, *assignment, strcspn(*assignment, "=")),
                       setting_variable_names))
            vec_push(arena, &setting->variables, *assignment);
    take_fingerprints(arena, &subject, loading, setting);

    machine_addresses addresses = machine_list_addresses(arena);
    vec_each (address, addresses)
        vec_add(arena, &setting->interfaces, address->interface, address->address, address->network,
                address->is_idle);
    setting->has_routes = addresses.count > 1 && machine_has_routes();
    strings devices = glob_below(arena, subject.files, "/sys/class/infiniband", "*");
    setting->rdma_device = devices.count ? path_name(vec_last(devices)) : NULL;
    if (subject.driver && subject.driver->by_question.entries)
        list_cards(arena, &subject, rank->environment, setting);
    setting_inspect_mpi(arena, &subject, loading, mender, setting);
    return setting;
}
