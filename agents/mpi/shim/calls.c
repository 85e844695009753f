// Every MPI function in the table, under both its names: Fortran bindings call PMPI_ directly.
// The first call finds the process's real MPI and loads the checker for its ABI.
#include "../../gpu/tracer/redirect.h"
#include "shim/shim.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static const char *const names[FUNCTION_COUNT] = {
#define FUNCTION(name, ...) "PMPI_" #name,
#include "functions.def"
#undef FUNCTION
};

static mpi_function *next_functions[2][FUNCTION_COUNT];
static checker_entry *checker;

static bool is_own(const void *symbol)
{
    struct module own, other;
    return shim_module_at(names, &own) && shim_module_at(symbol, &other) && own.bias == other.bias;
}

struct nth_module {
    int skip;
    const char *path;
};

static int take_nth(struct dl_phdr_info *info, size_t size, void *context)
{
    struct nth_module *nth = context;
    (void)size;
    nth->path = info->dlpi_name;
    return nth->skip-- == 0;
}

// RTLD_NEXT does not see a library that was loaded with RTLD_LOCAL, as Python loads them.
static void *find_next(const char *name)
{
    void *symbol = dlsym(RTLD_NEXT, name);
    for (int index = 1; !symbol; index++) {
        struct nth_module nth = {index};
        if (!dl_iterate_phdr(take_nth, &nth))
            break;
        void *handle = *nth.path ? dlopen(nth.path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        symbol = handle ? dlsym(handle, name) : NULL;
        if (symbol && is_own(symbol))
            symbol = NULL;
        if (handle && !symbol)
            dlclose(handle);
    }
    dlerror();
    return symbol;
}

static const char *abi_of(const char *path)
{
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    if (!library || module_is_among(path, "libmpi_abi"))
        return NULL;
    return dlsym(library, "ompi_mpi_comm_world") ? "openmpi"
           : dlsym(library, "MPIR_Dup_fn")       ? "mpich"
                                                 : NULL;
}

// A program that is built for several versions of MPI, as mpi4py's wheels are, calls a newer
// function if it is there. It must not find a stand-in with nothing behind it.
static void withdraw_missing(const char *own_path, const char *mpi_path)
{
    static struct redirection missing[2 * FUNCTION_COUNT];
    void *own = dlopen(own_path, RTLD_LAZY | RTLD_NOLOAD);
    void *mpi = dlopen(mpi_path, RTLD_LAZY | RTLD_NOLOAD);
    size_t count = 0;
    for (int i = 0; i < 2 * FUNCTION_COUNT && own && mpi; i++) {
        const char *name = names[i / 2] + i % 2;
        if (!dlsym(mpi, name) && !dlsym(RTLD_NEXT, name))
            missing[count++].name = name;
    }
    if (count)
        redirect(own, missing, count);
}

static void load_checker(void)
{
    static struct shim shim = {
        NULL,      shim_module_at,  shim_block_size, shim_watch_block, shim_thread_order,
        shim_tick, shim_move_census};
    struct module mpi, own;
    // A function that no profiling tool would replace.
    void *sign = find_next("PMPI_Get_library_version");
    if (!sign || !shim_module_at(sign, &mpi) || !shim_module_at(names, &own))
        return;
    withdraw_missing(own.path, mpi.path);
    const char *abi = abi_of(mpi.path), *slash = abi ? strrchr(own.path, '/') : NULL;
    if (slash) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s/jobdoctor-%s.so", (int)(slash - own.path), own.path, abi);
        // The checker names no MPI library, so that it serves every one of its ABI.
        dlopen(mpi.path, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
        void *handle = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
        checker_start *start = handle ? (checker_start *)dlsym(handle, CHECKER_START) : NULL;
        shim.library = mpi.path;
        checker = start ? start(&shim) : NULL;
    }
    dlerror();
}

static __attribute__((noinline)) int dispatch(struct invocation *invocation)
{
    enum { ERROR_OTHER = 15 };
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    mpi_function **slot = &next_functions[invocation->is_profiling_name][invocation->id];
    invocation->next = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
    if (!invocation->next) {
        const char *name = names[invocation->id] + !invocation->is_profiling_name;
        invocation->next = (mpi_function *)find_next(name);
        // A program that probes for the function has found only this stand-in.
        if (!invocation->next)
            return ERROR_OTHER;
        pthread_once(&once, load_checker);
        __atomic_store_n(slot, invocation->next, __ATOMIC_RELEASE);
    }
    return checker ? checker(invocation) : invocation_forward(invocation);
}

#define STAND_IN(symbol, id, is_profiling_name)                                                    \
    EXPORTED mpi_function symbol;                                                                  \
    int symbol(word a, word b, word c, word d, word e, word f, word g, word h, word i, word j,     \
               word k, word l, word m)                                                             \
    {                                                                                              \
        return dispatch(&(struct invocation){{a, b, c, d, e, f, g, h, i, j, k, l, m},              \
                                             id,                                                   \
                                             is_profiling_name,                                    \
                                             __builtin_return_address(0)});                        \
    }
#define FUNCTION(name, ...)                                                                        \
    STAND_IN(MPI_##name, ID_##name, false) STAND_IN(PMPI_##name, ID_##name, true)
#include "functions.def"

// A program built with AddressSanitizer refuses to start behind a preloaded library without this.
EXPORTED const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
