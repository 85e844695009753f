"""Which imports `check -- python` follows, and where it finds them, against the real Python."""

import shutil

import pytest

from support.desk import compile_library, is_quiet, loaded
from support.product import words
from support.python import SITE, VERSION, extension, make_venv

CANNOT_OPEN = "libhelper.so.1: cannot open shared object file"


def install(desk, site=SITE):
    """The package `fast`, whose extension needs a library that lies in lib/."""
    helper = compile_library(desk / "lib/libhelper.so.1", "help() {}")
    desk.write(f"{site}/fast/__init__.py", "from .inner import *\n")
    desk.write(f"{site}/fast/inner/__init__.py", "from .. import (\n    _core as core,  # C\n)\n")
    desk.write(f"{site}/fast/__main__.py", "print('done')\n")
    extension(desk / f"{site}/fast/_core.abi3.so", "help();", helper)


def is_found_and_cured(desk, line, severity="error"):
    finding = desk.is_broken(line, CANNOT_OPEN, "library-not-found", severity)
    assert "import fast._core" in words(finding)
    desk.is_repaired(finding)
    desk.env["LD_LIBRARY_PATH"] = desk / "lib"
    report = desk.is_healthy(line)
    assert (report.findings, loaded(report, "libhelper.so.1")["found_by"]) == (
        [],
        "LD_LIBRARY_PATH",
    )
    return finding


@pytest.mark.parametrize(
    "line",
    [
        "python job.py --steps 3",
        "python -uW ignore -X utf8 job.py",
        "python -m job",
        "python -Im fast",
        "python -m cProfile -o profile job.py",
        "python -c 'import os, fast as f; print(\"done\")'",
        "venv/bin/python3 folder",
        "./job.py",
    ],
)
def test_ways_to_start(python, line):
    install(python)
    python.write("job.py", "#!/usr/bin/env python\nimport fast\nprint('done')\n").chmod(0o755)
    python.write("folder/__main__.py", python / "job.py")
    is_found_and_cured(python, line)


NEEDED = {
    "through a module of the user's": ("import mine", "error"),
    "in the main block": ("if __name__ == '__main__':\n\tx = {1: ';'}; import fast", "error"),
    "raised again": ("try: import fast\nexcept ImportError:\n    raise", "error"),
    "another error is caught": ("try: import fast\nexcept ModuleNotFoundError: pass", "error"),
    "by a call": ("import importlib\nf = importlib.import_module('fast.inner')", "error"),
    "in a function": ("def main():\n    from fast import inner\nmain()", "warning"),
}
NOT_NEEDED = {
    "in a string": ("'''\nimport fast\n'''\nx = 'a\\'; import fast'  # ; import fast", []),
    "for type checkers": ("from typing import *\nif TYPE_CHECKING:\n    import fast", []),
    "in the main block of a module": ("import tool", []),
    "caught": ("try:\n    import fast\nexcept (ImportError, OSError):\n    pass", ["note"]),
    "caught around a module": ("try: import mine\nexcept: pass", ["note"]),
}


def write_job(desk, source):
    install(desk)
    desk.write("mine.py", "import os\n\nimport fast\n")
    desk.write("tool.py", "if __name__ == '__main__':\n    import fast\n")
    desk.write("job.py", f"{source}\nprint('done')\n")


@pytest.mark.parametrize("case", NEEDED)
def test_import_that_runs(python, case):
    write_job(python, NEEDED[case][0])
    is_found_and_cured(python, "python job.py", NEEDED[case][1])


@pytest.mark.parametrize("case", NOT_NEEDED)
def test_import_that_does_no_harm(python, case):
    write_job(python, NOT_NEEDED[case][0])
    report = python.is_healthy("python job.py")
    assert [finding["severity"] for finding in report.findings] == NOT_NEEDED[case][1]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_finding_names_the_users_line(python, line_end):
    write_job(python, "import mine")
    python.write("mine.py", "\ufeffimport os\n'''\n'''\nimport fast\n".replace("\n", line_end))
    (place,) = python.is_broken("python job.py", CANNOT_OPEN, "library-not-found")["locations"]
    assert (place["file"], place["line"]) == (str(python / "mine.py"), 4)


@pytest.mark.parametrize(
    "source, severity",
    [
        (
            "__FAST_SETUP__ = False\nif __FAST_SETUP__: pass\nelse:\n    from . import inner",
            "error",
        ),
        ("import os\nif os.name == 'posix':\n    import fast.inner", "warning"),
    ],
)
def test_package_keeps_its_core_behind_a_condition(python, source, severity):
    install(python)
    python.write(f"{SITE}/fast/__init__.py", source)
    is_found_and_cured(python, "python -m fast", severity)


def test_conditional_extension_beside_a_core(python):
    install(python)
    extension(python / SITE / "fast/_base.abi3.so")
    python.write(
        f"{SITE}/fast/__init__.py", "if not __file__: from . import inner\nimport fast._base"
    )
    assert python.is_healthy("python -m fast").findings == []


def test_no_code_is_run(python):
    trap = "import os; os.mkdir('ran')\n"
    for name in "job.py", f"{SITE}/trap.pth", f"{SITE}/sitecustomize.py":
        python.write(name, trap)
    extension(python / "native.so", 'mkdir("ran", 0700);')
    is_quiet(python.check("python -c 'import job, native'"))
    is_quiet(python.libs(SITE, "native.so"))
    assert not (python / "ran").exists()


@pytest.mark.parametrize("route", ["PYTHONPATH", "pth", "user site", "copied interpreter"])
def test_places_for_packages(python, route):
    site = {"user site": f"home/.local/lib/python{VERSION}/site-packages"}.get(route, "extra")
    if route == "PYTHONPATH":
        python.env["PYTHONPATH"] = "absent:extra"
    elif route == "pth":
        python.write(f"{SITE}/extra.pth", f"# ours\n{python / 'extra'}\n")
    else:
        shutil.rmtree(python / "venv")
        python.env["HOME"] = python / "home"
        make_venv(python / "venv", "--system-site-packages" if "site" in route else "--copies")
    install(python, SITE if route == "copied interpreter" else site)
    is_found_and_cured(python, "python -m fast")


@pytest.mark.parametrize("settings", ["", "\ufeff\r\nInclude-System-Site-Packages=False\r\n"])
def test_environments_settings_may_be_sparse(python, settings):
    install(python)
    python.write("venv/pyvenv.cfg", settings)
    is_found_and_cured(python, "python -m fast")


def test_environment_hides_the_user_site(python):
    install(python, f"home/.local/lib/python{VERSION}/site-packages")
    python.env["HOME"] = python / "home"
    python.write(f"{SITE}/other.py", "try: import fast\nexcept ModuleNotFoundError: print('done')")
    assert python.is_healthy("python -m other").findings == []


def test_what_is_not_found_is_not_called_checked(python):
    report = is_quiet(python.check("python -c 'import sys, absent'"))
    assert "the module absent" in [gap["what"] for gap in report.not_checked]
    assert python.check("python -m absent").verdict == "incomplete"
    python.is_broken("python absent.py", "can't open file", "program-not-found")


def test_library_path_is_not_forwarded_to_other_hosts(cluster_desk):
    desk = cluster_desk
    make_venv(desk / "venv")
    install(desk)
    desk.env["LD_LIBRARY_PATH"] = desk / "lib"
    line = "mpirun.openmpi -H n1,n2,n3 venv/bin/python -m fast"
    finding = desk.is_broken(line, CANNOT_OPEN, "library-not-found")
    assert finding["hosts"] == ["n2", "n3"]
    is_quiet(desk.check(desk.is_repaired(finding, "confirmed", times=3)))
