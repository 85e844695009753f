"""`explain` on what the real launchers print."""

import re
from pathlib import Path

import pytest

from support.cluster import wait_until
from support.desk import run
from support.logs import cause, commands, explain, settle
from support.mpi import ALL_HOSTS, HYDRA, OPENMPI


def log_of(job, line, last_words=None):
    """Some launchers hang when a rank fails, so the log is taken once it has `last_words`."""
    with job.running(line) as (process, output):
        wait_until(lambda: process.poll() is not None or re.search(last_words or "(?!)", output()))
        return output()


def test_open_mpi_s_abort_is_not_a_second_finding(cluster_job):
    log = log_of(cluster_job, f"{OPENMPI} --tag-output --timestamp-output -H n1,n2 ./app")
    # Open MPI does not always get to print both.
    assert "exited with non-zero status" in log or "the job has been aborted" in log
    finding = cause(log, "library-not-found")
    assert finding["ranks"] == [1] and explain(log).codes == ["library-not-found"]
    assert "before the job's own launch line" in str(finding["fixes"])


def test_open_mpi_names_the_program_and_host_on_later_lines(cluster_job):
    finding = cause(log_of(cluster_job, f"{OPENMPI} -H n2 ./absent"), "program-not-found")
    assert commands(finding) == ["jobdoctor check -- mpirun -H n2 ./absent"]
    assert settle(finding, cluster_job.prefix()).only("program-not-found")["hosts"] == ["n2"]


@pytest.mark.parametrize(
    "options, code",
    [
        ("-H n2 -wdir /absent", "workdir-missing"),
        ("-H n2 -n 9", "launch-failed"),
        ("-H n2 --launch-agent /absent/orted", "launcher-daemon-missing"),
        ("-H n9", "host-silent"),
    ],
)
def test_open_mpi_refuses(cluster_job, options, code):
    cause(log_of(cluster_job, f"{OPENMPI} {options} /bin/true"), code)


def test_hydra(cluster_job):
    cluster_job.env.clear()
    log = log_of(cluster_job, f"{HYDRA} -l -hosts n2,n3 ./app", r"(?s)(such file.*){2}")
    assert cause(log, "library-not-found")["ranks"] == [0, 1]
    log = log_of(cluster_job, f"{HYDRA} -hosts n2 ./absent", "such file")
    assert cause(log, "program-not-found")["hosts"] == ["n2"]


def test_srun_supplies_the_hosts(slurm_job):
    slurm_job.env.pop("LD_LIBRARY_PATH")
    finding = cause(log_of(slurm_job, "srun -N3 -n3 ./app"), "library-not-found")
    assert (finding["hosts"], finding["ranks"]) == (ALL_HOSTS, [0, 1, 2])
    assert settle(finding, slurm_job.prefix()).only("library-not-found")["hosts"] == ALL_HOSTS


def test_slurm_refuses(site_job):
    for options, code in [
        ("--partition=absent", "job-refused"),
        ("--mem=9999G", "job-refused"),
        ("--mpi=absent", "launcher-mismatch"),
    ]:
        cause(log_of(site_job, f"srun {options} true"), code)


@pytest.fixture(scope="module")
def failing(tmp_path_factory):
    program = tmp_path_factory.mktemp("failing") / "failing"
    run("mpicc.openmpi", "-o", program, Path(__file__).with_name("failing.c"))
    return f"{OPENMPI} --oversubscribe -n 2 {program}"


def test_crash(local_job, failing):
    assert cause(log_of(local_job, f"{failing} crash"), "job-crashed")["ranks"] == [1]


def test_a_healthy_verbose_job_raises_no_alarm(local_job, failing):
    verbose = " ".join(f"OMPI_MCA_{name}_base_verbose=100" for name in ("btl", "pml", "plm"))
    log = log_of(local_job, f"{verbose} {failing} && echo finished")
    assert log.endswith("finished\n") and log.count("\n") > 50
    assert [each for each in explain(log).findings if each["severity"] != "note"] == []
