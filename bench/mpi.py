"""What `jobdoctor run` costs an MPI job, with every default check on.

usage: mpi.py [kernels] [programs] [memory]

Two ranks on one host. Native and checked launches alternate, and each ratio is the median over
those pairs, because the native latency itself jumps from launch to launch.
"""

import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from timing import JOBDOCTOR, REPOSITORY, machine, markdown_table

MPIS = {"Open MPI": "openmpi", "MPICH": "mpich"}
PAIRS = 5
ENVIRONMENT = {
    **os.environ,
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}

# Its name in mpi_kernels.c, what it is, rounds, and how many of the timed things make a round.
KERNELS = [
    ("small", "8 B ping-pong, one way", 100_000, 2),
    ("allreduce", "8 B allreduce", 100_000, 1),
    ("large", "1 MiB ping-pong, one way", 1000, 2),
    ("halo", "halo: 6 nonblocking 4 KiB faces each way", 10_000, 1),
    ("derived", "column of 512 doubles, one way", 10_000, 2),
    ("threads", "4 threads a rank, 8 B messages, each", 25_600, 1),
]

MELT = """
units lj
lattice fcc 0.8442
region box block 0 12 0 12 0 12
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 1.5 1234 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0
neigh_modify every 10 check no
fix 1 all nve
run 1000
"""


@dataclass(frozen=True)
class Launch:
    output: str
    seconds: float


def launch(mpi: str, command: Sequence[str], checked: bool) -> Launch:
    words = [f"mpirun.{mpi}", "--bind-to", "core", "-n", "2", *command]
    start = time.perf_counter()
    done = subprocess.run(
        [JOBDOCTOR, "run", "--", *words] if checked else words,
        env=ENVIRONMENT,
        input="",
        capture_output=True,
        text=True,
    )
    seconds = time.perf_counter() - start
    if done.returncode or (checked and not re.search(r"^ok: no mistake in", done.stderr, re.M)):
        raise SystemExit(f"{' '.join(words)} failed, or was not checked:\n{done.stderr}")
    return Launch(done.stdout, seconds)


def launch_pairs(mpi: str, command: Sequence[str]) -> list[tuple[Launch, Launch]]:
    """Native, then checked; which of them runs first alternates."""
    pairs = []
    for index in range(PAIRS):
        runs = {
            checked: launch(mpi, command, checked) for checked in (index % 2 == 1, index % 2 == 0)
        }
        pairs.append((runs[False], runs[True]))
    return pairs


def compare(
    pairs: Sequence[tuple[Launch, Launch]], seconds: Callable[[Launch], float]
) -> list[str]:
    def spell(values: Sequence[float]) -> str:
        value = statistics.median(values)
        return f"{value * 1e6:.2f} µs" if value < 0.01 else f"{value:.2f} s"

    ratios = [seconds(checked) / seconds(native) for native, checked in pairs]
    return [
        spell([seconds(native) for native, _ in pairs]),
        spell([seconds(checked) for _, checked in pairs]),
        f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})",
    ]


def build(folder: Path, mpi: str, name: str, *flags: str) -> str:
    output, source = folder / f"{name}.{mpi}", REPOSITORY / f"bench/{name}.c"
    command = [f"mpicc.{mpi}", "-O2", "-g", "-pthread", "-Wno-stringop-overflow", "-o", str(output)]
    subprocess.run([*command, str(source), *flags], check=True)
    return str(output)


def first_number(run: Launch) -> float:
    return float(run.output.split()[0])


def time_kernels(folder: Path) -> str:
    rows = []
    for title, mpi in MPIS.items():
        program = build(folder, mpi, "mpi_kernels")
        for name, what, rounds, parts in KERNELS:
            pairs = launch_pairs(mpi, [program, name, str(rounds)])
            rows.append([what, title, *compare(pairs, lambda run: first_number(run) / parts)])
    return markdown_table(["Kernel", "MPI", "Native", "Checked", "Ratio"], sorted(rows))


def loop_time(run: Launch) -> float:
    return float(re.findall(r"Loop time of (\S+)", run.output)[0])


def time_programs(folder: Path) -> str:
    """Debian builds both against Open MPI."""
    jobs = []
    if shutil.which("lmp"):
        (folder / "melt").write_text(MELT)
        jobs.append(
            ("LAMMPS, 6,912 atoms", ["lmp", "-log", "none", "-in", str(folder / "melt")], loop_time)
        )
    petsc = subprocess.run(
        ["pkg-config", "--cflags", "--libs", "PETSc"], capture_output=True, text=True
    )
    if petsc.returncode == 0:
        program = build(folder, "openmpi", "mpi_solve", *petsc.stdout.split())
        jobs.append(("PETSc CG, 160,000 unknowns", [program, "-pc_type", "jacobi"], first_number))
    rows = []
    for what, command, own_time in jobs:
        pairs = launch_pairs("openmpi", command)
        rows.append([what, "its own timer", *compare(pairs, own_time)])
        rows.append([what, "the whole command", *compare(pairs, lambda run: run.seconds)])
    missing = "" if len(jobs) == 2 else "\nLAMMPS or PETSc is not installed, and was left out."
    return markdown_table(["Program", "Timed", "Native", "Checked", "Ratio"], rows) + missing


def measure_memory(folder: Path) -> str:
    program = build(folder, "openmpi", "mpi_kernels")
    rows = []
    for checked, messages in [(False, 10**6), (True, 10**6), (True, 10**8)]:
        run = launch("openmpi", [program, "small", str(messages // 2)], checked)
        peak = int(run.output.split()[1]) * 1024 / 1e6
        rows.append(["checked" if checked else "native", f"{messages:,}", f"{peak:.1f} MB"])
    return markdown_table(["Open MPI", "Messages", "Peak memory of a rank"], rows)


def main() -> None:
    parts = {"kernels": time_kernels, "programs": time_programs, "memory": measure_memory}
    if not set(sys.argv[1:]) <= set(parts):
        raise SystemExit(__doc__)
    print(f"{machine()}; load average {os.getloadavg()[0]:.1f} at the start")
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or parts:
            print(f"\n{parts[name](Path(folder))}", flush=True)


if __name__ == "__main__":
    main()
