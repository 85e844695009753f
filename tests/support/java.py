"""Builds the Java programs in tests/natives/java, and JNI libraries and jars for them."""

import platform
import shutil
from pathlib import Path

import pytest

from support.desk import compile_library, files_below, require, run, write_archive
from support.product import REPOSITORY

# These make the JVM start sooner, and leave no files behind.
JAVA = "java -Xshare:auto -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData"
LINK_ERROR = "UnsatisfiedLinkError"
SOLVE = "Java_app_Solver_solve"
TUNE = "Java_app_Solver_tune"

on_x86_64 = pytest.mark.skipif(platform.machine() != "x86_64", reason="the names are x86-64's")


def compile_classes(folder):
    """Returns a jar of all the classes."""
    require("java", "javac")
    sources = (REPOSITORY / "tests/natives/java").rglob("*.java")
    options = ["-J-XX:TieredStopAtLevel=1", "-encoding", "UTF-8", "-d", folder / "classes"]
    run("javac", *options, *sources, env={"LC_ALL": "C.UTF-8", "PATH": "/usr/bin:/bin"})
    return write_archive(folder / "app.jar", files_below(folder / "classes"))


def jdk_home():
    return Path(shutil.which("javac")).resolve().parents[1]


def jni_library(path, *symbols, body="return 42;", flags=()):
    """Each of the native methods has the same body."""
    source = "".join(f"int {symbol}(void) {{ {body} }}\n" for symbol in symbols or (SOLVE, TUNE))
    return compile_library(path, source, *flags)


def for_another_word_size(path, *symbols):
    """A 32-bit library, which needs no 32-bit C library to build."""
    return jni_library(path, *symbols, flags=["-m32", "-nostdlib"])


def manifest(**attributes):
    """Folds its lines at 72 bytes, as `jar` does."""
    lines = []
    for name, value in {"Manifest_Version": "1.0", **attributes}.items():
        line = f"{name.replace('_', '-')}: {value}"
        lines.append("\r\n ".join(line[at : at + 70] for at in range(0, len(line), 70)))
    return {"META-INF/MANIFEST.MF": "\r\n".join(lines) + "\r\n\r\n"}
