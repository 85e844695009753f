// From MPI_Init to MPI_Finalize.
#include "checker/devices.h"
#include "checker/failures.h"
#include "checker/handles.h"
#include "checker/notes.h"
#include "checker/report.h"
#include "checker/requests.h"
#include "checker/roll.h"
#include "checker/transfers.h"

#include <stdio.h>

static bool is_on_one_host(void)
{
    const char *local = getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    const char *hosts = getenv("SLURM_STEP_NUM_NODES");
    local = local ? local : getenv("MPI_LOCALNRANKS");
    return local ? strtol(local, NULL, 10) == checker.board->size
                 : hosts && strtol(hosts, NULL, 10) == 1;
}

// Checkers may speak to each other only if it is certain that every rank has one.
static bool is_on_every_rank(bool has_roll)
{
    return checker.board->size == 1 ||
           (has_roll && is_on_one_host() ? roll_is_complete(checker.board->size)
                                         : checker.orders.coverage == COVERS_EVERY_RANK);
}

// The first attribute of MPI_COMM_SELF is deleted last, after the program's own callbacks have
// done their communication, and while MPI still works.
static int wrap_up(MPI_Comm self, int key, void *value, void *extra)
{
    (void)self, (void)value, (void)extra;
    struct thread *thread = checker_enter();
    if (!thread)
        return MPI_SUCCESS;
    if (thread->call && checker.is_together) {
        struct collective collective;
        collective_begin(thread->call, comm_world(), &(struct terms){.is_barrier = true},
                         &collective);
        transfer_await(collective.shown, thread->call);
        notes_close(thread->call);
        collective_end(&collective, thread->call->site, false);
        messages_report_lost();
    }
    PMPI_Comm_free_keyval(&key);
    checker_leave(thread);
    return MPI_SUCCESS;
}

static void learn_of_job(struct board *board)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length, *tag_limit, has_limit = false;
    PMPI_Comm_rank(MPI_COMM_WORLD, &board->rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &board->size);
    PMPI_Query_thread(&checker.level);
    PMPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &tag_limit, &has_limit);
    checker.tag_limit = has_limit ? *tag_limit : INT32_MAX;
    PMPI_Get_library_version(version, &length);
    snprintf(board->library, sizeof board->library, "%.*s", (int)strcspn(version, ",\n"), version);
    board->peers.count = board->size < (int)BOARD_ROOM(board->peers) ? (uint32_t)board->size
                                                                     : BOARD_ROOM(board->peers);
}

int handle_init(struct call *call)
{
    struct board *board = checker.board;
    if (board->phase != PHASE_LOADED) {
        report_call(call, FAULT_MPI_SECOND_INIT, checker.init_site, "%s", "");
        return call_forward(call);
    }
    const int wanted =
        call->invocation->id == ID_Init_thread ? ARGUMENT(call, 2, int) : MPI_THREAD_SINGLE;
    if (wanted < MPI_THREAD_SINGLE || wanted > MPI_THREAD_MULTIPLE)
        report_invalid(call, "%d is not a level of thread support", wanted);
    call->thread->order->makes_helpers = true;
    const bool has_roll = roll_sign();
    board->clocks.init_began = checker_clock();
    int error = call_forward(call);
    if (!error) {
        int key;
        checker.init_site = call->site;
        checker.main_thread = call->thread->number;
        learn_of_job(board);
        basics_prepare();
        payload_prepare();
        messages_prepare();
        claims_prepare();
        overlap_prepare();
        devices_prepare();
        checker.is_together = is_on_every_rank(has_roll);
        board->phase = PHASE_MEETING;
        if (checker.is_together)
            notes_open();
        else
            report_gap(
                "messages, collectives and deadlocks",
                "it is not certain that every rank has a checker, so each was checked alone");
        comms_prepare();
        failures_prepare();
        PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, wrap_up, &key, NULL);
        PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
        board->allows_threads = checker.level == MPI_THREAD_MULTIPLE;
        board->clocks.init_ended = checker_clock();
        board->phase = PHASE_RUNNING;
        report_flush();
    }
    roll_leave();
    call->thread->order->makes_helpers = false;
    return error;
}

int handle_finalize(struct call *call)
{
    checker.board->clocks.finalize_began = checker_clock();
    checker.board->phase = PHASE_FINALIZING;
    checker.finalize_site = call->site;
    int error = call_forward(call);
    checker.board->clocks.finalize_ended = checker_clock();
    checker.board->phase = PHASE_FINALIZED;
    if (checker.open_sessions) {
        report_gap("leaks", "a session outlived MPI_Finalize");
    } else {
        requests_report_leaks();
        handles_report_leaks();
    }
    report_flush();
    return error;
}

int handle_abort(struct call *call)
{
    checker.board->has_aborted = true;
    report_flush();
    return call_forward(call);
}

int handle_unmodelled(struct call *call)
{
    checker.has_unmodelled = true;
    report_gap(call->invocation->id == ID_File_open ? "MPI-IO" : call->function->name,
               "it is not modelled");
    return call_forward(call);
}

int handle_session(struct call *call)
{
    checker.has_unmodelled = checker.has_session = true;
    report_gap("MPI sessions", "it is not modelled");
    int error = call_forward(call);
    if (!error)
        checker.open_sessions += call->invocation->id == ID_Session_init ? 1 : -1;
    return error;
}
