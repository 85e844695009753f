"""`libs` on this host's own programs. They cannot be started, so the loader only traces them."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.product import diagnose


def trace(program):
    """The loader's listing, with every symbol bound. ldd gets $ORIGIN wrong on a link."""
    command = [shutil.which("ldd"), "-r", os.path.realpath(program)]
    done = subprocess.run(command, env={}, capture_output=True, errors="replace")
    return done.stdout + done.stderr


def is_elf(path):
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with open(path, "rb") as file:
        return file.read(4) == b"\x7fELF"


def flagged(programs):
    """Yields each program that draws an error or a warning, with its report, by bisection."""
    report = diagnose("libs", "--strict", *programs, env={}, timeout=300)
    if report.status != 0 and len(programs) == 1:
        yield programs[0], report
    elif report.status != 0:
        yield from flagged(programs[: len(programs) // 2])
        yield from flagged(programs[len(programs) // 2 :])


def test_no_alarm_on_a_healthy_program_in_usr_bin():
    programs = sorted(filter(is_elf, Path("/usr/bin").iterdir()))
    alarms = dict(flagged(programs))
    broken = "not found|undefined symbol|error while loading|no version information"
    assert not {path: each for path, each in alarms.items() if not re.search(broken, trace(path))}
    if not alarms:
        assert diagnose("libs", "--strict", "/usr/bin", env={}, timeout=300).status == 0


@pytest.mark.parametrize("name", ["ls", "python3", "qemu-aarch64", "ffmpeg", "clangd", "mpirun"])
def test_real_program_loads_the_same_files_in_the_same_order(name):
    program = shutil.which(name, path="/usr/bin") or pytest.skip(f"needs {name}")
    expected = re.findall(r"(/\S+) \(0x", trace(program))
    report = diagnose("libs", program, env={})
    assert report.verdict == "ok" and expected, report
    assert [each["path"] for each in report.objects] == expected
