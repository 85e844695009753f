"""Times `jobdoctor check` against the launcher's own time for /bin/true.

Three and 32 hosts are measured inside tools/cluster: with its ssh look-alike, and with a real sshd
and a real Slurm where those are installed and we are root.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from replay import build_job, job_environment
from timing import JOBDOCTOR, REPOSITORY, Command, duration, interleave, machine, markdown_table

CLUSTER = str(REPOSITORY / "tools/cluster")
HEADER = ["Launcher", "Hosts", "/bin/true", "check, healthy", "Ratio", "check, broken, with fix"]


@dataclass(frozen=True)
class Mpi:
    name: str
    suffix: str
    launcher: list[str]  # up to the list of hosts
    forwarding: list[str]
    dropping: list[str]


MPIS = [
    Mpi(
        "Open MPI",
        "openmpi",
        ["mpirun.openmpi", "-H"],
        forwarding=["-x", "LD_LIBRARY_PATH"],
        dropping=[],
    ),
    Mpi("MPICH", "mpich", ["mpirun.mpich", "-hosts"], forwarding=[], dropping=["-genvnone"]),
]


SLURM = Mpi("Slurm", "mpich", ["srun", "--mpi=pmi2", "-w"], [], dropping=["--export=NONE"])

# The options of tools/cluster, and the share of the rounds that it gets.
CLUSTERS = {
    "3, ssh look-alike": (["--hosts", "3"], 1.0),
    "3, sshd": (["--hosts", "3", "--sshd"], 0.4),
    "32, ssh look-alike": (["--hosts", "32"], 0.4),
    "32, slurmd": (["--hosts", "32", "--slurm"], 0.4),
}


def measure(mpi: Mpi, folder: Path, hosts: str, label: str, rounds: int) -> list[str]:
    env = job_environment(folder)
    launch = [*mpi.launcher, hosts]
    check, app = [JOBDOCTOR, "check", "--", *launch], str(folder / f"app.{mpi.suffix}")
    commands = {
        # Hydra can die of SIGPIPE when a rank ends before the end of its input is passed on.
        "launcher": Command([*launch, *mpi.forwarding, "/bin/true"], (0, -13, 141, 255), env),
        "healthy": Command([*check, *mpi.forwarding, app], (0,), env),
    }
    if "," in hosts:
        commands["broken"] = Command([*check, *mpi.dropping, app], (1,), env)
    times = interleave(commands, rounds)
    return [
        mpi.name,
        label,
        duration(times["launcher"].median),
        duration(times["healthy"].median),
        f"{times['healthy'].ratio_to(times['launcher']):.2f}",
        duration(times["broken"].median) if "broken" in times else "",
    ]


def rows(folder: Path, rounds: int) -> Iterator[list[str]]:
    yield measure(MPIS[0], folder, "localhost", "1", rounds)
    # A launch of a few milliseconds needs more rounds to settle.
    yield measure(MPIS[1], folder, "localhost", "1", 10 * rounds)
    for label, (options, share) in CLUSTERS.items():
        again = [sys.executable, __file__, f"--rounds={max(1, round(rounds * share))}"]
        command = [CLUSTER, *options, "env", f"JOBDOCTOR={JOBDOCTOR}"]
        if "--slurm" in options:
            command += ["salloc", "--quiet", f"--nodes={options[1]}"]
        done = subprocess.run(
            [*command, *again, "--inside", str(folder), label], stdout=subprocess.PIPE, text=True
        )
        if done.returncode != 0:
            print(f"not measured: {label}", file=sys.stderr)
        for line in done.stdout.splitlines():
            yield line.split("\t")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15, help="paired runs; slow rows get fewer")
    parser.add_argument("--inside", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()

    if arguments.inside:
        folder, label = arguments.inside
        hosts = ",".join(f"n{n + 1}" for n in range(int(label.partition(",")[0])))
        for mpi in [SLURM] if "SLURM_JOB_ID" in os.environ else MPIS:
            print(*measure(mpi, Path(folder), hosts, label, arguments.rounds), sep="\t")
        return

    with tempfile.TemporaryDirectory() as folder:
        for mpi in MPIS:
            build_job(Path(folder), mpi.suffix)
        table = markdown_table(HEADER, list(rows(Path(folder), arguments.rounds)))
    print(f"{machine()}; medians of paired runs.\n\n{table}")


if __name__ == "__main__":
    main()
