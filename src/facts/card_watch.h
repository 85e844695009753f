// What NVML said of a host's cards while the job ran. Times are in seconds.
#pragma once

#include "facts/gpu.h"

enum { CARD_WATCH_MOST_USERS = 128 }; // of one card; later ones are not seen

struct card_user {
    struct gpu_neighbour who; // its name means nothing unless NVML and /proc agree on ids
    bool is_own;              // it descends from the job
    bool was_busy_before;     // the job was started
    double busy;              // the card's busy time that NVML put down to it
    double busy_beside;       // the part of that in which others were on the card too
};

struct watched_card {
    int64_t number;
    const char *name, *uuid;
    int64_t top_clock_mhz, limit_watts, default_limit_watts;
    bool is_partitioned, names_busy_users;
    VEC(struct card_user) users;

    double busy;      // with some kernel running
    double shared;    // with several processes on it
    double contended; // full, and passing from one process to another
    // Busy time that a clock below the top cost: through a fault, and through a setting.
    double throttled, limited;
    int64_t clock_mhz; // the mean under load
    int64_t throttles; // every reason that was given under load
    int64_t most_celsius;
};

struct card_watch {
    const char *error; // why NVML is of no use
    double seconds;
    VEC(struct watched_card) cards;
    const char *visible_cards; // the rank's CUDA_VISIBLE_DEVICES
    bool was_given_cards;      // by the scheduler
};

extern const struct record_type card_watch_record;

// Starts each line on which the probe writes what it has seen so far.
#define CARD_WATCH_MARK "jobdoctor-gpu watch "
