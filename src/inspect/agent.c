#include "inspect/agent.h"

#include "base/environment.h"
#include "facts/survey.h"
#include "inspect/gpu_errand.h"
#include "inspect/setting.h"
#include "launch/errand.h"
#include "launch/frames.h"
#include "launch/launcher.h"
#include "launch/roll_call.h"
#include "system/children.h"
#include "system/host.h"
#include "system/machine.h"
#include "system/output.h"

#include <limits.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>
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

static const struct record_type limits_record = RECORD_TYPE(
    machine_limits, FIELD(machine_limits, cpus, FIELD_TEXT, .always = true),
    FIELD(machine_limits, locked_memory, FIELD_NUMBER), FIELD(machine_limits, stack, FIELD_NUMBER));

// taskset, numactl and prlimit change them, so a second agent is started behind those.
static struct machine_limits limits_of_application(struct arena *arena, const struct errand *errand)
{
    strings words = errand->words, line = {0};
    struct wrapper wrapper;
    for (size_t at = 0; !wrapper_read(arena, &words, at, &wrapper) && wrapper.length;
         at += wrapper.length)
        if (wrapper.can_refuse)
            vec_append(arena, &line, strings_range(words, at, at + wrapper.length));
    const char *agent = line.count ? host_own_path(arena) : NULL;
    if (!agent)
        return machine_own_limits(arena);
    const struct errand question = {errand->token, .words = errand->words, .tells_limits = true};
    vec_append(arena, &line, STRINGS(agent, "agent", errand_encode(arena, &question)));
    struct child child =
        children_run(arena, line, host_environment(), NULL, host_clock() + errand->seconds / 4);
    struct machine_limits limits = {0};
    return frames_unpack(arena, &limits_record, text_finish(child.output[0]), &limits)
               ? limits
               : machine_own_limits(arena);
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
        .driver =
            errand->spares_driver ? NULL : ARENA_NEW(arena, struct driver_answers, arena, deadline),
        .deadline = deadline,
    };

    struct mender mender = {subject.store, files, subject.environment, errand->launch_variables,
                            .seconds_left = errand->seconds / 4 < longest_search
                                                ? errand->seconds / 4
                                                : longest_search};
    sighting->loading = subject_diagnose(arena, &subject, &mender);
    sighting->setting = setting_inspect(arena, &subject, sighting->loading, &mender);
}

// A launcher reads in blocks. Whatever a wrapper has left in the pipe would shift the frames
// across their ends, where other ranks' output and tags can come between.
static void wait_for_empty_pipe(void)
{
    enum { MOST_NAPS = 1000 };
    struct stat stream;
    int unread = 0;
    for (int naps = 0; naps < MOST_NAPS && !ioctl(STDERR_FILENO, FIONREAD, &unread) && unread &&
                       !fstat(STDERR_FILENO, &stream) && S_ISFIFO(stream.st_mode);
         naps++)
        usleep(1000);
}

const struct files *agent_locate(struct arena *arena, const struct errand *errand,
                                 struct sighting *sighting)
{
    const strings environment = host_environment();
    *sighting =
        (struct sighting){.host = host_name(arena),
                          .local_size = launcher_count_local_ranks(errand->launcher, environment),
                          .segment = errand->segment};
    launcher_read_rank(errand->launcher, environment, &sighting->rank, &sighting->size);
    const struct files *files = enter_directory(arena, errand, sighting);
    sighting->key = key_of(arena, sighting, environment);
    return files;
}

static bool has_files(const struct errand *errand, const struct sighting *sighting)
{
    return sighting->directory && !errand->measures_gpus;
}

bool agent_claims_reading(struct arena *arena, const struct errand *errand,
                          const struct sighting *sighting)
{
    return has_files(errand, sighting) &&
           host_claim(text_format(arena, "jobdoctor %s %s", errand->token, sighting->key));
}

void agent_examine(struct arena *arena, const struct errand *errand, const struct files *files,
                   bool reads, struct sighting *sighting)
{
    const struct machine_limits limits = limits_of_application(arena, errand);
    sighting->cpus = limits.cpus;
    if (errand->measures_gpus)
        sighting->gpu = gpu_errand_run(arena, errand);
    if (!has_files(errand, sighting))
        sighting->loading = ARENA_NEW(arena, struct loading, .target = errand->words.items[0]);
    if (reads) {
        look(arena, errand, files, sighting);
        sighting->setting->locked_memory = limits.locked_memory;
        sighting->setting->stack = limits.stack;
    }
}

static void answer(struct arena *arena, const struct errand *errand)
{
    struct sighting sighting;
    const struct files *files = agent_locate(arena, errand, &sighting);
    const bool reads = agent_claims_reading(arena, errand, &sighting);
    const struct roll_call call =
        roll_call_answer(text_format(arena, "jobdoctor %s %s", errand->token, sighting.host),
                         errand->measures_gpus ? 0 : sighting.local_size);
    agent_examine(arena, errand, files, reads, &sighting);

    // Standard error is a pipe under every launcher, where standard output may be a terminal.
    const char *sender = text_format(arena, "%s%08x", sighting.key, host_unique_number());
    strings frames = frames_encode(arena, errand->token, sender, &sighting_record, &sighting);
    wait_for_empty_pipe();
    const size_t at_once = PIPE_BUF / FRAME_SIZE; // as many as a pipe keeps together
    for (size_t at = 0; at < frames.count; at += at_once) {
        size_t count = frames.count - at < at_once ? frames.count - at : at_once;
        output_write(STREAM_ERROR, strings_join(arena, strings_range(frames, at, at + count), ""),
                     count * FRAME_SIZE);
    }
    roll_call_await(call, reads);
}

bool agent_run(struct arena *arena, const char *errand_word)
{
    struct errand errand = {0};
    if (!errand_decode(arena, errand_word, &errand))
        return false;
    host_limit_own_life(errand.seconds > 0 ? errand.seconds : 0);
    if (errand.tells_limits) {
        const struct machine_limits limits = machine_own_limits(arena);
        const char *word = frames_pack(arena, &limits_record, &limits);
        output_write(STREAM_OUT, word, strlen(word));
    } else {
        answer(arena, &errand);
    }
    return true;
}
