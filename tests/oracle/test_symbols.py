"""Binding: which references must resolve, when, and what satisfies them."""

import pytest

from support import elf_edit
from support.elf_machines import AARCH64, EVERY, GLIBC, I386, MUSL, X86_64, on
from support.elf_oracle import fails, loads, undefined

A, B = "lib/liba.so", "lib/libb.so"


def program(site, needs=("liba.so",), **description):
    site.program(needs=needs, rpath="$ORIGIN/lib", **description)


@on(*EVERY)
def test_function_is_bound_lazily_except_under_musl(site):
    program(site, calls=["solve"])
    site.library(A, defines=["solve"])
    loads(site, [A])
    site.library(A, defines=["other"])
    undefined(site, lazily=not site.machine.musl)


@on(*EVERY)
def test_library_that_exports_nothing(site):
    program(site)
    site.library(A, calls=["solve"])
    undefined(site, lazily=not site.machine.musl)


@on(*GLIBC)
def test_z_now_binds_at_start_up(site):
    program(site)
    site.library(A, calls=["solve"], flags=["-z", "now"])
    undefined(site)


@on(X86_64)
def test_z_now_of_the_program_does_not_reach_its_libraries(site):
    program(site, flags=["-z", "now"])
    site.library(A, calls=["solve"])
    undefined(site, lazily=True)


@on(X86_64)
def test_ld_bind_now_binds_at_start_up(site):
    program(site)
    site.library(A, calls=["solve"])
    undefined(site, env={"LD_BIND_NOW": "1"})
    undefined(site, env={"LD_BIND_NOW": ""}, lazily=True)


@on(*EVERY)
@pytest.mark.parametrize("symbol", ["solve", "data_table", "tls_counter"])
def test_address_is_bound_at_start_up(site, symbol):
    program(site, needs=["liba.so", "libb.so"])
    site.library(A, points_to=[symbol])
    site.library(B, defines=[symbol])
    loads(site, [A, B])
    site.library(B)
    undefined(site)


@on(*GLIBC)
def test_function_both_called_and_pointed_to(site):
    program(site)
    site.library(A, calls=["solve"], points_to=["solve"])
    undefined(site)


@on(*EVERY)
def test_weak_reference_may_stay_undefined(site):
    program(site)
    site.library(A, calls=["solve"], points_to=["data_table"], weak=["solve", "data_table"])
    loads(site, [A])


@on(*EVERY)
def test_undefined_symbol_without_a_relocation_is_harmless(site):
    program(site)
    assert b"unused\0" in site.library(A, assembly=".globl unused", flags=["-s"]).read_bytes()
    loads(site, [A])


@on(*EVERY)
def test_copy_relocation_is_not_satisfied_by_the_copy(site):
    program(site, copies=["data_table"], pie=False)
    site.library(A, defines=["data_table"])
    loads(site, [A])
    site.library(A)
    undefined(site)


@on(X86_64, I386, AARCH64)
def test_programs_plt_entry_stands_in_for_an_address_but_not_for_a_call(site):
    program(site, copies=["solve"], pie=False)
    site.library(A, points_to=["solve"])
    undefined(site, lazily=True)


@on(*EVERY)
def test_program_provides_a_symbol(site):
    site.library(A, calls=["callback"])
    program(site, defines=["callback"])
    loads(site, [A])
    program(site, defines=["callback"], flags=["--no-export-dynamic"])
    undefined(site, lazily=not site.machine.musl)


@on(X86_64, MUSL)
def test_underlinked_library_is_served_by_any_other(site):
    program(site, needs=["liba.so", "libmiddle.so"])
    site.library(A, calls=["solve"])
    site.library("lib/libmiddle.so", needs=["libb.so"])
    site.library(B, defines=["solve"])
    loads(site, [A, "lib/libmiddle.so", B])


@on(X86_64, MUSL)
@pytest.mark.parametrize(
    "attribute",
    [".weak data_x", ".protected data_x", ".type data_x,%gnu_unique_object"],
    ids=["weak", "protected", "unique"],
)
def test_kinds_of_definition(site, attribute):
    program(site, points_to=["data_x"])
    site.library(A, defines=["data_x"], assembly=attribute)
    loads(site, [A])


@on(X86_64, MUSL)
def test_hidden_definition_does_not_count(site):
    program(site, points_to=["data_x"])
    site.library(A, defines=["data_x"], assembly=".hidden data_x")
    undefined(site)


@on(X86_64, MUSL)
def test_absolute_zero_is_a_definition_except_under_musl(site):
    program(site, points_to=["data_x"])
    site.library(A, assembly=".globl data_x; data_x = 0")
    if site.machine.musl:
        undefined(site)
    else:
        loads(site, [A])


@on(X86_64, MUSL)
def test_indirect_function_is_a_definition_except_under_musl(site):
    program(site, calls=["solve"])
    site.library(A, assembly=".globl solve; .type solve,%gnu_indirect_function; solve: ret")
    if site.machine.musl:
        undefined(site)
    else:
        loads(site, [A])


@on(*EVERY)
@pytest.mark.parametrize("style", ["sysv", "gnu", "both"])
def test_hash_styles_without_section_headers(site, style):
    flags = [f"--hash-style={style}"]
    names = [f"solve{number}" for number in range(100)]
    program(site, needs=["liba.so", "libb.so"], flags=flags)
    elf_edit.strip_section_headers(site / "app")
    elf_edit.strip_section_headers(site.library(A, points_to=names, flags=flags))
    elf_edit.strip_section_headers(site.library(B, defines=names, flags=flags))
    loads(site, [A, B])
    elf_edit.strip_section_headers(site.library(B, defines=names[:-1], flags=flags))
    undefined(site)


@on(X86_64, MUSL)
def test_names_with_one_hash_are_told_apart(site):
    program(site, points_to=["solve_bA"])
    site.library(A, defines=["solve_ab"])
    undefined(site)


@on(X86_64, MUSL)
def test_old_copy_hides_a_good_one(site):
    program(site, points_to=["solve"])
    site.library("old/liba.so")
    site.library("new/liba.so", defines=["solve"])
    fails(site, "symbol", "library-shadowed", env={"LD_LIBRARY_PATH": "@/old:@/new"})


@on(*GLIBC)
@pytest.mark.parametrize("kind", ["--filter", "--auxiliary"])
def test_filtee_is_loaded_ahead_of_its_filter(site, kind):
    program(site, calls=["solve"])
    site.library(A, flags=[kind, "libb.so"])
    site.library(B, defines=["solve"], needs=["libdeep.so"])
    site.library("lib/libdeep.so")
    loads(site, [B, A, "lib/libdeep.so"])


@on(X86_64)
def test_filtee_that_is_needed_later_moves_up(site):
    program(site, needs=["liba.so", "libmiddle.so", "libb.so"])
    site.library(A, flags=["--filter", "libb.so"])
    site.library("lib/libmiddle.so")
    site.library(B)
    loads(site, [B, A, "lib/libmiddle.so"])


@on(X86_64)
def test_filtee_that_is_loaded_earlier_stays(site):
    program(site, needs=["libb.so", "libmiddle.so", "liba.so"])
    site.library(A, flags=["--filter", "libb.so"])
    site.library("lib/libmiddle.so")
    site.library(B)
    loads(site, [B, "lib/libmiddle.so", A])


@on(X86_64)
def test_needs_of_a_filtee_come_before_those_of_later_libraries(site):
    program(site, needs=["liba.so", "liblater.so"])
    site.library(A, flags=["--filter", "libb.so"])
    site.library(B, needs=["libx.so"])
    site.library("lib/liblater.so", needs=["liby.so"])
    site.library("lib/libx.so")
    site.library("lib/liby.so")
    loads(site, [B, A, "lib/liblater.so", "lib/libx.so", "lib/liby.so"])


@on(X86_64, MUSL)
def test_missing_filtee_is_fatal_except_under_musl(site):
    program(site)
    site.library(A, flags=["--filter", "libb.so"])
    if site.machine.musl:
        loads(site, [A])
    else:
        fails(site, "missing", "library-not-found")


@on(X86_64)
def test_missing_or_invalid_auxiliary_filtee_is_harmless(site):
    program(site)
    site.library(A, flags=["--auxiliary", "libb.so"])
    loads(site, [A])
    site.write(B, "not a library")
    loads(site, [A])
