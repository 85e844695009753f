#include "system/cpu.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#if defined(__x86_64__)
// glibc has already asked; each CPUID instruction costs tens of microseconds in a virtual machine.
#include <cpuid.h>
#include <sys/platform/x86.h>
#define HAS(feature) is_active(x86_cpu_##feature)

// As CPU_FEATURE_ACTIVE, which shifts a signed number out of range.
static bool is_active(unsigned index)
{
    return __x86_get_cpuid_feature_leaf(index / 128)->active_array[index % 128 / 32] >> index % 32 &
           1;
}

static void describe(struct cpu *cpu)
{
    bool v2 = HAS(CMPXCHG16B) && HAS(LAHF64_SAHF64) && HAS(POPCNT) && HAS(SSE3) && HAS(SSSE3) &&
              HAS(SSE4_1) && HAS(SSE4_2);
    bool v3 = v2 && HAS(AVX) && HAS(AVX2) && HAS(BMI1) && HAS(BMI2) && HAS(F16C) && HAS(FMA) &&
              HAS(LZCNT) && HAS(MOVBE);
    bool v4 =
        v3 && HAS(AVX512F) && HAS(AVX512BW) && HAS(AVX512CD) && HAS(AVX512DQ) && HAS(AVX512VL);
    unsigned vendor = 0;
    __get_cpuid_max(0, &vendor);
    cpu->machine = EM_X86_64;
    cpu->level = 1 + v2 + v3 + v4;
    cpu->is_haswell = v3 && vendor == signature_INTEL_ebx;
    cpu->has_avx512_1 = v4 && vendor == signature_INTEL_ebx;
}
#elif defined(__aarch64__)
static void describe(struct cpu *cpu)
{
    cpu->machine = EM_AARCH64;
    cpu->has_atomics = getauxval(AT_HWCAP) & HWCAP_ATOMICS;
}
#elif defined(__powerpc64__)
static void describe(struct cpu *cpu)
{
    cpu->machine = EM_PPC64;
    cpu->level = (int)strtol(cpu->platform + strcspn(cpu->platform, "0123456789"), NULL, 10);
}
#else
static void describe(struct cpu *cpu)
{
    cpu->machine = EM_NONE;
}
#endif

const struct cpu *cpu_of_host(void)
{
    static struct cpu cpu;
    if (!cpu.platform) {
        const char *platform = (const char *)getauxval(AT_PLATFORM); // NOLINT(*-no-int-to-ptr)
        cpu.platform = platform ? platform : "";
        describe(&cpu);
    }
    return &cpu;
}
