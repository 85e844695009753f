// Which processes on a card are the job's.
#include "rules/run_cards.h"

#include <math.h>
#include <stdlib.h>

const struct run_rank *run_cards_sampler(run_ranks host)
{
    const struct run_rank *best = NULL;
    vec_each (rank, host)
        if ((*rank)->cards && (!best || (*rank)->cards->seconds > best->cards->seconds))
            best = *rank;
    return best;
}

const char *run_cards_name(const struct run_case *run, const struct used_card *used)
{
    const bool has_many = run->report->hosts.count > 1;
    return text_format(run->arena, "card %lld%s%s", (long long)used->card->number,
                       has_many ? " of " : "", has_many ? used->host : "");
}

static void add_traced_tenants(struct arena *arena, run_ranks host, struct used_card *used)
{
    vec_each (rank, host) {
        for (size_t i = 0; (*rank)->gpu && i < (*rank)->gpu->processes.count; i++) {
            const struct gpu_trace *trace = &(*rank)->gpu->processes.items[i];
            if (strings_contain(trace->cards, used->card->uuid))
                vec_add(arena, &used->tenants, *rank, trace,
                        fmax(trace->busy_seconds, trace->waiting_seconds) /
                            (double)trace->cards.count);
        }
    }
}

static struct card_tenant *find_tenant(struct used_card *used, int64_t pid)
{
    vec_each (tenant, used->tenants)
        if (tenant->trace && tenant->trace->pid == pid)
            return tenant;
    return NULL;
}

static const struct run_rank *rank_named(run_ranks host, const char *name)
{
    vec_each (rank, host)
        if (name && (*rank)->rank == strtoll(name, NULL, 10))
            return *rank;
    return host.items[0];
}

// In a container NVML gives the host's process ids, and any newcomer may be one of the job's.
static void sort_users(struct arena *arena, run_ranks host, struct used_card *used)
{
    size_t newcomers = 0;
    vec_each (user, used->card->users) {
        used->has_own_ids |= user->is_own || find_tenant(used, user->who.pid);
        newcomers += !user->was_busy_before;
    }
    const size_t traced = used->tenants.count;
    vec_each (user, used->card->users) {
        struct card_tenant *tenant = find_tenant(used, user->who.pid);
        if (user->who.name && text_starts(user->who.name, "nvidia-cuda-mps")) {
            used->unsettled = "MPS hides who uses it";
        } else if (used->has_own_ids ? !tenant && !user->is_own : user->was_busy_before) {
            vec_push(arena, &used->strangers, user);
            used->foreign_busy += user->busy_beside;
        } else {
            used->own_busy += user->busy;
            if (!tenant && user->is_own)
                tenant = vec_add(arena, &used->tenants, rank_named(host, user->who.rank));
            if (tenant && (!tenant->trace || tenant->trace->untraced))
                tenant->demand = user->busy;
        }
    }
    if (!used->has_own_ids && newcomers > traced)
        used->unsettled = "NVML's process ids are not those of this container";
    if (used->card->shared > 0 && !used->card->names_busy_users)
        used->unsettled = "NVML does not say which of its processes are busy";
    if (used->card->is_partitioned)
        used->unsettled = "NVML gives no load for a MIG instance";
    vec_each (tenant, used->tenants) {
        if (tenant->trace && tenant->trace->untraced && !used->has_own_ids)
            tenant->demand = used->own_busy / (double)traced;
        tenant->trace = tenant->trace && !tenant->trace->untraced ? tenant->trace : NULL;
    }
}

used_cards run_cards_list(const struct run_case *run)
{
    used_cards list = {0};
    const run_hosts hosts = run_case_hosts(run);
    vec_each (host, hosts) {
        const struct run_rank *sampler = run_cards_sampler(*host);
        for (size_t i = 0; sampler && i < sampler->cards->cards.count; i++) {
            struct used_card used = {sampler->host, sampler->cards,
                                     &sampler->cards->cards.items[i]};
            add_traced_tenants(run->arena, *host, &used);
            sort_users(run->arena, *host, &used);
            if (used.tenants.count)
                vec_push(run->arena, &list, used);
        }
    }
    return list;
}
