"""Past each limit of docs/limits.md comes a refusal or a gap that names it; just within, none.

tests/natives/test_bad_input.py and tests/windows test expansion, nesting and PE files.
"""

import os
import sys

import pytest

from support.desk import require, write_archive
from support.product import diagnose, jobdoctor


def gaps(report):
    return "\n".join(gap["why"] for gap in report.not_checked)


def test_saved_report_of_over_a_gibibyte(tmp_path):
    (tmp_path / "report").touch()
    os.truncate(tmp_path / "report", (1 << 30) + 1)
    done = jobdoctor("show", tmp_path / "report")
    assert done.returncode == 2 and "larger than 1 GiB" in done.stderr


@pytest.mark.parametrize("depth, is_refused", [(100, False), (1900, True)])
def test_folders_that_an_archive_only_implies(tmp_path, depth, is_refused):
    jar = write_archive(tmp_path / "a.jar", {f"{n}/{'d/' * depth}x": "" for n in range(12)})
    done = jobdoctor("libs", jar)
    assert (done.returncode, "32 MiB of names" in done.stderr) == (2 * is_refused, is_refused)


@pytest.mark.parametrize("depth", [64, 65])
def test_depth_of_folders(tmp_path, depth):
    (tmp_path / ("d/" * depth)).mkdir(parents=True)
    assert ("more than 64 folders deep" in gaps(diagnose("libs", tmp_path))) == (depth > 64)


@pytest.mark.parametrize("name, status", [("large.py", 3), ("main.py", 0)])
def test_size_of_python_source(tmp_path, name, status):
    (tmp_path / "main.py").write_text("import large\n")
    (tmp_path / "large.py").write_text("#" * (16 << 20) + "\n")
    report = diagnose("check", sys.executable, name, cwd=tmp_path)
    assert report.status == status and "larger than 16 MiB" in gaps(report)


@pytest.mark.parametrize("depth", [390, 410])
def test_depth_of_python_imports(tmp_path, depth):
    for level in range(depth):
        (tmp_path / f"m{level}.py").write_text(f"import m{level + 1}\n")
    report = diagnose("check", sys.executable, "m0.py", cwd=tmp_path)
    assert ("more than 400 deep" in gaps(report)) == (depth > 400)


@pytest.mark.parametrize("count", [4096, 4097])
def test_length_of_a_class_path(tmp_path, count):
    require("java")
    for number in range(count):
        (tmp_path / str(number)).mkdir()
    report = diagnose("check", "java", "-cp", ":".join(map(str, range(count))), "A", cwd=tmp_path)
    assert ("more than 4,096 entries" in gaps(report)) == (count > 4096)


def test_size_of_an_app_file(tmp_path):
    require("mpirun.openmpi")
    (tmp_path / "apps").write_text("-n 1 /bin/true\n" * 70000)
    done = jobdoctor("mpirun.openmpi", "--app", "apps", cwd=tmp_path)
    assert done.returncode == 2 and "larger than 1 MiB" in done.stderr
