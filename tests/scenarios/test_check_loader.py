"""The loader itself as the command."""

import pytest

from support.cluster import LocalHost
from support.desk import Desk, compile_library, compile_program, require, run
from support.elf_machines import X86_64

LOADER = X86_64.interpreter
MUSL_LOADER = "/lib/ld-musl-x86_64.so.1"
DONE = 'main() { puts("done"); }'


@pytest.fixture
def desk(tmp_path):
    require(LOADER)
    host = LocalHost()
    yield Desk(host, tmp_path)
    host.close()


def test_its_preloads_are_added_to_those_of_the_environment(desk):
    needed = compile_library(desk / "lib/libneeded.so", "work() {}")
    other = compile_library(desk / "lib/libother.so", "other() {}")
    compile_program(desk / "app", DONE, needed)
    line = f"{LOADER} --preload {other} ./app"
    desk.is_healthy(f"env LD_PRELOAD={needed} {line}")
    desk.is_broken(line, "libneeded.so: cannot open", "library-not-found")


def test_it_does_not_search_path(desk):
    desk.fails(f"{LOADER} true", "cannot open shared object file")
    report = desk.check(f"{LOADER} true")
    assert (report.status, report.verdict) == (3, "incomplete")


def test_musl_takes_a_bare_name_as_a_file(desk):
    require("musl-gcc", MUSL_LOADER)
    run("musl-gcc", "-w", "-xc", "-", "-o", desk / "app", input=DONE)
    desk.is_healthy(f"{MUSL_LOADER} app")
    desk.is_broken(f"{MUSL_LOADER} true", "No such file", "program-not-found")
