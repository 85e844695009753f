// Which processes on a card are the job's.
#include "rules/run_cards.h"

#include <math.h>
#include <stdlib.h>

static bool is_same_card(const struct watched_card *one, const struct watched_card *other)
{
    return text_equal(one->uuid, other->uuid) &&
           (!text_equal(one->uuid, "") || one->number == other->number);
}

used_cards run_cards_sampled(struct arena *arena, run_ranks host)
{
    used_cards cards = {0};
    vec_each (rank, host) {
        const struct card_watch *watch = (*rank)->cards;
        for (size_t i = 0; watch && i < watch->cards.count; i++) {
            const struct used_card sampled = {(*rank)->host, watch, &watch->cards.items[i]};
            size_t at = 0;
            while (at < cards.count && !is_same_card(cards.items[at].card, sampled.card))
                at++;
            if (at == cards.count)
                vec_push(arena, &cards, sampled);
            else if (watch->seconds > cards.items[at].watch->seconds)
                cards.items[at] = sampled;
        }
    }
    return cards;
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
                        fmax(trace->busy_seconds, trace->waiting_seconds));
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
    if (used->card->users.count >= CARD_WATCH_MOST_USERS)
        used->unsettled = "more processes came to it than are followed";
    if (used->card->is_partitioned)
        used->unsettled = "NVML gives no load for a MIG instance";
    vec_each (tenant, used->tenants) {
        if (tenant->trace && tenant->trace->untraced && !used->has_own_ids)
            tenant->demand = used->own_busy / (double)traced;
        tenant->trace = tenant->trace && !tenant->trace->untraced ? tenant->trace : NULL;
    }
}

// What NVML put down to the process, or where its id is not known, to the whole job.
static double credit_of(const struct used_card *used, const struct gpu_trace *trace)
{
    if (!strings_contain(trace->cards, used->card->uuid))
        return 0;
    vec_each (user, used->card->users)
        if (user->who.pid == trace->pid)
            return user->busy;
    return used->has_own_ids ? 0 : used->own_busy;
}

// A trace sums all the cards of its process, and frameworks make contexts that they never use.
static void apportion(used_cards cards, const struct used_card *used, struct card_tenant *tenant)
{
    if (!tenant->trace || tenant->trace->cards.count < 2 || tenant->demand <= 0)
        return;
    double credits = 0;
    vec_each (other, cards)
        credits += credit_of(other, tenant->trace);
    tenant->demand *= credits > 0
                          ? fmin(1, credit_of(used, tenant->trace) / fmin(credits, tenant->demand))
                          : 1 / (double)tenant->trace->cards.count;
}

// As in some containers and virtual machines.
static bool is_missed_by_nvml(const struct used_card *used, const struct card_tenant *tenant)
{
    const double long_enough = 2;
    return fmin(tenant->demand, used->watch->seconds) > long_enough &&
           (!used->card->users.count || used->card->busy <= 0);
}

static void add_host(struct arena *arena, run_ranks host, used_cards *list)
{
    const double time_to_start = 1;
    const used_cards cards = run_cards_sampled(arena, host);
    bool has_idle_card = false;
    vec_each (used, cards) {
        add_traced_tenants(arena, host, used);
        sort_users(arena, host, used);
        has_idle_card |= !loss_is_noticed(used->card->busy / used->watch->seconds);
    }
    vec_each (used, cards) {
        used->cards_in_sight = cards.count;
        used->has_idle_peer = has_idle_card;
        vec_each (tenant, used->tenants) {
            apportion(cards, used, tenant);
            if (!used->unsettled && is_missed_by_nvml(used, tenant))
                used->unsettled = "NVML did not show even the job's own work on it";
            used->unsampled =
                fmax(used->unsampled, tenant->rank->seconds - used->watch->seconds - time_to_start);
        }
        if (used->tenants.count)
            vec_push(arena, list, *used);
    }
}

used_cards run_cards_list(const struct run_case *run)
{
    used_cards list = {0};
    const run_hosts hosts = run_case_hosts(run);
    vec_each (host, hosts)
        add_host(run->arena, *host, &list);
    return list;
}
