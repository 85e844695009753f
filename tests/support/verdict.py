"""Runs a job under `jobdoctor run`, for tests of its verdict."""

import json
import subprocess
from types import SimpleNamespace

from support.product import JOBDOCTOR, Report, jobdoctor

# Tests share the machine's processors, so these are often true of them.
CONTENTION = ("cpu-shared", "cpu-oversubscribed", "cpu-quota")


def without_contention(report):
    """The report less those findings, for tests that are about something else."""
    kept = [each for each in report.findings if each["code"] not in CONTENTION]
    if len(kept) != len(report.findings):
        report.findings, report.codes = kept, [each["code"] for each in kept]
        if report.verdict == "warning" and all(each["severity"] == "note" for each in kept):
            report.verdict = "ok"
    return report


def watch(folder, *command, options=(), **how):
    """Returns the Report, with the job's output as `output` and its facts as `facts`."""
    saved, facts = folder / "report.json", folder / "facts.json"
    words = ["run", "--format", "json", "-o", saved, "--save-facts", facts, *options, "--"]
    done = jobdoctor(*words, *command, cwd=folder, **how)
    assert saved.exists(), done.stderr
    text = saved.read_text()
    report = Report(SimpleNamespace(returncode=done.returncode, stdout=text, stderr=done.stderr))
    report.output, report.facts = done.stdout, json.loads(facts.read_text())
    return report


def rejudge(folder, facts):
    """The Report that the rules make of facts, such as those of a run with some of them changed."""
    saved = folder / "changed-facts.json"
    saved.write_text(json.dumps(facts))
    program = JOBDOCTOR.parent / "tests/unit/run_replay"
    return Report(subprocess.run([program, saved], capture_output=True, text=True, check=True))
