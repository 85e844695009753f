#include "base/dll_names.h"

#include <stdlib.h>

// Patterns for names without ".dll". The known ones are those in Windows 10's KnownDLLs key.
static const char *const patterns[] = {
    [DLL_API_SET] = "api-ms-* ext-ms-*",
    [DLL_KNOWN] = "advapi32 clbcatq combase comdlg32 coml2 difxapi gdi32 gdiplus imagehlp imm32 "
                  "kernel32 kernelbase msctf msvcrt normaliz nsi ntdll ole32 oleaut32 psapi rpcrt4 "
                  "sechost setupapi shcore shell32 shlwapi user32 wldap32 ws2_32",
    [DLL_WINDOWS] =
        "activeds authz avicap32 avifil32 avrt bcrypt bcryptprimitives bthprops.cpl cabinet "
        "cfgmgr32 comctl32 credui crypt32 cryptbase cryptnet cryptsp cryptui d2d1 d3d[89] "
        "d3d1[012] "
        "d3d10_1 d3dcompiler_47 dbgcore dbgeng dbghelp dcomp ddraw devobj dhcpcsvc dinput dinput8 "
        "dnsapi dsound dwmapi dwrite dxcore dxgi dxva2 esent evr fltlib fontsub fwpuclnt glu32 "
        "hhctrl.ocx hid httpapi icu icuin icuuc iphlpapi ktmw32 logoncli mf mfc42 mfc42u mfplat "
        "mfreadwrite mmdevapi mpr msacm32 mscms mscoree msi msimg32 msvcp60 msvcp_win msvfw32 "
        "mswsock ncrypt netapi32 netutils newdev ntdsapi ntoskrnl.exe odbc32 oleacc oledlg "
        "opengl32 pdh powrprof profapi propsys rasapi32 rstrtmgr samcli secur32 sensapi shfolder "
        "srvcli sspicli tbs tdh ucrtbase uiautomationcore urlmon userenv usp10 uxtheme version "
        "wer wevtapi win32u windowscodecs winhttp wininet winmm winscard winspool.drv wintrust "
        "winusb wkscli wlanapi wsock32 wtsapi32 xinput1_4 xinput9_1_0 xmllite",
    [DLL_VISUAL_C] = "msvc[rpm][7-9][01] msvc[rpm][7-9][01]d msvc[rp]1[0-4]0* vcruntime140* vcomp "
                     "vcomp[19]* vcamp1* concrt140* vccorlib1* mfc[89]0* mfc1[0-4]0* atl[89]0 "
                     "ucrtbased",
    [DLL_DRIVER] = "nvcuda nvml nvapi nvapi64 nvcuvid",
    [DLL_TOOLKIT] = "cudart cudart[36][24]* cublas cublas[36][24]* cublaslt64* cufft "
                    "cufft[36][24]* cufftw[36][24]* curand[36][24]* cusolver64* cusolvermg64* "
                    "cusparse[36][24]* npp*[36][24]_* nvrtc64* nvrtc-builtins64* nvjitlink_* "
                    "nvjpeg64* nvblas64* cupti64*",
    [DLL_CUDNN] = "cudnn*64_*",
};

const char *dll_folded(struct arena *arena, const char *name)
{
    char *folded = text_slice(arena, name, strlen(name));
    for (char *at = folded; *at; at++)
        if (*at >= 'A' && *at <= 'Z')
            *at += 'a' - 'A';
    return folded;
}

static const char *stem_of(struct arena *arena, const char *name)
{
    const char *folded = dll_folded(arena, name);
    return text_ends(folded, ".dll") ? text_slice(arena, folded, strlen(folded) - 4) : folded;
}

enum dll_supplier dll_supplier_of(struct arena *arena, const char *name)
{
    const char *stem = stem_of(arena, name);
    for (enum dll_supplier supplier = DLL_API_SET; supplier < COUNT_OF(patterns); supplier++)
        if (text_matches(stem, patterns[supplier]))
            return supplier;
    return DLL_UNKNOWN;
}

const char *dll_family(struct arena *arena, const char *name)
{
    const char *stem = stem_of(arena, name);
    size_t length = strcspn(stem, "-.0123456789");
    return length ? text_slice(arena, stem, length) : stem;
}

const char *dll_cuda_release(struct arena *arena, const char *name)
{
    const char *mark = strchr(name, '_'), *family = dll_family(arena, name);
    long number = mark ? strtol(mark + 1, NULL, 10) : 0;
    // From CUDA 10.1 on, most libraries are numbered by themselves.
    bool follows_toolkit = text_among(family, "cudart cublas cublaslt nvrtc");
    if (dll_supplier_of(arena, name) != DLL_TOOLKIT || number < 10 ||
        (!follows_toolkit && (number < 20 || number > 100)))
        return NULL;
    if (number >= 110 || number < 20)
        return text_format(arena, "%ld", number < 20 ? number : number / 10);
    return text_format(arena, "%ld.%ld", number / 10, number % 10);
}

const char *dll_package(struct arena *arena, const char *name)
{
    static const struct {
        const char *pattern, *years;
    } editions[] = {{"*140*", "2015-2022"}, {"*120*", "2013"}, {"*110*", "2012"},
                    {"*100*", "2010"},      {"*90*", "2008"},  {"*80* vcomp", "2005"}};
    const char *stem = stem_of(arena, name), *release = dll_cuda_release(arena, name);
    enum dll_supplier supplier = dll_supplier_of(arena, name);
    if (supplier == DLL_TOOLKIT)
        return text_format(arena, "NVIDIA's CUDA Toolkit%s%s", release ? " " : "",
                           release ? release : "");
    if (supplier == DLL_CUDNN || supplier == DLL_DRIVER)
        return supplier == DLL_CUDNN ? "NVIDIA's cuDNN" : "NVIDIA's display driver";
    if (supplier == DLL_VISUAL_C && text_matches(stem, "*d *0d_*"))
        return "Visual Studio (debug runtimes are not redistributed; a release build needs none)";
    for (size_t i = 0; supplier == DLL_VISUAL_C && i < COUNT_OF(editions); i++)
        if (text_matches(stem, editions[i].pattern))
            return text_format(arena, "Microsoft's Visual C++ %s Redistributable",
                               editions[i].years);
    if (text_equal(stem, "libiomp5md"))
        return "Intel's OpenMP runtime";
    return text_equal(stem, "msmpi") ? "Microsoft MPI" : NULL;
}
