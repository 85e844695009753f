"""Natives inside jars. The JCuda and JavaCPP loaders, and the driver, are stand-ins."""

import pytest

from support.desk import compile_library, is_quiet, loaded, sole_alarm, write_archive
from support.fake_driver import build_driver
from support.java import (
    JAVA,
    LINK_ERROR,
    SOLVE,
    for_another_word_size,
    jni_library,
    manifest,
    on_x86_64,
)
from support.product import diagnose, words

pytestmark = on_x86_64

START = f"{JAVA} -cp app.jar:natives.jar"
ENCODE = "Java_vendor_Codec_encode"
CODEC = "native/Linux/amd64/libcodec.so"
CU_INIT = "Java_jcuda_driver_JCudaDriver_cuInitNative"
JCUDA = "libJCudaDriver-1.2.0-linux-x86_64.so"


def pack(desk, members):
    """Beside what is given, the jar has broken libraries for other platforms."""
    other = for_another_word_size(desk / "build/other.so", ENCODE)
    foreign = {
        "native/Linux/x86/libcodec.so": other,
        "native/Linux/aarch64/libcodec.so": b"\x7fELF, cut short",
        "native/FreeBSD/amd64/libcodec.so": b"\x7fELF, cut short",
        "native/Windows/amd64/codec.dll": b"MZ",
    }
    return write_archive(desk / "natives.jar", {**foreign, **members})


def codec_with_helper(desk):
    helper = compile_library(desk / "lib/libhelper.so", "int help(void) { return 42; }")
    return jni_library(desk / "build/libcodec.so", ENCODE, body="return help();", flags=[helper])


def test_healthy_jar(java):
    pack(java, {CODEC: jni_library(java / "build/libcodec.so", ENCODE)})
    report = java.is_healthy(f"{START} app.Unpacking")
    assert (report.findings, loaded(report, "libcodec.so")["path"]) == ([], f"natives.jar!/{CODEC}")
    assert is_quiet(java.libs("natives.jar")).findings == []


def test_bundled_library_lacks_a_dependency(java):
    pack(java, {CODEC: codec_with_helper(java)})
    finding = java.is_broken(f"{START} app.Unpacking", "libhelper.so", "library-not-found")
    java.is_repaired(finding)
    assert "libhelper.so" in sole_alarm(java.libs("natives.jar"), "library-not-found")["summary"]


def test_jar_that_the_program_does_not_use(java):
    pack(java, {CODEC: codec_with_helper(java)})
    assert java.is_healthy(f"{START} app.Idle").findings == []


def test_library_is_filed_under_the_wrong_platform(java):
    pack(java, {CODEC: for_another_word_size(java / "build/libcodec.so", ENCODE)})
    java.is_broken(f"{START} app.Unpacking", "ELFCLASS32", "wrong-architecture")
    sole_alarm(java.libs("natives.jar"), "wrong-architecture")


def test_jar_has_nothing_for_this_platform(java):
    pack(java, {})
    java.is_broken(f"{START} app.Unpacking", LINK_ERROR, "wrong-architecture")
    assert java.libs("natives.jar").verdict == "incomplete"


def test_nested_jars(java, app_jar):
    members = {
        **manifest(Main_Class="Boot", Start_Class="app.Unpacking"),
        "Boot.class": app_jar.parent / "classes/Boot.class",
        "BOOT-INF/lib/app.jar": app_jar,
        "BOOT-INF/lib/natives.jar": pack(java, {CODEC: codec_with_helper(java)}),
    }
    write_archive(java / "boot.jar", members)
    finding = java.is_broken(f"{JAVA} -jar boot.jar", "libhelper.so", "library-not-found")
    assert f"boot.jar!/BOOT-INF/lib/natives.jar!/{CODEC}" in words(finding)
    is_quiet(java.check(java.is_repaired(finding)))
    sole_alarm(java.libs("boot.jar"), "library-not-found")


def test_javacpp(java):
    sums = compile_library(java / "build/libsums.so", "int help(void) { return 42; }")
    glue = jni_library(
        java / "build/libjnisums.so", "Java_vendor_sums_dot", body="return help();", flags=[sums]
    )
    line = f"{START} app.WithJavaCpp"
    pack(java, {f"vendor/linux-x86_64/{file.name}": file for file in (sums, glue)})
    assert java.is_healthy(line).findings == []
    assert is_quiet(java.libs("natives.jar")).findings == []

    # JavaCPP loads its own first, whatever the system has.
    java.env["LD_LIBRARY_PATH"] = compile_library(java / "site/libsums.so", "").parent
    assert java.is_healthy(line).findings == []

    del java.env["LD_LIBRARY_PATH"]
    pack(java, {f"vendor/linux-x86_64/{glue.name}": glue})
    java.is_repaired(java.is_broken(line, "libsums.so: cannot open", "library-not-found"))

    pack(java, {"vendor/windows-x86_64/jnisums.dll": b"MZ"})
    assert "libjnisums.so" in java.is_broken(line, LINK_ERROR, "library-not-found")["summary"]


@pytest.fixture
def jcuda(java):
    """natives.jar has a sound library, and the driver is on the path."""
    java.env["LD_LIBRARY_PATH"] = driver = build_driver(java / "driver")
    library = java / "build/all" / JCUDA
    jni_library(library, CU_INIT, body="return cuInit(0);", flags=[driver / "libcuda.so.1"])
    pack(java, {f"lib/{JCUDA}": library})
    return java


def test_jcuda_is_healthy_before_and_after_unpacking(jcuda):
    assert is_quiet(jcuda.check(f"{START} app.WithJCuda")).findings == []
    assert jcuda.is_healthy(f"{START} app.WithJCuda").findings == []
    assert (jcuda / "tmp" / JCUDA).exists()


def test_jcuda_underlinked_in_its_jar(jcuda):
    pack(jcuda, {f"lib/{JCUDA}": jni_library(jcuda / "x.so", CU_INIT, body="return cuInit(0);")})
    finding = jcuda.is_broken(f"{START} app.WithJCuda", "symbol: cuInit", "symbol-undefined")
    assert JCUDA in finding["summary"] and "patchelf" not in str(finding["fixes"])
    jcuda.is_repaired(finding)


def test_jcuda_without_a_driver(jcuda):
    if jcuda.run("/sbin/ldconfig -p | grep -q libcuda.so.1").returncode == 0:
        pytest.skip("this machine has a driver")
    del jcuda.env["LD_LIBRARY_PATH"]
    jcuda.is_broken(f"{START} app.WithJCuda", "libcuda.so.1: cannot open", "cuda-driver-missing")
    assert is_quiet(jcuda.libs("natives.jar")).codes == ["cuda-driver-missing"]


@pytest.mark.parametrize("state", ["cut short", "older"])
def test_jcuda_stale_copy(jcuda, state):
    stale = jni_library(jcuda / "tmp" / JCUDA, CU_INIT + "Old")
    if state == "cut short":
        stale.write_bytes(b"")
    finding = jcuda.is_broken(f"{START} app.WithJCuda", LINK_ERROR, "java-stale-native")
    assert jcuda.is_repaired(finding).startswith(f"rm -f {stale}")


def test_jcuda_natives_of_another_version(jcuda):
    other = JCUDA.replace("1.2.0", "1.1.0")
    library = (jcuda / "build/all" / JCUDA).rename(jcuda / "build/all" / other)
    pack(jcuda, {f"lib/{other}": library})
    finding = jcuda.is_broken(f"{START} app.WithJCuda", LINK_ERROR, "library-not-found")
    assert other in words(finding) and "same version" in words(finding)


def test_jcuda_loose_library_outside_the_path(jcuda):
    jcuda.write(f"lib/{JCUDA}", jcuda / "build/all" / JCUDA)
    line = f"{JAVA} -cp app.jar app.WithJCuda"
    jcuda.is_repaired(jcuda.is_broken(line, LINK_ERROR, "library-not-found"))


def test_jar_is_judged_without_a_jvm(java, app_jar):
    members = {"app/Solver.class": app_jar.parent / "classes/app/Solver.class"}
    library = jni_library(java / "x.so", SOLVE, body="return JNI_GetCreatedJavaVMs();")
    jar = write_archive(java / "solver.jar", {**members, "libsolver.so": library})
    report = diagnose("libs", jar, env={"PATH": "/nowhere"})
    assert "app.Solver.tune" in sole_alarm(report, "symbol-undefined", "warning")["summary"]
    assert any("JVM" in gap["what"] for gap in report.not_checked)
