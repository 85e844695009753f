// The two resources of a PE file that bear on loading: its version and its manifest.
#pragma once

#include "formats/pe_file.h"

// A side-by-side assembly, such as Microsoft.VC90.CRT.
struct pe_assembly {
    const char *name, *version;
};
typedef VEC(struct pe_assembly) pe_assemblies;

// "6.14.11.3020", or NULL if it has none.
const char *pe_version(struct arena *arena, const struct pe_file *file);
// The embedded manifest that the loader heeds; empty if there is none.
struct bytes pe_manifest(const struct pe_file *file);
// The assemblies that a manifest depends on.
pe_assemblies pe_manifest_read(struct arena *arena, struct bytes manifest);
