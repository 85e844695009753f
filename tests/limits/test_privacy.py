"""Other users cannot reach a job's news, and nothing is left behind, however jobdoctor ends."""

import os
import sys

import pytest

from support.desk import compile_library, require, run, write_archive
from support.mpi_run import SETTINGS
from support.product import REPOSITORY, jobdoctor

NOBODY = 65534


@pytest.mark.skipif(os.geteuid(), reason="only root can act as another user")
@pytest.mark.parametrize("user", [NOBODY, 0])
def test_only_the_owner_is_heard(unshare, user):
    caller = [sys.executable, REPOSITORY / "tests/limits/caller.py", user]
    done = jobdoctor("run", "--format=json", *caller, prefix=unshare)
    answers = done.stdout.splitlines()
    assert len(answers) >= 2 and all(answer.endswith(" b''") for answer in answers), done
    assert ("news from the caller" in done.stderr) == (user != NOBODY)


# Lists the places for temporary files while the MPI job runs, and after all of it was killed.
KILLING = """
mount -t tmpfs none /dev/shm; ip link set lo up; mkdir temporary; mkfifo ready
export HOME=$PWD/temporary TMPDIR=$PWD/temporary
list() { find temporary /dev/shm -mindepth 1 | grep -v -e ompi -e vader -e pmix; }
unshare --pid --fork --kill-child --mount-proc "$@" >ready &
read -r word <ready; echo "$word"
list; kill -KILL $!; wait; list; exit 0
"""
WAITING = """
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
int main(void)
{
    char line[999];
    int shared = 0;
    MPI_Init(NULL, NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    for (FILE *maps = fopen("/proc/self/maps", "r"); fgets(line, sizeof line, maps);)
        shared |= strstr(line, "/memfd:jobdoctor") != NULL;
    puts(shared ? "nameless" : "unwatched");
    fflush(stdout);
    pause();
}
"""


def test_a_killed_run_leaves_nothing(unshare, tmp_path):
    require("mpicc.openmpi", "ip")
    run("mpicc.openmpi", "-o", tmp_path / "app", "-xc", "-", input=WAITING)
    env = {**SETTINGS, "PATH": "/usr/sbin:/usr/bin:/bin"}
    launch = ["mpirun.openmpi", "--allow-run-as-root", "-n", 2, "./app"]
    prefix = [*unshare, "sh", "-c", KILLING, "sh"]
    done = jobdoctor("run", *launch, prefix=prefix, cwd=tmp_path, env=env)
    assert done.stdout.split() == ["nameless"], done.stderr


def test_unpacked_members_leave_nothing(tmp_path):
    library = compile_library(tmp_path / "liba.so", "char JNI_OnLoad[200000] = {1};")
    (tmp_path / "temporary").mkdir()
    jar = write_archive(tmp_path / "a.jar", {"liba.so": library})
    assert jobdoctor("libs", jar, env={"TMPDIR": tmp_path / "temporary"}).returncode == 0
    assert not os.listdir(tmp_path / "temporary")


def test_a_saved_report_follows_the_umask(tmp_path):
    jobdoctor("libs", "-o", tmp_path / "report", "/bin/true", umask=0o077)
    assert [path.stat().st_mode & 0o777 for path in tmp_path.iterdir()] == [0o600]
