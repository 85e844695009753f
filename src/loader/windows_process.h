// A model of a Windows process being loaded. Nothing is executed, and it goes on after a fault.
// Paths are those among the files, until windows_record spells them as Windows does.
#pragma once

#include "base/dll_names.h"
#include "formats/pe_resources.h"
#include "loader/process.h"
#include "loader/windows_machine.h"

struct dll_folder {
    const char *path; // NULL for a system folder that is not at hand
    const char *route;
};
typedef VEC(struct dll_folder) dll_folders;

struct dll {
    const char *name, *path, *route;
    const struct pe_file *pe; // NULL if it could not be loaded, or is only assumed
    struct dll *needed_by;
    enum dll_supplier supplier;
    strings hides;
    pe_assemblies assemblies;
    const struct dll *manifest_owner;
    bool is_assumed;     // Windows or the host program has it
    bool is_windows_own; // what it needs in turn is Windows' business
    bool is_unloaded;
};

// How LoadLibraryEx is asked to look for what a DLL needs.
enum dll_search {
    DLL_SEARCH_STANDARD,
    DLL_SEARCH_ALTERED,    // the DLL's folder takes the place of the program's
    DLL_SEARCH_RESTRICTED, // the DLL's, the program's, added folders and System32; never PATH
};

struct windows_process {
    struct process base; // its arena, request, faults and gaps; it loads no ELF file
    struct windows_machine *machine;
    uint16_t architecture;
    const char *program_folder, *system_folder;
    bool has_windows_dlls;
    strings path, added_folders;

    struct dll *program;
    VEC(struct dll *) dlls; // in load order, the program first
    struct map by_name;
    size_t forwards;
    dll_folders order; // of the load that is under way
};

struct dll_request {
    const char *name; // a path, or a name to search for
    enum dll_search search;
    strings bundled_folders; // tried last: the package is trusted to load these itself
    const char *route;
};

struct dll_opening {
    struct dll *dll;
    faults faults;
    size_t first;
    bool succeeds;
};

struct windows_process *windows_start(struct arena *arena, struct load_request request,
                                      const char *path);
// A process for plug-ins whose real host is not at hand. It is trusted to have loaded the DLLs that
// match the patterns in `supplies`.
struct windows_process *windows_stand_in(struct arena *arena, struct load_request request,
                                         uint16_t architecture, const char *name,
                                         const char *supplies);

// LoadLibraryEx. The caller must then keep or discard the result.
struct dll_opening windows_open(struct windows_process *process, struct dll_request request);
// Records the faults, as no heavier than `occasion.weight` and with its occasion, source and line.
void windows_keep(struct windows_process *process, struct dll_opening opening,
                  struct fault occasion);
// Forgets the faults, and unloads what failed.
void windows_discard(struct windows_process *process, struct dll_opening opening);

void windows_record(struct windows_process *process, struct loading *facts);

static inline const char *windows_look(const struct windows_process *process, const char *folder,
                                       const char *name)
{
    return windows_find(process->machine, process->base.request.files, folder, name);
}

static inline const char *windows_show(const struct windows_process *process, const char *path)
{
    return windows_spell(process->base.arena, process->machine, path);
}

// In windows_search.c.
// As this process reaches it: for a 32-bit one, System32 leads to SysWOW64. NULL if not at hand.
const char *windows_reach(struct windows_process *process, const char *written);
strings windows_reach_list(struct windows_process *process, const char *list);
dll_folders windows_search_order(struct windows_process *process, enum dll_search search,
                                 const char *own_folder);
// Fills in where `dll` comes from. Returns false if that fails, and describes the fault.
bool windows_search(struct windows_process *process, struct dll *dll, struct fault *fault);
// The same for one file.
bool windows_take(struct windows_process *process, struct dll *dll, struct dll_folder place,
                  struct fault *fault);

// In windows_cuda.c: stray copies, several toolkits, and the driver's age.
void windows_check_cuda(struct windows_process *process);
