import os
import subprocess

import pytest


@pytest.fixture(scope="session")
def unshare():
    """The words that run a command with mounts and abstract sockets of its own."""
    words = ["unshare", "--mount", "--net", *(["--map-root-user"] if os.geteuid() else [])]
    if subprocess.run([*words, "--pid", "--fork", "--mount-proc", "true"]).returncode:
        pytest.skip("private mounts are not allowed here")
    return words
