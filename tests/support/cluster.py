"""Places to run commands in: this machine, or the private hosts of tools/cluster.

Both know which processes the tests started there, to find and end those that are left behind.
"""

import contextlib
import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from support.product import REPOSITORY

# A folder whose contents differ from host to host, and the home folder of every login.
PRIVATE = Path("/run/cluster/local")
HOME = Path("/run/cluster/home")

# Long enough for an overloaded machine. Only a failing test waits that long.
PATIENCE = 60


def wait_until(condition, seconds=PATIENCE):
    """Polls `condition` and returns its last value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()) and time.monotonic() < deadline:
        time.sleep(0.01)
    return value


def children(parent):
    return _select(lambda proc: f"\nPPid:\t{parent}\n" in (proc / "status").read_text())


def send(pid, number):
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, number)


def _select(wanted):
    """The ids of the processes whose folder in /proc satisfies `wanted`."""
    found = set()
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            if wanted(Path("/proc", name)):
                found.add(int(name))
    return found


def _strings(path):
    return os.fsdecode(path.read_bytes()).split("\0")[:-1]


class _Place:
    """A subclass gives the `login` environment, an `entry` command, and `owns`."""

    def prefix(self, folder, env):
        """The words that run a command here, with `env` on top of the login environment."""
        kept = {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}
        # Hydra's -envlist overlooks the last variable of the environment, so that is a spare one.
        settings = {**self.login, **kept, "PWD": folder, **env, "LAST": ""}
        assignments = [f"{name}={value}" for name, value in settings.items()]
        return [*self.entry, "env", "-i", "--default-signal", f"--chdir={folder}", *assignments]

    def processes(self):
        """The command line of each live process that a test started, by process id."""
        found = {}
        for pid in _select(self.owns):
            with contextlib.suppress(OSError):
                if words := _strings(Path(f"/proc/{pid}/cmdline")):  # A zombie has none.
                    found[pid] = " ".join(words)
        return found

    def end_processes(self):
        def all_gone():
            left = self.processes()
            for pid, command in left.items():
                # A step's daemon ends with its tasks. Killed, it would leave the step in the books.
                if not command.startswith("slurmstepd"):
                    send(pid, signal.SIGKILL)
            return not left

        assert wait_until(all_gone), self.processes()


class LocalHost(_Place):
    entry = ()

    def __init__(self):
        # Open MPI puts sockets in TMPDIR, and pytest's folders are too deep for their names.
        self._scratch = tempfile.TemporaryDirectory(prefix="job")
        self.login = {
            "PATH": "/usr/bin:/bin",
            "HOME": self._scratch.name,
            "TMPDIR": self._scratch.name,
            "OMPI_ALLOW_RUN_AS_ROOT": "1",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        }

    def owns(self, proc):
        # Launchers move their children to new sessions, but the environment follows them.
        return f"TMPDIR={self._scratch.name}" in _strings(proc / "environ")

    def close(self):
        self.end_processes()
        self._scratch.cleanup()


class ClusterUnavailable(Exception):
    pass


class Cluster(_Place):
    """Three hosts, with the given options of tools/cluster. Commands start on n1."""

    def __init__(self, *options):
        # The cluster lasts until `cat` sees the end of its input, so it cannot outlive pytest.
        self._keeper = subprocess.Popen(
            [REPOSITORY / "tools/cluster", *options, "sh", "-c", "echo ready; exec cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            cwd="/",
        )
        if self._keeper.stdout.readline() != "ready\n":
            message = self._keeper.communicate()[1].strip()
            # Any other failure is a fault in tools/cluster, and must not pass for a skip.
            refusals = ("unshare:", "not permitted", "ermission denied", "Unknown device type")
            refusals += ("needs root",)
            if any(refusal in message for refusal in refusals):
                raise ClusterUnavailable(message)
            raise RuntimeError(f"tools/cluster failed: {message}")

        (unshare,) = children(self._keeper.pid)
        (init,) = children(unshare)
        self._namespace = os.readlink(f"/proc/{init}/ns/pid")
        self._own_processes = set()
        (n1,) = wait_until(
            lambda: [p for p in children(init) if _strings(Path(f"/proc/{p}/cmdline")) == ["cat"]]
        )
        self._own_processes = set(self.processes())
        self.login = dict(line.split("=", 1) for line in _strings(Path(f"/proc/{n1}/environ")))
        # nsenter cannot pass on a death by SIGINT if it ignores that, as a background job does.
        self.entry = ["env", "--default-signal", "nsenter", f"--target={n1}"]
        self.entry += ["--pid", "--mount", "--net", "--uts", "--ipc"]
        if os.geteuid() != 0:
            self.entry += ["--user", "--preserve-credentials"]

    def owns(self, proc):
        inside = os.readlink(proc / "ns/pid") == self._namespace
        return inside and int(proc.name) not in self._own_processes

    def on(self, host, *command):
        subprocess.run([*self.prefix("/", {}), "on-host", host, *command], check=True)

    def output(self, line):
        """What a shell line prints on n1."""
        return subprocess.check_output([*self.prefix("/", {}), "sh", "-ec", line], text=True)

    def processes_on(self, host):
        """The ids of the processes that a test started there."""
        namespace = self.output(f"on-host {host} readlink /proc/self/ns/uts").strip()
        return _select(lambda proc: self.owns(proc) and os.readlink(proc / "ns/uts") == namespace)

    def set_host(self, host, logins):
        """Makes a host "hang" or "refuse" at each new login."""
        self.on("n1", "set-host", host, logins)

    def reset(self):
        self.end_processes()
        script = f"""for host in n1 n2 n3; do
            set-host $host answer
            on-host $host sh -ec 'rm -rf {PRIVATE}/* && mkdir "$TMPDIR"'
        done"""
        self.on("n1", "sh", "-ec", script)

    def close(self):
        self._keeper.communicate(timeout=PATIENCE)
