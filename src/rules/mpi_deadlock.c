// Puts a deadlock into words, and says where each rank was when a job was interrupted.
#include "rules/mpi_waits.h"
#include "rules/run_findings.h"

enum { MOST_LINKS_TOLD = 8, MOST_POSITIONS = 16 };

static const char *tag_words(struct arena *arena, int64_t tag)
{
    return tag == BOARD_ANY ? "any tag" : text_format(arena, "tag %lld", (long long)tag);
}

static const char *wish_of(struct arena *arena, const struct blockage *blockage)
{
    const struct mpi_transfer *transfer = blockage->transfer;
    const long long culprit = blockage->culprit;
    if (transfer->kind == TRANSFER_RECEIVE && transfer->peer == BOARD_ANY)
        return text_format(arena, "a message with %s from any rank",
                           tag_words(arena, transfer->tag));
    if (transfer->kind == TRANSFER_RECEIVE)
        return text_format(arena, "a message with %s from rank %lld",
                           tag_words(arena, transfer->tag), culprit);
    if (transfer->kind == TRANSFER_SEND)
        return text_format(arena, "rank %lld to receive %lld bytes with %s", culprit,
                           (long long)transfer->bytes, tag_words(arena, transfer->tag));
    if (transfer->kind == TRANSFER_SIGNAL)
        return text_format(arena, "rank %lld to post or complete its epoch", culprit);
    return culprit < 0 ? "ranks that are in another collective"
                       : text_format(arena, "rank %lld to join it", culprit);
}

static void tell_link(const struct run_case *run, struct finding *finding, run_processes ranks,
                      int64_t rank, const struct blockage *blockage)
{
    struct arena *arena = run->arena;
    const struct mpi_transfer *transfer = blockage->transfer;
    strings_addf(arena, &finding->evidence, "rank %lld waits in %s, at %s, for %s", (long long)rank,
                 blockage->thread->call, run_case_where(run, blockage->thread->place),
                 wish_of(arena, blockage));
    run_case_locate(run, finding, blockage->thread->place, blockage->thread->call);
    if (transfer->place != blockage->thread->place)
        run_case_locate(run, finding, transfer->place, "the request was made");
    if (transfer->kind != TRANSFER_RECEIVE)
        return;
    mpi_transfers sends =
        mpi_waits_unreceived(arena, ranks.items[blockage->culprit], ranks.items[rank]);
    const struct mpi_transfer *send = sends.count ? &vec_last(sends) : NULL;
    if (!send || (send->comm == transfer->comm &&
                  (send->tag == transfer->tag || transfer->tag == BOARD_ANY)))
        return;
    strings_addf(arena, &finding->evidence, "rank %lld did send it a message, at %s, but %s",
                 (long long)blockage->culprit, run_case_where(run, send->place),
                 send->comm != transfer->comm
                     ? "on another communicator"
                     : text_format(arena, "with tag %lld", (long long)send->tag));
    run_case_locate(run, finding, send->place, "sent");
}

// Following the culprits from any rank leads into a cycle, or to a collective that is out of step.
static numbers find_cycle(struct arena *arena, run_processes ranks,
                          const struct blockage *blockages, int64_t rank)
{
    numbers path = {0};
    vec_reserve(arena, &path, ranks.count);
    size_t *position = arena_alloc(arena, ranks.count * sizeof *position);
    for (; rank >= 0 && !position[rank]; rank = blockages[rank].culprit) {
        vec_push(arena, &path, rank);
        position[rank] = path.count;
    }
    size_t first = rank < 0 ? path.count - 1 : position[rank] - 1;
    return (numbers){path.items + first, path.count - first};
}

static cycle_links link_cycle(const struct run_case *run, run_processes ranks,
                              const struct blockage *blockages, numbers cycle)
{
    cycle_links links = {0};
    vec_each (rank, cycle) {
        const struct blockage *blockage = &blockages[*rank];
        if (blockage->culprit >= 0) // A collective that is out of step has no cycle.
            vec_add(run->arena, &links, *rank, ranks.items[*rank]->seen.host,
                    blockage->thread->call, run_case_where(run, blockage->thread->place),
                    wish_of(run->arena, blockage));
    }
    return links;
}

static struct finding *find_cause(const struct run_case *run, place_id place)
{
    const struct source_place *source = run_place(run->facts, place);
    vec_each (finding, run->report->findings) {
        if (finding->severity != SEVERITY_ERROR)
            continue;
        if (text_among(finding->code, "mpi-collective-mismatch mpi-concurrent-collective"))
            return finding;
        vec_each (location, finding->locations)
            if (source && location->line == source->line &&
                text_equal(location->file, source->file) &&
                text_equal(finding->code, "mpi-invalid-argument"))
                return finding;
    }
    return NULL;
}

static void judge_job(const struct run_case *run, run_processes ranks)
{
    struct arena *arena = run->arena;
    const struct blockage *blockages = mpi_waits_solve(arena, ranks);
    numbers cycle = {0}, others = {0};
    for (size_t rank = 0; rank < ranks.count && !cycle.count; rank++)
        if (blockages[rank].thread)
            cycle = find_cycle(arena, ranks, blockages, (int64_t)rank);
    if (!cycle.count)
        return;
    struct finding *cause = find_cause(run, blockages[cycle.items[0]].thread->place);
    if (cause) {
        vec_push(arena, &cause->evidence, "the job then hung, and was ended");
        return;
    }
    run_processes involved = {0};
    bool *is_in_cycle = arena_alloc(arena, ranks.count), only_sends = true;
    vec_each (rank, cycle) {
        is_in_cycle[*rank] = true;
        only_sends &= blockages[*rank].transfer->kind == TRANSFER_SEND;
    }
    for (size_t rank = 0; rank < ranks.count; rank++) {
        if (blockages[rank].thread)
            vec_push(arena, &involved, ranks.items[rank]);
        if (blockages[rank].thread && !is_in_cycle[rank])
            vec_push(arena, &others, (int64_t)rank);
    }
    struct finding *finding =
        run_case_add(run, CODE_MPI_DEADLOCK, SEVERITY_ERROR,
                     cycle.count > 1 ? "ranks wait for each other in a cycle, so the job was ended"
                                     : "a rank waits for itself, so the job was ended",
                     involved,
                     only_sends ? "post the receives first with MPI_Irecv, or use MPI_Sendrecv"
                                : "give each wait its counterpart, with the same rank, tag and "
                                  "communicator, at a point that the other rank can reach");
    finding->cycle = link_cycle(run, ranks, blockages, cycle);
    for (size_t i = 0; i < cycle.count && i < MOST_LINKS_TOLD; i++)
        tell_link(run, finding, ranks, cycle.items[i], &blockages[cycle.items[i]]);
    if (cycle.count > MOST_LINKS_TOLD)
        strings_addf(arena, &finding->evidence,
                     "and so on, through %zu more ranks, back to rank %lld",
                     cycle.count - MOST_LINKS_TOLD, (long long)cycle.items[0]);
    if (others.count)
        strings_addf(arena, &finding->evidence, "%s cannot go on either",
                     ranks_phrase(arena, &others));
}

void mpi_deadlock_judge(const struct run_case *run)
{
    run_processes stuck = {0};
    vec_each (process, run->facts->processes)
        if ((*process)->is_stuck)
            vec_push(run->arena, &stuck, *process);
    numbers jobs = run_jobs(run->arena, stuck);
    vec_each (job, jobs)
        judge_job(run, run_ranks_of(run->arena, stuck, *job));
}

struct position {
    const struct mpi_thread *thread;
    const char *words;
    numbers ranks;
};

void mpi_positions_tell(const struct run_case *run)
{
    struct arena *arena = run->arena;
    VEC(struct position *) positions = {0};
    struct map by_words = {0};
    run_processes involved = {0};
    vec_each (process, run->facts->processes) {
        const struct run_news *seen = &(*process)->seen;
        if (!seen->state)
            continue;
        vec_push(arena, &involved, *process);
        vec_each (thread, seen->state->threads) {
            const char *words = text_format(
                arena, "%s %s, at %s%s", thread->is_in_call ? "in" : "outside MPI since",
                thread->call, run_case_where(run, thread->place),
                seen->is_gone || seen->state->is_stalled ? "" : ", when last heard");
            struct position **position = (struct position **)map_slot(arena, &by_words, words);
            if (!*position)
                vec_push(arena, &positions,
                         *position = ARENA_NEW(arena, struct position, thread, words));
            vec_push(arena, &(*position)->ranks, seen->rank);
        }
    }
    struct finding *finding = run_case_add(
        run, CODE_JOB_INTERRUPTED, SEVERITY_NOTE,
        text_format(arena, "the job was interrupted by signal %lld", (long long)run->facts->signal),
        involved, NULL);
    for (size_t i = 0; i < positions.count && i < MOST_POSITIONS; i++) {
        struct position *position = positions.items[i];
        const char *ranks = ranks_phrase(arena, &position->ranks);
        strings_addf(arena, &finding->evidence, "%s: %s", ranks, position->words);
        run_case_locate(run, finding, position->thread->place, ranks);
    }
    if (positions.count > MOST_POSITIONS)
        strings_addf(arena, &finding->evidence, "and %zu more places",
                     positions.count - MOST_POSITIONS);
}
