"""The launcher against the MPI that the program loads, and the launcher's own daemon."""

import re
import shutil
import subprocess

import pytest

from support.cluster import wait_until
from support.mpi import ALL_HOSTS, HYDRA, OPENMPI
from support.product import words
from support.witness import MPIS, build_library, launch, use_mpi, worlds

TWO = ["n1", "n2"]


def is_split(job, line):
    """The real job's two ranks do not find each other: they run alone, or abort."""
    with job.running(line) as (process, output):
        wait_until(
            lambda: process.poll() is not None
            or len(job.ranks()) == 2
            or re.search("abort|error", output(), re.I)
        )
        assert 2 not in worlds(job.ranks()), output()


def is_cured(job, line, *also):
    is_split(job, line)
    report = job.check(line)
    assert (report.errors, report.codes[1:]) == (["launcher-mismatch"], list(also)), str(report)
    finding = report.findings[0]
    assert worlds(job.is_repaired(finding, "confirmed", TWO)) == [2, 2]
    assert not job.check(finding["fixes"][0]["command"]).codes
    return finding["fixes"][0]["command"]


@pytest.mark.parametrize("mpi", MPIS)
def test_own_launcher(cluster_job, mpi):
    use_mpi(cluster_job, mpi)
    cluster_job.is_healthy(f"{launch(mpi)} ./app", TWO)


@pytest.mark.parametrize(
    "mpi, launcher",
    [
        ("openmpi", "mpich"),
        ("mpich", "openmpi"),
        ("openmpi", "openmpi5"),
        ("openmpi", "intel"),
        ("openmpi5", "mpich"),
        ("intel", "openmpi"),
        ("mpich", "openmpi5"),
    ],
)
def test_foreign_launcher(cluster_job, mpi, launcher):
    use_mpi(cluster_job, mpi)
    # Open MPI 5 puts its own folder first in the library path of the other hosts.
    also = ["hosts-differ"] if launcher == "openmpi5" else []
    is_cured(cluster_job, f"{launch(launcher)} ./app", *also)


@pytest.mark.parametrize(
    "mpi, launcher", [("mpich", "intel"), ("intel", "mpich"), ("openmpi5", "openmpi")]
)
def test_foreign_launcher_that_works(cluster_job, mpi, launcher):
    use_mpi(cluster_job, mpi)
    line = f"{launch(launcher)} ./app"
    assert worlds(cluster_job.works(line, TWO)) == [2, 2]
    assert not cluster_job.check(line).codes


def test_one_rank_needs_no_fit(cluster_job):
    use_mpi(cluster_job, "mpich")
    cluster_job.is_healthy(f"{OPENMPI} -n 1 ./app")


def test_the_fix_keeps_what_the_foreign_launcher_allowed(local_job):
    """Hydra runs as root and with any number of ranks, which Open MPI must be told to."""
    use_mpi(local_job, "openmpi")
    local_job.env |= {"OMPI_ALLOW_RUN_AS_ROOT": "0", "TOKEN": "hunter2-secret"}
    del local_job.place.login["OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"]
    report = local_job.check(f"{HYDRA} -genv TOKEN hunter2-secret -n 3 ./app")
    assert report.errors == ["launcher-mismatch"] and "hunter2" not in report.stdout
    ranks = local_job.is_repaired(report.only("launcher-mismatch"), "confirmed", 3)
    assert [(rank.world, rank.token) for rank in ranks] == [(3, "hunter2-secret")] * 3


@pytest.mark.parametrize(
    "mpi, wrong, right",
    [
        ("openmpi", "", "pmix"),
        ("mpich", "--mpi=none", "pmi2"),
        ("openmpi5", "--mpi=pmi2", "pmix"),
        ("intel", "", "pmi2"),
    ],
)
def test_srun_needs_the_right_protocol(slurm_job, mpi, wrong, right):
    use_mpi(slurm_job, mpi)
    assert f"--mpi={right}" in is_cured(slurm_job, f"srun -N2 -n2 {wrong} ./app")


def test_mpi4py(cluster_job):
    job, python = cluster_job, "/usr/bin/python3"
    if subprocess.run([python, "-c", "import mpi4py"], capture_output=True).returncode:
        pytest.skip("python3-mpi4py is not installed")
    job.write(
        "solve.py",
        "import socket\n"
        "from mpi4py import MPI\n"
        f"with open('{job.programs.log}', 'a') as log:\n"
        "    log.write(f'{socket.gethostname()}\\37\\37{MPI.COMM_WORLD.size}\\37\\36')\n",
    )
    is_cured(job, f"{launch('mpich')} {python} solve.py")

    job.write("alone.py", "import mpi4py\n")
    assert not job.check(f"{launch('mpich')} {python} alone.py").codes


@pytest.mark.parametrize("library_mpi", ["mpich", "openmpi"])
def test_two_mpis_in_one_process(local_job, library_mpi):
    source = """#include <mpi.h>
        int solver_version(int *n) { MPI_Init(0, 0); return MPI_Comm_size(MPI_COMM_WORLD, n); }
    """
    flags = subprocess.check_output([f"mpicc.{library_mpi}", "-show"], text=True).split()[1:]
    build_library(local_job.lib / "libsolver.so.1", source, *flags)
    local_job.write(
        "app.c",
        "int solver_version(int *), MPI_Finalize(void), size;\n"
        "int main(void) { solver_version(&size); return MPI_Finalize(); }",
    )
    build = ["mpicc.openmpi", "-o", "app", "app.c", "lib/libsolver.so.1"]
    subprocess.run(build, cwd=local_job.folder, check=True)
    line = f"{OPENMPI} -n 1 ./app"
    if library_mpi == "openmpi":
        local_job.fails(f"{line} && echo finished", "finished")
        assert not local_job.check(line).codes
    else:
        local_job.fails(line, "Segmentation fault|invalid communicator")
        assert "libsolver.so.1 needs libmpich" in words(
            local_job.has_error(line, "mpi-libraries-mixed")
        )


def test_daemon_is_not_on_the_path(cluster_job, hidden_on_n2):
    job = cluster_job
    (job.folder / "mpi/bin").mkdir(parents=True)
    for name in ("orterun", "orted"):
        shutil.copy(shutil.which(name), job.folder / "mpi/bin")
    hidden_on_n2("/usr/bin/orted")
    job.env["PATH"] = f"{job.folder}/mpi/bin:{job.place.login['PATH']}"
    line = "orterun --noprefix -x PATH -x LD_LIBRARY_PATH -H n1,n2,n3 ./app"
    job.fails(line, "orted: not found")
    finding = job.has_error(line, "launcher-daemon-missing")
    assert finding["hosts"] == ["n2"]
    job.is_repaired(finding, "confirmed", ALL_HOSTS)


def test_daemons_library_is_missing(cluster_job, hidden_on_n2):
    job = cluster_job
    loaded = subprocess.check_output(["ldd", "/usr/bin/orted"], text=True)
    library = re.search(r"=> (\S+libopen-rte\S+)", loaded)[1]
    shutil.copy(library, job.lib)
    hidden_on_n2(library)
    line = f"{OPENMPI} -x LD_LIBRARY_PATH -H n1,n2,n3 ./app"
    job.fails(line, "orted: error while loading shared libraries")
    finding = job.has_error(line, "launcher-daemon-missing")
    assert finding["hosts"] == ["n2"] and "libopen-rte" in words(finding)
    job.is_repaired(finding, "confirmed", ALL_HOSTS)


def test_hydras_proxy_is_missing(cluster_job, hidden_on_n2):
    hidden_on_n2("/usr/bin/hydra_pmi_proxy")
    line = f"{HYDRA} -hosts n1,n2,n3 ./app"
    cluster_job.fails(line, "hydra_pmi_proxy: not found|Launch proxy failed")
    report = cluster_job.check(line, "--timeout", "6")
    assert [(each["code"], each["hosts"]) for each in report.findings] == [
        ("launcher-daemon-missing", ["n2"])
    ]


@pytest.mark.parametrize(
    "mpi, options",
    [
        ("openmpi5", "--np=2 --mapby node --prepend-env TOKEN[:] a --fwd-environment"),
        ("intel", "-gpath ."),
    ],
)
def test_options_of_other_releases(cluster_job, mpi, options):
    use_mpi(cluster_job, mpi)
    line = f"{launch(mpi)} {options} ./app"
    cluster_job.works(line, TWO)
    assert not cluster_job.check(line).codes


def test_intel_puts_its_path_before_any_relative_name(cluster_job):
    use_mpi(cluster_job, "intel")
    line = f"{launch('intel')} -path /bin ./app"
    cluster_job.fails(line, "")  # its own message is often lost
    assert cluster_job.check(line).codes == ["program-not-found"]
