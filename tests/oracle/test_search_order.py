"""Which folders the loader searches, in which order, and when it does not search at all."""

import os

import pytest

from support.elf_machines import EVERY, GLIBC, I386, MUSL, X86_64, on
from support.elf_oracle import loads, not_found


def two_copies(site):
    site.library("one/liba.so")
    site.library("two/liba.so")


def chain(site, **middle):
    site.library("a/liba.so", needs=["libb.so"], **middle)
    site.library("b/libb.so")


@on(*EVERY)
def test_only_the_c_library(site):
    site.program()
    loads(site, [])


@on(*EVERY)
def test_library_beside_the_program_is_not_searched(site):
    site.library("liba.so")
    site.program(needs=["liba.so"])
    not_found(site)


@on(*EVERY)
def test_rpath_is_inherited(site):
    chain(site)
    site.program(needs=["liba.so"], rpath="@/a:@/b")
    loads(site, ["a/liba.so", "b/libb.so"], found_by="RPATH")


@on(*EVERY)
def test_runpath_is_inherited_only_under_musl(site):
    chain(site)
    site.program(needs=["liba.so"], runpath="@/a:@/b")
    if site.machine.musl:
        loads(site, ["a/liba.so", "b/libb.so"], found_by="RUNPATH")
    else:
        not_found(site)


@on(*EVERY)
def test_rpath_beats_the_environment_except_under_musl(site):
    two_copies(site)
    site.program(needs=["liba.so"], rpath="@/one")
    winner = "two/liba.so" if site.machine.musl else "one/liba.so"
    loads(site, [winner], env={"LD_LIBRARY_PATH": "@/two"})


@on(*EVERY)
def test_runpath_loses_to_the_environment(site):
    two_copies(site)
    site.program(needs=["liba.so"], runpath="@/one")
    loads(site, ["one/liba.so"], found_by="RUNPATH")
    loads(site, ["two/liba.so"], found_by="LD_LIBRARY_PATH", env={"LD_LIBRARY_PATH": "@/two"})


@on(*EVERY)
def test_runpath_turns_off_the_same_objects_rpath(site):
    site.library("one/liba.so")
    site.program(needs=["liba.so"], rpath="@/one", runpath="@/two")
    not_found(site)


@on(*GLIBC)
def test_runpath_turns_off_inherited_rpath(site):
    chain(site, runpath="@/nowhere")
    site.program(needs=["liba.so"], rpath="@/a:@/b")
    not_found(site)


@on(X86_64, MUSL)
def test_rpath_beside_a_runpath_is_not_inherited(site):
    chain(site)
    site.program(needs=["liba.so"], rpath="@/b", runpath="@/a")
    not_found(site)


@on(*EVERY)
def test_rpath_is_inherited_past_an_object_with_runpath(site):
    site.library("a/liba.so", needs=["libb.so"], runpath="@/b")
    site.library("b/libb.so", needs=["libz9.so"])
    site.library("a/libz9.so")
    site.program(needs=["liba.so"], rpath="@/a")
    loads(site, ["a/liba.so", "b/libb.so", "a/libz9.so"])


@on(X86_64, MUSL)
def test_nearest_rpath_comes_first(site):
    chain(site, rpath="@/b")
    site.library("a/libb.so")
    site.program(needs=["liba.so"], rpath="@/a")
    loads(site, ["a/liba.so", "b/libb.so"])


@on(X86_64, MUSL)
def test_rpath_is_inherited_only_from_the_first_object_to_ask(site):
    site.library("lib/liba.so", needs=["libshared.so"])
    site.library("lib/libb.so", needs=["libshared.so"], rpath="@/deep")
    site.library("lib/libshared.so", needs=["libdeep.so"])
    site.library("deep/libdeep.so")
    site.program(needs=["liba.so", "libb.so"], rpath="@/lib")
    not_found(site)
    site.program(needs=["libb.so", "liba.so"], rpath="@/lib")
    loads(site, ["lib/libb.so", "lib/liba.so", "lib/libshared.so", "deep/libdeep.so"])


@on(*EVERY)
def test_loading_is_breadth_first(site):
    site.library("lib/liba.so", needs=["liba1.so"])
    site.library("lib/liba1.so", needs=["libx.so"], rpath="@/deep")
    site.library("lib/libb.so", needs=["libx.so"], rpath="@/shallow")
    site.library("deep/libx.so")
    site.library("shallow/libx.so")
    site.program(needs=["liba.so", "libb.so"], rpath="@/lib")
    loads(site, ["lib/liba.so", "lib/libb.so", "lib/liba1.so", "shallow/libx.so"])


@on(*EVERY)
def test_loaded_name_needs_no_search(site):
    chain(site, runpath="@/nowhere")
    site.program(needs=["liba.so", "libb.so"], runpath="@/a:@/b")
    loads(site, ["a/liba.so", "b/libb.so"])


@on(X86_64, MUSL)
def test_library_found_too_late_does_not_help(site):
    site.library("lib/liba.so", needs=["libx.so"])
    site.library("lib/libb.so", needs=["libx.so"], runpath="@/x")
    site.library("x/libx.so")
    site.program(needs=["liba.so", "libb.so"], runpath="@/lib")
    not_found(site)


@on(*EVERY)
def test_loaded_soname_satisfies_a_need_except_under_musl(site):
    site.library("lib/liba.so", soname="libalias.so")
    site.program(needs=["liba.so", "libalias.so"], rpath="@/lib")
    if site.machine.musl:
        not_found(site)
    else:
        loads(site, ["lib/liba.so"])


@on(X86_64)
def test_programs_own_soname_satisfies_a_need(site):
    site.library("lib/liba.so", needs=["libapp.so"])
    site.program(needs=["liba.so"], rpath="@/lib", soname="libapp.so")
    loads(site, ["lib/liba.so"])


@on(X86_64, MUSL)
def test_soname_may_differ_or_be_absent(site):
    site.library("lib/liba.so", soname="libother.so.7", needs=["libb.so"])
    site.library("lib/libb.so", soname=None, needs=["liba.so"])
    site.program(needs=["liba.so", "libb.so"], rpath="@/lib")
    loads(site, ["lib/liba.so", "lib/libb.so"])


@on(X86_64, MUSL)
def test_two_files_with_one_soname_both_load(site):
    site.library("lib/liba.so", soname="libsame.so")
    site.library("lib/libb.so", soname="libsame.so")
    site.program(needs=["liba.so", "libb.so"], rpath="@/lib")
    loads(site, ["lib/liba.so", "lib/libb.so"])


@on(X86_64, I386, MUSL)
def test_one_file_under_three_names_loads_once(site):
    os.link(site.library("lib/liba.so"), site / "lib/libhard.so")
    site.symlink("lib/libsoft.so", "liba.so")
    site.program(needs=["libsoft.so", "libhard.so", "liba.so"], rpath="@/lib")
    loads(site, ["lib/libsoft.so"])


@on(X86_64, MUSL)
def test_second_name_of_a_file_is_remembered_only_by_glibc(site):
    site.library("lib/liba.so", needs=["libalias.so"], runpath="@/other")
    site.symlink("lib/libalias.so", "liba.so")
    site.library("other/libalias.so")
    site.program(needs=["liba.so", "libalias.so"], runpath="@/lib")
    loads(site, ["lib/liba.so"] + ["other/libalias.so"] * site.machine.musl)


@on(*EVERY)
def test_cycle(site):
    site.library("lib/liba.so", needs=["libb.so", "liba.so"])
    site.library("lib/libb.so", needs=["liba.so"])
    site.program(needs=["liba.so"], rpath="@/lib")
    loads(site, ["lib/liba.so", "lib/libb.so"])


@on(*GLIBC)
def test_interpreter_takes_its_place_when_first_needed(site):
    site.library("lib/liba.so", needs=["libb.so"])
    site.library("lib/libb.so")
    loader = os.path.basename(site.machine.interpreter)
    site.program(needs=[loader, "liba.so"], rpath="@/lib")
    loads(site, ["lib/liba.so", "lib/libb.so"], found_by="interpreter")


@on(*EVERY)
def test_needed_name_with_a_slash_is_not_searched(site):
    site.library("lib/sub/liba.so")
    site.program(needs=["sub/liba.so"], rpath="@/lib")
    not_found(site)
    loads(site, ["lib/sub/liba.so"], found_by="path", cwd="lib")


@on(X86_64, MUSL)
def test_library_loaded_by_path_satisfies_its_name_except_under_musl(site):
    two_copies(site)
    site.program(needs=["@/one/liba.so", "liba.so"], rpath="@/two")
    loads(site, ["one/liba.so"] + ["two/liba.so"] * site.machine.musl)


@on(X86_64, MUSL)
@pytest.mark.parametrize("path", [":@/nowhere", "@/nowhere:", "@/nowhere::@/neither", ":"])
def test_empty_entry_is_the_working_directory_except_under_musl(site, path):
    site.library("work/liba.so")
    site.program(needs=["liba.so"])
    how = {"env": {"LD_LIBRARY_PATH": path}, "cwd": "work"}
    if site.machine.musl:
        not_found(site, **how)
    else:
        loads(site, ["work/liba.so"], **how)


@on(X86_64)
def test_empty_entry_in_a_run_path(site):
    site.library("work/liba.so")
    site.program(needs=["liba.so"], runpath="@/nowhere:")
    loads(site, ["work/liba.so"], cwd="work")


@on(X86_64, MUSL)
def test_wholly_empty_path_is_not_the_working_directory(site):
    site.library("liba.so")
    site.program(needs=["liba.so"], runpath="")
    not_found(site, env={"LD_LIBRARY_PATH": ""})


@on(X86_64, MUSL)
@pytest.mark.parametrize("entry", ["lib", "./lib", "lib/", "@/lib//", "@//lib/.", "lib/../lib"])
def test_entry_is_spelled_as_written(site, entry):
    site.library("lib/liba.so")
    site.program(needs=["liba.so"])
    loads(site, ["lib/liba.so"], env={"LD_LIBRARY_PATH": entry})


@on(X86_64, MUSL)
def test_relative_run_path_starts_at_the_working_directory(site):
    site.library("work/lib/liba.so")
    site.program(needs=["liba.so"], runpath="lib")
    loads(site, ["work/lib/liba.so"], cwd="work")
    not_found(site)


@on(X86_64, MUSL)
@pytest.mark.parametrize("separator", [";", "\n", " "], ids=["semicolon", "newline", "space"])
def test_other_separators_in_the_environment(site, separator):
    site.library("lib/liba.so")
    site.program(needs=["liba.so"])
    env = {"LD_LIBRARY_PATH": f"@/nowhere{separator}@/lib"}
    if separator == ("\n" if site.machine.musl else ";"):
        loads(site, ["lib/liba.so"], env=env)
    else:
        not_found(site, env=env)


@on(X86_64)
def test_semicolon_does_not_separate_a_run_path(site):
    site.library("lib/liba.so")
    site.program(needs=["liba.so"], runpath="@/nowhere;@/lib")
    not_found(site)


@on(X86_64, I386)
def test_nodefaultlib_hides_the_system_folders(site):
    site.library("lib/liba.so", needs=["libm.so.6"], flags=["-z", "nodefaultlib"])
    site.program(needs=["liba.so"], rpath="@/lib")
    not_found(site)


@on(MUSL)
@pytest.mark.parametrize("name", ["libm.so.6", "libpthread.so.0", "librt.x", "libc.musl-x86_64.so"])
def test_musl_is_itself_the_reserved_libraries(site, name):
    site.library(f"lib/{name}")
    site.program(needs=[name], rpath="@/lib")
    loads(site, [])


@on(MUSL)
def test_musl_reserves_only_whole_names(site):
    site.library("lib/libmath.so")
    site.program(needs=["libmath.so"], rpath="@/lib")
    loads(site, ["lib/libmath.so"])
