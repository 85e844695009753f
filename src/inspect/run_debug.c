#include "inspect/run_debug.h"

#include "base/path.h"
#include "formats/demangle.h"
#include "system/files.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

enum { DEEPEST_SCOPE = 200 };

static void end_elf(void *elf)
{
    elf_end(elf);
}

static void end_dwarf(void *dwarf)
{
    dwarf_end(dwarf);
}

static Elf *open_build(struct arena *arena, const char *path, const char *build_id)
{
    struct file_info info;
    if (files_stat(files_live(arena), path, &info) || info.type != FILE_REGULAR)
        return NULL;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    Elf *elf = file < 0 ? NULL : elf_begin(file, ELF_C_READ_MMAP, NULL);
    if (elf) {
        elf_cntl(elf, ELF_C_FDREAD);
        arena_defer(arena, end_elf, elf);
    }
    if (file >= 0)
        close(file);
    const void *bytes = NULL;
    ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
    return elf && text_starts(text_hex(arena, (struct bytes){bytes, size > 0 ? (size_t)size : 0}),
                              build_id)
               ? elf
               : NULL;
}

static Dwarf *read_dwarf(struct arena *arena, Elf *elf)
{
    Dwarf *dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    if (dwarf)
        arena_defer(arena, end_dwarf, dwarf);
    return dwarf;
}

struct debug_file *debug_open(struct arena *arena, const struct mpi_module *module)
{
    const char *id = module->build_id;
    elf_version(EV_CURRENT);
    struct debug_file file = {open_build(arena, module->path, id)};
    file.dwarf = read_dwarf(arena, file.elf);
    if (!file.dwarf && strlen(id) > 2)
        file.dwarf = read_dwarf(
            arena,
            open_build(arena,
                       text_format(arena, "/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2),
                       id));
    return file.elf ? arena_copy(arena, &file, sizeof file) : NULL;
}

// A function may be described inside another whose code does not contain it, as OpenMP's are.
// NOLINTNEXTLINE(misc-no-recursion): bounded by `depth`
static bool descend(struct arena *arena, Dwarf_Die *parent, uint64_t address, int depth,
                    debug_scopes *scopes)
{
    Dwarf_Die child;
    for (int end = depth > DEEPEST_SCOPE || dwarf_child(parent, &child); !end;
         end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if (tag != DW_TAG_subprogram && tag != DW_TAG_lexical_block &&
            tag != DW_TAG_inlined_subroutine && tag != DW_TAG_namespace && tag != DW_TAG_module)
            continue;
        bool holds = dwarf_haspc(&child, address) > 0;
        if (holds)
            vec_push(arena, scopes, child);
        if (descend(arena, &child, address, depth + 1, scopes) || holds)
            return true;
    }
    return false;
}

debug_scopes debug_scopes_at(struct arena *arena, const struct debug_file *file, uint64_t address)
{
    debug_scopes scopes = {0};
    Dwarf_Die unit;
    if (!file->dwarf)
        return scopes;
    bool is_found = dwarf_addrdie(file->dwarf, address, &unit);
    // Clang writes no index of addresses.
    for (Dwarf_CU *next = NULL;
         !is_found && !dwarf_get_units(file->dwarf, next, &next, NULL, NULL, &unit, NULL);)
        is_found = dwarf_haspc(&unit, address) > 0;
    if (is_found) {
        vec_push(arena, &scopes, unit);
        descend(arena, &unit, address, 0, &scopes);
    }
    return scopes;
}

const char *debug_name(Dwarf_Die *entry)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, DW_AT_name, &attribute));
}

static const char *symbol_at(Elf *elf, uint64_t address)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        GElf_Sym symbol;
        if (!gelf_getshdr(section, &header) ||
            (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        for (int i = 0; data && gelf_getsym(data, i, &symbol); i++)
            if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
                address - symbol.st_value < symbol.st_size)
                return elf_strptr(elf, header.sh_link, symbol.st_name);
    }
    return NULL;
}

const char *debug_source_name(struct arena *arena, Dwarf_Die *unit, const char *source)
{
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    const char *below = folder ? path_below(source, folder) : NULL;
    return text_copy(arena, below && *below ? below + 1 : source);
}

void debug_locate(struct arena *arena, const struct debug_file *file, uint64_t address,
                  struct source_place *place)
{
    debug_scopes scopes = debug_scopes_at(arena, file, address);
    vec_each (scope, scopes)
        if (scope != scopes.items && debug_name(scope))
            place->function = text_copy(arena, debug_name(scope));
    const char *symbol = place->function ? NULL : symbol_at(file->elf, address);
    if (symbol)
        place->function = text_copy(arena, demangle(arena, symbol));
    Dwarf_Line *line = scopes.count ? dwarf_getsrc_die(scopes.items, address) : NULL;
    const char *source = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
    int number = 0;
    if (!source || dwarf_lineno(line, &number) || !number)
        return;
    place->file = debug_source_name(arena, scopes.items, source);
    place->line = number;
}
