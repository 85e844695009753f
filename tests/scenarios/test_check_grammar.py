"""The launchers' ways of naming hosts, segments and variables. `{lib}` is the library's folder."""

import signal
import subprocess

import pytest

from support.cluster import PATIENCE
from support.mpi import ALL_HOSTS, CANNOT_LOAD, HYDRA, OPENMPI

FILES = {
    "hosts": "n1 slots=1\nn2 slots=1\nn3 slots=1\n",
    "odd hosts": "# all of them\n\nn1 slots=1\n  n2\tslots=1 # spare\n\nn3 slots=1",
    "machines": "n1:1\nn2:1\nn3:1\n",
    "odd machines": "# all of them\r\n\r\nn1:1\r\n  n2:1 # spare\r\n\r\nn3:1",
    "bad.app": "# three parts\n-H n1 -n 1 ./app a\n\n-H n2 -n 1 ./app b\n-H n3 -n 1 ./app c\n",
    "good.app": "".join(f"-x LD_LIBRARY_PATH -H {host} -n 1 ./app\n" for host in ALL_HOSTS),
    "bad.config": "# two parts\n\n-n 1 ./app a : -n 2 -envnone ./app b\n",
    "good.config": "-n 1 ./app a : -n 2 ./app b\n",
    "lines.config": "# two parts\n-n 1 ./app a\n\n-n 2 -envnone ./app b\n",
    "work/input": "",
}
ON_ALL = {OPENMPI: f"{OPENMPI} -H n1,n2,n3", HYDRA: f"{HYDRA} -hosts n1,n2,n3"}
X = "-x LD_LIBRARY_PATH"

# Each row: a broken line, the hosts on which it fails, and its healthy twin.
CASES = {
    "openmpi-hostfile": (
        f"{OPENMPI} --hostfile hosts ./app",
        ["n2", "n3"],
        f"{OPENMPI} --hostfile hosts {X} ./app",
    ),
    "openmpi-odd-hostfile": (
        f"{OPENMPI} -machinefile 'odd hosts' -np 3 ./app",
        ["n2", "n3"],
        f"{OPENMPI} {X} -machinefile 'odd hosts' -np 3 ./app",
    ),
    "openmpi-segments": (
        f"{OPENMPI} -H n1 -n 1 ./app a : -H n2 -n 1 ./app b : -H n3 -n 1 ./app c",
        ["n2", "n3"],
        f"{OPENMPI} -H n1 -n 1 ./app a : {X} -H n2,n3 -n 2 ./app b",
    ),
    "openmpi-x-covers-one-segment": (
        f"{OPENMPI} {X} -H n1,n2 -n 2 ./app a : -H n3 -n 1 ./app b",
        ["n3"],
        f"{OPENMPI} {X} -H n1,n2 -n 2 ./app a : {X} -H n3 -n 1 ./app b",
    ),
    "openmpi-app-file": (f"{OPENMPI} --app bad.app", ["n2", "n3"], f"{OPENMPI} --app good.app"),
    "openmpi-x-with-a-value": (
        f"{ON_ALL[OPENMPI]} -x LD_LIBRARY_PATH=/nowhere ./app",
        ALL_HOSTS,
        f"{ON_ALL[OPENMPI]} -x LD_LIBRARY_PATH={{lib}} ./app",
    ),
    "openmpi-mca": (
        f"{ON_ALL[OPENMPI]} --mca btl self,tcp -gmca plm rsh --bind-to none ./app",
        ["n2", "n3"],
        f"{ON_ALL[OPENMPI]} --mca btl self,tcp {X} -gmca plm rsh --bind-to none ./app",
    ),
    # Open MPI refuses -x beside this parameter, so the fix has to extend the list.
    "openmpi-env-list": (
        f"{ON_ALL[OPENMPI]} --mca mca_base_env_list 'HOME;USER' ./app",
        ["n2", "n3"],
        f"{ON_ALL[OPENMPI]} --mca mca_base_env_list 'HOME;LD_LIBRARY_PATH' ./app",
    ),
    "openmpi-wdir": (
        f"{ON_ALL[OPENMPI]} -wdir work ../app",
        ["n2", "n3"],
        f"{ON_ALL[OPENMPI]} -wdir work -x LD_LIBRARY_PATH=../lib ../app",
    ),
    "hydra-hostfile": (
        f"{HYDRA} -genvnone -f machines ./app",
        ["n2", "n3"],
        f"{HYDRA} -f machines ./app",
    ),
    "hydra-odd-hostfile": (
        f"{HYDRA} -f 'odd machines' -n 3 -envnone ./app",
        ["n2", "n3"],
        f"{HYDRA} -f 'odd machines' -n 3 -envall ./app",
    ),
    "hydra-segments": (
        f"{ON_ALL[HYDRA]} -n 2 ./app a : -n 1 -envnone ./app b",
        ["n3"],
        f"{ON_ALL[HYDRA]} -n 2 ./app a : -n 1 -envlist LD_LIBRARY_PATH ./app b",
    ),
    "hydra-configfile": (
        f"{ON_ALL[HYDRA]} -configfile bad.config",
        ["n2", "n3"],
        f"{ON_ALL[HYDRA]} -configfile good.config",
    ),
    "hydra-genv": (
        f"{ON_ALL[HYDRA]} -genv LD_LIBRARY_PATH /nowhere ./app",
        ALL_HOSTS,
        f"{ON_ALL[HYDRA]} -genvnone -genv LD_LIBRARY_PATH {{lib}} ./app",
    ),
    "hydra-genv-in-one-word": (
        f"{ON_ALL[HYDRA]} -genv LD_LIBRARY_PATH=/nowhere ./app",
        ALL_HOSTS,
        f"{ON_ALL[HYDRA]} -genvnone -genv LD_LIBRARY_PATH={{lib}} ./app",
    ),
    "hydra-env": (
        f"{ON_ALL[HYDRA]} -n 1 ./app a : -n 2 -env LD_LIBRARY_PATH /nowhere ./app b",
        ["n2", "n3"],
        f"{ON_ALL[HYDRA]} -n 1 ./app a : -n 2 -envnone -env LD_LIBRARY_PATH {{lib}} ./app b",
    ),
    "hydra-wdir": (
        f"{ON_ALL[HYDRA]} -genvnone -wdir work ../app",
        ["n2", "n3"],
        f"{ON_ALL[HYDRA]} -genv LD_LIBRARY_PATH ../lib -wdir work ../app",
    ),
}


@pytest.fixture
def job(cluster_job):
    for name, text in FILES.items():
        cluster_job.write(name, text)
    return cluster_job


def skip_if_the_launcher_crashes(job, line):
    if line.startswith(OPENMPI) and (" : " in line or "--app" in line):
        trial = [OPENMPI, *"-H n1 -n 1 true : -H n2 -n 1 true".split()]
        if subprocess.run([*job.prefix(), *trial], timeout=PATIENCE).returncode == -signal.SIGSEGV:
            pytest.skip("this Open MPI crashes on jobs with several segments, as 5.0.7 does")


@pytest.mark.parametrize("case", CASES)
def test_broken(job, case):
    template, hosts, _ = CASES[case]
    line = template.format(lib=job.lib)
    skip_if_the_launcher_crashes(job, line)
    job.fails(line, CANNOT_LOAD)
    finding = job.has_error(line, "library-not-found")
    assert finding["hosts"] == hosts
    assert all((job.folder / name).read_bytes() == FILES[name].encode() for name in FILES)
    job.is_repaired(finding, "confirmed", ALL_HOSTS)


@pytest.mark.parametrize("case", CASES)
def test_healthy_twin(job, case):
    line = CASES[case][2].format(lib=job.lib)
    skip_if_the_launcher_crashes(job, line)
    job.is_healthy(line, ALL_HOSTS)


def test_hydra_configfile_with_a_segment_on_each_line(job):
    job.write("trial.config", "-n 1 ./app a\n-n 1 ./app b\n")
    with job.running(f"{HYDRA} -configfile trial.config") as (process, _):
        process.wait(PATIENCE)
    line = f"{ON_ALL[HYDRA]} -configfile lines.config"
    if len(job.ranks()) == 1:
        # MPICH 4.2 joins the lines, so the second one is only more arguments.
        job.is_healthy(line, ["n1"])
    else:
        job.fails(line, CANNOT_LOAD)
        job.is_repaired(job.has_error(line, "library-not-found"), "confirmed", ALL_HOSTS)


@pytest.mark.parametrize(
    "line",
    [
        f"{OPENMPI} -H n1,n2 -n 2 /bin/true : -H n3 -n 1 ./app b",
        f"{HYDRA} -genvnone -hosts n1,n2,n3 -n 2 /bin/true : -n 1 ./app b",
    ],
)
def test_each_segment_is_judged_by_its_own_program(job, line):
    skip_if_the_launcher_crashes(job, line)
    job.fails(line, CANNOT_LOAD)
    finding = job.has_error(line, "library-not-found")
    assert (finding["hosts"], finding["ranks"]) == (["n3"], [2])
    (rank,) = job.is_repaired(finding, "confirmed", ["n3"])
    assert rank.arguments == ["b"]


def test_env_list_in_the_environment(job):
    job.env["OMPI_MCA_mca_base_env_list"] = "USER"
    line = f"{ON_ALL[OPENMPI]} ./app"
    job.fails(line, CANNOT_LOAD)
    job.is_repaired(job.has_error(line, "library-not-found"), "confirmed", ALL_HOSTS)
