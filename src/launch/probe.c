#include "launch/probe.h"

#include "launch/inquiry.h"
#include "launch/shipping.h"
#include "launch/spelling.h"
#include "system/host.h"
#include "system/output.h"

enum { MOST_LAUNCHERS_AT_ONCE = 32 };

static bool is_complete(const struct inquiry *inquiry, const struct attempt *attempt)
{
    return attempt && attempt_is_complete(inquiry->probe.arena, attempt);
}

static bool is_settled(const struct inquiry *inquiry, const struct attempt *attempt)
{
    return attempt &&
           (attempt->child->has_ended || attempt->lacks_agent || is_complete(inquiry, attempt));
}

static bool wait_and_read(struct inquiry *inquiry, double deadline)
{
    bool in_time = children_wait(inquiry->group, deadline);
    attempt_read(&inquiry->probe, inquiry->whole);
    vec_each (suspect, inquiry->suspects)
        if (suspect->attempt)
            attempt_read(&inquiry->probe, suspect->attempt);
    return in_time;
}

static bool is_queued(const struct attempt *attempt)
{
    bool is_waiting = false;
    vec_each (line, attempt->answers.other_output)
        is_waiting = strstr(*line, "queued and waiting") ||
                     (is_waiting && !strstr(*line, "has been allocated"));
    return is_waiting && !attempt->child->has_ended && !attempt->sightings.count;
}

// Waits for at most `share` of the time that is left, not counting time in a queue.
static void wait_for_whole(struct inquiry *inquiry, double share, struct survey *survey)
{
    double deadline = host_clock() + (inquiry->probe.deadline - host_clock()) * share;
    while (!is_settled(inquiry, inquiry->whole) && wait_and_read(inquiry, deadline)) {
        if (!is_queued(inquiry->whole))
            continue;
        double start = host_clock();
        // srun's words may say that the wait is in vain.
        vec_each (line, inquiry->whole->answers.other_output)
            if (output_is_terminal(STREAM_ERROR))
                output_complain("%s", line_scrub(inquiry->probe.arena, inquiry->probe.line, *line));
        while (is_queued(inquiry->whole))
            wait_and_read(inquiry, host_clock() + 60);
        double waited = host_clock() - start;
        deadline += waited;
        inquiry->probe.deadline += waited;
        survey->queued_seconds += waited;
    }
}

static void end(struct inquiry *inquiry)
{
    // A launcher that has delivered may tidy up, but Hydra sometimes never exits.
    double patience = host_clock() + inquiry->grace / 2;
    while (!inquiry->whole->child->has_ended && is_complete(inquiry, inquiry->whole) &&
           children_wait(inquiry->group, patience))
        continue;
    children_end(inquiry->group, inquiry->grace / 2);
}

static bool load_agent(struct probe *probe)
{
    struct launch_line line = line_clone(probe->arena, probe->line);
    probe->unpacker = shipping_load(probe->arena, &line);
    if (probe->unpacker.count)
        probe->line = arena_copy(probe->arena, &line, sizeof line);
    return probe->unpacker.count;
}

static void launch_whole(struct inquiry *inquiry, double share, struct survey *survey)
{
    inquiry->group = children_begin(inquiry->probe.arena);
    inquiry->whole = attempt_whole_job(&inquiry->probe, inquiry->group);
    wait_for_whole(inquiry, share, survey);
}

// Launches the whole job, and once more with the agent on board if some host lacks it.
static struct inquiry begin(const struct probe *probe, double share, struct survey *survey)
{
    double left = probe->deadline - host_clock();
    struct inquiry inquiry = {*probe, .grace = left > 5 ? 1 : left / 5};
    inquiry.probe.deadline -= inquiry.grace + left / 50;
    if (survey->agent_was_sent)
        load_agent(&inquiry.probe);
    launch_whole(&inquiry, share, survey);
    if (inquiry.whole->lacks_agent && !survey->agent_was_sent && load_agent(&inquiry.probe)) {
        survey->agent_was_sent = true;
        end(&inquiry);
        launch_whole(&inquiry, share, survey);
    }
    return inquiry;
}

// Returns how many are still being asked.
static size_t ask_suspects(struct inquiry *inquiry)
{
    size_t asking = 0;
    vec_each (suspect, inquiry->suspects) {
        if (!suspect->attempt && asking < MOST_LAUNCHERS_AT_ONCE)
            suspect->attempt =
                attempt_one_host(&inquiry->probe, inquiry->group, suspect->host, suspect->segments);
        asking += suspect->attempt && !is_settled(inquiry, suspect->attempt);
    }
    return asking;
}

static bool take_answers(const struct inquiry *inquiry, struct survey *survey)
{
    survey->sightings = attempt_sightings(inquiry->probe.arena, inquiry->whole);
    return is_complete(inquiry, inquiry->whole) &&
           survey->sightings.count == inquiry->whole->sightings.count;
}

void probe_job(const struct probe *probe, struct survey *survey)
{
    // One stuck host holds up all the others, so the second half of the time goes to finding it.
    // Each launch outside an allocation would ask for another, so there only the first is made.
    bool asks_alone = probe->line->launcher && !line_needs_allocation(probe->line);
    struct inquiry inquiry = begin(probe, asks_alone ? 0.5 : 1, survey);
    if (probe->line->launcher && !is_complete(&inquiry, inquiry.whole))
        inquiry_list_suspects(&inquiry);
    while (asks_alone && !is_complete(&inquiry, inquiry.whole) &&
           (ask_suspects(&inquiry) || !is_settled(&inquiry, inquiry.whole)) &&
           wait_and_read(&inquiry, inquiry.probe.deadline))
        continue;
    if (!take_answers(&inquiry, survey))
        inquiry_blame(&inquiry, survey);
    end(&inquiry);
}

bool probe_again(const struct probe *probe, struct survey *survey)
{
    struct inquiry inquiry = begin(probe, 1, survey);
    bool is_whole = take_answers(&inquiry, survey);
    end(&inquiry);
    return is_whole;
}
