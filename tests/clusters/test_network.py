"""Interfaces that lead MPI astray, and transports that cannot load."""

import contextlib
import glob
import re
import shutil
import subprocess

import pytest

from support.cluster import wait_until
from support.mpi import OPENMPI
from support.product import words
from support.witness import has_finding, launch, rdma_device, use_mpi, worlds

TWO = ["n1", "n2"]
COMPLAINT = r"accepted a TCP connection|UCX +ERROR|unreachable|connect.*failed|signal 11"


@pytest.fixture
def job(cluster_job):
    return cluster_job


@contextlib.contextmanager
def interfaces(job, addresses, carrier=True):
    """Gives n1, n2... an interface each that is connected to nothing."""
    with contextlib.ExitStack() as undo:
        for host, address in zip(TWO, addresses):
            ip(job, host, "link add docker0 type veth peer name container")
            undo.callback(ip, job, host, "link delete docker0")
            ip(job, host, f"address add {address} dev docker0")
            ip(job, host, f"link set container {'up' if carrier else 'down'}")
            ip(job, host, "link set docker0 up")
            state = f"on-host {host} {IP} -brief link show docker0"
            assert wait_until(lambda: (" UP " in job.place.output(state)) == carrier)
        yield


IP = shutil.which("ip", path="/usr/sbin:/sbin:/usr/bin")


def ip(job, host, line):
    job.place.on(host, IP, *line.split())


def is_stuck(job, line):
    with job.running(line) as (process, output):
        wait_until(lambda: re.search(COMPLAINT, output()) or process.poll() is not None, seconds=5)
        if len(job.ranks()) == 2:
            pytest.skip("this release of the MPI passes over that interface")


def is_cured(job, line, code, severity):
    is_stuck(job, line)
    report = job.check(line)
    assert [(each["code"], each["severity"]) for each in report.findings] == [(code, severity)]
    assert report.only(code)["hosts"] == TWO and "docker0" in words(report.only(code))
    assert worlds(job.is_repaired(report.only(code), "confirmed", TWO)) == [2, 2]
    assert not job.check(report.only(code)["fixes"][0]["command"]).codes


@pytest.mark.parametrize(
    "mpi, carrier, severity",
    [
        ("openmpi", False, "error"),
        ("openmpi5", False, "error"),
        ("mpich", True, "warning"),
        ("intel", True, "warning"),
    ],
)
def test_same_address_on_two_hosts(job, mpi, carrier, severity):
    use_mpi(job, mpi)
    with interfaces(job, ["172.17.0.1/16"] * 2, carrier):
        is_cured(job, f"{launch(mpi)} ./app", "duplicate-address", severity)


@pytest.mark.parametrize(
    "mpi, options",
    [
        ("openmpi", "--mca btl_tcp_if_exclude lo,172.16.0.0/12"),
        ("mpich", ""),
        ("intel", ""),
    ],
)
def test_same_address_that_is_not_used(job, mpi, options):
    use_mpi(job, mpi)
    with interfaces(job, ["172.17.0.1/16"] * 2, carrier=False):
        job.is_healthy(f"{launch(mpi)} {options} ./app", TWO)


def test_same_address_without_mpi_or_beside_rdma(job):
    with interfaces(job, ["172.17.0.1/16"] * 2):
        job.is_healthy(f"{launch('openmpi')} -x LD_LIBRARY_PATH ./app", TWO)
        use_mpi(job, "openmpi")
        with rdma_device(job, TWO):
            report = job.check(f"{launch('openmpi')} ./app")
    assert report.only("duplicate-address")["severity"] == "note"


STRAYS = ["192.168.1.1/24", "192.168.2.1/24"]


@pytest.mark.parametrize("mpi", ["openmpi", "mpich", "intel"])
def test_interfaces_that_do_not_reach_each_other(job, mpi):
    use_mpi(job, mpi)
    with interfaces(job, STRAYS):
        is_cured(job, f"{launch(mpi)} ./app", "interface-unshared", "warning")


@pytest.mark.parametrize("mpi, addresses", [("openmpi", STRAYS[:1]), ("openmpi5", STRAYS)])
def test_stray_interface_that_does_no_harm(job, mpi, addresses):
    use_mpi(job, mpi)
    with interfaces(job, addresses):
        job.is_healthy(f"{launch(mpi)} ./app", TWO)


def test_routed_interfaces_are_a_note(job):
    use_mpi(job, "openmpi")
    with interfaces(job, STRAYS), contextlib.ExitStack() as undo:
        for host, other in (("n1", 2), ("n2", 1)):
            ip(job, host, f"route add 192.168.{other}.0/24 via 10.213.0.{other}")
            undo.callback(ip, job, host, f"route delete 192.168.{other}.0/24")
        job.works(f"{launch('openmpi')} ./app", TWO)
        has_finding(job, f"{launch('openmpi')} ./app", "interface-unshared", "note")


def test_transport_that_cannot_load(job, hidden_on_n2):
    plug_ins = glob.glob("/usr/lib/*/openmpi/lib/openmpi3/mca_pml_ucx.so")
    if not plug_ins:
        pytest.skip("this Open MPI has no plug-in for UCX")
    use_mpi(job, "openmpi")
    line = f"{OPENMPI} -H n1,n2 --mca pml ^cm --mca mca_base_component_show_load_errors 1 ./app"
    with rdma_device(job, TWO):
        assert "transport-unavailable" not in job.check(line).codes

    loaded = subprocess.check_output(["ldd", *plug_ins], text=True)
    library = re.search(r"=> (\S+libucp\S+)", loaded)[1]
    shutil.copy(library, job.lib)
    hidden_on_n2(library)
    job.env["LD_LIBRARY_PATH"] = job.lib
    assert not job.check(line).codes, "there is no hardware for it"

    def falls_back(command):
        assert worlds(job.works(f"{command} >said 2>&1", TWO)) == [2, 2]
        return "unable to open mca_pml_ucx" in (job.folder / "said").read_text()

    with rdma_device(job, TWO):
        assert falls_back(line)
        finding = job.check(line).only("transport-unavailable")
        assert finding["hosts"] == ["n2"] and "libucp" in words(finding)
        assert not falls_back(finding["fixes"][0]["command"])
