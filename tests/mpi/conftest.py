import os

import pytest

from support.cluster import LocalHost
from support.mpi import Job
from support.mpi_run import MPIS, Builder, Runner


@pytest.fixture(scope="session")
def builder(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base) / "mpi-programs"
    folder.mkdir(exist_ok=True)
    return Builder(folder)


@pytest.fixture(scope="session")
def usable(programs, tmp_path_factory):
    """Gives its argument back, or skips the test if that MPI cannot form a job here."""
    seen = set()

    def check(mpi):
        if mpi not in seen:
            host = LocalHost()
            try:
                Job(host, programs, tmp_path_factory.mktemp("probe")).use_cuda_mpi(mpi)
            finally:
                host.close()
            seen.add(mpi)
        return mpi

    return check


@pytest.fixture(params=MPIS)
def mpi(request, usable):
    return usable(request.param)


def _local_runner(builder, mpi, folder):
    host = LocalHost()
    yield Runner(host, builder, mpi, folder)
    host.close()


@pytest.fixture
def local(builder, mpi, tmp_path):
    """Once for each MPI."""
    yield from _local_runner(builder, mpi, tmp_path)


@pytest.fixture
def openmpi(builder, tmp_path):
    """For what does not depend on the MPI."""
    yield from _local_runner(builder, "openmpi", tmp_path)


@pytest.fixture
def remote(cluster, builder, mpi, tmp_path):
    yield Runner(cluster, builder, mpi, tmp_path)
    cluster.reset()
