"""Builds small programs and libraries from a description, with `as` and `ld` alone.

Each file is linked against throwaway stand-ins for the libraries that it needs, so it can need
anything, whatever exists at run time. Results are cached for the life of the process.

A symbol is written `name`, `name@VERSION` or, in a definition, `name@@DEFAULT_VERSION`. A reference
may start with `library:` to say where its version comes from; otherwise that is the first needed
library. Names that start with `data_` are variables, with `tls_` thread-local; others, functions.
"""

import atexit
import functools
import itertools
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from support import elf_edit

# Every program prints the loader's own list of what it loaded.
_MAIN = """
#define _GNU_SOURCE
#include <link.h>
#include <stdio.h>

static int print_name(struct dl_phdr_info *object, size_t size, void *unused)
{
    puts(object->dlpi_name);
    return 0;
}

int main(void)
{
    return dl_iterate_phdr(print_name, NULL);
}
"""

_serial = itertools.count()


@dataclass(frozen=True)
class Elf:
    program: bool = False
    soname: str | None = None
    needs: tuple = ()
    rpath: str | None = None
    runpath: str | None = None
    defines: tuple = ()
    versions: tuple = ()  # defined even if no symbol has them
    calls: tuple = ()  # through the PLT, so bound lazily; the calls never run
    points_to: tuple = ()  # from writable data, so bound at start-up
    copies: tuple = ()  # from read-only data: a copy relocation, in a program that is not PIE
    weak: tuple = ()  # the names, among those referred to, that may stay undefined
    assembly: str = ""
    flags: tuple = ()  # for ld
    pie: bool = True
    libc: bool = False  # a library that calls into the C library, and so has a version table
    interpreter: str | None = None


@functools.cache
def _workshop():
    folder = tempfile.mkdtemp(prefix="elf-fixtures-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def require(machine):
    if machine.missing:
        pytest.skip(f"needs {', '.join(machine.missing)}")


def _make(command, source=None):
    output = _workshop() / str(next(_serial))
    argv = [str(word) for word in (*command, "-o", output)]
    done = subprocess.run(argv, input=source, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, f"{argv}\n{done.stderr}"
    return output


@functools.cache
def compile_c(machine, source, *flags):
    """For the few fixtures that run code of their own. Returns a path, as build does."""
    require(machine)
    return _make([machine.compiler, "-O1", *flags, "-xc", "-"], source)


@functools.cache
def _assemble(machine, source):
    return _make([machine.binutils + "as", "--noexecstack"], source)


@functools.cache
def _version_script(versions):
    script = _workshop() / str(next(_serial))
    script.write_text("".join(f"{version} {{ }};\n" for version in versions))
    return script


def _bare(reference):
    return reference.rpartition(":")[2].partition("@")[0]


def _definition(symbol):
    section, kind = ".text", "function"
    if symbol.startswith("data_"):
        section, kind = ".data", "object"
    elif symbol.startswith("tls_"):
        section, kind = '.section .tdata,"awT"', "tls_object"
    label = f'"{symbol}"'
    return f"{section}; .globl {label}; .type {label},%{kind}; .size {label},8\n{label}: .quad 0"


def _source(machine, elf):
    lines = [".abiversion 2"] if machine.name == "ppc64le" else []
    lines += [_definition(symbol) for symbol in elf.defines]
    lines += [f".weak {name}" for name in elf.weak]
    calls = [*map(_bare, elf.calls), *(["puts"] if elf.libc else [])]
    lines += [".text; " + machine.call.format(name) for name in calls]
    for name in map(_bare, elf.points_to):
        tls = name.startswith("tls_")
        lines.append(".text; " + machine.read_tls.format(name) if tls else f".data; .dc.a {name}")
    lines += [f".section .rodata; .dc.a {_bare(symbol)}" for symbol in elf.copies]
    return "\n".join([*lines, elf.assembly, ""])


def _stand_ins(machine, elf):
    provided = {name: [] for name in elf.needs}
    for reference in (*elf.calls, *elf.points_to, *elf.copies):
        library, _, symbol = reference.rpartition(":")
        # A library may leave a symbol undefined at link time, unless it wants a version of it.
        if elf.program or "@" in symbol:
            provided[library or elf.needs[0]].append(symbol.replace("@", "@@"))
    return [
        build(machine, Elf(soname=name, defines=tuple(symbols)))
        for name, symbols in provided.items()
    ]


def _run_path_flags(elf):
    if elf.runpath is not None:
        # ld writes only one kind of run path, so the other travels as DT_AUDIT and is retagged.
        disguised = [] if elf.rpath is None else ["--audit", elf.rpath]
        return ["--enable-new-dtags", "-rpath", elf.runpath, *disguised]
    return [] if elf.rpath is None else ["--disable-new-dtags", "-rpath", elf.rpath]


def _program_arguments(machine, elf):
    start = machine.start_files
    return [
        "-pie" if elf.pie else "-no-pie",
        f"--dynamic-linker={elf.interpreter or machine.interpreter}",
        "--export-dynamic",
        "--allow-shlib-undefined",
        start / ("Scrt1.o" if elf.pie else "crt1.o"),
        start / "crti.o",
        compile_c(machine, _MAIN, "-fPIE", "-c"),
        start / "crtn.o",
    ]


@functools.cache
def build(machine, elf):
    """Returns the path of the built file, which callers copy and never change."""
    require(machine)
    # Small pages keep the files small: some linkers pad to 64 KiB.
    command = [machine.binutils + "ld", "-z", "lazy", "-z", "max-page-size=4096"]
    command += _program_arguments(machine, elf) if elf.program else ["-shared"]
    command += [_assemble(machine, _source(machine, elf)), *_stand_ins(machine, elf)]
    if elf.program or elf.libc:
        # Under musl this is needed as plain "libc.so", which has no soname.
        command += ["-L", Path(machine.libc).parent, f"-l:{Path(machine.libc).name}"]
    if elf.soname is not None:
        command += ["-soname", elf.soname]
    versions = {symbol.rpartition("@")[2] for symbol in elf.defines if "@" in symbol}
    if versions := tuple(sorted(versions.union(elf.versions))):
        command += ["--version-script", _version_script(versions)]
    output = _make([*command, *_run_path_flags(elf), *elf.flags])
    if elf.rpath is not None and elf.runpath is not None:
        elf_edit.retag(output, elf_edit.DT_AUDIT, elf_edit.DT_RPATH)
    return output
