#include "checker/failures.h"

#include "checker/handles.h"
#include "checker/messages.h"
#include "checker/report.h"

#include <signal.h>
#include <stdio.h>

// Stands in for MPI_ERRORS_ARE_FATAL, without the program being able to tell.
static MPI_Errhandler stand_in;
static struct sigaction former_actions[NSIG];

static bool blames_arguments(const struct call *call, int error)
{
    int error_class = MPI_ERR_OTHER;
    PMPI_Error_class(error, &error_class);
    const int classes[] = {MPI_ERR_BUFFER,   MPI_ERR_COUNT,      MPI_ERR_TYPE,   MPI_ERR_TAG,
                           MPI_ERR_COMM,     MPI_ERR_RANK,       MPI_ERR_ROOT,   MPI_ERR_GROUP,
                           MPI_ERR_OP,       MPI_ERR_TOPOLOGY,   MPI_ERR_DIMS,   MPI_ERR_ARG,
                           MPI_ERR_TRUNCATE, MPI_ERR_REQUEST,    MPI_ERR_KEYVAL, MPI_ERR_INFO,
                           MPI_ERR_INFO_KEY, MPI_ERR_INFO_VALUE, MPI_ERR_SIZE,   MPI_ERR_DISP};
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (classes[i] == error_class)
            return true;
    // Open MPI also says this when it has no way to make a window.
    return error_class == MPI_ERR_WIN && !(call && call->function->handle == handle_new_window);
}

static void report_rejection(const struct call *call, int error)
{
    char message[MPI_MAX_ERROR_STRING] = "";
    int length, error_class;
    PMPI_Error_class(error, &error_class);
    PMPI_Error_string(error_class, message, &length);
    report_between(FAULT_MPI_REJECTED, call ? call->invocation->id : FUNCTION_COUNT,
                   call ? call->site->place : place_in_program(), party_here(NULL), "%s", message);
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI's type
static void on_fatal_error(MPI_Comm *comm, int *error, ...)
{
    struct thread *thread = checker_enter();
    if (thread) {
        messages_audit();
        if (blames_arguments(thread->call, *error))
            report_rejection(thread->call, *error);
    }
    // Other threads stay out, so that none of them reports the wreckage.
    MPI_Comm target = *comm == MPI_COMM_NULL ? MPI_COMM_WORLD : *comm;
    PMPI_Comm_set_errhandler(target, MPI_ERRORS_ARE_FATAL);
#ifdef MPICH
    // Its MPI_Comm_call_errhandler ends only this rank, and leaves those on other hosts hanging.
    char message[MPI_MAX_ERROR_STRING] = "";
    PMPI_Error_string(*error, message, &(int){0});
    fprintf(stderr, "Fatal error on rank %d: %s\n", checker.board->rank, message);
    PMPI_Abort(MPI_COMM_WORLD, *error);
#endif
    PMPI_Comm_call_errhandler(target, *error);
}

int handle_set_errhandler(struct call *call)
{
    if (ARGUMENT(call, 1, MPI_Errhandler) == MPI_ERRORS_ARE_FATAL)
        call->invocation->arguments[1] = HANDLE_WORD(stand_in);
    return call_forward(call);
}

int handle_get_errhandler(struct call *call)
{
    MPI_Comm comm = ARGUMENT(call, 0, MPI_Comm);
    MPI_Errhandler *found = ARGUMENT(call, 1, MPI_Errhandler *);
    int error = call_forward(call);
    if (error || *found != stand_in)
        return error;
    // The program may free what it gets, so the reference must be a real one.
    PMPI_Errhandler_free(found);
    PMPI_Comm_set_errhandler(comm, MPI_ERRORS_ARE_FATAL);
    PMPI_Comm_get_errhandler(comm, found);
    return PMPI_Comm_set_errhandler(comm, stand_in);
}

// The message that was last received may be the very cause.
static void catch_up_at_the_end(void)
{
    struct thread *thread = checker.is_behind && !checker_current_call() ? checker_enter() : NULL;
    if (thread) {
        messages_catch_up();
        checker_leave(thread);
    }
}

// Notes the fault and steps aside, so that it strikes again for whoever was there before.
static void on_fault(int number, siginfo_t *details, void *context)
{
    const struct call *call = checker_current_call();
    (void)context;
    sigaction(number, &former_actions[number], NULL);
    catch_up_at_the_end();
    if (details->si_code <= 0) {
        raise(number);
        return;
    }
    if (!checker_is_own_process())
        return;
    checker.board->crash.site = call ? call->site->number : -1;
    checker.board->crash.address = (int64_t)(uintptr_t)details->si_addr;
    checker.board->crash.signal = number;
    checker.board->crash.place = place_in_program();
    report_flush();
}

static void on_exit_call(int status, void *unused)
{
    (void)unused;
    if (!checker_is_own_process())
        return;
    catch_up_at_the_end();
    checker.board->exit_status = status;
    checker.board->has_exited = true;
    // A batch system may end the watcher along with the rank.
    if (checker.board->phase != PHASE_FINALIZED)
        report_flush();
}

void failures_prepare(void)
{
    const MPI_Comm comms[] = {MPI_COMM_WORLD, MPI_COMM_SELF};
    PMPI_Comm_create_errhandler(on_fatal_error, &stand_in);
    for (size_t i = 0; i < COUNT_OF(comms); i++) {
        MPI_Errhandler present;
        PMPI_Comm_get_errhandler(comms[i], &present);
        if (present == MPI_ERRORS_ARE_FATAL)
            PMPI_Comm_set_errhandler(comms[i], stand_in);
        PMPI_Errhandler_free(&present);
    }
    const struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (const int *number = (const int[]){SIGSEGV, SIGBUS, SIGABRT, 0}; *number; number++)
        sigaction(*number, &action, &former_actions[*number]);
    on_exit(on_exit_call, NULL);
}
