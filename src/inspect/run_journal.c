#include "inspect/run_journal.h"

#include "base/path.h"
#include "system/host.h"
#include "system/run_process.h"

#include <sys/shm.h>

enum { MOST_PROGRAMS = 64, MOST_ATTEMPTS = 4096, MOST_GAPS = 4 };

static const char cuda_parts[] = "libcuda.so* libcudart*.so* libcublas*.so* libcudnn*.so* "
                                 "libcufft*.so* libcusparse*.so* libcusolver*.so* libcurand*.so* "
                                 "libnvrtc*.so* libnccl*.so*";

// MPI looks for CUDA in every job, whether or not the job wants it.
static bool is_probe_of_mpi(const struct load_attempt *attempt)
{
    return attempt && text_matches(path_name(attempt->opener),
                                   "libmpi*.so* libopen-pal*.so* libmca_* mca_* libuc[mpst]*.so* "
                                   "libhwloc*.so* libfabric*.so* lib*-fi.so libpsm*.so*");
}

static const struct gateway {
    const char *stems;
    enum hardware hardware;
    const char *substitute; // besides another version of itself
} gateways[] = {
    {"libcuda libcudnn libonnxruntime_providers_cuda libggml-cuda libtorch_cuda", HARDWARE_GPU},
    {"libcudart libcublas", HARDWARE_GPU, "libcuda"},
    {"libibverbs libuct_ib", HARDWARE_NETWORK},
    {"libucp", HARDWARE_NETWORK, "libibverbs"},
};

static const struct gateway *gateway_of(const char *stem)
{
    for (size_t i = 0; i < COUNT_OF(gateways); i++)
        if (text_among(stem, gateways[i].stems))
            return &gateways[i];
    return NULL;
}

enum hardware journal_hardware_lost(struct arena *arena, const struct journal_reader *reader,
                                    const struct load_attempt *attempt)
{
    const char *stem = library_stem(arena, attempt->name);
    const struct gateway *gateway = gateway_of(stem);
    if (gateway && gateway->hardware == HARDWARE_GPU && is_probe_of_mpi(attempt))
        return HARDWARE_NONE;
    return gateway && attempt_may_have_failed(attempt) && !map_get(&reader->arrived, stem) &&
                   !(gateway->substitute && map_get(&reader->arrived, gateway->substitute))
               ? gateway->hardware
               : HARDWARE_NONE;
}

const char *journal_create(struct arena *arena, int rank_pid, struct journal_reader *reader)
{
    *reader = (struct journal_reader){arena, .rank_pid = rank_pid, .stuck_at = UINT64_MAX,
                                      .attempted_at = host_clock()};
    const int id = shmget(IPC_PRIVATE, sizeof *reader->journal, 0600);
    struct journal *journal = shmat(id, NULL, 0);
    // Linux lets others attach to it even so.
    shmctl(id, IPC_RMID, NULL);
    if ((intptr_t)journal == -1)
        return NULL;
    reader->journal = journal;
    journal->key = (uint64_t)host_unique_number() << 32 | (uint32_t)rank_pid;
    return text_format(arena, "%d:%llu", id, (unsigned long long)journal->key);
}

static struct watched_program *program_of(const struct journal_reader *reader, int pid)
{
    for (size_t i = reader->programs.count; i--;)
        if (reader->programs.items[i]->pid == pid)
            return reader->programs.items[i];
    return NULL;
}

static void forget_one(struct journal_reader *reader)
{
    size_t at = 0;
    for (; at < reader->programs.count; at++) {
        const struct watched_program *program = reader->programs.items[at];
        if (!program->may_fall_back &&
            (program->has_exited || program->is_replaced ||
             (program->pid != reader->rank_pid && !process_status(program->pid).is_alive)))
            break;
    }
    at = at < reader->programs.count ? at : 1;
    arena_destroy(reader->programs.items[at]->arena);
    vec_remove(&reader->programs, at, 1);
}

static void begin_program(struct journal_reader *reader, int pid, strings texts)
{
    struct watched_program *former = program_of(reader, pid);
    if (former)
        former->is_replaced = true;
    if (reader->programs.count == MOST_PROGRAMS)
        forget_one(reader);
    struct arena *arena = arena_create();
    struct watched_program *program =
        ARENA_NEW(arena, struct watched_program, arena,
                  {text_copy(arena, texts.items[0]), text_copy(arena, texts.items[1])}, pid);
    for (size_t i = 2; i < texts.count; i++)
        vec_push(arena, &program->history.variables, text_copy(arena, texts.items[i]));
    vec_push(reader->arena, &reader->programs, program);
}

// Keeps count of the copies of a gateway that were mapped and not undone.
static void count_gateway(struct journal_reader *reader, struct arena *scratch, const char *path,
                          intptr_t change)
{
    const char *stem = library_stem(scratch, path);
    if (!gateway_of(stem))
        return;
    void **slot = map_slot(reader->arena, &reader->arrived, stem);
    *slot = (void *)((intptr_t)*slot + change); // NOLINT(performance-no-int-to-ptr)
}

static void note_cuda(struct journal_reader *reader, struct load_history *history,
                      const struct load_attempt *occasion, const char *path)
{
    if (!text_matches(path_name(path), cuda_parts) || is_probe_of_mpi(occasion))
        return;
    reader->loads.has_cuda = history->has_cuda = true;
    history->has_stub_driver |= strstr(path, "/stubs/libcuda.so") != NULL;
}

static bool is_mpi(const char *path)
{
    return mpi_family_of_name(path_name(path)) || text_starts(path_name(path), "libmpi_abi.so");
}

void journal_assume(struct journal_reader *reader, const struct loading *predicted)
{
    vec_each (object, predicted->objects) {
        reader->loads.has_mpi |= is_mpi(object->name);
        reader->loads.has_cuda |= text_matches(path_name(object->name), cuda_parts);
    }
}

static void count_loading_time(struct journal_reader *reader)
{
    const double longest_pause = 2, pause = host_clock() - reader->attempted_at;
    reader->loads.loading_seconds += pause < longest_pause ? pause : 0;
    reader->attempted_at += pause;
}

static void add_attempt(struct journal_reader *reader, struct arena *scratch,
                        struct watched_program *program, struct load_attempt attempt)
{
    struct arena *arena = program->arena;
    struct load_history *history = &program->history;
    count_loading_time(reader);
    note_cuda(reader, history, &attempt, attempt.name);
    program->may_fall_back |= gateway_of(library_stem(scratch, attempt.name)) != NULL;
    // A program may try the same file for ever.
    for (size_t i = history->attempts.count; i--;) {
        const struct load_attempt earlier = history->attempts.items[i];
        if (attempt_may_have_failed(&earlier) && text_equal(earlier.name, attempt.name)) {
            vec_remove(&history->attempts, i, 1);
            vec_add(arena, &history->attempts, earlier.name, earlier.directory, earlier.opener,
                    .words_at = attempt.words_at);
            return;
        }
    }
    if (history->attempts.count == MOST_ATTEMPTS)
        history->attempts.count--;
    vec_add(arena, &history->attempts, text_copy(arena, attempt.name),
            text_copy(arena, attempt.directory), text_copy(arena, attempt.opener),
            .words_at = attempt.words_at);
}

static void take(struct journal_reader *reader, struct arena *scratch,
                 const struct journal_entry *entry, strings texts)
{
    if (entry->kind == ENTRY_PROGRAM && texts.count >= 2)
        begin_program(reader, entry->pid, texts);
    if (entry->kind == ENTRY_EXIT && entry->pid == reader->rank_pid) {
        reader->loads.has_exited = true;
        reader->loads.status = entry->number;
    }
    reader->is_rank_waiting |=
        entry->pid == reader->journal->held_pid &&
        (entry->kind == ENTRY_DOOMED || (entry->kind == ENTRY_EXIT && entry->number));
    struct watched_program *program = program_of(reader, entry->pid);
    if (!program)
        return;
    struct load_history *history = &program->history;
    struct load_attempt *last = history->attempts.count ? &vec_last(history->attempts) : NULL;
    if (entry->kind == ENTRY_STARTED) {
        history->has_started = true;
        program->is_doomed = false;
    } else if (entry->kind == ENTRY_DOOMED) {
        program->is_doomed = true;
    } else if (entry->kind == ENTRY_ATTEMPT && texts.count == 3) {
        add_attempt(reader, scratch, program,
                    (struct load_attempt){texts.items[0], texts.items[2], texts.items[1],
                                          .words_at = (int64_t)entry->words_written});
    } else if (entry->kind == ENTRY_OBJECT && texts.count) {
        note_cuda(reader, history, last, texts.items[0]);
        reader->loads.has_mpi |= is_mpi(texts.items[0]);
        program->may_fall_back |= history->has_stub_driver;
        count_gateway(reader, scratch, texts.items[0], 1);
        if (last && !last->path)
            last->path = text_copy(program->arena, texts.items[0]);
    } else if (entry->kind == ENTRY_UNDONE && last && last->path && !last->is_undone) {
        last->is_undone = true;
        count_gateway(reader, scratch, last->path, -1);
    } else if (entry->kind == ENTRY_UNWATCHED && texts.count) {
        program->is_unwatched = true;
        if (reader->loads.gaps.count < MOST_GAPS)
            gaps_add(reader->arena, &reader->loads.gaps,
                     text_format(reader->arena, "what %s loads as it runs", history->program),
                     text_copy(reader->arena, texts.items[0]));
    } else if (entry->kind == ENTRY_EXIT) {
        program->has_exited = true;
        program->status = entry->number;
    }
    if (entry->pid == reader->rank_pid) {
        reader->loads.is_watched = !program->is_unwatched;
        reader->loads.has_started = history->has_started;
    }
}

// The job can write anything into the journal, so an entry is copied and bounded.
static bool read_entry(struct journal_reader *reader)
{
    const struct journal_entry *shared = journal_entry_at(reader->journal, reader->position);
    if (__atomic_load_n(&shared->stamp, __ATOMIC_ACQUIRE) != reader->position + 1)
        return false;
    const struct journal_entry entry = *shared;
    if (entry.size > JOURNAL_LONGEST_TEXT)
        return false;
    struct arena *scratch = arena_create();
    char *copy = memcpy(arena_alloc(scratch, entry.size + 1), shared + 1, entry.size);
    strings texts = {0};
    for (const char *at = copy; at < copy + entry.size; at += strlen(at) + 1)
        vec_push(scratch, &texts, at);
    take(reader, scratch, &entry, texts);
    arena_destroy(scratch);
    reader->position += journal_entry_span(entry.size);
    return true;
}

bool journal_read(struct journal_reader *reader, bool is_final)
{
    const uint64_t written = __atomic_load_n(&reader->journal->written, __ATOMIC_ACQUIRE),
                   start = reader->position;
    // An entry that is still unfinished at the second look has lost its writer.
    bool skips = is_final || reader->stuck_at == start;
    if (written - start > JOURNAL_ROOM) {
        gaps_add(reader->arena, &reader->loads.gaps, "some of what was loaded",
                 "it came faster than it could be read");
        reader->position = (written - JOURNAL_ROOM / 2) / 8 * 8;
        skips = true;
    }
    while (reader->position < written) {
        if (read_entry(reader))
            skips = is_final;
        else if (skips)
            reader->position += 8;
        else
            break;
    }
    reader->stuck_at = reader->position < written ? reader->position : UINT64_MAX;
    return reader->position != start;
}

const char *journal_words(struct arena *arena, const struct journal_reader *reader, int64_t from)
{
    const uint64_t end = reader->journal->words_written;
    const uint64_t wanted = end > (uint64_t)from ? end - (uint64_t)from : 0;
    const size_t size = wanted < JOURNAL_WORDS_ROOM ? wanted : JOURNAL_WORDS_ROOM;
    char *text = arena_alloc(arena, size + 1);
    for (size_t i = 0; i < size; i++) {
        const char byte = reader->journal->words[(end - size + i) % JOURNAL_WORDS_ROOM];
        text[i] = (char)(byte ? byte : ' ');
    }
    return text;
}

const char *journal_output(struct arena *arena, const struct journal_reader *reader)
{
    const int64_t room = reader->journal->output_room;
    return room > 0 && room <= JOURNAL_OUTPUT_ROOM
               ? text_slice(arena, reader->journal->output, (size_t)(JOURNAL_OUTPUT_ROOM - room))
               : "";
}
