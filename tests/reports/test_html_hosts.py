"""The host grid and the library tree."""

import json
import subprocess
import sys

from support.gpu_replay import recorded
from support.mpi import OPENMPI
from support.product import REPOSITORY, jobdoctor
from support.samples import sample

sys.path.append(str(REPOSITORY / "bench"))
from replay import Simulation  # noqa: E402

# The names from the root of the tree down to the element.
PATH = """(function up(e) {
  return e ? [...up(e.parentElement.closest("li")), e.firstChild.textContent] : [] })(e)"""


def tiles(page):
    return dict(page.each(".tiles li", "[e.children[1].textContent, e.children[2].textContent]"))


def test_an_edge_that_is_broken_only_on_another_host(view, cluster_job, files):
    files.library("lib/libouter.so", needs=["libinner.so"])
    files.library("lib/libaside.so")
    files.library("more/libinner.so")
    app = files.program(needs=["libaside.so", "libouter.so"], runpath="@/lib")
    cluster_job.env["LD_LIBRARY_PATH"] = files / "more"
    page = view(cluster_job.jobdoctor(f"--format html {OPENMPI} -H n1,n2,n3 {app}").stdout)
    assert tiles(page) == {"n1": "no finding", "n2": "error", "n3": "error"}
    assert page.each("#chain-1 li", PATH) == [["libouter.so"], ["libouter.so", "libinner.so"]]
    assert page.each("#chain-1 figcaption")[0].endswith(("as seen on n2", "as seen on n3"))
    assert page.each("#chain-1 .broken") == ["libinner.so not found on n[2-3]"]
    (here,) = page.each("details .broken")
    assert str(files / "more") in here and here.endswith("not found on n[2-3]")


def test_a_silent_host(view, cluster_job):
    cluster_job.place.set_host("n3", "refuse")
    report = cluster_job.check(f"{OPENMPI} -x LD_LIBRARY_PATH -H n1,n2,n3 ./app")
    assert (report.json["silent_hosts"], "unchecked_hosts" in report.json) == (["n3"], False)
    assert tiles(view(report.json)) == {"n1": "no finding", "n2": "no finding", "n3": "no answer"}


def test_a_host_whose_card_was_not_measured_is_not_shown_as_sound(view, replay):
    facts = recorded()
    assert list(tiles(view(replay.judge(facts).json)).values()) == ["no finding"]
    facts["cards"][0]["measurements"] = []
    assert list(tiles(view(replay.judge(facts).json)).values()) == ["not fully checked"]


def test_each_kind_of_broken_edge(view, files):
    files.library("lib/libold.so", versions=["V1"])
    files.write("lib/libtext.so", "x" * 100)
    files.library("lib/libuser.so", needs=["libold.so"], calls=["solve@V2"])
    files.library("lib/liblazy.so", points_to=["nowhere_defined"])
    for needs, path, problem in [
        ("libuser.so", ["libuser.so", "libold.so"], "lacks V2"),
        ("libtext.so", ["libtext.so"], "cannot be loaded"),
        ("liblazy.so", ["liblazy.so", "nowhere_defined"], "undefined"),
    ]:
        files.program(needs=[needs], rpath="@/lib")
        page = view(files.libs().json)
        assert page.each("#chain-1 .broken", PATH) == [path]
        assert page.each("#chain-1 .badge") == [problem]


def test_a_healthy_tree_has_no_mark_and_shows_what_is_hidden(view, files):
    for folder in ("new", "old"):
        files.library(f"{folder}/liba.so")
    files.program(needs=["liba.so"], runpath="@/new:@/old")
    page = view(files.libs("--tree", "app").json)
    assert (page.each(".broken"), page.each("details.panel", "e.open")) == ([], [True])
    assert f"hides {files / 'old/liba.so'}" in page.each(".hides")


def test_an_edge_is_not_marked_for_a_program_that_meets_it(view, files):
    files.library("lib/liba.so", needs=["libb.so"])
    files.library("more/libb.so")
    files.program("lacks", needs=["liba.so"], rpath="@/lib")
    files.program("meets", needs=["liba.so"], rpath="@/lib:@/more")
    page = view(files.libs("--tree", "lacks", "meets").json)
    assert page.each("details:has(.broken) .tree > b") == ["lacks"]


def test_a_report_without_chains_still_marks_its_edge(view):
    page = view(sample("libs-1"))
    assert page.each(".broken", "[e.textContent, e.checkVisibility()]") == [
        ["libf.so.1 not loaded", True]
    ]


def test_a_very_deep_tree_loses_nothing(view, tmp_path):
    objects = [
        {"name": f"l{n}", "path": f"/{n}", "needed_by": f"/{n - 1}", "found_by": "RPATH"}
        for n in range(1000)
    ]
    report = {**sample("check-1"), "trees": [{"target": "app", "objects": objects}]}
    assert view(report).each(".tree li > b") == [each["name"] for each in objects]
    (tmp_path / "deep.json").write_text(json.dumps(report))
    assert jobdoctor("show", tmp_path / "deep.json").stdout.count(" => ") == 1000


def test_hundreds_of_hosts_through_check(view, tmp_path):
    command = Simulation(tmp_path).cluster(140)["broken"]
    words = [command.argv[0], "--format=html", *command.argv[1:]]
    done = subprocess.run(words, env=command.env, cwd=command.cwd, capture_output=True, text=True)
    page = view(done.stdout)
    assert page.each(".cells .k", "e.title") == [f"node{n:04}" for n in range(0, 140, 7)]
    assert page.each(".states th, .states .number") == ["error", "120", "no finding", "20"]


def test_thousands_of_hosts_fit_one_screen(view, tmp_path):
    report = sample("check-1")
    hosts = report["hosts"] = [f"node{n:04}" for n in range(4096)]
    broken = [n for n in range(4096) if n % 7]
    ranks = [8 * n + local for n in broken for local in range(8)]
    report["findings"][0].update(hosts=[hosts[n] for n in broken], ranks=ranks)
    report.update(silent_hosts=[hosts[700]], unchecked_hosts=[hosts[7]])
    page = view(report)
    assert (tmp_path / "viewed.html").stat().st_size < 200_000
    assert len(page.each(".cells i", "0")) == 4096 and page.boxes("#hosts")[0]["height"] < 700
    assert page.each(".cells .s, .cells .u", "e.title") == ["node0007", "node0700"]
    assert page.boxes(".finding")[0]["height"] < 500
    # The states differ in more than their colours.
    shape = "(s => [s.clipPath, s.borderStyle, s.backgroundImage, s.opacity])(getComputedStyle(e))"
    assert len(set(map(tuple, page.each(".states i", shape)))) == 4
