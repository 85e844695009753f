"""The same mistake through each language's binding, and with less debug information."""

import re
import subprocess

import pytest

from support.mpi_run import PROGRAMS, lines_of, marked_lines

PYTHON = "/usr/bin/python3"


def assert_wrong_and_right(runner, *program):
    """Returns the finding of the wrong run."""
    right = runner.run([*runner.launch(), *program])
    assert (right.status, right.verdict, right.findings, right.output) == (0, "ok", [], "42\n")
    wrong = runner.run([*runner.launch(), *program, "wrong"])
    assert (wrong.status, wrong.codes) == (1, ["mpi-type-mismatch"]), wrong
    assert wrong.findings[0]["ranks"] == [0, 1]
    return wrong.findings[0]


@pytest.mark.parametrize("binding", [1, 2, 3], ids=["mpif.h", "mpi", "mpi_f08"])
def test_fortran(local, binding):
    flags = ["-g", "-w", "-fallow-argument-mismatch", f"-DBINDING={binding}", "mismatch.F90"]
    program = local.builder.build(f"fortran{binding}.{local.mpi}", f"mpif90.{local.mpi}", *flags)
    received, sent = assert_wrong_and_right(local, program)["locations"]
    send_line, receive_line = sorted(marked_lines("mismatch.F90"))
    assert (sent["file"], sent["line"]) == send_line
    # gfortran's own line table puts a call that takes array descriptors a few lines late.
    slack = 3 if (local.mpi, binding) == ("mpich", 3) else 0
    assert received["file"] == "mismatch.F90" and 0 <= received["line"] - receive_line[1] <= slack


def test_optimised_cpp(local):
    program = local.builder.build(
        f"cpp.{local.mpi}", f"mpicxx.{local.mpi}", "-g", "-O2", "mismatch.cc"
    )
    finding = assert_wrong_and_right(local, program)
    assert lines_of(finding) == marked_lines("mismatch.cc")
    assert finding["locations"][0]["function"] == "receive<float>"


def test_without_debug_information(openmpi):
    program = openmpi.builder.build("cpp-plain", "mpicxx.openmpi", "mismatch.cc")
    received, sent = assert_wrong_and_right(openmpi, program)["locations"]
    assert re.fullmatch(rf"{program}\+0x[0-9a-f]+", sent["file"]) and "line" not in sent
    assert sent["function"] == "main" and "halo::receive<float>" in received["function"]


def test_mpi4py(openmpi):
    if subprocess.run([PYTHON, "-c", "import mpi4py"]).returncode:
        pytest.skip("mpi4py is not installed")
    finding = assert_wrong_and_right(openmpi, PYTHON, PROGRAMS / "mismatch.py")
    marked = {(str(PROGRAMS / file), line) for file, line in marked_lines("mismatch.py")}
    assert lines_of(finding) == marked
