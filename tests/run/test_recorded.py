"""The rules, on the facts that test_real_gpu_runs.py has recorded on a real card."""

import json
from pathlib import Path

import pytest

from gpu.cases import CASES, check_verdict
from support.verdict import rejudge

RECORDED = Path(__file__).with_name("recorded")


@pytest.mark.parametrize("name", CASES)
def test_verdict(name, tmp_path):
    facts = json.loads((RECORDED / f"{name}.json").read_text())
    check_verdict(CASES[name], rejudge(tmp_path, facts))
