"""`jobdoctor gpu` with its real probe, on stand-in drivers."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.fake_driver import build_driver
from support.gpu_replay import rows
from support.product import JOBDOCTOR, SANITIZED, diagnose, jobdoctor, words
from support.terminal import Terminal

PROBE = JOBDOCTOR.parent / "agents/gpu/jobdoctor-gpu"
STUB = Path("/usr/local/cuda/lib64/stubs/libcuda.so")


def on_driver(folder, *flags, env=None, **settings):
    environment = {"LD_LIBRARY_PATH": build_driver(folder, **settings), **(env or {})}
    return diagnose("gpu", *flags, env=environment)


def test_no_driver_is_never_ok(tmp_path):
    (tmp_path / "libcuda.so.1").write_text("hides any real driver")
    report = diagnose("gpu", env={"LD_LIBRARY_PATH": tmp_path})
    assert (report.status, report.verdict, report.errors) == (3, "incomplete", [])
    assert report.codes == ["cuda-driver-missing"]


def test_no_card_is_never_ok(tmp_path):
    report = on_driver(tmp_path, env={"CUDA_VISIBLE_DEVICES": ""}, init_result=100)
    assert (report.status, report.verdict) == (3, "incomplete")
    assert 'CUDA_VISIBLE_DEVICES is ""' in words(report.only("cuda-no-device"))


@pytest.mark.parametrize(
    "result, code",
    [(34, "cuda-stub-driver"), (803, "cuda-driver-mismatch"), (999, "cuda-driver-failed")],
)
def test_a_driver_that_does_not_start(tmp_path, result, code):
    report = on_driver(tmp_path, init_result=result)
    assert (report.status, report.codes) == (1, [code])
    assert f"{tmp_path}/libcuda.so.1 returns {result}" in words(report.only(code))


@pytest.mark.skipif(not STUB.exists(), reason="needs the CUDA toolkit's stub")
def test_the_toolkits_real_stub(tmp_path):
    (tmp_path / "libcuda.so.1").symlink_to(STUB)
    assert diagnose("gpu", env={"LD_LIBRARY_PATH": tmp_path}).errors == ["cuda-stub-driver"]


@pytest.mark.parametrize("function, step", [("dlopen", "opening"), ("cuInit", "calling cuInit")])
def test_a_driver_that_crashes(tmp_path, function, step):
    report = on_driver(tmp_path, crashes_in=function)
    said = words(report.only("cuda-driver-failed"))
    assert report.status == 1 and step in said and "Segmentation fault" in said


def test_a_driver_that_hangs_leaves_no_process(local_job, tmp_path):
    local_job.env = {"LD_LIBRARY_PATH": build_driver(tmp_path / "driver", hangs_in="cuInit")}
    with local_job.untouched():
        report = diagnose("gpu", "--timeout", "3", prefix=local_job.prefix())
    assert report.status == 1 and "calling cuInit" in words(report.only("cuda-driver-failed"))


def test_the_probe_is_found_as_installed_and_missed_otherwise(tmp_path):
    (tmp_path / "bin").mkdir()
    prefix = ["sh", "-c", 'shift; exec "$0" "$@"', shutil.copy(JOBDOCTOR, tmp_path / "bin")]
    env = {"LD_LIBRARY_PATH": build_driver(tmp_path / "driver", init_result=34), "PATH": "/bin"}
    report = diagnose("gpu", prefix=prefix, env=env)
    assert (report.status, report.findings) == (3, [])
    assert "jobdoctor-gpu is not installed" in report.not_checked[0]["why"]
    (tmp_path / "libexec/jobdoctor").mkdir(parents=True)
    shutil.copy(PROBE, tmp_path / "libexec/jobdoctor")
    assert diagnose("gpu", prefix=prefix, env=env).errors == ["cuda-stub-driver"]


@pytest.mark.skipif(SANITIZED, reason="the sanitizers are libraries too")
def test_the_probe_needs_only_the_c_library():
    if "(static)" not in jobdoctor("--version").stdout:
        pytest.skip("this system has no static libraries")
    needed = {each["name"].split(".")[0] for each in diagnose("libs", PROBE).objects}
    assert "libc" in needed
    assert {name for name in needed if name.startswith("lib")} <= {
        "libc",
        "libm",
        "libdl",
        "libpthread",
    }


def test_healthy_cards_with_copies_between_them_and_stress(fake_card):
    report = diagnose("gpu", "--stress", "0.3", env={**fake_card, "FAKE_CARDS": 2})
    assert (report.status, report.verdict, report.findings) == (0, "ok", []), report
    for card in (0, 1):
        table = rows(report, card)
        for name in ["memory", "fp32", "fp64", "memory, sustained", "fp32, sustained"]:
            assert table[name]["percent"] == pytest.approx(100, rel=1e-3)
        assert table["pinned from card"]["measured"] == pytest.approx(25, rel=1e-3)
        assert table["to another card"]["detail"] == f"to card {1 - card}, directly"
    assert "beyond 4 GiB on cards 0-1" in [gap["what"] for gap in report.not_checked]


@pytest.mark.parametrize(
    "step, wrong",
    [
        ("triad", ["memory"]),
        ("orbits_fp32", ["fp32"]),
        ("orbits_fp64", ["fp64"]),
        (
            "copy",
            [f"{kind} {way} card" for kind in ("pinned", "pageable") for way in ("to", "from")],
        ),
    ],
)
def test_one_flipped_bit_is_an_error(fake_card, step, wrong):
    report = diagnose("gpu", env={**fake_card, "FAKE_WRONG": step})
    assert (report.status, report.codes) == (1, ["gpu-wrong-result"])
    assert [name for name, row in rows(report).items() if row["verdict"] == "wrong"] == wrong
    assert "): 1 of " in words(report.findings[0])


def test_stress_checks_its_results_too(fake_card):
    report = diagnose("gpu", "--stress", "0.1", env={**fake_card, "FAKE_WRONG": "orbits_fp64"})
    assert "fp64, sustained" in words(report.only("gpu-wrong-result"))
    assert rows(report)["fp32, sustained"]["verdict"] == "ok"


def test_only_runs_one_workload_and_checks_it(fake_card):
    # The stand-in does not know the suite's kernels, so their outputs stay unwritten.
    report = diagnose("gpu", "--suite", "parboil", "--only", "histo", env=fake_card)
    assert "histo (" in words(report.only("gpu-wrong-result"))
    assert "sgemm" not in report.stdout


@pytest.mark.parametrize(
    "fault, code", [("FAKE_ERROR", "gpu-failed"), ("FAKE_CRASH", "cuda-driver-failed")]
)
def test_a_failure_midway_keeps_the_earlier_results(fake_card, fault, code):
    report = diagnose("gpu", env={**fake_card, fault: "orbits_fp32"})
    assert (report.status, report.codes) == (1, [code])
    assert "fp32" in words(report.findings[0]) and list(rows(report)) == ["memory"]
    assert "remaining tests" in report.not_checked[0]["what"]


def test_a_neighbour_is_named_without_its_secrets(fake_card):
    program = [sys.executable, "-c", "print(flush=True); input()", "hunter2"]
    env = {"PMI_RANK": "3", "TOKEN": "hunter2"}
    with subprocess.Popen(program, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        report = diagnose("gpu", env={**fake_card, "FAKE_NEIGHBOUR": other.pid})
        other.communicate(b"\n")
    summary = report.only("gpu-shared")["summary"]
    assert summary.startswith("python") and f"process {other.pid}" in summary
    assert "rank 3" in summary and "hunter2" not in report.stdout


def test_progress_shows_only_on_a_terminal(fake_card):
    env = {**fake_card, "FAKE_ERROR": "orbits_fp32"}
    with Terminal() as terminal:
        jobdoctor("gpu", env=env, stderr=terminal.fd)
    assert " card 0" in terminal.text and terminal.text.endswith("\r\x1b[K")
    assert jobdoctor("gpu", env=env).stderr == ""


@pytest.mark.parametrize(
    "flags, message",
    [
        (["--suite", "rodinia"], "--suite takes parboil"),
        (["--only", "sgem"], 'no workload "sgem"; there are '),
        (["--only", ""], 'no workload ""'),
        (["--stress", "0"], "--stress takes seconds"),
        (["--stress", "nan"], "--stress takes seconds"),
        (["--stress", "1m"], "--stress takes seconds"),
        (["--baseline", "/nonexistent"], "cannot read the report"),
        (["--root", "/"], "does not take --root"),
        (["--", "true"], "gpu takes a launcher"),
    ],
)
def test_wrong_usage(fake_card, flags, message):
    done = jobdoctor("gpu", *flags, env=fake_card)
    assert (done.returncode, done.stdout) == (2, "") and message in done.stderr


def test_a_baseline_must_hold_measurements(tmp_path):
    jobdoctor("libs", "--format", "json", "-o", tmp_path / "libs.json", "/bin/sh")
    done = jobdoctor("gpu", "--baseline", tmp_path / "libs.json")
    assert done.returncode == 2 and "no measurements" in done.stderr
