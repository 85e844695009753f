"""The shim and the checker, built with ThreadSanitizer, under the threaded test programs.

JOBDOCTOR_THOROUGH=1 adds MPICH, the slow programs, and those that are wrong.
"""

import os
import shutil
import subprocess

import pytest

from support.cluster import LocalHost
from support.desk import require, run
from support.mpi_run import PROGRAMS, SETTINGS
from support.product import JOBDOCTOR, REPOSITORY, SANITIZED, jobdoctor

THOROUGH = os.environ.get("JOBDOCTOR_THOROUGH") == "1"
AGENTS = REPOSITORY / "agents"
FLAGS = ["-fsanitize=thread", "-g1", "-O1", "-w", "-pthread", "-D_GNU_SOURCE"]
# The sanitizer allocates before it can follow the shim's malloc, so only our own code calls that.
FLAGS += [f"-D{name}=shim_{name}" for name in ("malloc", "calloc", "realloc", "free")]
LIBRARY = [*FLAGS, "-shared", "-fPIC", "-fvisibility=hidden", "-fno-builtin"]
LIBRARY += ["-I", AGENTS / "mpi", "-I", REPOSITORY / "src"]

RIGHT = "busy_threads threads_share_a_tag sum_in_threads_case take_turns_case"
RUNS = [f"multiple right {RIGHT}", "funneled right query_from_worker"] + THOROUGH * [
    "multiple right busy_windows wait_in_threads_case released_by_thread",
    "multiple wrong sum_in_threads_case",
    "multiple wrong reduce_in_turn_case",
    "multiple wrong wait_in_threads_case",
    "serialized wrong take_turns_case",
    "funneled wrong call_from_worker_case",
]


def build(folder, mpi):
    helpers, compiler = folder / "agents/mpi", f"mpicc.{mpi}"
    helpers.mkdir(parents=True)
    shutil.copy(JOBDOCTOR, folder)
    shim = [
        *AGENTS.glob("mpi/shim/*.c"),
        AGENTS / "gpu/tracer/redirect.c",
        AGENTS / "audit/ending.c",
    ]
    run("gcc", *LIBRARY, "-o", helpers / "jobdoctor-shim.so", *shim)
    aliases = [f"-Wl,--defsym=hash_{name}=hash_plain" for name in ("avx2", "avx512")]
    checker = [
        *AGENTS.glob("mpi/checker/*.c"),
        AGENTS / "mpi/shim/names.c",
        REPOSITORY / "src/system/run_socket.c",
        "-DHASH_NAME=hash_plain",
    ]
    run(compiler, *LIBRARY, "-o", helpers / f"jobdoctor-{mpi}.so", *checker, *aliases)
    cases = [
        PROGRAMS / "main.c",
        PROGRAMS / "threads.c",
        REPOSITORY / "tests/limits/busy_threads.c",
    ]
    run(
        compiler,
        *FLAGS,
        "-I",
        PROGRAMS,
        "-o",
        folder / "cases",
        *cases,
        helpers / "jobdoctor-shim.so",
    )


@pytest.fixture(scope="module", params=["openmpi"] + THOROUGH * ["mpich"])
def watch(request, tmp_path_factory):
    """Gives a function that runs cases, and returns all that was written."""
    mpi, folder, host = request.param, tmp_path_factory.mktemp("threads"), LocalHost()
    require(f"mpicc.{mpi}")
    if SANITIZED:
        pytest.skip("it builds its own checker, so it would only repeat itself")
    # Before GCC 14, the sanitizer fails under the wider address randomisation of new kernels.
    if subprocess.run(["setarch", "-R", "true"]).returncode:
        pytest.skip("address randomisation cannot be turned off here")
    build(folder, mpi)
    # The option leaves out what the MPI library does itself, with locks that cannot be seen.
    env = {**SETTINGS, "TSAN_OPTIONS": "ignore_noninstrumented_modules=1", "UCX_MEM_EVENTS": "no"}
    prefix = [
        *host.prefix(folder, env),
        "setarch",
        "-R",
        "sh",
        "-c",
        'shift; exec ./jobdoctor "$@"',
        "sh",
    ]

    def run_cases(words):
        done = jobdoctor(
            "run", f"mpirun.{mpi}", "-n", 2, "./cases", *words.split(), prefix=prefix, timeout=300
        )
        return done.stdout + done.stderr

    yield run_cases
    host.close()


def test_no_race_in_the_checker(watch):
    assert "ThreadSanitizer: data race" in watch("multiple wrong plain_race")
    for words in RUNS:
        said = watch(words)
        assert "ThreadSanitizer" not in said, said
        if "wrong" in words:
            assert "[mpi-" in said, said
        else:
            assert "finished" in said and "error[" not in said, said
            assert "not checked: the use of MPI" not in said, said
