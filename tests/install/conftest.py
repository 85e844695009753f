import os
import sys

import pytest

from support.installation import output_of
from support.product import JOBDOCTOR, REPOSITORY, SANITIZED

sys.path.append(str(REPOSITORY))  # for release/

# `./dev dist` runs these on what it has made.
collect_ignore = [] if "JOBDOCTOR_RELEASE" in os.environ else ["released"]


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The prefix of the ordinary build, installed and then moved."""
    if SANITIZED:
        pytest.skip("the sanitized build installs the same files")
    folder = tmp_path_factory.mktemp("installed")
    options = ["--no-rebuild", "--strip", "--destdir", folder / "staged"]
    output_of("meson", "install", "-C", JOBDOCTOR.parent, *options)
    (program,) = folder.rglob("bin/jobdoctor")
    return program.parents[1].rename(folder / "moved here")
