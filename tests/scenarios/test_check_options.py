"""No launcher option makes jobdoctor start the application.

If jobdoctor is wrong about how many values an option takes, it replaces the wrong word. So each
option is followed by the application, whose arguments are the application again. These tests run
in the cluster, where no option can reach another machine.
"""

import re
import subprocess

import pytest

from support.cluster import wait_until
from support.mpi import HYDRA, OPENMPI

# Values that the launchers accept. Any other Open MPI option gets "1" for each <arg> in its help.
OPENMPI_VALUES = {
    "add-host": "n2",
    "add-hostfile": "hosts",
    "am": "empty",
    "app": "segments",
    "bind-to": "none",
    "cartofile": "empty",
    "cpu-list": "0",
    "cpu-set": "0",
    "debugger": "absent-debugger",
    "default-hostfile": "hosts",
    "display": "map",
    "gmca": "btl self",
    "help": "all",
    "hnp": "file:absent",
    "host": "n1",
    "hostfile": "hosts",
    "launch-agent": "orted",
    "machinefile": "hosts",
    "map-by": "slot",
    "mca": "btl self",
    "ompi-server": "file:absent",
    "output": "tag",
    "path": "/usr/bin",
    "personality": "ompi",
    "pmixmca": "gds hash",
    "ppr": "1:node",
    "prefix": "/usr",
    "preload-files": "empty",
    "prtemca": "plm ssh",
    "rank-by": "slot",
    "rankfile": "ranks",
    "report-events": "file:absent",
    "stdin": "none",
    "timeout": "60",
    "tune": "empty",
    "wd": "/",
    "wdir": "/",
    "x": "HOME",
}
# Hydra's help does not say which options take values. Those not named here take none.
HYDRA_VALUES = {
    "bind-to": "none",
    "configfile": "segments",
    "demux": "poll",
    "env": "MODE fast",
    "envlist": "HOME",
    "errfile-pattern": "errors",
    "f": "hosts",
    "genv": "MODE fast",
    "genvlist": "HOME",
    "gpus-per-proc": "0",
    "hosts": "n1",
    "iface": "eth0",
    "launcher": "fork",
    "launcher-exec": "/usr/bin/ssh",
    "localhost": "n1",
    "map-by": "core",
    "membind": "firsttouch",
    "memory-alloc-kinds": "system",
    "n": "1",
    "nameserver": "n1:1",
    "np": "1",
    "order-nodes": "ascending",
    "outfile-pattern": "output",
    "ppn": "1",
    "prepend-pattern": "%r:",
    "rankmap": "'(vector,(0,1,1))'",
    "rmk": "user",
    "topolib": "hwloc",
    "usize": "1",
    "wdir": "/",
}
# Forms that the launchers accept though their help does not show them.
UNLISTED = [
    f"{OPENMPI} --",
    f"{OPENMPI} -qv",
    f"{OPENMPI} -qx HOME",
    f"{OPENMPI} --x HOME",
    f"{OPENMPI} -bind-to none",
    f"{HYDRA} -genv MODE=fast",
    f"{HYDRA} -env MODE=fast",
    f"{HYDRA} -genv=MODE fast",
    f"{HYDRA} --genv MODE a=b",
    f"{HYDRA} -hosts=n1",
    f"{HYDRA} --np=1",
    f"{HYDRA} -host n1",
    f"{HYDRA} -hostfile hosts",
    f"{HYDRA} -machinefile hosts",
    f"{HYDRA} -bootstrap fork",
    f"{HYDRA} -outfile output",
    f"{HYDRA} -l",
]


def help_text(*command):
    try:
        return subprocess.run(command, capture_output=True, text=True).stdout
    except FileNotFoundError:
        return ""


def openmpi_help():
    """Each option's names, joined by "|", and the slots for its values."""
    text = help_text(OPENMPI, "--allow-run-as-root", "--help", "all")
    if "OpenRTE" in text:
        return re.findall(r"^ {0,3}(-[-\w|]+)((?: <arg\d>)*)", text, re.MULTILINE)
    # Open MPI 5 leaves this to prterun, whose help is a table with wrapped cells.
    rows = re.split(r"(?m)^[+|][-=].*$", help_text("prterun", "--help"))
    cells = [" ".join(re.findall(r"(?m)^\|(.{22})\|", row)) for row in rows]
    cells = [re.sub(r"(?<=\w-) +", "", cell) for cell in cells]
    return [
        ("|".join(names), cell.rpartition('| "')[2])
        for cell in cells
        if (names := re.findall(r'"(-[-\w]+)', cell))
    ]


def openmpi_options():
    for names, slots in openmpi_help():
        # One dash or two make no difference to Open MPI.
        spellings = {name.lstrip("-"): name for name in names.split("|")}
        values = OPENMPI_VALUES.get(list(spellings)[-1], " 1" * slots.count("<"))
        yield from (f"{OPENMPI} {name} {values.strip()}" for name in spellings.values())


def hydra_options():
    for names in re.findall(r"^ {4}(-[-\w/]+)", help_text(HYDRA, "--help"), re.MULTILINE):
        for name in names.split("/"):
            yield f"{HYDRA} {name} {HYDRA_VALUES.get(name[1:], '')}"


LISTED = {OPENMPI: list(openmpi_options()), HYDRA: list(hydra_options())}


@pytest.fixture
def job(cluster_job):
    job = cluster_job
    job.write("empty", "")
    job.write("hosts", "n1\n")
    job.write("ranks", "rank 0=n1 slot=0\n")
    job.write("segments", f"-n 1 {job.folder}/app\n")
    return job


@pytest.mark.parametrize("launcher", LISTED)
def test_the_help_was_understood(launcher):
    assert len(LISTED[launcher]) > 30


@pytest.mark.parametrize("launch", [*LISTED[OPENMPI], *LISTED[HYDRA], *UNLISTED], ids=str.strip)
def test_option_never_starts_the_application(job, launch):
    line = launch + f" {job.folder}/app" * 4
    report = job.check(line, "--timeout", "10")
    assert "program-not-found" not in report.codes, "a value was taken for the application"

    # Refusing is safe. An error is right only if the real job does not work either.
    # With no server to reach, Open MPI crashes in some runs and works in others.
    if report.status == 1 and "--ompi-server" not in launch:
        with job.running(line) as (process, _):
            wait_until(lambda: process.poll() is not None, seconds=2)
            assert process.poll() != 0 or not job.ranks(), str(report)


@pytest.mark.parametrize(
    "launch",
    [
        f"{OPENMPI} --tag-output --timestamp-output",
        f"{OPENMPI} --merge-stderr-to-stdout",
        f"{OPENMPI} --xml",
        f"{OPENMPI} --display-map --report-bindings",
        f"{HYDRA} -prepend-rank",
        f"{HYDRA} -prepend-pattern '%h:%r> '",
        f"{HYDRA} -verbose",
    ],
)
def test_decorated_output_is_still_understood(job, launch):
    hosts = "-H n1,n2,n3" if launch.startswith(OPENMPI) else "-genvnone -hosts n1,n2,n3"
    assert job.has_error(f"{launch} {hosts} ./app", "library-not-found")["hosts"] == ["n2", "n3"]


@pytest.mark.parametrize("launcher", LISTED)
def test_an_unknown_option_is_refused(job, launcher):
    report = job.check(f"{launcher} --odd 3 ./app")
    assert report.status == 2 and "--odd" in report.stderr and "--app" in report.stderr


@pytest.mark.parametrize("launcher", LISTED)
def test_a_marked_application_gets_past_an_unknown_option(job, launcher):
    # A site's launcher, with an option of its own.
    job.write(
        "site/mpirun", f'#!/bin/sh\n[ "$1" = --odd ] && shift 2\nexec {launcher} "$@"\n', 0o755
    )
    line = "site/mpirun --odd 3 -n 1 ./app"
    assert job.check(line).status == 2
    job.is_healthy(line, 1, "--app", "./app")

    del job.env["LD_LIBRARY_PATH"]
    job.has_error(line, "library-not-found", "--app", "./app")


def test_a_mark_must_name_a_word_of_the_command(job):
    report = job.check(f"{OPENMPI} -n 1 ./app", "--app", "./other")
    assert report.status == 2 and "./other" in report.stderr


@pytest.mark.parametrize("launcher", LISTED)
def test_a_mark_covers_every_segment(job, launcher):
    (job.folder / "other").symlink_to("app")
    for second in ("./app", "./other"):
        report = job.check(f"{launcher} -n 1 ./app : -n 1 {second}", "--app", "./app")
        assert "program-not-found" not in report.codes


@pytest.mark.parametrize(
    "line", [OPENMPI, f"{HYDRA} -n 2", f"{OPENMPI} -n", "env MODE=fast nice -n"]
)
def test_a_command_without_an_application_is_wrong_usage(job, line):
    assert job.check(line).status == 2


def test_srun_is_refused(job):
    job.write("srun", '#!/bin/sh\nshift 2\nexec "$@"\n', 0o755)
    job.env["PATH"] = f"{job.folder}:/usr/bin"
    report = job.check("srun -n 1 ./app")
    assert report.status == 2 and "srun" in report.stderr
