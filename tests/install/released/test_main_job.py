"""The README's story and `run`, on three hosts, as an ordinary user with the checkout hidden."""

import os
import shlex
import shutil

import pytest

from support.installation import assert_all_helpers_served, build_mistake
from support.installation import output_of, report_of
from support.mpi import OPENMPI
from support.product import REPOSITORY
from support.witness import launch

NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


def from_tarball(request, folder):
    (folder / "jobdoctor").symlink_to(request.getfixturevalue("tarball") / "bin/jobdoctor")
    return folder / "jobdoctor"


def from_deb(request, folder):
    package = request.getfixturevalue("released")("*.deb")
    options = [f"--root={folder}", f"--log={folder}/log", "--force-not-root,depends,bad-path"]
    output_of("dpkg", *options, "--install", package)
    return folder / "usr/bin/jobdoctor"


def from_clone(_, folder):
    source = folder / "source"
    output_of("git", "clone", "--depth=1", REPOSITORY.as_uri(), source)
    layout = [f"--prefix={folder}/odd prefix", "--bindir=x/y", "--libdir=lib64"]
    output_of("meson", "setup", *layout, f"--libexecdir={folder}/apart", "build", cwd=source)
    output_of("meson", "install", "-C", "build", cwd=source)
    shutil.rmtree(source)
    return folder / "odd prefix/x/y/jobdoctor"


@pytest.fixture(scope="module", params=["tarball", "deb", "clone"])
def jobdoctor(request, public):
    install = {"tarball": from_tarball, "deb": from_deb, "clone": from_clone}[request.param]
    return install(request, public("installed"))


@pytest.fixture
def desk(public):
    """A folder, and the words that run a command there on n1."""
    folder = public("desk")
    tools = shutil.copytree(REPOSITORY / "tools", folder / "tools")
    hidden = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", REPOSITORY, "--chdir", folder]
    return folder, [*hidden, *(NOBODY if os.geteuid() == 0 else []), tools / "cluster", "env"]


def test_the_story(jobdoctor, desk):
    folder, on_n1 = desk
    library = folder / "lib/libsolver.so.1"
    library.parent.mkdir()
    flags = ["-shared", "-fPIC", f"-Wl,-soname,{library.name}"]
    output_of("cc", *flags, "-o", library, REPOSITORY / "demo/solver.c")
    output_of("mpicc.openmpi", "-o", folder / "app", REPOSITORY / "demo/app.c", library)
    on_n1 += [f"LD_LIBRARY_PATH={library.parent}"]
    report = report_of(on_n1, jobdoctor, "check", folder, OPENMPI, "-H", "n1,n2,n3", "./app")
    finding = report.only("library-not-found")
    assert (finding["hosts"], finding["fixes"][0]["confidence"]) == (["n2", "n3"], "confirmed")
    assert output_of(*on_n1, "sh", "-c", finding["fixes"][0]["command"]).count("pi = 3.14") == 3


@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_run(jobdoctor, desk, mpi):
    folder, on_n1 = desk
    line = [*shlex.split(launch(mpi, "n2,n3")), build_mistake(folder / "app", f"mpicc.{mpi}")]
    assert_all_helpers_served(report_of(on_n1, jobdoctor, "run", folder, *line, "wrong"))
    healthy = report_of(on_n1, jobdoctor, "run", folder, *line)
    assert (healthy.status, healthy.errors) == (0, []), str(healthy)


def test_gpu_on_hosts_that_lack_it(tarball, desk, fake_card):
    folder, on_n1 = desk
    card = shutil.copytree(fake_card["LD_LIBRARY_PATH"], folder / "card")
    card.chmod(0o755)
    only_here = f'cp -r {shlex.quote(str(tarball))}/* /run/cluster/local && exec "$@"'
    on_n1 += [f"LD_LIBRARY_PATH={card}", "sh", "-c", only_here, "sh"]
    line = [OPENMPI, "-x", "LD_LIBRARY_PATH", "-H", "n3"]
    report = report_of(on_n1, "/run/cluster/local/bin/jobdoctor", "gpu", folder, "--", *line)
    assert [each["host"] for each in report.json["gpu"]["cards"]] == ["n3"], str(report)
