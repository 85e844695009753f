"""CUDA with MPI on a real card, with nvcc and an Open MPI that is not CUDA-aware."""

import os
import subprocess

import pytest

from support.mpi_run import PROGRAMS, lines_of, marked_lines

pytestmark = pytest.mark.skipif(
    os.environ.get("JOBDOCTOR_TEST_GPU") != "1", reason="needs a card, and JOBDOCTOR_TEST_GPU=1"
)

RACES = """wrong_stream event_too_early streams_not_joined default_stream_does_not_wait
    receive_during_upload kernel_not_awaited persistent_send""".split()
HEALTHY = ["halo_beside_kernel", "send_during_upload", "graph_and_callback"]


@pytest.fixture
def openmpi(openmpi):
    """The driver and the launcher may need this machine's settings."""
    openmpi.env = {**os.environ, **openmpi.env}
    return openmpi


def on_mpi(report):
    found = [each for each in report.findings if each["code"].startswith("mpi-")]
    return [(each["code"], each["severity"], lines_of(each)) for each in found]


def run_cases(runner, mode, *names):
    flags = subprocess.check_output(["mpicc.openmpi", "--showme"], text=True).split()
    flags = [flag for flag in flags if flag[:2] in ("-I", "-L", "-l")]
    program = runner.builder.build(
        "cuda", "nvcc", "-g", "-arch=native", "main.c", "cuda.cu", *flags
    )
    return runner.run([*runner.launch(), program, "single", mode, *names])


def test_races_are_found_though_the_timing_is_lucky(openmpi):
    report = run_cases(openmpi, "wrong", *RACES, "kernel_reads_what_is_sent")
    expected = [("mpi-gpu-race", "error", marked_lines("cuda.cu", name)) for name in RACES]
    expected += [("mpi-gpu-race", "note", marked_lines("cuda.cu", "kernel_reads_what_is_sent"))]
    assert on_mpi(report) == expected, report


def test_correct_twins(openmpi):
    names = [*RACES, *HEALTHY, "kernel_reads_what_is_sent", "device_pointer"]
    report = run_cases(openmpi, "right", *names)
    assert (report.output, on_mpi(report)) == ("finished\n", []), report
    assert "were not traced" not in str(report.not_checked)


def test_a_device_pointer_is_the_one_cause_of_its_crash(openmpi):
    report = run_cases(openmpi, "wrong", "device_pointer")
    lines = marked_lines("cuda.cu", "device_pointer")
    assert on_mpi(report) == [("mpi-device-buffer", "error", lines)], report


@pytest.mark.parametrize(
    "way, code", [("right", None), ("early", "mpi-gpu-race"), ("device", "mpi-device-buffer")]
)
def test_cupy_with_mpi4py(openmpi, way, code):
    python = os.environ.get("JOBDOCTOR_TEST_PYTHON") or pytest.skip("needs JOBDOCTOR_TEST_PYTHON")
    report = openmpi.run([*openmpi.launch(), python, PROGRAMS / "cupy_ranks.py", way])
    assert [each[:2] for each in on_mpi(report)] == ([(code, "error")] if code else []), report
    assert report.output == ("" if way == "device" else "finished\n")
