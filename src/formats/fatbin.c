#include "formats/fatbin.h"

enum {
    CONTAINER_HEADER = 16,
    ENTRY_HEADER = 48,
    STRIDE = 16 << 20,
    MOST_CODES = 256,
    FLAG_COMPRESSED = 0x1000 | 0x2000 | 0x8000,
    FLAG_SPECIFIC = 0x100000,
    FLAG_FAMILY = 0x200000,
};
static const unsigned char magic[] = {0x50, 0xed, 0x55, 0xba, 1, 0, CONTAINER_HEADER, 0};

// PTX ISA 7.0 came with CUDA 11.0, and they kept in step, except that CUDA 12.6 brought none.
static int cuda_version_for(int major, int minor)
{
    return (major + 4) * 1000 + (minor + (major == 8 && minor >= 6)) * 10;
}

// nvcc also emits a container for files that have no kernels, and one when it links.
static bool is_empty(struct bytes header, struct bytes payload, enum gpu_code_kind kind)
{
    enum { SHORTEST_PTX_KERNEL = 100, LARGEST_EMPTY_CODE = 8192 };
    bool is_compressed = bytes_number(header, 40, 8) & FLAG_COMPRESSED;
    if (payload.size > LARGEST_EMPTY_CODE || kind == GPU_LINK_TIME_CODE)
        return false;
    if (!is_compressed)
        return !bytes_find(payload, kind == GPU_PTX ? ".entry" : ".text.").size;
    return kind == GPU_PTX && bytes_number(header, 56, 8) < SHORTEST_PTX_KERNEL;
}

static int compare_codes(struct gpu_code a, struct gpu_code b)
{
    const int left[] = {(int)a.kind, a.architecture, a.suffix, a.cuda_version};
    const int right[] = {(int)b.kind, b.architecture, b.suffix, b.cuda_version};
    for (size_t i = 0; i < COUNT_OF(left); i++)
        if (left[i] != right[i])
            return left[i] < right[i] ? -1 : 1;
    return 0;
}

static void add_entry(struct arena *arena, struct bytes header, struct bytes payload,
                      gpu_codes *codes)
{
    uint64_t kind = bytes_number(header, 0, 2), flags = bytes_number(header, 40, 8);
    struct gpu_code code = {kind == 1   ? GPU_PTX
                            : kind == 8 ? GPU_LINK_TIME_CODE
                                        : GPU_MACHINE_CODE,
                            (int)bytes_number(header, 28, 2),
                            (char)(flags & FLAG_SPECIFIC ? 'a'
                                   : flags & FLAG_FAMILY ? 'f'
                                                         : 0),
                            0};
    if (code.kind == GPU_PTX)
        code.cuda_version =
            cuda_version_for((int)bytes_number(header, 26, 2), (int)bytes_number(header, 24, 2));
    size_t at = 0;
    while (at < codes->count && compare_codes(codes->items[at], code) < 0)
        at++;
    bool is_known = at < codes->count && compare_codes(codes->items[at], code) == 0;
    if (!is_known && codes->count < MOST_CODES && !is_empty(header, payload, code.kind))
        vec_insert(arena, codes, at, code);
}

static bool read_entries(struct arena *arena, struct bytes entries, gpu_codes *codes)
{
    while (entries.size) {
        struct bytes header = bytes_slice(entries, 0, bytes_number(entries, 4, 4));
        uint64_t size = bytes_number(header, 8, 8);
        if (header.size < ENTRY_HEADER || !bytes_hold(entries, header.size, size))
            return false;
        add_entry(arena, header, bytes_slice(entries, header.size, size), codes);
        entries = bytes_from(entries, header.size + size);
    }
    return true;
}

bool fatbin_scan_more(struct arena *arena, struct fatbin_scan *scan)
{
    const size_t stop = scan->rest.size > STRIDE ? scan->rest.size - STRIDE : 0;
    while (scan->rest.size > stop) {
        size_t window = scan->rest.size - stop + (stop > sizeof magic ? sizeof magic : stop);
        const unsigned char *at = memmem(scan->rest.data, window, magic, sizeof magic);
        scan->rest =
            bytes_from(scan->rest, at ? (size_t)(at - scan->rest.data) : scan->rest.size - stop);
        if (!at)
            break;
        uint64_t size = bytes_number(scan->rest, 8, 8);
        bool fits = bytes_hold(scan->rest, CONTAINER_HEADER, size);
        scan->met_malformed |=
            !fits ||
            !read_entries(arena, bytes_slice(scan->rest, CONTAINER_HEADER, size), &scan->codes);
        scan->rest = bytes_from(scan->rest, fits ? CONTAINER_HEADER + size : sizeof magic);
    }
    return scan->rest.size;
}

bool gpu_code_runs_on(struct gpu_code code, int capability)
{
    if (code.suffix == 'a')
        return code.architecture == capability;
    bool stays_in_family = code.kind == GPU_MACHINE_CODE || code.suffix == 'f';
    return code.architecture <= capability &&
           (!stays_in_family || code.architecture / 10 == capability / 10);
}

const char *gpu_code_name(struct arena *arena, struct gpu_code code)
{
    static const char *const prefixes[] = {"sm", "compute", "lto"};
    return text_format(arena, "%s_%d%.1s", prefixes[code.kind], code.architecture, &code.suffix);
}
