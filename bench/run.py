"""What `jobdoctor run` costs a job, apart from its MPI calls, which mpi.py measures.

usage: run.py [start] [gpu] [memory]

The last two need nvcc and a free card.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from timing import JOBDOCTOR, REPOSITORY, Command, duration, interleave, machine, markdown_table

START_ROUNDS, GPU_PAIRS = 11, 3
MPIRUN = ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "-n", "2"]
STARTS = {
    "`true`": ["true"],
    "`true` on two ranks": [*MPIRUN, "true"],
    "Python, with five extensions": [
        sys.executable,
        "-c",
        "import ssl, sqlite3, ctypes, lzma, bz2",
    ],
    "`ffmpeg -version`": ["ffmpeg", "-version"],
}
# What it is, launches, and rounds in each kernel.
GPU_JOBS = [
    ("kernels of 1 ms", 2000, 2000),
    ("kernels of 60 µs", 20_000, 100),
    ("empty kernels", 200_000, 0),
]


def spread(values: Sequence[float], unit: str, digits: int = 1) -> str:
    middle, low, high = statistics.median(values), min(values), max(values)
    return f"{middle:.{digits}f}{unit} ({low:.{digits}f} to {high:.{digits}f})"


def time_starts(_: Path) -> str:
    rows = []
    for what, words in STARTS.items():
        if not shutil.which(words[0]):
            rows.append([what, "not installed", "", ""])
            continue
        commands = {"native": Command(words), "run": Command([JOBDOCTOR, "run", "--", *words])}
        native, watched = interleave(commands, START_ROUNDS).values()
        added = [(b - a) * 1000 for a, b in zip(native.seconds, watched.seconds)]
        rows.append([what, duration(native.median), duration(watched.median), spread(added, " ms")])
    return markdown_table(["Job, from start to report", "Native", "Under `run`", "Added"], rows)


@dataclass(frozen=True)
class Launches:
    own_seconds: float
    whole_seconds: float
    own_megabytes: float
    jobdoctor_megabytes: float  # of its largest process


def peak_of_jobdoctor(program: Path) -> float:
    """A watcher is nobody's child, so it is found by its command line."""
    peaks = [0]
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):
            is_ours = bytes(program) in (process / "cmdline").read_bytes()
            if is_ours and (process / "exe").samefile(JOBDOCTOR):
                peaks.append(int((process / "status").read_text().split("VmHWM:")[1].split()[0]))
    return max(peaks) * 1024 / 1e6


def launch(
    folder: Path, launches: int, rounds: int, watched: bool, weigh: bool = False
) -> Launches:
    program, report = folder / "run_launches", folder / "report.json"
    if not program.exists():
        source = REPOSITORY / "bench/run_launches.cu"
        subprocess.run(["nvcc", "-O2", "-arch=native", "-o", program, source], check=True)
    front = [JOBDOCTOR, "run", "--format", "json", "-o", str(report), "--"] if watched else []
    start, peak = time.perf_counter(), 0.0
    with subprocess.Popen(
        [*front, str(program), str(launches), str(rounds)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as job:
        while weigh and job.poll() is None:
            peak = max(peak, peak_of_jobdoctor(program))
            time.sleep(0.05)
        output, errors = job.communicate()
    whole = time.perf_counter() - start
    if job.returncode or (watched and traced_launches(report) < launches):
        raise SystemExit(f"the job failed, or some launches were not traced:\n{errors.decode()}")
    seconds, kibibytes = map(float, output.split())
    return Launches(seconds, whole, kibibytes * 1024 / 1e6, peak)


def traced_launches(report: Path) -> int:
    return sum(each["count"] for each in json.loads(report.read_text())["run"]["time"]["kernels"])


def time_gpu_jobs(folder: Path) -> str:
    rows = []
    for what, launches, rounds in GPU_JOBS:
        pairs = []
        for index in range(GPU_PAIRS):
            order = (index % 2 == 1, index % 2 == 0)
            runs = {watched: launch(folder, launches, rounds, watched) for watched in order}
            pairs.append((runs[False], runs[True]))
        added = [(b.own_seconds - a.own_seconds, a.own_seconds) for a, b in pairs]
        rows.append(
            [
                f"{launches:,} {what}",
                duration(statistics.median(native for _, native in added)),
                spread([100 * more / native for more, native in added], "%"),
                spread([1e6 * more / launches for more, _ in added], " µs", 2),
                spread([b.whole_seconds - a.whole_seconds for a, b in pairs], " s", 2),
            ]
        )
    header = ["Job", "Native", "Added", "For each launch", "Added to the whole command"]
    return markdown_table(header, rows)


def measure_memory(folder: Path) -> str:
    rows = []
    for watched, launches in [(False, 10**5), (True, 10**5), (True, 10**6), (True, 10**7)]:
        run = launch(folder, launches, 0, watched, weigh=True)
        theirs = f"{run.jobdoctor_megabytes:.1f} MB" if watched else ""
        how = "under `run`" if watched else "native"
        rows.append([how, f"{launches:,}", f"{run.own_megabytes:.1f} MB", theirs])
    return markdown_table(["Peak memory", "Launches", "Application", "Watcher or front end"], rows)


def has_card() -> bool:
    if not (shutil.which("nvcc") and shutil.which("nvidia-smi")):
        return False
    return subprocess.run(["nvidia-smi", "-L"], capture_output=True).stdout.startswith(b"GPU")


def main() -> None:
    parts = {"start": time_starts, "gpu": time_gpu_jobs, "memory": measure_memory}
    if not set(sys.argv[1:]) <= set(parts):
        raise SystemExit(__doc__)
    print(f"{machine()}; load average {os.getloadavg()[0]:.1f} at the start")
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or parts:
            if name == "start" or has_card():
                print(f"\n{parts[name](Path(folder))}", flush=True)
            else:
                print(f"\n{name}: skipped, as it needs nvcc and a card")


if __name__ == "__main__":
    main()
