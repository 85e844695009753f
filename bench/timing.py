"""Times commands side by side.

Runs are interleaved, in an order that rotates, so that a busy spell on the machine hits every
command alike. Ratios are taken within a round.
"""

import os
import platform
import statistics
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
JOBDOCTOR = str(Path(os.environ.get("JOBDOCTOR") or REPOSITORY / "build/jobdoctor").absolute())


@dataclass(frozen=True)
class Command:
    """A command to time. An exit status outside `statuses` ends the benchmark."""

    argv: Sequence[str]
    statuses: Sequence[int] = (0,)
    env: Mapping[str, str] | None = None
    cwd: str | None = None


@dataclass(frozen=True)
class Samples:
    """One command's wall-clock seconds, one for each round."""

    seconds: Sequence[float]

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    def ratio_to(self, other: "Samples") -> float:
        """The median, over the rounds, of this command's time divided by the other's."""
        return statistics.median(a / b for a, b in zip(self.seconds, other.seconds, strict=True))


def time_once(command: Command) -> float:
    start = time.perf_counter()
    status = subprocess.call(
        command.argv,
        env=command.env,
        cwd=command.cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    elapsed = time.perf_counter() - start
    if status not in command.statuses:
        raise SystemExit(f"exit status {status}: {' '.join(command.argv)[:200]}")
    return elapsed


def interleave(commands: Mapping[str, Command], rounds: int, warmup: int = 1) -> dict[str, Samples]:
    """Runs every command once a round, after `warmup` rounds that fill the caches."""
    names = list(commands)
    seconds: dict[str, list[float]] = {name: [] for name in names}
    for index in range(warmup + rounds):
        first = index % len(names)
        for name in names[first:] + names[:first]:
            seconds[name].append(time_once(commands[name]))
    return {name: Samples(seconds[name][warmup:]) for name in names}


def peak_rss_megabytes(command: Command) -> float:
    """Peak resident memory, by GNU time: a child of Python would inherit Python's own peak."""
    with tempfile.NamedTemporaryFile("r") as result:
        argv = ["/usr/bin/time", "--quiet", "--format=%M", "--output", result.name, *command.argv]
        time_once(Command(argv, command.statuses, command.env, command.cwd))
        return int(result.read()) * 1024 / 1e6


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.1f} ms" if seconds < 1 else f"{seconds:.2f} s"


def machine() -> str:
    """The hardware and C library, to print beside the figures."""
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    cpu = models[0] if models else platform.machine()
    return f"{cpu}, {len(os.sched_getaffinity(0))} cores, {' '.join(platform.libc_ver())}"


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)
