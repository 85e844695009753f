#include "inspect/run_cards.h"

#include "base/environment.h"
#include "inspect/gpu_probe.h"
#include "system/host.h"
#include "system/run_process.h"

#include <math.h>
#include <unistd.h>

// In seconds. A job that is over sooner pays nothing, and its speed is not in question.
static const double first_look = 0.1, claim_pause = 2;

struct cards_sense {
    struct sense sense;
    struct arena *arena;
    const struct rank_start *start;
    text_buffer unread, last_line;
    const char *error;
};

static void read_lines(struct sense *sense, double now)
{
    struct cards_sense *own = (struct cards_sense *)sense;
    char chunk[16384];
    const ssize_t size = read(sense->file, chunk, sizeof chunk);
    (void)now;
    if (size <= 0) {
        close(sense->file);
        sense->file = -1;
        own->error = "jobdoctor-gpu ended without a word";
        return;
    }
    text_put(own->arena, &own->unread, chunk, (size_t)size);
    for (char *end;
         own->unread.count && (end = memchr(own->unread.items, '\n', own->unread.count));) {
        const size_t length = (size_t)(end - own->unread.items);
        struct bytes marked =
            bytes_find((struct bytes){(unsigned char *)own->unread.items, length}, CARD_WATCH_MARK);
        if (marked.size) {
            marked = bytes_from(marked, strlen(CARD_WATCH_MARK));
            own->last_line.count = 0;
            text_put(own->arena, &own->last_line, marked.data, marked.size);
        }
        vec_remove(&own->unread, 0, length + 1);
    }
}

// A control group may show each rank other cards, and NVML lists only those. The kernel applies it
// to access() as to open(), which would wake the card.
static uint64_t cards_in_reach(struct arena *arena)
{
    uint64_t cards = 0;
    for (int number = 0; number < 64; number++)
        if (!access(text_format(arena, "/dev/nvidia%d", number), R_OK))
            cards |= UINT64_C(1) << number;
    return cards;
}

// The others keep trying, in case the rank that has the task ends first.
static void claim(struct sense *sense, double now)
{
    struct cards_sense *own = (struct cards_sense *)sense;
    struct arena *arena = arena_create();
    const struct run_errand *errand = own->start->errand;
    sense->due = now + claim_pause;
    if (host_claim(text_format(arena, "jobdoctor cards %s %llx %s", errand->token,
                               (unsigned long long)cards_in_reach(arena), host_name(arena)))) {
        const struct gpu_plan plan = {.watch_mark = run_errand_mark(arena, errand),
                                      .watch_delay = now - own->start->clock};
        const strings words = gpu_probe_words(arena, &plan);
        sense->file = words.count ? process_start_reporter(arena, words, host_environment()) : -1;
        own->error = sense->file < 0 ? "jobdoctor-gpu is not installed with jobdoctor" : NULL;
        sense->attend = read_lines;
        sense->due = INFINITY;
    }
    arena_destroy(arena);
}

static void tell(struct sense *sense, struct arena *arena, struct run_rank *news)
{
    const struct cards_sense *own = (struct cards_sense *)sense;
    const strings environment = own->start->environment;
    if (sense->attend == claim)
        return;
    struct card_watch *watch = news->cards = arena_alloc(arena, sizeof *watch);
    if (record_read(arena, &card_watch_record,
                    (struct bytes){(unsigned char *)own->last_line.items, own->last_line.count},
                    RECORD_EXACT, watch))
        *watch = (struct card_watch){own->error ? own->error : "NVML had not answered yet"};
    watch->visible_cards = environment_get(environment, "CUDA_VISIBLE_DEVICES");
    watch->was_given_cards = environment_get(environment, "SLURM_STEP_GPUS");
}

struct sense *run_cards_prepare(struct arena *arena, struct rank_start *start)
{
    return &ARENA_NEW(arena, struct cards_sense, {claim, tell, -1, start->clock + first_look},
                      arena, start)
                ->sense;
}
