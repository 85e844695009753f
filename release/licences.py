"""Whose code a build holds, by the compiler's and the linker's own records, and on what terms."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from release import conda
from release.commands import Failure, run

# For each source package whose archives may be linked in: is it under the LGPL, with no exception
# for linking? The release then has to come with its source.
NEEDS_SOURCE = {
    "glibc": True,
    "elfutils": True,
    "libiberty": True,
    "bzip2": False,
    "jansson": False,
    "libz-mingw-w64": False,
    "libzstd": False,
    "mingw-w64": False,
    "xz-utils": False,
    "zlib": False,
}

NOTICE = """\
jobdoctor is under the MIT licence: see LICENSE. It was built with code or headers from these
packages, whose own terms are in the folders beside this file.

{packages}
"""

LGPL_NOTICE = """
bin/jobdoctor is statically linked with these libraries, which are covered by the GNU Lesser
General Public License (see common-licenses):

{libraries}

You may change them, link jobdoctor with your changed versions, and reverse-engineer it to debug
such changes. {sources}, which is offered in the same place as this
package, holds their complete source and jobdoctor's. To relink, build and install the changed
library, and run `./dev build` in jobdoctor's source. Whoever passes this package on must offer
that file too.
"""


@dataclass(frozen=True, order=True)
class Package:
    source: str
    version: str
    binary: str

    @property
    def copyright(self) -> Path:
        return Path("/usr/share/doc", self.binary, "copyright")


def linked_files(build: Path) -> set[Path]:
    """The archives of which some member was taken, and the start-up objects."""
    pattern = re.compile(r"^(/.+\.a)\(|^LOAD (/.+\.o)$", re.MULTILINE)
    maps = [file for file in build.rglob("*.map") if "meson-private" not in file.parts]
    if not maps:
        raise Failure(f"the linker left no map in {build}; that needs binutils 2.36")
    found = {a or b for file in maps for a, b in pattern.findall(file.read_text())}
    return {Path(name).resolve() for name in found}


def included_files(build: Path) -> set[Path]:
    lines = set(run("ninja", "-C", build, "-t", "deps").splitlines())
    return {(build / line.strip()).resolve() for line in lines if line.startswith(" ")}


def debian_packages(files: set[Path]) -> set[Package]:
    system_files = sorted(file for file in files if file.is_relative_to("/usr"))
    owners = {line.partition(":")[0] for line in run("dpkg", "-S", *system_files).splitlines()}
    form = "${source:Package} ${source:Version} ${Package}\n"
    return {Package(*line.split()) for line in run("dpkg-query", "-Wf", form, *owners).splitlines()}


def with_source_due(linked: set[Package]) -> list[Package]:
    # GCC's run-time library has an exception for linking.
    judged = {each.source: each for each in sorted(linked) if not each.source.startswith("gcc-")}
    if unknown := judged.keys() - NEEDS_SOURCE.keys():
        raise Failure(f"read the licence of {', '.join(unknown)}, and add it to {__file__}")
    return [package for source, package in judged.items() if NEEDS_SOURCE[source]]


def write(
    folder: Path, files: set[Path], toolchain: Path, due: list[Package], sources: str
) -> None:
    """Makes a folder with the terms of all of `files`. `sources` has the source of those `due`."""
    texts = conda.licences_of(toolchain, files)
    texts |= {f"{p.source} {p.version}": [p.copyright] for p in sorted(debian_packages(files))}
    (folder / "common-licenses").mkdir(parents=True)
    for name, paths in texts.items():
        own = folder / name.split()[0]
        for path in paths:
            own.mkdir(exist_ok=True)
            shutil.copyfile(path, own / path.name)
            # Debian's files leave the long texts to a folder that other systems lack.
            for cited in re.findall(r"/usr/share/common-licenses/[\w.-]*\w", path.read_text()):
                if Path(cited).exists():
                    shutil.copyfile(cited, folder / "common-licenses" / Path(cited).name)
    notice = NOTICE.format(packages="\n".join(f"  {name}" for name in sorted(texts)))
    if due:
        libraries = "\n".join(f"  {package.source} {package.version}" for package in due)
        notice += LGPL_NOTICE.format(libraries=libraries, sources=sources)
    (folder / "NOTICE").write_text(notice)
