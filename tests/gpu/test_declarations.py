"""The probe declares the interfaces of the driver and NVML. They must agree with the headers."""

import os
import subprocess
from pathlib import Path

import pytest
from support.product import REPOSITORY

# JOBDOCTOR_TEST_CUDA may list more include folders.
FOLDERS = ["/usr/local/cuda/include", *os.environ.get("JOBDOCTOR_TEST_CUDA", "").split()]
PRESENT = [(f, name) for f in FOLDERS for name in ("cuda", "nvml") if Path(f, f"{name}.h").exists()]


@pytest.mark.parametrize("folder, name", PRESENT)
def test_the_declarations_agree_with_the_real_headers(folder, name):
    flags = [f"-I{folder}", f"-I{REPOSITORY}/agents/gpu", f"-DCHECKS_{name.upper()}"]
    source = Path(__file__).with_name("declarations.cc")
    subprocess.run(["g++", "-std=c++17", "-fsyntax-only", "-w", *flags, source], check=True)
