// System V memory in which all the processes of a rank note what they load, and how they end, for
// its watcher. A writer holds no descriptor, and needs no C library.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Its value is "ID:KEY". The key tells the journal from another host's segment with that id.
#define JOURNAL_VARIABLE "JOBDOCTOR_JOURNAL"

enum {
    JOURNAL_ROOM = 2 << 20,
    JOURNAL_LONGEST_TEXT = 64 << 10,
    JOURNAL_WORDS_ROOM = 16 << 10,
    JOURNAL_OUTPUT_ROOM = 1 << 10,
    // The static TLS that a watched program's libraries may take, and that its loader is asked to
    // set aside for them. See agents/audit/static_tls.c.
    JOURNAL_TLS_ALLOWANCE = 768,
};

// With the texts that each has.
enum entry_kind {
    ENTRY_PROGRAM,   // its path, working directory, and the variables that bear on loading
    ENTRY_STARTED,   // the loader has linked it
    ENTRY_ATTEMPT,   // dlopen: the name, the file that asks, and the working directory
    ENTRY_OBJECT,    // the path of a file that was mapped
    ENTRY_UNDONE,    // what the last attempt mapped is gone again
    ENTRY_UNWATCHED, // why the program goes on without the audit library
    ENTRY_DOOMED,    // none; the loader is about to end the program
    ENTRY_EXIT,      // none; `number` is the status
};

struct journal_entry {
    uint64_t stamp; // its position plus one, written last
    uint64_t words_written;
    int32_t pid; // of the process that started the program, which a forked one goes on naming
    int32_t kind, number;
    uint32_t size; // of the texts that follow, each with its terminator
};

struct journal {
    uint64_t key;
    int64_t held_pid; // the rank's, if its death would make a launcher kill the watcher
    bool is_examined; // so it may die
    uint64_t written, words_written; // ever; both areas are rings
    char words[JOURNAL_WORDS_ROOM];  // the end of the rank's standard error
    // Its standard output since the last dlopen, until there is no room left.
    int64_t output_room;
    char output[JOURNAL_OUTPUT_ROOM];
    // An entry that begins near the end runs on into the spare part.
    char entries[JOURNAL_ROOM + sizeof(struct journal_entry) + JOURNAL_LONGEST_TEXT];
};

static inline struct journal_entry *journal_entry_at(struct journal *journal, uint64_t position)
{
    return (struct journal_entry *)(journal->entries + position % JOURNAL_ROOM);
}

static inline uint64_t journal_entry_span(uint32_t size)
{
    return (sizeof(struct journal_entry) + size + 7) / 8 * 8;
}

// Texts past JOURNAL_LONGEST_TEXT in all are left out.
static inline void journal_write(struct journal *journal, struct journal_entry head,
                                 const char *const *texts, size_t count)
{
    size_t fitting = 0;
    for (size_t size = 0; fitting < count; head.size = (uint32_t)size, fitting++) {
        for (const char *at = texts[fitting]; size++, *at; at++)
            continue;
        if (size > JOURNAL_LONGEST_TEXT)
            break;
    }
    const uint64_t position =
        __atomic_fetch_add(&journal->written, journal_entry_span(head.size), __ATOMIC_RELAXED);
    struct journal_entry *entry = journal_entry_at(journal, position);
    head.words_written = __atomic_load_n(&journal->words_written, __ATOMIC_RELAXED);
    *entry = head;
    char *to = (char *)(entry + 1);
    for (size_t i = 0; i < fitting; i++)
        for (const char *from = texts[i]; (*to++ = *from); from++)
            continue;
    __atomic_store_n(&entry->stamp, position + 1, __ATOMIC_RELEASE);
}

// Called by a process that is about to fail. `nap` sleeps for a millisecond.
static inline void journal_await_examination(const struct journal *journal, int pid,
                                             void (*nap)(void))
{
    enum { MOST_NAPS = 10000 };
    for (int naps = 0; pid == journal->held_pid && naps < MOST_NAPS &&
                       !__atomic_load_n(&journal->is_examined, __ATOMIC_RELAXED);
         naps++)
        nap();
}

static inline void journal_write_exit(struct journal *journal, int pid, int status,
                                      void (*nap)(void))
{
    journal_write(journal, (struct journal_entry){.pid = pid, .kind = ENTRY_EXIT, .number = status},
                  NULL, 0);
    if (status)
        journal_await_examination(journal, pid, nap);
}

// Reads one number of the variable, and moves past it.
static inline uint64_t journal_read_number(const char **text)
{
    uint64_t number = 0;
    for (; **text >= '0' && **text <= '9'; ++*text)
        number = number * 10 + (uint64_t)(**text - '0');
    *text += **text == ':';
    return number;
}
