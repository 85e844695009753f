"""Hosts compared by content, and graded by harm."""

import os
import re
import subprocess

import pytest

from support.cluster import PRIVATE
from support.fake_driver import H100, V100, build_driver
from support.mpi import ALL_HOSTS, HYDRA, OPENMPI
from support.product import words
from support.witness import build_library, copy_to, has_finding, seen, use_witness

LAUNCH = f"{HYDRA} -hosts n1,n2,n3"


@pytest.fixture
def job(cluster_job):
    return cluster_job


def solver(job, version, *flags):
    source = f"int solver_version(int *version) {{ return *version = {version}; }}"
    return build_library(job.folder / f"v{version}/libsolver.so.1", source, *flags)


@pytest.mark.parametrize("odd, flag", [("n3", "--build-id"), ("n1", "--build-id=none")])
def test_another_library_at_the_same_path(job, odd, flag):
    use_witness(job)
    job.env["LD_LIBRARY_PATH"] = PRIVATE
    copy_to(job, ALL_HOSTS, solver(job, 1, f"-Wl,{flag}"))
    job.is_healthy(f"{LAUNCH} ./app", ALL_HOSTS)

    copy_to(job, [odd], solver(job, 2, f"-Wl,{flag}"))
    assert sorted(seen(job.works(f"{LAUNCH} ./app", ALL_HOSTS), "version")) == ["1", "1", "2"]
    finding = has_finding(job, f"{LAUNCH} ./app", "hosts-differ", "warning")
    assert finding["hosts"] == [odd] and "libsolver.so.1" in finding["summary"]


def test_another_program_at_the_same_path(job):
    copy_to(job, ALL_HOSTS, job.folder / "app")
    use_witness(job)
    job.env["LD_LIBRARY_PATH"] = job.lib
    line = f"{LAUNCH} {copy_to(job, ['n2'], job.folder / 'app')}"
    assert [bool(rank.arguments) for rank in job.works(line, ALL_HOSTS)] == [False, True, False]
    assert has_finding(job, line, "hosts-differ", "warning")["hosts"] == ["n2"]


def test_other_hosts_silently_load_another_copy(job):
    use_witness(job)
    job.env["LD_LIBRARY_PATH"] = solver(job, 2).parent
    line = f"{OPENMPI} -H n1,n2,n3 ./app"
    assert seen(job.works(line, ALL_HOSTS), "version") == ["2", "0", "0"]
    finding = has_finding(job, line, "hosts-differ", "warning")
    assert finding["hosts"] == ["n2", "n3"]
    assert seen(job.is_repaired(finding, "confirmed", ALL_HOSTS), "version") == ["2"] * 3


def test_other_hosts_silently_run_another_program(job):
    use_witness(job)
    (job.folder / "app").rename(job.lib / "true")
    job.env["PATH"] = f"{job.lib}:{job.place.login['PATH']}"
    line = f"{OPENMPI} -H n1,n2,n3 true"
    job.fails(f"{line} && echo finished", "finished")
    assert [rank.host for rank in job.ranks()] == ["n1"]
    job.is_repaired(has_finding(job, line, "hosts-differ", "warning"), "confirmed", ALL_HOSTS)


def test_segments_may_differ(job):
    (job.folder / "app").rename(job.folder / "other")
    use_witness(job)
    variable = f"LD_LIBRARY_PATH={solver(job, 2).parent}"
    line = f"{OPENMPI} -H n1,n2 -n 2 ./app : -H n3 -n 1 -x {variable} ./other"
    job.is_healthy(line, ALL_HOSTS)


def test_input_in_the_working_directory(job):
    use_witness(job)
    line = f"{LAUNCH} -wdir {PRIVATE} {job.folder}/app mesh"
    copy_to(job, ["n1"], job.write("mesh", "new"))
    assert has_finding(job, line, "hosts-differ", "note")["hosts"] == ["n1"]
    copy_to(job, ALL_HOSTS, job.folder / "mesh")
    job.is_healthy(line, ALL_HOSTS)

    copy_to(job, ["n2"], job.write("mesh", "old"))
    assert seen(job.works(line, ALL_HOSTS), "input") == ["new", "old", "new"]
    assert has_finding(job, line, "hosts-differ", "warning")["hosts"] == ["n2"]


def test_setting_reaches_only_the_launching_host(job):
    use_witness(job, None, "-fopenmp")
    threads = str(os.cpu_count() + 1)
    job.env["OMP_NUM_THREADS"] = threads
    line = f"{OPENMPI} -H n1,n2,n3 ./app"
    assert seen(job.works(line, ALL_HOSTS), "threads").count(threads) == 1
    finding = has_finding(job, line, "hosts-differ", "warning")
    assert finding["hosts"] == ["n2", "n3"]
    assert seen(job.is_repaired(finding, "confirmed", ALL_HOSTS), "threads") == [threads] * 3


def test_setting_that_the_program_ignores(job):
    use_witness(job)
    job.env["OMP_NUM_THREADS"] = "7"
    job.is_healthy(f"{OPENMPI} -H n1,n2,n3 ./app", ALL_HOSTS)


def test_patched_c_library_is_a_note(job):
    loaded = subprocess.check_output(["ldd", job.folder / "app"], text=True)
    libc = os.path.realpath(re.search(r"libc\.so\.6 => (\S+)", loaded)[1])
    notes = subprocess.check_output(["readelf", "-n", libc], text=True)
    build = bytes.fromhex(re.search(r"Build ID: (\w+)", notes)[1])
    patched = job.write("libc.so.6", "", 0o755)
    with open(libc, "rb") as original:
        patched.write_bytes(original.read().replace(build, build[::-1]))
    job.place.on("n3", "mount", "--bind", patched, libc)
    try:
        job.works(f"{LAUNCH} ./app", ALL_HOSTS)
        finding = has_finding(job, f"{LAUNCH} ./app", "hosts-differ", "note")
    finally:
        job.place.on("n3", "umount", "--lazy", libc)
    assert finding["hosts"] == ["n3"] and "libc.so.6" in finding["summary"]


def test_other_driver_and_cards_are_a_note(job):
    usual = build_driver(job.folder / "a/driver", cards=(H100, H100))
    odd = build_driver(job.folder / "b/driver", release="575.51.03", cards=(V100,))
    use_witness(job, None, "-DWITH_CUDA", str(usual / "libcuda.so.1"))
    job.env["LD_LIBRARY_PATH"] = copy_to(job, ALL_HOSTS, usual)
    job.is_healthy(f"{LAUNCH} ./app", ALL_HOSTS)

    copy_to(job, ["n2"], odd)
    finding = has_finding(job, f"{LAUNCH} ./app", "hosts-differ", "note")
    assert finding["hosts"] == ["n2"]
    assert "575.51.03" in words(finding) and "V100" in words(finding)
