"""Runs the jobdoctor under test as a user would, and reads its JSON report."""

import json
import os
import re
import subprocess
from pathlib import Path

from support.schema import validate

REPOSITORY = Path(__file__).resolve().parents[2]
JOBDOCTOR = Path(os.environ.get("JOBDOCTOR") or REPOSITORY / "build" / "jobdoctor").absolute()

# The sanitized build is a dynamic executable, so loader variables act on it too.
SANITIZED = os.environ.get("JOBDOCTOR_SANITIZED") == "1"

_SANITIZER_OPTIONS = ("ASAN_OPTIONS", "UBSAN_OPTIONS", "LSAN_OPTIONS")
_SANITIZER_REPORT = re.compile(r"(Address|Leak|UndefinedBehavior)Sanitizer|: runtime error: ")


def jobdoctor(*args, env=None, cwd=None, timeout=60, prefix=(), **options):
    """Runs jobdoctor and returns the CompletedProcess. A crash fails the test.

    `env` is the whole environment (default: ours), `prefix` a command to run jobdoctor under,
    and `options` go to subprocess.run. Output that is not UTF-8 fails the test too.
    """
    if env is not None:
        kept = {name: os.environ[name] for name in _SANITIZER_OPTIONS if name in os.environ}
        env = {**kept, **{name: str(value) for name, value in env.items()}}
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("stdout", subprocess.PIPE)
    options.setdefault("stderr", subprocess.PIPE)
    done = subprocess.run(
        [str(word) for word in (*prefix, JOBDOCTOR, *args)],
        env=env,
        cwd=cwd,
        timeout=timeout,
        encoding="utf-8",
        **options,
    )
    assert not _SANITIZER_REPORT.search(done.stderr or ""), done.stderr
    assert done.returncode >= 0, f"killed by signal {-done.returncode}\n{done.stderr}"
    return done


class Report:
    """A JSON report, with the exit status and standard error that came with it."""

    def __init__(self, done):
        self.status = done.returncode
        self.stdout = done.stdout
        self.stderr = done.stderr
        # Wrong usage leaves no report.
        self.json = json.loads(done.stdout) if done.stdout or self.status != 2 else {}
        if self.json:
            validate(self.json)
        self.verdict = self.json.get("verdict")
        self.findings = self.json.get("findings", [])
        self.not_checked = self.json.get("not_checked", [])
        self.objects = self.json.get("objects", [])
        self.codes = [finding["code"] for finding in self.findings]
        self.errors = [each["code"] for each in self.findings if each["severity"] == "error"]

    def only(self, code):
        """The finding with this code, of which there must be exactly one."""
        found = [finding for finding in self.findings if finding["code"] == code]
        assert len(found) == 1, f"expected one {code}\n{self}"
        return found[0]

    def __repr__(self):
        return f"exit status {self.status}\n{self.stdout}\n{self.stderr}"


def diagnose(subcommand, *args, **options):
    """Runs `jobdoctor SUBCOMMAND --format json ARGS...` and returns its Report."""
    done = jobdoctor(subcommand, "--format", "json", *args, **options)
    assert done.stdout or done.returncode == 2, f"no report\n{done.stderr}"
    return Report(done)


def words(finding):
    """A finding's summary and evidence as one text."""
    return "\n".join([finding["summary"], *finding.get("evidence", [])])
