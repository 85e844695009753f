"""Runs a Desk's or a Job's command lines under `jobdoctor run`."""

import json
import shlex
from types import SimpleNamespace

from support.product import Report, jobdoctor

# A loaded test machine earns these honestly.
_OF_SPEED = ("cpu-", "slow-rank")


def watch(desk, line, wrapper=()):
    """Returns the Report, with the job's standard output as `output`, and its `alarms`."""
    saved = desk.folder / "report.json"
    saved.unlink(missing_ok=True)
    prefix = [*desk.place.prefix(desk.folder, desk.env), *wrapper]
    done = jobdoctor("run", "--format=json", "-o", saved, "--", *shlex.split(line), prefix=prefix)
    text = saved.read_text()
    report = Report(SimpleNamespace(returncode=done.returncode, stdout=text, stderr=done.stderr))
    report.stdout = json.dumps({**report.json, "run": None})
    report.output = done.stdout
    report.alarms = [
        (each["severity"], each["code"])
        for each in report.findings
        if each["severity"] != "note" and not each["code"].startswith(_OF_SPEED)
    ]
    report.gaps = "\n".join(f"{gap['what']} ({gap['why']})" for gap in report.not_checked)
    return report


def dies_of(desk, line, code):
    """The job fails, and this is the only cause given. Returns the finding."""
    report = watch(desk, line)
    assert report.status and report.alarms == [("error", code)], str(report)
    return report.only(code)


def is_unblamed(desk, line, status=0, **how):
    report = watch(desk, line, **how)
    assert (report.status, report.alarms) == (status, []), str(report)
    return report
