"""Values that do not bear on the diagnosis stay out of reports."""

import pytest

from support.mpi import ALL_HOSTS, HYDRA, OPENMPI
from support.terminal import Terminal

SECRET = "hunter2-do-not-tell"
LINES = [
    f"{OPENMPI} -x TOKEN={SECRET} -H n1,n2,n3 ./app",
    f"{OPENMPI} --mca mca_base_env_list 'HOME;TOKEN={SECRET}' -H n1,n2,n3 ./app",
    f"{OPENMPI} -H n1,n2,n3 env TOKEN={SECRET} ./app",
    f"env TOKEN={SECRET} {OPENMPI} -x TOKEN -H n1,n2,n3 ./app",
    f"{HYDRA} -genvnone -genv TOKEN {SECRET} -hosts n1,n2,n3 ./app",
    f"{HYDRA} -genvnone -hosts n1,n2,n3 -env TOKEN={SECRET} ./app",
]


@pytest.mark.parametrize("line", LINES)
def test_the_fix_refers_to_the_variable(cluster_job, line):
    job = cluster_job
    report = job.check(line)
    assert SECRET not in report.stdout + report.stderr
    finding = report.only("library-not-found")
    assert "$TOKEN" in finding["fixes"][0]["command"]

    job.env["TOKEN"] = "another 'secret'"
    ranks = job.is_repaired(finding, "confirmed", ALL_HOSTS)
    assert [rank.token for rank in ranks] == ["another 'secret'"] * 3


@pytest.fixture
def broken(local_job):
    del local_job.env["LD_LIBRARY_PATH"]
    return local_job


@pytest.mark.parametrize("report_format", ["text", "json"])
def test_piped_and_saved_reports(broken, report_format):
    line = f"--format {report_format} env TOKEN={SECRET} ./app"
    piped = broken.jobdoctor(line)
    with Terminal() as terminal:
        broken.jobdoctor(f"-o report {line}", stdout=terminal.fd, stderr=terminal.fd)
    for text in (piped.stdout + piped.stderr, (broken.folder / "report").read_text()):
        assert "$TOKEN" in text and SECRET not in text


def test_only_text_on_a_terminal_keeps_the_value(broken):
    for report_format, shown in (("text", True), ("json", False)):
        with Terminal() as terminal:
            line = f"--format {report_format} env TOKEN={SECRET} ./app"
            broken.jobdoctor(line, stdout=terminal.fd)
        assert "library-not-found" in terminal.text
        assert (SECRET in terminal.text) == shown


@pytest.mark.parametrize("launch", ["", f"{OPENMPI} -x TOKEN -n 1", f"{HYDRA} -verbose -n 1"])
def test_the_environment_stays_out(broken, launch):
    broken.env |= {"TOKEN": SECRET, "UNRELATED_SETTING": SECRET}
    report = broken.check(f"{launch} ./app")
    assert report.codes == ["library-not-found"]
    assert SECRET not in repr(report) and "UNRELATED_SETTING" not in repr(report)


@pytest.mark.parametrize(
    "line",
    [
        # Hydra's verbose output lists every value, and `time` can print its whole command.
        f"{OPENMPI} -n 1 /usr/bin/time -v env TOKEN={SECRET} taskset -c 9999 ./app",
        f"{HYDRA} -verbose -genv TOKEN {SECRET} -n 1 taskset -c 9999 ./app",
    ],
)
def test_quoted_launcher_output_is_cleaned_too(local_job, line):
    local_job.fails(line, SECRET)
    report = local_job.check(line)
    assert report.status == 1 and SECRET not in repr(report)
