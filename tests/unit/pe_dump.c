// Prints a PE file's imports and exports as the reader sees them, to compare with objdump.
#include "formats/pe_file.h"
#include "system/files.h"

#include <stdio.h>

static void print_export(const struct pe_file *file, const char *spelled)
{
    struct pe_export export = pe_find_export(file, pe_import_spelled(spelled));
    if (export.exists)
        printf("export %s %s\n", spelled, export.forwarder ? export.forwarder : "");
}

int main(int count, char **words)
{
    struct arena *arena = arena_create();
    struct bytes content;
    if (count != 2 || files_map(arena, files_live(arena), words[1], &content))
        return 2;
    const struct pe_file *file = pe_file_read(arena, content);
    vec_each (need, file->needs)
        for (size_t i = 0; !need->is_delayed && i < need->imports.count; i++) {
            struct pe_import import = need->imports.items[i];
            printf("import %s %s\n", need->name,
                   import.name ? import.name : text_format(arena, "#%d", import.number));
        }
    for (size_t i = 0; i < file->addresses.size / 4; i++)
        print_export(file, text_format(arena, "#%zu", i + file->first_ordinal));
    for (size_t at = 0; at < file->names.size; at += 4)
        print_export(file, (const char *)pe_at(file, bytes_number(file->names, at, 4)).data);
    return file->defect != NULL;
}
