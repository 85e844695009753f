// Containers of GPU code.
#include "fuzz.h"

#include "formats/fatbin.h"

void fuzz(struct arena *arena, struct bytes input)
{
    struct fatbin_scan scan = {input};
    while (fatbin_scan_more(arena, &scan))
        continue;
    vec_each (code, scan.codes) {
        touch_text(gpu_code_name(arena, *code));
        gpu_code_runs_on(*code, 90);
    }
}
