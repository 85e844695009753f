"""`show` renders a saved report as the live run did, and exits as it did."""

import json
import re

import pytest

from support.desk import compile_program
from support.gpu_replay import recorded, result
from support.product import REPOSITORY, jobdoctor
from support.samples import sample
from support.verdict import rejudge

INTERRUPTED, NEVER_MET = 1, 3  # How a run ends, in its facts.

# Two runs of one command differ only in how long they took.
DURATION = re.compile(r'[\d.]+(?= s(\.|</li>\n(<li>.*\n)*</ul>\n</header>))|(?<=\n  "seconds": ).*')


def assert_shown_alike(run, folder, status):
    """`run` takes options, and gives the CompletedProcess."""
    saved = folder / "saved.json"
    saved.write_text(run("--format=json").stdout)
    for form in ("text", "json", "html"):
        live, shown = run(f"--format={form}"), jobdoctor("show", f"--format={form}", saved)
        assert (live.returncode, shown.returncode) == (status, status)
        assert DURATION.sub("", shown.stdout) == DURATION.sub("", live.stdout)
        assert shown.stderr == live.stderr


@pytest.mark.parametrize(
    "words, status",
    [
        ("libs ./healthy", 0),
        ("libs --tree ./broken ./healthy", 1),
        ("libs ./healthy ./absent", 2),
        ("check ./broken", 1),
        ("check --env LD_PRELOAD=libgone.so ./healthy", 0),
        ("check --strict --env LD_PRELOAD=libgone.so ./healthy", 1),
        ("explain failed.log", 1),
        ("explain quiet.log", 3),
    ],
)
def test_of_files(files, words, status):
    files.library("lib/liba.so")
    files.program("healthy")
    files.program("broken", needs=["liba.so"])
    files.write("quiet.log", "step 1\n")
    files.write("failed.log", "ModuleNotFoundError: No module named 'torch'\n")
    command, *rest = words.split()
    assert_shown_alike(
        lambda form: jobdoctor(command, form, *rest, cwd=files.top, env={}), files.top, status
    )


@pytest.mark.parametrize(
    "name, flags, status", [("h200-suite", [], 0), ("h200-shared", ["--strict"], 1)]
)
def test_of_cards(replay, tmp_path, name, flags, status):
    facts = recorded(name)
    # Saved to six digits, this rounds up, and unsaved it would round down.
    memory = result(facts["cards"][0], "memory")
    memory["seconds"], memory["bytes"] = 0.001, 4371499999.0
    assert_shown_alike(lambda form: replay.run(facts, form, *flags), tmp_path, status)


def test_strict_can_be_added_afterwards(tmp_path):
    saved = tmp_path / "saved.json"
    saved.write_text(json.dumps(sample("gpu-1")))
    assert [jobdoctor("show", *flags, saved).returncode for flags in ([], ["--strict"])] == [0, 1]


@pytest.mark.parametrize(
    "flags, command, status",
    [
        ([], ["true"], 0),
        ([], ["sh", "-c", "exit 7"], 7),
        ([], ["sh", "-c", "kill -9 $$"], 137),
        ([], ["./broken"], 127),
        ([], ["./static"], 0),
        (["--strict"], ["env", "LD_PRELOAD=libgone.so", "true"], 1),
    ],
)
def test_of_a_run(files, flags, command, status):
    files.program("broken", needs=["libgone.so"])
    compile_program(files / "static", "int main() {}", "-static")
    live = jobdoctor("run", "--format=json", "-oa.json", *flags, "--", *command, cwd=files.top)
    shown = jobdoctor("show", "--format=json", "-ob.json", "a.json", cwd=files.top)
    assert (live.returncode, shown.returncode) == (status, status)
    assert shown.stderr and live.stderr.endswith(shown.stderr)
    assert (files / "b.json").read_text() == (files / "a.json").read_text()


def test_of_a_run_in_each_form(files):
    files.library("lib/liba.so")
    files.program("broken", needs=["liba.so"])

    def run(form):
        jobdoctor("run", form, "-o", "report", "./broken", cwd=files.top)
        return (files / "report").read_text()

    saved = files.write("saved.json", run("--format=json"))
    # Two runs differ in their times, so only the findings are compared.
    for form, start, end in [("text", "error[", "\n\n"), ("html", "<main>", '<section id="hosts"')]:
        live, shown = run(f"--format={form}"), jobdoctor("show", f"--format={form}", saved).stdout
        findings = [text[text.index(start) :].partition(end)[0] for text in (live, shown)]
        assert findings[0] == findings[1] and "LD_LIBRARY_PATH" in findings[0]


def test_a_job_that_never_started_is_unanswered(tmp_path):
    facts = json.loads((REPOSITORY / "tests/run/recorded/short.json").read_text())
    for end, status in [(INTERRUPTED, 0), (NEVER_MET, 3)]:
        report = rejudge(tmp_path, {**facts, "end": end})
        (tmp_path / "saved.json").write_text(report.stdout)
        assert report.verdict == "incomplete"
        assert jobdoctor("show", tmp_path / "saved.json").returncode == status
