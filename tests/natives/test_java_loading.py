"""`check -- java` on loose JNI libraries. The real JVM shows each fault, and each cure."""

import pytest

from support.desk import advice, compile_library, is_quiet, loaded, require, sole_alarm
from support.fake_driver import build_driver
from support.java import (
    JAVA,
    LINK_ERROR,
    SOLVE,
    TUNE,
    for_another_word_size,
    jdk_home,
    jni_library,
    on_x86_64,
)
from support.product import words

START = f"{JAVA} -Djava.library.path=lib -cp app.jar"
MAIN = f"{START} app.Main"
CALLS_DRIVER = "return 42 + cuInit(0);"


def test_healthy_library(java):
    jni_library(java / "lib/libsolver.so")
    report = java.is_healthy(MAIN)
    assert report.findings == []
    assert loaded(report, "libsolver.so")["found_by"] == "java.library.path"


def test_library_may_rely_on_the_jvm(java):
    body = "void *jvm; int count; JNI_GetCreatedJavaVMs(&jvm, 1, &count); return 41 + count;"
    jni_library(java / "lib/libsolver.so", body=body)
    assert java.is_healthy(MAIN).findings == []
    assert is_quiet(java.libs("lib/libsolver.so")).findings == []


def test_underlinked_library(java):
    """The driver is a stand-in."""
    java.env["LD_LIBRARY_PATH"] = build_driver(java / "driver")
    jni_library(java / "lib/libsolver.so", body=CALLS_DRIVER)
    finding = java.is_broken(MAIN, "undefined symbol: cuInit", "symbol-undefined")
    assert "libsolver.so was not linked against libcuda.so.1: cuInit" in finding["summary"]
    assert "LD_PRELOAD=" in java.is_repaired(finding)

    require("patchelf")
    patch = advice(finding).partition("or run: ")[2]
    java.works(f"{patch} && {MAIN}")
    assert is_quiet(java.check(MAIN)).findings == []


def test_provider_is_named_where_there_is_no_driver(java):
    jni_library(java / "lib/libsolver.so", body=CALLS_DRIVER)
    for report in java.check(MAIN), java.libs("lib/libsolver.so"):
        finding = sole_alarm(report, "symbol-undefined")
        assert "libcuda.so.1" in finding["summary"] and "-lcuda" in advice(finding)
        assert "stubs" not in str(finding["fixes"])


@pytest.mark.parametrize("option", ["", "-Djava.library.path=nowhere"])
def test_library_outside_the_path(java, option):
    jni_library(java / "lib/libsolver.so")
    line = f"{JAVA} {option} -cp app.jar app.Main"
    finding = java.is_broken(line, "no solver in java.library.path", "library-not-found")
    assert 'loadLibrary("solver") in app.Solver' in words(finding)
    java.is_repaired(finding)


def test_library_path_does_not_find_dependencies(java):
    helper = compile_library(java / "lib/libhelper.so", "int help(void) { return 42; }")
    jni_library(java / "lib/libsolver.so", body="return help();", flags=[helper])
    finding = java.is_broken(MAIN, "libhelper.so: cannot open", "library-not-found")
    assert "java.library.path finds only the library that Java names" in words(finding)
    assert "LD_LIBRARY_PATH=" in java.is_repaired(finding)


@on_x86_64
def test_first_hit_has_the_wrong_word_size(java):
    for_another_word_size(java / "lib32/libsolver.so")
    jni_library(java / "lib/libsolver.so")
    java.is_healthy(f"{JAVA} -Djava.library.path=lib:lib32 -cp app.jar app.Main")
    line = f"{JAVA} -Djava.library.path=lib32:lib -cp app.jar app.Main"
    java.is_repaired(java.is_broken(line, "ELFCLASS32", "wrong-architecture"))


def test_library_needs_a_newer_glibc(java):
    script = java.write("versions", "GLIBC_2.99 { global: novelty; };")
    libm = compile_library(java / "x/libm.so.6", "novelty() {}", f"-Wl,--version-script={script}")
    jni_library(java / "lib/libsolver.so", body="return novelty();", flags=[libm])
    finding = java.is_broken(MAIN, "GLIBC_2.99' not found", "version-not-found")
    assert "glibc cannot be swapped" in advice(finding)
    assert not any("command" in fix for fix in finding["fixes"])


def test_older_library_lacks_a_method(java):
    jni_library(java / "lib/libsolver.so", TUNE)
    jni_library(java / "native/libsolver.so")
    finding = java.is_broken(MAIN, rf"{LINK_ERROR}.*app.Solver.solve", "symbol-undefined")
    assert SOLVE in words(finding)
    java.is_repaired(finding)


def test_missing_method_that_is_never_called_is_a_note(java):
    jni_library(java / "lib/libsolver.so", SOLVE)
    assert TUNE in words(java.is_healthy(MAIN).only("symbol-undefined"))


def test_method_that_lacks_extern_c(java):
    require("g++")
    compile_library(java / "lib/libsolver.so", f"int {SOLVE}() {{ return 42; }}", compiler="g++")
    assert 'extern "C"' in words(java.is_broken(MAIN, LINK_ERROR, "symbol-undefined"))


def test_library_that_registers_its_methods(java):
    source = """
        #include <jni.h>
        static jint answer(void) { return 42; }
        jint JNI_OnLoad(JavaVM *jvm, void *unused) {
            JNIEnv *env;
            JNINativeMethod methods[] = {{"solve", "()I", answer}};
            (*jvm)->GetEnv(jvm, (void **)&env, JNI_VERSION_1_8);
            (*env)->RegisterNatives(env, (*env)->FindClass(env, "app/Solver"), methods, 1);
            return JNI_VERSION_1_8;
        }"""
    include = jdk_home() / "include"
    compile_library(java / "lib/libsolver.so", source, f"-I{include}", f"-I{include}/linux")
    assert java.is_healthy(MAIN).findings == []


def test_overloaded_and_escaped_names(java):
    stem = "Java_app_Mangled_1_000e9_00024Inner_add_1up__"
    symbols = [f"{stem}_3ILjava_lang_String_2", f"{stem}J"]
    jni_library(java / "lib/libsolver.so", *symbols, body="return 21;")
    assert java.is_healthy(f"{START} app.Overloading").findings == []
    jni_library(java / "lib/libsolver.so", symbols[0])
    java.is_broken(f"{START} app.Overloading", LINK_ERROR, "symbol-undefined")


@pytest.mark.parametrize("main", ["Idle", "Choosing", "Tolerant"])
def test_library_that_the_run_can_do_without(java, main):
    java.is_healthy(f"{START} app.{main}")


@pytest.mark.parametrize(
    "main, severity",
    [
        ("Looping", "warning"),
        ("Referring", "warning"),
        ("Reflecting", "error"),
        ("Careless", "error"),
    ],
)
def test_indirect_ways_to_need_a_library(java, main, severity):
    jni_library(java / "native/libsolver.so", SOLVE, TUNE, "Java_app_Tolerant_solve")
    java.is_repaired(
        java.is_broken(f"{START} app.{main}", LINK_ERROR, "library-not-found", severity)
    )


def test_loader_that_tries_several_names(java):
    jni_library(java / "native/libsolver.so", "Java_app_Guessing_solve")
    finding = java.is_broken(f"{START} app.Guessing", LINK_ERROR, "library-not-found", "warning")
    assert java.check(java.is_repaired(finding)).findings == []


def test_agent_library(java):
    helper = compile_library(java / "lib/libhelper.so", "int help(void) { return 0; }")
    jni_library(java / "libagent.so", "Agent_OnLoad", body="return help();", flags=[helper])
    line = f"{JAVA} -agentpath:{java / 'libagent.so'}=fast -cp app.jar app.Idle"
    java.is_repaired(java.is_broken(line, "Could not find agent library", "library-not-found"))
    assert is_quiet(java.check(f"{JAVA} -agentlib:jdwp=help -cp app.jar app.Idle")).findings == []


def test_dependency_is_not_found_on_other_hosts(cluster_desk, app_jar):
    desk = cluster_desk
    desk.write("app.jar", app_jar)
    helper = compile_library(desk / "lib/libhelper.so", "int help(void) { return 42; }")
    jni_library(desk / "lib/libsolver.so", body="return help();", flags=[helper])
    desk.env["LD_LIBRARY_PATH"] = desk / "lib"
    finding = desk.is_broken(f"mpirun.openmpi -H n1,n2 {MAIN}", LINK_ERROR, "library-not-found")
    assert finding["hosts"] == ["n2"]
    command = desk.is_repaired(finding, "confirmed", times=2)
    assert "-x LD_LIBRARY_PATH" in command and is_quiet(desk.check(command)).findings == []


def test_open_mpi_sets_the_library_path_itself(java):
    java.env["LD_LIBRARY_PATH"] = jni_library(java / "lib/libsolver.so").parent
    java.is_healthy(f"mpirun.openmpi -n 1 env {JAVA} -cp app.jar app.Main")
    line = f"mpirun.openmpi -n 1 {JAVA} -cp app.jar app.Main"
    finding = java.is_broken(line, LINK_ERROR, "library-not-found")
    assert "Open MPI sets java.library.path" in words(finding)
    java.is_repaired(finding, "confirmed")
