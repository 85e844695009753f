#include "formats/elf_layout.h"

static const struct elf_machine machines[] = {
    {{EM_X86_64, 64, false},
     "x86_64",
     "/lib64/ld-linux-x86-64.so.2",
     0x303,
     R_X86_64_COPY,
     R_X86_64_JUMP_SLOT,
     R_X86_64_TPOFF64},
    {{EM_386, 32, false},
     "i386",
     "/lib/ld-linux.so.2",
     0x003,
     R_386_COPY,
     R_386_JMP_SLOT,
     R_386_TLS_TPOFF},
    {{EM_AARCH64, 64, false},
     "aarch64",
     "/lib/ld-linux-aarch64.so.1",
     0xa03,
     R_AARCH64_COPY,
     R_AARCH64_JUMP_SLOT,
     R_AARCH64_TLS_TPREL},
    {{EM_PPC64, 64, false},
     "powerpc64le",
     "/lib64/ld64.so.2",
     0x503,
     R_PPC64_COPY,
     R_PPC64_JMP_SLOT,
     R_PPC64_TPREL64},
};

bool elf_architecture_equal(struct elf_architecture a, struct elf_architecture b)
{
    return a.machine == b.machine && a.bits == b.bits && a.is_big_endian == b.is_big_endian;
}

const struct elf_machine *elf_machine_of(uint16_t number)
{
    for (size_t i = 0; i < COUNT_OF(machines); i++)
        if (machines[i].architecture.machine == number)
            return &machines[i];
    return NULL;
}

const char *elf_architecture_name(struct arena *arena, struct elf_architecture architecture)
{
    switch (architecture.machine) {
    case EM_X86_64:
        return architecture.bits == 64 ? "x86-64" : "x32";
    case EM_386:
        return "i386";
    case EM_AARCH64:
        return "aarch64";
    case EM_PPC64:
        return architecture.is_big_endian ? "ppc64" : "ppc64le";
    case EM_ARM:
        return "arm";
    case EM_RISCV:
        return architecture.bits == 64 ? "riscv64" : "riscv32";
    case EM_S390:
        return "s390x";
    default:
        return text_format(arena, "%d-bit machine %d", architecture.bits, architecture.machine);
    }
}

static const char *describe_foreign_content(struct bytes content)
{
    struct bytes start = bytes_slice(content, 0, content.size < 512 ? content.size : 512);
    if (!start.data)
        return "the file is empty";
    if (bytes_start_with(start, "version https://git-lfs"))
        return "it is a Git LFS pointer, not an ELF file";
    if (bytes_start_with(start, "!<arch>"))
        return "it is a static archive, not an ELF file";
    if (bytes_start_with(start, "MZ"))
        return "it is a Windows file, not an ELF file";
    if (bytes_find(start, "GROUP").size || bytes_find(start, "INPUT").size)
        return "it is a linker script, not an ELF file";
    return memchr(start.data, 0, start.size) ? "it is not an ELF file"
                                             : "it is a text file, not an ELF file";
}

static const char *find_header_defect(struct arena *arena, const unsigned char *ident,
                                      uint64_t version)
{
    enum { GNU_ABI_VERSIONS = 4 };
    static const unsigned char padding[EI_NIDENT - EI_PAD];
    if (ident[EI_OSABI] != ELFOSABI_SYSV && ident[EI_OSABI] != ELFOSABI_GNU)
        return text_format(arena, "it is marked for another operating system (OS ABI %d)",
                           ident[EI_OSABI]);
    if (ident[EI_ABIVERSION] >= (ident[EI_OSABI] == ELFOSABI_GNU ? GNU_ABI_VERSIONS : 1))
        return text_format(arena, "its ABI version, %d, is not valid", ident[EI_ABIVERSION]);
    if (memcmp(ident + EI_PAD, padding, sizeof padding) != 0)
        return "its ELF header has nonzero padding";
    return version == EV_CURRENT ? NULL : "its ELF version is not valid";
}

// Done by hand, because libelf refuses the very files whose identity decides if they are skipped.
static const char *identify(struct arena *arena, struct bytes content, struct elf_file *file)
{
    if (!bytes_start_with(content, ELFMAG))
        return describe_foreign_content(content);
    file->role = ELF_LIBRARY;
    if (content.size < sizeof(Elf64_Ehdr))
        return "it is truncated inside its ELF header";
    const unsigned char *ident = content.data;
    uint16_t machine = (uint16_t)bytes_number(content, offsetof(Elf64_Ehdr, e_machine), 2);
    bool is_big_endian = ident[EI_DATA] == ELFDATA2MSB;
    file->architecture =
        (struct elf_architecture){is_big_endian ? __builtin_bswap16(machine) : machine,
                                  ident[EI_CLASS] == ELFCLASS64   ? 64
                                  : ident[EI_CLASS] == ELFCLASS32 ? 32
                                                                  : 0,
                                  is_big_endian};
    const struct elf_machine *modelled = elf_machine_of(file->architecture.machine);
    if (modelled && elf_architecture_equal(modelled->architecture, file->architecture))
        file->machine = modelled;
    if (!file->architecture.bits || (!is_big_endian && ident[EI_DATA] != ELFDATA2LSB) ||
        ident[EI_VERSION] != EV_CURRENT)
        return "its ELF header is malformed";
    file->header_defect =
        find_header_defect(arena, ident, bytes_number(content, offsetof(Elf64_Ehdr, e_version), 4));
    return NULL;
}

static int x86_level_in(struct bytes properties, size_t alignment)
{
    while (properties.size >= 8) {
        uint64_t size = bytes_number(properties, 4, 4);
        uint32_t levels = (uint32_t)bytes_number(properties, 8, 4);
        if (bytes_number(properties, 0, 4) == GNU_PROPERTY_X86_ISA_1_NEEDED && levels)
            return 32 - __builtin_clz(levels);
        properties = bytes_from(properties, 8 + (size + alignment - 1) / alignment * alignment);
    }
    return 0;
}

static uint32_t kernel_in(struct bytes tag)
{
    uint32_t release = 0;
    for (size_t at = 4; at < 16; at += 4)
        release = release << 8 | (uint8_t)bytes_number(tag, at, 4);
    return bytes_number(tag, 0, 4) == ELF_NOTE_OS_LINUX ? release : 0;
}

static void read_notes(const struct elf_layout *layout, const GElf_Phdr *segment,
                       struct elf_file *file)
{
    enum { LONGEST_BUILD_ID = 64 };
    Elf_Data *notes =
        elf_getdata_rawchunk(layout->elf, (int64_t)segment->p_offset, segment->p_filesz,
                             segment->p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR);
    GElf_Nhdr note;
    size_t name_at, value_at;
    for (size_t at = 0; notes && (at = gelf_getnote(notes, at, &note, &name_at, &value_at));) {
        const unsigned char *start = notes->d_buf;
        struct bytes value = {start + value_at, note.n_descsz};
        if (note.n_namesz != sizeof "GNU" || memcmp(start + name_at, "GNU", sizeof "GNU") != 0)
            continue;
        if (note.n_type == NT_GNU_BUILD_ID && value.size <= LONGEST_BUILD_ID)
            file->build_id = text_hex(layout->arena, value);
        else if (note.n_type == NT_GNU_ABI_TAG && segment->p_align >= 4)
            file->oldest_kernel = kernel_in(value);
        else if (note.n_type == NT_GNU_PROPERTY_TYPE_0 && file->architecture.machine == EM_X86_64)
            file->x86_level = x86_level_in(value, file->architecture.bits / 8);
    }
}

static const char *read_dynamic(struct elf_layout *layout, uint64_t address)
{
    enum { USUAL_ENTRIES = 40, MOST_ENTRIES = 65536 };
    Elf_Data *table = elf_layout_table(layout, address, MOST_ENTRIES * sizeof(GElf_Dyn), ELF_T_DYN);
    GElf_Dyn entry = {.d_tag = DT_NEEDED};
    vec_reserve(layout->arena, &layout->dynamic, USUAL_ENTRIES);
    while (table && gelf_getdyn(table, (int)layout->dynamic.count, &entry) && entry.d_tag)
        vec_push(layout->arena, &layout->dynamic, entry);
    if (entry.d_tag != DT_NULL)
        return "its dynamic section is malformed";

    // Loaders ignore DT_STRSZ, so only a terminator bounds the names.
    Elf_Data *names =
        elf_layout_table(layout, elf_layout_tag(layout, DT_STRTAB), UINT64_MAX, ELF_T_BYTE);
    if (!names)
        return "its string table lies outside the file";
    uint64_t stated = elf_layout_tag(layout, DT_STRSZ);
    size_t size = stated && stated < names->d_size ? stated : names->d_size;
    const unsigned char *end = memrchr(names->d_buf, 0, size);
    layout->names.data = names->d_buf;
    layout->names.size = end ? (size_t)(end - layout->names.data) + 1 : 0;
    return NULL;
}

static const char *interpret_dynamic(const struct elf_layout *layout, struct elf_file *file)
{
    vec_each (entry, layout->dynamic) {
        const char *name = elf_layout_name(layout, entry->d_un.d_val);
        switch (entry->d_tag) {
        case DT_NEEDED:
            vec_add(layout->arena, &file->needs, name, ELF_NEEDED);
            break;
        case DT_FILTER:
            vec_add(layout->arena, &file->needs, name, ELF_FILTER);
            break;
        case DT_AUXILIARY:
            vec_add(layout->arena, &file->needs, name, ELF_AUXILIARY);
            break;
        case DT_SONAME:
            file->soname = name;
            break;
        case DT_RPATH:
            file->rpath = name;
            break;
        case DT_RUNPATH:
            file->runpath = name;
            break;
        case DT_BIND_NOW:
            file->binds_now = true;
            continue;
        default:
            continue;
        }
        if (!name)
            return "its dynamic section names a string outside the string table";
    }
    uint64_t flags = elf_layout_tag(layout, DT_FLAGS_1);
    file->binds_now |= (flags & DF_1_NOW) || (elf_layout_tag(layout, DT_FLAGS) & DF_BIND_NOW);
    file->is_pie = flags & DF_1_PIE;
    file->skips_default_path = flags & DF_1_NODEFLIB;
    file->refuses_dlopen = flags & DF_1_NOOPEN;
    file->names_audit_library =
        elf_layout_tag(layout, DT_AUDIT) || elf_layout_tag(layout, DT_DEPAUDIT);
    return NULL;
}

static const char *check_segments(const struct elf_layout *layout)
{
    if (!layout->segments.count)
        return "it has no loadable segments";
    vec_each (segment, layout->segments) {
        if (segment->p_filesz && !bytes_hold(layout->content, segment->p_offset, segment->p_filesz))
            return text_format(
                layout->arena, "it is truncated: it has %zu bytes, and a segment ends at %llu",
                layout->content.size, (unsigned long long)segment->p_offset + segment->p_filesz);
        if ((segment->p_vaddr - segment->p_offset) % ELF_SMALL_PAGE)
            return "a segment's address and file offset are not aligned alike";
    }
    return NULL;
}

static void find_page_sizes(const struct elf_layout *layout, struct elf_file *file)
{
    const GElf_Phdr *first = layout->segments.items, *last = &vec_last(layout->segments);
    uint64_t shifts = ELF_LARGE_PAGE, alignments = ELF_LARGE_PAGE;
    vec_each (segment, layout->segments) {
        shifts |= segment->p_vaddr - segment->p_offset;
        alignments |= segment->p_align;
    }
    uint64_t page = shifts & -shifts;
    // The loader also refuses a file whose first and last segments meet in one page.
    while (page > ELF_SMALL_PAGE && first != last &&
           last->p_vaddr / page * page < first->p_vaddr + first->p_filesz)
        page /= 2;
    file->fitting_page = page;
    file->stated_page = alignments & -alignments;
}

static const char *read_segments(struct elf_layout *layout, const GElf_Ehdr *header,
                                 struct elf_file *file)
{
    GElf_Phdr segment, dynamic = {0};
    bool has_code = false, wants_interpreter = false;
    if (header->e_phentsize != gelf_fsize(layout->elf, ELF_T_PHDR, 1, EV_CURRENT))
        return "its program headers have the wrong size";
    // x86 assumes so of a file that does not say.
    file->needs_executable_stack = header->e_machine == EM_X86_64 || header->e_machine == EM_386;
    for (int i = 0; i < header->e_phnum; i++) {
        if (!gelf_getphdr(layout->elf, i, &segment))
            return "it is truncated or malformed: its program headers lie outside the file";
        if (segment.p_type == PT_LOAD) {
            vec_push(layout->arena, &layout->segments, segment);
            has_code |= (segment.p_flags & PF_X) && segment.p_filesz > segment.p_memsz / 2;
        } else if (segment.p_type == PT_DYNAMIC) {
            dynamic = segment;
        } else if (segment.p_type == PT_GNU_STACK) {
            file->needs_executable_stack = segment.p_flags & PF_X;
        } else if (segment.p_type == PT_TLS) {
            file->tls_size = segment.p_memsz;
            file->tls_alignment = segment.p_align;
        } else if (segment.p_type == PT_NOTE) {
            read_notes(layout, &segment, file);
        } else if (segment.p_type == PT_INTERP && !wants_interpreter) {
            wants_interpreter = true;
            file->interpreter =
                bytes_string(bytes_slice(layout->content, segment.p_offset, segment.p_filesz), 0);
        }
    }
    if (dynamic.p_type ? !dynamic.p_filesz : file->build_id && !has_code) {
        file->role = ELF_UNLOADABLE;
        return "it holds only debug information";
    }
    const char *defect = check_segments(layout);
    if (defect)
        return defect;
    find_page_sizes(layout, file);
    if (wants_interpreter && !file->interpreter)
        return "the name of its interpreter is malformed";
    file->is_dynamic = dynamic.p_type;
    if (!file->is_dynamic)
        return NULL;
    if ((defect = read_dynamic(layout, dynamic.p_vaddr)) ||
        (defect = interpret_dynamic(layout, file)))
        return defect;
    return elf_symbols_read(layout, file);
}

static void end_elf(void *elf)
{
    elf_end(elf);
}

// libelf skips a section table that is cut short, and reading one would cost more than all else.
static size_t size_without_sections(struct bytes content, const struct elf_file *file)
{
    if (file->architecture.bits != 64)
        return content.size;
    uint64_t start = bytes_number(content, offsetof(Elf64_Ehdr, e_shoff), 8);
    uint64_t count = bytes_number(content, offsetof(Elf64_Ehdr, e_shnum), 2);
    return count && start + count * sizeof(Elf64_Shdr) == content.size ? content.size - 1
                                                                       : content.size;
}

static const char *read_contents(struct elf_layout *layout, struct elf_file *file)
{
    GElf_Ehdr header;
    elf_version(EV_CURRENT);
    layout->elf =
        elf_memory((char *)layout->content.data, size_without_sections(layout->content, file));
    arena_defer(layout->arena, end_elf, layout->elf);
    if (!layout->elf || !gelf_getehdr(layout->elf, &header))
        return text_format(layout->arena, "it is malformed: %s", elf_errmsg(-1));
    if (header.e_type != ET_EXEC && header.e_type != ET_DYN) {
        file->role = ELF_UNLOADABLE;
        return header.e_type == ET_REL ? "it is an object file that has not been linked"
                                       : "it is neither a program nor a shared library";
    }
    file->is_position_dependent = header.e_type == ET_EXEC;
    const char *defect = read_segments(layout, &header, file);
    // Some libraries, libc among them, can also be run; older linkers do not flag a PIE.
    if (file->role == ELF_LIBRARY &&
        (file->is_position_dependent || file->is_pie || (file->interpreter && !file->soname)))
        file->role = ELF_PROGRAM;
    return defect;
}

// musl loads a library without looking at its first bytes. libelf would refuse it, so it gets a
// copy.
static bool mend_identification(struct arena *arena, struct bytes *content)
{
    static const unsigned char sound[] = {ELFMAG0, ELFMAG1,     ELFMAG2,   ELFMAG3,
                                          0,       ELFDATA2LSB, EV_CURRENT};
    if (content->size < sizeof(Elf64_Ehdr) ||
        bytes_number(*content, offsetof(Elf64_Ehdr, e_type), 2) != ET_DYN ||
        bytes_number(*content, offsetof(Elf64_Ehdr, e_version), 4) != EV_CURRENT)
        return false;
    unsigned char ident[sizeof sound];
    memcpy(ident, sound, sizeof sound);
    ident[EI_CLASS] = content->data[EI_CLASS];
    if (memcmp(ident, content->data, sizeof ident) == 0)
        return false;
    content->data = memcpy(arena_copy(arena, content->data, content->size), ident, sizeof ident);
    return true;
}

struct elf_file *elf_file_read(struct arena *arena, struct bytes content)
{
    struct elf_file *file = arena_alloc(arena, sizeof *file);
    bool is_mended = mend_identification(arena, &content);
    file->defect = identify(arena, content, file);
    if (!file->defect && file->machine)
        file->defect = read_contents(
            ARENA_NEW(arena, struct elf_layout, .arena = arena, .content = content), file);
    if (is_mended && !file->defect)
        *(file->role == ELF_PROGRAM ? &file->defect : &file->header_defect) =
            "its ELF header is malformed";
    return file;
}
