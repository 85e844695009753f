"""CUDA's errors on a real card: predicted by `check`, then met by the program, then cured.

These run only with JOBDOCTOR_TEST_GPU=1, on a machine with nvcc and one kind of card. Some need:
  JOBDOCTOR_TEST_OLD_DRIVER  a folder with a libcuda.so.1 that is older than the kernel module
  JOBDOCTOR_TEST_NEW_PTX     kernel.cu built with -arch=compute_75 by an nvcc newer than the driver
JOBDOCTOR_TEST_PYTHON may name a Python that has PyTorch and CuPy.
"""

import os
import shutil
from pathlib import Path

import pytest

from support.desk import advice, compile_program, is_quiet, run
from support.product import words

pytestmark = pytest.mark.skipif(
    os.environ.get("JOBDOCTOR_TEST_GPU") != "1", reason="needs a card, and JOBDOCTOR_TEST_GPU=1"
)
SOURCE = Path(__file__).with_name("kernel.cu")


def given(variable):
    return os.environ.get(variable) or pytest.skip(f"needs {variable}")


def build(path, *flags):
    run("nvcc", SOURCE, "-o", path, *flags)
    return path


@pytest.fixture(scope="module")
def card():
    """The compute capability, as 90."""
    answer = run("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader")
    return int(answer.split()[0].replace(".", ""))


@pytest.fixture(scope="module")
def healthy(tmp_path_factory, card):
    return build(tmp_path_factory.mktemp("healthy") / "app", f"-arch=sm_{card}")


@pytest.fixture
def gpu(desk, healthy):
    desk.write("app", healthy)
    desk.env = {
        name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ
    }
    return desk


def put_first(desk, folder):
    desk.env["LD_LIBRARY_PATH"] = ":".join(
        filter(None, [str(folder), desk.env.get("LD_LIBRARY_PATH")])
    )


def predicts(desk, error, code):
    finding = desk.is_broken("./app", rf"CUDA error {error}\.", code)
    assert f"error {error}" in words(finding)
    print(words(finding), finding["fixes"], sep="\n")
    return finding


def rebuild_as_advised(desk, finding):
    (option,) = [word for word in advice(finding).replace(",", " ").split() if "-arch=" in word]
    build(desk / "app", option)
    assert desk.is_healthy("./app").findings == []


def test_healthy_program(gpu):
    report = gpu.is_healthy("./app")
    assert (report.findings, report.not_checked) == ([], [])


def test_stub(gpu):
    toolkit = Path(shutil.which("nvcc")).resolve().parents[1]
    stub = next(toolkit.glob("**/stubs/libcuda.so"), None) or pytest.skip(
        "needs the toolkit's stub"
    )
    put_first(gpu, gpu.write("toolkit/libcuda.so.1", stub).parent)
    gpu.is_repaired(predicts(gpu, 34, "cuda-stub-driver"))


@pytest.mark.parametrize("visible", ["", "-1", "99"])
def test_no_visible_card(gpu, visible):
    gpu.env["CUDA_VISIBLE_DEVICES"] = visible
    gpu.is_repaired(predicts(gpu, 100, "cuda-no-device"))


def test_kernels_for_another_card(gpu, card):
    other = 80 if card // 10 != 8 else 90
    build(gpu / "app", f"-gencode=arch=compute_{other},code=sm_{other}")
    rebuild_as_advised(gpu, predicts(gpu, 209, "cuda-no-kernel-image"))


def test_ptx_newer_than_the_driver(gpu):
    gpu.write("app", Path(given("JOBDOCTOR_TEST_NEW_PTX")))
    rebuild_as_advised(gpu, predicts(gpu, 222, "cuda-driver-too-old"))


def test_ptx_that_the_driver_reads(gpu):
    build(gpu / "app", "-arch=compute_75")
    assert gpu.is_healthy("./app").codes == ["cuda-ptx-only"]


def test_old_compat_folder(gpu):
    """A runtime of a later major version gives up on such a driver before it gets to 803."""
    put_first(gpu, given("JOBDOCTOR_TEST_OLD_DRIVER"))
    seen = 35 if "CUDA error 35." in gpu.run("./app").stdout else 803
    gpu.is_repaired(predicts(gpu, seen, "cuda-driver-mismatch"))

    source = 'main() { int e = cuInit(0); printf(e ? "CUDA error %d." : "done", e); return !!e; }'
    compile_program(gpu / "app", source, Path(given("JOBDOCTOR_TEST_OLD_DRIVER"), "libcuda.so.1"))
    gpu.is_repaired(predicts(gpu, 803, "cuda-driver-mismatch"))


@pytest.mark.parametrize(
    "code", ["import torch; torch.ones(1).cuda().sum()", "import cupy; cupy.zeros(1).get()"]
)
def test_healthy_python(gpu, code):
    line = f"{given('JOBDOCTOR_TEST_PYTHON')} -c '{code}; print(\"done\")'"
    gpu.works(line)
    report = is_quiet(gpu.check(line))
    assert report.findings == [] and any("cuda" in each["name"] for each in report.objects)
