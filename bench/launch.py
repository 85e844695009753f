"""Times `jobdoctor check` against the launcher's own time for /bin/true.

Three hosts are measured inside tools/cluster: with its ssh look-alike, and with a real sshd where
that is installed and we are root. Without private hosts, only one host is measured.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from timing import JOBDOCTOR, REPOSITORY, Command, duration, interleave, machine, markdown_table

CLUSTER = str(REPOSITORY / "tools/cluster")
HEADER = ["Launcher", "Hosts", "/bin/true", "check, healthy", "Ratio", "check, broken, with fix"]


@dataclass(frozen=True)
class Mpi:
    name: str
    suffix: str
    hosts_option: str
    forwarding: list[str]
    dropping: list[str]


MPIS = [
    Mpi("Open MPI", "openmpi", "-H", forwarding=["-x", "LD_LIBRARY_PATH"], dropping=[]),
    Mpi("MPICH", "mpich", "-hosts", forwarding=[], dropping=["-genvnone"]),
]


def build_jobs(folder: Path) -> None:
    """Builds the demo's job for each MPI."""
    demo, library = REPOSITORY / "demo", folder / "lib/libsolver.so.1"
    library.parent.mkdir()
    flags = ["-shared", "-fPIC", f"-Wl,-soname,{library.name}"]
    subprocess.run(["cc", *flags, "-o", library, demo / "solver.c"], check=True)
    for mpi in MPIS:
        app = folder / f"app.{mpi.suffix}"
        subprocess.run([f"mpicc.{mpi.suffix}", "-o", app, demo / "app.c", library], check=True)


def measure(mpi: Mpi, folder: Path, hosts: str, label: str, rounds: int) -> list[str]:
    env = {
        **os.environ,
        "LD_LIBRARY_PATH": str(folder / "lib"),
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    }
    launch = [f"mpirun.{mpi.suffix}", mpi.hosts_option, hosts]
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
    for mpi in MPIS:
        yield measure(mpi, folder, "localhost", "1", rounds)
    for label, cluster in (("3, ssh look-alike", [CLUSTER]), ("3, sshd", [CLUSTER, "--sshd"])):
        trial = subprocess.run([*cluster, "true"], capture_output=True, text=True)
        if trial.returncode != 0:
            print(f"not measured ({label}): {trial.stderr.strip()}", file=sys.stderr)
            continue
        again = [sys.executable, __file__, f"--rounds={rounds}", "--inside", str(folder), label]
        command = [*cluster, "env", f"JOBDOCTOR={JOBDOCTOR}", *again]
        for line in subprocess.check_output(command, text=True).splitlines():
            yield line.split("\t")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15, help="paired runs for each row")
    parser.add_argument("--inside", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()

    if arguments.inside:
        folder, label = arguments.inside
        for mpi in MPIS:
            print(*measure(mpi, Path(folder), "n1,n2,n3", label, arguments.rounds), sep="\t")
        return

    with tempfile.TemporaryDirectory() as folder:
        build_jobs(Path(folder))
        table = markdown_table(HEADER, list(rows(Path(folder), arguments.rounds)))
    print(f"{machine()}; medians of {arguments.rounds} paired runs.\n\n{table}")


if __name__ == "__main__":
    main()
