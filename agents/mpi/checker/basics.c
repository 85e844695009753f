#include "checker/basics.h"

#include "checker/handles.h"
#include "checker/report.h"

enum { MOST_BASICS = 64 };

struct basic basics[MOST_BASICS];
static int basic_count;

#define BASIC(name, value_class, ...)                                                              \
    {                                                                                              \
        "MPI_" #name, MPI_##name, VALUE_##value_class, __VA_ARGS__                                 \
    }
#define PADDED .has_padding = true

void basics_prepare(void)
{
    // Open MPI's handles are addresses in its library, which are not constants everywhere.
    const struct basic known[] = {
        {"nothing", MPI_DATATYPE_NULL},
        {"mixed types", MPI_DATATYPE_NULL},
        BASIC(PACKED, RAW),
        BASIC(BYTE, RAW),
        BASIC(CHAR, TEXT),
        BASIC(CHARACTER, TEXT),
        BASIC(WCHAR, TEXT),
        BASIC(SIGNED_CHAR, SIGNED),
        BASIC(SHORT, SIGNED),
        BASIC(INT, SIGNED),
        BASIC(LONG, SIGNED),
        BASIC(LONG_LONG, SIGNED),
        BASIC(INT8_T, SIGNED),
        BASIC(INT16_T, SIGNED),
        BASIC(INT32_T, SIGNED),
        BASIC(INT64_T, SIGNED),
        BASIC(AINT, SIGNED),
        BASIC(OFFSET, SIGNED),
        BASIC(COUNT, SIGNED),
        BASIC(INTEGER, SIGNED),
        BASIC(UNSIGNED_CHAR, UNSIGNED),
        BASIC(UNSIGNED_SHORT, UNSIGNED),
        BASIC(UNSIGNED, UNSIGNED),
        BASIC(UNSIGNED_LONG, UNSIGNED),
        BASIC(UNSIGNED_LONG_LONG, UNSIGNED),
        BASIC(UINT8_T, UNSIGNED),
        BASIC(UINT16_T, UNSIGNED),
        BASIC(UINT32_T, UNSIGNED),
        BASIC(UINT64_T, UNSIGNED),
        BASIC(FLOAT, REAL),
        BASIC(DOUBLE, REAL),
        BASIC(LONG_DOUBLE, REAL, PADDED),
        BASIC(REAL, REAL),
        BASIC(DOUBLE_PRECISION, REAL),
        BASIC(C_FLOAT_COMPLEX, COMPLEX),
        BASIC(C_DOUBLE_COMPLEX, COMPLEX),
        BASIC(C_LONG_DOUBLE_COMPLEX, COMPLEX, PADDED),
        BASIC(CXX_FLOAT_COMPLEX, COMPLEX),
        BASIC(CXX_DOUBLE_COMPLEX, COMPLEX),
        BASIC(COMPLEX, COMPLEX),
        BASIC(DOUBLE_COMPLEX, COMPLEX),
        BASIC(C_BOOL, LOGICAL),
        BASIC(CXX_BOOL, LOGICAL),
        BASIC(LOGICAL, LOGICAL),
#if defined(MPI_INTEGER8) && defined(MPI_REAL8)
        BASIC(INTEGER1, SIGNED),
        BASIC(INTEGER2, SIGNED),
        BASIC(INTEGER4, SIGNED),
        BASIC(INTEGER8, SIGNED),
        BASIC(REAL4, REAL),
        BASIC(REAL8, REAL),
#endif
    };
    _Static_assert(COUNT_OF(known) <= MOST_BASICS, "the table is too small");
    for (basic_count = 0; basic_count < (int)COUNT_OF(known); basic_count++) {
        struct basic *basic = &basics[basic_count];
        *basic = known[basic_count];
        if (basic->handle != MPI_DATATYPE_NULL)
            PMPI_Type_size(basic->handle, &basic->size);
        basic->same_as = basic_count;
        for (int other = basic_count - 1; other > BASIC_BYTE; other--)
            if (basics[other].value_class == basic->value_class &&
                basics[other].size == basic->size)
                basic->same_as = other;
    }
}

int basic_number(MPI_Datatype handle)
{
    for (int number = BASIC_ANY; number < basic_count; number++)
        if (basics[number].handle == handle)
            return number;
    return BASIC_NONE;
}

bool basic_is_pair(MPI_Datatype handle, MPI_Datatype parts[2])
{
    const MPI_Datatype pairs[][3] = {
        {MPI_2INT, MPI_INT, MPI_INT},
        {MPI_SHORT_INT, MPI_SHORT, MPI_INT},
        {MPI_LONG_INT, MPI_LONG, MPI_INT},
        {MPI_FLOAT_INT, MPI_FLOAT, MPI_INT},
        {MPI_DOUBLE_INT, MPI_DOUBLE, MPI_INT},
        {MPI_LONG_DOUBLE_INT, MPI_LONG_DOUBLE, MPI_INT},
        {MPI_2INTEGER, MPI_INTEGER, MPI_INTEGER},
        {MPI_2REAL, MPI_REAL, MPI_REAL},
        {MPI_2DOUBLE_PRECISION, MPI_DOUBLE_PRECISION, MPI_DOUBLE_PRECISION},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        if (pairs[i][0] == handle) {
            parts[0] = pairs[i][1];
            parts[1] = pairs[i][2];
            return true;
        }
    }
    return false;
}

// Every MPI takes MPI_CHAR and MPI_BYTE for small integers, so those are let through.
enum {
    WHOLE = 1 << VALUE_RAW | 1 << VALUE_TEXT | 1 << VALUE_SIGNED | 1 << VALUE_UNSIGNED,
    ORDERED = WHOLE | 1 << VALUE_REAL,
    NUMERIC = ORDERED | 1 << VALUE_COMPLEX,
    TRUTH = WHOLE | 1 << VALUE_LOGICAL,
    PAIRS = 0,
    ONE_SIDED = -1,
};

#define OPS(X)                                                                                     \
    X(SUM, NUMERIC)                                                                                \
    X(MAX, ORDERED)                                                                                \
    X(MIN, ORDERED)                                                                                \
    X(PROD, NUMERIC)                                                                               \
    X(LAND, TRUTH)                                                                                 \
    X(LOR, TRUTH)                                                                                  \
    X(LXOR, TRUTH)                                                                                 \
    X(BAND, TRUTH)                                                                                 \
    X(BOR, TRUTH)                                                                                  \
    X(BXOR, TRUTH) X(MAXLOC, PAIRS) X(MINLOC, PAIRS) X(REPLACE, ONE_SIDED) X(NO_OP, ONE_SIDED)

static const struct {
    const char *name;
    int classes;
} ops[] = {{"no operation"},
           {"a user's operation"},
#define OP(name, classes) {"MPI_" #name, classes},
           OPS(OP)
#undef OP
};

int op_number(MPI_Op op)
{
    int number = OP_USER;
#define OP(name, classes)                                                                          \
    if (number++, op == MPI_##name)                                                                \
        return number;
    OPS(OP)
#undef OP
    return OP_USER;
}

const char *op_name(int number)
{
    return ops[number].name;
}

static const char *objection(int number, MPI_Datatype handle, bool is_one_sided)
{
    if (number == OP_USER)
        return is_one_sided ? "cannot be used in one-sided calls" : NULL;
    if (ops[number].classes == ONE_SIDED)
        return is_one_sided ? NULL : "is only for one-sided calls";
    int basic = basic_number(handle);
    return basic && !(ops[number].classes & 1 << basics[basic].value_class)
               ? "is not defined for this datatype"
               : NULL;
}

bool op_check(struct call *call, MPI_Datatype handle, bool is_one_sided)
{
    struct handle *unused;
    int number = op_number(call->op);
    if (number == OP_USER && !handle_check(call, HANDLE_OP, HANDLE_WORD(call->op), &unused))
        return false;
    // What is wrong here is wrong on a site's first calls, nearly always.
    const char *why =
        is_sampled(call->site->calls) ? objection(number, handle, is_one_sided) : NULL;
    return !why || report_invalid(call, "%s %s", op_name(number), why);
}
