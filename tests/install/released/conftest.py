"""The files that `./dev dist` has made, as a user without the checkout would meet them."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from support.installation import output_of


@pytest.fixture(scope="session")
def released():
    """Gives the one file of the release that matches a pattern."""

    def find(pattern):
        (file,) = Path(os.environ["JOBDOCTOR_RELEASE"]).glob(pattern)
        return file

    return find


@pytest.fixture(scope="session")
def public():
    """Gives new folders that any user may enter, which pytest's own are not."""
    top = Path(tempfile.mkdtemp(prefix="release"))
    top.chmod(0o755)

    def make(name):
        folder = Path(tempfile.mkdtemp(prefix=name, dir=top))
        folder.chmod(0o777)
        return folder

    yield make
    shutil.rmtree(top)


@pytest.fixture(scope="session")
def tarball(released, public):
    folder = public("my tools: ")
    output_of("tar", "-xf", released("*-linux-*.tar.gz"), "-C", folder)
    (tree,) = folder.iterdir()
    return tree
