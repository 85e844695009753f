"""`show` renders a saved report as the live run did, and exits as it did."""

import json
import re

import pytest

from support.gpu_replay import recorded, result
from support.product import jobdoctor
from support.samples import sample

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
