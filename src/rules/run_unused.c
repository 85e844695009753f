// A job that could have used a card, and computed on the CPU instead.
#include "rules/run_cards.h"

#include <math.h>

// In seconds on a processor.
static const double least_work = 1.5;
// Libraries that merely start the driver launch a kernel or two.
enum { FEW_LAUNCHES = 20 };

static bool was_used(run_ranks host, used_cards cards)
{
    bool is_traced = false;
    vec_each (rank, host) {
        for (size_t i = 0; (*rank)->gpu && i < (*rank)->gpu->processes.count; i++) {
            const struct gpu_trace *trace = &(*rank)->gpu->processes.items[i];
            if (trace->untraced ? trace->cards.count
                                : trace->launches > FEW_LAUNCHES || trace->busy_seconds > 0.01)
                return true;
            is_traced |= !trace->untraced;
        }
    }
    // Without a tracer, a process that came to a card during the run may be the job's.
    vec_each (sampled, cards)
        vec_each (user, sampled->card->users)
            if (!is_traced && (user->is_own || !user->who.name) && !user->was_busy_before)
                return true;
    return false;
}

static bool hides_cards(const char *visible)
{
    return visible && (!*visible || *visible == '-' || text_among(visible, "NoDevFiles none void"));
}

// Importing a framework keeps a processor busy for seconds, and is no computing.
static double work_of(const struct run_rank *rank)
{
    const double loading = rank->loads ? rank->loads->loading_seconds : 0;
    return rank->cpu ? rank->cpu->running * (1 - loading / rank->seconds) : 0;
}

void run_unused_judge(const struct run_case *run)
{
    struct loss_draft hidden = {0}, ignored = {0};
    const run_hosts hosts = run_case_hosts(run);
    vec_each (host, hosts)
        if (was_used(*host, run_cards_sampled(run->arena, *host)))
            return; // the other hosts' ranks may have other tasks
    vec_each (host, hosts) {
        const used_cards cards = run_cards_sampled(run->arena, *host);
        if (!cards.count)
            continue;
        const struct card_watch *watch = cards.items->watch;
        const char *card = cards.items->card->name;
        vec_each (item, *host) {
            const struct run_rank *rank = *item;
            const bool has_cuda = rank->loads && rank->loads->has_cuda;
            if (!(work_of(rank) >= least_work) || !(has_cuda || watch->was_given_cards))
                continue;
            const double share = fmin(1, work_of(rank) / rank->cpu->seconds);
            if (hides_cards(watch->visible_cards))
                loss_draft_add(run, &hidden, rank, share,
                               "CUDA_VISIBLE_DEVICES is \"%s\", which hides the host's %s",
                               watch->visible_cards, card);
            else
                loss_draft_add(
                    run, &ignored, rank, share, "%s, yet next to no work reached the %s",
                    has_cuda ? "the program has CUDA in it" : "Slurm gave the step cards", card);
        }
    }
    if (!loss_draft_report(run, &hidden, CODE_GPU_UNUSED, BLAME_LAUNCH,
                           "the job saw no card, and computed on the CPU",
                           "unset CUDA_VISIBLE_DEVICES, or ask the scheduler for a card"))
        loss_draft_report(
            run, &ignored, CODE_GPU_UNUSED, BLAME_APPLICATION,
            "the job computed on the CPU, and left the card idle",
            "select the GPU in the program's options, and see that it was built for one");
}
