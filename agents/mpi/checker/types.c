#include "checker/types.h"

#include "checker/handles.h"
#include "checker/report.h"

#include <stdio.h>

// NOLINTBEGIN(misc-no-recursion): as deep as the program has nested its types

static const struct sequence empty_sequence = {.shift = 1};

static struct sequence joined(struct sequence a, struct sequence b)
{
    int first = a.signature.basic, second = b.signature.basic;
    int basic = !first || second == BASIC_ANY                     ? second
                : !second || first == BASIC_ANY                   ? first
                : basics[first].same_as == basics[second].same_as ? first
                                                                  : BASIC_MIXED;
    uint64_t hash = a.hash * b.shift + b.hash;
    return (struct sequence){
        {a.signature.bytes + b.signature.bytes, basic == BASIC_MIXED ? hash : 0, basic},
        hash,
        a.shift * b.shift};
}

static struct sequence repeated(struct sequence sequence, int64_t times)
{
    struct sequence result = empty_sequence;
    for (; times > 0; times /= 2) {
        if (times % 2)
            result = joined(result, sequence);
        if (times > 1)
            sequence = joined(sequence, sequence);
    }
    return result;
}

struct signature signature_of(const struct type *type, int64_t count)
{
    int basic = type->element.signature.basic;
    return basic == BASIC_MIXED ? repeated(type->element, count).signature
                                : (struct signature){type->size * count, 0, basic};
}

static struct sequence first_bytes(const struct type *type, int64_t bytes)
{
    if (!type->size)
        return empty_sequence;
    struct sequence result = repeated(type->element, bytes / type->size);
    bytes %= type->size;
    for (int i = 0; bytes && i < type->piece_count; i++) {
        const struct piece *piece = &type->pieces[i];
        int64_t whole = piece->blocks * piece->length * piece->type->size;
        int64_t taken = whole < bytes ? whole : bytes;
        result = joined(result, first_bytes(piece->type, taken));
        bytes -= taken;
    }
    return result;
}

struct signature signature_of_first(const struct type *type, int64_t bytes)
{
    int basic = type->element.signature.basic;
    return basic == BASIC_MIXED ? first_bytes(type, bytes).signature
                                : (struct signature){bytes, 0, basic};
}

// Python's buffers of bytes travel as MPI_UNSIGNED_CHAR.
static bool stands_for(struct signature raw, struct signature typed)
{
    const int size = basics[typed.basic].size;
    return (raw.basic == BASIC_BYTE || basics[raw.basic].handle == MPI_UNSIGNED_CHAR) &&
           (!size || raw.bytes % size == 0);
}

enum agreement signatures_agree(struct signature a, struct signature b)
{
    if (a.basic == BASIC_ANY || b.basic == BASIC_ANY)
        return AGREE;
    if (a.bytes != b.bytes)
        return DISAGREE;
    if (!a.bytes || (basics[a.basic].same_as == basics[b.basic].same_as && a.hash == b.hash))
        return AGREE;
    return stands_for(a, b) || stands_for(b, a) ? AGREE_AS_BYTES : DISAGREE;
}

struct words signature_words(struct signature signature)
{
    struct words words;
    const struct basic *basic = &basics[signature.basic];
    if (basic->size)
        snprintf(words.text, sizeof words.text, "%lld x %s",
                 (long long)(signature.bytes / basic->size), basic->name);
    else if (signature.bytes)
        snprintf(words.text, sizeof words.text, "%lld bytes of mixed types (signature %04x)",
                 (long long)signature.bytes, (unsigned)(mix(signature.hash, 0) & 0xffff));
    else
        snprintf(words.text, sizeof words.text, "nothing");
    return words;
}

void type_release(struct type *type)
{
    if (--type->references)
        return;
    for (int i = 0; i < type->piece_count; i++)
        type_release(type->pieces[i].type);
    free(type);
}

static struct type *new_type(int piece_count)
{
    struct type *type = checker_allocate(sizeof *type + (size_t)piece_count * sizeof(struct piece));
    type->references = 1;
    type->element = empty_sequence;
    return type;
}

static bool is_dense(const struct type *type, int64_t count)
{
    return type->is_run && (count == 1 || type->extent == type->size);
}

static void add_piece(struct type *type, struct piece piece)
{
    const struct type *part = piece.type;
    int64_t block_size = piece.length * part->size, start = piece.offset + part->lowest;
    if (!block_size || !piece.blocks)
        return;
    bool is_run = is_dense(part, piece.length) && (piece.blocks == 1 || piece.stride == block_size);
    if (!type->piece_count)
        type->lowest = start;
    type->is_run =
        is_run && (!type->piece_count || (type->is_run && start == type->lowest + type->size));
    type->size += piece.blocks * block_size;
    type->element = joined(type->element, repeated(part->element, piece.blocks * piece.length));
    type->is_opaque |= part->is_opaque;
    type->has_padding |= part->has_padding;
    type->is_placed |= part->is_placed;
    piece.type->references++;
    type->pieces[type->piece_count++] = piece;
}

struct contents {
    int combiner, integer_count, address_count, type_count;
    int *integers;
    MPI_Aint *addresses;
    struct type **types;
};

static struct type *subarray(const struct contents *contents)
{
    const int dimensions = contents->integers[0], *sizes = contents->integers + 1;
    const int *lengths = sizes + dimensions, *starts = lengths + dimensions;
    bool is_c_order = starts[dimensions] == MPI_ORDER_C;
    struct type *inner = contents->types[0];
    inner->references++;
    for (int i = 0; i < dimensions; i++) {
        int axis = is_c_order ? dimensions - 1 - i : i;
        struct type *outer = new_type(1);
        add_piece(
            outer,
            i ? (struct piece){starts[axis] * inner->extent, lengths[axis], inner->extent, 1, inner}
              : (struct piece){starts[axis] * inner->extent, 1, 0, lengths[axis], inner});
        outer->extent = inner->extent * sizes[axis];
        type_release(inner);
        inner = outer;
    }
    return inner;
}

static struct type *listed(const struct contents *contents)
{
    const int combiner = contents->combiner, count = contents->integers[0];
    const int *lengths = contents->integers + 1;
    bool has_one_length =
        combiner == MPI_COMBINER_INDEXED_BLOCK || combiner == MPI_COMBINER_HINDEXED_BLOCK;
    struct type *type = new_type(count);
    type->is_placed = contents->address_count;
    for (int i = 0; i < count; i++) {
        struct type *part = contents->types[combiner == MPI_COMBINER_STRUCT ? i : 0];
        int64_t offset = contents->address_count
                             ? contents->addresses[i]
                             : lengths[(has_one_length ? 1 : count) + i] * part->extent;
        add_piece(type, (struct piece){offset, 1, 0, lengths[has_one_length ? 0 : i], part});
    }
    return type;
}

// NULL for a kind of type that is not known.
static struct type *assemble(const struct contents *contents, int64_t size)
{
    const int *integers = contents->integers;
    struct type *part = contents->types[0];
    struct piece piece = {0, 1, 0, 1, part};
    switch (contents->combiner) {
    case MPI_COMBINER_INDEXED:
    case MPI_COMBINER_HINDEXED:
    case MPI_COMBINER_INDEXED_BLOCK:
    case MPI_COMBINER_HINDEXED_BLOCK:
    case MPI_COMBINER_STRUCT:
        return listed(contents);
    case MPI_COMBINER_SUBARRAY:
        return integers[0] ? subarray(contents) : NULL;
    case MPI_COMBINER_VECTOR:
        piece = (struct piece){0, integers[0], integers[2] * part->extent, integers[1], part};
        break;
    case MPI_COMBINER_HVECTOR:
        piece = (struct piece){0, integers[0], contents->addresses[0], integers[1], part};
        break;
    case MPI_COMBINER_CONTIGUOUS:
    case MPI_COMBINER_DARRAY:
        piece.length = part->size ? size / part->size : 0;
        break;
    case MPI_COMBINER_DUP:
    case MPI_COMBINER_RESIZED:
        break;
    default:
        return NULL;
    }
    struct type *type = new_type(1);
    add_piece(type, piece);
    type->is_opaque |= contents->combiner == MPI_COMBINER_DARRAY;
    type->is_placed |= contents->combiner == MPI_COMBINER_HVECTOR;
    return type;
}

#if MPI_VERSION >= 4
#pragma weak PMPI_Type_get_envelope_c
#endif

// False for a type that was made with large counts, about which the plain call may not be asked.
static bool read_envelope(MPI_Datatype handle, struct contents *contents)
{
#if MPI_VERSION >= 4
    MPI_Count integers, addresses, large_counts = 0, types;
    if (PMPI_Type_get_envelope_c)
        PMPI_Type_get_envelope_c(handle, &integers, &addresses, &large_counts, &types,
                                 &contents->combiner);
    if (large_counts)
        return false;
#endif
    return !PMPI_Type_get_envelope(handle, &contents->integer_count, &contents->address_count,
                                   &contents->type_count, &contents->combiner);
}

bool type_is_predefined(MPI_Datatype handle)
{
    struct contents contents = {0};
    return read_envelope(handle, &contents) &&
           (contents.combiner == MPI_COMBINER_NAMED || contents.combiner == MPI_COMBINER_F90_REAL ||
            contents.combiner == MPI_COMBINER_F90_COMPLEX ||
            contents.combiner == MPI_COMBINER_F90_INTEGER);
}

static struct type *describe(MPI_Datatype handle);

static struct type *take_apart(MPI_Datatype handle, int64_t size)
{
    struct contents contents = {0};
    if (!read_envelope(handle, &contents) || !contents.type_count)
        return NULL;
    MPI_Datatype *handles = checker_allocate((size_t)contents.type_count * sizeof(MPI_Datatype));
    contents.integers = checker_allocate((size_t)contents.integer_count * sizeof(int));
    contents.addresses = checker_allocate((size_t)contents.address_count * sizeof(MPI_Aint));
    contents.types = checker_allocate((size_t)contents.type_count * sizeof(void *));
    PMPI_Type_get_contents(handle, contents.integer_count, contents.address_count,
                           contents.type_count, contents.integers, contents.addresses, handles);
    for (int i = 0; i < contents.type_count; i++) {
        bool is_repeat = i && handles[i] == handles[i - 1];
        contents.types[i] = is_repeat ? contents.types[i - 1] : describe(handles[i]);
        contents.types[i]->references += is_repeat;
    }
    struct type *type = assemble(&contents, size);
    for (int i = 0; i < contents.type_count; i++) {
        if (contents.types[i]->is_derived)
            PMPI_Type_free(&handles[i]);
        type_release(contents.types[i]);
    }
    free(handles);
    free(contents.integers);
    free(contents.addresses);
    free(contents.types);
    return type;
}

static struct type *pair_of(MPI_Datatype handles[2], int64_t true_extent)
{
    struct type *type = new_type(2);
    for (int i = 0; i < 2; i++) {
        struct type *part = describe(handles[i]);
        add_piece(type, (struct piece){i ? true_extent - part->size : 0, 1, 0, 1, part});
        type_release(part);
    }
    return type;
}

static struct type *leaf(int basic, int64_t size)
{
    struct type *type = new_type(0);
    type->size = size;
    type->is_run = true;
    type->has_padding = basics[basic].has_padding;
    type->element = (struct sequence){
        {size, 0, basic}, mix(0, (uint64_t)basics[basic].same_as), UINT64_C(0x9e3779b97f4a7c15)};
    return type;
}

static struct type *describe(MPI_Datatype handle)
{
    MPI_Count size = 0, lower_bound, extent = 0, lowest = 0, true_extent = 0;
    MPI_Datatype parts[2];
    PMPI_Type_size_x(handle, &size);
    PMPI_Type_get_extent_x(handle, &lower_bound, &extent);
    PMPI_Type_get_true_extent_x(handle, &lowest, &true_extent);
    int basic = basic_number(handle);
    struct type *type = basic                          ? leaf(basic, size)
                        : basic_is_pair(handle, parts) ? pair_of(parts, true_extent)
                                                       : take_apart(handle, size);
    // MPI has the last word on every size.
    if (!type || type->size != size) {
        if (type)
            type_release(type);
        type = leaf(BASIC_ANY, size);
        type->is_opaque = true;
    }
    type->is_opaque |= type->is_run && size &&
                       (true_extent != size || (type->piece_count && type->lowest != lowest));
    type->is_run &= !type->is_opaque;
    type->is_derived = !basic && !type_is_predefined(handle);
    type->extent = extent;
    type->lowest = lowest;
    type->highest = lowest + true_extent;
    return type;
}

struct type *type_used(struct call *call, MPI_Datatype handle)
{
    static struct type *last_predefined;
    static MPI_Datatype its_handle;
    struct handle *entry;
    if (last_predefined && handle == its_handle)
        return last_predefined;
    if (!handle_check(call, HANDLE_TYPE, HANDLE_WORD(handle), &entry))
        return NULL;
    if (!entry)
        entry = handle_add(HANDLE_TYPE, HANDLE_WORD(handle), NULL);
    if (entry->made && !entry->is_committed) {
        report_call(call, FAULT_MPI_ARGUMENT, entry->made, "the datatype was never committed");
        call->is_invalid = true;
        return NULL;
    }
    if (!entry->object) {
        struct type *type = entry->object = describe(handle);
        if (type->is_opaque && type->size)
            report_gap("the contents of some messages", "their datatype cannot be taken apart");
    }
    if (!((struct type *)entry->object)->is_derived) {
        last_predefined = entry->object;
        its_handle = handle;
    }
    return entry->object;
}

static bool walk_at(const struct type *type, int64_t offset, int64_t count, bool by_type,
                    stretch_visitor *visit, void *context)
{
    if (type->is_run && !(by_type && type->element.signature.basic == BASIC_MIXED)) {
        offset += type->lowest;
        return visit(context,
                     is_dense(type, count)
                         ? &(struct stretch){offset, count * type->size, 1, 0, type}
                         : &(struct stretch){offset, type->size, count, type->extent, type});
    }
    for (int64_t element = 0; element < count && type->size; element++, offset += type->extent) {
        for (const struct piece *piece = type->pieces; piece < type->pieces + type->piece_count;
             piece++) {
            const struct type *part = piece->type;
            int64_t start = offset + piece->offset;
            if (is_dense(part, piece->length) && !by_type) {
                if (!visit(context,
                           &(struct stretch){start + part->lowest, piece->length * part->size,
                                             piece->blocks, piece->stride, part}))
                    return false;
                continue;
            }
            for (int64_t block = 0; block < piece->blocks; block++)
                if (!walk_at(part, start + block * piece->stride, piece->length, by_type, visit,
                             context))
                    return false;
        }
    }
    return true;
}

bool type_walk(const struct type *type, int64_t count, bool by_type, stretch_visitor *visit,
               void *context)
{
    return !type->is_opaque && walk_at(type, 0, count, by_type, visit, context);
}

// NOLINTEND(misc-no-recursion)
