#include "system/zip.h"

#include "base/environment.h"
#include "system/host.h"
#include "system/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <minizip/unzip.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_MEMBERS = 500000,
    LONGEST_NAME = 1024,
    MOST_NAME_BYTES = 64 << 20,
    // Libraries pack to a tenth at best. Small files may be all padding, so they are let through.
    MOST_EXPANSION = 200,
    FREE_EXPANSION = 64 << 20,
    RELEASE_EVERY = 16 << 20,
};

struct zip {
    struct bytes content;
    bool is_mapped;
    uint64_t offset, read_since_release;
    unzFile reader;
    zip_members members;
};

static voidpf open_bytes(voidpf zip, const void *name, int mode)
{
    (void)name;
    (void)mode;
    return zip;
}

static uLong read_bytes(voidpf context, voidpf stream, void *buffer, uLong size)
{
    struct zip *zip = context;
    (void)stream;
    struct bytes rest = bytes_from(zip->content, zip->offset);
    if (size > rest.size)
        size = rest.size;
    if (size)
        memcpy(buffer, rest.data, size);
    zip->offset += size;
    if (zip->is_mapped && (zip->read_since_release += size) > RELEASE_EVERY) {
        mapping_release(zip->content);
        zip->read_since_release = 0;
    }
    return size;
}

static ZPOS64_T tell_bytes(voidpf context, voidpf stream)
{
    (void)stream;
    return ((struct zip *)context)->offset;
}

static long seek_bytes(voidpf context, voidpf stream, ZPOS64_T offset, int origin)
{
    struct zip *zip = context;
    (void)stream;
    // A jump may land on pages that the kernel then maps by the dozen.
    zip->read_since_release +=
        origin == ZLIB_FILEFUNC_SEEK_SET && offset > zip->offset + 4096 ? 65536 : 0;
    zip->offset = offset + (origin == ZLIB_FILEFUNC_SEEK_CUR   ? zip->offset
                            : origin == ZLIB_FILEFUNC_SEEK_END ? zip->content.size
                                                               : 0);
    return zip->offset <= zip->content.size ? 0 : -1;
}

static int succeed(voidpf context, voidpf stream)
{
    (void)context;
    (void)stream;
    return 0;
}

static void close_reader(void *reader)
{
    unzClose(reader);
}

static int compare_members(const void *a, const void *b)
{
    return strcmp(((const struct zip_member *)a)->name, ((const struct zip_member *)b)->name);
}

static bool expands_absurdly(uint64_t size, uint64_t packed_size)
{
    return size > FREE_EXPANSION && size / MOST_EXPANSION > packed_size;
}

static int list_members(struct arena *arena, struct zip *zip)
{
    unz_global_info64 whole;
    if (unzGetGlobalInfo64(zip->reader, &whole) != UNZ_OK)
        return EBADMSG;
    if (whole.number_entry > MOST_MEMBERS)
        return E2BIG;
    vec_reserve(arena, &zip->members, whole.number_entry);
    uint64_t total = 0, name_bytes = 0;
    for (uint64_t i = 0; i < whole.number_entry; i++) {
        char name[LONGEST_NAME + 1] = "";
        unz_file_info64 info;
        if ((i ? unzGoToNextFile : unzGoToFirstFile)(zip->reader) != UNZ_OK ||
            unzGetCurrentFileInfo64(zip->reader, &info, name, LONGEST_NAME, NULL, 0, NULL, 0))
            return EBADMSG;
        if ((name_bytes += info.size_filename) > MOST_NAME_BYTES)
            return E2BIG;
        // The sum catches members that share their packed bytes.
        if (expands_absurdly(info.uncompressed_size, info.compressed_size) ||
            expands_absurdly(total += info.uncompressed_size, zip->content.size))
            return EFBIG;
        if (info.flag & 1)
            return ENOKEY;
        if (*name && !text_ends(name, "/"))
            vec_add(arena, &zip->members, text_copy(arena, name), info.uncompressed_size,
                    unzGetOffset64(zip->reader));
    }
    qsort(zip->members.items, zip->members.count, sizeof *zip->members.items, compare_members);
    return 0;
}

int zip_open(struct arena *arena, struct bytes content, bool is_mapped, struct zip **result)
{
    struct zip *zip = *result = ARENA_NEW(arena, struct zip, content, is_mapped);
    zlib_filefunc64_def access = {open_bytes, read_bytes, NULL,    tell_bytes,
                                  seek_bytes, succeed,    succeed, zip};
    // minizip cannot open an archive that has no members.
    if (content.size == 22 && bytes_start_with(content, "PK\5\6"))
        return 0;
    zip->reader = unzOpen2_64("", &access);
    if (!zip->reader)
        return EBADMSG;
    arena_defer(arena, close_reader, zip->reader);
    return list_members(arena, zip);
}

// The first member whose name, cut to `length`, is not below `key`; or not below or equal to it.
static size_t bound(const struct zip *zip, const char *key, size_t length, bool is_upper)
{
    size_t low = 0, high = zip->members.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strncmp(zip->members.items[middle].name, key, length) < (int)is_upper)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

zip_members zip_below(const struct zip *zip, const char *prefix)
{
    size_t first = bound(zip, prefix, strlen(prefix), false);
    size_t end = bound(zip, prefix, strlen(prefix), true);
    return first < end ? (zip_members){zip->members.items + first, end - first, 0}
                       : (zip_members){0};
}

const struct zip_member *zip_find(const struct zip *zip, const char *name)
{
    zip_members list = zip_below(zip, name);
    return list.count && text_equal(list.items[0].name, name) ? list.items : NULL;
}

static int unpack_to_file(struct arena *arena, struct zip *zip, uint64_t size,
                          struct bytes *content)
{
    const char *folder = environment_get(host_environment(), "TMPDIR");
    char *path = text_format(arena, "%s/jobdoctor.XXXXXX", folder && *folder ? folder : "/tmp");
    int file = mkostemp(path, O_CLOEXEC);
    if (file < 0)
        return ENOSPC;
    unlink(path);
    int error = 0;
    for (uint64_t left = size; left && !error;) {
        char chunk[1 << 17];
        int got = unzReadCurrentFile(zip->reader, chunk, sizeof chunk);
        error = got <= 0 ? EBADMSG : write(file, chunk, (size_t)got) != got ? ENOSPC : 0;
        left -= error ? 0 : (uint64_t)got;
    }
    if (!error)
        error = mapping_create(arena, file, size, content);
    close(file);
    return error;
}

int zip_unpack(struct arena *arena, struct zip *zip, const struct zip_member *member,
               struct bytes *content)
{
    *content = (struct bytes){0};
    if (unzSetOffset64(zip->reader, member->position) != UNZ_OK ||
        unzOpenCurrentFile(zip->reader) != UNZ_OK)
        return EBADMSG;
    int error = 0;
    if (member->size > ZIP_LARGEST_IN_MEMORY) {
        error = unpack_to_file(arena, zip, member->size, content);
    } else if (member->size) {
        unsigned char *data = arena_alloc(arena, member->size);
        *content = (struct bytes){data, member->size};
        if (unzReadCurrentFile(zip->reader, data, (unsigned)member->size) != (int)member->size)
            error = EBADMSG;
    }
    return unzCloseCurrentFile(zip->reader) != UNZ_OK && !error ? EBADMSG : error;
}

const char *zip_error_text(int error)
{
    switch (error) {
    case EBADMSG:
        return "the archive is corrupt, cut short, or packed by a method other than deflate";
    case ENOKEY:
        return "the archive is encrypted";
    case EFBIG:
        return "the archive expands to more than 200 times its size";
    case E2BIG:
        return "the archive has more than 500,000 members, or 64 MiB of names";
    case ENOSPC:
        return "the temporary folder ($TMPDIR) is unwritable, or too small to unpack it";
    default:
        return NULL;
    }
}
