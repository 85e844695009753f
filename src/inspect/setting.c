#include "inspect/setting.h"

#include "base/environment.h"
#include "base/path.h"
#include "inspect/driver.h"
#include "system/glob.h"
#include "system/machine.h"
#include "system/search_path.h"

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

static void add_fingerprint(struct arena *arena, const struct subject *subject, const char *name,
                            const char *path, bool is_program, struct setting *setting)
{
    enum { MOST_HASHED = 256 << 20 };
    const struct image *image = path ? store_image(subject->store, subject->files, path) : NULL;
    if (!image || image->error)
        return;
    const char *digest = image->elf->build_id;
    if (!digest) {
        size_t size = image->content.size < MOST_HASHED ? image->content.size : MOST_HASHED;
        digest = text_format(arena, "%016llx",
                             (unsigned long long)XXH3_64bits_withSeed(image->content.data, size,
                                                                      image->content.size));
        files_release_pages(&image->info, image->content);
    }
    vec_add(arena, &setting->fingerprints, name, path, digest, is_program);
}

static void take_fingerprints(struct arena *arena, const struct subject *subject,
                              const struct loading *loading, struct setting *setting)
{
    const char *path = search_path_find(
        arena, subject->files, environment_get(loading->variables, "PATH"), loading->target);
    bool is_interpreter = text_matches(path_name(loading->target), "python* java");
    add_fingerprint(arena, subject, loading->target, path ? path : loading->target, !is_interpreter,
                    setting);
    vec_each (word, subject->command.words) {
        if (is_interpreter && text_matches(*word, "*.py *.jar")) {
            add_fingerprint(arena, subject, *word, *word, true, setting);
            break;
        }
    }
    vec_each (object, loading->objects)
        if (!object->build_id)
            add_fingerprint(arena, subject, object->name, object->path, false, setting);
}

// A scheduler's allocation bounds the cards that the job may use; the variable does not.
static void list_cards(struct arena *arena, const struct subject *subject, struct setting *setting)
{
    strings environment = environment_with(arena, subject->environment, "LD_PRELOAD", NULL);
    bool is_scheduled = environment_get(environment, "SLURM_JOB_ID") ||
                        environment_get(environment, "PBS_JOBID") ||
                        environment_get(environment, "LSB_JOBID");
    if (!is_scheduled)
        environment = environment_with(arena, environment, "CUDA_VISIBLE_DEVICES", NULL);
    const struct driver_facts *driver = driver_ask(arena, environment, NULL, subject->deadline);
    setting->driver_version =
        driver->library_version ? driver->library_version : driver->module_version;
    vec_each (card, driver->cards)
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
                  .cpu_count = machine_cpu_count(), .locked_memory = machine_locked_memory());
    vec_each (assignment, subject.environment)
        if (text_among(text_slice(arena, *assignment, strcspn(*assignment, "=")),
                       setting_variable_names))
            vec_push(arena, &setting->variables, *assignment);
    take_fingerprints(arena, &subject, loading, setting);

    machine_addresses addresses = machine_list_addresses(arena);
    vec_each (address, addresses)
        vec_add(arena, &setting->interfaces, address->interface, address->address,
                address->network);
    strings devices = glob_below(arena, subject.files, "/sys/class/infiniband", "*");
    setting->rdma_device = devices.count ? path_name(vec_last(devices)) : NULL;
    if (subject.driver && subject.driver->by_question.entries)
        list_cards(arena, &subject, setting);
    setting_inspect_mpi(arena, &subject, loading, mender, setting);
    return setting;
}
