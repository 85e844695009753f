// The loader tells this library what each process looks for and maps, and it notes that in the
// rank's journal. It changes no search, and asks to see no symbol and no call.
#include "bare.h"
#include "doom.h"
#include "facts/load_journal.h"
#include "static_tls.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/mman.h>
#include <time.h>

#define EXPORTED __attribute__((visibility("default")))

// The loader holds its lock in every call, so one set of these will do.
static char **environment;
static struct journal *journal;
static int pid;
static char program[PATH_MAX], directory[PATH_MAX];
static bool has_started, is_mapping, is_deleting, awaits_object;
static const struct link_map *attempted;

#define NOTE(what, ...)                                                                            \
    journal_write(journal, (struct journal_entry){.pid = pid, .kind = (what)},                     \
                  (const char *[]){__VA_ARGS__},                                                   \
                  sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *))

__attribute__((constructor)) static void keep_environment(int count, char **words, char **variables)
{
    (void)count, (void)words;
    environment = variables;
}

static char *variable(const char *name_and_sign)
{
    for (char **at = environment; at && *at; at++)
        if (after(*at, name_and_sign))
            return after(*at, name_and_sign);
    return NULL;
}

static struct journal *attach(void)
{
    const char *value = variable(JOURNAL_VARIABLE "=");
    const long address = value ? KERNEL(shmat, journal_read_number(&value)) : -1;
    struct journal *found = (struct journal *)address; // NOLINT(performance-no-int-to-ptr)
    if (address < 0 || found->key == journal_read_number(&value))
        return address < 0 ? NULL : found;
    KERNEL(shmdt, address);
    return NULL;
}

static const char *working_directory(void)
{
    return KERNEL(getcwd, directory, sizeof directory) > 0 ? directory : "";
}

// Returns whether it was there.
static bool remove_own_entry(char *list)
{
    for (char *entry = list, *at = list; at && *at; at++) {
        const char *rest = after(at, "/jobdoctor-audit.so");
        if (*at == ':')
            entry = at + 1;
        if (!rest)
            continue;
        rest += *rest == ':';
        while ((*entry++ = *rest++))
            continue;
        return true;
    }
    return false;
}

// Being audited would harm this program. None of its code has run, so it can start afresh without.
static void step_aside(const char *why)
{
    enum { LONGEST_LINE = 8 << 20 }; // more than the kernel allows
    if (journal)
        NOTE(ENTRY_UNWATCHED, why);
    // Only this has the words as they were, if the loader itself was the command.
    const long file = KERNEL(openat, AT_FDCWD, "/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    const long memory = KERNEL(mmap, NULL, 2 * LONGEST_LINE, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    if (file < 0 || memory < 0 || !remove_own_entry(variable("LD_AUDIT=")))
        return;
    char *line = (char *)memory; // NOLINT(performance-no-int-to-ptr)
    char **words = (char **)(line + LONGEST_LINE);
    long size = 0;
    for (long more; (more = KERNEL(read, file, line + size, LONGEST_LINE - size)) > 0;)
        size += more;
    for (long at = 0, count = 0; at < size; at++)
        if (!at || !line[at - 1])
            words[count++] = line + at;
    KERNEL(execve, program, words, environment);
}

static void note_program(void)
{
    enum { MOST_TEXTS = 32 };
    const char *texts[MOST_TEXTS];
    size_t count = 0;
    texts[count++] = program;
    texts[count++] = working_directory();
    for (char **at = environment; *at && count < MOST_TEXTS; at++)
        if (after(*at, "LD_") || after(*at, "CUDA_") || after(*at, "CONDA_PREFIX="))
            texts[count++] = *at;
    journal_write(journal, (struct journal_entry){.pid = pid, .kind = ENTRY_PROGRAM}, texts, count);
}

EXPORTED unsigned la_version(unsigned version)
{
    enum { FIRST_WITH_FAST_CALLS = 2 };
    pid = (int)KERNEL(getpid);
    KERNEL(readlinkat, AT_FDCWD, "/proc/self/exe", program, sizeof program - 1);
    if ((journal = attach()))
        note_program();
    if (version < FIRST_WITH_FAST_CALLS)
        step_aside("a glibc before 2.35 slows every call between libraries while it is watched");
    return version;
}

// A cookie that is left alone is the object's link map.
static const struct link_map *object_of(const uintptr_t *cookie)
{
    return (const struct link_map *)*cookie; // NOLINT(performance-no-int-to-ptr)
}

static void nap(void)
{
    const struct timespec millisecond = {0, 1000000};
    KERNEL(nanosleep, &millisecond);
}

// Only such a program needs to say that it is about to die.
static bool is_starting_rank(void)
{
    return journal && !has_started && pid == journal->held_pid;
}

static void await_examination(void)
{
    NOTE(ENTRY_DOOMED, "");
    journal_await_examination(journal, pid, nap);
}

// NOLINTNEXTLINE(readability-*-parameter*): as in link.h
EXPORTED char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag)
{
    if (flag == LA_SER_DEFAULT && is_starting_rank() &&
        doom_in_search(name, variable("LD_PRELOAD=")))
        await_examination();
    if (journal && flag == LA_SER_ORIG && has_started && !is_mapping) {
        NOTE(ENTRY_ATTEMPT, name, object_of(cookie)->l_name, working_directory());
        __atomic_store_n(&journal->output_room, JOURNAL_OUTPUT_ROOM, __ATOMIC_RELAXED);
        awaits_object = true;
        attempted = NULL;
    }
    return (char *)name;
}

// NOLINTNEXTLINE(readability-*-parameter*): as in link.h
EXPORTED unsigned la_objopen(struct link_map *object, Lmid_t space, uintptr_t *cookie)
{
    (void)cookie;
    if (!has_started && space == LM_ID_BASE && !static_tls_fits(object))
        step_aside("its libraries need more static TLS than a watched program has");
    if (journal && *object->l_name)
        NOTE(ENTRY_OBJECT, object->l_name);
    if (is_starting_rank() && doom_in_versions(object))
        await_examination();
    if (awaits_object && space == LM_ID_BASE)
        attempted = object;
    awaits_object = false;
    is_mapping = true;
    return 0;
}

// NOLINTNEXTLINE(readability-*-parameter*): as in link.h
EXPORTED void la_activity(uintptr_t *cookie, unsigned flag)
{
    if (flag == LA_ACT_ADD)
        return;
    is_mapping = false;
    const struct link_map *object = object_of(cookie);
    if (journal && flag == LA_ACT_CONSISTENT && !has_started)
        NOTE(ENTRY_STARTED, "");
    has_started |= flag == LA_ACT_CONSISTENT;
    if (journal && flag == LA_ACT_CONSISTENT && is_deleting && attempted && !*object->l_name) {
        while (object && object != attempted)
            object = object->l_next;
        if (!object) {
            NOTE(ENTRY_UNDONE, "");
            attempted = NULL;
        }
    }
    is_deleting = flag == LA_ACT_DELETE;
}
