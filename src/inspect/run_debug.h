// A program's debug information and symbols, read after the run. Addresses are the file's own.
#pragma once

#include "facts/run_facts.h"

#include <elfutils/libdw.h>

struct debug_file {
    Elf *elf;
    Dwarf *dwarf; // NULL without debug information
};

// NULL if the file is not on this host, or is another build than the one that ran.
struct debug_file *debug_open(struct arena *arena, const struct mpi_module *module);

// The unit that holds the address, then the functions and blocks around it, outermost first.
typedef VEC(Dwarf_Die) debug_scopes;
debug_scopes debug_scopes_at(struct arena *arena, const struct debug_file *file, uint64_t address);

// Fills in what is known.
void debug_locate(struct arena *arena, const struct debug_file *file, uint64_t address,
                  struct source_place *place);

const char *debug_name(Dwarf_Die *entry);
// A unit's source file as the compiler was given it, which is how the user knows it.
const char *debug_source_name(struct arena *arena, Dwarf_Die *unit, const char *source);
