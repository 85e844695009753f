"""What `libs` says about each loading fault, and that it is silent on a healthy twin."""

import json

import pytest

from support.elf_machines import AARCH64, I386, X86_64
from support.elf_site import Site
from support.product import diagnose, jobdoctor, words

SOLVER = "lib/libsolver.so.4"


@pytest.fixture
def site(tmp_path):
    """A healthy program, which each test breaks in one way."""
    site = Site(tmp_path / "job")
    site.library(SOLVER, defines=["solve@@SOLVER_2"])
    site.program(needs=["libsolver.so.4"], calls=["solve@SOLVER_2"], runpath="@/lib:@/later")
    return site


def old_copy_first(site):
    site.copy("later/libsolver.so.4", site / SOLVER)
    site.library(SOLVER, defines=["solve@@SOLVER_1"])


# For each code: how to cause it, and what its finding has to name.
FAULTS = {
    "library-not-found": (lambda site: (site / SOLVER).unlink(), ["libsolver.so.4", "app"]),
    "library-invalid": (lambda site: site.write(SOLVER, ""), [SOLVER]),
    "library-shadowed": (old_copy_first, [SOLVER, "later/libsolver.so.4", "SOLVER_2"]),
    "wrong-architecture": (lambda site: site.library(SOLVER, machine=I386), [SOLVER]),
    "symbol-undefined": (lambda site: site.library(SOLVER, versions=["SOLVER_2"]), ["solve"]),
    "version-not-found": (
        lambda site: site.library(SOLVER, defines=["solve@@SOLVER_1"]),
        [SOLVER, "SOLVER_2"],
    ),
    "interpreter-not-found": (
        lambda site: site.program(interpreter="/gone/ld-linux-x86-64.so.2"),
        ["/gone/ld-linux-x86-64.so.2"],
    ),
}


@pytest.mark.parametrize("code", FAULTS)
def test_fault_is_one_error_and_its_twin_is_healthy(site, code):
    healthy = site.libs("--strict", site / "app")
    assert (healthy.status, healthy.verdict, healthy.findings) == (0, "ok", []), healthy

    cause, names = FAULTS[code]
    cause(site)
    report = site.libs()
    assert (report.status, report.verdict, report.codes) == (1, "error", [code]), report
    assert report.json["schema"] == 1
    finding = report.only(code)
    assert "\n" not in finding["summary"] and finding["evidence"]
    assert all(name in words(finding) for name in names), report
    assert all("command" not in fix for fix in finding.get("fixes", [])), report

    text = jobdoctor("libs", site / "app", env={})
    assert text.returncode == 1 and text.stdout.startswith(f"error[{code}]: "), text.stdout
    assert jobdoctor("explain", code).returncode == 0


def test_objects(site):
    site.library(SOLVER, defines=["solve@@SOLVER_2"], needs=["libgone.so"])
    objects = {each["name"]: each for each in site.libs().objects}
    assert objects["libsolver.so.4"] == {
        "name": "libsolver.so.4",
        "path": str(site / SOLVER),
        "needed_by": str(site / "app"),
        "found_by": "RUNPATH",
    }
    assert objects["libgone.so"]["path"] is None
    assert objects["libgone.so"]["needed_by"].endswith("libsolver.so.4")
    assert objects["libc.so.6"]["found_by"] == "ld.so.cache"


def test_tree_shows_why_each_copy_won_and_what_it_hid(site):
    hidden = [site.copy(f"{folder}/libsolver.so.4", site / SOLVER) for folder in ("env", "later")]
    report = site.libs("--tree", site / "app", env={"LD_LIBRARY_PATH": "@/env"})
    assert report.verdict == "ok", report
    assert report.objects[0]["hides"] == [str(site / SOLVER), str(hidden[1])], report

    text = jobdoctor("libs", "--tree", site / "app", env={}).stdout
    assert all(part in text for part in (str(site / SOLVER), str(hidden[1]), "RUNPATH", "libc.so"))


def test_one_file_by_two_routes_hides_nothing(site):
    site.symlink("later", "lib")
    assert site.libs("--tree", site / "app").objects[0].get("hides") is None


def test_missing_library_is_not_buried_under_its_symbols(site):
    site.program(needs=["libgone.so"], calls=[f"solve{number}" for number in range(50)])
    assert site.libs().codes == ["library-not-found"]


def test_library_that_several_need_is_missing_once(site):
    for name in "ab":
        site.library(f"lib/lib{name}.so", needs=["libgone.so"])
    site.program(needs=["liba.so", "libb.so", "libgone.so"], runpath="@/lib")
    assert site.libs().codes == ["library-not-found"]


def test_every_missing_library_is_named(site):
    site.program(needs=["libgone.so", "liblost.so"])
    text = "\n".join(map(words, site.libs().findings))
    assert "libgone.so" in text and "liblost.so" in text


def test_many_undefined_symbols_fit_on_a_screen(site):
    calls = [f"solve{number}" for number in range(500)]
    site.program(needs=["libsolver.so.4"], calls=calls, runpath="@/lib")
    assert site.libs().codes == ["symbol-undefined"]
    assert len(jobdoctor("libs", site / "app", env={}).stdout.splitlines()) < 40


def test_near_miss_is_named_but_not_offered(site):
    (site / SOLVER).unlink()
    site.library("lib/libsolver.so.13", defines=["solve@@SOLVER_2"])
    finding = site.libs().only("library-not-found")
    assert "libsolver.so.13" in words(finding)
    assert all(fix["confidence"] == "suggested" for fix in finding.get("fixes", []))


def test_invalid_file_names_the_good_copy_that_it_hides(site):
    good = site.copy("later/libsolver.so.4", site / SOLVER)
    site.write(SOLVER, "INPUT(libsolver.so.4.2)\n" * 9)
    report = site.libs()
    assert report.codes == ["library-invalid"] and str(good) in words(report.findings[0]), report


def test_hidden_copy_that_is_no_better_is_not_blamed(site):
    for folder in ("lib", "later"):
        site.library(f"{folder}/libsolver.so.4", defines=["solve@@SOLVER_1"])
    assert site.libs().codes == ["version-not-found"]


def test_wrong_machine_is_named(site):
    site.library(SOLVER, machine=AARCH64)
    assert "aarch64" in words(site.libs().only("wrong-architecture")).lower()


@pytest.mark.parametrize(
    "symbol, readable",
    [
        ("_ZN6solver4Grid4stepEid", "solver::Grid::step(int, double)"),
        ("_ZTVN6solver4GridE", "vtable for solver::Grid"),
        ("_Z999broken", "_Z999broken"),
    ],
)
def test_cxx_names_are_demangled(site, symbol, readable):
    site.program(needs=["libsolver.so.4"], calls=[symbol], runpath="@/lib")
    assert readable in words(site.libs().only("symbol-undefined"))


def test_ignored_preload_is_a_warning_that_fails_only_under_strict(site):
    env = {"LD_PRELOAD": "@/gone.so"}
    report = site.libs(env=env)
    assert (report.status, report.verdict, report.codes) == (0, "warning", ["preload-ignored"])
    assert "gone.so" in words(report.findings[0])
    assert site.libs("--strict", site / "app", env=env).status == 1


def test_inherited_environment_counts_and_env_overrides_it(site):
    app = site.program(needs=["libsolver.so.4"])
    env = {"LD_LIBRARY_PATH": site / "lib"}
    assert diagnose("libs", app, env=env).objects[0]["found_by"] == "LD_LIBRARY_PATH"
    assert diagnose("libs", app, env={}).status == 1
    assert diagnose("libs", "--env", "LD_LIBRARY_PATH=", app, env=env).status == 1


def test_library_as_the_target(site):
    site.library("lib/libtop.so", needs=["libsolver.so.4"], runpath="$ORIGIN", libc=True)
    report = site.libs(site / "lib/libtop.so")
    assert report.verdict == "ok" and report.objects[0]["path"] == str(site / SOLVER), report
    (site / SOLVER).unlink()
    assert site.libs(site / "lib/libtop.so").errors == ["library-not-found"]


def test_root_does_not_inherit_the_hosts_interpreter(site):
    report = diagnose("libs", "--root", site.top, site / "app", env={})
    assert X86_64.interpreter in json.dumps(report.only("interpreter-not-found"))
