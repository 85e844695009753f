// A PE file's imports, exports, version and manifest.
#include "fuzz.h"

#include "formats/pe_resources.h"

static void look_up(const struct pe_file *file, struct pe_import import)
{
    const char *forwarder = pe_find_export(file, import).forwarder;
    if (forwarder && strrchr(forwarder, '.'))
        pe_find_export(file, pe_import_spelled(strrchr(forwarder, '.') + 1));
}

void fuzz(struct arena *arena, struct bytes input)
{
    if (!pe_is_meant(input))
        return;
    const struct pe_file *file = pe_file_read(arena, input);
    touch_text(file->defect);
    touch_text(pe_machine_name(arena, file->machine));
    vec_each (need, file->needs) {
        touch_text(need->name);
        vec_each (import, need->imports)
            look_up(file, *import);
    }
    look_up(file, pe_import_spelled("f"));
    look_up(file, pe_import_spelled("#2"));
    pe_exports_prefix(file, "Java_");
    touch_text(pe_version(arena, file));
    pe_assemblies assemblies = pe_manifest_read(arena, pe_manifest(file));
    vec_each (assembly, assemblies) {
        touch_text(assembly->name);
        touch_text(assembly->version);
    }
}
