"""`check`'s rules inside the one launch of `run`, with real launchers on several hosts."""

import shlex
import shutil

import pytest

from support.cluster import PRIVATE
from support.desk import compile_library, compile_program
from support.mpi import ALL_HOSTS, HYDRA, OPENMPI
from support.product import words
from support.run_desk import dies_of, is_unblamed, watch
from support.witness import launch, rdma_device, use_mpi, worlds

TWO = ["n1", "n2"]


@pytest.fixture
def job(cluster_job):
    cluster_job.env["OMPI_MCA_odls_base_sigkill_timeout"] = 0
    return cluster_job


@pytest.mark.parametrize(
    "launcher", [f"{OPENMPI} -H n1,n2,n3", f"{HYDRA} -genvnone -hosts n1,n2,n3"]
)
def test_a_library_path_that_is_not_forwarded(job, launcher):
    finding = dies_of(job, f"{launcher} ./app", "library-not-found")
    assert set(finding["hosts"]) <= {"n2", "n3"}
    assert "does not forward LD_LIBRARY_PATH" in words(finding)
    job.is_repaired(finding, "verified", ALL_HOSTS)
    is_unblamed(job, finding["fixes"][0]["command"])


def test_a_secret_stays_out_of_the_fix(job):
    report = watch(job, f"{OPENMPI} -x TOKEN=hunter2 -H n1,n2 ./app")
    assert "$TOKEN" in report.only("library-not-found")["fixes"][0]["command"]
    assert "hunter2" not in report.stdout + report.stderr


def test_a_program_on_one_host_only(job):
    job.place.on("n1", "cp", "/bin/true", PRIVATE / "app")
    assert dies_of(job, f"{OPENMPI} -H n1,n2 {PRIVATE}/app", "program-not-found")["hosts"] == ["n2"]


def test_an_old_library_on_another_host(job):
    def library(folder, version):
        script = job.write("versions", f"{version} {{ solve; }};")
        path = job.folder / folder / "libsolve.so"
        return compile_library(path, "solve() {}", f"-Wl,--version-script={script}")

    compile_program(job.folder / "app", "main() { solve(); return 0; }", library("new", "V2"))
    job.place.on("n2", "cp", library("old", "V1"), PRIVATE)
    line = f"{OPENMPI} -x LD_LIBRARY_PATH={PRIVATE} -H n2 ./app"
    assert dies_of(job, line, "version-not-found")["hosts"] == ["n2"]


def test_a_damaged_library_on_another_host(job):
    library = compile_library(job.folder / "libsolve.so", "solve() {}")
    compile_program(job.folder / "app", "main() { solve(); return 0; }", library)
    job.place.on("n2", "sh", "-c", f"echo text > {PRIVATE}/libsolve.so")
    line = f"{OPENMPI} -x LD_LIBRARY_PATH={PRIVATE} -H n2 ./app"
    assert dies_of(job, line, "library-invalid")["hosts"] == ["n2"]


def test_an_undefined_symbol_on_another_host(job):
    def library(folder, source):
        return compile_library(job.folder / folder / "libsolve.so", source)

    compile_program(job.folder / "app", "main() { solve(); return 0; }", library("a", "solve() {}"))
    job.place.on("n2", "cp", library("b", "other() {}"), PRIVATE)
    line = f"{OPENMPI} -x LD_LIBRARY_PATH={PRIVATE} -H n2 ./app"
    assert dies_of(job, line, "symbol-undefined")["hosts"] == ["n2"]


def test_a_missing_launcher(job):
    dies_of(job, "/absent/mpirun -n 2 ./app", "program-not-found")


def test_a_dlopen_that_fails_on_another_host(job):
    program = "import ctypes; ctypes.CDLL('libsolver' + '.so.1')"
    line = f"{OPENMPI} -H n1,n2 python3 -c {shlex.quote(program)}"
    finding = dies_of(job, line, "library-not-found")
    assert finding["hosts"] == ["n2"]
    is_unblamed(job, finding["fixes"][0]["command"])


def test_the_wrong_launcher_is_silent_but_real(job):
    use_mpi(job, "mpich")
    report = watch(job, f"{launch('openmpi')} ./app")
    assert report.errors == ["launcher-mismatch"], report
    assert worlds(job.is_repaired(report.findings[0], "verified", TWO)) == [2, 2]


def test_a_healthy_mpi_job(job):
    use_mpi(job, "openmpi")
    is_unblamed(job, f"{launch('openmpi')} ./app")


def test_hosts_that_differ(job):
    other = compile_library(job.folder / "other/libsolver.so.1", "solver_version() { return 7; }")
    job.place.on("n1", "cp", job.programs.solver, PRIVATE)
    job.place.on("n2", "cp", other, PRIVATE)
    report = watch(job, f"{OPENMPI} -x LD_LIBRARY_PATH={PRIVATE} -H n1,n2 ./app")
    assert (report.status, report.alarms) == (0, [("warning", "hosts-differ")]), report


def test_falling_back_from_the_fast_network(job):
    """A folder in /sys stands in for the adapter."""
    gone = compile_library(job.folder / "gone/libnl-gone.so", "")
    compile_library(job.folder / "libibverbs.so.1", "", gone)
    shutil.rmtree(gone.parent)
    program = "import ctypes\ntry: ctypes.CDLL('./libibverbs.so.1')\nexcept OSError: pass"
    line = f"{OPENMPI} -H n1,n2 python3 -c {shlex.quote(program)}"
    with rdma_device(job, ["n2"]):
        report = watch(job, line)
    assert report.alarms == [("warning", "library-not-found")], report
    finding = report.only("library-not-found")
    assert finding["hosts"] == ["n2"] and "an RDMA device" in words(finding)


def test_slurm_ends_the_step_at_the_first_death(slurm_job):
    job = slurm_job
    line = "srun --kill-on-bad-exit --export=NONE -N2 -n2 ./app"
    job.is_repaired(dies_of(job, line, "library-not-found"), "verified", 2)


def test_a_launch_in_which_no_rank_starts(job):
    line = f"{OPENMPI} --launch-agent {PRIVATE}/orted -x LD_LIBRARY_PATH -H n2 ./app"
    assert dies_of(job, line, "launcher-daemon-missing")["hosts"] == ["n2"]
    assert "slots" in words(dies_of(job, f"{OPENMPI} -H n1 -n 9 ./app", "launch-failed"))


def test_an_output_file_that_a_variable_names_gets_no_frames(slurm_job):
    slurm_job.env["SLURM_STDOUTMODE"] = "out"
    watch(slurm_job, "srun -N2 -n2 echo done")
    assert (slurm_job.folder / "out").read_text() == "done\n" * 2


@pytest.mark.parametrize("options", ["-ln2", "-n2"])
def test_labels_of_frames_are_taken_out_too(slurm_job, options):
    slurm_job.env |= {} if "l" in options else {"SLURM_LABELIO": "1"}
    assert watch(slurm_job, f"srun -N2 {options} true").stderr.startswith("verdict")
