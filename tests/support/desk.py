"""A user's folder, for the tests of Java, Python and CUDA: build in it, run, and get a diagnosis.

Every program prints "done" last, so a job has worked only if that word appears.
"""

import re
import shlex
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from support.product import diagnose

DONE = "done"


def require(*programs):
    if missing := [name for name in programs if not shutil.which(name)]:
        pytest.skip(f"needs {', '.join(missing)}")


def run(*words, **options):
    """Runs a build step, which must succeed, and returns its output."""
    done = subprocess.run([*map(str, words)], capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{words}\n{done.stdout}{done.stderr}"
    return done.stdout


def compile_library(path, source, *flags, compiler="cc"):
    """Its soname is its file name, and it binds lazily, whatever the distribution's defaults."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    link = f"-Wl,-soname,{path.name},-z,lazy,--no-as-needed,--enable-new-dtags"
    language = "-xc++" if compiler == "g++" else "-xc"
    words = [compiler, "-shared", "-fPIC", "-w", link, "-o", path, language, "-", "-xnone", *flags]
    run(*words, input=source)
    return path


def compile_program(path, source, *flags):
    run("cc", "-w", "-Wl,--no-as-needed", "-o", path, "-xc", "-", "-xnone", *flags, input=source)
    return path


def write_archive(path, members, compression=zipfile.ZIP_DEFLATED):
    """`members` maps each name to text, bytes, or the Path of a file."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content.read_bytes() if isinstance(content, Path) else content)
    return path


def files_below(folder, prefix=""):
    """The members for an archive of the folder."""
    files = [path for path in sorted(Path(folder).rglob("*")) if path.is_file()]
    return {prefix + str(path.relative_to(folder)): path for path in files}


def alarms(report):
    """The severity and code of each error and warning."""
    found = [(finding["severity"], finding["code"]) for finding in report.findings]
    return [each for each in found if each[0] != "note"]


def is_quiet(report):
    assert (report.status, alarms(report)) == (0, []), str(report)
    return report


def sole_alarm(report, code, severity="error"):
    """The report's only error or warning."""
    assert alarms(report) == [(severity, code)], str(report)
    assert report.status == (severity == "error"), str(report)
    return next(finding for finding in report.findings if finding["severity"] == severity)


class Desk:
    """Commands are lines in shell syntax. They run in the folder, with `env` added."""

    def __init__(self, place, folder):
        self.place = place
        self.folder = folder
        self.env = {}

    def __truediv__(self, name):
        return self.folder / name

    def write(self, name, content):
        """`content` is text, bytes, or the Path of a file to copy."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            return Path(shutil.copy(content, path))
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def _prefix(self):
        return self.place.prefix(self.folder, self.env)

    def run(self, line):
        return subprocess.run(
            [*self._prefix(), "/bin/sh", "-c", line],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            timeout=120,
        )

    def works(self, line, times=1):
        done = self.run(line)
        assert (done.returncode, done.stdout.split().count(DONE)) == (
            0,
            times,
        ), f"{line}\n{done.stdout}"

    def fails(self, line, message):
        """The real job fails, with output that matches the regular expression."""
        done = self.run(line)
        assert done.returncode != 0 and re.search(message, done.stdout), f"{line}\n{done.stdout}"

    def check(self, line, *flags):
        return diagnose("check", *flags, "--", *shlex.split(line), prefix=self._prefix())

    def libs(self, *arguments):
        return diagnose("libs", *arguments, prefix=self._prefix())

    def is_healthy(self, line, times=1):
        """The real job works, and jobdoctor raises no alarm. Returns the report."""
        self.works(line, times)
        return is_quiet(self.check(line))

    def is_broken(self, line, message, code, severity="error"):
        """The real job fails, and jobdoctor names this one cause. Returns the finding."""
        report = self.check(line)  # first, as running the job may change files
        self.fails(line, message)
        return sole_alarm(report, code, severity)

    def is_repaired(self, finding, confidence="verified", times=1):
        """The best fix has a command, and that starts the job. Returns the command."""
        best = finding["fixes"][0]
        assert (best["confidence"], "command" in best) == (confidence, True), finding
        self.works(best["command"], times)
        return best["command"]


def loaded(report, name):
    """The report's entry for the one object of that file name."""
    found = [each for each in report.objects if Path(each["name"]).name == name]
    assert len(found) == 1, f"expected one {name}\n{report}"
    return found[0]


def advice(finding):
    return "\n".join(fix["text"] for fix in finding.get("fixes", []))
