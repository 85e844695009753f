"""`meson install` and the .deb, from the ordinary build."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from release import archives, conda

from support.installation import CROWDED, assert_all_helpers_served, build_mistake
from support.installation import output_of, report_of
from support.mpi import OPENMPI
from support.product import REPOSITORY


@pytest.fixture(scope="module")
def mistake(tmp_path_factory):
    program = build_mistake(tmp_path_factory.mktemp("mistake") / "app", "mpicc.openmpi")
    return [OPENMPI, "-n", "2", program, "wrong"]


def watch(job, jobdoctor, *command):
    return report_of([*job.prefix(), *CROWDED], jobdoctor, "run", job.folder, "--", *command)


def test_an_awkward_folder_reached_through_a_link(installed, local_job, mistake, tmp_path):
    tree = shutil.copytree(installed, tmp_path / "a b:$LIB 'é'")
    (tmp_path / "jd").symlink_to(tree / "bin/jobdoctor")
    assert_all_helpers_served(watch(local_job, tmp_path / "jd", *mistake))
    (link,) = Path(local_job.place.login["HOME"], ".cache/jobdoctor").iterdir()
    assert link.resolve() == tree / "libexec/jobdoctor"
    assert link.parent.stat().st_mode & 0o077 == 0


def test_a_cache_that_anyone_may_change_is_not_used(installed, local_job):
    cache = Path(local_job.place.login["HOME"], ".cache/jobdoctor")
    cache.mkdir(parents=True)
    cache.chmod(0o777)
    report = watch(local_job, installed / "bin/jobdoctor", "true")
    assert (report.status, os.listdir(cache)) == (0, [])
    assert "cannot hold a link" in json.dumps(report.not_checked)


def test_the_deb_holds_a_working_tree(installed, local_job, mistake, tmp_path):
    package, root = tmp_path / "jobdoctor.deb", tmp_path / "root"
    archives.deb(installed, "1.2.3", [], package)
    assert output_of("dpkg-deb", "--field", package, "Version") == "1.2.3\n"
    for line in output_of("dpkg-deb", "--contents", package).splitlines():
        assert re.match(r"(drwxr-xr-x|-rwxr-xr-x|-rw-r--r--) root/root .* \./(usr/|$)", line), line
    output_of("dpkg-deb", "--raw-extract", package, root)
    output_of("md5sum", "--check", "DEBIAN/md5sums", cwd=root)
    for name in ["man/man1/jobdoctor.1.gz", "zsh/vendor-completions/_jobdoctor"]:
        assert (root / "usr/share" / name).is_file()
    assert "MIT" in (root / "usr/share/doc/jobdoctor/copyright").read_text()
    assert_all_helpers_served(watch(local_job, root / "usr/bin/jobdoctor", *mistake))
    assert not Path(local_job.place.login["HOME"], ".cache/jobdoctor").exists()


@pytest.mark.usefixtures("installed")
def test_odd_folders_are_planned_together(tmp_path):
    """Nothing is compiled here. tests/install/released builds and runs such a layout."""
    folders = ["--prefix=/odd place", "--bindir=x/y", "--libdir=l", "--libexecdir=/other/z"]
    output_of("meson", "setup", *folders, tmp_path, REPOSITORY)
    places = json.loads(output_of("meson", "introspect", "--installed", tmp_path)).values()
    helpers = [Path(place) for place in places if Path(place).name.startswith("jobdoctor-")]
    assert len(helpers) >= 4 and {each.parent for each in helpers} == {Path("/other/z/jobdoctor")}
    assert "/odd place/x/y/jobdoctor" in places
    assert '"../../../other/z/jobdoctor' in (tmp_path / "compile_commands.json").read_text()


def test_the_manual_keeps_its_layout(installed):
    """Or the links between its pages would break."""
    for page in [REPOSITORY / "README.md", *REPOSITORY.glob("docs/*")]:
        assert (installed / "share/doc/jobdoctor" / page.relative_to(REPOSITORY)).exists()


def test_the_helpers_call_nothing_that_the_oldest_glibc_lacks(installed):
    """Only `./dev dist` builds against it. Today's glibc records when each function first came."""
    oldest = int(conda.OLDEST_GLIBC.split(".")[1])
    libraries = [output_of("cc", f"-print-file-name=lib{n}.so.6").strip() for n in ("c", "m")]
    defined = re.findall(
        r"(\w+)@+GLIBC_2\.(\d+)", output_of("nm", "-D", "--defined-only", *libraries)
    )
    newer = {name for name, _ in defined} - {name for name, at in defined if int(at) <= oldest}
    assert "memfd_create" in newer
    helpers = (installed / "libexec/jobdoctor").iterdir()
    called = set(re.findall(r"(\w+)@GLIBC", output_of("nm", "-D", "--undefined-only", *helpers)))
    # The old headers give these other names, and the old libgcc does without the last.
    excused = r"[fl]?stat(at)?(64)?|fcntl64|__isoc23_\w+|_dl_find_object"
    assert {name for name in called & newer if not re.fullmatch(excused, name)} == set()
