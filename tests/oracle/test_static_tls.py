"""The room that dlopen has for variables of the initial-exec model."""

import os
import subprocess

import pytest

from support.elf_build import compile_c
from support.elf_machines import EVERY, GLIBC, X86_64, on

HOST = """
#include <dlfcn.h>
#include <stdio.h>
int main(int count, char **words) { return !dlopen(words[1], RTLD_NOW) && puts(dlerror()) >= 0; }
"""


def library(site, name, size, *flags, model="initial-exec", linkage="static"):
    source = f"{linkage} __thread char block[{size}]; char *use(void) {{ return block; }}"
    flags = ("-shared", "-fPIC", f"-ftls-model={model}", "-Wl,--no-as-needed", *flags)
    return site.copy(name, compile_c(site.machine, source, *flags))


def opens(site, **env):
    """Whether plug.so really opens, which jobdoctor must agree with."""
    machine = site.machine
    paths = f"--dynamic-linker={machine.interpreter},-rpath,{os.path.dirname(machine.libc)}"
    host = site.copy("host", compile_c(machine, HOST, f"-Wl,{paths}"))
    command = [*machine.emulator, host, site / "plug.so"]
    real = subprocess.run(command, env={**os.environ, **env}, capture_output=True, text=True)
    report = site.libs("--loaded-by", host, site / "plug.so", env=env)
    if real.returncode:
        assert "static TLS" in real.stdout, real
        assert report.errors == ["library-invalid"] and "static TLS" in report.stdout, report
    else:
        assert report.verdict == "ok", report
    return not real.returncode


@on(*GLIBC)
@pytest.mark.parametrize("linkage", ["static", ""])
def test_initial_exec_variables_must_fit(site, linkage):
    library(site, "plug.so", 1600, linkage=linkage)
    assert opens(site)
    library(site, "plug.so", 1800, linkage=linkage)
    assert not opens(site)


@on(*EVERY)
def test_other_variables_may_be_of_any_size(site):
    library(site, "plug.so", 90000, model="global-dynamic")
    assert opens(site)


@on(X86_64)
def test_libraries_of_one_dlopen_share_the_room(site):
    needed = library(site, "needed.so", 1000)
    library(site, "plug.so", 1000, str(needed))
    assert not opens(site)
    assert opens(site, LD_PRELOAD=str(needed))


@on(X86_64)
def test_variable_that_is_bound_elsewhere_takes_no_room(site):
    library(site, "plug.so", 9000, linkage="")
    assert opens(site, LD_PRELOAD=str(library(site, "first.so", 9000, linkage="")))


@on(X86_64)
@pytest.mark.parametrize(
    "settings, fits",
    [
        ("optional_static_tls=0x1000", True),
        ("optional_static_tls=4096:glibc.rtld.optional_static_tls=600", False),
        ("nns=16", True),
        ("nns=8", False),
    ],
)
def test_tunables_make_room(site, settings, fits):
    library(site, "plug.so", 5000)
    assert opens(site, GLIBC_TUNABLES=f"glibc.rtld.{settings}") == fits
