#include "fix/copies.h"

#include "base/path.h"
#include "loader/cuda.h"
#include "system/host.h"

enum { MOST_COPIES = 12, MOST_PROVIDERS = 3 };

static struct image *image_at(const struct treatment *treatment, const char *path)
{
    return store_image(treatment->mender->store, treatment->mender->files, path);
}

// The folders of loaded libraries cover the system's own, whatever the distribution calls them.
static places places_in_use(struct arena *arena, const struct loading *facts)
{
    places list = {0};
    vec_each (object, facts->objects)
        if (object->path && object->path[0] == '/')
            vec_add(arena, &list, path_directory(arena, object->path), NULL);
    return list;
}

static void take_stock(struct treatment *treatment, const struct loading *facts,
                       const struct fault *fault)
{
    struct mender *mender = treatment->mender;
    struct arena *arena = treatment->arena, *lasting = mender->store->arena;
    if (!mender->has_installed) {
        strings environment = vec_clone(lasting, mender->environment);
        vec_append(lasting, &environment, mender->launch_variables);
        double share = (host_clock() + mender->deadline) / 2;
        inventory_add(lasting, &mender->installed, mender->files,
                      places_installed(lasting, mender->files, environment, share),
                      mender->deadline);
    }
    if (!treatment->has_beside) {
        vec_each (folder, facts->own_folders)
            inventory_add(arena, &treatment->beside, mender->files,
                          places_within(arena, mender->files, *folder), mender->deadline);
        const char *program = facts->objects.count ? facts->objects.items[0].needed_by : NULL;
        inventory_add(arena, &treatment->beside, mender->files,
                      places_beside(arena, mender->files, program ? program : fault->needed_by),
                      mender->deadline);
    }
    inventory_add(arena, &treatment->beside, mender->files, places_in_use(arena, facts),
                  mender->deadline);
    mender->has_installed = treatment->has_beside = true;
}

const char *copy_is_unsafe(struct treatment *treatment, const char *path)
{
    if (cuda_is_stub(treatment->arena, treatment->mender->files, image_at(treatment, path), path))
        return "it is a stub, good only for linking";
    const struct elf_file *file = image_at(treatment, path)->elf;
    if (file && (elf_defines_version(file, "GLIBC_PRIVATE") ||
                 text_among(path_name(path), "libc.so.6 libm.so.6")))
        return "it is part of another glibc, which works only with its own loader";
    return NULL;
}

static size_t count_provided(const struct elf_file *file, const struct fault *fault)
{
    size_t count = 0;
    vec_each (symbol, fault->symbols) {
        struct elf_import import = elf_import_named(symbol->name);
        const struct elf_version version = {.name = symbol->version};
        import.version = symbol->version ? &version : NULL;
        import.is_called = true;
        count += elf_provides(file, &import, ELF_GLIBC_LOOKUP);
    }
    return count;
}

static const char *why_no_library(struct treatment *treatment, const struct fault *fault,
                                  const struct image *image)
{
    if (image->error)
        return files_error_text(image->error);
    const struct elf_file *file = image->elf, *asker = image_at(treatment, fault->needed_by)->elf;
    if (file->defect || file->header_defect)
        return file->defect ? file->defect : file->header_defect;
    if (asker && file->machine != asker->machine)
        return text_format(treatment->arena, "it is for %s",
                           elf_architecture_name(treatment->arena, file->architecture));
    return file->role == ELF_LIBRARY ? NULL : "it is an executable, not a library";
}

static const char *find_misfit(struct treatment *treatment, const struct fault *fault,
                               const char *path)
{
    const struct image *image = image_at(treatment, path);
    const char *why = why_no_library(treatment, fault, image);
    if (why)
        return why;
    vec_each (version, fault->versions)
        if (!fault_is_of_cuda(fault) && !elf_defines_version(image->elf, *version))
            return text_format(treatment->arena, "it lacks %s too", *version);
    if (fault->symbols.count && !count_provided(image->elf, fault))
        return "it lacks the same symbols";
    return copy_is_unsafe(treatment, path);
}

static bool is_listed(const struct treatment *treatment, const struct fault *fault,
                      const char *path)
{
    const struct image *image = image_at(treatment, path);
    vec_each (copy, fault->copies)
        if (text_equal(copy->path, path) || image_at(treatment, copy->path) == image)
            return true;
    return fault->path && image_at(treatment, fault->path) == image;
}

static void add_copy(struct treatment *treatment, struct fault *fault, enum copy_relation relation,
                     struct stocked file)
{
    if (fault->copies.count >= MOST_COPIES || is_listed(treatment, fault, file.path))
        return;
    const struct elf_file *elf = image_at(treatment, file.path)->elf;
    vec_add(treatment->arena, &fault->copies, relation, file.path, elf ? elf->soname : NULL,
            elf ? elf->build_id : NULL, file.origin, find_misfit(treatment, fault, file.path));
}

static const struct object *object_for(const struct loading *facts, const struct fault *fault)
{
    vec_each (object, facts->objects)
        if (text_equal(object->name, fault->name) ||
            (fault->path && text_equal(object->path, fault->path)))
            return object;
    return NULL;
}

static stock kin_of(struct treatment *treatment, const char *name)
{
    struct arena *arena = treatment->arena;
    stock kin = inventory_kin(arena, &treatment->beside, name);
    kin = vec_clone(arena, kin);
    vec_append(arena, &kin, inventory_kin(arena, &treatment->mender->installed, name));
    return kin;
}

// Files with the name, then files that have it only as their soname, then other versions.
static void add_kin(struct treatment *treatment, const struct loading *facts, struct fault *fault)
{
    const char *name = path_name(fault->name);
    const struct object *object = object_for(facts, fault);
    for (size_t i = 0; object && i < object->hides.count; i++)
        add_copy(treatment, fault, COPY_HIDDEN, (struct stocked){object->hides.items[i], NULL});
    stock kin = kin_of(treatment, name);
    vec_each (file, kin)
        if (text_equal(path_name(file->path), name))
            add_copy(treatment, fault, COPY_SAME_NAME, *file);
    vec_each (file, kin) {
        const struct elf_file *elf = image_at(treatment, file->path)->elf;
        if (elf && text_equal(elf->soname, name))
            add_copy(treatment, fault, COPY_SAME_NAME, *file);
    }
    for (size_t i = kin.count; fault->kind == FAULT_LIBRARY_MISSING && !fault->is_opened && i--;)
        if (!why_no_library(treatment, fault, image_at(treatment, kin.items[i].path)))
            add_copy(treatment, fault, COPY_OTHER_VERSION, kin.items[i]);
}

static bool is_better_copy(struct treatment *treatment, const struct fault *fault, const char *path)
{
    const struct image *image = image_at(treatment, path);
    return !why_no_library(treatment, fault, image) && count_provided(image->elf, fault) &&
           !copy_is_unsafe(treatment, path);
}

// A loaded library of which another copy has the symbols.
static const struct object *find_outdated(struct treatment *treatment, const struct loading *facts,
                                          const struct fault *fault)
{
    vec_each (object, facts->objects)
        vec_each (path, object->hides)
            if (is_better_copy(treatment, fault, *path))
                return object;
    vec_each (object, facts->objects) {
        stock kin = kin_of(treatment, path_name(object->name));
        vec_each (file, kin)
            if (text_equal(path_name(file->path), path_name(object->name)) &&
                is_better_copy(treatment, fault, file->path))
                return object;
    }
    return NULL;
}

// Sanitizers and their like define a bit of everything.
static bool is_interposer(const char *name)
{
    return strstr(name, "san.so") || text_starts(name, "libclang_rt") ||
           text_starts(name, "libfakeroot") || !text_starts(name, "lib");
}

static void add_providers(struct treatment *treatment, stock files, struct fault *fault,
                          size_t *most_provided)
{
    vec_each (file, files) {
        if (treatment_is_spent(treatment) ||
            (*most_provided == fault->symbols.count && fault->copies.count >= MOST_PROVIDERS))
            return;
        const struct image *image = image_at(treatment, file->path);
        const char *name = path_name(file->path);
        // A library is offered under its soname, where it has one, not under each of its links.
        if (why_no_library(treatment, fault, image) || is_interposer(name) ||
            (image->elf->soname && !text_equal(image->elf->soname, name)))
            continue;
        size_t provided = count_provided(image->elf, fault);
        files_release_pages(&image->info, image->content);
        if (!provided || provided < *most_provided ||
            cuda_is_stub(treatment->arena, treatment->mender->files, image, file->path) ||
            is_listed(treatment, fault, file->path))
            continue;
        if (provided > *most_provided)
            fault->copies.count = 0;
        *most_provided = provided;

        vec_add(treatment->arena, &fault->copies, COPY_PROVIDER, file->path, image->elf->soname,
                image->elf->build_id, file->origin);
    }
}

static bool is_about_library(const struct fault *fault)
{
    if (fault->kind == FAULT_INTERPRETER_MISSING || fault->kind == FAULT_BUNDLE_HIDDEN ||
        fault->kind == FAULT_STALE_COPY)
        return false;
    return fault->needed_by && (fault->name || fault->kind == FAULT_SYMBOL_UNDEFINED);
}

void copies_find(struct treatment *treatment, const struct loading *facts, struct fault *fault)
{
    if (!fault_wants_cure(fault) || !is_about_library(fault))
        return;
    take_stock(treatment, facts, fault);
    fault->copies = vec_clone(treatment->arena, fault->copies);
    const struct object *outdated = fault->name ? NULL : find_outdated(treatment, facts, fault);
    if (outdated) {
        fault->name = outdated->name;
        fault->path = outdated->path;
        fault->found_by = outdated->found_by;
    }
    if (fault->name) {
        add_kin(treatment, facts, fault);
        return;
    }
    size_t most_provided = 0;
    add_providers(treatment, treatment->beside.all, fault, &most_provided);
    add_providers(treatment, treatment->mender->installed.all, fault, &most_provided);
}
