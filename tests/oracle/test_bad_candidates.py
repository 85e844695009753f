"""What lies under the wanted name but is no fitting library: skipped, fatal or accepted."""

import os

import pytest

from support import elf_edit
from support.elf_machines import EVERY, GLIBC, I386, MUSL, X86_64, on, other_class, other_machine
from support.elf_oracle import compare, fails, loads, not_found, observe
from support.elf_site import without_privilege

FIRST = "one/liba.so"


@pytest.fixture
def site(site, machine):
    """Each test puts something at FIRST, ahead of a good copy."""
    site.library("two/liba.so")
    site.program(needs=["liba.so"], runpath="@/one:@/two")
    return site


def poked(offset, data):
    return lambda site: elf_edit.poke(site.library(FIRST), offset, data)


def without(segment):
    return lambda site: elf_edit.drop_segments(site.library(FIRST), segment)


REFUSED_BY_BOTH = {
    "text": lambda site: site.write(FIRST, "/* GNU ld script */\nINPUT(liba.so.1)\n" * 9),
    "empty": lambda site: site.write(FIRST, ""),
    "folder": lambda site: site.place(FIRST).mkdir(),
    "half_a_header": lambda site: os.truncate(site.library(FIRST), 30),
    "header_only": lambda site: os.truncate(site.library(FIRST), 64),
    "relocatable": poked(elf_edit.E_TYPE, b"\1"),
    "no_dynamic_segment": without(elf_edit.PT_DYNAMIC),
}
REFUSED_BY_GLIBC = {
    "magic": poked(1, b"elf"),
    "byte_order": poked(elf_edit.EI_DATA, b"\2"),
    "ident_version": poked(elf_edit.EI_VERSION, b"\2"),
    "os_abi": poked(elf_edit.EI_OSABI, b"\x09"),
    "abi_version": poked(elf_edit.EI_ABIVERSION, b"\1"),
    "padding": poked(elf_edit.EI_PAD, b"\1"),
    "file_version": poked(elf_edit.E_VERSION, b"\2"),
}


@on(*EVERY)
@pytest.mark.parametrize("kind", REFUSED_BY_BOTH)
def test_invalid_file_is_fatal(site, kind):
    REFUSED_BY_BOTH[kind](site)
    fails(site, "unloadable" if site.machine.musl else "invalid", "library-invalid")


@on(X86_64, I386, MUSL)
@pytest.mark.parametrize("kind", REFUSED_BY_GLIBC)
def test_odd_header_is_fatal_except_under_musl(site, kind):
    REFUSED_BY_GLIBC[kind](site)
    if site.machine.musl:
        loads(site, [FIRST])
    else:
        fails(site, "invalid", "library-invalid")


@on(*GLIBC)
def test_gnu_os_abi_is_accepted(site):
    poked(elf_edit.EI_OSABI, b"\3\1")(site)
    loads(site, [FIRST])


@on(X86_64)
def test_no_loadable_segment(site):
    without(elf_edit.PT_LOAD)(site)
    fails(site, "invalid", "library-invalid")


@on(X86_64, MUSL)
def test_half_copied_library_crashes_the_loader(site):
    os.truncate(site.library(FIRST, points_to=["puts"]), 2048)
    fails(site, "crash", "library-invalid")


@on(*EVERY)
def test_pie_program_is_fatal_except_under_musl(site):
    site.program(FIRST)
    if site.machine.musl:
        loads(site, [FIRST])
    else:
        fails(site, "invalid", "library-invalid")


@on(*GLIBC)
def test_fixed_address_program_is_fatal(site):
    site.program(FIRST, pie=False)
    fails(site, "invalid", "library-invalid")


@on(X86_64)
def test_library_that_forbids_dlopen_loads_at_start_up(site):
    site.library(FIRST, flags=["-z", "nodlopen"])
    loads(site, [FIRST])


@on(*GLIBC)
@pytest.mark.parametrize("other", [other_class, other_machine])
def test_other_architecture_is_skipped(site, other):
    site.library(FIRST, machine=other(site.machine))
    loads(site, ["two/liba.so"])
    (site / "two/liba.so").unlink()
    same_class = other is other_machine and site.machine is not I386
    fails(site, "missing" if same_class else "class", "wrong-architecture")


@on(X86_64)
def test_other_machine_is_skipped_whatever_its_os_abi(site):
    elf_edit.poke(site.library(FIRST, machine=other_machine(X86_64)), elf_edit.EI_OSABI, b"\x09")
    loads(site, ["two/liba.so"])


@on(MUSL)
@pytest.mark.parametrize("other", [other_class, other_machine])
def test_musl_does_not_skip_another_architecture(site, other):
    site.library(FIRST, machine=other(MUSL), points_to=["puts"])
    fails(site, "unloadable", "wrong-architecture")


@on(X86_64)
def test_other_class_under_a_needed_path(site):
    site.library(FIRST, machine=I386)
    site.program(needs=[f"@/{FIRST}"], runpath="@/two")
    fails(site, "class", "wrong-architecture")


@on(X86_64, MUSL)
def test_dangling_link_is_skipped(site):
    site.symlink(FIRST, "liba.so.1")
    loads(site, ["two/liba.so"])
    (site / "two/liba.so").unlink()
    not_found(site)


@on(X86_64, MUSL)
def test_file_in_place_of_a_folder_is_skipped(site):
    site.write("one", "not a folder")
    loads(site, ["two/liba.so"])


@on(X86_64, MUSL)
def test_unreadable_file_or_folder_is_skipped(site):
    site.library(FIRST).chmod(0)
    loads(site, ["two/liba.so"], prefix=without_privilege())
    site.library(FIRST).parent.chmod(0)
    try:
        loads(site, ["two/liba.so"], prefix=without_privilege())
    finally:
        (site / "one").chmod(0o700)


@on(X86_64, MUSL)
def test_folder_that_cannot_be_listed_is_still_searched(site):
    site.library(FIRST).parent.chmod(0o100)
    try:
        loads(site, [FIRST], prefix=without_privilege())
    finally:
        (site / "one").chmod(0o700)


@on(X86_64, MUSL)
def test_library_needs_no_execute_permission(site):
    site.library(FIRST).chmod(0o400)
    loads(site, [FIRST], prefix=without_privilege())


@on(*EVERY)
def test_link_loop_ends_the_search_of_that_path(site):
    site.symlink(FIRST, "liba.so")
    real = observe(site)
    assert real.fault == "missing", real
    compare(site, real)


@on(X86_64)
def test_search_goes_on_with_the_next_path_after_a_link_loop(site):
    site.symlink("loop/liba.so", "liba.so")
    site.library("skipped/liba.so")
    loads(site, ["two/liba.so"], env={"LD_LIBRARY_PATH": "@/loop:@/skipped"})


@on(X86_64)
def test_folder_that_is_a_link_loop_is_skipped(site):
    site.symlink("one", "one")
    loads(site, ["two/liba.so"])


@on(X86_64)
def test_relative_entry_that_is_a_file_ends_the_search_of_that_path(site):
    site.write("file", "not a folder")
    site.library("skipped/liba.so")
    loads(site, ["two/liba.so"], env={"LD_LIBRARY_PATH": "file:@/skipped"})


@on(*EVERY)
def test_missing_interpreter(site):
    site.program(interpreter=f"@/gone/{os.path.basename(site.machine.interpreter)}")
    fails(site, "interpreter", "interpreter-not-found")


@on(X86_64)
def test_interpreter_elsewhere(site):
    site.copy("own/ld-linux-x86-64.so.2", X86_64.interpreter)
    site.program(interpreter="@/own/ld-linux-x86-64.so.2")
    loads(site, [])
