"""Builds and runs the fuzz targets: see `./dev help`. Everything that it makes is in build/fuzz."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from fuzz import replies, seeds
from support.product import REPOSITORY

FOLDER = REPOSITORY / "tests/fuzz"
OUT = REPOSITORY / "build/fuzz"
TARGETS = sorted(path.stem for path in (FOLDER / "targets").glob("*.c"))
CORES = len(os.sched_getaffinity(0))
# Recording each allocation's whole stack would take most of the time.
ENVIRONMENT = {
    "PATH": "/usr/bin:/bin",
    "ASAN_OPTIONS": "malloc_context_size=3:quarantine_size_mb=32",
    "UBSAN_OPTIONS": "print_stacktrace=1",
}
SHORT_RUNS = 3000


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def wait_for(process, seconds):
    """libFuzzer's own limit is on wall time, which says little on a busy machine."""
    used = 0
    while process.poll() is None:
        used = cpu_seconds(process)
        if seconds and used >= seconds:
            process.send_signal(signal.SIGUSR1)
        time.sleep(0.1)
    return used


def sow(target, seconds):
    """Returns a fresh folder for the run, with its seeds."""
    work = OUT / ("long" if seconds else "short") / target
    shutil.rmtree(work, ignore_errors=True)
    (work / "seeds").mkdir(parents=True)
    getattr(seeds, target)(work / "seeds")
    if (FOLDER / "finds" / target).exists():
        shutil.copytree(FOLDER / "finds" / target, work / "seeds", dirs_exist_ok=True)
    return work


def fuzz(work, seconds):
    """Returns whether nothing was found. Only a timed run keeps its corpus for the next."""
    target = work.name
    # A folder would be read in the file system's order.
    inputs = ",".join(sorted(f"seeds/{path.name}" for path in (work / "seeds").iterdir()))
    options = [
        f"-seed_inputs={inputs}",
        "-timeout=120",
        "-malloc_limit_mb=512",
        "-reload=0",
        "-print_final_stats=1",
    ]
    if seconds:
        (OUT / "corpus" / target).mkdir(parents=True, exist_ok=True)
        options += [OUT / "corpus" / target]
        if target == "reply":
            replies.record_real_runs(OUT / "corpus" / target)
    else:
        options += ["-seed=1", f"-runs={SHORT_RUNS}"]
    # libFuzzer learns from compared addresses, so a run repeats only if they do.
    command = ["setarch", "-R"] * (subprocess.run(["setarch", "-R", "true"]).returncode == 0)
    with open(work / "log", "w") as log:
        process = subprocess.Popen(
            [*command, OUT / "bin" / target, *options],
            cwd=work,
            env=ENVIRONMENT,
            stderr=log,
        )
        used = wait_for(process, seconds)
    said = (work / "log").read_text(errors="replace")
    if process.returncode:
        print(f"{said[-6000:]}\n{target}: FAILED after {used:.0f} s; the input is in {work}")
        return False
    runs = int(re.search(r"executed_units: (\d+)", said)[1])
    edges = re.findall(r" cov: (\d+)", said)[-1]
    print(f"{target}: {used:.0f} s of CPU, {runs:,} runs, {edges} edges", flush=True)
    return True


def main(words):
    seconds = int(words.pop(0)) if words and words[0].isdigit() else 0
    if unknown := set(words) - set(TARGETS):
        sys.exit(f"no target {', '.join(sorted(unknown))}; there are {', '.join(TARGETS)}")
    targets = words or TARGETS
    programs = [f"build/fuzz/bin/{target}" for target in targets]
    make = ["make", "-s", f"-j{CORES}", "-f", "tests/fuzz/Makefile", *programs]
    if subprocess.run(make, cwd=REPOSITORY).returncode:
        return 1
    folders = [sow(target, seconds) for target in targets]
    with ThreadPoolExecutor(CORES) as pool:
        return not all(list(pool.map(lambda work: fuzz(work, seconds), folders)))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
