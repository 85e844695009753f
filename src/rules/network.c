// Interfaces that lead MPI astray, and transports that cannot load.
#include "base/environment.h"
#include "base/path.h"
#include "rules/review.h"

#include <stdlib.h>

struct tally {
    size_t hosts;
    const struct host_view *last;
};

struct topology {
    struct review *review;
    const struct setting *first;           // any host will do, to look for what all have
    struct map addresses, networks, names; // of tallies
};

static bool is_within(struct arena *arena, const char *address, const char *network)
{
    strings own = text_words(arena, address, "."), other = text_words(arena, network, "./");
    if (own.count != 4 || other.count != 5)
        return false;
    uint64_t difference = 0, bits = strtoull(other.items[4], NULL, 10);
    for (size_t i = 0; i < own.count; i++)
        difference = difference << 8 |
                     (strtoull(own.items[i], NULL, 10) ^ strtoull(other.items[i], NULL, 10));
    return bits <= 32 && !(difference >> (32 - bits));
}

static bool is_listed(struct arena *arena, const char *list, const struct interface *interface)
{
    strings entries = text_words(arena, list, "^,:");
    vec_each (entry, entries)
        if (text_equal(*entry, interface->name) || is_within(arena, interface->address, *entry))
            return true;
    return false;
}

// Open MPI's own TCP transport takes every interface that is up, unless it is told not to. UCX and
// Intel's libfabric pass over those that have no carrier.
static bool is_used(struct arena *arena, const struct sighting *rank,
                    const struct interface *interface)
{
    const struct setting *setting = rank->setting;
    if (!setting->mpi || !setting->mpi->caller)
        return false;
    const char *variable = interface_variable_of(setting->mpi->family);
    if (variable) {
        const char *devices = environment_get(setting->variables, variable);
        bool is_intel = setting->mpi->family == MPI_INTEL;
        const char *transports =
            environment_get(setting->variables, is_intel ? "FI_PROVIDER" : "UCX_TLS");
        return !interface->is_idle && (is_intel || loads_like(rank->loading, "libucp.so*")) &&
               setting_allows(arena, transports, "tcp") &&
               (!devices || text_equal(devices, "all") ||
                is_listed(arena, devices, interface) != (devices[0] == '^'));
    }
    const char *include = environment_get(setting->parameters, "btl_tcp_if_include");
    return setting_allows(arena, environment_get(setting->parameters, "btl"), "tcp") &&
           setting_allows(arena, environment_get(setting->parameters, "pml"), "ob1") &&
           (include ? is_listed(arena, include, interface)
                    : !is_listed(arena, environment_get(setting->parameters, "btl_tcp_if_exclude"),
                                 interface));
}

static void count(struct arena *arena, struct map *tallies, const char *key,
                  const struct host_view *host)
{
    struct tally **tally = (struct tally **)map_slot(arena, tallies, key);
    if (!*tally)
        *tally = arena_alloc(arena, sizeof **tally);
    (*tally)->hosts += (*tally)->last != host;
    (*tally)->last = host;
}

static size_t hosts_with(const struct map *tallies, const char *key)
{
    const struct tally *tally = map_get(tallies, key);
    return tally ? tally->hosts : 0;
}

// An interface on a network that every host is on, each with its own address.
static const struct interface *find_shared(const struct topology *topology)
{
    const struct review *review = topology->review;
    vec_each (interface, topology->first->interfaces)
        if (hosts_with(&topology->networks, interface->network) == review->hosts.count &&
            hosts_with(&topology->addresses, interface->address) == 1)
            return interface;
    return NULL;
}

static void report_interfaces(const struct topology *topology, const struct draft *draft,
                              enum code code, enum severity severity, const char *claim)
{
    struct review *review = topology->review;
    const struct mpi_library *mpi = topology->first->mpi;
    const struct interface *shared = find_shared(topology);
    const char *advice = "name the cluster's own interface: --mca btl_tcp_if_include for Open MPI, "
                         "UCX_NET_DEVICES for UCX, FI_TCP_IFACE for Intel MPI";
    struct finding *finding = review_report(review, draft, code, severity, claim);
    vec_push(review->arena, &finding->evidence,
             severity == SEVERITY_ERROR
                 ? "MPI tries every interface, so the job hangs or aborts at its first message "
                   "between hosts"
                 : "if MPI picks it for TCP, the job may hang or abort at its first message");
    // Only Open MPI takes a network. The others take a name, which must then be every host's.
    const char *choice = !shared || !mpi                       ? NULL
                         : !interface_variable_of(mpi->family) ? shared->network
                         : hosts_with(&topology->names, shared->name) == review->hosts.count
                             ? shared->name
                             : NULL;
    if (choice && severity != SEVERITY_NOTE)
        review_wish(review, finding, (struct wish){WISH_NETWORK, choice, .mpi = mpi}, advice);
    else
        vec_add(review->arena, &finding->fixes, advice);
}

static void judge_interfaces(struct review *review)
{
    struct arena *arena = review->arena;
    struct topology topology = {review, review->hosts.items[0]->first->setting};
    bool has_rdma = true, has_routes = false, is_open_mpi = true;
    vec_each (host, review->hosts) {
        const struct setting *setting = (*host)->first->setting;
        has_rdma &= setting->rdma_device != NULL;
        has_routes |= setting->has_routes;
        is_open_mpi &= setting->mpi && !interface_variable_of(setting->mpi->family);
        vec_each (interface, setting->interfaces) {
            if (!is_used(arena, (*host)->first, interface))
                continue;
            count(arena, &topology.addresses, interface->address, *host);
            count(arena, &topology.networks, interface->network, *host);
            count(arena, &topology.names, interface->name, *host);
        }
    }
    struct draft duplicates = {0}, strays = {0};
    bool has_shared = find_shared(&topology);
    vec_each (host, review->hosts) {
        const struct sighting rank = {(*host)->first->host};
        const struct setting *setting = (*host)->first->setting;
        vec_each (interface, setting->interfaces) {
            if (!is_used(arena, (*host)->first, interface))
                continue;
            if (hosts_with(&topology.addresses, interface->address) > 1)
                DRAFT_ADD(review, &duplicates, &rank, "%s has the address %s", interface->name,
                          interface->address);
            // Open MPI 5 works out which interfaces reach each other.
            else if (has_shared && hosts_with(&topology.networks, interface->network) == 1 &&
                     setting->mpi->family != MPI_OPEN_5)
                DRAFT_ADD(review, &strays, &rank, "%s is on %s, where no other host is",
                          interface->name, interface->network);
        }
    }
    // With RDMA, TCP may never carry a message. Hosts that share one network stack, as some
    // containers do, share all their addresses. UCX and libfabric may pick a good interface.
    if (duplicates.audience.hosts.count)
        report_interfaces(&topology, &duplicates, CODE_DUPLICATE_ADDRESS,
                          has_rdma || !has_shared || review->survey->have_ranks_met ? SEVERITY_NOTE
                          : is_open_mpi                                             ? SEVERITY_ERROR
                                        : SEVERITY_WARNING,
                          "the same address is in use");
    // Two hosts' interfaces are paired off, so one stray interface alone does no harm.
    else if (strays.audience.hosts.count > 1)
        report_interfaces(&topology, &strays, CODE_INTERFACE_UNSHARED,
                          has_rdma || has_routes || review->survey->have_ranks_met
                              ? SEVERITY_NOTE
                              : SEVERITY_WARNING,
                          "an interface leads to no other host");
}

static void judge_transports(struct review *review)
{
    struct arena *arena = review->arena;
    struct draft draft = {0};
    struct wish wish = {WISH_TRANSPORT};
    strings names = {0};
    vec_each (host, review->hosts) {
        const struct sighting *first = (*host)->first;
        vec_each (transport, first->setting->transports) {
            if (!transport->faults.count || !transport->faults.items[0].name)
                continue;
            const struct fault *fault = transport->faults.items;
            strings_add_new(arena, &names, path_name(transport->target));
            DRAFT_ADD(review, &draft, first, "%s cannot load %s%s%s", transport->target,
                      fault->name, fault->detail ? ": " : "", fault->detail ? fault->detail : "");
            for (size_t i = 0;
                 transport->remedies.count && i < transport->remedies.items[0].edits.count; i++)
                wish_add_edit(arena, &wish, first->segment,
                              transport->remedies.items[0].edits.items[i]);
        }
    }
    struct finding *finding = review_report(
        review, &draft, CODE_TRANSPORT_UNAVAILABLE, SEVERITY_WARNING,
        text_format(arena, "MPI must do without %s", strings_phrase(arena, names, 3)));
    if (!finding)
        return;
    vec_push(arena, &finding->evidence,
             "it falls back in silence to a slower transport, or fails if told to use that one");
    review_wish(review, finding, wish,
                "install the missing library there, or load the module that provides it");
}

void rules_network(struct review *review)
{
    if (review->hosts.count > 1)
        judge_interfaces(review);
    judge_transports(review);
}
