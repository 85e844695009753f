"""The builds that a release is put together from.

The static executable takes the system's libraries, and so needs none on a host. The helpers are
dynamic, so they are built a second time against the oldest glibc.
"""

import json
import os
import shutil
from pathlib import Path

from release import conda
from release.commands import REPOSITORY, run, say

TRIPLE = "x86_64-conda-linux-gnu"
# The maps tell what was linked in.
OPTIONS = ["-Ddebug=false", "-Dc_link_args=-Wl,-Map=%.map"]


def toolchain(work: Path) -> Path:
    # nvcc 12.0 writes what driver 525 can load, and takes no GCC after 12.
    return conda.environment(
        work / "toolchain",
        f"sysroot_linux-64={conda.OLDEST_GLIBC}",
        "gcc_impl_linux-64=12",
        "gxx_impl_linux-64=12",
        "cuda-nvcc-impl=12.0",
    )


def windows(work: Path) -> Path:
    folder = work / "windows"
    for bits in ("64", "32"):
        say(f"building jobdoctor{bits}.exe")
        run(REPOSITORY / "tools/build-windows", folder, bits, *OPTIONS)
    return folder


def _configure(folder: Path, binaries: dict[str, Path], *options: str) -> None:
    machine = folder.with_suffix(".ini")
    lines = [f"{name} = {str(path)!r}\n" for name, path in binaries.items()]
    machine.write_text("".join(["[binaries]\n", *lines]))
    again = ["--reconfigure"] if (folder / "build.ninja").exists() else []
    layout = ["--prefix=/jobdoctor", "--libexecdir=libexec", f"--native-file={machine}"]
    run("meson", "setup", *again, *layout, *OPTIONS, *options, folder, REPOSITORY)


def _installed_targets(folder: Path) -> list[str]:
    targets = json.loads(run("meson", "introspect", "--targets", folder))
    files = [Path(target["filename"][0]) for target in targets if target["installed"]]
    return [str(file.relative_to(folder)) for file in files]


def _install(folder: Path, tags: str, stage: Path) -> None:
    options = ["--no-rebuild", "--strip", f"--tags={tags}", f"--destdir={stage}"]
    run("meson", "install", "-C", folder, *options)


def program(work: Path, tools: Path, stage: Path) -> Path:
    say("building the static executable")
    folder = work / "program"
    # It is given nvcc only so that --version names the right kernels.
    _configure(folder, {"nvcc": tools / "bin/nvcc"})
    targets = [name for name in _installed_targets(folder) if not name.startswith("agents/")]
    run("ninja", "-C", folder, *targets)
    _install(folder, "runtime,share", stage)
    return folder


def _libraries(work: Path, tools: Path, third_party: Path) -> Path:
    """What the sysroot lacks. Debian's own jansson needs a newer glibc, so it is compiled here."""
    folder = work / "libraries"
    if (folder / "jansson.pc").exists():
        return folder
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    source = third_party / "jansson/src"
    features = "STDINT_H UNISTD_H FCNTL_H SYS_STAT_H SCHED_H SCHED_YIELD ATOMIC_BUILTINS".split()
    flags = ["-O2", "-fPIC", "-w", f"-I{third_party}/include", *(f"-DHAVE_{f}" for f in features)]
    run(tools / f"bin/{TRIPLE}-gcc", "-c", *flags, *source.glob("*.c"), cwd=folder)
    run("ar", "rcs", "libjansson.a", *folder.glob("*.o"), cwd=folder)
    for header in ("jansson.h", "jansson_config.h", "uthash.h", "xxhash.h", "libiberty"):
        (folder / header).symlink_to(f"/usr/include/{header}")
    # No helper uses it, but the project does not configure without it.
    (folder / "libiberty.a").symlink_to(run("cc", "-print-file-name=libiberty.a").strip())
    (folder / "jansson.pc").write_text(
        "Name: jansson\nDescription: JSON\nVersion: 2\nLibs: ${pcfiledir}/libjansson.a\n"
    )
    return folder


def helpers(work: Path, tools: Path, third_party: Path, stage: Path) -> Path:
    say(f"building the helpers for glibc {conda.OLDEST_GLIBC}, and the kernels")
    folder, libraries = work / "helpers", _libraries(work, tools, third_party)
    _configure(
        folder,
        {"c": tools / f"bin/{TRIPLE}-gcc", "nvcc": tools / "bin/nvcc"},
        f"-Dc_args={['-isystem', str(libraries), '-Werror=implicit-function-declaration']}",
        f"-Dc_link_args={['-Wl,-Map=%.map', f'-L{libraries}']}",
        f"-Dpkg_config_path={libraries}",
    )
    targets = [name for name in _installed_targets(folder) if name.startswith("agents/")]
    host_compiler = {"NVCC_PREPEND_FLAGS": f"-ccbin {TRIPLE}-g++"}
    path = {"PATH": f"{os.environ['PATH']}:{tools}/bin"}
    run("ninja", "-C", folder, *targets, env={**os.environ, **host_compiler, **path})
    _install(folder, "helpers", stage)
    # conda's compiler points each file at its own folder of libraries.
    for helper in (stage / "jobdoctor/libexec/jobdoctor").iterdir():
        run("patchelf", "--remove-rpath", helper)
    return folder
