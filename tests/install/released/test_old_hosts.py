"""The tarball on a host like CentOS 7: its real glibc, and a stand-in for its kernel.

The root holds nothing but that glibc, and MPIs that were built for it. A filter refuses each system
call that came after Linux 3.10.
"""

import errno
import json
import re
import struct
import subprocess

import pytest
from release import builds, conda

from support.installation import CROWDED, assert_all_helpers_served, build_mistake
from support.installation import output_of, report_of
from support.product import REPOSITORY

WORK = REPOSITORY / "build/release"
LAST_OLD_CALL = 313  # finit_module
MPIS = {"openmpi": "openmpi=4.1", "mpich": "mpich=4.1"}


@pytest.fixture(scope="module")
def old_cc():
    return builds.toolchain(WORK) / f"bin/{builds.TRIPLE}-gcc"


@pytest.fixture
def old_host(old_cc, tarball, tmp_path):
    """The words that run a command there."""
    load_number, if_above, give, refuse, allow = 0x20, 0x25, 0x06, 0x50000, 0x7FFF0000
    steps = [(load_number, 0, 0, 0), (if_above, 0, 1, LAST_OLD_CALL)]
    steps += [(give, 0, 0, refuse | errno.ENOSYS), (give, 0, 0, allow)]
    (tmp_path / "filter").write_bytes(b"".join(struct.pack("HBBI", *step) for step in steps))
    sysroot = old_cc.parents[1] / builds.TRIPLE / "sysroot"
    words = ["sh", "-c", 'exec "$@" 9<"$0"', tmp_path / "filter", "bwrap", "--seccomp", "9"]
    words += ["--ro-bind", sysroot / "lib64", "/lib64", "--symlink", "/lib64", "/usr/lib64"]
    words += [
        "--dev",
        "/dev",
        "--bind",
        "/proc",
        "/proc",
        "--bind",
        "/sys",
        "/sys",
        "--dir",
        "/tmp",
    ]
    for path in ("/etc/passwd", "/etc/hosts", WORK, tarball, tmp_path):
        words += ["--bind", path, path]
    login = ["HOME=/tmp", "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1"]
    login += ["PATH=/usr/bin:/bin", "OMPI_MCA_plm=isolated", f"LD_LIBRARY_PATH={tmp_path}/driver"]
    return ["env", "-i", *login, *CROWDED, *words, "--chdir", tmp_path]


def test_the_host_is_old(old_host, old_cc, tmp_path):
    source = """#include <sys/syscall.h>
        int main(void)
        {
            puts(gnu_get_libc_version());
            return syscall(SYS_memfd_create, "", 0) != -1;
        }"""
    flags = ["-w", "-include", "gnu/libc-version.h", "-xc", "-"]
    output_of(old_cc, *flags, "-o", tmp_path / "ask", input=source)
    assert output_of(*old_host, tmp_path / "ask") == f"{conda.OLDEST_GLIBC}\n"


def test_what_each_file_asks_of_the_host(tarball):
    assert "no dynamic section" in output_of("readelf", "-d", tarball / "bin/jobdoctor")
    kernel = re.search(r"ABI: (\d+)\.(\d+)", output_of("readelf", "-n", tarball / "bin/jobdoctor"))
    assert tuple(map(int, kernel.groups())) <= (3, 10)
    helpers = sorted((tarball / "libexec/jobdoctor").iterdir())
    parts = [helper.stem.removeprefix("jobdoctor-") for helper in helpers]
    assert set(parts) >= {"audit", "gpu", "mpich", "openmpi", "shim", "tracer"}
    for helper in helpers:
        said = output_of("readelf", "--dynamic", "--version-info", "--wide", helper)
        assert not re.search("R(UN)?PATH|GLIBC_[A-Z]", said), said
        assert all(int(minor) <= 17 for minor in re.findall(r"GLIBC_2\.(\d+)", said)), said
        for library in re.findall(r"Shared library: \[(.*)\]", said):
            assert re.match(r"(lib(c|m|dl|rt|pthread)|ld-linux.*)\.so", library), said


def test_every_symbol_of_every_helper_is_there(old_host, tarball):
    for helper in (tarball / "libexec/jobdoctor").iterdir():
        asking = ["--setenv", "LD_TRACE_LOADED_OBJECTS", "1", "--setenv", "LD_WARN", "1"]
        asking += ["--setenv", "LD_BIND_NOW", "1", "/lib64/ld-linux-x86-64.so.2", helper]
        said = output_of(*old_host, *asking, stderr=subprocess.STDOUT)
        # A checker binds to the job's own MPI.
        absent = re.findall(r"undefined symbol: (?!P?MPI|ompi_|OMPI_)(\w+)|(not found)", said)
        assert absent == [], said


@pytest.mark.parametrize("mpi", MPIS)
def test_check_and_run(old_host, old_cc, tarball, tmp_path, mpi):
    prefix = conda.environment(WORK / mpi, MPIS[mpi])
    flags = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lmpi"]
    line = [prefix / "bin/mpiexec", "-n", "2", build_mistake(tmp_path / "app", old_cc, *flags)]
    jobdoctor = tarball / "bin/jobdoctor"
    for verb in ("check", "run"):
        healthy = report_of(old_host, jobdoctor, verb, tmp_path, *line)
        assert (healthy.status, healthy.errors) == (0, []), str(healthy)
    assert_all_helpers_served(report_of(old_host, jobdoctor, "run", tmp_path, *line, "wrong"))


def test_the_audit_library_is_loaded_and_stands_aside(old_host, old_cc, tarball, tmp_path):
    output_of(old_cc, "-xc", "-", "-o", tmp_path / "app", input="int main(void) { return 0; }")
    report = report_of(old_host, tarball / "bin/jobdoctor", "run", tmp_path, "./app")
    assert report.status == 0 and "a glibc before 2.35" in report.stdout, str(report)


def test_the_tracer_starts(old_host, old_cc, tarball, tmp_path):
    """The program stands in for the driver, which would call this."""
    source = """#include <dlfcn.h>
        #include <stdlib.h>
        int main(void)
        {
            void *tool = dlopen(getenv("CUDA_INJECTION64_PATH"), RTLD_NOW);
            return !((int (*)(void))dlsym(tool, "InitializeInjection"))();
        }"""
    output_of(old_cc, "-xc", "-", "-ldl", "-o", tmp_path / "app", input=source)
    words = ["--save-facts", tmp_path / "facts", "./app"]
    report = report_of(old_host, tarball / "bin/jobdoctor", "run", tmp_path, *words)
    (rank,) = json.loads((tmp_path / "facts").read_text())["ranks"]
    assert (report.status, len(rank["gpu"]["processes"])) == (0, 1), str(report)


def test_the_probe_measures_a_stand_in_card(old_host, old_cc, tarball, tmp_path):
    driver = tmp_path / "driver/libcuda.so.1"
    driver.parent.mkdir()
    flags = ["-std=gnu2x", "-O2", "-shared", "-fPIC", "-I", REPOSITORY / "agents/gpu"]
    output_of(old_cc, *flags, REPOSITORY / "tests/support/fake_card.c", "-lm", "-o", driver)
    driver.with_name("libnvidia-ml.so.1").symlink_to(driver.name)
    report = report_of(old_host, tarball / "bin/jobdoctor", "gpu", tmp_path)
    assert (report.status, len(report.json["gpu"]["cards"])) == (0, 1), str(report)
