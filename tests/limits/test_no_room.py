"""A full disk, a closed pipe and a read-only home, for every command that writes a report."""

import json
import os
import subprocess

import pytest

from support.desk import write_archive
from support.product import REPOSITORY, jobdoctor

COMMANDS = {
    "check": ["check", "/bin/true"],
    "libs": ["libs", "/bin/true"],
    "run": ["run", "/bin/true"],
    "gpu": ["gpu"],
    "explain": ["explain", "job.log"],
    "show": ["show", REPOSITORY / "tests/saved/check-1.json"],
}
each_command = pytest.mark.parametrize("name", COMMANDS)


@pytest.fixture
def inside(unshare, tmp_path):
    """Runs a script in which "$@" is jobdoctor, with disk/ a file system of one page."""
    (tmp_path / "disk").mkdir()
    (tmp_path / "job.log").write_text("./a: error while loading shared libraries: liba.so: cannot")

    def run(script, name, *options, **more):
        verb, *operands = COMMANDS.get(name, [name])
        script = f"mount -t tmpfs -o size=1 none disk || exit 99\n{script}"
        env = {"PATH": "/usr/bin:/bin", "CUDA_VISIBLE_DEVICES": ""}
        prefix = [*unshare, "sh", "-c", script, "sh"]
        return jobdoctor(verb, *options, *operands, prefix=prefix, cwd=tmp_path, env=env, **more)

    return run


@each_command
def test_saving_to_a_full_disk(inside, name):
    script = 'echo earlier >disk/report; "$@"; echo $?; ls -A disk; cat disk/report'
    done = inside(script, name, "--format=html", "-o", "disk/report")
    assert done.stdout.split() == ["2", "report", "earlier"]
    *shown, complaint = done.stderr.splitlines()
    assert shown and complaint == "jobdoctor: cannot write disk/report: No space left on device"


@each_command
@pytest.mark.parametrize("redirection", [">", ">>"])
def test_redirection_to_a_disk_that_fills_up(inside, name, redirection):
    """Ten bytes of the report would fit."""
    stream = 2 if name == "run" else 1
    script = f"""room=$(($(getconf PAGESIZE) - 10))
        {{ head -c $room /dev/zero >&{stream}; "$@"; status=$?; }} {stream}{redirection}disk/log
        echo $status; tr -d '\\0' <disk/log"""
    done = inside(script, name, "--format=json")
    assert "{" not in done.stdout and done.stdout.split()[0] == "2"
    assert name == "run" or "cannot write to standard output: No space left" in done.stderr


@pytest.mark.parametrize("name", [*COMMANDS, "help", "version"])
def test_closed_pipe(inside, name):
    reader, writer = os.pipe()
    os.close(reader)
    done = inside('exec "$@"', name, **{"stderr" if name == "run" else "stdout": writer})
    os.close(writer)
    assert done.returncode == 2
    assert name == "run" or "cannot write to standard output: Broken pipe" in done.stderr


def test_a_job_outlives_a_closed_pipe_and_its_report_is_saved(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    job = ["sh", "-c", "seq 100000 >&2; echo finished; exit 7"]
    done = jobdoctor("run", "--format=json", "-o", tmp_path / "report", *job, stderr=writer)
    os.close(writer)
    assert (done.returncode, done.stdout) == (7, "finished\n")
    assert json.loads((tmp_path / "report").read_text())["run"]["status"] == 7


READ_ONLY = 'mount -o remount,ro disk; export HOME="$PWD/disk" TMPDIR="$PWD/disk"; exec "$@"'


@each_command
def test_read_only_home_changes_nothing(inside, name):
    usual, bound = (inside(each, name, "--format=json") for each in ('exec "$@"', READ_ONLY))
    reports = [json.loads(done.stdout or done.stderr) for done in (usual, bound)]
    assert usual.returncode == bound.returncode != 2
    for key in ("verdict", "findings"):
        assert reports[0][key] == reports[1][key]


@each_command
def test_saving_to_a_read_only_home(inside, name):
    done = inside(READ_ONLY, name, "-o", "disk/report")
    assert done.returncode == 2 and "disk/report: Read-only file system" in done.stderr


def test_temporary_folder_fills_up(inside, tmp_path):
    write_archive(tmp_path / "a.jar", {"liba.so": bytes(1 << 20)})
    done = inside('TMPDIR=disk "$@" a.jar; echo $?; ls -A disk', "libs")
    assert "too small to unpack" in done.stdout and done.stdout.endswith("\n3\n")


@pytest.mark.parametrize("stream", ["/dev/stdout", "/dev/fd/1"])
def test_a_stream_that_leads_to_a_log_does_not_replace_it(tmp_path, stream):
    (tmp_path / "log").write_text("earlier\n")
    with open(tmp_path / "log", "a") as log:
        assert (
            jobdoctor("libs", "--format=json", "-o", stream, "/bin/true", stdout=log).returncode
            == 0
        )
        subprocess.run(["echo", "later"], stdout=log)
    first, *report, last = (tmp_path / "log").read_text().splitlines()
    assert (first, json.loads("".join(report))["verdict"], last) == ("earlier", "ok", "later")


def test_a_write_protected_report_is_kept(tmp_path):
    saved = tmp_path / "report"
    saved.write_text("earlier")
    saved.chmod(0o444)
    # Root may write anything, but not without its capabilities.
    prefix = [] if os.geteuid() else ["setpriv", "--bounding-set=-dac_override"]
    done = jobdoctor("libs", "-o", saved, "/bin/true", prefix=prefix)
    assert done.returncode == 2 and "Permission denied" in done.stderr
    assert saved.read_text() == "earlier"
