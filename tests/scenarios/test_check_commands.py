"""Plain commands and #! scripts, with no launcher or on one host."""

import shlex

import pytest

from support.mpi import CANNOT_LOAD, HYDRA, OPENMPI
from support.product import SANITIZED, words

LAUNCHES = pytest.mark.parametrize(
    "launch, confidence",
    [("", "verified"), (f"{OPENMPI} -n 1", "confirmed"), (f"{HYDRA} -n 1", "confirmed")],
    ids=["plain", "openmpi", "hydra"],
)


@pytest.fixture
def job(local_job):
    return local_job


@LAUNCHES
def test_library_beside_the_program(job, launch, confidence):
    job.move_to(job.folder / """Ann's "best" job""")
    arguments = ["two words", "it's", '"$HOME"', "--help"]
    line = f"{launch} ./app {shlex.join(arguments)}"
    job.is_healthy(line)

    del job.env["LD_LIBRARY_PATH"]
    job.fails(line, CANNOT_LOAD)
    (rank,) = job.is_repaired(job.has_error(line, "library-not-found"), confidence)
    assert rank.arguments == arguments


def test_empty_and_colon_arguments_of_a_plain_command(job):
    del job.env["LD_LIBRARY_PATH"]
    finding = job.has_error("./app '' : ./other", "library-not-found")
    assert job.is_repaired(finding, "verified")[0].arguments == ["", ":", "./other"]


def test_the_fix_keeps_the_rest_of_the_library_path(job):
    job.env["LD_LIBRARY_PATH"] = job.folder / "other libraries"
    finding = job.has_error("./app", "library-not-found")
    job.is_repaired(finding, "verified")
    job.write("app", '#!/bin/sh\necho "path=$LD_LIBRARY_PATH"\n', 0o755)
    job.fails(finding["fixes"][0]["command"], "path=.*other libraries")


@LAUNCHES
@pytest.mark.parametrize("program", ["./absent", "absent"])
def test_program_not_found(job, launch, confidence, program):
    job.fails(f"{launch} {program}", "not found|unable to (find|launch)|execvp error")
    assert program in job.has_error(f"{launch} {program}", "program-not-found")["summary"]


def test_a_shell_does_not_search_the_working_directory(job):
    job.fails("app", "not found")
    job.has_error("app", "program-not-found")
    job.env["PATH"] = f"{job.folder}:/usr/bin"
    job.is_healthy("app")


@LAUNCHES
def test_program_not_executable(job, launch, confidence):
    program = (job.folder / "app").rename(job.folder / "my app")
    program.chmod(0o644)
    line = f"{launch} './my app'"
    job.fails(line, "Permission denied|unable to launch")

    finding = job.has_error(line, "program-not-executable")
    assert program.stat().st_mode & 0o111 == 0, "jobdoctor never applies a fix itself"
    assert finding["fixes"][0]["command"].startswith("chmod +x ")
    job.works(finding["fixes"][0]["command"])


@pytest.mark.parametrize(
    "first_line",
    ["#!/bin/sh", "#! /bin/sh -e", "#!/usr/bin/env sh", "#!/usr/bin/env -S sh -e", "# no #! line"],
)
def test_healthy_script(job, first_line):
    job.write("job.sh", f"{first_line}\nexec ./app\n", 0o755)
    job.works("./job.sh")
    report = job.check("./job.sh")
    assert (report.status, report.findings) == (0, []), str(report)
    assert report.not_checked, "what the script goes on to start is unknown, and that must be said"


@LAUNCHES
@pytest.mark.parametrize(
    "text, named",
    [
        ("#!/opt/absent/python3\n", "/opt/absent/python3"),
        ("#!/usr/bin/env absent-python\n", "absent-python"),
        ("#!/bin/sh\r\nexec ./app\r\n", "/bin/sh"),
        ("#!/usr/bin/env sh\r\nexec ./app\r\n", "sh"),
    ],
    ids=["absolute", "env", "crlf", "env-crlf"],
)
def test_script_interpreter_not_found(job, launch, confidence, text, named):
    job.write("job.sh", text, 0o755)
    # Open MPI 5 reports a failed exec as a broken pipe.
    job.fails(f"{launch} ./job.sh", "not found|No such file|bad interpreter|Broken pipe")
    told = words(job.has_error(f"{launch} ./job.sh", "interpreter-not-found"))
    assert named in told and "\r" not in told
    assert ("\r" in text) == any(hint in told for hint in ("CRLF", "carriage return", "Windows"))


@pytest.mark.parametrize("first_line", ["#!{folder}/app", "#!/usr/bin/env app"])
def test_script_interpreter_cannot_load(job, first_line):
    job.write("job.sh", first_line.format(folder=job.folder) + "\n", 0o755)
    job.env = {"PATH": f"{job.folder}:/usr/bin"}
    job.fails("./job.sh", CANNOT_LOAD)
    job.is_repaired(job.has_error("./job.sh", "library-not-found"), "verified")


def test_script_that_is_its_own_interpreter(job):
    job.write("job.sh", f"#!{job.folder}/job.sh\n", 0o755)
    job.fails("./job.sh", "Too many levels")
    assert job.check("./job.sh").status == 1


@pytest.mark.skipif(SANITIZED, reason="LD_PRELOAD acts on a dynamic jobdoctor too")
@LAUNCHES
def test_preload(job, launch, confidence):
    job.env = {"LD_PRELOAD": job.lib / "libsolver.so.1"}
    job.is_healthy(f"{launch} ./app")

    job.env = {"LD_PRELOAD": job.folder / "libabsent.so", "LD_LIBRARY_PATH": job.lib}
    job.fails(f"{launch} ./app", "cannot be preloaded")
    job.works(f"{launch} ./app")
    report = job.check(f"{launch} ./app")
    assert (report.status, report.verdict, report.codes) == (0, "warning", ["preload-ignored"])


@pytest.mark.parametrize(
    "line, message",
    [
        (f"{OPENMPI} -H localhost:1 -n 2 ./app", "not enough slots"),
        (f"{OPENMPI} --hostfile absent-hosts -n 1 ./app", "absent-hosts"),
        (f"{HYDRA} -f absent-hosts -n 1 ./app", "absent-hosts"),
    ],
)
def test_the_launcher_refuses(job, line, message):
    job.fails(line, message)
    assert message in words(job.has_error(line, "launch-failed"))


def test_open_mpi_refuses_a_host_file_with_crlf(job):
    line = f"{OPENMPI} --hostfile hosts -n 1 ./app"
    job.write("hosts", "# this one\n\nlocalhost\n")
    job.is_healthy(line)
    job.write("hosts", "# this one\r\n\r\nlocalhost\r\n")
    job.fails(line, "parse error in the hostfile")
    assert "Windows line ends" in words(job.has_error(line, "launch-failed"))


def test_enough_slots(job):
    job.is_healthy(f"{OPENMPI} -H localhost:2 --bind-to none -n 2 ./app", 2)


def test_launcher_not_found(job):
    job.fails("/opt/absent/bin/mpirun -n 1 ./app", "not found")
    finding = job.has_error("/opt/absent/bin/mpirun -n 1 ./app", "program-not-found")
    assert "mpirun" in finding["summary"]


@pytest.mark.parametrize("launcher", [OPENMPI, HYDRA])
def test_a_launcher_is_known_by_what_it_is_not_by_its_name(job, launcher):
    (job.folder / "mpirun").symlink_to(f"/usr/bin/{launcher}")
    # Hydra looks for its proxy beside the name that it was called by.
    (job.folder / "hydra_pmi_proxy").symlink_to("/usr/bin/hydra_pmi_proxy")
    setting = "-x TOKEN=1" if launcher == OPENMPI else "-genv TOKEN 1"
    job.is_healthy(f"./mpirun -n 1 {setting} ./app")
