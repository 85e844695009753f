// How the ranks of each host are spread over its processors and cards.
#include "base/environment.h"
#include "rules/review.h"

#include <stdlib.h>

enum { MASK_BYTES = 512 };

struct crowding {
    struct draft bound, crowded, sharing;
    int64_t most_threads, fewest_cpus, fewest_cards;
};

static void keep_least(int64_t *least, int64_t value)
{
    if (!*least || value < *least)
        *least = value;
}

// Returns how many processors the rank may use, and adds them to `all`.
static int64_t add_cpus(struct arena *arena, const struct sighting *rank,
                        unsigned char all[MASK_BYTES])
{
    struct bytes mask = text_unhex(arena, rank->cpus ? rank->cpus : "");
    int64_t count = 0;
    for (size_t i = 0; i < mask.size && i < MASK_BYTES; i++) {
        count += __builtin_popcount(mask.data[i]);
        all[i] |= mask.data[i];
    }
    return count;
}

static int64_t threads_of(const struct sighting *rank)
{
    const char *value = environment_get(rank->setting->variables, "OMP_NUM_THREADS");
    return value && loads_like(rank->loading, "libgomp* libomp* libiomp5* libnvomp*")
               ? strtoll(value, NULL, 10)
               : 1;
}

static void judge_cpus(struct review *review, const struct host_view *host,
                       struct crowding *crowding)
{
    unsigned char all[MASK_BYTES] = {0};
    const struct sighting *first = host->first;
    int64_t ranks = (int64_t)host->ranks.count, present = first->setting->cpu_count, used = 0;
    int64_t threads = threads_of(first);
    vec_each (item, host->ranks) {
        const struct sighting *rank = *item;
        int64_t own = add_cpus(review->arena, rank, all);
        // Unbinding helps only where the host has a processor for every thread.
        if (own && own < threads && threads <= present / ranks && rank->segment == first->segment) {
            DRAFT_ADD(review, &crowding->bound, rank,
                      "a rank with OMP_NUM_THREADS=%lld may use %lld of the host's %lld processors",
                      (long long)threads, (long long)own, (long long)present);
            crowding->most_threads =
                threads > crowding->most_threads ? threads : crowding->most_threads;
        }
    }
    for (size_t i = 0; i < MASK_BYTES; i++)
        used += __builtin_popcount(all[i]);
    // MPI ranks spin while they wait, so sharing a processor costs them far more than half.
    if (!used || ranks <= used || !first->setting->mpi || !first->setting->mpi->caller)
        return;
    bool is_bound = ranks <= present && !review->survey->may_oversubscribe;
    if (!is_bound)
        keep_least(&crowding->fewest_cpus, used);
    vec_each (rank, host->ranks)
        DRAFT_ADD(review, is_bound ? &crowding->bound : &crowding->crowded, *rank,
                  "%lld ranks share %lld processor%s, of the host's %lld", (long long)ranks,
                  (long long)used, text_plural((size_t)used), (long long)present);
}

// Ranks that see every card choose for themselves, so only those confined to one are judged.
static void judge_cards(struct review *review, const struct host_view *host,
                        struct crowding *crowding)
{
    struct arena *arena = review->arena;
    size_t cards = host->first->setting->cards.count;
    strings used = {0};
    vec_each (rank, host->ranks) {
        const char *visible = environment_get((*rank)->setting->variables, "CUDA_VISIBLE_DEVICES");
        if (!visible || !*visible || strchr(visible, ',') || !(*rank)->setting->cards.count)
            return;
        strings_add_new(arena, &used, visible);
    }
    if (used.count >= cards || used.count >= host->ranks.count)
        return;
    keep_least(&crowding->fewest_cards, (int64_t)cards);
    vec_each (rank, host->ranks)
        DRAFT_ADD(review, &crowding->sharing, *rank,
                  "%zu ranks have CUDA_VISIBLE_DEVICES=%s, and the host has %zu cards",
                  host->ranks.count, strings_join(arena, used, " or "), cards);
}

static void judge_limits(struct review *review)
{
    enum { ENOUGH = 1 << 30 };
    struct draft draft = {0};
    vec_each (host, review->hosts) {
        const struct sighting *first = (*host)->first;
        const struct setting *setting = first->setting;
        if (setting->rdma_device && setting->locked_memory >= 0 &&
            setting->locked_memory < ENOUGH && review->hosts.count > 1 &&
            ((setting->mpi && setting->mpi->caller) || loads_like(first->loading, "libnccl*")))
            DRAFT_ADD(review, &draft, first,
                      "the ranks may lock %lld KiB, and the host has the RDMA device %s",
                      (long long)setting->locked_memory / 1024, setting->rdma_device);
    }
    struct finding *finding = review_report(review, &draft, CODE_MEMLOCK_TOO_LOW, SEVERITY_WARNING,
                                            "the limit on locked memory is too low for RDMA");
    if (finding)
        review_wish(review, finding, (struct wish){WISH_OWN_LIMITS},
                    "have memlock set to unlimited for whatever starts the ranks there: sshd's PAM "
                    "limits, or the scheduler's daemon");
}

void rules_placement(struct review *review)
{
    struct crowding crowding = {0};
    vec_each (host, review->hosts) {
        // One that was asked alone, or answered in part, does not show the job's placement.
        if (review->survey->has_run || !(*host)->first->size ||
            (int64_t)(*host)->ranks.count < (*host)->first->local_size)
            continue;
        judge_cpus(review, *host, &crowding);
        judge_cards(review, *host, &crowding);
    }
    struct finding *finding =
        review_report(review, &crowding.bound, CODE_CPU_BINDING, SEVERITY_WARNING,
                      "ranks are bound to too few processors");
    if (finding)
        review_wish(review, finding, (struct wish){WISH_UNBIND, .number = crowding.most_threads},
                    "give each rank a processor for each thread (--map-by slot:PE=N, -bind-to "
                    "core:N, --cpus-per-task=N)");
    finding = review_report(review, &crowding.crowded, CODE_CPU_OVERSUBSCRIBED,
                            review->survey->may_oversubscribe ? SEVERITY_NOTE : SEVERITY_WARNING,
                            "there are more ranks than processors");
    if (finding && finding->severity != SEVERITY_NOTE)
        review_wish(
            review, finding, (struct wish){WISH_SPREAD, .number = crowding.fewest_cpus},
            "put fewer ranks on each host (--map-by ppr:N:node, -ppn N, --ntasks-per-node=N)");
    finding = review_report(review, &crowding.sharing, CODE_GPU_SHARED, SEVERITY_WARNING,
                            "ranks share a card while others are idle");
    if (finding)
        review_wish(review, finding, (struct wish){WISH_OWN_CARDS, .number = crowding.fewest_cards},
                    "give each rank its own card: srun --gpu-bind=single:1, or a wrapper that sets "
                    "CUDA_VISIBLE_DEVICES to the local rank");
    judge_limits(review);
}
