"""Fixtures that several test files share. pytest puts this folder on sys.path."""

import pytest

pytest.register_assert_rewrite("support")

from support.cluster import Cluster, ClusterUnavailable, LocalHost  # noqa: E402
from support.mpi import Job, Programs  # noqa: E402


def pytest_report_header():
    return Programs.describe_cudart()


@pytest.fixture(scope="session")
def programs(tmp_path_factory):
    return Programs(tmp_path_factory.mktemp("programs"))


@pytest.fixture(scope="session")
def cluster():
    """Hosts n1 to n3. Each pytest worker has a cluster of its own."""
    try:
        hosts = Cluster()
    except ClusterUnavailable as why:
        pytest.skip(f"private test hosts are not allowed here: {why}")
    yield hosts
    hosts.close()


@pytest.fixture
def cluster_job(cluster, programs, tmp_path):
    """A folder with ./app in it, on host n1 of the cluster."""
    yield Job(cluster, programs, tmp_path)
    cluster.reset()


@pytest.fixture
def local_job(programs, tmp_path):
    """A folder with ./app in it, on this machine."""
    host = LocalHost()
    yield Job(host, programs, tmp_path)
    host.close()
