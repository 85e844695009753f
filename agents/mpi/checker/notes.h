// What checkers tell each other, beside the program's own traffic. Notes from one rank to another
// arrive in order: through shared memory on one host, and otherwise as MPI messages on a private
// communicator. Sending never waits.
#pragma once

#include "checker/types.h"

enum note_kind {
    NOTE_MESSAGE, // describes the message that follows it
    NOTE_FORGET,  // the communicator's messages can no longer be paired with their notes
    NOTE_CLAIM,   // how this rank calls a collective
    NOTE_ACCESS,  // a one-sided access to the receiver's window
    NOTE_TIME,    // when the large message whose note comes next was posted
};

enum { IS_TRACED = 1, IS_THREADED = 2, IS_SYNCHRONOUS = 4 };

// One cache line.
struct note {
    uint32_t serial;
    uint8_t kind, flags, basic, op;
    uint16_t function, lane;
    int32_t tag; // or a root
    int64_t comm, step;
    place_id place;
    int64_t bytes;
    uint64_t hash;
    uint64_t checksum; // of a claim: whatever else must agree; of an access: its offset
};

static inline struct signature note_signature(const struct note *note)
{
    return (struct signature){note->bytes, note->hash, note->basic};
}

static inline void note_sign(struct note *note, struct signature signature)
{
    note->bytes = signature.bytes;
    note->hash = signature.hash;
    note->basic = (uint8_t)signature.basic;
}

struct note_list {
    struct kept_note {
        struct note note;
        struct kept_note *next;
        double sent_at; // of a message: at the latest, by this rank's clock; 0 if it is not known
    } * first, *last;
    int count;
};

void note_list_add(struct note_list *list, const struct note *note);
// Removes the item after `before`, or the first if that is NULL.
void note_list_remove(struct note_list *list, struct kept_note *before);

// Each takes delivery of one kind of note.
void messages_take_note(int from, const struct note *note);
void claims_take_note(int from, const struct note *note);
void conflicts_take_note(int from, const struct note *note);

// Both are collective over MPI_COMM_WORLD, whose ranks are the ones meant below.
void notes_open(void);
// Delivers every note that was sent. `call` is paused while the ranks meet.
void notes_close(struct call *call);

void notes_send(int to, struct note *note);
void notes_send_time(int to);
double note_time(int from, const struct note *note);
// Delivers what has come through shared memory, and what is expected to come as a message.
void notes_collect(int from);
void notes_collect_all(void);
// Starts fetching the next note from the other core, so that work can be done meanwhile.
void notes_anticipate(int from);
// Delivers one note, from that rank if it can. Looking further would touch the line being written.
bool notes_take_next(int from);
// Waits a moment for more. False once `*deadline`, which starts as 0, is `seconds` old.
bool notes_await(int from, double *deadline, double seconds);
