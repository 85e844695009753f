#include "base/environment.h"
#include "base/path.h"
#include "inspect/setting.h"
#include "launch/launcher.h"
#include "system/glob.h"

struct examiner {
    struct arena *arena;
    const struct subject *subject;
    const struct loading *loading;
    struct setting *setting;
    const char *folder; // the MPI library's, with links resolved
};

static const struct image *image_at(const struct examiner *examiner, const char *path)
{
    return store_image(examiner->subject->store, examiner->subject->files, path);
}

static strings find_below(const struct examiner *examiner, const char *folder, const char *patterns)
{
    strings found = {0}, list = text_words(examiner->arena, patterns, " ");
    vec_each (pattern, list) {
        strings paths = glob_below(examiner->arena, examiner->subject->files, folder, *pattern);
        vec_each (path, paths)
            strings_add_new(examiner->arena, &found, path_normalise(examiner->arena, *path));
    }
    return found;
}

static const struct object *loaded_like(const struct examiner *examiner, const char *patterns)
{
    vec_each (object, examiner->loading->objects)
        if (object->path && text_matches(path_name(object->name), patterns))
            return object;
    return NULL;
}

static bool needs(const struct elf_file *file, const char *patterns)
{
    vec_each (need, file->needs)
        if (text_matches(need->name, patterns))
            return true;
    return false;
}

static bool calls_init(const struct examiner *examiner, const char *path)
{
    const struct elf_file *file = image_at(examiner, path)->elf;
    strings names = text_words(
        examiner->arena,
        "MPI_Init MPI_Init_thread mpi_init_ mpi_init_thread_ mpi_init_f08_ mpi_init_thread_f08_",
        " ");
    vec_each (name, names)
        if (file && elf_mentions_symbol(file, *name) && !elf_exports(file, *name))
            return true;
    return false;
}

// Linking MPI, as everything that uses a parallel HDF5 does, is not yet using it.
static void find_caller(const struct examiner *examiner, struct mpi_library *mpi)
{
    const objects loaded = examiner->loading->objects;
    if (calls_init(examiner, loaded.items[0].needed_by)) {
        mpi->caller = loaded.items[0].needed_by;
        mpi->is_certain = true;
        return;
    }
    vec_each (object, loaded) {
        if (!object->path || text_starts(path_name(object->name), "libmpi") ||
            !needs(image_at(examiner, object->path)->elf, "libmpi*") ||
            !calls_init(examiner, object->path))
            continue;
        // mpi4py's wheels hold one extension for each MPI, and choose when they are imported.
        mpi->caller = object->path;
        mpi->is_certain = text_matches(path_name(object->path), "MPI.cpython-* MPI.so MPI.abi3.so");
        return;
    }
}

static strings open_mpi_components(const struct examiner *examiner, const char *name)
{
    return find_below(
        examiner, examiner->folder,
        text_replace(examiner->arena, "openmpi/% openmpi3/% openmpi/lib/openmpi*/%", "%", name));
}

static strings protocols_of(const struct examiner *examiner, const struct mpi_library *mpi)
{
    struct arena *arena = examiner->arena;
    const struct image *image = image_at(examiner, mpi->path);
    const bool offers_pmi = strings_contain(examiner->setting->protocols, "pmi");
    strings protocols = {0};
    if (mpi->family == MPI_OPEN_4 || mpi->family == MPI_OPEN_5) {
        vec_push(arena, &protocols, "pmix");
        if (mpi->family == MPI_OPEN_4 && (loaded_like(examiner, "libpmi.so* libpmi2.so*") ||
                                          open_mpi_components(examiner, "mca_pmix_s[12].so").count))
            vec_push(arena, &protocols, "slurm");
        return protocols;
    }
    // Reading the library's strings takes a while, so the usual case is settled without.
    bool links_pmix = needs(image->elf, "libpmix.so*"),
         links_other = needs(image->elf, "libpmi.so* libpmi2.so* libslurm*");
    if (!links_pmix || bytes_hold_string(image->content, "PMI_FD"))
        vec_push(arena, &protocols, "pmi");
    if (links_pmix ||
        (mpi->family == MPI_MPICH && !offers_pmi && bytes_hold_string(image->content, "PMIx_Init")))
        vec_push(arena, &protocols, "pmix");
    if (links_other || environment_get(examiner->subject->environment, "I_MPI_PMI_LIBRARY"))
        vec_append(arena, &protocols, STRINGS("slurm", "pmix"));
    return protocols;
}

static void find_own_launchers(const struct examiner *examiner, struct mpi_library *mpi)
{
    bool is_open_mpi = mpi->family == MPI_OPEN_4 || mpi->family == MPI_OPEN_5;
    // The deeper prefixes are those of Debian's and Intel's layouts.
    strings paths =
        find_below(examiner, examiner->folder,
                   is_open_mpi ? "../bin/mpirun ../../bin/mpirun.openmpi"
                               : "../bin/mpiexec ../../bin/mpiexec.mpich ../../bin/mpiexec.hydra");
    vec_each (path, paths) {
        const struct launcher *launcher =
            launcher_identify(examiner->arena, examiner->subject->files, *path);
        if (launcher && (launcher->family == LAUNCHER_OPEN_MPI) == is_open_mpi)
            vec_push(examiner->arena, &mpi->launchers, *path);
    }
}

// The environment wins over the user's file, and that over the installation's.
static void read_parameters(const struct examiner *examiner)
{
    struct arena *arena = examiner->arena;
    const strings environment = examiner->subject->environment;
    const char *home = environment_get(environment, "HOME");
    strings files = find_below(examiner, examiner->folder, "../etc/openmpi-mca-params.conf");
    if (!files.count)
        files = find_below(examiner, "/etc", "openmpi*/openmpi-mca-params.conf");
    if (home)
        vec_push(arena, &files, path_join(arena, home, ".openmpi/mca-params.conf"));
    strings all = {0};
    vec_each (file, files) {
        struct bytes content;
        files_map(arena, examiner->subject->files, *file, &content);
        strings lines = text_lines(arena, content);
        vec_each (line, lines)
            if (**line != '#' && strchr(*line, '='))
                all = environment_assign(
                    arena, all, strings_join(arena, text_words(arena, *line, " \t\""), ""));
    }
    strings names =
        text_words(arena, "pml btl mtl accelerator btl_tcp_if_include btl_tcp_if_exclude", " ");
    vec_each (name, names) {
        const char *value = environment_get(environment, text_format(arena, "OMPI_MCA_%s", *name));
        if (value || (value = environment_get(all, *name)))
            strings_addf(arena, &examiner->setting->parameters, "%s=%s", *name, value);
    }
}

static void check_transport(const struct examiner *examiner, const char *path,
                            struct mender *mender)
{
    struct subject plug_in = *examiner->subject;
    plug_in.command = (struct command){0};
    plug_in.file = plug_in.name = path;
    plug_in.loaded_by = examiner->loading->objects.items[0].needed_by;
    struct loading *facts = subject_diagnose(examiner->arena, &plug_in, mender);
    facts->objects.count = 0;
    vec_each (fault, facts->faults) {
        // Its host opens it with more in scope than the model has, so only libraries are judged.
        if (fault_is_fatal(fault) && fault->kind != FAULT_SYMBOL_UNDEFINED && fault->name) {
            facts->faults = (faults){fault, 1, 0};
            vec_push(examiner->arena, &examiner->setting->transports, *facts);
            return;
        }
    }
}

// A plug-in that cannot load is skipped in silence. That matters only where its hardware is.
static void check_transports(const struct examiner *examiner, bool is_open_mpi,
                             struct mender *mender)
{
    static const struct {
        const char *framework, *component;
        bool is_for_gpu;
    } components[] = {{"pml", "ucx", false},
                      {"btl", "openib", false},
                      {"btl", "uct", false},
                      {"btl", "smcuda", true},
                      {"accelerator", "cuda", true}};
    struct arena *arena = examiner->arena;
    const struct setting *setting = examiner->setting;
    strings paths = {0};
    for (size_t i = 0; is_open_mpi && i < COUNT_OF(components); i++) {
        const char *choice = environment_get(setting->parameters, components[i].framework);
        bool has_hardware =
            components[i].is_for_gpu ? setting->cards.count : setting->rdma_device != NULL;
        bool is_named = choice && *choice && choice[0] != '^';
        if ((has_hardware || is_named) && setting_allows(arena, choice, components[i].component))
            vec_append(arena, &paths,
                       open_mpi_components(examiner, text_format(arena, "mca_%s_%s.so",
                                                                 components[i].framework,
                                                                 components[i].component)));
    }
    const struct object *ucx = loaded_like(examiner, "libuct.so*");
    if (ucx && setting->rdma_device)
        vec_append(arena, &paths,
                   find_below(examiner,
                              path_directory(arena, files_absolute(arena, examiner->subject->files,
                                                                   ucx->path)),
                              "ucx/libuct_ib.so.0"));
    if (ucx && setting->cards.count)
        vec_append(arena, &paths,
                   find_below(examiner,
                              path_directory(arena, files_absolute(arena, examiner->subject->files,
                                                                   ucx->path)),
                              "ucx/libuct_cuda.so.0"));
    vec_each (path, paths)
        check_transport(examiner, *path, mender);
}

void setting_inspect_mpi(struct arena *arena, const struct subject *subject,
                         const struct loading *loading, struct mender *mender,
                         struct setting *setting)
{
    struct examiner examiner = {arena, subject, loading, setting};
    const struct object *library = NULL;
    vec_each (object, loading->objects)
        if (!library && object->path && mpi_family_of_name(object->name))
            library = object;
    const char *real = library ? files_real_path(arena, subject->files, library->path) : NULL;
    if (!real || faults_count_fatal(loading->faults))
        return;
    examiner.folder = path_directory(arena, real);
    struct mpi_library *mpi = setting->mpi =
        ARENA_NEW(arena, struct mpi_library, mpi_family_of_name(library->name), library->path);
    const struct elf_file *file = image_at(&examiner, library->path)->elf;
    bool is_open_mpi = mpi->family == MPI_OPEN_4;
    if (is_open_mpi && !needs(file, "libopen-rte*"))
        mpi->family = MPI_OPEN_5;
    else if (elf_exports(file, "I_MPI_Check_image_status"))
        mpi->family = MPI_INTEL;
    find_caller(&examiner, mpi);
    if (!mpi->caller)
        return;
    mpi->protocols = protocols_of(&examiner, mpi);
    if (!setting_suits_mpi(setting))
        find_own_launchers(&examiner, mpi);
    if (is_open_mpi)
        read_parameters(&examiner);
    check_transports(&examiner, is_open_mpi, mender);
}
