#include "inspect/agent.h"

#include "base/environment.h"
#include "facts/survey.h"
#include "inspect/gpu_errand.h"
#include "inspect/setting.h"
#include "launch/errand.h"
#include "launch/frames.h"
#include "launch/launcher.h"
#include "system/host.h"
#include "system/machine.h"
#include "system/output.h"

#include <zlib.h>

static const char *digest(struct arena *arena, const char *text)
{
    const struct bytes bytes = text_bytes(text);
    return text_format(arena, "%08lx%08lx", crc32_z(0, bytes.data, bytes.size),
                       adler32_z(1, bytes.data, bytes.size));
}

// Ranks that agree on all this load the same files, so one of them reads for all.
static const char *key_of(struct arena *arena, const struct sighting *sighting, strings environment)
{
    text_buffer text = {0};
    text_print(arena, &text, "%s\n%lld\n%s", sighting->host, (long long)sighting->segment,
               sighting->directory ? sighting->directory : "");
    vec_each (assignment, environment)
        if (text_matches(*assignment, "LD_* PATH=* CUDA_VISIBLE_DEVICES=* OMP_NUM_THREADS=* "
                                      "PYTHON* CLASSPATH=* *JAVA_*OPTIONS=*"))
            text_print(arena, &text, "\n%s", *assignment);
    return digest(arena, text_finish(text));
}

static const struct files *enter_directory(struct arena *arena, const struct errand *errand,
                                           struct sighting *sighting)
{
    const struct files *files = files_live(arena);
    const char *wanted = errand->directory;
    bool can_enter =
        wanted && files_is_directory(files, wanted) && files_may_execute(files, wanted);
    if (wanted && !can_enter) {
        struct file_info info;
        int error = files_stat(files, wanted, &info);
        sighting->wanted_directory = wanted;
        sighting->directory_error = error ? files_error_text(error) : "it cannot be entered";
    }
    if (errand->enters_directory && can_enter)
        files = files_in_directory(arena, files, wanted);
    if (!errand->enters_directory || can_enter)
        sighting->directory = files_absolute(arena, files, "");
    return files;
}

static void look(struct arena *arena, const struct errand *errand, const struct files *files,
                 struct sighting *sighting)
{
    const double longest_search = 2, deadline = host_clock() + errand->seconds / 3;
    const struct subject subject = {
        .store = store_create(arena),
        .files = files,
        .environment = host_environment(),
        .command = {errand->assignments, errand->words},
        .lists_hidden = errand->lists_hidden,
        .search_path = errand->search_path,
        .searches_directory = errand->searches_directory,
        .has_shell_fallback = errand->has_shell_fallback,
        .agent = host_own_path(arena),
        .driver = ARENA_NEW(arena, struct driver_answers, arena, deadline),
        .deadline = deadline,
    };

    struct mender mender = {subject.store, files, subject.environment, errand->launch_variables,
                            .seconds_left = errand->seconds / 4 < longest_search
                                                ? errand->seconds / 4
                                                : longest_search};
    sighting->loading = subject_diagnose(arena, &subject, &mender);
    sighting->setting = setting_inspect(arena, &subject, sighting->loading, &mender);
}

bool agent_run(struct arena *arena, const char *errand_word)
{
    struct errand errand = {0};
    if (!errand_decode(arena, errand_word, &errand))
        return false;
    host_limit_own_life(errand.seconds > 0 ? errand.seconds : 0);

    struct sighting sighting = {
        .host = host_name(arena), .segment = errand.segment, .cpus = machine_allowed_cpus(arena)};
    launcher_read_rank(errand.launcher, host_environment(), &sighting.rank, &sighting.size);
    const struct files *files = enter_directory(arena, &errand, &sighting);
    sighting.key = key_of(arena, &sighting, host_environment());
    if (errand.measures_gpus)
        sighting.gpu = gpu_errand_run(arena, &errand);
    if (!sighting.directory || errand.measures_gpus)
        sighting.loading = ARENA_NEW(arena, struct loading, .target = errand.words.items[0]);
    else if (host_claim(text_format(arena, "jobdoctor %s %s", errand.token, sighting.key)))
        look(arena, &errand, files, &sighting);

    // Standard error is a pipe under every launcher, where standard output may be a terminal.
    const char *sender = text_format(arena, "%s%08x", sighting.key, host_unique_number());
    strings frames = frames_encode(arena, errand.token, sender, &sighting_record, &sighting);
    vec_each (frame, frames)
        output_write(STREAM_ERROR, *frame, FRAME_SIZE);
    return true;
}
