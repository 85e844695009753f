"""Environments from conda-forge, which has what Debian lacks: an old glibc and an old nvcc."""

import json
import os
import re
import shutil
from pathlib import Path

from release.commands import Failure, run, say

OLDEST_GLIBC = "2.17"
LICENCE_FILE = re.compile(r"share/licenses/|/(COPYING|LICENSE)[^/]*$")


def environment(folder: Path, *packages: str) -> Path:
    """Makes it, unless an earlier call has made the same one."""
    stamp = folder / "packages"
    if stamp.exists() and stamp.read_text() == " ".join(packages):
        return folder
    if not shutil.which("micromamba"):
        raise Failure(
            f"micromamba is not on the PATH. It is needed to get these from conda-forge: "
            f"{' '.join(packages)}. It is a single file that needs no root; "
            "`./dev build` and `meson install` work without it."
        )
    say(f"getting {' '.join(packages)} from conda-forge")
    shutil.rmtree(folder, ignore_errors=True)
    options = ["--yes", "--override-channels", "--channel=conda-forge", f"--prefix={folder}"]
    for_old_hosts = {**os.environ, "CONDA_OVERRIDE_GLIBC": OLDEST_GLIBC}
    run("micromamba", "create", *options, *packages, env=for_old_hosts)
    stamp.write_text(" ".join(packages))
    return folder


def licences_of(folder: Path, files: set[Path]) -> dict[str, list[Path]]:
    """The licence files of each package in the environment that has one of `files`."""
    found = {}
    for record in (folder / "conda-meta").glob("*.json"):
        package = json.loads(record.read_text())
        if files.isdisjoint(folder / name for name in package["files"]):
            continue
        cached = Path(package["extracted_package_dir"], "info")
        if not cached.exists():
            raise Failure(f"micromamba's cache has lost {package['name']}; remove {folder}")
        texts = [text for text in cached.glob("licenses/**/*") if text.is_file()]
        texts += [folder / name for name in package["files"] if LICENCE_FILE.search(name)]
        found[f"{package['name']} {package['version']} (conda-forge): {package['license']}"] = texts
    return found
