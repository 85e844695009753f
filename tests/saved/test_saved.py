"""Reports that released versions saved. Add to them; never edit one."""

import json
from pathlib import Path

import pytest

from support.product import jobdoctor

REPORTS = sorted(Path(__file__).parent.glob("*.json"))
each_report = pytest.mark.parametrize("path", REPORTS, ids=lambda path: path.stem)


def test_every_command_has_one():
    assert {path.stem.split("-")[0] for path in REPORTS} >= {
        "check",
        "libs",
        "run",
        "gpu",
        "explain",
    }


@each_report
def test_nothing_is_lost(path):
    assert json.loads(jobdoctor("show", "--format", "json", path).stdout) == json.loads(
        path.read_text()
    )


@each_report
def test_it_renders_as_text(path):
    saved, shown = json.loads(path.read_text()), jobdoctor("show", path)
    status = {"error": 1, "incomplete": 3}.get(saved["verdict"], int("strict" in saved))
    assert shown.returncode == (saved.get("run", {}).get("status") or status)
    assert saved["findings"]
    for finding in saved["findings"]:
        assert f"{finding['severity']}[{finding['code']}]: {finding['summary']}" in shown.stdout
