"""A simulated mpirun for thousands of hosts: it replays what a real agent once answered."""

import json
import os
import subprocess
import sys
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from timing import JOBDOCTOR, REPOSITORY, Command

Record = dict[str, Any]
RANKS_PER_HOST = 8
FRAME_SIZE = 512
TOKEN = "TOKEN..."

# jobdoctor takes a program of this name for Open MPI's launcher. Only -x changes what it replays.
LAUNCHER = f"""#!{sys.executable} -IS
import json, sys, zlib
token = json.loads(zlib.decompress(bytes.fromhex(sys.argv[-1])))["token"]
with open("forwarded" if "-x" in sys.argv else "dropped", "rb") as recording:
    while frames := recording.read(128 * {FRAME_SIZE}):
        sys.stderr.buffer.write(frames.replace(b"{TOKEN}", token.encode()))
"""


def decode(frames: str) -> Record:
    """The record in one agent's output."""
    digits = "".join(line.split()[4].rstrip(".") for line in frames.splitlines())
    record: Record = json.loads(zlib.decompress(bytes.fromhex(digits)))
    return record


def encode(record: Record) -> Iterator[str]:
    digits = zlib.compress(json.dumps(record, separators=(",", ":")).encode(), 1).hex()
    head = f"@jobdoctor {TOKEN} {record['key']}{record['rank']:08x}"
    room = FRAME_SIZE - len(head) - 4
    for at in range(0, len(digits), room):
        sign = "+" if at + room < len(digits) else "="
        yield f"{head} {sign} {digits[at:at + room]}".ljust(FRAME_SIZE - 1, ".") + "\n"


def build_job(folder: Path, mpi: str) -> Path:
    """Builds the demo's job, with its library in lib/, and returns the program."""
    demo, library = REPOSITORY / "demo", folder / "lib/libsolver.so.1"
    library.parent.mkdir(exist_ok=True)
    flags = ["-shared", "-fPIC", f"-Wl,-soname,{library.name}"]
    subprocess.run(["cc", *flags, "-o", library, demo / "solver.c"], check=True)
    app = folder / f"app.{mpi}"
    subprocess.run([f"mpicc.{mpi}", "-o", app, demo / "app.c", library], check=True)
    return app


def job_environment(folder: Path) -> dict[str, str]:
    allowances = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    return {**os.environ, **allowances, "LD_LIBRARY_PATH": str(folder / "lib")}


class Simulation:
    """Records a real rank that finds its library and one that does not, to make clusters of."""

    def __init__(self, folder: Path):
        self.folder, self.app = folder, str(build_job(folder, "openmpi"))
        self.env = job_environment(folder)
        self.healthy, self.broken = self._record(""), self._record("unset LD_LIBRARY_PATH")

    def _record(self, preparation: str) -> Record:
        recording = self.folder / "recorded"
        recording.unlink(missing_ok=True)
        # A later launch only tries a fix.
        script = f'[ -e recorded ] && exit\n{preparation}\n"$@" 2>recorded; cat recorded >&2'
        line = ["mpirun.openmpi", "-n", "1", "sh", "-c", script, "sh", self.app]
        check = [JOBDOCTOR, "--app", self.app, *line]
        subprocess.run(check, cwd=self.folder, env=self.env, capture_output=True)
        return decode(recording.read_text())

    def _write(self, path: Path, hosts: int, record_of: Callable[[int], Record]) -> None:
        with path.open("w") as recording:
            for host in range(hosts):
                first = record_of(host)
                address = f"10.0.{host // 250}.{host % 250 + 1}"
                interface = {"name": "eth0", "address": address, "network": "10.0.0.0/16"}
                setting = {**first["setting"], "cpu_count": 8, "interfaces": [interface]}
                rest = {name: first[name] for name in first.keys() - {"loading", "setting"}}
                for local in range(RANKS_PER_HOST):
                    place = {
                        "host": f"node{host:04}",
                        "key": f"{host:016x}",
                        "rank": host * RANKS_PER_HOST + local,
                        "size": hosts * RANKS_PER_HOST,
                        "local_size": RANKS_PER_HOST,
                        "cpus": f"{1 << local:02x}",
                    }
                    facts = rest if local else {**first, "setting": setting}
                    recording.writelines(encode({**facts, **place}))

    def cluster(self, hosts: int) -> dict[str, Command]:
        """Commands that check a healthy job, and one that loads on only one host in seven."""
        folder = self.folder / str(hosts)
        folder.mkdir()
        (folder / "hosts").write_text("".join(f"node{n:04} slots=8\n" for n in range(hosts)))
        (folder / "orterun").write_text(LAUNCHER)
        (folder / "orterun").chmod(0o755)
        self._write(folder / "forwarded", hosts, lambda _: self.healthy)
        self._write(folder / "dropped", hosts, lambda n: self.broken if n % 7 else self.healthy)
        check = [JOBDOCTOR, "./orterun", "--hostfile", "hosts"]
        forwarding = ["-x", "LD_LIBRARY_PATH"]
        return {
            "healthy": Command([*check, *forwarding, self.app], (0,), self.env, str(folder)),
            "broken": Command([*check, self.app], (1,), self.env, str(folder)),
        }
