"""For the tests of whole clusters: an application that shows the harm, and MPIs to build it with.

Set JOBDOCTOR_OPENMPI5, JOBDOCTOR_INTEL_MPI or JOBDOCTOR_OTHER_MPICH to an installation's prefix to
test with it too.
"""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.cluster import PRIVATE
from support.mpi import HYDRA, OPENMPI

PREFIX_VARIABLES = {
    "openmpi5": "JOBDOCTOR_OPENMPI5",
    "intel": "JOBDOCTOR_INTEL_MPI",
    "other-mpich": "JOBDOCTOR_OTHER_MPICH",
}
MPIS = ["openmpi", "mpich", *PREFIX_VARIABLES]

needs_two_cpus = pytest.mark.skipif(
    not {0, 1} <= os.sched_getaffinity(0), reason="it binds ranks to processors 0 and 1"
)


def prefix_of(mpi):
    if not os.environ.get(PREFIX_VARIABLES[mpi]):
        pytest.skip(f"{PREFIX_VARIABLES[mpi]} does not name an installation")
    return Path(os.environ[PREFIX_VARIABLES[mpi]])


def launcher_of(mpi):
    name = "mpirun" if mpi == "openmpi5" else "mpiexec"
    return {"openmpi": OPENMPI, "mpich": HYDRA}.get(mpi) or f"{prefix_of(mpi)}/bin/{name}"


def launch(mpi, hosts="n1,n2"):
    """That MPI's own launcher, with one rank on each of the hosts."""
    options = "-H" if mpi.startswith("openmpi") else "-ppn 1 -hosts"
    return f"{launcher_of(mpi)} {options} {hosts}"


def compiler_for(mpi):
    """The compiler, and the flags that go after the source."""
    if mpi not in PREFIX_VARIABLES:
        return (f"mpicc.{mpi}", ["-DWITH_MPI"]) if mpi else ("cc", [])
    lib = prefix_of(mpi) / "lib"
    library = min(lib.glob("libmpi.so.[0-9][0-9]"))
    return "cc", ["-DWITH_MPI", f"-I{lib.parent}/include", library, f"-Wl,-rpath,{lib}"]


def use_witness(job, mpi=None, *flags):
    """Makes ./app the witness. It finds libsolver by itself, unless LD_LIBRARY_PATH has another."""
    programs = job.programs
    compiler, mpi_flags = compiler_for(mpi)
    built = programs.log.parent / f"witness-{abs(hash((mpi, *flags)))}"
    if not built.exists():
        source = Path(__file__).with_suffix(".c")
        solver = [programs.solver, f"-Wl,--enable-new-dtags,-rpath,{programs.solver.parent}"]
        command = [compiler, "-o", built, f'-DLOG="{programs.log}"', source, *solver]
        subprocess.run([*command, *mpi_flags, *flags], check=True)
    shutil.copy(built, job.folder / "app")
    del job.env["LD_LIBRARY_PATH"]


def build_library(path, source, *flags):
    path.parent.mkdir(parents=True, exist_ok=True)
    command = ["cc", "-shared", "-fPIC", f"-Wl,-soname,{path.name}", "-o", path, "-xc", "-"]
    subprocess.run([*command, "-xnone", *flags], input=source, text=True, check=True)
    return path


def copy_to(job, hosts, file):
    """Puts the file in the private folder of those hosts, and returns its path there."""
    for host in hosts:
        job.place.on(host, "cp", "-r", file, PRIVATE)
    return PRIVATE / file.name


@contextlib.contextmanager
def rdma_device(job, hosts):
    """Those hosts seem to have one."""
    script = """mount -t tmpfs tmpfs /sys/class; mkdir -p /sys/class/infiniband/mlx5_0
        ln -s ../devices/virtual/net /sys/class/net"""
    with contextlib.ExitStack() as undo:
        for host in hosts:
            job.place.on(host, "sh", "-ec", script)
            undo.callback(job.place.on, host, "umount", "/sys/class")
        yield


def seen(ranks, name):
    """What each rank recorded under that name."""
    return [dict(each.split("=", 1) for each in rank.arguments)[name] for rank in ranks]


def worlds(ranks):
    return [rank.world for rank in ranks]


def has_finding(job, line, code, severity):
    """jobdoctor finds this and nothing else, which is no error. Returns the finding."""
    report = job.check(line)
    assert (report.status, report.codes) == (0, [code]), str(report)
    assert report.only(code)["severity"] == severity, str(report)
    return report.only(code)


def use_mpi(job, mpi):
    use_witness(job, mpi)
    if mpi == "mpich" and worlds(job.works(f"{HYDRA} -n 2 ./app", 2)) != [2, 2]:
        pytest.skip("this MPICH cannot form a job with its own launcher, as on Ubuntu 24.04")
