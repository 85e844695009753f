"""Many ranks: their files are read once, and their answers make one screen."""

import subprocess
import sys

from support.mpi import HYDRA
from support.product import REPOSITORY

sys.path.append(str(REPOSITORY / "bench"))
from replay import Simulation, decode  # noqa: E402

# The other ranks start only when the first has answered, as under a slow launcher.
LATE = """#!/bin/sh
[ "$PMI_RANK" = 0 ] || until [ -s answer0 ]; do sleep 0.01; done
[ "$PMI_RANK" -lt 2 ] || export LD_LIBRARY_PATH="$LD_LIBRARY_PATH:/other"
"$@" 2>"answer$PMI_RANK"
cat "answer$PMI_RANK" >&2
"""


def test_files_are_read_once_for_each_host_and_environment(local_job):
    local_job.write("late", LATE, 0o755)
    assert local_job.check(f"{HYDRA} -n 4 ./late ./app", "--app", "./app").verdict == "ok"
    reads = ["loading" in decode((local_job.folder / f"answer{n}").read_text()) for n in range(4)]
    assert (reads[:2], sorted(reads[2:])) == ([True, False], [False, True])


def test_hundreds_of_hosts_make_one_screen(tmp_path):
    reports = {}
    for name, command in Simulation(tmp_path).cluster(300).items():
        done = subprocess.run(
            command.argv, env=command.env, cwd=command.cwd, capture_output=True, text=True
        )
        assert done.returncode in command.statuses, done.stdout + done.stderr
        reports[name] = done.stdout
    assert "loads on node[0000-0299]" in reports["healthy"]
    assert "(257 hosts)" in reports["broken"] and "confirmed on 300 hosts" in reports["broken"]
    assert len(reports["broken"]) < 24 * 80
