"""The verdict, each rank's time, and a deadlock's cycle."""

import json
import math

import pytest

from support.desk import run
from support.mpi_run import SETTINGS
from support.product import REPOSITORY, jobdoctor
from support.samples import sample
from support.verdict import rejudge

# Rank 3 is stuck too, but outside the cycle.
RING = """#include <mpi.h>
int main(int count, char **words) {
    int rank, value, source[] = {2, 0, 1, 0};
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Recv(&value, 1, MPI_INT, source[rank], 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}
"""


def recorded_run(name):
    return json.loads((REPOSITORY / f"tests/run/recorded/{name}.json").read_text())


def arrows(page):
    """Each arrow's two ranks, by the nodes that lie nearest to its tail and its tip."""
    nodes = page.each(
        ".cycle g", "[e.lastChild.textContent, (m => [m.e, m.f])(e.transform.baseVal[0].matrix)]"
    )
    start = "(p => [p.x, p.y])(e.getPointAtLength(0))"
    ends = zip(page.each(".wait", start), page.each(".head", start))
    return [
        tuple(min(nodes, key=lambda node: math.dist(node[1], point))[0] for point in pair)
        for pair in ends
    ]


def test_a_real_deadlock(view, local_job):
    source = local_job.write("ring.c", RING)
    run("mpicc.openmpi", "-g", "-o", "ring", source.name, cwd=local_job.folder)
    local_job.env = SETTINGS
    words = "run --format html -o ring.html -- mpirun.openmpi -n 4 ./ring".split()
    assert jobdoctor(*words, prefix=local_job.prefix()).returncode == 1
    page = view((local_job.folder / "ring.html").read_text())
    assert page.each("h1") == ["the application is at fault"]
    assert arrows(page) == [("0", "2"), ("2", "1"), ("1", "0")]
    assert page.each(".cycle li")[0].endswith(
        "waits in MPI_Recv for a message with tag 5 from rank 2 at ring.c:6"
    )


@pytest.mark.parametrize(
    "size, drawn",
    [
        (1, [("0", "0")]),
        (2, [("0", "1"), ("1", "0")]),
        (1000, [*((str(n), str(n + 1)) for n in range(7)), ("7", "992"), ("992", "0")]),
    ],
)
def test_cycles_of_other_sizes(view, size, drawn):
    report = sample("run-2")
    finding = report["findings"][0]
    finding["cycle"] = [{**finding["cycle"][0], "rank": n} for n in range(size)]
    assert arrows(view(report)) == drawn


def test_each_rank_s_bar_is_in_proportion(view, tmp_path):
    report = rejudge(tmp_path, recorded_run("two-ranks-one-card")).json
    page, time = view(report), report["run"]["time"]
    assert page.each("h1") == ["the launch is at fault"]
    assert page.each("header .evidence li") == report["blame_evidence"]
    longest = max(row["seconds"] for row in time["ranks"])
    for part in ("computing", "mpi", "gpu_wait", "other", "kernels", "copies", "gpu_idle"):
        shares = page.each(
            f".bars:not(.items) .stack .{part}", "e.offsetWidth / e.parentElement.offsetWidth"
        )
        expected = [row[part] / longest for row in [*time["ranks"], time["merged"]]]
        assert shares == pytest.approx(expected, abs=0.01), part
    assert page.each(".items code")[0] == time["kernels"][0]["name"]


def test_a_host_that_was_not_watched_to_the_end(tmp_path):
    facts = recorded_run("two-ranks-one-card")
    assert "unchecked_hosts" not in rejudge(tmp_path, facts).json
    facts["ranks"][1].update(host="n2", has_ended=False)
    assert rejudge(tmp_path, facts).json["unchecked_hosts"] == ["n2"]


def test_one_slow_rank_in_32768_is_seen(view, tmp_path):
    report = sample("run-3")
    time = report["run"]["time"]
    report["hosts"] = [f"node{n:04}" for n in range(4096)]
    usual = time["merged"] = {**time["merged"], "seconds": 10, "computing": 4, "mpi": 6}
    usual.update(gpu_wait=0, other=0)
    time["ranks"] = [{**usual, "rank": n, "host": report["hosts"][n // 8]} for n in range(32768)]
    time["ranks"][20000].update(computing=9, mpi=1)
    page = view(report)
    assert (tmp_path / "viewed.html").stat().st_size < 200_000
    assert page.each("#time th[scope=row]")[0] == "rank 20000 node2500"
    heights = page.each(".most", "e.getAttribute('d').match(/[\\d.]+(?=h)/g).map(y => 100 - y)")[0]
    assert heights == [90 if n == 20000 * 256 // 32768 else 40 for n in range(256)]


def test_messages_that_differ(view):
    report = sample("run-1")
    assert view(report).each("#messages .badge") == []
    report["run"]["messages"][0]["arrived"]["checksum"] = "0"
    assert view(report).each("#messages .badge") == ["the data differs"]
