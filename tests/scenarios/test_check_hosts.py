"""Hosts that lack the program or the folder, and hosts that do not answer."""

import os
import re
import shutil
import signal
import subprocess

import pytest

from support.cluster import HOME, PATIENCE, PRIVATE, children, wait_until
from support.mpi import ALL_HOSTS, HYDRA, OPENMPI
from support.product import JOBDOCTOR, Report, words

FORWARDING = {
    "openmpi": f"{OPENMPI} -x LD_LIBRARY_PATH -H n1,n2,n3",
    "hydra": f"{HYDRA} -hosts n1,n2,n3",
}
DROPPING = {"openmpi": f"{OPENMPI} -H n1,n2,n3", "hydra": f"{HYDRA} -genvnone -hosts n1,n2,n3"}
NO_PROGRAM = "unable to (find|launch)|execvp error"
NO_FOLDER = "assert|chdir|wdir"

# Ample for the healthy hosts of a busy machine, and short enough to wait out.
TIMEOUT = 6

both = pytest.mark.parametrize("mpi", FORWARDING)


@pytest.fixture
def job(cluster_job):
    return cluster_job


def copy_to(job, hosts, file):
    for host in hosts:
        job.place.on(host, "cp", file, PRIVATE)
    return PRIVATE / file.name


def make_folder_on(job, hosts):
    for host in hosts:
        job.place.on(host, "mkdir", PRIVATE / "work")
    return PRIVATE / "work"


def a_login_hangs(job):
    return "sleep infinity" in job.place.processes().values()


@both
def test_program_missing_on_one_host(job, mpi):
    line = f"{FORWARDING[mpi]} {copy_to(job, ['n1', 'n3'], job.folder / 'app')}"
    job.fails(line, NO_PROGRAM)
    assert job.has_error(line, "program-not-found")["hosts"] == ["n2"]


@both
def test_program_on_every_host(job, mpi):
    job.is_healthy(f"{FORWARDING[mpi]} {copy_to(job, ALL_HOSTS, job.folder / 'app')}", ALL_HOSTS)


def put_on_path(job):
    (job.folder / "bin").mkdir()
    shutil.copy(job.folder / "app", job.folder / "bin/solve")
    job.env["PATH"] = f"{job.folder}/bin:{job.place.login['PATH']}"


def test_path_is_not_forwarded(job):
    put_on_path(job)
    line = f"{FORWARDING['openmpi']} solve"
    job.fails(line, NO_PROGRAM)
    finding = job.has_error(line, "program-not-found")
    assert finding["hosts"] == ["n2", "n3"]
    job.is_repaired(finding, "confirmed", ALL_HOSTS)


@pytest.mark.parametrize(
    "line",
    [
        f"{FORWARDING['openmpi']} -x PATH solve",
        f"{FORWARDING['openmpi']} --path {{folder}}/bin solve",
        # Unlike a shell, Open MPI also looks in the working directory.
        f"{FORWARDING['openmpi']} app",
        f"{FORWARDING['hydra']} solve",
    ],
)
def test_program_found_by_the_launchers_search(job, line):
    put_on_path(job)
    job.is_healthy(line.format(folder=job.folder), ALL_HOSTS)


@pytest.mark.parametrize(
    "mpi, message", [("openmpi", "working directory|Node: n3"), ("hydra", NO_FOLDER)]
)
def test_named_workdir_missing_on_one_host(job, mpi, message):
    line = f"{FORWARDING[mpi]} -wdir {make_folder_on(job, ['n1', 'n2'])} {job.folder}/app"
    job.fails(line, message)
    assert job.has_error(line, "workdir-missing")["hosts"] == ["n3"]


@both
def test_workdir_on_every_host(job, mpi):
    line = f"{FORWARDING[mpi]} -wdir {make_folder_on(job, ALL_HOSTS)} {job.folder}/app"
    job.is_healthy(line, ALL_HOSTS)


def test_open_mpi_falls_back_to_the_home_folder(job):
    line = f"{FORWARDING['openmpi']} {job.folder}/app"
    job.folder = make_folder_on(job, ["n1"])
    folders = [rank.folder for rank in job.works(line, ALL_HOSTS)]
    assert folders == [str(job.folder), str(HOME), str(HOME)]

    report = job.check(line)
    assert (report.status, report.verdict, report.codes) == (0, "warning", ["workdir-missing"])
    assert report.only("workdir-missing")["hosts"] == ["n2", "n3"]
    assert job.check(line, "--strict").status == 1


@pytest.mark.parametrize("mpi, message", [("openmpi", NO_PROGRAM), ("hydra", NO_FOLDER)])
def test_current_folder_missing_is_the_one_cause(job, mpi, message):
    folder = make_folder_on(job, ["n1"])
    job.place.on("n1", "cp", job.folder / "app", folder)
    job.folder = folder
    job.fails(f"{FORWARDING[mpi]} ./app", message)
    assert job.has_error(f"{FORWARDING[mpi]} ./app", "workdir-missing")["hosts"] == ["n2", "n3"]


@both
def test_no_all_clear_for_hosts_that_lack_jobdoctor(job, mpi):
    private_copy = copy_to(job, ["n1"], JOBDOCTOR)
    command = [private_copy, "check", "--format", "json", "--timeout", str(TIMEOUT), "--"]
    with job.untouched():
        done = subprocess.run(
            [*job.prefix(), *command, *DROPPING[mpi].split(), "./app"],
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
    report = Report(done)
    assert report.status in (1, 3), str(report)
    assert "program-not-found" not in report.codes, "./app is there; only jobdoctor is not"


def check_in_time(job, line):
    # The slack is for a busy machine; a wait that --timeout does not bound runs past it.
    return job.check(line, "--timeout", str(TIMEOUT), timeout=TIMEOUT + 10)


@both
def test_hanging_host_is_named_and_the_others_are_reported(job, mpi):
    job.place.set_host("n3", "hang")
    line = f"{DROPPING[mpi]} ./app"
    with job.running(line) as (process, _):
        assert wait_until(lambda: a_login_hangs(job))
        assert not wait_until(lambda: process.poll() is not None, seconds=0.5)

    report = check_in_time(job, line)
    assert (report.status, sorted(report.codes)) == (1, ["host-silent", "library-not-found"])
    assert report.only("host-silent")["hosts"] == ["n3"]
    assert report.only("library-not-found")["hosts"] == ["n2"]


@pytest.mark.parametrize(
    "line",
    [
        f"{OPENMPI} -x LD_LIBRARY_PATH --hostfile hosts -n 3 --map-by node ./app",
        f"{HYDRA} -f hosts ./app",
    ],
)
def test_refusing_host_is_named(job, line):
    newline = "\r\n" if line.startswith(HYDRA) else "\n"  # Open MPI rejects CRLF.
    job.write("hosts", newline.join(["# all of them", "n1", "", "n2 # spare", "n3", ""]))
    job.works(line, ALL_HOSTS)
    job.place.set_host("n2", "refuse")
    complaint = "Connection refused|Launch proxy failed"  # MPICH 4.2 may drop ssh's message.
    job.fails(line, complaint)

    report = check_in_time(job, line)
    assert (report.status, report.codes) == (1, ["host-silent"]), str(report)
    assert report.only("host-silent")["hosts"] == ["n2"]
    assert re.search(complaint, words(report.only("host-silent")))


@both
@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM], ids=lambda each: each.name)
def test_an_interrupt_leaves_nothing_behind(job, mpi, interrupt):
    job.place.set_host("n3", "hang")
    earlier = job.write("report.txt", "an earlier report")
    files = sorted(job.folder.iterdir())
    command = [JOBDOCTOR, "--timeout", "600", "-o", earlier, *FORWARDING[mpi].split(), "./app"]

    with job.untouched():
        entry = subprocess.Popen([*job.prefix(), *command], stdin=subprocess.DEVNULL)
        assert wait_until(lambda: a_login_hangs(job) or entry.poll() is not None)
        (pid,) = children(entry.pid)
        os.kill(pid, interrupt)
        assert entry.wait(PATIENCE) in (-interrupt, 128 + interrupt)
    assert earlier.read_text() == "an earlier report"
    assert sorted(job.folder.iterdir()) == files
