"""jobdoctor is installed on n1 only. (tests/clusters/test_answers.py has `check` there.)"""

import json
import shlex
import shutil

import pytest

from support.cluster import PRIVATE, wait_until
from support.installation import report_of
from support.mpi import HYDRA, OPENMPI
from support.product import JOBDOCTOR, SANITIZED, words
from support.run_desk import is_unblamed
from support.witness import copy_to, launch, use_mpi

PROBE = JOBDOCTOR.parent / "agents/gpu/jobdoctor-gpu"


def from_n1(job, verb, line):
    """Runs a copy of jobdoctor, with its probe, that no other host sees."""
    tree = job.folder / "tree"
    for file, folder in ((JOBDOCTOR, "bin"), (PROBE, "libexec/jobdoctor")):
        (tree / folder).mkdir(parents=True)
        shutil.copy(file, tree / folder)
    program = copy_to(job, ["n1"], tree) / "bin/jobdoctor"
    return report_of(job.prefix(), program, verb, job.folder, "--", *shlex.split(line))


@pytest.mark.skipif(SANITIZED, reason="a sanitized build has no agent to send")
@pytest.mark.parametrize("line", [f"{OPENMPI} -x LD_LIBRARY_PATH -H n2", f"{HYDRA} -hosts n2"])
def test_gpu_sends_its_probe_along(cluster_job, fake_card, line):
    cluster_job.env.update(fake_card)
    report = from_n1(cluster_job, "gpu", line)
    assert (report.status, report.codes) == (0, []), str(report)
    assert [card["host"] for card in report.json["gpu"]["cards"]] == ["n2"]
    assert "JOBDOCTOR_" not in json.dumps(report.json)
    assert not cluster_job.place.output(f"on-host n2 find {PRIVATE}/tmp -name 'jobdoctor*'")


def is_excused(job, line):
    report = from_n1(job, "run", line)
    assert (report.status, report.errors) == (1, ["jobdoctor-missing"]), str(report)
    assert report.json["blame"] == "unknown"
    assert report.findings[0]["hosts"] == ["n2"]
    assert f"{PRIVATE}/tree/bin/jobdoctor" in words(report.findings[0])
    assert wait_until(lambda: not job.place.processes()), job.place.processes()


@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_run_says_which_host_lacks_it(cluster_job, mpi):
    use_mpi(cluster_job, mpi)
    is_excused(cluster_job, f"{launch(mpi)} ./app")


def test_run_says_so_under_srun(slurm_job):
    is_excused(slurm_job, "srun -N2 -n2 ./app")


def test_a_job_that_merely_says_so(cluster_job):
    complain = shlex.quote(f"echo '{JOBDOCTOR}: not found' >&2; sleep 0.2; exit 3")
    is_unblamed(cluster_job, f"{OPENMPI} -H n2 sh -c {complain}", status=3)
