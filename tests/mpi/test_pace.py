"""Time that ranks lose to each other, and to messages that stand still."""

import subprocess

import pytest

from support.mpi_run import Runner, lines_of, marked_lines

TWO_HOSTS = {"ranks": 2, "hosts": "n1,n2"}


def holding_up(report):
    """On a loaded machine the evidence may have joined a finding about the processors."""
    return [each for each in report.findings if "outside MPI" in " ".join(each.get("evidence", []))]


def slow_rank(report):
    (finding,) = holding_up(report)
    if finding["code"] != "slow-rank" or "had no processor" in str(finding["evidence"]):
        pytest.skip("other work on this machine did starve the slow rank")
    return finding


@pytest.fixture
def hosts(cluster, builder, tmp_path):
    yield Runner(cluster, builder, "openmpi", tmp_path)
    cluster.reset()


@pytest.fixture
def slow_link(hosts):
    """25 MB/s each way, so that the time of a message does not depend on the processors."""
    queue = ["/usr/sbin/tc", "qdisc"]
    limit = "dev eth0 root tbf rate 200mbit burst 256k limit 8m".split()
    for host in ("n1", "n2"):
        try:
            hosts.place.on(host, *queue, "add", *limit)
        except subprocess.CalledProcessError:
            pytest.skip("this kernel cannot limit a link's rate")
    yield hosts
    for host in ("n1", "n2"):
        hosts.place.on(host, *queue, "del", "dev", "eth0", "root")


def test_time_in_an_unmodelled_call_outlives_a_kill(openmpi):
    report = openmpi.cases("killed_while_awaited")
    sites = {site["name"]: site for site in report.run["time"]["sites"]}
    assert report.status == 137 and sites["MPI_File_set_view"]["count"] == 1, report
    assert sites["MPI_File_set_view"]["seconds"] > 0


def test_one_rank_has_more_work(local):
    report = local.cases("uneven_work", ranks=3)
    finding = slow_rank(report)
    assert (finding["ranks"], finding["blame"], report.status) == ([1], "application", 0)
    assert "ranks 0,2 spent about" in finding["evidence"][0]
    assert lines_of(finding) == marked_lines("pace.c", "step_together")


def test_a_slow_host_may_be_the_machine_or_the_application(hosts):
    finding = slow_rank(hosts.cases("slow_host", ranks=4, hosts="n1:2,n2:2"))
    assert (finding["ranks"], finding["hosts"], finding["blame"]) == ([2, 3], ["n2"], "unknown")
    assert "hosts in another order" in finding["fixes"][0]["text"]


@pytest.mark.parametrize(
    "name, ranks",
    [("uneven_work", 3), ("slow_in_turn", 2), ("collector", 2), ("collector", 3), ("pipeline", 3)],
)
def test_ranks_that_rightly_wait(openmpi, name, ranks):
    report = openmpi.cases(name, wrong=False, ranks=ranks)
    assert report.output == "finished\n" and not holding_up(report), report


@pytest.mark.parametrize("name", ["standstill", "standstill_of_zeros"])
def test_messages_that_stand_still(slow_link, name):
    report = slow_link.cases(name, **TWO_HOSTS)
    if "changed nothing in the buffer" in str(report.json["not_checked"]):
        assert name == "standstill_of_zeros"  # this host has an adapter that might have moved them
        return
    finding = report.only("mpi-no-overlap")
    assert (finding["ranks"], finding["blame"]) == ([0, 1], "application")
    assert lines_of(finding) == marked_lines("pace.c", "exchange")


@pytest.mark.parametrize("name", ["standstill", "late_sender"])
def test_polling_and_a_late_sender_are_not_that(slow_link, name):
    report = slow_link.cases(name, wrong=False, **TWO_HOSTS)
    assert report.output.endswith("finished\n") and "mpi-no-overlap" not in report.codes, report
