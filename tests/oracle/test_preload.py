"""LD_PRELOAD, and audit libraries."""

import pytest

from support.elf_build import compile_c
from support.elf_machines import EVERY, MUSL, X86_64, on, other_class
from support.elf_oracle import loads, not_found, observe, undefined


@on(*EVERY)
def test_preload_satisfies_a_need_except_under_musl(site):
    site.library("pre/libother.so", soname="liba.so")
    site.program(needs=["liba.so"])
    env = {"LD_PRELOAD": "@/pre/libother.so"}
    if site.machine.musl:
        not_found(site, env=env)
    else:
        loads(site, ["pre/libother.so"], found_by="LD_PRELOAD", env=env)


@on(X86_64, MUSL)
def test_preload_by_path_without_a_soname_satisfies_no_need(site):
    site.library("pre/liba.so", soname=None)
    site.program(needs=["liba.so"])
    not_found(site, env={"LD_PRELOAD": "@/pre/liba.so"})


@on(*EVERY)
def test_preload_provides_a_symbol(site):
    site.library("lib/liba.so", points_to=["solve"])
    site.library("pre/libp.so", defines=["solve"])
    site.program(needs=["liba.so"], rpath="@/lib")
    undefined(site)
    loads(site, ["pre/libp.so", "lib/liba.so"], env={"LD_PRELOAD": "@/pre/libp.so"})


@on(*EVERY)
def test_needs_of_a_preload_come_after_the_programs(site):
    site.library("lib/libp.so", needs=["libx.so"])
    site.library("lib/liba.so", needs=["liby.so"])
    site.library("lib/libx.so")
    site.library("lib/liby.so")
    site.program(needs=["liba.so"], rpath="@/lib")
    expected = ["lib/libp.so", "lib/liba.so", "lib/libx.so", "lib/liby.so"]
    loads(site, expected, env={"LD_PRELOAD": "libp.so", "LD_LIBRARY_PATH": "@/lib"})


@on(X86_64, MUSL)
@pytest.mark.parametrize("kind", ["rpath", "runpath"])
def test_preload_is_sought_in_the_programs_run_path_except_under_musl(site, kind):
    site.library("lib/libp.so")
    site.program(**{kind: "@/lib"})
    loads(site, [] if site.machine.musl else ["lib/libp.so"], env={"LD_PRELOAD": "libp.so"})


@on(X86_64, MUSL)
def test_preload_inherits_the_programs_rpath_except_under_musl(site):
    site.library("pre/libp.so", needs=["libx.so"])
    site.library("lib/libx.so")
    site.program(rpath="@/lib")
    env = {"LD_PRELOAD": "@/pre/libp.so"}
    if site.machine.musl:
        not_found(site, env=env)
    else:
        loads(site, ["pre/libp.so", "lib/libx.so"], env=env)


@on(X86_64, MUSL)
@pytest.mark.parametrize("value", ["./p.so ./q.so", "./p.so:./q.so", " :./p.so: ./q.so ./p.so:"])
def test_separators_and_repeats(site, value):
    site.library("p.so")
    site.library("q.so")
    site.program()
    assert loads(site, ["p.so", "q.so"], env={"LD_PRELOAD": value}).verdict == "ok"


@on(X86_64)
def test_origin_in_a_preload(site):
    site.library("pre/libp.so")
    site.program()
    loads(site, ["pre/libp.so"], env={"LD_PRELOAD": "$ORIGIN/pre/libp.so"})


@on(X86_64, MUSL)
@pytest.mark.parametrize("name", ["absent.so", "text.so", "class.so"])
def test_preload_that_cannot_load_is_ignored(site, name):
    site.write("text.so", "not a library")
    site.library("class.so", machine=other_class(site.machine))
    site.library("good.so")
    site.program()
    report = loads(site, ["good.so"], env={"LD_PRELOAD": f"@/{name} @/good.so"})
    assert report.only("preload-ignored")["severity"] == "warning"


@on(X86_64, MUSL)
def test_faults_inside_a_preload_are_fatal(site):
    site.program()
    site.library("libp.so", needs=["libgone.so"])
    not_found(site, env={"LD_PRELOAD": "@/libp.so"})
    site.library("libp.so", points_to=["solve"])
    undefined(site, env={"LD_PRELOAD": "@/libp.so"})


@on(X86_64)
@pytest.mark.parametrize("option", ["--audit", "--depaudit"])
def test_programs_own_audit_library_is_not_checked(site, option):
    source = """unsigned la_version(unsigned version) { return version; }
        char *la_objsearch(char *name) { return __builtin_strstr(name, "liba.so") ? 0 : name; }"""
    site.copy("hider.so", compile_c(X86_64, source, "-shared", "-fPIC"))
    site.library("lib/liba.so")
    site.program(needs=["liba.so"], runpath="@/lib")
    assert not loads(site, ["lib/liba.so"]).not_checked
    site.program(needs=["liba.so"], runpath="@/lib", flags=[option, "@/hider.so"])
    assert observe(site).fault == "missing"
    assert "DT_AUDIT" in str(site.libs().not_checked)
