#include "inspect/run_variables.h"

#include <dwarf.h>
#include <gelf.h>

enum { VALUES_PER_RUN = 16, DEEPEST_TYPE = 32 };

static bool type_of(Dwarf_Die *entry, Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &attribute), type) &&
           !dwarf_peel_type(type, type);
}

// 0 if it is not fixed.
static int64_t size_of(Dwarf_Die *type)
{
    Dwarf_Word size;
    return dwarf_hasattr(type, DW_AT_data_location) || dwarf_aggregate_size(type, &size)
               ? 0
               : (int64_t)size;
}

static int64_t number_of(Dwarf_Die *entry, unsigned name, int64_t otherwise)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr(entry, name, &attribute), &number) ? otherwise
                                                                         : (int64_t)number;
}

static enum value_class class_of(Dwarf_Die *type)
{
    switch (number_of(type, DW_AT_encoding, 0)) {
    case DW_ATE_signed:
        return VALUE_SIGNED;
    case DW_ATE_unsigned:
        return VALUE_UNSIGNED;
    case DW_ATE_float:
        return VALUE_REAL;
    case DW_ATE_complex_float:
        return VALUE_COMPLEX;
    case DW_ATE_boolean:
        return VALUE_LOGICAL;
    default: // characters are also used as raw storage
        return VALUE_RAW;
    }
}

enum member_search { MEMBER_FOUND, MEMBER_NONE, MEMBER_UNKNOWN };

static enum member_search enter_member(Dwarf_Die *type, int64_t *offset)
{
    enum member_search result = MEMBER_NONE;
    Dwarf_Die member, inner;
    for (int end = dwarf_child(type, &member); !end; end = dwarf_siblingof(&member, &member)) {
        if ((dwarf_tag(&member) != DW_TAG_member && dwarf_tag(&member) != DW_TAG_inheritance) ||
            dwarf_hasattr(&member, DW_AT_declaration))
            continue;
        int64_t start = number_of(&member, DW_AT_data_member_location, -1);
        int64_t size =
            start >= 0 && !dwarf_hasattr(&member, DW_AT_bit_size) && type_of(&member, &inner)
                ? size_of(&inner)
                : 0;
        // An empty base class shares its address with the first member.
        if (!size || (size == 1 && dwarf_tag(&member) == DW_TAG_inheritance)) {
            result = MEMBER_UNKNOWN;
        } else if (*offset >= start && *offset < start + size) {
            *offset -= start;
            *type = inner;
            return MEMBER_FOUND;
        }
    }
    return result;
}

// False if the type does not say what is at the offset.
static bool find_part(struct arena *arena, Dwarf_Die type, int64_t offset,
                      struct variable_part *part)
{
    for (int depth = 0; depth < DEEPEST_TYPE; depth++) {
        int tag = dwarf_tag(&type);
        if (tag == DW_TAG_array_type) {
            int64_t element_size = type_of(&type, &type) ? size_of(&type) : 0;
            if (!element_size)
                return false;
            offset %= element_size;
        } else if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type) {
            part->is_member = true;
            enum member_search search = enter_member(&type, &offset);
            if (search != MEMBER_FOUND)
                return search == MEMBER_NONE;
        } else if (tag == DW_TAG_base_type || tag == DW_TAG_pointer_type ||
                   tag == DW_TAG_enumeration_type) {
            part->has_either_sign = tag != DW_TAG_base_type;
            part->value_class = tag == DW_TAG_base_type ? class_of(&type) : VALUE_SIGNED;
            part->size = size_of(&type);
            part->type =
                tag == DW_TAG_pointer_type ? "a pointer" : text_copy(arena, debug_name(&type));
            part->type = part->type ? part->type : "an enum";
            part->is_split =
                part->size &&
                offset %
                    (part->size / (part->value_class == VALUE_COMPLEX && part->size > 1 ? 2 : 1));
            return part->size;
        } else {
            return false;
        }
    }
    return false;
}

struct search {
    struct arena *arena;
    const struct mpi_buffer *buffer;
    uint64_t address;   // of the code
    int64_t frame_base; // from the canonical frame address
    variables found;
};

static bool only_operation(Dwarf_Die *entry, unsigned name, uint64_t address, Dwarf_Op *operation)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *operations;
    size_t count;
    if (!dwarf_attr(entry, name, &attribute) ||
        dwarf_getlocation_addr(&attribute, address, &operations, &count, 1) != 1 || count != 1)
        return false;
    *operation = *operations;
    Dwarf_Attribute indirect;
    if (operation->atom == DW_OP_addrx &&
        !dwarf_getlocation_attr(&attribute, operations, &indirect) &&
        !dwarf_formaddr(&indirect, &operation->number))
        operation->atom = DW_OP_addr;
    return true;
}

static void consider(struct search *search, Dwarf_Die *entry)
{
    const struct mpi_buffer *buffer = search->buffer;
    Dwarf_Op where;
    Dwarf_Die type;
    if (!only_operation(entry, DW_AT_location, search->address, &where) ||
        where.atom != (buffer->is_global ? DW_OP_addr : DW_OP_fbreg) || !type_of(entry, &type))
        return;
    int64_t start = (buffer->is_global ? (int64_t)place_offset(buffer->owner)
                                       : buffer->offset - search->frame_base) -
                    (int64_t)where.number;
    int64_t size = size_of(&type);
    if (start < 0 || start >= size)
        return;
    const char *name = debug_name(entry);
    struct variable *variable =
        vec_add(search->arena, &search->found,
                name ? text_copy(search->arena, name) : "a temporary", size - start);
    vec_each (run, buffer->runs) {
        for (int64_t i = 0;
             run->value_size > 0 && i < run->bytes / run->value_size && i < VALUES_PER_RUN; i++) {
            struct variable_part part = {run, run->offset + i * run->value_size};
            if (start + part.offset >= 0 && part.offset < variable->room &&
                find_part(search->arena, type, start + part.offset, &part))
                vec_push(search->arena, &variable->parts, part);
        }
    }
}

static bool find_frame_base(struct search *search, const struct debug_file *file,
                            Dwarf_Die *function)
{
    enum { SAVED_ABOVE_RBP = 16 };
    Dwarf_Op base;
    GElf_Ehdr header;
    if (!only_operation(function, DW_AT_frame_base, search->address, &base))
        return false;
    bool is_rbp = base.atom == DW_OP_reg6 && gelf_getehdr(file->elf, &header) &&
                  header.e_machine == EM_X86_64;
    search->frame_base = is_rbp ? -SAVED_ABOVE_RBP : 0;
    return is_rbp || base.atom == DW_OP_call_frame_cfa;
}

variables variables_holding(struct arena *arena, const struct debug_file *file,
                            const struct mpi_buffer *buffer)
{
    struct search search = {arena, buffer,
                            place_offset(buffer->is_global ? buffer->place : buffer->owner)};
    if (buffer->is_global && place_module(buffer->place) != place_module(buffer->owner))
        return search.found;
    debug_scopes scopes = debug_scopes_at(arena, file, search.address);
    bool can_search = buffer->is_global;
    vec_each (scope, scopes) {
        if (!buffer->is_global && dwarf_tag(scope) == DW_TAG_subprogram)
            can_search = find_frame_base(&search, file, scope);
        Dwarf_Die child;
        for (int end = !can_search || dwarf_child(scope, &child); !end;
             end = dwarf_siblingof(&child, &child))
            if (dwarf_tag(&child) == DW_TAG_variable ||
                dwarf_tag(&child) == DW_TAG_formal_parameter)
                consider(&search, &child);
    }
    return search.found;
}
