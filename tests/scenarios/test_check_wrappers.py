"""env, numactl, taskset, time and their kin, before and after the launcher."""

import os
import subprocess

import pytest

from support.mpi import ALL_HOSTS, CANNOT_LOAD, HYDRA, OPENMPI
from support.product import SANITIZED, words

CPU = min(os.sched_getaffinity(0))
WRAPPERS = [
    "env",
    "env -u UNUSED MODE=fast",
    "/usr/bin/env --unset=UNUSED -- MODE=fast",
    f"numactl --physcpubind={CPU}",
    f"numactl -C {CPU} --localalloc",
    f"taskset -c {CPU}",
    f"taskset {1 << CPU:#x}",
    "/usr/bin/time -f %e",
    "/usr/bin/time -v",
    "nice",
    "nice -n 5",
    "nice -5",
    "timeout 60",
    "timeout -k 5 --signal=TERM 1m",
    "stdbuf -oL",
    "stdbuf -o L -e 0",
]
CHAIN = f"env MODE=fast nice -n 1 timeout 60 taskset -c {CPU} /usr/bin/time -p"
LAUNCHES = [f"{OPENMPI} --bind-to none -n 1", f"{HYDRA} -n 1"]


@pytest.fixture
def job(local_job):
    return local_job


def skip_if_unusable(wrapper):
    if wrapper.startswith("stdbuf") and SANITIZED:
        pytest.skip("stdbuf sets LD_PRELOAD, which a sanitized jobdoctor does not accept")
    if wrapper.startswith("numactl") and subprocess.call([*wrapper.split(), "true"]) != 0:
        pytest.skip("NUMA policies cannot be set here")


@pytest.mark.parametrize("wrapper", [*WRAPPERS, CHAIN])
def test_wrapped_command(job, wrapper):
    skip_if_unusable(wrapper)
    line = f"{wrapper} ./app -n 5"
    job.is_healthy(line)

    del job.env["LD_LIBRARY_PATH"]
    job.fails(line, CANNOT_LOAD)
    finding = job.has_error(line, "library-not-found")
    assert job.is_repaired(finding, "verified")[0].arguments == ["-n", "5"]


@pytest.mark.parametrize("wrapper", [CHAIN, f"numactl -C {CPU}", "stdbuf -oL"])
@pytest.mark.parametrize("order", ["{wrapper} {launch}", "{launch} {wrapper}"])
@pytest.mark.parametrize(
    "dropping, forwarding",
    [
        (f"{OPENMPI} --bind-to none -H n1,n2,n3", "-x LD_LIBRARY_PATH"),
        (f"{HYDRA} -genvnone -hosts n1,n2,n3", "-envlist LD_LIBRARY_PATH"),
    ],
    ids=["openmpi", "hydra"],
)
def test_wrapped_job(cluster_job, wrapper, order, dropping, forwarding):
    skip_if_unusable(wrapper)
    job = cluster_job
    line = order.format(wrapper=wrapper, launch=f"{dropping} {forwarding}") + " ./app"
    job.is_healthy(line, ALL_HOSTS)

    line = order.format(wrapper=wrapper, launch=dropping) + " ./app"
    job.fails(line, CANNOT_LOAD)
    finding = job.has_error(line, "library-not-found")
    assert finding["hosts"] == ["n2", "n3"]
    job.is_repaired(finding, "confirmed", ALL_HOSTS)


@pytest.mark.parametrize("launch", ["", *LAUNCHES])
@pytest.mark.parametrize(
    "wrapper", ["env -i", "env -u LD_LIBRARY_PATH", "env LD_LIBRARY_PATH=/nowhere"]
)
def test_env_takes_the_library_path_away(job, launch, wrapper):
    line = f"{launch} {wrapper} ./app"
    job.fails(line, CANNOT_LOAD)
    job.is_repaired(job.has_error(line, "library-not-found"), "confirmed" if launch else "verified")


@pytest.mark.parametrize(
    "line",
    [
        "env LD_LIBRARY_PATH=lib ./app",
        "env -C lib LD_LIBRARY_PATH=. ../app",
        "env -i PATH=. LD_LIBRARY_PATH=lib app",
        *(f"env LD_LIBRARY_PATH=lib {launch} ./app" for launch in LAUNCHES),
        *(f"{launch} env LD_LIBRARY_PATH=lib ./app" for launch in LAUNCHES),
    ],
)
def test_env_supplies_the_library_path(job, line):
    del job.env["LD_LIBRARY_PATH"]
    job.is_healthy(line)


@pytest.mark.parametrize("launch", ["", *LAUNCHES])
def test_wrapper_fails(job, launch):
    line = f"{launch} taskset -c 9999 ./app"
    job.fails(line, "failed to set")
    assert "taskset" in words(job.has_error(line, "wrapper-failed"))


@pytest.mark.parametrize(
    "line",
    [
        "/usr/bin/time -o out ./app",
        "/usr/bin/time -a --output=out ./app",
        "/usr/bin/time -voout ./app",
        f"/usr/bin/time -o out {OPENMPI} -n 1 ./app",
        f"{HYDRA} -n 1 /usr/bin/time --output out ./app",
        f"{OPENMPI} -n 1 --output-filename outputs ./app",
        f"{OPENMPI} -n 1 --report-pid out ./app",
        f"{OPENMPI} -n 1 --xml-file out ./app",
        f"{HYDRA} -n 1 -outfile-pattern out -errfile-pattern errors.%r ./app",
    ],
)
def test_output_files_are_left_alone(job, line):
    earlier = job.write("out", "results of an earlier run")
    files = sorted(job.folder.rglob("*"))
    report = job.check(line)
    assert (report.status, report.findings) == (0, []), str(report)
    assert earlier.read_text() == "results of an earlier run"
    assert sorted(job.folder.rglob("*")) == files


@pytest.mark.parametrize("launch", LAUNCHES)
def test_a_marked_application_is_seen_through_a_site_wrapper(job, launch):
    del job.env["LD_LIBRARY_PATH"]
    job.write("site.sh", f'#!/bin/sh\nexport LD_LIBRARY_PATH={job.lib}\nexec "$@"\n', 0o755)
    job.is_healthy(f"{launch} ./site.sh ./app", 1, "--app", "./app")
    job.is_healthy(f"./site.sh {launch} ./app", 1, "--app", "./app")

    job.write("site.sh", '#!/bin/sh\nexport LD_LIBRARY_PATH=/nowhere\nexec "$@"\n', 0o755)
    job.fails(f"{launch} ./site.sh ./app", CANNOT_LOAD)
    finding = job.has_error(f"{launch} ./site.sh ./app", "library-not-found", "--app", "./app")
    for fix in finding.get("fixes", []):
        if fix.get("command"):
            job.works(fix["command"])


@pytest.mark.parametrize("launch", ["", *LAUNCHES])
def test_an_unmarked_script_is_the_application(job, launch):
    job.write("site.sh", '#!/bin/sh\ntouch ran\nexec "$@"\n', 0o755)
    report = job.check(f"{launch} ./site.sh ./app")
    assert not (job.folder / "ran").exists()
    assert report.status == 0 and report.not_checked, str(report)


@pytest.mark.parametrize(
    "line",
    [
        "env -S './app one' ./app",
        "env --split-string=./app ./app",
        "env --uns UNUSED ./app ./app",
        "nice --adj 5 ./app ./app",
        "timeout --sig TERM 60 ./app ./app",
        "timeout --foreground 60 ./app ./app",
        "taskset -a 1 ./app ./app",
        "sh -c ./app",
        "./env ./app",
    ],
)
def test_odd_spellings_never_start_the_application(job, line):
    (job.folder / "env").symlink_to("app")  # A program of the user's with a wrapper's name.
    assert job.check(line).status in (0, 2)
