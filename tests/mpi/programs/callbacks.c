// Correct programs whose callbacks call MPI, or never return to it.
#include "cases.h"

#include <setjmp.h>

// An optimised function that ends in a call jumps to it, so MPI seems to be the caller.
#define OPTIMISED __attribute__((optimize("O2")))

static OPTIMISED int free_comm(MPI_Comm comm, int key, void *inner, void *extra)
{
    (void)comm, (void)key, (void)extra;
    return MPI_Comm_free(inner);
}

static OPTIMISED int free_window(MPI_Comm comm, int key, void *window, void *extra)
{
    (void)comm, (void)key, (void)extra;
    return MPI_Win_free(window);
}

static OPTIMISED int complete(MPI_Comm comm, int key, void *request, void *extra)
{
    (void)comm, (void)key, (void)extra;
    return MPI_Wait(request, IGNORE);
}

static OPTIMISED int copy_comm(MPI_Comm comm, int key, void *copy, void *inner, void *out,
                               int *is_copied)
{
    (void)comm, (void)key;
    *(void **)out = copy;
    *is_copied = true;
    return MPI_Comm_dup(*(MPI_Comm *)inner, copy);
}

static OPTIMISED int free_type(MPI_Datatype type, int key, void *inner, void *extra)
{
    (void)type, (void)key, (void)extra;
    return MPI_Type_free(inner);
}

static void attach(MPI_Comm comm, MPI_Comm_delete_attr_function *on_delete, void *value)
{
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, NULL);
    MPI_Comm_set_attr(comm, key, value);
    MPI_Comm_free_keyval(&key);
}

CASE(freed_with_its_attribute)
{
    MPI_Comm inner[2];
    MPI_Datatype type;
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_comm, &key, NULL);
    for (int i = 0; i < 2; i++) {
        MPI_Comm_dup(WORLD, &inner[i]);
        MPI_Comm_set_attr(WORLD, key, &inner[i]);
    }
    MPI_Comm_delete_attr(WORLD, key);
    MPI_Comm_free_keyval(&key);
    MPI_Type_contiguous(2, MPI_INT, &type);
    MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, free_type, &key, NULL);
    MPI_Type_set_attr(MPI_INT, key, &type);
    MPI_Type_delete_attr(MPI_INT, key);
    MPI_Type_free_keyval(&key);
}

CASE(copied_with_its_attribute)
{
    MPI_Comm outer, inner, outer_copy, inner_copy;
    int key;
    MPI_Comm_dup(WORLD, &outer);
    MPI_Comm_dup(WORLD, &inner);
    MPI_Comm_create_keyval(copy_comm, free_comm, &key, &inner_copy);
    MPI_Comm_set_attr(outer, key, &inner);
    // The copy may get a handle that has been used before.
    for (int i = 0; i < 2; i++) {
        MPI_Comm_dup(WORLD, &outer_copy);
        MPI_Comm_dup(WORLD, &inner_copy);
        MPI_Comm_free(&inner_copy);
        MPI_Comm_free(&outer_copy);
        MPI_Comm_dup(outer, &outer_copy);
        MPI_Barrier(inner_copy);
        MPI_Comm_free(&outer_copy);
    }
    MPI_Comm_free(&outer);
    MPI_Comm_free_keyval(&key);
}

CASE(completed_at_the_end)
{
    static MPI_Request request;
    static MPI_Win window;
    static int memory;
    MPI_Ibarrier(WORLD, &request);
    attach(MPI_COMM_SELF, complete, &request);
    MPI_Win_create(&memory, sizeof memory, 1, MPI_INFO_NULL, WORLD, &window);
    attach(MPI_COMM_SELF, free_window, &window);
}

static int describe(void *state, MPI_Status *status)
{
    (void)state;
    return MPI_Status_set_cancelled(status, false);
}

static OPTIMISED int release(void *type)
{
    return MPI_Type_free(type);
}

static int keep_going(void *state, int is_complete)
{
    (void)state, (void)is_complete;
    return MPI_SUCCESS;
}

CASE(freed_with_its_request)
{
    MPI_Datatype type;
    MPI_Request request;
    MPI_Type_contiguous(2, MPI_INT, &type);
    MPI_Grequest_start(describe, release, keep_going, &type, &request);
    MPI_Grequest_complete(request);
    MPI_Wait(&request, IGNORE);
}

static jmp_buf way_out;

static void jump_out(MPI_File *file, int *error, ...)
{
    (void)file, (void)error;
    longjmp(way_out, 1);
}

static void exchange_deeper(int depth)
{
    volatile char filler[256];
    int value = rank;
    for (size_t i = 0; i < sizeof filler; i++)
        filler[i] = -1;
    if (depth)
        exchange_deeper(depth - 1);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, WORLD);
    EXPECT(value == size - 1);
}

// As a handler that throws does in C++.
CASE(handler_never_returns)
{
    MPI_Errhandler handler;
    MPI_File file;
    MPI_File_create_errhandler(jump_out, &handler);
    MPI_File_set_errhandler(MPI_FILE_NULL, handler);
    for (volatile int depth = 0; depth <= 16; depth += 16) {
        if (!setjmp(way_out))
            MPI_File_open(MPI_COMM_SELF, "absent", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
        exchange_deeper(depth);
    }
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
    MPI_Errhandler_free(&handler);
}
