// What this processor offers, in the terms that the loader uses to choose between libraries.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct cpu {
    uint16_t machine;     // an ELF machine number
    const char *platform; // as the kernel names it
    int level;            // x86-64-vN, or the POWER generation
    bool is_haswell;      // an Intel processor that glibc files under "haswell"
    bool has_avx512_1;    // likewise, under "avx512_1"
    bool has_atomics;     // Arm's large system extensions
};

const struct cpu *cpu_of_host(void);
