"""The GPU tracer, its sense and its rules, against stand-ins for the driver and CUPTI (tracer/).

test_real_gpu_runs.py has the same faults on a real card.
"""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from support.desk import require, run
from support.product import REPOSITORY, words
from support.verdict import rejudge, watch

SOURCES = Path(__file__).with_name("tracer")
TRACER = REPOSITORY / "agents/gpu/tracer"
START = "init context"
LONG = "count=1000 kernel=2000000 work"
TINY = "count=1000000 kernel=1500 pause=8000 call=9000"
COPIES = "count=200 bytes=1000000000 copy=100000000 kernel=20000000"
WHAT = "kernels, copies and launches"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tracer")
    for name in ("driver", "toolkit/lib64"):
        (folder / name).mkdir(parents=True)
    driver, cupti = folder / "driver/libcuda.so.1", folder / "toolkit/lib64/libcupti.so.13"

    def build(target, source, *flags):
        search = f"-Wl,-rpath,{driver.parent}"
        run("cc", "-g", "-w", f"-I{TRACER}", "-o", target, SOURCES / source, search, *flags)

    build(driver, "driver.c", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1")
    build(cupti, "cupti.c", "-O2", "-shared", "-fPIC", "-Wl,-soname,libcupti.so.13", driver)
    build(folder / "app", "app.c", driver)
    linked = ("-DLINKED", driver, cupti)
    build(folder / "lazy", "app.c", *linked, "-Wl,-z,lazy")
    build(folder / "bound", "app.c", *linked, "-Wl,-z,now,-z,relro", "-fno-plt")
    build(folder / "activity", "app.c", *linked, "-DACTIVITY_ONLY")
    return folder


@pytest.fixture
def trace(built, tmp_path):
    """Runs a line of app.c's words, and returns the report."""

    def run_line(line, program="app", before=(), **variables):
        env = {"PATH": os.environ["PATH"], "LD_LIBRARY_PATH": built / "toolkit/lib64", **variables}
        report = watch(tmp_path, *before, built / program, *line.split(), env=env)
        report.time = report.json["run"].get("time", {})
        # A loaded machine may add findings about its processors.
        report.alarms = [code for code in report.codes if not code.startswith("cpu-")]
        report.untraced = [gap["why"] for gap in report.not_checked if gap["what"] == WHAT]
        return report

    return run_line


def kernels(report):
    return {each["name"]: each["count"] for each in report.time.get("kernels", [])}


def test_kernels_are_summed_by_name(trace):
    report = trace(f"{START} {LONG} name=plain count=7 work fork")
    assert kernels(report) == {"stir(unsigned int*, int)": 1000, "plain": 7}
    assert report.time["ranks"][0]["kernels"] == pytest.approx(2.014, abs=1e-5)
    assert (report.status, report.alarms, report.untraced) == (0, [], [])


def test_streams_that_overlap_count_once_in_whatever_order(trace):
    stream = "count=100000 kernel=6300 pause=3700 graph=1 work"
    report = trace(f"{START} {stream} time=999998000 rewind {stream}")
    assert report.time["ranks"][0]["kernels"] == pytest.approx(0.83, rel=0.01)


def test_a_kernel_may_last_minutes_and_have_any_name(trace):
    report = trace(f"{START} count=2 kernel=100000000000 name=\x1b[2J{'x' * 5000} work")
    (name,) = kernels(report)
    assert len(name) <= 210 and "\x1b" not in report.stderr
    assert report.time["ranks"][0]["kernels"] == pytest.approx(200)


@pytest.mark.parametrize("end, status", [("kill", 137), ("_exit", 0)])
def test_a_sudden_end_keeps_the_status_and_nearly_all_the_work(trace, end, status):
    report = trace(f"{START} count=200000 kernel=100000 work {end}")
    assert report.status == status
    assert 190000 < sum(kernels(report).values()) <= 200000


def test_memory_does_not_grow_with_launches(trace):
    report = trace(f"{START} kernel=2000 count=100000 work memory count=9900000 work memory")
    few, many = map(int, re.findall(r"(\d+) kB", report.output))
    assert sum(kernels(report).values()) == 10**7
    assert many - few < 4000  # the largest buffer is 1 MiB


@pytest.mark.parametrize("variables", [{}, {"DRIVER_VERSION": 10020}])
@pytest.mark.parametrize("line, count", [("init", 0), (START, 1)])
def test_cards_with_a_context_are_known_even_without_cupti(trace, variables, line, count):
    (process,) = trace(line, **variables).facts["ranks"][0]["gpu"]["processes"]
    assert process.get("cards", []) == ["GPU-10111213-1415-1617-1819-1a1b1c1d1e1f"] * count
    assert ("untraced" in process) == bool(variables)


def test_a_process_that_never_starts_the_driver_loads_nothing(trace):
    assert not re.search("jobdoctor-tracer|cupti", trace("maps").output)


def test_ranks_that_a_script_starts_keep_their_numbers(trace):
    script = 'for r in 0 1; do PMI_SIZE=2 PMI_RANK=$r "$@"; done'
    report = trace(f"{START} {COPIES} work", before=("sh", "-c", script, "sh"))
    assert report.only("gpu-copy-bound")["ranks"] == [0, 1]


FAULTS = {
    "pageable": (f"{COPIES} work", "gpu-copy-bound", "200.0 GB of pageable memory in 20.0 s"),
    "excessive": (f"{COPIES} pinned=1 work", "gpu-copy-bound", "longer on copies than on kernels"),
    "tiny": (f"{TINY} work", "gpu-launch-bound", "1000000 kernels of 1.5 us"),
    "waits": (f"{TINY} waits=1 work", "gpu-launch-bound", "after each small piece"),
    "ptx": ("by=cuLibraryLoadData time=30000000000 compile", "cuda-ptx-only", "for 30.0 s"),
}
HEALTHY = {
    "each place is copied to once": f"{COPIES} stride=1000000000 work",
    "kernels hide the copies": f"{COPIES} kernel=110000000 overlaps=1 work",
    "pinned copies are less than the work": f"{COPIES} pinned=1 kernel=150000000 work",
    "a graph": f"{TINY} graph=1 work",
    "the host computes between launches": f"{TINY} call=0 work",
    "the pauses are the tracer's own": f"{TINY} pause=700 work",
    "long kernels, each waited for": f"{TINY} count=50000 kernel=1000000 waits=1 work",
    "a few tiny launches": f"{TINY} count=5000 work",
    "PTX from the cache": "by=cuLibraryLoadData time=30000000000 cached=1 compile",
    "its own PTX": "by=cuModuleLoadData text=1 time=3000000000 call=3000000000 compile",
    "its own PTX, compiled later": "by=cuLibraryLoadData text=1 time=30000000000 compile",
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_the_applications(trace, name):
    line, code, evidence = FAULTS[name]
    report = trace(f"{START} {line}")
    finding = report.only(code)
    assert report.alarms == [code]
    assert finding["blame"] == "application" and finding["share"] >= 0.2
    assert evidence in words(finding) and finding["fixes"]


@pytest.mark.parametrize("name", HEALTHY)
def test_a_twin_is_quiet(trace, name):
    report = trace(f"{START} {HEALTHY[name]}")
    assert (report.alarms, report.untraced) == ([], [])


@pytest.mark.parametrize(
    "line, code, stands",
    [
        (f"{TINY} count=200000 pause=30000 call=30000 work", "gpu-launch-bound", False),
        (f"{TINY} count=2000000 work", "gpu-launch-bound", True),
        (f"{COPIES} bytes=10000000 copy=30000000 kernel=1000 work", "gpu-copy-bound", False),
        (f"{COPIES} copy=50000000 kernel=1000 work", "gpu-copy-bound", True),
    ],
)
def test_a_symptom_of_crowding_is_no_second_finding(trace, tmp_path, line, code, stands):
    facts = trace(f"{START} {line}").facts
    (rank,) = facts["ranks"]
    rank["seconds"] = 15
    rank["cpu"] = dict(seconds=15, running=15, cpus=[0], busy_milliseconds=[15000], host_cpus=1)
    assert rejudge(tmp_path, facts).codes == [code]
    rank["cpu"].update(lost=10, throttled=10)
    assert set(rejudge(tmp_path, facts).codes) == {"cpu-quota", *[code] * stands}


def test_launches_are_located(trace):
    report = trace(f"{START} {TINY} work")
    (place,) = report.only("gpu-launch-bound")["locations"]
    assert report.time["sites"][0]["at"] == f"{place['file']}:{place['line']}"
    assert place["function"] == "work"
    assert "// the launch" in (SOURCES / "app.c").read_text().split("\n")[place["line"] - 1]


@pytest.mark.parametrize(
    "line, alarms",
    [
        (f"{TINY} call=0 work", [("gpu-launch-blocking", "launch")]),
        (f"{TINY} call=0 count=300000 waits=1 work", []),
        (f"pause=10000 {LONG}", []),
    ],
)
def test_launch_blocking_is_blamed_only_for_what_it_costs(trace, line, alarms):
    report = trace(f"{START} {line}", CUDA_LAUNCH_BLOCKING=1)
    assert [(code, report.only(code)["blame"]) for code in report.alarms] == alarms


@pytest.mark.parametrize("option, alarms", [("-G", ["gpu-debug-build"]), ("-lineinfo", [])])
def test_a_debug_build_is_known_by_its_real_code(trace, tmp_path, option, alarms):
    nvcc = shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc"
    require(nvcc)
    (tmp_path / "k.cu").write_text("__global__ void stir(unsigned *a, int n) { a[n]++; }")
    run(nvcc, "-cubin", option, "k.cu", cwd=tmp_path)
    start = f"{START} cubin=k.cubin load count=100 kernel=300000000"
    report = trace(f"{start} work")
    assert report.alarms == alarms
    assert not alarms or "stir(unsigned int*, int)" in words(report.only(alarms[0]))
    assert trace(f"{start} name=from_another_module work").alarms == []


@pytest.mark.parametrize("program", ["app", "lazy", "bound", "activity"])
@pytest.mark.parametrize("order", [f"profile {START}", f"{START} {LONG} profile"])
def test_the_programs_own_profiler_keeps_working(trace, program, order):
    report = trace(f"{order} {COPIES} work results", program)
    assert (report.status, report.output, report.alarms) == (0, "own records 200\n", [])
    assert report.untraced and not kernels(report)


def test_the_tracer_withdraws_for_a_second_cupti(trace, built, tmp_path):
    copy = shutil.copy(built / "toolkit/lib64/libcupti.so.13", tmp_path)
    assert "second copy" in trace(f"{START} library={copy} open await").untraced[0]


def test_a_program_that_only_links_cupti_is_traced(trace):
    assert sum(kernels(trace(f"{START} {LONG}", "bound")).values()) == 1000


def test_the_users_own_injection_is_loaded(trace, tmp_path):
    source = '#include <stdio.h>\nint InitializeInjection(void) { return puts("mine"); }'
    run("cc", "-shared", "-fPIC", "-o", tmp_path / "mine.so", "-xc", "-", input=source)
    report = trace(f"{START} {LONG}", CUDA_INJECTION64_PATH=tmp_path / "mine.so")
    assert report.output == "mine\n"
    assert report.untraced == ["CUDA_INJECTION64_PATH names another tool"]


def test_another_profiler_on_the_line_is_left_alone(trace, tmp_path):
    (tmp_path / "nsys").write_text('#!/bin/sh\necho "[$CUDA_INJECTION64_PATH]"')
    (tmp_path / "nsys").chmod(0o755)
    report = trace(START, before=["./nsys"])
    assert report.output == "[]\n" and "nsys" in report.untraced[0]


@pytest.mark.parametrize(
    "variables, why",
    [
        ({"DRIVER_VERSION": 10020}, "no CUPTI that suits the driver"),
        ({"CUPTI_VERSION": 17}, "not of CUDA 11.8 to 13"),
        ({"CUPTI_VERSION": 140000}, "not of CUDA 11.8 to 13"),
        ({"CUPTI_REFUSES": 1}, "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES"),
        ({"CUPTI_IS_DEAF": 1}, "recorded none"),
    ],
)
def test_a_job_that_cannot_be_traced_runs_and_says_so(trace, variables, why):
    report = trace(f"{START} {COPIES} work", **variables)
    assert (report.status, report.alarms) == (0, [])
    assert len(report.untraced) == 1 and why in report.untraced[0]


def test_a_trace_with_holes_is_not_judged(trace):
    report = trace(f"{START} {COPIES} work", CUPTI_DROPS=1)
    assert report.alarms == [] and "dropped" in json.dumps(report.not_checked)


def test_the_wheels_cupti_comes_before_the_toolkits(trace, built, tmp_path):
    packages = tmp_path / "site-packages"
    shutil.copytree(built / "toolkit/lib64", packages / "nvidia/cu13/lib")
    run("cc", "-shared", "-o", packages / "module.so", "-xc", "/dev/null")
    report = trace(f"library={packages}/module.so open {START} maps")
    assert set(re.findall(r"\S+libcupti\S+", report.output)) == {
        f"{packages}/nvidia/cu13/lib/libcupti.so.13"
    }


def header_folders():
    """JOBDOCTOR_TEST_CUPTI may list the include folders of more releases."""
    folders = ["/usr/local/cuda/include", "/usr/local/cuda/extras/CUPTI/include"]
    folders += os.environ.get("JOBDOCTOR_TEST_CUPTI", "").split()
    return [folder for folder in folders if Path(folder, "cupti.h").exists()]


@pytest.mark.parametrize("folder", header_folders())
def test_the_declarations_agree_with_the_real_headers(folder):
    text = Path(folder, "cupti_activity.h").read_text()
    records = dict(KERNEL="Kernel", COPY="Memcpy", FILL="Memset", PEER_COPY="MemcpyPtoP", JIT="Jit")
    flags = [f'-DTRACER_HEADER="{TRACER}/cupti.h"', f"-I{folder}", "-I/usr/local/cuda/include"]
    for macro, name in records.items():
        newest = max(re.findall(rf"}} CUpti_Activity{name}(\d*);", text), key=lambda n: int(n or 0))
        flags.append(f"-D{macro}=CUpti_Activity{name}{newest}")
    run("cc", "-fsyntax-only", "-w", *flags, SOURCES / "layout.c")
