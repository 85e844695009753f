#include "checker/arguments.h"

#include "checker/comms.h"
#include "checker/handles.h"
#include "checker/report.h"
#include "checker/windows.h"

static int64_t count_from(const struct call *call, word value)
{
    return call_is(call, IS_LARGE) ? (int64_t)value : (int)value;
}

static bool check_pointer(struct call *call, int index)
{
    return call->invocation->arguments[index] ||
           report_invalid(call, "argument %d is a null pointer", index + 1);
}

static bool check_array(struct call *call, int index, char letter)
{
    int64_t length = count_from(call, call->invocation->arguments[0]);
    const void *array = ARGUMENT(call, index, const void *);
    struct handle *unused;
    if (length && !check_pointer(call, index))
        return false;
    for (int i = 0; i < length; i++) {
        if (letter == 'L' && call_count_at(call, array, i) < 0)
            return report_invalid(call, "block %d has the length %lld", i,
                                  (long long)call_count_at(call, array, i));
        if (letter == 'Z' && !handle_check(call, HANDLE_TYPE,
                                           HANDLE_WORD(((const MPI_Datatype *)array)[i]), &unused))
            return false;
    }
    return true;
}

static bool check_tag(struct call *call, int tag, bool may_be_any)
{
    return (tag >= 0 && tag <= checker.tag_limit) || (may_be_any && tag == MPI_ANY_TAG) ||
           report_invalid(call, "the tag is %d, and must be from 0 to %d", tag, checker.tag_limit);
}

static bool check_rank(struct call *call, const struct comm *comm, const char *role, int rank)
{
    return (rank >= 0 && rank < comm->peer_count) || rank == MPI_PROC_NULL ||
           report_invalid(call, "the %s is %d, and the ranks are 0 to %d", role, rank,
                          comm->peer_count - 1);
}

static bool check_root(struct call *call)
{
    if (call->comm->is_inter)
        return call->root == MPI_ROOT || check_rank(call, call->comm, "root", call->root);
    return call->root != MPI_PROC_NULL ? check_rank(call, call->comm, "root", call->root)
                                       : report_invalid(call, "the root is MPI_PROC_NULL");
}

static bool read_made(struct call *call, int index, enum handle_kind kind)
{
    call->made = ARGUMENT(call, index, void *);
    call->made_kind = kind;
    return check_pointer(call, index);
}

// Copies of a communicator may inherit the hint, so it is taken to hold for all.
static void read_hints(MPI_Info hints)
{
    char value[8] = "";
    int is_given = false;
    if (hints && hints != MPI_INFO_NULL)
        PMPI_Info_get(hints, "mpi_assert_allow_overtaking", sizeof value - 1, value, &is_given);
    if (!is_given || !strcmp(value, "false"))
        return;
    checker.allows_overtaking = true;
    report_gap("reliance on buffering", "the program lets messages overtake each other");
}

// The arguments that the frequent calls do not have.
static bool read_rare(struct call *call, int index, char letter)
{
    const word value = call->invocation->arguments[index];
    struct handle *handle;
    switch (letter) {
    case 'v':
    case 'V':
        (letter == 'v' ? &call->send : &call->receive)->counts = (const void *)value;
        return true;
    case 'x':
    case 'X':
        (letter == 'x' ? &call->send : &call->receive)->offsets = (const void *)value;
        return true;
    case 'y':
    case 'Y':
        (letter == 'y' ? &call->send : &call->receive)->types = (const void *)value;
        return true;
    case 'k':
        call->has_target = true;
        call->target = (int)value;
        return true;
    case 'w':
        if (!handle_check(call, HANDLE_WINDOW, HANDLE_WORD(value), &handle))
            return false;
        call->window = handle ? handle->object : NULL;
        return call->window;
    case 'h':
    case 'e':
        return handle_check(call, letter == 'h' ? HANDLE_GROUP : HANDLE_TYPE, HANDLE_WORD(value),
                            &handle);
    case 'l':
        return count_from(call, value) >= 0 ||
               report_invalid(call, "argument %d is %lld, and must not be negative", index + 1,
                              (long long)count_from(call, value));
    case 'L':
    case 'Z':
        return check_array(call, index, letter);
    case 'i':
        read_hints((MPI_Info)value);
        return true;
    case 'p':
        return check_pointer(call, index);
    case 'C':
        return read_made(call, index, HANDLE_COMM);
    case 'E':
        return read_made(call, index, HANDLE_TYPE);
    case 'H':
        return read_made(call, index, HANDLE_GROUP);
    case 'O':
        return read_made(call, index, HANDLE_OP);
    case 'W':
        return read_made(call, index, HANDLE_WINDOW);
    default:
        return true;
    }
}

static bool read_one(struct call *call, int index, char letter)
{
    const word value = call->invocation->arguments[index];
    switch (letter) {
    case 'b':
        call->send.buffer = (char *)value;
        return true;
    case 'B':
        call->receive.buffer = (char *)value;
        return true;
    case 'n':
        call->send.count = count_from(call, value);
        return true;
    case 'N':
        call->receive.count = count_from(call, value);
        return true;
    case 't':
        call->send.type = (MPI_Datatype)value;
        return true;
    case 'T':
        call->receive.type = (MPI_Datatype)value;
        return true;
    case 'd':
        call->destination = (int)value;
        return true;
    case 's':
        call->source = (int)value;
        return true;
    case 'g':
        return check_tag(call, call->send_tag = (int)value, false);
    case 'G':
        return check_tag(call, call->receive_tag = (int)value, true);
    case 'r':
        call->root = (int)value;
        return call->has_root = true;
    case 'o':
        call->op = (MPI_Op)value;
        return call->has_op = true;
    case 'c':
        return (call->comm = comm_used(call, (MPI_Comm)value));
    case 'q':
        call->request = (MPI_Request *)value;
        return check_pointer(call, index);
    case 'S':
        call->status = &call->invocation->arguments[index];
        return (MPI_Status *)value == MPI_STATUS_IGNORE || check_pointer(call, index);
    default:
        return read_rare(call, index, letter);
    }
}

bool arguments_read(struct call *call)
{
    const char *letters = call->function->parameters;
    call->destination = call->source = MPI_PROC_NULL;
    for (int index = 0; letters[index]; index++)
        if (!read_one(call, index, letters[index]))
            return false;
    if (call->window)
        return !call->has_target || check_rank(call, call->window->comm, "target", call->target);
    return !call->comm || (check_rank(call, call->comm, "destination", call->destination) &&
                           (call->source == MPI_ANY_SOURCE ||
                            check_rank(call, call->comm, "source", call->source)) &&
                           (!call->has_root || check_root(call)));
}
