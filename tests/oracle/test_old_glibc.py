"""What the loader of CentOS 7 does that later ones do not, beside this system's as a twin."""

import dataclasses
import fcntl
import sys
from pathlib import Path

import pytest

from support import elf_edit
from support.elf_machines import X86_64
from support.elf_oracle import compare, loads, not_found, observe, on_large_pages, undefined
from support.elf_root import ldconfig, make_root
from support.elf_site import Site
from support.product import REPOSITORY, jobdoctor, words

sys.path.append(str(REPOSITORY))

from release import commands, conda  # noqa: E402

A, B = "lib/liba.so", "lib/libb.so"


@pytest.fixture(scope="session")
def old_machine():
    folder = REPOSITORY / "build/old-glibc"
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            prefix = conda.environment(folder / "files", f"sysroot_linux-64={conda.OLDEST_GLIBC}")
        except commands.Failure as why:
            pytest.skip(f"needs glibc {conda.OLDEST_GLIBC}: {why}")
    (libc,) = prefix.glob("*/sysroot/lib64/libc.so.6")
    interpreter = libc.with_name("ld-linux-x86-64.so.2")
    return dataclasses.replace(X86_64, name="centos", interpreter=str(interpreter), libc=str(libc))


@pytest.fixture
def old(tmp_path, old_machine):
    return make_root(tmp_path / "old", old_machine)


@pytest.fixture
def new(tmp_path):
    if X86_64.glibc_version < (2, 36):
        pytest.skip("needs glibc 2.36 or later")
    return make_root(tmp_path / "new", X86_64)


def needs_linux(release):
    """Assembly for the note that names the oldest kernel that a file runs on."""
    numbers = release.replace(".", ",")
    head = '.section .note.ABI-tag,"a",@note; .balign 4; .long 4,16,1; .asciz "GNU"'
    return f"{head}; .long 0,{numbers}"


def test_library_for_a_later_kernel_is_passed_over(old, new):
    for root in old, new:
        root.program(needs=["liba.so"], rpath="/lib:/more")
        root.library(A, assembly=needs_linux("99.1.0"))
    loads(new, [A])
    assert "it needs Linux 99.1.0" in words(not_found(old).only("library-not-found"))
    old.library("more/liba.so", assembly=needs_linux("2.6.32"))
    loads(old, ["more/liba.so"])


def test_ld_assume_kernel_replaces_the_kernels_release(old, new):
    for root in old, new:
        root.program()
    loads(new, [], env={"LD_ASSUME_KERNEL": "2.4.1"})
    finding = not_found(old, env={"LD_ASSUME_KERNEL": "2.4.1"}).only("library-not-found")
    assert "LD_ASSUME_KERNEL says 2.4.1" in words(finding)
    loads(old, [], env={"LD_ASSUME_KERNEL": "3.10"})


def test_cache_entry_for_a_later_kernel_gives_way_to_the_next(old):
    old.program(needs=["liba.so"])
    old.library("one/liba.so", assembly=needs_linux("99.1.0"), libc=True)
    old.library("two/liba.so", libc=True)
    old_ldconfig = Path(old.machine.libc).parents[1] / "sbin/ldconfig"
    ldconfig(old, "one", "two", program=old_ldconfig)
    loads(old, ["two/liba.so"])
    (old / "two/liba.so").unlink()
    ldconfig(old, "one", program=old_ldconfig)
    assert "for this host's kernel" in not_found(old).stdout


def test_symbol_may_not_move_to_a_later_library(old, new):
    for root in old, new:
        root.program(needs=["liba.so"], rpath="/lib", calls=["solve@V1"])
        root.library(A, versions=["V1"], needs=["libb.so"])
        root.library(B, defines=["solve@@V1"])
    loads(new, [A, B])
    assert "looks no further" in words(undefined(old, lazily=True).only("symbol-undefined"))
    old.program(needs=["libb.so", "liba.so"], rpath="/lib", calls=["liba.so:solve@V1"])
    loads(old, [B, A])


def test_weak_symbol_with_a_version_must_be_defined(old, new):
    for root in old, new:
        root.program(needs=["liba.so"], rpath="/lib", points_to=["solve@V1"], weak=["solve"])
        root.library(A, versions=["V1"])
    loads(new, [A])
    undefined(old)


def test_pie_program_serves_as_a_library(old, new):
    for root in old, new:
        root.program(needs=["liba.so"], rpath="/lib")
        root.program(A)
    loads(old, [A])
    assert compare(new, observe(new)).errors == ["library-invalid"]


def test_segments_must_also_state_that_they_fit_large_pages(old, new):
    large = ["-z", "max-page-size=65536"]
    for root, statuses in (old, [127, 1]), (new, [0, 0]):
        site = Site(root.top, root.machine)
        site.program(
            needs=["liba.so"], rpath=f"@/lib:{Path(site.machine.libc).parent}", flags=large
        )
        elf_edit.state_alignment(site.library(A, flags=large), 4096)
        assert [done.returncode for done in on_large_pages(site)] == statuses


def test_run_leaves_a_program_on_the_old_glibc_alive(old_machine, tmp_path):
    folder = Path(old_machine.libc).parent
    program = folder.parent / "usr/bin/getconf"
    line = f"{old_machine.interpreter} --library-path {folder} {program} GNU_LIBC_VERSION"
    done = jobdoctor("run", "--", "sh", "-c", line, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, f"glibc {conda.OLDEST_GLIBC}\n"), done.stderr
