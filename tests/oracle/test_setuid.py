"""Secure mode: the loader distrusts the environment once the effective ids differ from ours."""

import os
import tempfile
from pathlib import Path

import pytest

from support.elf_machines import I386, MUSL, X86_64, on
from support.elf_oracle import loads, not_found
from support.elf_site import Site

NOBODY = 65534


@pytest.fixture
def site(machine):
    # The program's new user has to reach the libraries, and pytest's folders are private.
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        site = Site(folder, machine)
        site.library("lib/liba.so").parent.chmod(0o755)
        yield site


def hand_over(program, user=-1, group=-1, mode=0o755):
    if os.statvfs(program).f_flag & os.ST_NOSUID:
        pytest.skip("needs a temporary folder that honours setuid")
    if "NoNewPrivs:\t1" in Path("/proc/self/status").read_text():
        pytest.skip("setuid is turned off for this process")
    try:
        os.chown(program, user, group)
    except OSError:
        pytest.skip("needs the right to give a file away")
    program.chmod(mode)


def setuid(program):
    hand_over(program, user=NOBODY, mode=0o4755)


@on(X86_64, I386, MUSL)
def test_setuid_ignores_the_library_path(site):
    setuid(site.program(needs=["liba.so"]))
    not_found(site, env={"LD_LIBRARY_PATH": "@/lib"})


@on(X86_64, MUSL)
def test_setgid_ignores_the_library_path(site):
    hand_over(site.program(needs=["liba.so"]), group=NOBODY, mode=0o2755)
    not_found(site, env={"LD_LIBRARY_PATH": "@/lib"})


@on(X86_64)
def test_setgid_without_group_execute_is_no_setgid(site):
    hand_over(site.program(needs=["liba.so"]), group=NOBODY, mode=0o2745)
    loads(site, ["lib/liba.so"], env={"LD_LIBRARY_PATH": "@/lib"})


@on(X86_64, MUSL)
def test_setuid_to_oneself_changes_nothing(site):
    hand_over(site.program(needs=["liba.so"]), group=os.getgid(), mode=0o6755)
    loads(site, ["lib/liba.so"], env={"LD_LIBRARY_PATH": "@/lib"})


@on(X86_64, MUSL)
def test_setuid_ignores_a_preload(site):
    setuid(site.program())
    loads(site, [], env={"LD_PRELOAD": "@/lib/liba.so"})


@on(X86_64)
def test_setuid_preloads_by_name_only_a_setuid_library(site):
    setuid(site.program(runpath="@/lib"))
    loads(site, [], env={"LD_PRELOAD": "liba.so"})
    (site / "lib/liba.so").chmod(0o4755)
    loads(site, ["lib/liba.so"], env={"LD_PRELOAD": "liba.so"})


@on(X86_64, MUSL)
def test_setuid_keeps_an_absolute_run_path(site):
    setuid(site.program(needs=["liba.so"], runpath="@/lib"))
    loads(site, ["lib/liba.so"])


@on(X86_64, MUSL)
def test_setuid_distrusts_the_programs_origin(site):
    setuid(site.program(needs=["liba.so"], runpath="$ORIGIN/lib"))
    not_found(site)


@on(X86_64, MUSL)
def test_setuid_trusts_a_librarys_origin(site):
    site.library("lib/liba.so", needs=["libb.so"], runpath="$ORIGIN/../more")
    site.library("more/libb.so").parent.chmod(0o755)
    setuid(site.program(needs=["liba.so"], runpath="@/lib"))
    loads(site, ["lib/liba.so", "more/libb.so"])
