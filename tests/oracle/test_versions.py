"""Symbol versions, which glibc checks twice and musl hardly at all."""

from support import elf_edit
from support.elf_machines import EVERY, GLIBC, MUSL, X86_64, on
from support.elf_oracle import compare, fails, loads, observe, undefined

A, B = "lib/liba.so", "lib/libb.so"


def program(site, needs=("liba.so",), **description):
    site.program(needs=needs, rpath="$ORIGIN/lib", **description)


@on(*EVERY)
def test_missing_version_is_fatal_except_under_musl(site):
    program(site, calls=["solve@V2"])
    site.library(A, defines=["solve@V1", "solve@@V2"])
    loads(site, [A])
    site.library(A, defines=["solve@@V1"])
    if site.machine.musl:
        loads(site, [A])
    else:
        fails(site, "version", "version-not-found")


@on(*GLIBC)
def test_newer_c_library_is_needed(site):
    program(site)
    site.library(A, needs=["libc.so.6"], calls=["puts@GLIBC_2.99"])
    fails(site, "version", "version-not-found")


@on(*GLIBC)
def test_version_exists_but_the_symbol_has_another(site):
    program(site, calls=["solve@V2"])
    site.library(A, defines=["solve@@V1"], versions=["V2"])
    undefined(site, lazily=True)


@on(*EVERY)
def test_hidden_version_serves_a_reference_to_it_except_under_musl(site):
    program(site, calls=["solve@V1"])
    site.library(A, defines=["solve@V1"])
    if site.machine.musl:
        undefined(site)
    else:
        loads(site, [A])


@on(*EVERY)
def test_plain_reference_takes_the_default_version(site):
    program(site, calls=["solve"])
    site.library(A, defines=["solve@V2", "solve@@V3"], versions=["V1"])
    loads(site, [A])


@on(*GLIBC)
def test_plain_reference_takes_a_hidden_version_only_if_it_is_the_first(site):
    program(site, calls=["solve"])
    site.library(A, defines=["solve@V1"], versions=["V2"])
    loads(site, [A])
    site.library(A, defines=["solve@V2"], versions=["V1"])
    undefined(site, lazily=True)


@on(X86_64)
def test_versioned_reference_takes_a_plain_definition(site):
    program(site, calls=["solve@V1"])
    site.library(A, defines=["solve"], versions=["V1"])
    loads(site, [A])


@on(*GLIBC)
def test_symbol_may_move_to_another_library(site):
    program(site, calls=["solve@V1"])
    site.library(A, versions=["V1"], needs=["libb.so"])
    site.library(B, defines=["solve@@V1"])
    loads(site, [A, B])


@on(X86_64)
def test_version_may_not_move_to_another_library(site):
    program(site, calls=["solve@V1"])
    site.library(A, versions=["V0"], needs=["libb.so"])
    site.library(B, defines=["solve@@V1"])
    fails(site, "version", "version-not-found")


@on(X86_64)
def test_unversioned_library_interposes(site):
    program(site, needs=["libb.so", "liba.so"], calls=["liba.so:solve@V1"])
    site.library(A, versions=["V1"])
    site.library(B, defines=["solve"])
    loads(site, [B, A])


@on(*GLIBC)
def test_library_that_defines_no_versions_only_draws_a_warning(site):
    program(site, calls=["solve@V1"])
    site.library(A, defines=["solve"], libc=True)
    assert "no version information available" in observe(site).stderr
    loads(site, [A])


@on(*GLIBC)
def test_library_without_any_version_table_trips_an_assertion(site):
    program(site, calls=["solve@V1"])
    site.library(A, defines=["solve"])
    real = observe(site)
    # Later releases may drop the assertion.
    assert real.fault == "unversioned" or site.machine.glibc_version > (2, 36), real
    compare(site, real)


@on(X86_64)
def test_weak_symbol_still_needs_its_version(site):
    program(site)
    site.library(A, needs=["libb.so"], calls=["solve@V2"], weak=["solve"])
    site.library(B, versions=["V1"])
    fails(site, "version", "version-not-found")


@on(*GLIBC)
def test_weak_version_may_be_missing(site):
    program(site)
    site.library(B, versions=["V1"])
    wants = {"needs": ["libb.so"], "points_to": ["solve@V2"]}
    elf_edit.weaken_first_version_need(site.library(A, **wants, weak=["solve"]))
    loads(site, [A, B])
    elf_edit.weaken_first_version_need(site.library(A, **wants))
    undefined(site)


@on(X86_64)
def test_version_is_sought_in_the_library_that_took_the_name(site):
    program(site, needs=["libb.so", "liba.so"], calls=["liba.so:solve@V2"])
    site.library(B, soname="liba.so", defines=["solve@@V2"])
    loads(site, [B])
    site.library(B, soname="liba.so", defines=["solve@@V1"])
    fails(site, "version", "version-not-found")


@on(X86_64)
def test_version_needed_from_a_name_with_a_token_trips_an_assertion(site):
    program(site, needs=["$ORIGIN/lib/liba.so"], calls=["solve@V1"])
    site.library(A, defines=["solve@@V1"])
    real = observe(site)
    assert real.fault == "unversioned" or site.machine.glibc_version > (2, 36), real
    compare(site, real)


@on(X86_64, MUSL)
def test_versioned_copy_relocation(site):
    program(site, copies=["data_table@V1"], pie=False)
    site.library(A, defines=["data_table@@V1"])
    loads(site, [A])
    site.library(A, versions=["V1"])
    undefined(site)


@on(*GLIBC)
def test_old_copy_hides_one_with_the_version(site):
    site.program(needs=["liba.so"], calls=["solve@V2"], runpath="@/new")
    site.library("old/liba.so", defines=["solve@@V1"])
    site.library("new/liba.so", defines=["solve@@V2"])
    loads(site, ["new/liba.so"])
    fails(site, "version", "library-shadowed", env={"LD_LIBRARY_PATH": "@/old"})
