"""The kernels, the licences, the sources and the Windows zip."""

import re
import shutil
import zipfile
from collections import Counter

import pytest
from release import conda

from support.fake_driver import H100, V100, build_driver
from support.installation import output_of, report_of
from support.product import REPOSITORY
from support.wine import Wine

T4, A100 = ("Tesla T4", 7, 5), ("NVIDIA A100", 8, 0)
L40, B200 = ("NVIDIA L40", 8, 9), ("NVIDIA B200", 10, 0)


def test_the_version_names_what_is_there(tarball):
    said = output_of(tarball / "bin/jobdoctor", "--version")
    assert said.startswith(f"{tarball.name.replace('-', ' ')} (static)\n")
    assert "MPI checkers: Open MPI, the MPICH ABI\n" in said
    assert "GPU kernels: sm_70 sm_75 sm_80 sm_86 sm_90 PTX\n" in said


@pytest.mark.parametrize(
    "cuda, release, cards, codes",
    [
        (12000, "525.60.13", [V100, T4, A100, L40, H100], []),
        (12000, "525.60.13", [B200], ["cuda-ptx-only"]),
        (11080, "520.61.05", [B200], ["cuda-driver-too-old"]),
    ],
)
def test_the_kernels_by_jobdoctors_own_model(tarball, tmp_path, cuda, release, cards, codes):
    """The driver is a stand-in. A card newer than all the machine code shows the PTX's version."""
    driver = build_driver(tmp_path / "driver", version=cuda, release=release, cards=cards)
    probe = tarball / "libexec/jobdoctor/jobdoctor-gpu"
    prefix = ["env", f"LD_LIBRARY_PATH={driver}"]
    report = report_of(prefix, tarball / "bin/jobdoctor", "check", tmp_path, probe)
    assert report.codes == codes, str(report)


def test_the_kernels_by_cuobjdump(tarball):
    """Driver 525 is CUDA 12.0, whose PTX is version 8.0."""
    # That of CUDA 13 cannot read any sm_90 code from nvcc 12.0.
    tools = conda.environment(REPOSITORY / "build/release/cuobjdump", "cuda-cuobjdump=12.1")
    asking = [tools / "bin/cuobjdump", tarball / "libexec/jobdoctor/jobdoctor-gpu"]
    files = len([*REPOSITORY.glob("agents/gpu/*.cu"), *REPOSITORY.glob("agents/gpu/parboil/*.cu")])
    cards = re.findall(r"\.sm_(\d+)\.cubin", output_of(*asking, "--list-elf"))
    assert Counter(cards) == dict.fromkeys(["70", "75", "80", "86", "90"], files)
    versions = re.findall(r"(?m)^\.version (.*)", output_of(*asking, "--dump-ptx"))
    assert versions == ["8.0"] * 2 * files


def test_the_licences_and_the_sources_that_they_call_for(tarball, released):
    folder = tarball / "share/doc/jobdoctor/licences"
    for name in "glibc elfutils libiberty jansson zlib xz-utils bzip2 xxhash uthash".split():
        assert "opyright" in (folder / name / "copyright").read_text()
    for name in ("LGPL-2.1", "LGPL-3", "GPL-3"):
        assert "GENERAL PUBLIC LICENSE" in (folder / "common-licenses" / name).read_text()
    notice, sources = (folder / "NOTICE").read_text(), released("*-sources.tar")
    assert sources.name in notice
    listing = output_of("tar", "-tf", sources)
    assert "/jobdoctor/src/cli/main.c\n" in listing and "/jobdoctor/build/" not in listing
    due = re.findall(r"(?m)^  (\S+) (?:\d+:)?(\S+)$", notice.partition("statically linked")[2])
    assert [name for name, _ in due] == ["elfutils", "glibc", "libiberty"]
    for name, version in due:
        assert f"/{name}_{version}.dsc\n" in listing
        assert re.search(rf"/{name}_.*\.orig\.tar", listing)


def test_the_sums(released):
    sums = released("SHA256SUMS")
    assert output_of("sha256sum", "--check", sums, cwd=sums.parent).count("OK") == 4


def test_the_windows_zip(released, tmp_path):
    wine = Wine(tmp_path)
    try:
        zipfile.ZipFile(released("*.zip")).extractall(wine.drive / "my tools")
        (tree,) = (wine.drive / "my tools").iterdir()
        for name in ("jansson", "libz-mingw-w64", "mingw-w64"):
            assert (tree / "licences" / name / "copyright").exists()
        program = shutil.copy(tree / "jobdoctor32.exe", wine.drive)
        done = wine.run(wine.spell(tree / "jobdoctor64.exe"), "--version")
        assert done.stdout.startswith(tree.name.replace("-", " ")), done.stderr
        done = wine.run(wine.spell(tree / "jobdoctor64.exe"), "libs", "--tree", wine.spell(program))
        assert "msvcrt.dll" in done.stdout.lower(), done.stdout + done.stderr
    finally:
        wine.close()
