"""`check` under a real Slurm."""

import json
import re
import shlex
import subprocess

import pytest

from support.cluster import PATIENCE, PRIVATE, wait_until
from support.mpi import ALL_HOSTS, CANNOT_LOAD, HYDRA, OPENMPI
from support.product import JOBDOCTOR, REPOSITORY, Report, words
from support.witness import copy_to

SRUN = "srun -N3 -n3"
CHECK = f"{JOBDOCTOR} check --format json"


def jobs_so_far(job):
    return int(job.place.output("sdiag | sed -n 's/^Jobs submitted: *//p'"))


def run_in(job, line):
    return subprocess.run(
        [*job.prefix(), "sh", "-c", line], capture_output=True, text=True, timeout=PATIENCE
    )


def test_healthy_step(slurm_job):
    assert slurm_job.is_healthy(f"{SRUN} ./app", ALL_HOSTS).json["hosts"] == ALL_HOSTS


@pytest.mark.parametrize("option", ["--export=NONE", "--export TOKEN=hunter2-secret"])
def test_export_drops_the_library_path(slurm_job, option):
    line = f"{SRUN} {option} ./app"
    slurm_job.fails(line, CANNOT_LOAD)
    finding = slurm_job.has_error(line, "library-not-found")
    assert finding["hosts"] == ALL_HOSTS
    assert f"your shell on n1 finds it in {slurm_job.lib}, through" in words(finding)
    assert "hunter2" not in json.dumps(finding)
    slurm_job.env["TOKEN"] = "hunter2-secret"
    ranks = slurm_job.is_repaired(finding, "confirmed", ALL_HOSTS)
    assert ranks[0].token == ("hunter2-secret" if "TOKEN" in option else "")


@pytest.mark.parametrize("way", ["SRUN_EXPORT_ENV", "SLURM_EXPORT_ENV"])
def test_a_variable_that_limits_the_export(slurm_job, way):
    slurm_job.env |= {"SLURM_EXPORT_ENV": "ALL", way: "none"}
    line = f"{SRUN} ./app"
    slurm_job.fails(line, CANNOT_LOAD)
    finding = slurm_job.has_error(line, "library-not-found")
    assert "--export=LD_LIBRARY_PATH " in finding["fixes"][0]["command"]
    slurm_job.is_repaired(finding, "confirmed", ALL_HOSTS)


def test_abbreviated_options(slurm_job):
    slurm_job.is_healthy(
        "srun --nodes 3 --ntasks-per-n 1 --kill-on --cpus-per-t=1 ./app", ALL_HOSTS
    )


def test_export_drops_the_path(slurm_job):
    (slurm_job.folder / "app").rename(slurm_job.lib / "solve")
    slurm_job.env["PATH"] = f"{slurm_job.lib}:{slurm_job.place.login['PATH']}"
    line = f"{SRUN} --export=LD_LIBRARY_PATH solve"
    slurm_job.fails(line, "execve.*No such file")
    slurm_job.is_repaired(slurm_job.has_error(line, "program-not-found"), "confirmed", ALL_HOSTS)


def test_program_missing_on_one_host(slurm_job):
    line = f"{SRUN} {copy_to(slurm_job, ['n1', 'n3'], slurm_job.folder / 'app')}"
    slurm_job.fails(line, "execve.*No such file")
    assert slurm_job.has_error(line, "program-not-found")["hosts"] == ["n2"]


def test_working_directory_missing_on_one_host(slurm_job):
    for host in ("n1", "n2"):
        slurm_job.place.on(host, "cp", "-r", slurm_job.folder, PRIVATE / "work")
    line = f"{SRUN} -D {PRIVATE}/work ./app"
    slurm_job.fails(line, "execve.*No such file")
    assert slurm_job.has_error(line, "workdir-missing")["hosts"] == ["n3"]


def test_step_that_does_not_fit_the_allocation(slurm_job):
    slurm_job.fails("srun -n 30 ./app", "More processors requested")
    finding = slurm_job.has_error("srun -n 30 ./app", "launch-failed")
    assert finding["evidence"][0].startswith("srun: error: Unable to create step")


def test_the_jobs_own_output_is_left_alone(slurm_job):
    earlier = slurm_job.write("out", "results")
    slurm_job.env |= {"SLURM_STDERRMODE": "out", "SRUN_ERROR": "out", "SLURM_LABELIO": "1"}
    report = slurm_job.check(f"{SRUN} -lo out --error=out -K1 --epilog ./app ./app")
    assert (report.verdict, earlier.read_text()) == ("ok", "results"), str(report)


def test_in_a_batch_script(site_job):
    def submit(line):
        site_job.write("job.sh", f"#!/bin/sh\nexport LD_LIBRARY_PATH={site_job.lib}\n{line}\n")
        site_job.programs.log.unlink(missing_ok=True)
        assert run_in(site_job, "sbatch -N3 --export=NONE -o log job.sh").returncode == 0
        assert wait_until(lambda: not site_job.place.output("squeue --noheader"))
        return (site_job.folder / "log").read_text()

    # The batch job's --export holds for its steps too.
    assert CANNOT_LOAD in submit(f"srun ./app\n{CHECK} -o report.json -- srun ./app")
    assert not site_job.ranks()
    (finding,) = json.loads((site_job.folder / "report.json").read_text())["findings"]
    assert (finding["code"], finding["hosts"]) == ("library-not-found", ALL_HOSTS)
    submit(finding["fixes"][0]["command"])
    assert [rank.host for rank in site_job.ranks()] == ALL_HOSTS


@pytest.mark.parametrize("launcher", ["srun", OPENMPI, HYDRA])
def test_in_salloc_every_launcher_finds_the_hosts_and_forwards(site_job, launcher):
    site_job.works(f"salloc -N3 {launcher} ./app", ALL_HOSTS)
    site_job.place.output("scancel --user=root")
    with site_job.untouched():
        report = Report(run_in(site_job, f"salloc -N3 {CHECK} -- {launcher} ./app"))
    assert (report.verdict, report.json["hosts"]) == ("ok", ALL_HOSTS), str(report)


def test_no_allocation_is_spent_unasked(site_job):
    before = jobs_so_far(site_job)
    report = site_job.check(f"{SRUN} ./app")
    assert (report.status, report.verdict) == (3, "incomplete")
    assert "--allocate" in report.not_checked[0]["why"]
    del site_job.env["LD_LIBRARY_PATH"]
    site_job.has_error(f"{SRUN} ./app", "library-not-found")
    for line in ("sbatch job.sh", f"salloc -N3 {SRUN} ./app"):
        refusal = site_job.check(line)
        assert refusal.status == 2 and "put jobdoctor inside it" in refusal.stderr
    assert jobs_so_far(site_job) == before


def test_time_in_the_queue_does_not_count(slurm_job):
    timeout, blocker = 4, slurm_job.env.pop("SLURM_JOB_ID")
    command = shlex.split(f"{CHECK} --allocate --timeout {timeout} -- {SRUN} -Q ./app")
    with slurm_job.untouched():
        process = subprocess.Popen([*slurm_job.prefix(), *command], stdout=subprocess.PIPE)
        assert wait_until(lambda: slurm_job.place.output("squeue --noheader --states=pending"))
        assert not wait_until(lambda: process.poll() is not None, seconds=timeout)
        slurm_job.place.output(f"scancel {blocker}")
        report = json.loads(process.communicate(timeout=PATIENCE)[0])
    assert (report["verdict"], report["hosts"]) == ("ok", ALL_HOSTS)


def test_option_table_against_srun(site):
    """If a flag were thought to take a value, the application would pass for it, and be started."""
    source = re.sub(r'"\s+"', "", (REPOSITORY / "src/launch/slurm.c").read_text())
    table = {
        f"{'--' if name[1:] else '-'}{name}": values == "1"
        for names, values, role in re.findall(r'{"([^"]+)",\s+(\w+),\s+(\w+)', source)
        for name in names.split()
        if role not in ("ROLE_REFUSED", "ROLE_NO_JOB")
    }
    named = {f"--{name}" for names in re.findall(r'{"([^"]+)"', source) for name in names.split()}
    assert set(re.findall(r"--[a-z][a-z-]+", site.output("srun --help"))) <= named

    # getopt stops srun at an option that lacks its value, and nothing is named to be run.
    script = 'for o in %s; do echo "$o $(LC_ALL=C srun $o 2>&1 | tr -d "\\n")"; done'
    answers = site.output(script % " ".join(table)).splitlines()
    known = [line for line in answers if not re.search("unrecognized|invalid option", line)]
    assert len(known) > 100
    for line in known:
        assert table[line.split()[0]] == ("requires an argument" in line), line


@pytest.mark.parametrize(
    "options, complaint",
    [
        ("--frobnicate", "--frobnicate is unknown"),
        ("--ntasks-per 2", "--ntasks-per is unknown"),
        ("--multi-prog", "cannot check a job that uses --multi-prog"),
        ("-n1 ./app : -n1", "heterogeneous"),
    ],
)
def test_what_cannot_be_followed_is_refused(site_job, options, complaint):
    report = site_job.check(f"srun {options} ./app", "--allocate")
    assert report.status == 2 and complaint in report.stderr, str(report)
