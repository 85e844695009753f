"""The forms in which an installed tree is handed out."""

import gzip
import hashlib
import shutil
import tempfile
import zipfile
from pathlib import Path

from release.commands import REPOSITORY, run
from release.conda import OLDEST_GLIBC
from release.licences import Package

CONTROL = """\
Package: jobdoctor
Version: {version}
Architecture: {architecture}
Maintainer: The jobdoctor authors
Installed-Size: {size}
Depends: libc6 (>= {glibc})
{built_using}Section: devel
Priority: optional
Description: diagnose CUDA and MPI jobs
 Put in front of a job's command, jobdoctor finds out why it will not start,
 is wrong or stuck, or is slow, on every host that it uses. It gives the cause,
 the evidence and a fix that was checked.
"""


def _files(tree: Path) -> list[Path]:
    return sorted(path for path in tree.rglob("*") if path.is_file())


def _open_to_all(tree: Path) -> None:
    run("chmod", "-R", "u=rwX,go=rX", tree)


def tarball(tree: Path, name: str, output: Path) -> None:
    """It unpacks into one folder, `name`. The output's suffix chooses the compression."""
    _open_to_all(tree)
    anonymous = ["--owner=0", "--group=0", "--numeric-owner", "--sort=name"]
    run("tar", "-caf", output, *anonymous, f"--transform=s,^\\.,{name},", "-C", tree, ".")


def deb(tree: Path, version: str, built_using: list[Package], output: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        share = shutil.copytree(tree, root / "usr") / "share"
        manual = share / "doc/jobdoctor"
        # /usr is on every path already.
        shutil.rmtree(share / "modulefiles")
        (share / "zsh/site-functions").rename(share / "zsh/vendor-completions")
        shutil.copy(manual / "LICENSE", manual / "copyright")
        (manual / "CHANGELOG.md").rename(manual / "changelog")
        for page in (share / "man/man1/jobdoctor.1", manual / "changelog"):
            Path(f"{page}.gz").write_bytes(gzip.compress(page.read_bytes(), mtime=0))
            page.unlink()

        files = _files(root)
        sources = ", ".join(f"{each.source} (= {each.version})" for each in built_using)
        (root / "DEBIAN").mkdir()
        (root / "DEBIAN/md5sums").write_text(sums("md5", root, files))
        (root / "DEBIAN/control").write_text(
            CONTROL.format(
                version=version,
                architecture=run("dpkg", "--print-architecture").strip(),
                size=sum(file.stat().st_size // 1024 + 1 for file in files),
                glibc=OLDEST_GLIBC,
                built_using=f"Built-Using: {sources}\n" if sources else "",
            )
        )
        _open_to_all(root)
        # Older releases of dpkg cannot read Ubuntu's default, zstd.
        run("dpkg-deb", "--root-owner-group", "-Zgzip", "--build", root, output)


def zip_file(tree: Path, name: str, output: Path) -> None:
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in _files(tree):
            archive.write(file, name / file.relative_to(tree))


def sources(packages: list[Package], cache: Path, name: str, output: Path) -> None:
    """jobdoctor's source, and that of the very versions of the libraries."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        listed = run("git", "ls-files", "-z", cwd=REPOSITORY)
        for file in listed.split("\0"):
            if (REPOSITORY / file).is_file():
                (root / "jobdoctor" / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(REPOSITORY / file, root / "jobdoctor" / file)
        for package in packages:
            wanted = f"{package.source}={package.version}"
            if not (cache / wanted).exists():
                run(REPOSITORY / "tools/fetch-source", cache / wanted, package.binary, wanted)
            shutil.copytree(cache / wanted, root / package.source)
        tarball(root, name, output)


def sums(algorithm: str, folder: Path, files: list[Path]) -> str:
    """As md5sum and sha256sum write them."""
    return "".join(
        f"{hashlib.new(algorithm, file.read_bytes()).hexdigest()}  {file.relative_to(folder)}\n"
        for file in files
    )
