"""A fixture that builds fake_card.c."""

import subprocess

import pytest
from support.product import REPOSITORY, jobdoctor


def require_kernels():
    if "GPU kernels: none" in jobdoctor("--version").stdout:
        pytest.skip("this jobdoctor was built without nvcc")


@pytest.fixture(scope="session")
def fake_card(tmp_path_factory):
    """An environment in which the probe finds the imaginary card of support/fake_card.c."""
    require_kernels()
    folder = tmp_path_factory.mktemp("fake-card")
    subprocess.run(
        ["gcc", "-std=gnu2x", "-O2", "-shared", "-fPIC", "-I", REPOSITORY / "agents/gpu"]
        + [REPOSITORY / "tests/support/fake_card.c", "-lm", "-o", folder / "libcuda.so.1"],
        check=True,
    )
    (folder / "libnvidia-ml.so.1").symlink_to("libcuda.so.1")
    return {"LD_LIBRARY_PATH": str(folder)}
