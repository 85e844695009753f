"""CUDA's start-up faults. The driver is a stand-in here; test_real_gpu.py has a real one."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.desk import (
    advice,
    alarms,
    compile_library,
    compile_program,
    is_quiet,
    require,
    run,
    sole_alarm,
)
from support.fake_driver import H100, V100, build_driver
from support.fatbin import container, cuda_library, cuda_program, embed
from support.product import jobdoctor, words
from support.python import SITE, extension

BLACKWELL = ("NVIDIA B300", 10, 3)


@pytest.fixture
def no_driver():
    if "libcuda.so.1 " in run("/sbin/ldconfig", "-p"):
        pytest.skip("this machine has a driver")


def with_driver(desk, **settings):
    desk.env["LD_LIBRARY_PATH"] = build_driver(desk / "driver", **settings)


def severities(report):
    return [(finding["severity"], finding["code"]) for finding in report.findings]


def test_healthy_program(desk):
    with_driver(desk)
    cuda_program(desk / "app", "sm_80", "sm_90")
    report = desk.is_healthy("./app")
    assert (report.findings, report.not_checked) == ([], [])


@pytest.mark.parametrize("severity", ["error", "warning", "note"])
def test_weight_of_a_missing_driver(desk, no_driver, severity):
    if severity == "error":
        driver = build_driver(desk / "driver") / "libcuda.so.1"
        compile_program(desk / "app", "main() { return cuInit(0); }", driver)
        shutil.rmtree(desk / "driver")
    else:
        cuda_program(desk / "app", *["sm_90"] * (severity == "warning"))
    desk.fails("./app", "error 35|libcuda.so.1: cannot open")
    assert severities(desk.check("./app")) == [(severity, "cuda-driver-missing")]
    assert severities(desk.libs("app")) == [("note", "cuda-driver-missing")]


def put_stub_first(desk):
    source = "cuInit() { return 34; } cuDriverGetVersion(int *v) { *v = 13000; }"
    compile_library(desk / "toolkit/libcuda.so.1", source)
    desk.env["LD_LIBRARY_PATH"] = f"{desk / 'toolkit'}:{desk.env.get('LD_LIBRARY_PATH', '')}"


def test_stub_hides_the_driver(desk):
    with_driver(desk)
    put_stub_first(desk)
    cuda_program(desk / "app", "sm_90")
    finding = desk.is_broken("./app", "error 34", "cuda-stub-driver")
    assert "toolkit" not in desk.is_repaired(finding)
    sole_alarm(desk.libs("app"), "cuda-stub-driver")


def test_the_drivers_own_library_is_no_user_of_it(desk):
    library = build_driver(desk.folder / "driver") / "libcuda.so.1"
    assert desk.libs(library).status == 0


def test_stub_with_no_driver_behind_it(desk, no_driver):
    put_stub_first(desk)
    cuda_program(desk / "app", "sm_90")
    finding = desk.is_broken("./app", "error 34", "cuda-stub-driver")
    assert [fix["confidence"] for fix in finding["fixes"]] == ["suggested"]


@pytest.mark.parametrize("major, driver, works", [(13, 12080, 0), (12, 11040, 0), (12, 12000, 1)])
def test_driver_against_a_static_runtime(desk, major, driver, works):
    with_driver(desk, version=driver)
    cuda_program(desk / "app", "sm_90", major=major)
    if works:
        desk.is_healthy("./app")
    else:
        assert f"CUDA {major}" in desk.is_broken("./app", "35", "cuda-driver-too-old")["summary"]


def test_driver_against_a_shared_runtime(desk):
    with_driver(desk, version=11080)
    runtime = cuda_library(desk / "lib/libcudart.so.12", major=12)
    compile_program(desk / "app", "main() { return cuda_start(); }", runtime, "-Wl,-rpath,lib")
    desk.is_broken("./app", "error 35", "cuda-driver-too-old")


@pytest.mark.parametrize("error", [803, 804])
def test_wrong_compat_folder(desk, error):
    with_driver(desk)
    compat = build_driver(desk / "compat", init_result=error, release="575.57.08", version=12090)
    desk.env["LD_LIBRARY_PATH"] = f"{compat}:{desk / 'driver'}"
    cuda_program(desk / "app", "sm_90", major=12)
    finding = desk.is_broken("./app", f"error {error}", "cuda-driver-mismatch")
    assert "575.57.08" in words(finding) and "error 35" not in words(finding)
    assert str(compat) not in desk.is_repaired(finding)

    # The real runtime compares versions before it initialises the driver.
    cuda_program(desk / "app", "sm_90", major=13)
    assert "error 35" in words(sole_alarm(desk.check("./app"), "cuda-driver-mismatch"))


def test_driver_upgraded_under_its_kernel_module(desk, no_driver):
    with_driver(desk, init_result=803)
    cuda_program(desk / "app", "sm_90")
    finding = desk.is_broken("./app", "error 803", "cuda-driver-mismatch")
    assert "restart" in advice(finding) and "command" not in finding["fixes"][0]


@pytest.mark.parametrize("scheduler", [{}, {"SLURM_JOB_ID": "7"}])
def test_no_visible_card(desk, scheduler):
    source = """char *getenv(const char *);
        cuInit() { return *getenv("CUDA_VISIBLE_DEVICES") ? 0 : 100; }"""
    with_driver(desk)
    real = (desk / "driver/libcuda.so.1").resolve()
    require("patchelf")
    run("patchelf", "--set-soname", real.name, real)
    (desk / "driver/libcuda.so.1").unlink()
    compile_library(desk / "driver/libcuda.so.1", source, real)
    desk.env.update(scheduler, CUDA_VISIBLE_DEVICES="")
    cuda_program(desk / "app", "sm_90")
    finding = desk.is_broken("./app", "error 100", "cuda-no-device")
    if scheduler:  # The cards are the scheduler's to give.
        assert not any("command" in fix for fix in finding["fixes"])
    else:
        desk.is_repaired(finding)


@pytest.mark.parametrize("fault", ["hangs_in", "crashes_in"])
def test_driver_that_misbehaves(desk, fault):
    with_driver(desk, **{fault: "cuInit"})
    cuda_program(desk / "app", "sm_90")
    sole_alarm(desk.check("./app", "--timeout", "3"), "cuda-driver-failed")
    is_quiet(desk.libs("app"))  # It never starts the probe.


NO_IMAGE = ("error", "cuda-no-kernel-image")
PTX_ONLY = ("note", "cuda-ptx-only")


@pytest.mark.parametrize(
    "cards, kernels, expected",
    [
        ([H100], "sm_80 sm_100 compute_100", NO_IMAGE),
        ([H100], "sm_80 compute_80@9.0", PTX_ONLY),
        ([H100], "compute_80@9.1", ("error", "cuda-driver-too-old")),
        ([H100], "compute_80@9.1 sm_90a", None),
        ([BLACKWELL], "sm_100", None),
        ([BLACKWELL], "sm_100f", None),
        ([BLACKWELL], "sm_100a compute_90a", NO_IMAGE),
        ([H100, V100], "sm_90", ("warning", "cuda-no-kernel-image")),
    ],
)
def test_kernels_against_cards(desk, cards, kernels, expected):
    with_driver(desk, cards=cards)
    cuda_program(desk / "app", *kernels.split())
    assert severities(desk.check("./app")) == [expected] * bool(expected)


def test_kernels_outside_their_section(desk):
    """cuFFT keeps them so."""
    with_driver(desk)
    cuda_program(desk / "app", "sm_75", more=embed(container("sm_90"), ".rodata"))
    assert desk.is_healthy("./app").findings == []


@pytest.mark.parametrize(
    "libraries, expected",
    [
        ({"libops.so": "sm_80"}, [("warning", "cuda-no-kernel-image")]),
        ({"libops.so": "sm_90", "libextra.so": "sm_100a"}, [("note", "cuda-no-kernel-image")]),
        ({"libops.so": "sm_90", "libcusparseLt.so.0": "sm_100", "libcufile.so": "compute_86"}, []),
    ],
)
def test_kernels_of_a_python_package(python, libraries, expected):
    with_driver(python)
    paths = [cuda_library(python / "lib" / name, code) for name, code in libraries.items()]
    extension(python / SITE / "ops.abi3.so", "", *paths, f"-Wl,-rpath,{python / 'lib'}")
    assert severities(python.check("python -c 'import ops'")) == expected


@pytest.mark.parametrize("suffix", ["", "_v2"])
def test_32_bit_api(desk, suffix):
    names = [f"cuMemAlloc{suffix}", f"cuDeviceTotalMem{suffix}"]
    driver = compile_library(desk / "libcuda.so.1", "".join(f"{name}() {{}}" for name in names))
    compile_library(desk / "libold.so", f"Java_A_b() {{ {'();'.join(names)}(); }}", driver)
    driver.unlink()
    report = desk.libs("libold.so")
    assert alarms(report) == [("warning", "cuda-legacy-api")] * (not suffix)
    assert suffix or "cuMemAlloc" in words(report.only("cuda-legacy-api"))


def test_part_that_a_library_opens_by_name(desk):
    source = """#include <dlfcn.h>
        cudnnCreate() { return !dlopen("libcudnn_graph.so.99", RTLD_NOW); }"""
    cudnn = compile_library(desk / "lib/libcudnn.so.99", source)
    for part in "graph", "ops":
        compile_library(desk / f"parts/libcudnn_{part}.so.99", "")
    main = 'main() { int error = cudnnCreate(); puts(error ? "no part" : "done"); return error; }'
    compile_program(desk / "app", main, cudnn, "-Wl,-rpath,$ORIGIN/lib")
    desk.is_repaired(desk.is_broken("./app", "no part", "library-not-found"))


@pytest.fixture(scope="module")
def real_program(tmp_path_factory):
    """With NVIDIA's own static runtime, and compressed code."""
    require("nvcc")
    program = tmp_path_factory.mktemp("nvcc") / "app"
    codes = "-gencode=arch=compute_80,code=[sm_80,sm_86]"
    run(
        "nvcc",
        Path(__file__).with_name("kernel.cu"),
        codes,
        "-Xfatbin=-compress-all",
        "-o",
        program,
    )
    return program


def test_program_from_nvcc(desk, real_program, no_driver):
    desk.write("app", real_program)
    desk.is_broken("./app", "error 35", "cuda-driver-missing", "warning")
    assert "GPU code for sm_80, sm_86\n" in jobdoctor("libs", real_program).stdout

    version = subprocess.check_output(["nvcc", "--version"], text=True)
    major = int(re.search(r"release (\d+)", version)[1])
    for driver, code in (major, "cuda-no-kernel-image"), (major - 1, "cuda-driver-too-old"):
        shutil.rmtree(desk / "driver", ignore_errors=True)
        with_driver(desk, version=driver * 1000)
        sole_alarm(desk.check("./app"), code)


def test_toolkits_own_stub(desk, real_program):
    toolkit = Path(shutil.which("nvcc")).resolve().parents[1]
    stub = next(toolkit.glob("lib*/stubs/libcuda.so"), None) or pytest.skip("needs the stub")
    desk.env["LD_LIBRARY_PATH"] = desk.write("toolkit/libcuda.so.1", stub).parent
    desk.write("app", real_program)
    desk.is_broken("./app", "error 34", "cuda-stub-driver")


def test_a_stub_that_python_code_may_open_later(python):
    line = """python -c 'print("done")'"""
    with_driver(python)
    assert python.is_healthy(line).findings == []
    python.env["LD_LIBRARY_PATH"] = build_driver(python / "cuda/stubs", init_result=34)
    assert severities(python.is_healthy(line)) == [("note", "cuda-stub-driver")]


def test_a_host_s_library_in_an_older_image(desk):
    script = desk.write("versions", "GLIBC_2.99 { global: newer; };")
    flags = ["-nostdlib", f"-Wl,--version-script={script}"]
    newer = compile_library(desk / "host/libc.so.6", "int newer() { return 0; }", *flags)
    bound = compile_library(desk / ".singularity.d/libs/libGLX.so.0", "int glx() { return 0; }")
    compile_program(desk / "app", "main() { return glx(); }", bound)
    compile_library(bound, "int glx() { return newer(); }", "-nostdlib", newer)
    desk.env["LD_LIBRARY_PATH"] = bound.parent
    assert "--nv" in advice(desk.is_broken("./app", "GLIBC_2.99", "version-not-found"))
