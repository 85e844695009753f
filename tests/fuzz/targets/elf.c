// An ELF file's headers, tables and sections, and look-ups of its own imports in it.
#include "fuzz.h"

#include "formats/demangle.h"
#include "formats/elf_sections.h"
#include "formats/elf_symbols.h"
#include "formats/shebang.h"

static void touch_versions(const struct elf_file *file, elf_versions versions)
{
    vec_each (version, versions) {
        touch_text(version->library);
        elf_defines_version(file, version->name);
    }
}

static void look_up(const struct elf_file *file, const char *name)
{
    const struct elf_import import = elf_import_named(name);
    elf_provides(file, &import, ELF_MUSL_LOOKUP);
    elf_exports(file, name);
    elf_exports_prefix(file, name);
    elf_mentions_symbol(file, name);
    touch_bytes(elf_function_start(file, name, 16));
}

void fuzz(struct arena *arena, struct bytes input)
{
    touch_strings(shebang_read(arena, input));
    const struct elf_file *file = elf_file_read(arena, input);
    touch_text(file->defect);
    touch_text(elf_architecture_name(arena, file->architecture));
    if (file->defect || !file->machine)
        return;
    const char *texts[] = {file->interpreter, file->soname, file->rpath, file->runpath};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        touch_text(texts[i]);
    vec_each (need, file->needs)
        touch_text(need->name);
    touch_bytes(elf_section_named(input, ".nv_fatbin"));
    touch_versions(file, elf_versions_needed(file));
    touch_versions(file, elf_versions_defined(file));
    elf_has_symbol_versions(file);
    touch_text(elf_static_tls_variable(file));
    look_up(file, "f");
    look_up(file, "data_a");

    struct elf_imports imports = elf_imports_begin(arena, file);
    for (struct elf_import import; elf_imports_next(&imports, &import);) {
        touch_text(demangle(arena, import.name));
        elf_provides(file, &import, ELF_GLIBC_LOOKUP);
        elf_provides(file, &import, ELF_MUSL_LOOKUP);
        import.name = "f";
        import.hash = elf_import_named("f").hash;
        elf_provides(file, &import, ELF_GLIBC_LOOKUP);
    }
}
