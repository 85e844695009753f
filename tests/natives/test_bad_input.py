"""Damaged and hostile archives, class files and fatbins get a clear message, and never a crash."""

import random
import struct
import zipfile

import pytest

from support.desk import compile_library, files_below, is_quiet, sole_alarm, write_archive
from support.fake_driver import build_driver
from support.fatbin import container, cuda_program, embed
from support.java import JAVA, SOLVE, jni_library, manifest
from support.product import SANITIZED, diagnose, jobdoctor
from support.python import PYTHON, extension

CENTRAL = b"PK\1\2"
ROUNDS = 60


def patch(path, marker, offset, new):
    data = bytearray(path.read_bytes())
    at = data.rindex(marker) + offset
    data[at : at + len(new)] = new
    path.write_bytes(data)


def underlinked(desk):
    return jni_library(desk / "build/libsolver.so", body="return cuInit(0);")


DAMAGE = {
    "empty": (lambda path: path.write_bytes(b""), "corrupt"),
    "a web page": (lambda path: path.write_text("<html>Not found</html>"), "corrupt"),
    "cut short": (lambda path: path.write_bytes(path.read_bytes()[:-30]), "corrupt"),
    "encrypted": (lambda path: patch(path, CENTRAL, 8, b"\1"), "encrypted"),
    "claims 4 GB": (lambda path: patch(path, CENTRAL, 24, b"\xf0\xff\xff\xff"), "expands"),
}


@pytest.mark.parametrize("name", ["bad.jar", "bad.whl"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_unreadable_archive(desk, name, damage):
    spoil, message = DAMAGE[damage]
    spoil(write_archive(desk / name, {"libx.so": "x" * 99}))
    named = desk.libs(name)
    assert named.status == 2 and message in named.stderr and name in named.stderr
    assert any(message in gap["why"] for gap in desk.libs(".").not_checked)


def test_archive_that_really_expands(desk):
    with zipfile.ZipFile(desk / "bomb.jar", "w", zipfile.ZIP_DEFLATED, compresslevel=4) as archive:
        with archive.open("libx.so", "w") as member:
            for _ in range(70):
                member.write(bytes(1 << 20))
    assert "expands" in desk.libs("bomb.jar").stderr


@pytest.mark.skipif(SANITIZED, reason="the sanitizer has memory of its own")
def test_memory_does_not_grow_with_a_member(desk, app_jar):
    """The whole library is searched for the name of the method that it lacks."""
    library = jni_library(desk / "x.so", SOLVE, "JNI_OnLoad").read_bytes()
    with zipfile.ZipFile(desk / "big.jar", "w") as archive:
        archive.write(app_jar.parent / "classes/app/Solver.class", "app/Solver.class")
        with archive.open("libsolver.so", "w") as member:
            for part in library, *[bytes(1 << 20)] * 120:
                member.write(part)
    measure = ["/usr/bin/time", "--format=%M", "--output", desk / "peak"]
    report = diagnose("libs", desk / "big.jar", prefix=measure)
    (desk / "big.jar").unlink()
    sole_alarm(report, "symbol-undefined", "warning")
    assert int((desk / "peak").read_text()) < 80_000


def test_member_with_a_wrong_checksum(desk):
    jar = write_archive(desk / "bad.jar", {"libsolver.so": jni_library(desk / "x.so")})
    patch(jar, CENTRAL, 16, b"\0\0\0\0")
    assert "corrupt" in sole_alarm(desk.libs(jar), "library-invalid")["summary"]


@pytest.mark.parametrize("depth", [1, 9])
def test_unreadable_inner_jar_is_not_passed_over(desk, depth):
    content = underlinked(desk).read_bytes() if depth > 1 else b"PK\3\4 and no more"
    for level in range(depth):
        name = "libsolver.so" if depth > 1 and not level else "inner.jar"
        content = write_archive(desk / "outer.jar", {name: content}).read_bytes()
    report = desk.libs("outer.jar")
    assert report.verdict == "incomplete" and "inner.jar" in report.not_checked[0]["what"], report


def test_corrupt_jar_in_a_command(java):
    java.write("bad.jar", (java / "app.jar").read_bytes()[:-30])
    java.is_broken(f"{JAVA} -jar bad.jar", "corrupt", "library-invalid")
    line = f"{JAVA} -cp bad.jar:app.jar app.Idle"
    java.works(line)
    sole_alarm(java.check(line), "library-invalid", "warning")


@pytest.mark.parametrize("cause", ["sizes", "members"])
def test_zip64(desk, monkeypatch, cause):
    members = {"first": "so that the offset is large too", "z/libsolver.so": underlinked(desk)}
    if cause == "sizes":
        monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 9)
    else:
        members = {**{f"a/{number}": "" for number in range(66000)}, **members}
    jar = write_archive(desk / "big.jar", members, zipfile.ZIP_STORED)
    assert b"PK\6\6" in jar.read_bytes()
    sole_alarm(desk.libs(jar), "symbol-undefined")


def test_jar_behind_a_launch_script(desk):
    jar = write_archive(desk / "app.jar", {"libsolver.so": underlinked(desk)})
    jar.write_bytes(b'#!/bin/sh\nexec java -jar "$0"\n' + jar.read_bytes())
    sole_alarm(desk.libs(jar), "symbol-undefined")


@pytest.mark.parametrize("name", ["evil.jar", "evil.whl"])
def test_nothing_is_unpacked_where_the_archive_says(desk, name):
    large = underlinked(desk).read_bytes() + random.Random(1).randbytes(1 << 17)
    places = ["..", "../..", "a/../..", str(desk / "in"), "a"]
    write_archive(desk / "in/deep" / name, {f"{place}/libx.abi3.so": large for place in places})
    (desk / "in/deep/tmp").mkdir()
    before = sorted(desk.folder.rglob("*"))
    report = diagnose("libs", name, cwd=desk / "in/deep", env={"TMPDIR": "tmp"})
    assert set(report.errors) == {"symbol-undefined"}
    assert sorted(desk.folder.rglob("*")) == before


def test_temporary_folder_is_unusable(desk):
    large = jni_library(desk / "x.so").read_bytes() + random.Random(1).randbytes(1 << 17)
    jar = write_archive(desk / "app.jar", {"libsolver.so": large})
    report = diagnose("libs", jar, env={"TMPDIR": desk / "absent"})
    assert (report.verdict, report.findings) == ("incomplete", []), report
    assert "TMPDIR" in str(report.not_checked)


def test_malformed_main_class(java, app_jar):
    java.write("app/Main.class", (app_jar.parent / "classes/app/Main.class").read_bytes()[:-40])
    java.fails(f"{JAVA} app.Main", "ClassFormatError")
    report = java.check(f"{JAVA} app.Main")
    assert report.verdict == "incomplete" and "cut short" in report.not_checked[0]["why"]


def test_malformed_fatbin(desk):
    desk.env["LD_LIBRARY_PATH"] = build_driver(desk / "driver")
    content = container("sm_80")
    cuda_program(desk / "app", more=embed(content[:20] + struct.pack("<I", 1 << 30) + content[24:]))
    for report in desk.check("./app"), desk.libs("app"):
        assert "its fatbin is malformed" in [gap["why"] for gap in is_quiet(report).not_checked]


def mutations(data, seed, start=0, end=None):
    """Copies of `data` with a few bytes changed, the same ones on every run."""
    chance = random.Random(seed)
    for _ in range(ROUNDS):
        changed = bytearray(data)
        for _ in range(chance.choice([1, 2, 8])):
            at = chance.randrange(start, end or len(data))
            changed[at] = chance.choice([0, 1, 0x7F, 0x80, 0xFF, chance.randrange(256)])
        yield bytes(changed)


def survives(*arguments, cwd):
    """`jobdoctor` itself fails the test on a crash or a sanitizer's report."""
    assert jobdoctor(*arguments, cwd=cwd).returncode in (0, 1, 2, 3)


def test_corrupted_class_files(java, app_jar):
    classes = files_below(app_jar.parent / "classes")
    names = ["app/Referring", "app/Tolerant", "vendor/Codec", "jcuda/driver/JCudaDriver"]
    mains = ["app.Referring", "app.Careless", "app.Unpacking", "app.WithJCuda"]
    for name, main in zip(names, mains):
        for content in mutations(classes[f"{name}.class"].read_bytes(), name):
            java.write(f"{name}.class", content)
            survives("check", "--", "java", "-cp", ".:app.jar", main, cwd=java.folder)


def test_corrupted_archives(desk, app_jar):
    inner = {"libsolver.so": jni_library(desk / "x.so")}
    members = {
        **manifest(Main_Class="app.Main"),
        "app/Solver.class": app_jar.parent / "classes/app/Solver.class",
        "BOOT-INF/lib/inner.jar": write_archive(desk / "inner.jar", inner),
        "pack/__init__.py": "from . import core",
        "pack/core.abi3.so": extension(desk / "core.abi3.so"),
    }
    data = write_archive(desk / "sound.jar", members).read_bytes()
    for content in [*mutations(data, 1), *mutations(data, 2, data.index(CENTRAL))]:
        survives(
            "libs", desk.write("a.jar", content), desk.write("a.whl", content), cwd=desk.folder
        )


def test_corrupted_fatbins(desk):
    content = container("sm_80", "compute_80") + container("sm_90a")
    data = compile_library(desk / "libk.so", embed(content)).read_bytes()
    start = data.index(content)
    changed = mutations(data, 3, start, start + len(content))
    survives(
        "libs", *(desk.write(f"{n}.so", each) for n, each in enumerate(changed)), cwd=desk.folder
    )


def test_corrupted_scripts(desk):
    source = b"from . import (a as b,)\ntry:\n\timport c.d; x = CDLL('e.so')\nexcept: '''\\'''\n\\"
    for number, content in enumerate(mutations(source, 4)):
        desk.write(f"m{number}.py", content[: len(content) - number % 9])
    imports = ", ".join(f"m{number}" for number in range(ROUNDS))
    survives("check", "--", PYTHON, "-c", f"import {imports}", cwd=desk.folder)
