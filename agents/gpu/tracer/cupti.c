#include "cupti.h"

#include "../symbols.h"
#include "shim/shim.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct cupti cupti;

static const struct release {
    int major;
    const char *file, *wheel;
} releases[] = {
    {13, "libcupti.so.13", "nvidia/cu13/lib"},
    {12, "libcupti.so.12", "nvidia/cuda_cupti/lib"},
    {11, "libcupti.so.11.8", "nvidia/cuda_cupti/lib"},
};

// What the files that are already loaded say of where CUPTI is.
struct clues {
    int copies;
    char loaded[PATH_MAX], packages[PATH_MAX], toolkit[PATH_MAX];
};

static int read_clue(struct dl_phdr_info *info, size_t size, void *context)
{
    struct clues *clues = context;
    const char *path = info->dlpi_name, *packages = strstr(path, "-packages/");
    const char *name = strrchr(path, '/');
    (void)size;
    if (module_is_among(path, "libcupti.so libcupti-") && !clues->copies++)
        snprintf(clues->loaded, PATH_MAX, "%s", path);
    // The packages may be in several folders, and the one that uses CUDA was loaded late.
    if (packages && (!*clues->packages || strstr(packages, "cu")))
        snprintf(clues->packages, PATH_MAX, "%.*s-packages", (int)(packages - path), path);
    if (name && module_is_among(path, "libcudart.so libcublas.so libcusparse.so libcufft.so"))
        snprintf(clues->toolkit, PATH_MAX, "%.*s/..", (int)(name - path), path);
    return 0;
}

int cupti_count_copies(void)
{
    struct clues clues = {0};
    dl_iterate_phdr(read_clue, &clues);
    return clues.copies;
}

static void *open_in(const char *root, const char *folder, const char *file)
{
    char path[PATH_MAX];
    return root && *root && snprintf(path, sizeof path, "%s/%s/%s", root, folder, file) < PATH_MAX
               ? dlopen(path, RTLD_LAZY)
               : NULL;
}

static void *open_in_toolkit(const char *root, const char *file)
{
    const char *const folders[] = {"lib64", "lib", "extras/CUPTI/lib64",
                                   "../../extras/CUPTI/lib64"};
    void *library = NULL;
    for (size_t i = 0; !library && i < sizeof folders / sizeof *folders; i++)
        library = open_in(root, folders[i], file);
    return library;
}

// The program's own copy comes first: if it asks for CUPTI later, the loader gives it this one.
static void *search(const struct clues *clues, int driver_major)
{
    enum { WHEEL, OWN_TOOLKIT, LOADER, PLACES = 7 };
    const char *const toolkits[PLACES] = {[OWN_TOOLKIT] = clues->toolkit,
                                          [LOADER + 1] = getenv("CUDA_HOME"),
                                          getenv("CUDA_PATH"),
                                          getenv("CONDA_PREFIX"),
                                          "/usr/local/cuda"};
    for (int place = 0; place < PLACES; place++) {
        for (size_t i = 0; i < sizeof releases / sizeof *releases; i++) {
            const struct release *release = &releases[i];
            void *library = release->major > driver_major ? NULL
                            : place == WHEEL
                                ? open_in(clues->packages, release->wheel, release->file)
                            : place == LOADER ? dlopen(release->file, RTLD_LAZY)
                                              : open_in_toolkit(toolkits[place], release->file);
            if (library)
                return library;
        }
    }
    return NULL;
}

static int missing(void)
{
    return -1;
}

const char *cupti_open(int driver_version)
{
    struct clues clues = {0};
    dl_iterate_phdr(read_clue, &clues);
    if (clues.copies > 1)
        return "the program has loaded several copies of CUPTI";
    cupti.library = clues.copies ? dlopen(clues.loaded, RTLD_LAZY | RTLD_NOLOAD)
                                 : search(&clues, driver_version / 1000);
    dlerror();
    if (!cupti.library)
        return "no CUPTI that suits the driver was found: set CUDA_HOME to a toolkit that has it";
    const struct import symbols[] = {
#define CUPTI_CALL(name, symbol, ...) {#symbol, &cupti.name},
#include "cupti.def"
    };
    symbols_bind(cupti.library, symbols, sizeof symbols / sizeof *symbols, missing);
    uint32_t version;
    if (cupti.version(&version) || version < CUPTI_OLDEST || version > CUPTI_NEWEST)
        return "the program's CUPTI is not of CUDA 11.8 to 13";
    return NULL;
}
