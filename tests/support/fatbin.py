"""Writes containers of GPU code by hand, and programs that hold them, for machines with no nvcc."""

import struct

from support.desk import compile_library, compile_program

# What marks NVIDIA's static runtime, of which this is a stand-in. It asks the driver as that does.
_RUNTIME = r"""
#include <dlfcn.h>
#include <stdio.h>
#include <sys/stat.h>
const char *names[] = {"cudaErrorInsufficientDriver", KNOWN};
void *used = mkfifo;

int cuda_start(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    int version = 0, error = 35;
    if (driver)
        ((int (*)(int *))dlsym(driver, "cuDriverGetVersion"))(&version);
    if (driver && !(error = ((int (*)(int))dlsym(driver, "cuInit"))(0)) && version < MAJOR * 1000)
        error = 35;
    printf(error ? "CUDA error %d.\n" : "done\n", error);
    return error;
}
"""
_NEWEST_CALL = {11: "cuGetProcAddress", 12: "cuLibraryLoadData", 13: "cuMemcpyBatchAsync_v2"}


def entry(name):
    """`name` is as "sm_90a", or "compute_80@9.1" with the version of its PTX."""
    name, _, ptx = name.partition("@")
    kind, number = name.split("_")
    major, minor = map(int, (ptx or "7.0").split("."))
    payload = (b".entry" if kind == "compute" else b".text.").ljust(16)
    flags = {"a": 0x100000, "f": 0x200000}.get(number[-1], 0)
    fields = [1 if kind == "compute" else 2, 64, len(payload), minor, major]
    return struct.pack("<H2xIQ8xHHI8xQ16x", *fields, int(number.rstrip("af")), flags) + payload


def container(*names):
    entries = b"".join(map(entry, names))
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries


def embed(content, section=".nv_fatbin"):
    """C source for a section with these bytes."""
    place = f'__attribute__((used, aligned(8), section("{section}")))'
    return f"{place} static const char in{section[1:]}[] = {{{', '.join(map(str, content))}}};\n"


def _source(kernels, major):
    known = ", ".join(f'"{name}"' for since, name in _NEWEST_CALL.items() if since <= major)
    runtime = _RUNTIME.replace("KNOWN", known).replace("MAJOR", str(major))
    return runtime + (embed(container(*kernels)) if kernels else "")


def cuda_program(path, *kernels, major=13, more=""):
    return compile_program(path, _source(kernels, major) + more + "main() { return cuda_start(); }")


def cuda_library(path, *kernels, major=13, more=""):
    return compile_library(path, _source(kernels, major) + more)
