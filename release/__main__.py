"""usage: python3 -m release WORK_FOLDER OUTPUT_FOLDER"""

import platform
import shutil
import sys
from pathlib import Path

from release import archives, builds, licences
from release.commands import REPOSITORY, Failure, run, say


def files_used_by(*folders: Path) -> set[Path]:
    return {f for b in folders for f in licences.linked_files(b) | licences.included_files(b)}


def pack_for_windows(build: Path, toolchain: Path, tree: Path, name: str, output: Path) -> None:
    shutil.copytree(REPOSITORY / "docs", tree / "docs")
    for file in (*build.glob("*.exe"), REPOSITORY / "README.md", REPOSITORY / "LICENSE"):
        shutil.copy(file, tree)
    # These were copied or unpacked for the build, so its records do not lead to their packages.
    borrowed = {Path("/usr/include", f"{each}.h") for each in ("jansson", "uthash", "xxhash")}
    used = files_used_by(build / "64", build / "32")
    if due := licences.with_source_due(licences.debian_packages(licences.linked_files(build))):
        raise Failure(f"jobdoctor.exe now holds {due[0].source}, whose source it must offer")
    licences.write(tree / "licences", used | borrowed, toolchain, [], "")
    archives.zip_file(tree, name, output / f"{name}-windows.zip")


def make(work: Path, output: Path) -> None:
    if platform.machine() != "x86_64" or not shutil.which("dpkg"):
        raise Failure("a release is made on Debian or Ubuntu for x86-64; use `meson install` here")
    if " " in str(work):
        raise Failure(f"conda-forge's compiler does not work in a path with a space: {work}")
    stage = work / "stage"
    toolchain = builds.toolchain(work)
    for folder in (stage, output):
        shutil.rmtree(folder, ignore_errors=True)
    windows = builds.windows(work)
    program = builds.program(work, toolchain, stage)
    helpers = builds.helpers(work, toolchain, windows / "third-party", stage)

    say("packing, with the licences and the source of what is linked in")
    output.mkdir(parents=True)
    tree = stage / "jobdoctor"
    version = run(tree / "bin/jobdoctor", "--version").split()[1]
    name, sources = f"jobdoctor-{version}", f"jobdoctor-{version}-sources"
    due = licences.with_source_due(licences.debian_packages(licences.linked_files(program)))
    used = files_used_by(program, helpers) | set(toolchain.glob("nvvm/libdevice/*.bc"))
    licences.write(tree / "share/doc/jobdoctor/licences", used, toolchain, due, f"{sources}.tar")
    archives.tarball(tree, name, output / f"{name}-linux-x86_64.tar.gz")
    archives.deb(tree, version, due, output / f"jobdoctor_{version}_amd64.deb")
    archives.sources(due, work / "sources", sources, output / f"{sources}.tar")
    pack_for_windows(windows, toolchain, stage / "windows", name, output)
    (output / "SHA256SUMS").write_text(archives.sums("sha256", output, sorted(output.iterdir())))


if len(sys.argv) != 3:
    sys.exit(__doc__)
try:
    make(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
except Failure as failure:
    say(str(failure))
    sys.exit(1)
