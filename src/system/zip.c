#include "system/zip.h"

#include "base/environment.h"
#include "base/path.h"
#include "system/host.h"
#include "system/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

// The directory is read here because minizip 1.1, as Debian ships it, misreads ZIP64's sizes and
// offsets on 64-bit systems.

enum {
    MOST_MEMBERS = 500000,
    MOST_NAME_BYTES = 32 << 20,
    // Libraries pack to a tenth at best. Small files may be all padding, so they are let through.
    MOST_EXPANSION = 200,
    FREE_EXPANSION = 64 << 20,
    RELEASE_EVERY = 16 << 20,
    STEP = 128 << 10,
};

// The fixed parts of the records.
enum { LOCAL_SIZE = 30, ENTRY_SIZE = 46, END_SIZE = 22, LOCATOR_SIZE = 20, END64_SIZE = 56 };

struct zip {
    struct bytes content; // less anything in front of the archive, such as a launch script
    struct bytes mapping; // empty if the content is not mapped
    size_t touched;       // since the mapping's pages were last given back
    zip_members members;
};

static void note_touched(struct zip *zip, size_t size)
{
    if ((zip->touched += size) < RELEASE_EVERY)
        return;
    mapping_release(zip->mapping);
    zip->touched = 0;
}

static int compare_members(const void *a, const void *b)
{
    return strcmp(((const struct zip_member *)a)->name, ((const struct zip_member *)b)->name);
}

static bool expands_absurdly(uint64_t size, uint64_t packed_size)
{
    return size > FREE_EXPANSION && size / MOST_EXPANSION > packed_size;
}

// The record at the end, which only a comment follows, says how large the directory before it is.
static bool find_directory(struct zip *zip, struct bytes *directory)
{
    const struct bytes all = zip->content;
    for (size_t back = END_SIZE; back <= all.size && back <= END_SIZE + UINT16_MAX; back++) {
        size_t end = all.size - back;
        if (!bytes_start_with(bytes_from(all, end), "PK\5\6"))
            continue;
        uint64_t size = bytes_number(all, end + 12, 4), offset = bytes_number(all, end + 16, 4);
        if (bytes_start_with(bytes_from(all, end - LOCATOR_SIZE - END64_SIZE), "PK\6\6")) {
            end -= LOCATOR_SIZE + END64_SIZE;
            size = bytes_number(all, end + 40, 8);
            offset = bytes_number(all, end + 48, 8);
        }
        if (size > end || offset > end - size)
            continue;
        *directory = bytes_slice(all, end - size, size);
        zip->content = bytes_from(all, end - size - offset);
        return true;
    }
    return false;
}

// A number that does not fit its field is among the extras.
static void widen(struct zip_member *member, struct bytes extras)
{
    enum { ZIP64_TAG = 1 };
    while (extras.size && bytes_number(extras, 0, 2) != ZIP64_TAG)
        extras = bytes_from(extras, 4 + bytes_number(extras, 2, 2));
    uint64_t *const fields[] = {&member->size, &member->packed_size, &member->offset};
    for (size_t i = 0, at = 4; extras.size && i < COUNT_OF(fields); i++) {
        if (*fields[i] == UINT32_MAX) {
            *fields[i] = bytes_number(extras, at, 8);
            at += 8;
        }
    }
}

// "./a", "/a" and "../a" all count as "a": nothing lies outside the archive.
static const char *inner_name(struct arena *arena, struct bytes written)
{
    const char *name = text_of_bytes(arena, written);
    bool is_plain = !strchr("./", *name) && !strstr(name, "/.") && !strstr(name, "//");
    return is_plain ? name : path_normalise(arena, text_format(arena, "/%s", name)) + 1;
}

// A walk visits the folders that the sorted names imply, so they count like members.
static bool has_too_many_folders(zip_members members)
{
    size_t count = members.count, name_bytes = 0;
    const char *previous = "";
    vec_each (member, members) {
        size_t at = 0;
        while (previous[at] && previous[at] == member->name[at])
            at++;
        for (const char *slash = member->name + at; (slash = strchr(slash, '/')); slash++) {
            count++;
            name_bytes += (size_t)(slash - member->name);
        }
        previous = member->name;
    }
    return count > MOST_MEMBERS || name_bytes > MOST_NAME_BYTES;
}

static int list_members(struct arena *arena, struct zip *zip, struct bytes rest)
{
    size_t most = rest.size / ENTRY_SIZE;
    vec_reserve(arena, &zip->members, most < MOST_MEMBERS ? most : MOST_MEMBERS);
    for (uint64_t total = 0, name_bytes = 0; rest.size;) {
        uint64_t name_size = bytes_number(rest, 28, 2), extras_size = bytes_number(rest, 30, 2);
        uint64_t size = ENTRY_SIZE + name_size + extras_size + bytes_number(rest, 32, 2);
        if (!bytes_start_with(rest, "PK\1\2") || size > rest.size)
            return EBADMSG;
        if (bytes_number(rest, 8, 2) & 1)
            return ENOKEY;
        if (zip->members.count == MOST_MEMBERS || (name_bytes += name_size) > MOST_NAME_BYTES)
            return E2BIG;
        struct zip_member member = {inner_name(arena, bytes_slice(rest, ENTRY_SIZE, name_size)),
                                    .size = bytes_number(rest, 24, 4),
                                    .packed_size = bytes_number(rest, 20, 4),
                                    .offset = bytes_number(rest, 42, 4),
                                    .checksum = (uint32_t)bytes_number(rest, 16, 4),
                                    .method = (uint16_t)bytes_number(rest, 10, 2)};
        widen(&member, bytes_slice(rest, ENTRY_SIZE + name_size, extras_size));
        if (member.packed_size > zip->content.size)
            return EBADMSG;
        // The sum catches members that share their packed bytes.
        if (expands_absurdly(member.size, member.packed_size) ||
            expands_absurdly(total += member.size, zip->content.size))
            return EFBIG;
        if (*member.name && rest.data[ENTRY_SIZE + name_size - 1] != '/')
            vec_push(arena, &zip->members, member);
        rest = bytes_from(rest, size);
        note_touched(zip, size);
    }
    qsort(zip->members.items, zip->members.count, sizeof *zip->members.items, compare_members);
    return has_too_many_folders(zip->members) ? E2BIG : 0;
}

int zip_open(struct arena *arena, struct bytes content, bool is_mapped, struct zip **zip)
{
    struct bytes directory;
    *zip = ARENA_NEW(arena, struct zip, content, is_mapped ? content : (struct bytes){0});
    return find_directory(*zip, &directory) ? list_members(arena, *zip, directory) : EBADMSG;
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

struct unpacker {
    struct zip *zip;
    struct bytes packed; // what is left of it
    bool is_deflated;
    z_stream stream;
    uLong checksum;
};

// Whether `size` more bytes could be had.
static bool unpack_more(struct unpacker *unpacker, unsigned char *into, size_t size)
{
    z_stream *stream = &unpacker->stream;
    size_t taken = size;
    if (unpacker->is_deflated) {
        stream->next_in = unpacker->packed.data;
        stream->avail_in =
            (uInt)(unpacker->packed.size < RELEASE_EVERY ? unpacker->packed.size : RELEASE_EVERY);
        stream->next_out = into;
        stream->avail_out = (uInt)size;
        if (inflate(stream, Z_NO_FLUSH) < 0 || stream->avail_out)
            return false;
        taken = (size_t)(stream->next_in - unpacker->packed.data);
    } else if (size <= unpacker->packed.size) {
        memcpy(into, unpacker->packed.data, size);
    } else {
        return false;
    }
    unpacker->packed = bytes_from(unpacker->packed, taken);
    unpacker->checksum = crc32_z(unpacker->checksum, into, size);
    // The kernel maps pages by the dozen, however little is read.
    note_touched(unpacker->zip, taken > STEP ? taken : STEP);
    return true;
}

static int unpack_to_file(struct arena *arena, struct unpacker *unpacker, uint64_t size,
                          struct bytes *content)
{
    const char *folder = environment_get(host_environment(), "TMPDIR");
    char *path = text_format(arena, "%s/jobdoctor.XXXXXX", folder && *folder ? folder : "/tmp");
    int file = mkostemp(path, O_CLOEXEC);
    if (file < 0)
        return ENOSPC;
    unlink(path);
    int error = 0;
    for (uint64_t done = 0; done < size && !error; done += STEP) {
        unsigned char chunk[STEP];
        size_t wanted = size - done < STEP ? size - done : STEP;
        if (!unpack_more(unpacker, chunk, wanted))
            error = EBADMSG;
        else if (write(file, chunk, wanted) != (ssize_t)wanted)
            error = ENOSPC;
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
    struct bytes local = bytes_from(zip->content, member->offset);
    uint64_t start = LOCAL_SIZE + bytes_number(local, 26, 2) + bytes_number(local, 28, 2);
    struct unpacker unpacker = {zip, bytes_slice(local, start, member->packed_size),
                                member->method == Z_DEFLATED};
    if (!bytes_start_with(local, "PK\3\4") || (member->method && !unpacker.is_deflated) ||
        inflateInit2(&unpacker.stream, -MAX_WBITS) != Z_OK)
        return EBADMSG;
    int error = 0;
    if (member->size > ZIP_LARGEST_IN_MEMORY) {
        error = unpack_to_file(arena, &unpacker, member->size, content);
    } else if (member->size) {
        unsigned char *data = arena_alloc(arena, member->size);
        *content = (struct bytes){data, member->size};
        error = unpack_more(&unpacker, data, member->size) ? 0 : EBADMSG;
    }
    inflateEnd(&unpacker.stream);
    return error ? error : unpacker.checksum != member->checksum ? EBADMSG : 0;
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
        return "the archive has more than 500,000 members and folders, or 32 MiB of names";
    case EMLINK:
        return "it lies more than 4 archives deep";
    case ENOSPC:
        return "the temporary folder ($TMPDIR) is unwritable, or too small to unpack an archive";
    default:
        return NULL;
    }
}
