"""$ORIGIN, $LIB and $PLATFORM, and the subfolders that glibc tries for the CPU."""

import json
import subprocess

import pytest

from support.elf_machines import AARCH64, EVERY, GLIBC, I386, MUSL, PPC64LE, X86_64, on
from support.elf_oracle import compare, loads, not_found, observe
from support.elf_root import SYSTEM_FOLDER
from support.product import diagnose

PLATFORMS = ["x86_64", "haswell", "xeon_phi", "i686", "i586", "aarch64", "power8", "power9"]


def loads_one_of(site, files, **how):
    """Where the winner depends on this host's CPU."""
    real = observe(site, **how)
    assert real.fault is None and real.files[0] in [str(site / file) for file in files], real
    return compare(site, real, **how)


@on(*EVERY)
@pytest.mark.parametrize("token", ["$ORIGIN", "${ORIGIN}"])
def test_origin(site, token):
    site.library("lib/liba.so", needs=["libb.so"], runpath=f"{token}/more")
    site.library("lib/more/libb.so")
    site.program("bin/app", needs=["liba.so"], runpath=f"{token}/../lib")
    loads(site, ["lib/liba.so", "lib/more/libb.so"], program="bin/app")


@on(*EVERY)
def test_origin_of_a_program_is_resolved(site):
    site.library("real/liba.so")
    site.library("link/liba.so")
    site.program("real/app", needs=["liba.so"], runpath="$ORIGIN")
    site.symlink("link/app", "../real/app")
    loads(site, ["real/liba.so"], program="link/app")


@on(*EVERY)
def test_origin_of_a_library_is_not_resolved(site):
    site.library("real/liba.so", needs=["libb.so"], runpath="$ORIGIN")
    site.library("real/libb.so")
    site.symlink("link/liba.so", "../real/liba.so")
    site.program(needs=["liba.so"], runpath="@/link")
    not_found(site)
    site.library("link/libb.so")
    loads(site, ["link/liba.so", "link/libb.so"])


@on(X86_64, MUSL)
def test_dot_dot_after_a_linked_folder_is_physical(site):
    site.library("real/lib/liba.so", needs=["libb.so"], runpath="$ORIGIN/../more")
    site.library("real/more/libb.so")
    site.library("more/libb.so")
    site.symlink("lib", "real/lib")
    site.program(needs=["liba.so"], runpath="@/lib")
    loads(site, ["real/lib/liba.so", "real/more/libb.so"])


@on(X86_64, MUSL)
def test_inherited_origin_is_that_of_the_paths_owner(site):
    site.library("lib/liba.so", needs=["libb.so"])
    site.library("lib/more/libb.so")
    site.library("more/libb.so")
    site.program(needs=["liba.so"], rpath="$ORIGIN/lib:$ORIGIN/more")
    loads(site, ["lib/liba.so", "more/libb.so"])


@on(X86_64, MUSL)
@pytest.mark.parametrize("entry, cwd", [("lib", "."), (".", "lib")])
def test_origin_of_a_library_found_by_a_relative_path(site, entry, cwd):
    site.library("lib/liba.so", needs=["libb.so"], runpath="$ORIGIN/more")
    site.library("lib/more/libb.so")
    site.program(needs=["liba.so"])
    loads(site, ["lib/liba.so", "lib/more/libb.so"], env={"LD_LIBRARY_PATH": entry}, cwd=cwd)


@on(*EVERY)
def test_origin_in_a_needed_name_except_under_musl(site):
    site.library("lib/liba.so", needs=["$ORIGIN/more/libb.so"])
    site.library("lib/more/libb.so")
    site.program(needs=["$ORIGIN/lib/liba.so"])
    if site.machine.musl:
        not_found(site)
    else:
        loads(site, ["lib/liba.so", "lib/more/libb.so"], found_by="path")


@on(X86_64)
def test_one_needed_name_with_two_origins(site):
    for name in "ab":
        site.library(f"{name}/lib{name}.so", needs=["$ORIGIN/libx.so"])
        site.library(f"{name}/libx.so")
    site.program(needs=["liba.so", "libb.so"], runpath="@/a:@/b")
    loads(site, ["a/liba.so", "b/libb.so", "a/libx.so", "b/libx.so"])


@on(*EVERY)
def test_origin_in_the_environment_is_the_programs_except_under_musl(site):
    site.library("lib/liba.so", needs=["libb.so"])
    site.library("lib/libb.so")
    site.library("lib/lib/libb.so")
    site.program(needs=["liba.so"])
    env = {"LD_LIBRARY_PATH": "$ORIGIN/lib"}
    if site.machine.musl:
        not_found(site, env=env)
    else:
        loads(site, ["lib/liba.so", "lib/libb.so"], env=env)


@on(X86_64, MUSL)
def test_origin_followed_by_a_letter_is_a_token_only_for_musl(site):
    site.library("binx/liba.so")
    site.library("$ORIGINx/liba.so")
    site.program("bin/app", needs=["liba.so"], runpath="$ORIGINx")
    winner = "binx/liba.so" if site.machine.musl else "$ORIGINx/liba.so"
    loads(site, [winner], program="bin/app")


@on(X86_64, MUSL)
@pytest.mark.parametrize("token", ["$ORIGIN-x", "${ORIGIN}-x"])
def test_origin_followed_by_punctuation(site, token):
    site.library("bin-x/liba.so")
    site.program("bin/app", needs=["liba.so"], runpath=token)
    loads(site, ["bin-x/liba.so"], program="bin/app")


@on(X86_64, MUSL)
def test_unknown_token_is_literal_but_voids_the_whole_path_under_musl(site):
    site.library("$OTHER/liba.so")
    site.library("lib/liba.so")
    site.program(needs=["liba.so"], runpath="@/$OTHER:@/lib")
    if site.machine.musl:
        not_found(site)
    else:
        loads(site, ["$OTHER/liba.so"])


def program_with_path(site, where, folder):
    """Makes the program look for liba.so in `folder`. Returns the environment to run it in."""
    if where == "runpath":
        site.program(needs=["liba.so"], runpath=folder)
    else:
        site.program(needs=[f"{folder}/liba.so" if where == "needed" else "liba.so"])
    return {"LD_LIBRARY_PATH": folder} if where == "environment" else {}


@on(*GLIBC)
@pytest.mark.parametrize("where", ["runpath", "needed", "environment"])
def test_lib_token(site, where):
    for folder in ["lib64", *SYSTEM_FOLDER.values()]:
        site.library(f"{folder}/liba.so")
    env = program_with_path(site, where, "@/$LIB")
    loads(site, [f"{SYSTEM_FOLDER[site.machine.name]}/liba.so"], env=env)


@on(X86_64, I386, AARCH64)
@pytest.mark.parametrize("where", ["runpath", "needed", "environment"])
def test_platform_token(site, where):
    copies = [f"{platform}/liba.so" for platform in PLATFORMS]
    for copy in copies:
        site.library(copy)
    report = loads_one_of(site, copies, env=program_with_path(site, where, "@/${PLATFORM}"))
    if site.machine.emulator:
        assert "CPU" in json.dumps(report.not_checked), report


@on(X86_64)
def test_token_in_a_needed_name_without_a_slash(site):
    copies = [f"lib/lib-{platform}.so" for platform in PLATFORMS]
    for copy in copies:
        site.library(copy)
    site.program(needs=["lib-$PLATFORM.so"], runpath="@/lib")
    loads_one_of(site, copies)


@on(X86_64)
@pytest.mark.parametrize("levels", ["2", "23", "234"])
def test_best_supported_hwcaps_folder_wins(site, levels):
    copies = [f"lib/glibc-hwcaps/x86-64-v{level}/liba.so" for level in levels]
    for copy in [*copies, "lib/liba.so", "lib/tls/liba.so", "lib/glibc-hwcaps/x86-64-v9/liba.so"]:
        site.library(copy)
    site.program(needs=["liba.so"], runpath="@/lib")
    loads_one_of(site, copies)


@on(X86_64)
def test_earlier_folder_beats_later_hwcaps_folder(site):
    site.library("one/liba.so")
    site.library("two/glibc-hwcaps/x86-64-v2/liba.so")
    site.program(needs=["liba.so"], runpath="@/one:@/two")
    loads(site, ["one/liba.so"])


@on(I386, AARCH64, MUSL)
def test_hwcaps_folder_of_another_loader_is_not_searched(site):
    site.library("lib/glibc-hwcaps/x86-64-v2/liba.so")
    site.program(needs=["liba.so"], runpath="@/lib")
    not_found(site)


@on(PPC64LE)
def test_foreign_cpu_is_taken_as_baseline_and_that_is_said(site):
    site.library("lib/glibc-hwcaps/power9/liba.so")
    site.library("lib/liba.so")
    site.program(needs=["liba.so"], runpath="@/lib")
    assert "CPU" in json.dumps(loads(site, ["lib/liba.so"]).not_checked)


@pytest.mark.parametrize(
    "machine, folder",
    [
        *((machine, "tls") for machine in EVERY),
        (X86_64, "x86_64"),
        (X86_64, "tls/x86_64"),
        (I386, "i686"),
        (I386, "tls/i686/sse2"),
        (AARCH64, "tls/aarch64"),
        (PPC64LE, "altivec"),
        (PPC64LE, "tls/altivec/dfp"),
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_legacy_subfolder_before_glibc_2_37(site, folder):
    site.library(f"lib/{folder}/liba.so")
    site.library("lib/liba.so")
    site.program(needs=["liba.so"], runpath="@/lib")
    legacy = not site.machine.musl and site.machine.glibc_version < (2, 37)
    loads(site, [f"lib/{folder}/liba.so" if legacy else "lib/liba.so"])


@on(X86_64)
def test_legacy_subfolders_nest_in_one_order(site):
    site.library("lib/x86_64/tls/liba.so")
    site.program(needs=["liba.so"], runpath="@/lib")
    not_found(site)


@on(X86_64)
@pytest.mark.parametrize("program", ["real/app", "link"])
def test_origin_when_the_loader_is_the_command(site, program):
    """It resolves a link from glibc 2.42 on."""
    site.library("real/liba.so")
    site.program("real/app", needs=["liba.so"], runpath="$ORIGIN")
    site.symlink("link", "real/app")
    command = [site.machine.interpreter, site / program]
    starts = subprocess.run(command, capture_output=True).returncode == 0
    assert diagnose("check", *command).errors == ([] if starts else ["library-not-found"])
