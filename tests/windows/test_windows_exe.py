"""jobdoctor.exe under Wine. The fixes that it prints are run."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.pe_build import pe
from support.product import JOBDOCTOR, Report, diagnose, words
from support.wine import EXE

SESSION = r"HKLM\System\CurrentControlSet\Control\Session Manager"
TOOLKIT = r"HKLM\Software\NVIDIA Corporation\GPU Computing Toolkit\CUDA\v3.2"


def doctor(wine, verb, *arguments, **options):
    return Report(wine.run(EXE, verb, "--format", "json", *arguments, **options))


def from_environment(name):
    if name not in os.environ:
        pytest.skip(f"{name} is not set; see docs/windows.md")
    return Path(os.environ[name])


@pytest.fixture
def registry(wine):
    added = []

    def add(key, name, value, kind="REG_SZ"):
        added.append((key, name))
        assert not wine.run("reg", "add", key, "/v", name, "/t", kind, "/d", value, "/f").returncode

    yield add
    for key, name in added:
        wine.run("reg", "delete", key, "/v", name, "/f")


def test_it_imports_only_windows_own_dlls(wine):
    names = {each["name"].lower() for each in diagnose("libs", EXE).objects}
    assert names == {"advapi32.dll", "kernel32.dll", "msvcrt.dll"}


def test_the_printed_line_starts_the_program(wine, site, registry):
    toolkit = site / "CUDA (x64) & more"
    pe(site / "app.exe", {"cudart64_32_16.dll": ["f"]})
    pe(toolkit / "bin/cudart64_32_16.dll")
    registry(TOOLKIT, "InstallDir", wine.spell(toolkit))
    assert wine.paste("app", site).returncode != 0
    finding = doctor(wine, "check", "app", "a&b", cwd=site).only("library-not-found")
    assert "named in the registry" in words(finding)
    assert wine.paste(finding["fixes"][0]["command"], site).returncode == 0
    assert doctor(wine, "check", "app", cwd=site, path=[toolkit / "bin"]).codes == []


def test_a_stale_copy_is_moved_aside(wine, site):
    program = pe(site / "app.exe", {"a.dll": ["new"]})
    pe(site / "a.dll", exports=["old"])
    pe(site / "good/a.dll", exports=["new"])
    options = dict(cwd=site, path=[site / "good"])
    assert wine.observe(program, **options)[2] == {"a.dll.new"}
    fix = doctor(wine, "check", "app", **options).only("library-shadowed")["fixes"][0]
    assert wine.paste(fix["command"], **options).returncode == 0
    assert wine.observe(program, **options) == ({"c:\\site\\good\\a.dll"}, set(), set())


def test_known_dlls_and_the_search_mode_come_from_the_registry(wine, site, registry):
    pe(site / "app/app.exe", {"a.dll": ["f"]})
    for folder in (site, wine.drive / "windows/system32"):
        pe(folder / "a.dll")

    def route():
        return doctor(wine, "libs", "app\\app.exe", cwd=site).objects[0]["found_by"]

    assert route() == "the system folder"
    registry(SESSION, "SafeDllSearchMode", "0", "REG_DWORD")
    assert route() == "the working directory"
    registry(SESSION + r"\KnownDLLs", "a", "A.dll")
    assert route() == "KnownDLLs"


def test_paths_with_spaces_and_other_alphabets(wine, site):
    folder = site / "Пробный каталог é 测试"
    program = wine.spell(pe(folder / "приложение.exe", {"a.dll": ["f"]}))
    dll = pe(folder / "bibliothèques/a.dll")
    healthy = doctor(wine, "libs", program, path=[dll.parent])
    assert healthy.codes == [] and healthy.objects[0]["path"] == wine.spell(dll)
    saved = wine.spell(folder / "отчёт.json")
    assert wine.run(EXE, "libs", "--format", "json", "-o", saved, program).returncode == 1
    shown = wine.run(EXE, "show", saved)
    assert shown.returncode == 1 and wine.spell(dll) in shown.stdout


def test_what_the_build_has_and_lacks(wine, site):
    assert "PATH" in wine.run(EXE, "explain", "dll-stray-copy").stdout
    for verb in ("run", "gpu"):
        done = wine.run(EXE, verb, "--", "app")
        assert done.returncode == 2 and f"no `{verb}`" in done.stderr
    shutil.copy(JOBDOCTOR, site / "elf")
    report = doctor(wine, "libs", "elf", cwd=site)
    assert report.status == 3 and "Linux build" in report.not_checked[0]["why"]
    assert doctor(wine, "check", "absent").errors == ["program-not-found"]


def test_the_story_with_a_real_jvm(wine, site, registry):
    (site / "jdk").symlink_to(from_environment("JOBDOCTOR_WINDOWS_CONDA") / "Library/lib/jvm")
    (site / "Main.java").write_text(
        'public class Main { static { System.loadLibrary("JCudaRuntime"); }'
        " static native int count();"
        " public static void main(String[] words) { System.out.println(count()); } }"
    )
    subprocess.run(["javac", "--release", "11", "Main.java"], cwd=site, check=True)
    pe(site / "JCudaRuntime.dll", {"cudart64_32_16.dll": ["f"]}, ["Java_Main_count"])
    pe(site / "CUDA v3.2/bin/cudart64_32_16.dll")
    pe(site / "PhysX/cudart64_30_9.dll")
    registry(TOOLKIT, "InstallDir", wine.spell(site / "CUDA v3.2"))
    options = dict(cwd=site, path=[site / "jdk/bin", site / "PhysX"])
    assert "UnsatisfiedLinkError" in wine.paste("java -cp . Main", **options).stderr
    report = doctor(wine, "check", "java", "-cp", ".", "Main", **options)
    assert report.codes == ["library-not-found"]
    assert "cudart64_30_9.dll does not matter" in words(report.findings[0])
    assert wine.paste(report.findings[0]["fixes"][0]["command"], **options).stdout == "42\n"


def test_a_real_python_needs_the_printed_call(wine, site):
    (site / "py").symlink_to(from_environment("JOBDOCTOR_WINDOWS_CONDA"))
    pe(site / "fast.pyd", {"dep.dll": ["f"]})
    pe(site / "deps/dep.dll")
    options = dict(cwd=site, path=[site / "py"])

    def attempt(prelude):
        (site / "train.py").write_text(f"import os, json\n{prelude}\nimport fast\n")
        # Python cannot use the standard streams that Wine makes of Linux files.
        wine.paste("python train.py <train.py >said.txt 2>&1", **options)
        real = (site / "said.txt").read_text()
        return real, doctor(wine, "check", "python", "train.py", **options)

    real, report = attempt("")
    assert "DLL load failed" in real and report.codes == ["library-not-found"]
    text = report.findings[0]["fixes"][0]["text"]
    real, report = attempt(text.removeprefix("call ").removesuffix(" before the import"))
    # Python gets as far as looking into the extension, which is no real module.
    assert "PyInit_fast" in real and report.verdict == "ok"


def test_real_wheels_raise_no_alarm(wine):
    wheels = sorted(from_environment("JOBDOCTOR_WINDOWS_WHEELS").glob("*.whl"))
    assert wheels
    for wheel in wheels:
        here, there = diagnose("libs", wheel), doctor(wine, "libs", wheel)
        assert here.verdict == there.verdict == "ok", (here, there)
        assert here.codes == [code for code in there.codes if code != "cuda-driver-missing"]
