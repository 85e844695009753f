"""Fixtures that several test files share. pytest puts this folder on sys.path."""

import re
import subprocess

import pytest

pytest.register_assert_rewrite("support")

from support.cluster import PRIVATE, Cluster, ClusterUnavailable  # noqa: E402
from support.cluster import LocalHost, wait_until  # noqa: E402
from support.fake_card import fake_card  # noqa: E402, F401
from support.mpi import Job, Programs  # noqa: E402


def pytest_report_header():
    return Programs.describe_cudart()


@pytest.fixture(scope="session")
def programs(tmp_path_factory):
    return Programs(tmp_path_factory.mktemp("programs"))


def start_cluster(*options):
    try:
        hosts = Cluster(*options)
    except ClusterUnavailable as why:
        pytest.skip(f"these private test hosts cannot be made here: {why}")
    yield hosts
    hosts.close()


@pytest.fixture(scope="session")
def cluster():
    """Hosts n1 to n3. Each pytest worker has a cluster of its own."""
    yield from start_cluster()


@pytest.fixture(scope="session")
def site():
    """The same with a real Slurm and a real sshd."""
    yield from start_cluster("--slurm", "--sshd")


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


@pytest.fixture
def site_job(site, programs, tmp_path):
    """Like cluster_job, outside any allocation."""
    yield Job(site, programs, tmp_path)
    site.output("scancel --user=root")
    site.reset()
    assert wait_until(lambda: not site.output("squeue --noheader"))


@pytest.fixture
def slurm_job(site_job):
    """Like cluster_job, in an allocation of all three hosts."""
    said = site_job.place.output("salloc --no-shell -N3 --exclusive --gres=gpu:2 2>&1")
    site_job.env["SLURM_JOB_ID"] = re.search(r"Granted job allocation (\d+)", said)[1]
    site_job.env["SLURM_JOB_NODELIST"] = "n[1-3]"
    return site_job


@pytest.fixture
def hidden_on_n2(cluster_job):
    """Gives a function that hides one of the system's files from n2."""
    hidden = []

    def hide(path):
        folder = path.rsplit("/", 1)[0]
        script = f"""mkdir {PRIVATE}/top; mknod {PRIVATE}/top/{path.rsplit("/", 1)[1]} c 0 0
            mount -t overlay overlay -o lowerdir={PRIVATE}/top:{folder} {folder}"""
        try:
            cluster_job.place.on("n2", "sh", "-ec", script)
        except subprocess.CalledProcessError:
            pytest.skip("overlay mounts are not allowed here")
        hidden.append(folder)

    yield hide
    for folder in hidden:
        cluster_job.place.on("n2", "umount", "--lazy", folder)
