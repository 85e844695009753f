"""A host is lost in the middle of a probe, over a real sshd and under a real Slurm."""

import contextlib
import json
import os
import shlex
import shutil
import signal
import subprocess

import pytest

from support.cluster import PATIENCE, children, send, wait_until
from support.mpi import HYDRA, OPENMPI
from support.product import JOBDOCTOR

TIMEOUT = 5
IP = shutil.which("ip", path="/usr/sbin:/sbin:/usr/bin")

# None of them forwards LD_LIBRARY_PATH, so there is something to report about n2.
LAUNCHES = {
    "openmpi": f"{OPENMPI} -H n1,n2,n3",
    "hydra": f"{HYDRA} -genvnone -hosts n1,n2,n3",
    "srun": "srun -N3 -n3 --export=PATH",
}
GATE = """#!/bin/sh
if [ "$(hostname)" = n3 ]; then touch reached; until [ -e open ]; do sleep 0.1; done; fi
exec "$@"
"""


only_if_thorough = pytest.mark.skipif(
    not os.environ.get("JOBDOCTOR_THOROUGH"), reason="it is slow; set JOBDOCTOR_THOROUGH=1"
)


def job_for(request, launcher):
    return request.getfixturevalue("slurm_job" if launcher == "srun" else "site_job")


@contextlib.contextmanager
def probe_held_on_n3(job, launcher, timeout):
    """Gives the process, once the probe has got as far as n3's rank."""
    job.write("gate", GATE, 0o755)
    line = f"check --format json --timeout {timeout} --app ./app {LAUNCHES[launcher]} ./gate ./app"
    with job.untouched():
        command = [*job.prefix(), JOBDOCTOR, *shlex.split(line)]
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
        assert wait_until(lambda: (job.folder / "reached").exists() or process.poll() is not None)
        yield process


@contextlib.contextmanager
def killed(job):
    job.place.set_host("n3", "refuse")
    processes = job.place.processes()
    for pid in job.place.processes_on("n3"):
        if not processes.get(pid, "").startswith("slurmstepd"):
            send(pid, signal.SIGKILL)
    yield


@contextlib.contextmanager
def frozen(job):
    job.place.set_host("n3", "hang")
    pids = job.place.processes_on("n3")
    try:
        for pid in pids:
            send(pid, signal.SIGSTOP)
        yield
    finally:
        for pid in pids:
            send(pid, signal.SIGCONT)


@contextlib.contextmanager
def cut_off(job):
    job.place.on("n3", IP, "route", "add", "blackhole", "10.213.0.1")
    try:
        yield
    finally:
        job.place.on("n3", IP, "route", "delete", "blackhole", "10.213.0.1")


@pytest.mark.parametrize(
    "launcher, mishap",
    [
        ("openmpi", killed),
        ("hydra", frozen),
        ("openmpi", cut_off),
        ("srun", frozen),
        ("srun", killed),
        *(
            pytest.param(*pair, marks=only_if_thorough)
            for pair in [
                ("srun", cut_off),
                ("hydra", cut_off),
                ("hydra", killed),
                ("openmpi", frozen),
            ]
        ),
    ],
)
def test_lost_host_is_named_and_the_others_are_reported(request, launcher, mishap):
    job = job_for(request, launcher)
    with probe_held_on_n3(job, launcher, TIMEOUT) as process:
        with mishap(job):
            # The slack is for a busy machine; a wait that --timeout does not bound runs past it.
            report = json.loads(process.communicate(timeout=TIMEOUT + 10)[0])
            assert not job.place.processes_on("n1")
        job.write("open", "")
    hosts = {finding["code"]: finding["hosts"] for finding in report["findings"]}
    assert hosts.keys() == {"host-silent", "library-not-found"}, report
    assert hosts["host-silent"] == ["n3"] and "n2" in hosts["library-not-found"], report


@pytest.mark.parametrize("launcher", LAUNCHES)
def test_ctrl_c_leaves_nothing_behind(request, launcher):
    job = job_for(request, launcher)
    with probe_held_on_n3(job, launcher, 600) as process:
        # A terminal signals the whole foreground group, the launcher included.
        (pid,) = children(process.pid)
        for each in [pid, *children(pid)]:
            send(each, signal.SIGINT)
        assert process.communicate(timeout=PATIENCE)[0] == b""
        assert process.returncode in (-signal.SIGINT, 128 + signal.SIGINT)
