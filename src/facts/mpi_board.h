// The memory that a rank's checker shares with its agent. What is written here outlives a crash,
// and can be read while the rank is stuck. Lists only grow: an item is written, then counted.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// How the agent tells the checker where to find it, and what to do.
#define BOARD_AGENT_VARIABLE "JOBDOCTOR_AGENT"
// A checker from another release must not be misread. Raise the first number with each change.
#define BOARD_VERSION (3 << 16 | MPI_FAULT_COUNT)

// A place in a program, the same in every process: a hash of the module's path, then an offset.
typedef int64_t place_id;
enum { PLACE_OFFSET_BITS = 40 };

static inline place_id place_module(place_id place)
{
    return place >> PLACE_OFFSET_BITS;
}

static inline uint64_t place_offset(place_id place)
{
    return (uint64_t)place & ((UINT64_C(1) << PLACE_OFFSET_BITS) - 1);
}

enum mpi_fault {
#define FAULT(name, ...) FAULT_MPI_##name,
#include "facts/mpi_faults.def"
#undef FAULT
    MPI_FAULT_COUNT
};

enum { BOARD_ANY = -1, BOARD_NOBODY = -2, BOARD_NAME = 40, BOARD_TEXT = 320, BOARD_RUNS = 12 };

enum coverage { COVERS_SOME_RANKS, COVERS_THIS_HOST, COVERS_EVERY_RANK };

// The agent's answer when a checker introduces itself.
struct board_orders {
    int32_t coverage;
    int32_t message_limit; // 0 unless messages are to be listed
    int32_t from, to, rank, tag;
};

struct board_event {
    int32_t fault, other_rank;
    place_id place, other_place;
    int64_t count;
    char call[BOARD_NAME], detail[BOARD_TEXT];
};

struct board_gap {
    char what[BOARD_TEXT / 2], why[BOARD_TEXT / 2];
};

struct board_module {
    int64_t id;
    bool is_script; // its offsets are line numbers
    char build_id[48], path[1024];
};

struct board_site {
    place_id place;
    int64_t calls;
    char call[BOARD_NAME];
};

enum value_class {
    VALUE_RAW, // bytes, which may stand for anything
    VALUE_TEXT,
    VALUE_SIGNED,
    VALUE_UNSIGNED,
    VALUE_REAL,
    VALUE_COMPLEX,
    VALUE_LOGICAL,
};

// A buffer on the stack or among the globals, to be held against the debug information.
struct board_buffer {
    place_id place, owner; // the call; and the code whose frame holds the buffer, or the global
    int64_t offset;        // from the owner's canonical frame address
    int64_t span;          // bytes that must fit; 0 if the type may rightly reach other variables
    bool is_global, is_capacity;
    int32_t run_count;
    struct board_run {
        int64_t offset, bytes;
        int32_t value_class, value_size;
        char type[BOARD_NAME];
    } runs[BOARD_RUNS];
    char call[BOARD_NAME];
};

// What would have had to wait if nothing were buffered. Steps number a rank's MPI calls.
enum link_kind {
    LINK_MESSAGE,    // `step` posted the receive for what `peer` sent at its step `key`
    LINK_RECEIVED,   // `step` waited for what `peer` sent at its step `key`
    LINK_SENT,       // `step` waited for the send of this rank's step `key`
    LINK_COLLECTIVE, // `step` entered the collective that `key` names
    LINK_COLLECTED,  // `step` waited for it
};

struct board_link {
    int64_t kind, step, peer, key;
    place_id place;
};

struct board_pointer {
    int64_t address;
    place_id place;
};

struct board_message {
    bool is_arrival;
    int32_t peer, tag;
    int64_t step, count, bytes; // the step is the sender's
    place_id place;
    char type[BOARD_NAME], values[96], checksum[20];
};

// Waits for large messages that both sides had posted, and that had not moved since.
struct board_standstill {
    place_id place, posted_place; // the wait, and the receive
    int64_t waits, bytes;
    double seconds, computed_seconds; // what overlap could have hidden, and behind how much work
    double doubtful_seconds;          // more of that, if the messages did stand still
};

enum transfer_kind {
    TRANSFER_NONE,
    TRANSFER_SEND,
    TRANSFER_RECEIVE,
    TRANSFER_COLLECTIVE,
    TRANSFER_BARRIER, // a collective that no rank leaves before all have entered
    TRANSFER_SIGNAL,  // waits until `peer`'s counter with the id `comm` has reached `order`
};

// An operation that has begun and not ended.
struct board_transfer {
    int32_t kind, peer;
    int32_t tag; // of a collective, a digest of its function, root and operation
    int32_t site;
    int32_t waiter; // 1 + the index of the thread that is blocked on it, or 0
    bool is_done;
    int64_t comm, bytes;
    int64_t order; // the step; of a collective, its number on the communicator
};

enum wait_kind { WAIT_UNKNOWN, WAIT_ALL, WAIT_ANY };

struct board_thread {
    _Alignas(64) uint64_t progress; // changes whenever a call begins or ends
    int32_t site, wait;
    bool is_taken, is_in_call, is_in_parallel_region;
};

struct board_comm {
    int64_t id, size, collectives;
};

struct board_peer {
    int64_t sent_comm, sent_step, sent_tag; // the last message to it
    int64_t received_step;                  // the latest of its messages that was received
    int64_t sent_site;
};

// Threads that cannot release a blocked MPI call.
struct board_census {
    int32_t helpers, openmp_workers, joiners;
};

enum board_phase { PHASE_LOADED, PHASE_MEETING, PHASE_RUNNING, PHASE_FINALIZING, PHASE_FINALIZED };

// By CLOCK_MONOTONIC, and 0 until it has happened.
struct board_clocks {
    double init_began, init_ended, finalize_began, finalize_ended;
};

#define BOARD_LIST(type, most)                                                                     \
    struct {                                                                                       \
        _Atomic uint32_t count;                                                                    \
        type items[most];                                                                          \
    }

// Only the pages that are used take memory.
struct board {
    int32_t version, phase, rank, size;
    int64_t job; // the same on all ranks of one MPI_COMM_WORLD
    char library[BOARD_TEXT / 2];
    bool allows_threads, has_many_callers, has_exited, has_aborted;
    int32_t exit_status, hidden_transfers;
    int64_t detached_bytes; // of the last send that nobody will wait for
    struct board_census census;
    struct board_clocks clocks;
    struct {
        int32_t signal, site; // the site is -1 outside MPI calls
        int64_t address;
        place_id place;
    } crash;

    BOARD_LIST(struct board_thread, 512) threads;
    BOARD_LIST(struct board_event, 512) events;
    BOARD_LIST(struct board_gap, 64) gaps;
    BOARD_LIST(struct board_module, 128) modules;
    BOARD_LIST(struct board_site, 8192) sites;
    BOARD_LIST(struct board_buffer, 1024) buffers;
    BOARD_LIST(struct board_link, 8192) links;
    BOARD_LIST(struct board_pointer, 256) pointers;
    BOARD_LIST(struct board_standstill, 64) standstills;
    BOARD_LIST(struct board_message, 100000) messages;
    BOARD_LIST(struct board_transfer, 16384) transfers;
    BOARD_LIST(struct board_comm, 4096) comms;
    BOARD_LIST(struct board_peer, 1 << 18) peers;
};

#define BOARD_ROOM(list) (sizeof(list).items / sizeof(list).items[0])
