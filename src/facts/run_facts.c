#include "facts/run_facts.h"

#include "base/ranges.h"

#include <stdio.h>

#define NUMBER(owner, member) FIELD(owner, member, FIELD_NUMBER)
#define FLAG(owner, member) FIELD(owner, member, FIELD_FLAG)
#define TEXT(owner, member) FIELD(owner, member, FIELD_TEXT, .always = true)
#define LIST(owner, member, type) FIELD(owner, member, FIELD_RECORDS, .record = &(type))

static const struct record_type event_record =
    RECORD_TYPE(mpi_event, NUMBER(mpi_event, fault), NUMBER(mpi_event, other_rank),
                NUMBER(mpi_event, count), NUMBER(mpi_event, place), NUMBER(mpi_event, other_place),
                TEXT(mpi_event, call), TEXT(mpi_event, detail));

static const struct record_type module_record =
    RECORD_TYPE(mpi_module, NUMBER(mpi_module, id), TEXT(mpi_module, path),
                TEXT(mpi_module, build_id), FLAG(mpi_module, is_script));

static const struct record_type run_record =
    RECORD_TYPE(mpi_run, NUMBER(mpi_run, offset), NUMBER(mpi_run, bytes),
                NUMBER(mpi_run, value_class), NUMBER(mpi_run, value_size), TEXT(mpi_run, type));

static const struct record_type buffer_record = RECORD_TYPE(
    mpi_buffer, NUMBER(mpi_buffer, place), NUMBER(mpi_buffer, owner), NUMBER(mpi_buffer, offset),
    NUMBER(mpi_buffer, span), FLAG(mpi_buffer, is_global), FLAG(mpi_buffer, is_capacity),
    TEXT(mpi_buffer, call), LIST(mpi_buffer, runs, run_record));

static const struct record_type message_record =
    RECORD_TYPE(mpi_message, FLAG(mpi_message, is_arrival), NUMBER(mpi_message, peer),
                NUMBER(mpi_message, tag), NUMBER(mpi_message, step), NUMBER(mpi_message, count),
                NUMBER(mpi_message, bytes), NUMBER(mpi_message, place), TEXT(mpi_message, type),
                TEXT(mpi_message, values), TEXT(mpi_message, checksum));

static const struct record_type transfer_record = RECORD_TYPE(
    mpi_transfer, NUMBER(mpi_transfer, kind), NUMBER(mpi_transfer, peer), NUMBER(mpi_transfer, tag),
    NUMBER(mpi_transfer, waiter), NUMBER(mpi_transfer, comm), NUMBER(mpi_transfer, bytes),
    NUMBER(mpi_transfer, order), FLAG(mpi_transfer, is_done), NUMBER(mpi_transfer, place));

static const struct record_type thread_record =
    RECORD_TYPE(mpi_thread, NUMBER(mpi_thread, number), NUMBER(mpi_thread, wait),
                FLAG(mpi_thread, is_in_call), NUMBER(mpi_thread, place), TEXT(mpi_thread, call));

static const struct record_type counter_record = RECORD_TYPE(
    mpi_counter, NUMBER(mpi_counter, id), NUMBER(mpi_counter, size), NUMBER(mpi_counter, value));

static const struct record_type peer_record = RECORD_TYPE(
    mpi_peer, NUMBER(mpi_peer, rank), NUMBER(mpi_peer, sent_comm), NUMBER(mpi_peer, sent_step),
    NUMBER(mpi_peer, sent_tag), NUMBER(mpi_peer, received_step), NUMBER(mpi_peer, sent_place));

const struct record_type mpi_state_record =
    RECORD_TYPE(mpi_state, FLAG(mpi_state, is_stalled), LIST(mpi_state, threads, thread_record),
                LIST(mpi_state, transfers, transfer_record),
                LIST(mpi_state, counters, counter_record), LIST(mpi_state, peers, peer_record));

static const struct record_type crash_record =
    RECORD_TYPE(mpi_crash, NUMBER(mpi_crash, signal), NUMBER(mpi_crash, address),
                NUMBER(mpi_crash, place), FLAG(mpi_crash, is_in_call));

const struct record_type run_news_record = RECORD_TYPE(
    run_news, TEXT(run_news, sender), TEXT(run_news, host), NUMBER(run_news, rank),
    FIELD(run_news, size, FIELD_NUMBER, .most = MOST_RANKS),
    FIELD(run_news, senses, FIELD_RECORD, .record = &run_rank_record), FLAG(run_news, has_checker),
    FLAG(run_news, is_gone), FLAG(run_news, has_many_callers), FLAG(run_news, has_exited),
    FLAG(run_news, has_aborted), NUMBER(run_news, job), NUMBER(run_news, phase),
    NUMBER(run_news, calls), NUMBER(run_news, exit_status), FIELD(run_news, library, FIELD_TEXT),
    FIELD(run_news, state, FIELD_RECORD, .record = &mpi_state_record),
    FIELD(run_news, timing, FIELD_RECORD, .record = &mpi_timing_record),
    FIELD(run_news, crash, FIELD_RECORD, .record = &crash_record),
    LIST(run_news, events, event_record), LIST(run_news, gaps, gap_record),
    LIST(run_news, modules, module_record), LIST(run_news, buffers, buffer_record),
    LIST(run_news, messages, message_record), FIELD(run_news, links, FIELD_NUMBERS),
    FIELD(run_news, pointers, FIELD_NUMBERS));

struct place_key {
    char text[24];
};

static struct place_key key_of(place_id place)
{
    struct place_key key;
    snprintf(key.text, sizeof key.text, "%lld", (long long)place);
    return key;
}

const struct source_place *run_place(const struct run_facts *facts, place_id place)
{
    return map_get(&facts->places, key_of(place).text);
}

void run_place_set(struct arena *arena, struct run_facts *facts, place_id place,
                   struct source_place source)
{
    source.id = place;
    vec_push(arena, &facts->place_list, source);
    *map_slot(arena, &facts->places, key_of(place).text) =
        arena_copy(arena, &source, sizeof source);
}

run_processes run_ranks_of(struct arena *arena, run_processes all, int64_t job)
{
    run_processes ranks = {0};
    vec_each (process, all) {
        const struct run_news *seen = &(*process)->seen;
        if (seen->job != job || seen->rank < 0 || seen->rank >= seen->size)
            continue;
        vec_reserve(arena, &ranks, 1);
        while ((int64_t)ranks.count < seen->size)
            vec_push(arena, &ranks, NULL);
        ranks.items[seen->rank] = *process;
    }
    return ranks;
}

numbers run_jobs(struct arena *arena, run_processes all)
{
    numbers jobs = {0};
    vec_each (process, all)
        if ((*process)->seen.job)
            vec_push(arena, &jobs, (*process)->seen.job);
    numbers_sort_unique(&jobs);
    return jobs;
}
