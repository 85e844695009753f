"""Real packages from PyPI: quiet when healthy, and explained when broken as users have broken them.

They are large, so these run only where JOBDOCTOR_TEST_VENV names a virtual environment that has
torch (a CUDA build), cupy, numpy and mpi4py. It must be on the file system of pytest's folders:
each test breaks a tree of hard links to it.
"""

import os

import pytest

from support.desk import compile_library, is_quiet, run, sole_alarm
from support.fake_driver import build_driver
from support.product import words

VENV = os.environ.get("JOBDOCTOR_TEST_VENV")
pytestmark = pytest.mark.skipif(not VENV, reason="needs JOBDOCTOR_TEST_VENV")


def importing(module):
    return f"venv/bin/python -B -c 'import {module}; print(\"done\")'"


@pytest.fixture
def site(desk):
    run("cp", "-al", VENV, desk / "venv")
    return next(desk.folder.glob("venv/lib/*/site-packages"))


@pytest.mark.parametrize(
    "module, library",
    [
        ("torch", "libtorch_cuda"),
        ("cupy", "cupy_backends"),
        ("numpy", "openblas"),
        ("mpi4py.MPI", "libmpi"),
    ],
)
def test_healthy(desk, site, module, library):
    report = desk.is_healthy(importing(module))
    assert any(library in each["name"] for each in report.objects)


def test_healthy_folder(desk, site):
    assert is_quiet(desk.libs(site)).json["files"] >= 4


def test_bundled_libraries_were_not_copied(desk, site):
    (site / "numpy.libs").rename(desk / "lib")
    desk.is_repaired(desk.is_broken(importing("numpy"), "cannot open", "library-not-found"))
    sole_alarm(desk.libs(site), "library-not-found")


def test_nvidia_wheel_is_missing(desk, site):
    next(site.glob("nvidia/*/lib/libcusparseLt.so.0")).parent.rename(desk / "lib")
    finding = desk.is_broken(importing("torch"), "libcusparseLt", "library-not-found")
    assert "import torch._C" in words(finding)
    desk.is_repaired(finding)


def test_old_libstdcxx_on_the_path(desk, site):
    script = desk.write("versions", "GLIBCXX_3.4 {}; CXXABI_1.3 {};")
    compile_library(desk / "old/libstdc++.so.6", "", f"-Wl,--version-script={script}")
    desk.env["LD_LIBRARY_PATH"] = desk / "old"
    desk.is_repaired(desk.is_broken(importing("torch"), "version .* not found", "library-shadowed"))


def test_driver_of_an_older_major_version(desk, site):
    """The driver is a stand-in."""
    desk.env["LD_LIBRARY_PATH"] = build_driver(desk / "driver", version=11080)
    sole_alarm(desk.check(importing("torch")), "cuda-driver-too-old", "warning")
