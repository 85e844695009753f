// Everything that was seen in one run of jobdoctor, on every host: the input to the rules.
#pragma once

#include "facts/gpu.h"
#include "facts/wish.h"

// Tables are sized by the count of ranks, so a record that claims more is taken as damaged.
enum { MOST_RANKS = 1 << 22 };

// One rank's view, or one local target's.
struct sighting {
    const char *host;   // NULL where no host is in question, as under `libs`
    int64_t rank, size; // size is 0 if the rank is not known
    int64_t local_size; // the ranks on its host; 0 if that is not known
    int64_t segment;
    const char *wanted_directory, *directory_error;
    const char *directory;   // where it starts; NULL if it cannot
    const char *key;         // equal for ranks that must see the same
    struct loading *loading; // from an agent, NULL if another with the same key reports it
    struct setting *setting; // likewise; NULL outside a launch
    const char *cpus;        // those that it may use, as a mask in hexadecimal
    struct gpu_facts *gpu;   // under `gpu`
};
typedef VEC(struct sighting) sightings;

extern const struct record_type sighting_record;

// A launch that did not bring back every answer.
struct silence {
    const char *host; // NULL if no one host is to blame
    bool timed_out;
    bool was_alone; // the host was also asked by itself
    strings output; // what the launcher said
    strings absent; // with no host to blame: those that did not answer when others did
};

// A host file, app file or argument file in a form that its reader does not take.
struct misread_file {
    const char *reader, *path;
    int64_t line;
    const char *flaw; // "has a tab between words"
    const char *cure; // a shell line that rewrites the file
    bool may_pass;    // the job may start all the same
};

struct survey {
    const char *launcher;      // "Open MPI"; NULL if nothing was launched
    const char *launcher_word; // as the user wrote it
    const char *local_host;
    double timeout;
    sightings sightings;
    struct sighting *home; // the launching shell's own view, if no rank loads there
    VEC(struct silence) silences;
    const struct misread_file *misread_file;
    strings unexamined; // hosts that were not asked, or on which the agent could not do its work
    bool may_oversubscribe; // the command says so
    bool agent_was_sent;    // some host lacks jobdoctor
    double queued_seconds;
    unsigned granted;    // a bit for each kind of wish that job_fix meets
    struct fix *job_fix; // cures every fault on every host
    gaps gaps;
    bool is_unjudged;
    strings unreadable; // a message for each named input that could not be read
    int64_t files_checked;
    bool has_run;        // the job itself, whose placement is therefore measured and not predicted
    bool have_ranks_met; // in that run, so their network serves
};

// By rank.
void survey_sort(struct survey *survey);

// Whether something stops one of its ranks from loading.
bool survey_has_faults(const struct survey *survey);
