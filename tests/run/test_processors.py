"""Jobs that wait for processors. Other tests run beside these, so each real run is held only to
what no such load can change; the whole verdict is held to facts."""

import os
import shlex
import subprocess

import pytest
from support.mpi_run import SETTINGS
from support.product import REPOSITORY, jobdoctor, words
from support.verdict import rejudge, watch, without_contention

CPUS = sorted(os.sched_getaffinity(0))
ONE_CPU = ["taskset", "-c", str(CPUS[0])]
needs_two = pytest.mark.skipif(len(CPUS) < 2, reason="needs two processors")


@pytest.fixture(scope="module")
def workload(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workload")
    source = REPOSITORY / "tests/run/workload.c"
    subprocess.run(["gcc", "-pthread", source, "-o", folder / "plain"], check=True)
    subprocess.run(["mpicc.openmpi", "-g", "-DUSES_MPI", source, "-o", folder / "mpi"], check=True)
    return folder


def open_mpi():
    allowed = {"OMPI_ALLOW_RUN_AS_ROOT": 1, "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1}
    return {**os.environ, **SETTINGS, **allowed, "OMPI_MCA_mpi_yield_when_idle": 0}


@needs_two
def test_threads_bound_to_one_processor(workload, tmp_path):
    report = watch(tmp_path, *ONE_CPU, workload / "plain", "3", "0.5")
    finding = report.only("cpu-binding")
    assert finding["blame"] == "launch" and 0.2 <= finding["share"] <= 0.7
    assert f"3 busy threads of rank 0 took turns on processor {CPUS[0]}" in words(finding)
    assert report.json["blame"] == "launch" or "cpu-shared" in report.codes
    assert report.status == 0


@needs_two
def test_a_program_that_binds_itself_after_a_while(workload, tmp_path):
    program = workload / "plain"
    script = f"{program} 1 0.2; exec {shlex.join(ONE_CPU)} {program} 4 0.5"
    assert watch(tmp_path, "sh", "-c", script).facts["ranks"][0]["cpu"]["cpus"] == CPUS[:1]


def test_one_thread_bound_to_one_processor(workload, tmp_path):
    assert "cpu-binding" not in watch(tmp_path, *ONE_CPU, workload / "plain", "1", "0.7").codes


@needs_two
def test_ranks_bound_to_one_processor(workload, tmp_path):
    command = ["mpirun.openmpi", "-n", "2", *ONE_CPU, workload / "mpi", "1", "0.8"]
    report = watch(tmp_path, *command, env=open_mpi())
    assert report.only("cpu-binding")["ranks"] == [0, 1]
    assert "slow-rank" not in report.codes
    cure = report.only("cpu-binding")["fixes"][0]["command"]
    assert "--bind-to none" in cure and "taskset" not in cure
    assert "cpu-binding" not in watch(tmp_path, *shlex.split(cure), env=open_mpi()).codes


def test_busy_process_on_the_jobs_processor(workload, tmp_path):
    with subprocess.Popen([*ONE_CPU, workload / "plain", "1", "60"]) as neighbour:
        try:
            report = watch(tmp_path, *ONE_CPU, workload / "plain", "1", "0.8")
        finally:
            neighbour.kill()
    assert report.json["blame"] == "machine"
    assert report.json["blame_evidence"][0] == report.only("cpu-shared")["summary"]
    assert "the busiest was" in words(report.only("cpu-shared"))


@pytest.fixture(scope="module")
def solve(workload):
    """PETSc's conjugate gradients, as a command."""
    flags = subprocess.run(["pkg-config", "--cflags", "--libs", "PETSc"], capture_output=True)
    if flags.returncode:
        pytest.skip("PETSc is not installed")
    source = REPOSITORY / "tests/run/gpu/solve.c"
    build = ["mpicc.openmpi", "-g", source, "-o", workload / "solve", *flags.stdout.split()]
    subprocess.run(build, check=True)
    return [workload / "solve", "-ksp_max_it", "60"]


@needs_two
def test_petsc_on_two_processors_and_on_one(solve, tmp_path):
    launch = ["mpirun.openmpi", "-n", "2"]
    healthy = without_contention(watch(tmp_path, *launch, *solve, env=open_mpi()))
    assert healthy.errors == [] and "cpu-binding" not in healthy.codes
    time = healthy.json["run"]["time"]
    assert [row["rank"] for row in time["ranks"]] == [0, 1]
    assert min(time["merged"]["computing"], time["merged"]["mpi"]) > 0 and time["sites"]

    crowded = watch(tmp_path, *launch, *ONE_CPU, *solve, env=open_mpi())
    assert crowded.only("cpu-binding")["ranks"] == [0, 1]
    assert crowded.output.split("\n")[0] == healthy.output.split("\n")[0] != ""


def test_a_sleeping_job_is_not_computing(tmp_path):
    report = watch(tmp_path, "sleep", "0.7")
    assert (report.verdict, report.json["blame"], report.codes) == ("ok", "none", [])
    time = report.json["run"]["time"]["merged"]
    assert time["computing"] < 0.2 * time["seconds"] and time["seconds"] >= 0.7
    assert time["computing"] + time["other"] == pytest.approx(time["seconds"])


def test_children_of_a_script_are_the_jobs_own(workload, tmp_path):
    script = f"for i in $(seq 25); do {workload}/plain 1 0.03; done"
    use = watch(tmp_path, "sh", "-c", script).facts["ranks"][0]["cpu"]
    assert use["cpu_seconds"] > 0.5


def test_daemons_are_the_jobs_own(workload, tmp_path):
    script = f"({workload}/plain 1 0.6 &) | cat"
    assert watch(tmp_path, "sh", "-c", script).facts["ranks"][0]["cpu"]["cpu_seconds"] > 0.3


def test_the_verdict_comes_first():
    lines = jobdoctor("run", "--", "sh", "-c", "exit 7").stderr.split("\n")
    assert lines[0] == "verdict: the cause is unknown"
    assert "the job ended with status 7" in lines


def test_a_killed_job_gets_its_report(tmp_path):
    report = watch(tmp_path, "sh", "-c", "sleep 0.3; kill -9 $$")
    assert (report.status, report.json["blame"]) == (137, "unknown")
    assert "status 137 is that of SIGKILL" in report.json["blame_evidence"][1]
    assert report.json["run"]["time"]["ranks"][0]["seconds"] >= 0.3


def rank(number, cpus, threads=1, speed=1.0, others=0.0, host_cpus=8, **more):
    """Ten seconds of `threads` busy threads, which each ran for the part `speed` of the time."""
    use = {
        "seconds": 10.0,
        "cpu_seconds": 10.0 * threads * speed,
        "running": min(10.0, 10.0 * threads * speed),
        "demand": 10.0 * threads,
        "lost": 10 * (1 - speed),
        "crowded": max(0.0, 10 * (1 - len(cpus) / threads)),
        "most_threads": threads,
        "cpus": cpus,
        "host_cpus": host_cpus,
        "busy_milliseconds": [int(1e4 * (threads * speed + others) / len(cpus))] * len(cpus),
    }
    return {"host": "n1", "rank": number, "seconds": 10.0, "cpu": {**use, **more}}


def mpi_job(ranks, **more):
    seen = {"sender": "", "host": "n1", "size": len(ranks), "has_checker": True, "phase": 4}
    processes = [{"seen": {**seen, "job": 1, "rank": each["rank"]}} for each in ranks]
    return {"ranks": ranks, "processes": processes, **more}


FOUR_RANKS_ON_TWO = [rank(n, [0, 1], speed=0.5, others=1.5, host_cpus=2) for n in range(4)]


@pytest.mark.parametrize(
    "facts, blame, codes",
    [
        ({"ranks": [rank(0, [0])]}, "none", []),
        ({"ranks": [rank(0, [0], 4, 0.25)]}, "launch", ["cpu-binding"]),
        # Threads that fill the host lose nothing by taking turns.
        ({"ranks": [rank(0, [0, 1], 8, 0.25, host_cpus=2)]}, "none", []),
        (mpi_job([rank(n, [n], 2, 0.5, host_cpus=2) for n in range(2)]), "none", []),
        (mpi_job(FOUR_RANKS_ON_TWO), "launch", ["cpu-oversubscribed"]),
        ({"ranks": [rank(0, [0], speed=0.5, others=0.5)]}, "machine", ["cpu-shared"]),
        # Others on its processors do no harm while there is room.
        ({"ranks": [rank(0, [0, 1, 2, 3], others=3)]}, "none", []),
        ({"ranks": [rank(0, [0], stolen=4.0)]}, "machine", ["cpu-shared"]),
        ({"ranks": [rank(0, [0], stolen=0.3)]}, "none", []),
        ({"ranks": [rank(0, [0, 1], 2, 0.5, throttled=10.0)]}, "launch", ["cpu-quota"]),
        ({"ranks": [rank(0, [0, 1], 2, 0.97, throttled=0.6)]}, "none", []),
        ({"ranks": [rank(0, [0], in_io=6.0)]}, "unknown", []),
        ({"ranks": [rank(0, [0], in_io=0.4)]}, "none", []),
        ({"ranks": [{**rank(0, [0]), "size": 2}]}, "unknown", []),
    ],
)
def test_blame(tmp_path, facts, blame, codes):
    report = rejudge(tmp_path, facts)
    assert (report.json["blame"], report.codes) == (blame, codes)


def test_oversubscribing_on_purpose_is_a_note(tmp_path):
    report = rejudge(tmp_path, mpi_job(FOUR_RANKS_ON_TWO, may_oversubscribe=True))
    assert report.only("cpu-oversubscribed")["severity"] == "note"
    assert (report.verdict, report.json["blame"]) == ("ok", "launch")


def test_a_stuck_job_is_not_judged_for_speed(tmp_path):
    deadlocked = 2
    report = rejudge(tmp_path, mpi_job(FOUR_RANKS_ON_TWO, end=deadlocked))
    assert "cpu-oversubscribed" not in report.codes
