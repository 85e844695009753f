#include "formats/elf_sections.h"
#include "loader/cuda.h"

static bool has_machine_code(gpu_codes codes, int capability)
{
    vec_each (code, codes)
        if (code->kind == GPU_MACHINE_CODE && gpu_code_runs_on(*code, capability))
            return true;
    return false;
}

static void scan_region(struct arena *arena, const struct image *image, struct bytes region,
                        int capability, struct fatbin_scan *scan)
{
    scan->rest = region;
    while (!has_machine_code(scan->codes, capability) && fatbin_scan_more(arena, scan))
        files_release_pages(&image->info, image->content);
}

gpu_codes cuda_read_kernels(struct process *process, const struct loaded *object, int capability)
{
    const struct image *image = object->image;
    struct fatbin_scan scan = {0};
    struct bytes section = elf_section_named(image->content, ".nv_fatbin");
    if (!section.size)
        return scan.codes;
    scan_region(process->arena, image, section, capability, &scan);
    // Elsewhere, bytes that merely look like a container are no fault.
    bool is_malformed = scan.met_malformed;
    // cuFFT keeps nearly all its containers outside the section.
    if (capability || section.size < image->content.size / 100)
        scan_region(process->arena, image, image->content, capability, &scan);
    if (!is_malformed || has_machine_code(scan.codes, capability))
        return scan.codes;
    gaps_add(process->arena, &process->gaps,
             text_format(process->arena, "the kernels in %s", object->path),
             "its fatbin is malformed");
    return (gpu_codes){0};
}

strings cuda_name_kernels(struct arena *arena, gpu_codes codes)
{
    strings names = {0};
    vec_each (code, codes)
        strings_add_new(arena, &names, gpu_code_name(arena, *code));
    return names;
}
