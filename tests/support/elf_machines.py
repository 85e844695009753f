"""The machines and C libraries that ELF fixtures are built for, and how to run their programs."""

import functools
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest


@dataclass(frozen=True)
class Machine:
    name: str
    compiler: str
    binutils: str  # the prefix of `as` and `ld`
    interpreter: str
    libc: str
    call: str  # assembly that calls {0} through the PLT
    read_tls: str  # assembly that needs the offset of the thread-local {0}
    emulator: tuple = ()

    @property
    def musl(self):
        return "musl" in self.interpreter

    @functools.cached_property
    def glibc_version(self):
        found = re.search(rb"release version (\d+)\.(\d+)", Path(self.interpreter).read_bytes())
        return int(found[1]), int(found[2])

    @functools.cached_property
    def start_files(self):
        """The folder that holds crt1.o and its kin."""
        if self.musl:
            return Path(self.libc).parent
        path = subprocess.check_output([self.compiler, "-print-file-name=crt1.o"], text=True)
        return Path(path.strip()).resolve().parent

    @functools.cached_property
    def missing(self):
        """What this host lacks to build and run the machine's programs."""
        tools = [self.compiler, self.binutils + "as", self.binutils + "ld", *self.emulator[:1]]
        absent = [tool for tool in tools if not shutil.which(tool)]
        absent += [path for path in (self.interpreter, self.libc) if not os.path.exists(path)]
        if not absent and not (self.start_files / "crt1.o").exists():
            absent.append(f"crt1.o for {self.name}")
        return absent


X86_64 = Machine(
    name="x86_64",
    compiler="x86_64-linux-gnu-gcc",
    binutils="x86_64-linux-gnu-",
    interpreter="/lib64/ld-linux-x86-64.so.2",
    libc="/lib/x86_64-linux-gnu/libc.so.6",
    call="call {0}@PLT",
    read_tls="movq {0}@gottpoff(%rip), %rax",
)
I386 = Machine(
    name="i386",
    compiler="i686-linux-gnu-gcc",
    binutils="i686-linux-gnu-",
    interpreter="/lib/ld-linux.so.2",
    libc="/lib32/libc.so.6",
    call="call {0}@PLT",
    read_tls="movl {0}@gotntpoff(%ebx), %eax",
)
# The emulated CPUs are the baseline ones, which jobdoctor assumes for a foreign machine.
AARCH64 = Machine(
    name="aarch64",
    compiler="aarch64-linux-gnu-gcc",
    binutils="aarch64-linux-gnu-",
    interpreter="/usr/aarch64-linux-gnu/lib/ld-linux-aarch64.so.1",
    libc="/usr/aarch64-linux-gnu/lib/libc.so.6",
    call="bl {0}",
    read_tls="adrp x0, :gottprel:{0}; ldr x0, [x0, :gottprel_lo12:{0}]",
    emulator=("qemu-aarch64", "-cpu", "cortex-a53"),
)
PPC64LE = Machine(
    name="ppc64le",
    compiler="powerpc64le-linux-gnu-gcc",
    binutils="powerpc64le-linux-gnu-",
    interpreter="/usr/powerpc64le-linux-gnu/lib/ld64.so.2",
    libc="/usr/powerpc64le-linux-gnu/lib/libc.so.6",
    call="bl {0}; nop",
    read_tls="ld 3, {0}@got@tprel(2)",
    emulator=("qemu-ppc64le", "-cpu", "power8"),
)
MUSL = Machine(
    name="musl",
    compiler="musl-gcc",
    binutils=X86_64.binutils,
    interpreter="/lib/ld-musl-x86_64.so.1",
    libc="/lib/x86_64-linux-musl/libc.so",
    call=X86_64.call,
    read_tls=X86_64.read_tls,
)

GLIBC = (X86_64, I386, AARCH64, PPC64LE)
EVERY = (*GLIBC, MUSL)


def on(*machines):
    """Runs a test once for each machine, which its `site` or `root` fixture is made for."""
    return pytest.mark.parametrize("machine", machines, ids=lambda machine: machine.name)


def other_class(machine):
    return X86_64 if machine is I386 else I386


def other_machine(machine):
    """A 64-bit machine that is not this one."""
    return PPC64LE if machine is AARCH64 else AARCH64
