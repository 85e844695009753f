"""Getting the agent to the hosts, and its answers back, whatever lies between."""

import shlex
import subprocess

import pytest

from support.cluster import HOME, PATIENCE, PRIVATE
from support.fake_card import require_kernels
from support.fake_driver import build_driver
from support.mpi import ALL_HOSTS, HYDRA, OPENMPI
from support.product import JOBDOCTOR, SANITIZED, Report, diagnose
from support.witness import copy_to, launch

DROPPING = {
    "openmpi": "",
    "mpich": "-genvnone",
    "openmpi5": "",
    "intel": "-genvnone",
    "other-mpich": "-genvnone",
}


def check_from_private_copy(job, line):
    """No file is shared: the program is on every host, and jobdoctor only on n1."""
    if SANITIZED:
        pytest.skip("a sanitized build has no agent to send")
    app = copy_to(job, ALL_HOSTS, job.folder / "app")
    job.env["LD_LIBRARY_PATH"] = copy_to(job, ALL_HOSTS, job.lib)
    command = [copy_to(job, ["n1"], JOBDOCTOR), "--format", "json", *shlex.split(line), app]
    with job.untouched():
        done = subprocess.run(
            [*job.prefix(), *command], capture_output=True, text=True, timeout=PATIENCE
        )
    report = Report(done)
    assert report.codes == ["library-not-found"], str(report)
    assert {"n2", "n3"} <= set(report.findings[0]["hosts"])
    assert "JOBDOCTOR_PART" not in report.stdout
    assert not job.place.output(f"on-host n2 find {PRIVATE}/tmp -name 'jobdoctor*'")
    job.is_repaired(report.findings[0], "confirmed", ALL_HOSTS)


@pytest.mark.parametrize("mpi", DROPPING)
def test_jobdoctor_is_sent_along(site_job, mpi):
    check_from_private_copy(site_job, f"{launch(mpi, 'n1,n2,n3')} {DROPPING[mpi]}")


def test_jobdoctor_is_sent_along_by_srun(slurm_job):
    check_from_private_copy(slurm_job, "srun -N3 -n3 --export=NONE")


@pytest.mark.parametrize("mpi", DROPPING)
def test_login_banners(site_job, mpi):
    banner = "echo Welcome; printf 'quota: 93%%, and no newline' >&2\n"
    site_job.place.on("n1", "cp", site_job.write("bashrc", banner), HOME / ".bashrc")
    try:
        assert site_job.place.output("ssh n2 true 2>/dev/null") == "Welcome\n"
        line = f"{launch(mpi, 'n2,n3')} {DROPPING[mpi]} ./app"
        assert site_job.has_error(line, "library-not-found")["hosts"] == ["n2", "n3"]
    finally:
        site_job.place.on("n1", "rm", HOME / ".bashrc")


# Every rank has its own environment, and so a long answer, which starts at an odd offset.
NOISY = """#!/bin/sh
export LD_NOISE=$$
head -c $((3000 + $$ % 1000)) /dev/zero | tr '\\0' . >&2
exec "$@"
"""


@pytest.mark.parametrize(
    "line",
    [
        f"OMPI_MCA_orte_tag_output=1 {OPENMPI} -x LD_LIBRARY_PATH -H n1:6,n2:6,n3:6",
        f"MPIEXEC_PREFIX_STDERR='[%r] ' {HYDRA} -hosts n1,n2,n3 -n 18",
        "SLURM_UNBUFFEREDIO=1 srun --label -N3 -n18 --overcommit",
    ],
    ids=["openmpi", "hydra", "srun"],
)
def test_tagged_split_and_interleaved_output(slurm_job, line):
    job = slurm_job
    if "srun" not in line:
        del job.env["SLURM_JOB_ID"], job.env["SLURM_JOB_NODELIST"]
    job.write("noisy", NOISY, 0o755)
    (job.lib / "libsolver.so.1").unlink()
    finding = job.has_error(f"{line} ./noisy ./app", "library-not-found", "--app", "./app")
    assert finding["ranks"] == list(range(18))


def behind_filter(job, launcher, filter_line):
    script = f"""#!/bin/sh
        [ "$(hostname)" = n2 ] || exec "$@"
        "$@" 2>&1 | {filter_line} >&2
    """
    job.write("filter", script, 0o755)
    return job.check(f"{launcher} ./filter ./app", "--app", "./app")


@pytest.mark.parametrize(
    "damage", ["sed 's/\\( [+=] ....\\)..../\\10000/'", "sed '$d'", "head -c 100"]
)
def test_damaged_answer_is_not_health(cluster_job, damage):
    report = behind_filter(cluster_job, f"{HYDRA} -hosts n1,n2,n3", damage)
    assert (report.status, report.verdict, report.codes) == (3, "incomplete", []), str(report)
    assert {"what": "n2", "why": "the agent's answer arrived damaged or cut short"} in (
        report.not_checked
    )


def test_answer_that_never_comes(cluster_job):
    report = behind_filter(cluster_job, f"{OPENMPI} -x LD_LIBRARY_PATH -H n1,n2,n3", "sed d")
    assert (report.status, report.only("host-silent")["hosts"]) == (1, ["n2"])


def test_one_rank_of_a_host_is_lost(cluster_job):
    cluster_job.write("lose", '#!/bin/sh\n[ "$PMI_RANK" = 3 ] || exec "$@"\n', 0o755)
    line = f"{HYDRA} -hosts n1:2,n2:2 -n 4 ./lose ./app"
    assert cluster_job.has_error(line, "launch-failed", "--app", "./app")["hosts"] == ["n2"]


def test_gpu_reaches_every_host_through_srun(slurm_job):
    require_kernels()
    slurm_job.env["LD_LIBRARY_PATH"] = build_driver(slurm_job.folder / "driver")
    with slurm_job.untouched():
        report = diagnose("gpu", "--", "srun", "-N3", "./app", prefix=slurm_job.prefix())
    assert [card["host"] for card in report.json["gpu"]["cards"]] == ALL_HOSTS, str(report)
