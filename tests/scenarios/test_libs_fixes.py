"""`libs` looks for a file that really fits, and offers nothing else."""

import json

import pytest

from support.elf_machines import I386
from support.elf_oracle import observe
from support.elf_site import Site
from support.product import diagnose

NAME = "libsolver.so.4"
APP = "job/bin/app"
GOOD = {"defines": ["solve@@SOLVER_2"]}

PLACES = {
    "job/bin": {},
    "job/lib": {},
    "cuda/lib64": {"CUDA_HOME": "@/cuda"},
    "conda/lib": {"CONDA_PREFIX": "@/conda"},
    "venv/lib/python3.11/site-packages/nvidia/solver/lib": {"VIRTUAL_ENV": "@/venv"},
    "spack/opt/spack/linux-debian12-zen3/gcc-12.2.0/solver-4.1-abcdefg/lib": {
        "SPACK_ROOT": "@/spack"
    },
}


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path)
    site.program(APP, needs=[NAME], calls=["solve@SOLVER_2"])
    return site


def fixes(site, code="library-not-found", **env):
    return site.libs(site / APP, env=env).only(code).get("fixes", [])


def assert_offered_first(offered, path):
    assert offered and str(path) in offered[0]["text"], offered
    assert offered[0]["confidence"] == "verified" and "command" not in offered[0], offered


def assert_not_offered(offered, path):
    assert not [fix for fix in offered if str(path) in fix["text"]], offered
    assert not [fix for fix in offered if fix["confidence"] != "suggested"], offered


@pytest.mark.parametrize("folder", PLACES, ids=lambda folder: "-".join(folder.split("/")[:2]))
def test_fitting_library_is_found(site, folder):
    assert_not_offered(fixes(site, **PLACES[folder]), site / folder / NAME)
    site.library(f"{folder}/{NAME}", **GOOD)
    assert_offered_first(fixes(site, **PLACES[folder]), site / folder)
    assert observe(site, APP, env={"LD_LIBRARY_PATH": f"@/{folder}"}).fault is None


def test_inherited_variables_lead_to_fixes_too(site):
    site.library(f"cuda/lib64/{NAME}", **GOOD)
    report = diagnose("libs", site / APP, env={"CUDA_HOME": site / "cuda"})
    assert_offered_first(report.only("library-not-found")["fixes"], site / "cuda/lib64")


MISFITS = {
    "symbol": {"versions": ["SOLVER_2"]},
    "version": {"defines": ["solve@@SOLVER_1"]},
    "class": {**GOOD, "machine": I386},
    "own_symbol": {**GOOD, "points_to": ["data_gone"]},
    "own_library": {**GOOD, "needs": ["libgone.so"]},
}


@pytest.mark.parametrize("flaw", MISFITS)
def test_right_name_is_not_enough(site, flaw):
    site.library(f"job/lib/{NAME}", **MISFITS[flaw])
    assert_not_offered(fixes(site), site / "job/lib")
    site.library(f"conda/lib/{NAME}", **GOOD)
    assert_offered_first(fixes(site, CONDA_PREFIX="@/conda"), site / "conda/lib")


@pytest.mark.parametrize("folder", ["cuda/lib64/stubs", "job/lib/stubs"])
def test_stub_is_never_offered(site, folder):
    site.library(f"{folder}/{NAME}", **GOOD)
    assert_not_offered(fixes(site, CUDA_HOME="@/cuda"), site / folder)


def test_link_to_a_stub_is_never_offered(site):
    site.library("cuda/lib64/stubs/libsolver.so", soname=NAME, **GOOD)
    site.symlink(f"cuda/lib64/{NAME}", "stubs/libsolver.so")
    assert_not_offered(fixes(site, CUDA_HOME="@/cuda"), site / "cuda/lib64")


def test_folder_that_would_break_another_library_is_not_put_first(site):
    site.program(APP, needs=[NAME, "libmesh.so"], calls=["libmesh.so:refine"], runpath="@/mesh")
    site.library("mesh/libmesh.so", defines=["refine"])
    site.library(f"conda/lib/{NAME}")
    site.library("conda/lib/libmesh.so")
    offered = fixes(site, CONDA_PREFIX="@/conda")
    verified = [fix["text"] for fix in offered if fix["confidence"] == "verified"]
    assert not [text for text in verified if "LD_LIBRARY_PATH" in text], offered


def test_fix_covers_what_the_library_needs_beside_it(site):
    site.library(f"job/lib/{NAME}", needs=["libmesh.so"], **GOOD)
    site.library("job/lib/libmesh.so")
    assert_offered_first(fixes(site), site / "job/lib")


def test_hidden_good_copy_is_offered(site):
    site.library(f"old/{NAME}", defines=["solve@@SOLVER_1"])
    site.library(f"new/{NAME}", **GOOD)
    offered = fixes(site, "library-shadowed", LD_LIBRARY_PATH="@/old:@/new")
    assert_offered_first(offered, site / "new")


def test_newer_copy_off_the_path_is_offered(site):
    site.library(f"old/{NAME}", defines=["solve@@SOLVER_1"])
    site.library(f"conda/lib/{NAME}", **GOOD)
    offered = fixes(site, "version-not-found", LD_LIBRARY_PATH="@/old", CONDA_PREFIX="@/conda")
    assert_offered_first(offered, site / "conda/lib")


def test_copy_of_the_right_class_is_offered(site):
    site.library(f"old/{NAME}", machine=I386, **GOOD)
    site.library(f"job/lib/{NAME}", **GOOD)
    offered = fixes(site, "wrong-architecture", LD_LIBRARY_PATH="@/old")
    assert_offered_first(offered, site / "job/lib")


def test_provider_of_a_missing_symbol_is_named(site):
    site.program(APP, needs=[NAME], runpath="$ORIGIN/../lib")
    site.library(f"job/lib/{NAME}", calls=["refine_mesh"])
    site.library("job/lib/libcaller.so", calls=["refine_mesh"])
    site.library("job/lib/libmesh.so.2", defines=["refine_mesh"])
    finding = json.dumps(site.libs(site / APP).only("symbol-undefined"))
    assert "libmesh.so.2" in finding and "libcaller.so" not in finding, finding


def test_provider_among_the_system_libraries_is_named(site):
    site.program(APP, needs=[NAME], runpath="$ORIGIN/../lib")
    site.library(f"job/lib/{NAME}", calls=["cbrt"])
    assert "libm.so.6" in json.dumps(site.libs(site / APP).only("symbol-undefined"))


def test_search_for_a_fix_survives_pipes_and_loops(site):
    site.fifo(f"job/bin/{NAME}")
    site.symlink(f"job/lib/{NAME}", NAME)
    site.symlink("job/lib/again", "..")
    site.library(f"conda/lib/{NAME}", **GOOD)
    assert_offered_first(fixes(site, CONDA_PREFIX="@/conda"), site / "conda/lib")
