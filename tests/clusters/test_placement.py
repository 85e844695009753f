"""Ranks against processors, cards and limits. The cards and the RDMA device are stand-ins."""

import os
import resource
import shlex

import pytest

from support.fake_driver import H100, build_driver
from support.mpi import HYDRA, OPENMPI
from support.witness import (
    has_finding,
    launcher_of,
    needs_two_cpus,
    rdma_device,
    seen,
    use_mpi,
    use_witness,
)

CPUS = len(os.sched_getaffinity(0))
pytestmark = needs_two_cpus


def is_unbound(job, line):
    use_witness(job, None, "-fopenmp")
    job.env["OMP_NUM_THREADS"] = "2"
    (rank,) = job.works(line)
    if seen([rank], "cpus") != ["1"]:
        pytest.skip("a core has several hardware threads here")
    finding = has_finding(job, line, "cpu-binding", "warning")
    assert int(*seen(job.is_repaired(finding, "confirmed"), "cpus")) >= 2
    assert not job.check(finding["fixes"][0]["command"]).codes
    job.env["OMP_NUM_THREADS"] = "1"
    assert not job.check(line).codes


@pytest.mark.parametrize(
    "mpi, options",
    [
        ("openmpi", ""),
        ("mpich", "-bind-to hwthread"),
        ("openmpi5", "--bind-to core"),
        ("intel", "-genv I_MPI_PIN_DOMAIN 1"),
    ],
)
def test_threads_bound_to_one_core(local_job, mpi, options):
    is_unbound(local_job, f"{launcher_of(mpi)} {options} -n 1 ./app")


def test_threads_bound_to_one_core_by_srun(slurm_job):
    is_unbound(slurm_job, "srun -N1 -n1 -c1 --cpu-bind=threads ./app")


def test_bound_by_a_wrapper(local_job):
    use_witness(local_job, None, "-fopenmp")
    local_job.env["OMP_NUM_THREADS"] = "2"
    line = f"{HYDRA} -n 1 taskset -c 0 ./app"
    assert seen(local_job.works(line), "cpus") == ["1"]
    finding = has_finding(local_job, line, "cpu-binding", "warning")
    assert int(*seen(local_job.is_repaired(finding, "confirmed"), "cpus")) >= 2
    local_job.is_healthy(f"{OPENMPI} -n 1 taskset -c 0,1 ./app")


@pytest.mark.skipif(os.cpu_count() != CPUS or CPUS > 8, reason="it needs a small, whole machine")
@pytest.mark.parametrize(
    "mpi, line, ranks",
    [
        ("openmpi", f"{OPENMPI} -H n1:{CPUS + 1},n2:{CPUS} -n {CPUS + 2}", CPUS + 2),
        ("mpich", f"{HYDRA} -hosts n1 -n {CPUS + 1}", CPUS),
    ],
    ids=["spread", "fewer"],
)
def test_more_ranks_than_processors(cluster_job, mpi, line, ranks):
    use_mpi(cluster_job, mpi)
    crowded = cluster_job.works(f"{line} ./app", int(line.split()[-1]))
    assert [rank.host for rank in crowded].count("n1") > CPUS
    finding = has_finding(cluster_job, f"{line} ./app", "cpu-oversubscribed", "warning")
    assert finding["hosts"] == ["n1"]
    assert ("which leaves" in finding["fixes"][0]["text"]) == (ranks < len(crowded))
    cured = cluster_job.is_repaired(finding, "confirmed", ranks)
    assert [rank.host for rank in cured].count("n1") == CPUS


def test_oversubscribing_on_purpose_is_a_note(local_job):
    use_witness(local_job, "openmpi")
    line = f"taskset -c 0 {OPENMPI} --oversubscribe --bind-to none -n 2 ./app"
    has_finding(local_job, line, "cpu-oversubscribed", "note")


def use_cards(job, count):
    driver = build_driver(job.folder / "driver", cards=(H100,) * count)
    use_witness(job, None, "-DWITH_CUDA", str(driver / "libcuda.so.1"))
    job.env["LD_LIBRARY_PATH"] = driver


def shares_a_card(job, line):
    use_cards(job, 2)
    assert seen(job.works(line, 2), "card") == ["0", "0"]
    finding = has_finding(job, line, "gpu-shared", "warning")
    assert sorted(seen(job.is_repaired(finding, "confirmed", 2), "card")) == ["0", "1"]
    return shlex.split(finding["fixes"][0]["command"])


@pytest.mark.parametrize(
    "line",
    [
        f"{OPENMPI} --oversubscribe -n 2 -x CUDA_VISIBLE_DEVICES=0 ./app",
        f"{HYDRA} -n 2 env CUDA_VISIBLE_DEVICES=0 ./app",
    ],
)
def test_ranks_share_a_card(local_job, line):
    shares_a_card(local_job, line)


def test_ranks_share_a_card_under_srun(slurm_job):
    line = "srun -N1 -n2 --gres=gpu:2 --gpu-bind=map_gpu:0 ./app"
    assert "--gpu-bind=single:1" in shares_a_card(slurm_job, line)
    # The other card is not this step's to use.
    slurm_job.is_healthy("srun -N1 -n2 --gres=gpu:1 ./app", 2)


@pytest.mark.parametrize("cards, option", [(1, "-genv CUDA_VISIBLE_DEVICES 0"), (2, "")])
def test_no_idle_card_or_ranks_that_choose(local_job, cards, option):
    use_cards(local_job, cards)
    local_job.is_healthy(f"{HYDRA} {option} -n 2 ./app", 2)


def test_locked_memory_with_an_rdma_device(slurm_job):
    job = slurm_job
    use_mpi(job, "openmpi")
    line = "prlimit --memlock=65536: srun --mpi=pmix -N2 -n2 ./app"
    assert "memlock-too-low" not in job.check(line).codes
    assert seen(job.works(line, 2), "locked") == ["65536"] * 2
    with rdma_device(job, ["n2"]):
        finding = job.check(line).only("memlock-too-low")
    assert finding["hosts"] == ["n2"]
    # The hosts' own limit is this machine's, and a fix is printed only where that is enough.
    own = resource.getrlimit(resource.RLIMIT_MEMLOCK)[1]
    is_enough = own == resource.RLIM_INFINITY or own >= 1 << 30
    assert ("--propagate=NONE" in finding["fixes"][0].get("command", "")) == is_enough
