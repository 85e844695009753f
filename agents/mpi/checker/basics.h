// MPI's predefined datatypes and operations, by numbers that are the same on every rank.
#pragma once

#include "checker/checker.h"

// BASIC_ANY matches everything: packed data, and types that cannot be taken apart.
enum { BASIC_NONE, BASIC_MIXED, BASIC_ANY, BASIC_BYTE };

struct basic {
    const char *name;
    MPI_Datatype handle;
    enum value_class value_class;
    int size;
    int same_as; // the first with this representation, as MPI_INT is for MPI_INT32_T
    bool has_padding;
};

extern struct basic basics[];

void basics_prepare(void);
// BASIC_NONE if the handle is not a basic type.
int basic_number(MPI_Datatype handle);
// Gives the parts of a type such as MPI_DOUBLE_INT.
bool basic_is_pair(MPI_Datatype handle, MPI_Datatype parts[2]);

enum { OP_NONE, OP_USER };
int op_number(MPI_Op op);
const char *op_name(int number);
// Whether the call's operation exists and can be applied to the type. Reports if not.
bool op_check(struct call *call, MPI_Datatype handle, bool is_one_sided);
