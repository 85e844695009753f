"""What NVML's samples say of a job that no tracer follows, on the stand-in of fake_nvml.c."""

import os
import shutil
import subprocess
import sys

import pytest
from support.product import REPOSITORY, words
from support.verdict import rejudge, watch, without_contention

ON_CARD = "echo 1 > $FAKE_NVML/$$; sleep 1.9"


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fake-nvml")
    source = REPOSITORY / "tests/run/fake_nvml.c"
    output = folder / "libnvidia-ml.so.1"
    subprocess.run(["gcc", "-std=gnu2x", "-shared", "-fPIC", source, "-o", output], check=True)
    return folder


@pytest.fixture
def on_card(library, tmp_path):
    def run(script, state, **how):
        folder = tmp_path / "state"
        folder.mkdir()
        for name, value in state.items():
            (folder / str(name)).write_text(str(value))
        env = {**os.environ, "LD_LIBRARY_PATH": library, "FAKE_NVML": folder}
        return without_contention(watch(tmp_path, "sh", "-c", script, env=env, **how))

    return run


def test_a_card_of_its_own_is_cleared(on_card):
    report = on_card(ON_CARD, {os.getpid(): 0})
    assert (report.json["blame"], report.codes) == ("none", [])
    evidence = "\n".join(report.json["blame_evidence"])
    assert "nothing outside the job kept card 0 busy" in evidence
    assert "2000 of 2000 MHz" in evidence and "--check-gpu" in evidence
    assert report.json["run"]["time"]["gpu_source"] == "NVML"
    assert report.json["run"]["time"]["merged"]["kernels"] > 0.5


def test_a_busy_neighbour(on_card):
    report = on_card(ON_CARD, {os.getpid(): 1})
    assert report.json["blame"] == "machine"
    assert f"(process {os.getpid()}" in words(report.only("gpu-shared"))


def test_two_processes_of_the_job(on_card):
    report = on_card(f"sh -c '{ON_CARD}' & {ON_CARD}; wait", {})
    assert (report.json["blame"], report.codes) == ("launch", ["gpu-shared"])


def test_heat(on_card):
    report = on_card(ON_CARD, {"clock": 500, "throttles": 0x40})
    assert report.json["blame"] == "machine"
    assert "500 of 2000 MHz" in words(report.only("gpu-throttled"))


def test_a_lowered_power_limit(on_card):
    report = on_card(ON_CARD, {"clock": 500, "throttles": 0x4, "limit": 200000})
    assert "200 W, and the default 700 W" in words(report.only("gpu-limited"))


@pytest.mark.parametrize("limit", [700000, 650000])
def test_a_sound_card_reaches_its_power_limit(on_card, limit):
    assert on_card(ON_CARD, {"clock": 900, "throttles": 0x4, "limit": limit}).codes == []


def test_loading_libraries_is_not_computing(on_card, library, tmp_path):
    runtime = shutil.copy(library / "libnvidia-ml.so.1", tmp_path / "libcudart.so.13")
    (tmp_path / "imports.py").write_text(
        "import ctypes, shutil, time\n"
        "for number in range(40):\n"
        f"    ctypes.CDLL(shutil.copy('{runtime}', f'./libcudart.so.{{number}}.0'))\n"
        "    while time.process_time() < number / 20:\n"
        "        pass\n"
    )
    report = on_card(f"{sys.executable} imports.py", {})
    assert report.facts["ranks"][0]["loads"]["has_cuda"] and report.codes == []


def traced(number, demand, pid):
    trace = {"pid": pid, "cards": ["GPU-1"], "launches": 100, "busy_seconds": demand}
    trace["kernel_seconds"] = demand
    return {"host": "n1", "rank": number, "seconds": 10.0, "gpu": {"processes": [trace]}}


def job(ranks, users, busy=10.0, **more):
    card = {"name": "H100", "uuid": "GPU-1", "users": users, "busy": busy, "shared": 10.0}
    ranks[0]["cards"] = {"seconds": 10.0, "cards": [{**card, "names_busy_users": True, **more}]}
    return {"ranks": ranks}


def user(pid, busy, **more):
    return {"pid": pid, "busy": busy, "busy_beside": busy, **more}


@pytest.mark.parametrize(
    "facts, blame",
    [
        (job([traced(0, 10.0, 7)], [user(7, 5.0), user(9, 5.0)]), "machine"),
        # It hardly needs the card.
        (job([traced(0, 0.3, 7)], [user(7, 0.1), user(9, 9.9)]), "none"),
        (job([traced(0, 10.0, 7), traced(1, 10.0, 8)], [user(7, 5.0), user(8, 5.0)]), "launch"),
        # They take turns, and neither waits.
        (job([traced(0, 5.0, 7), traced(1, 5.0, 8)], [user(7, 5.0), user(8, 5.0)]), "none"),
        # In a container, where NVML's ids are another's.
        (job([traced(0, 10.0, 7)], [user(70, 10.0)], shared=0.0), "none"),
        (
            job([traced(0, 10.0, 7)], [user(70, 5.0), user(90, 5.0, was_busy_before=True)]),
            "machine",
        ),
        (job([traced(0, 10.0, 7)], [user(70, 5.0), user(90, 5.0)]), "unknown"),
        (
            job([traced(0, 10.0, 7)], [user(7, 0.0), user(9, 10.0, name="nvidia-cuda-mps")]),
            "unknown",
        ),
        (job([traced(0, 10.0, 7)], [user(7, 0.0), user(9, 0.0)], is_partitioned=True), "unknown"),
        ({"ranks": [{**traced(0, 10.0, 7), "cards": {"error": "no NVML"}}]}, "unknown"),
    ],
)
def test_blame(tmp_path, facts, blame):
    report = rejudge(tmp_path, facts)
    assert report.json["blame"] == blame
    assert report.codes == (["gpu-shared"] if blame in ("machine", "launch") else [])
