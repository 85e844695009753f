"""Starts a program under its real loader, and holds jobdoctor's report against what happened."""

import functools
import os
import re
import shutil
import subprocess
from dataclasses import dataclass

import pytest

from support import elf_edit
from support.product import JOBDOCTOR, SANITIZED, words

# What a loader says, the kind of fault that is, and the codes that may stand for it.
_FAULTS = [
    (r"(\S+): wrong ELF class", "class"),
    (r"(\S+): cannot open shared object file", "missing"),
    (r"error while loading shared libraries: (\S+): ", "invalid"),
    (r"(?<!weak )version `(\S+)' not found", "version"),
    (r"undefined symbol: ([^\s,]+)", "symbol"),
    (r"symbol ([^\s,]+),? version \S+ not defined in file", "symbol"),
    (r"Inconsistency detected by ld.so: dl-(?:lookup|version)\.c()", "unversioned"),
    (r"Error loading shared library (\S+): (?:No such|No error|Symbolic|Permission)", "missing"),
    (r"Error loading shared library (\S+): ", "unloadable"),
    (r"Error relocating (\S+): unsupported relocation", "unloadable"),
    (r"Error relocating \S+: (\S+): symbol not found", "symbol"),
]
_CODES = {
    "interpreter": {"interpreter-not-found"},
    "class": {"wrong-architecture"},
    "missing": {"library-not-found", "wrong-architecture", "library-invalid"},
    "invalid": {"library-invalid"},
    "unloadable": {"library-invalid", "wrong-architecture"},
    "version": {"version-not-found", "library-shadowed"},
    "symbol": {"symbol-undefined", "library-shadowed"},
    "unversioned": {"version-not-found", "symbol-undefined", "library-shadowed"},
    "crash": {"library-invalid"},
}
_AFTER_LOADING = ("version", "symbol", "unversioned")
_VDSO = re.compile(r"linux-(vdso|gate)\w*\.so\.1|")


@dataclass(frozen=True)
class Outcome:
    fault: str | None  # a key of _CODES, or None if the program ran
    culprit: str  # the library, symbol or version that the loader blamed
    files: list | None  # in load order; None if the loader never got them all
    starts_lazily: bool  # it reaches main unless LD_BIND_NOW is set
    stderr: str


@functools.cache
def _unshare():
    command = [shutil.which("unshare") or "unshare"]
    command += [] if os.geteuid() == 0 else ["--map-root-user"]
    works = subprocess.run([*command, "--root=/", "true"], capture_output=True).returncode == 0
    return command if works else None


def chroot(root):
    """A command prefix that enters `root`."""
    if not _unshare():
        pytest.skip("needs root or user namespaces")
    return [*_unshare(), f"--root={root}", "--wd=/"]


def _start(site, program, env, cwd, prefix):
    """Starts the program so that `env` reaches its loader and no other."""
    path = f"/{program}" if site.rooted else site / program
    settings = [f"{name}={value}" for name, value in env.items()]
    if site.machine.emulator:
        emulator, *options = site.machine.emulator
        command = [shutil.which(emulator), *options]
        command += ["-L", site.top] if site.rooted else []
        command += [word for setting in settings for word in ("-E", setting)]
        command, env = [*command, site / program], {}
    elif site.rooted:
        command, env = [*chroot(site.top), "/.env", *settings, path], {}
    elif prefix:
        command, env = [*prefix, shutil.which("env"), *settings, path], {}
    else:
        command = [path]
    return subprocess.run(
        command, env=env, cwd=site / cwd, capture_output=True, errors="replace", timeout=30
    )


def _traced_files(site, program, env, cwd, prefix):
    """A program that cannot bind cannot print its link map, but glibc will list it."""
    if site.machine.musl:
        return None
    listing = _start(site, program, {**env, "LD_TRACE_LOADED_OBJECTS": "1"}, cwd, prefix).stdout
    paths = re.findall(r"^\t(?:.* => )?(.*) \(0x\w+\)$", listing, re.MULTILINE)
    return [path for path in paths if not _VDSO.fullmatch(path)] or None


def _first_fault(done):
    for line in done.stderr.splitlines():
        for pattern, fault in _FAULTS:
            if found := re.search(pattern, line):
                return fault, found[1]
    assert done.returncode < 0, f"the loader failed in an unknown way: {done}"
    return "crash", ""


def observe(site, program="app", env=None, cwd=".", prefix=()):
    """What the real loader makes of the program, with every symbol bound at start-up."""
    env = {name: site.expand(value) for name, value in (env or {}).items()}
    try:
        done = _start(site, program, {**env, "LD_BIND_NOW": "1"}, cwd, prefix)
    except OSError as error:
        return Outcome("interpreter", "", None, False, str(error))
    if re.match(r"qemu-\w+: Could not open|cannot execute", done.stderr):
        return Outcome("interpreter", "", None, False, done.stderr)
    fault, culprit = _first_fault(done) if done.returncode else (None, "")
    if fault in _AFTER_LOADING:
        lazily = _start(site, program, env, cwd, prefix).returncode == 0
        files = _traced_files(site, program, env, cwd, prefix)
        return Outcome(fault, culprit, files, lazily, done.stderr)
    if fault:
        return Outcome(fault, culprit, None, False, done.stderr)
    files = [path for path in done.stdout.splitlines()[1:] if not _VDSO.fullmatch(path)]
    return Outcome(None, "", files, True, done.stderr)


def compare(site, real, program="app", env=None, cwd=".", prefix=()):
    """Asserts that jobdoctor reaches the loader's verdict, files and cause. Returns its report."""
    report = site.libs(site / program, env=env, cwd=cwd, prefix=prefix)
    context = f"in {site.top} with {env}\nloader: {real}\njobdoctor: {report}"
    assert report.status == (1 if real.fault else 0), context
    if real.files is not None:
        assert [each["path"] for each in report.objects] == real.files, context
    if "cannot be preloaded" in real.stderr:
        assert "preload-ignored" in report.codes, context
    if not real.fault:
        # A preload that is ignored in silence still deserves its warning.
        if not real.stderr and "LD_PRELOAD" not in (env or {}):
            assert report.verdict == "ok", context
        return report

    errors = [finding for finding in report.findings if finding["severity"] == "error"]
    causes = [finding for finding in errors if finding["code"] in _CODES[real.fault]]
    assert causes, context
    culprit = os.path.basename(real.culprit)
    assert culprit.startswith("_Z") or any(culprit in words(each) for each in errors), context
    undefined = [words(finding) for finding in errors if finding["code"] == "symbol-undefined"]
    if real.starts_lazily:
        assert all("only when called" in text for text in undefined), context
    return report


def _own_files(site, files, cwd):
    """The files that the test made, relative to the site."""
    system = {os.path.basename(path) for path in (site.machine.libc, site.machine.interpreter)}
    own = [path for path in files if os.path.basename(path) not in system]
    if site.rooted:
        return [os.path.normpath(os.path.join("/", cwd, path)).lstrip("/") for path in own]
    paths = [site / cwd / path for path in own]
    return [os.path.relpath(path.parent.resolve() / path.name, site.top) for path in paths]


def loads(site, expected, found_by=None, **how):
    """The program runs on exactly these files of the site, and jobdoctor agrees."""
    real = observe(site, **how)
    assert real.fault is None, real
    assert _own_files(site, real.files, how.get("cwd", ".")) == expected, real
    report = compare(site, real, **how)
    if found_by:
        assert report.objects[0]["found_by"] == found_by, report
    return report


def fails(site, fault, code, lazily=False, **how):
    """The loader stops at this kind of fault, and jobdoctor reports it as one error."""
    real = observe(site, **how)
    assert (real.fault, real.starts_lazily) == (fault, lazily), real
    report = compare(site, real, **how)
    assert report.errors == [code], report
    if code == "symbol-undefined":
        assert ("only when called" in words(report.only(code))) == lazily, report
    return report


def not_found(site, **how):
    return fails(site, "missing", "library-not-found", **how)


def undefined(site, lazily=False, **how):
    return fails(site, "symbol", "symbol-undefined", lazily, **how)


def on_large_pages(site):
    """Runs an x86-64 ./app, and then `jobdoctor libs` on it, with pages of 64 KiB."""
    qemu = [shutil.which("qemu-x86_64"), "-p", "65536"]
    # QEMU tells only a program that is aligned for them.
    copy = site.copy("jobdoctor", JOBDOCTOR)
    elf_edit.state_alignment(copy, 65536)
    trial = [*qemu, copy, "--version"]
    if SANITIZED or not qemu[0] or subprocess.run(trial, capture_output=True).returncode:
        pytest.skip("needs a qemu-x86_64 that can run a static jobdoctor with other pages")
    return [
        subprocess.run([*qemu, *command, site / "app"], capture_output=True, text=True)
        for command in ([], [copy, "libs"])
    ]
