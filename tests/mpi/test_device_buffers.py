"""Device memory in MPI calls, with a stand-in for the driver."""

import pytest

from support.mpi_run import lines_of, marked_lines


@pytest.fixture
def send(openmpi):
    flags = ["-DDRIVER", "-shared", "-fPIC", "device_memory.c"]
    driver = openmpi.builder.build("libcuda.so.1", "mpicc.openmpi", *flags)
    program = openmpi.builder.build("device", "mpicc.openmpi", "-g", "device_memory.c", driver)

    def run(kind):
        openmpi.env["KIND"] = kind
        return openmpi.run([*openmpi.launch(), program])

    return run


@pytest.mark.parametrize("kind", ["unaware", "boastful"])
def test_it_is_the_one_cause_of_the_crash(send, kind):
    report = send(kind)
    assert (report.status, report.codes) == (139, ["mpi-device-buffer"]), report
    assert lines_of(report.findings[0]) == marked_lines("device_memory.c")


def test_it_is_a_note_if_the_data_was_moved_after_all(send):
    report = send("staged")
    assert (report.status, report.only("mpi-device-buffer")["severity"]) == (0, "note")


@pytest.mark.parametrize("kind", ["aware", "managed", "pinned"])
def test_memory_that_mpi_can_use(send, kind):
    report = send(kind)
    assert (report.status, report.findings) == (0, []), report
    gaps = str(report.not_checked)
    assert ("they are in device memory" in gaps) == (kind != "pinned")
    assert "whether copies and kernels had ended" in gaps
