"""`run` on a real card: planted faults, their healthy twins, and programs from elsewhere.

These run only with JOBDOCTOR_TEST_GPU=1, one at a time, on an idle machine with nvcc, make, an
Open MPI that is not CUDA-aware, six cores and one card. The work is sized for an H100. Some need:
  JOBDOCTOR_TEST_PYTHON  a Python that has torchvision, CuPy, mpi4py and JAX
  JOBDOCTOR_TEST_PETSC   gpu/solve.c, built with a PETSc that has CUDA
JOBDOCTOR_TEST_RECORD may name a folder for each run's reports, and its facts for test_recorded.py.
"""

import contextlib
import functools
import itertools
import json
import os
import re
import shlex
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from gpu.cases import CASES, CUT_SHORT, DEAD, FAULTS, SLOWER, check_verdict
from support.desk import run
from support.product import jobdoctor
from support.verdict import rejudge, watch

pytestmark = pytest.mark.skipif(
    os.environ.get("JOBDOCTOR_TEST_GPU") != "1", reason="needs a card, and JOBDOCTOR_TEST_GPU=1"
)
SOURCES = Path(__file__).with_name("gpu")
GIVEN = {"./python": "JOBDOCTOR_TEST_PYTHON", "./solve": "JOBDOCTOR_TEST_PETSC"}
SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}


def parse(line):
    """The environment and the words of a case's command."""
    words = shlex.split(line)
    variables = list(itertools.takewhile(lambda word: "=" in word, words))
    words = [
        (os.environ.get(GIVEN[word]) or pytest.skip(f"needs {GIVEN[word]}"))
        if word in GIVEN
        else word
        for word in words[len(variables) :]
    ]
    return {**os.environ, **SETTINGS, **dict(word.split("=", 1) for word in variables)}, words


def printed(output):
    """Each program prints lines of a name and a value."""
    return dict(re.findall(r"^(\w+) (\S+)$", output, re.M))


class Trials:
    """Runs each case at most once alone, and once under jobdoctor."""

    def __init__(self, folder):
        self.folder = folder
        card = run("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader").split()[0]
        other = 90 if card.startswith("8") else 80
        sizes = [f"SM={card.replace('.', '')}", f"OTHER_SM={other}"]
        shutil.copytree(SOURCES, folder, dirs_exist_ok=True)
        run("make", "-j", *sizes, cwd=folder)

    @contextlib.contextmanager
    def beside(self, neighbour):
        if not neighbour:
            yield
            return
        with subprocess.Popen(
            parse(neighbour)[1], cwd=self.folder, stdout=subprocess.PIPE
        ) as other:
            try:
                assert other.stdout.readline() == b"ready\n"
                yield
            finally:
                other.kill()

    @functools.cache
    def alone(self, name):
        env, words = parse(CASES[name].command)
        with self.beside(CASES[name].neighbour):
            return subprocess.run(
                words, env=env, cwd=self.folder, capture_output=True, text=True, timeout=60
            )

    @functools.cache
    def watched(self, name):
        """The Report, with what the job printed as `printed`."""
        case = CASES[name]
        env, words = parse(case.command)
        with self.beside(case.neighbour):
            report = watch(self.folder, *words, options=case.options.split(), env=env)
        if kept := os.environ.get("JOBDOCTOR_TEST_RECORD"):
            shown = jobdoctor("show", self.folder / "report.json").stdout
            text = f"$ {case.command}\n{report.output}\n{shown}\nStandard error:\n{report.stderr}"
            Path(kept, f"{name}.txt").write_text(text)
            Path(kept, f"{name}.json").write_text(self.scrubbed(report.facts))
        report.printed = printed(report.output)
        return report

    def scrubbed(self, facts):
        """Without this machine's name, folders and serial numbers."""
        facts = json.dumps(facts, separators=(",", ":")).replace(str(self.folder), "/job")
        facts = re.sub(rf"\b{re.escape(socket.gethostname())}\b", "n1", facts)
        facts = re.sub(r"\b[0-9a-f]{8}(-?[0-9a-f]{4}){4}[0-9a-f]{8}\b", "0", facts)
        facts = re.sub(r"(?<![\w.+-])/(?!job\b)(?:[\w.+-]+/)+", "/opt/", facts)
        return facts + "\n"


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    if "PYTEST_XDIST_WORKER" in os.environ:
        pytest.skip("the cases would be each other's neighbours: add --numprocesses 0")
    return Trials(tmp_path_factory.mktemp("trials"))


@pytest.mark.parametrize("name", CASES)
def test_verdict(trials, name):
    case, report = CASES[name], trials.watched(name)
    check_verdict(case, report)
    check_verdict(case, rejudge(trials.folder, report.facts))
    if not case.code:
        assert report.status == case.status


@pytest.mark.parametrize("case", FAULTS, ids=lambda case: case.name)
def test_the_fault_does_harm(trials, case):
    twin = trials.watched(case.twin).printed
    if case.harm == SLOWER:
        faulty = trials.watched(case.name).printed
        assert faulty["result"] == twin["result"]
        assert float(faulty["seconds"]) > 1.25 * float(twin["seconds"])
    elif case.harm == DEAD:
        assert trials.watched(case.name).status == trials.alone(case.name).returncode != 0
    else:
        assert printed(trials.alone(case.name).stdout)["result"] != twin["result"]


@pytest.mark.parametrize("name", ["static", "send", "torch-profiled", "cupy", "jax"])
def test_the_result_is_unchanged(trials, name):
    assert trials.watched(name).printed["result"] == printed(trials.alone(name).stdout)["result"]


def kernel_seconds(report):
    return report.json["run"]["time"]["merged"]["kernels"]


def test_kernel_total_agrees_with_pytorch(trials):
    own, report = printed(trials.alone("torch-profiled").stdout), trials.watched("torch")
    print("PyTorch's own profiler:", own)
    assert report.printed["result"] == own["result"]
    assert kernel_seconds(report) == pytest.approx(float(own["kernel_seconds"]), rel=0.05)


def test_another_profiler_keeps_working(trials):
    own, report = printed(trials.alone("torch-profiled").stdout), trials.watched("torch-profiled")
    assert report.printed["launches"] == own["launches"]
    assert "CUPTI" in json.dumps(report.not_checked)


def test_a_static_program_is_not_called_checked(trials):
    assert "static" in json.dumps(trials.watched("static").not_checked)


@pytest.mark.parametrize("case", CUT_SHORT, ids=lambda case: case.name)
def test_a_job_that_is_cut_short_keeps_its_kernels(trials, case):
    assert kernel_seconds(trials.watched(case.name)) > 0


def test_the_card_is_measured_afterwards(trials):
    (card,) = trials.watched("long-waits").json["gpu"]["cards"]
    assert card["results"]
