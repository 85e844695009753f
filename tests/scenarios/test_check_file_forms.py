"""Host files and app files as people save them. The real launcher decides which it can read."""

import pytest

from support.desk import require
from support.mpi import HYDRA, OPENMPI

HOSTS = "localhost slots=1\n"
APPS = "-n 1 ./app\n"
LINES = {
    "open mpi hosts": (f"{OPENMPI} --hostfile 'my file' -n 1 ./app", HOSTS),
    "open mpi apps": (f"{OPENMPI} --app 'my file'", APPS),
    "hydra hosts": (f"{HYDRA} -f 'my file' -n 1 ./app", "localhost:1\n"),
    "hydra apps": (f"{HYDRA} -configfile 'my file'", APPS),
}
FORMS = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "byte order mark": lambda text: "\ufeff" + text,
    "no-break space": lambda text: text.replace(" ", "\u00a0"),
    "tab": lambda text: text.replace(" ", "\t"),
    "loose": lambda text: f"# ours\r\n\n{text.strip()} \n\n",
}


@pytest.mark.parametrize(
    "kind, form",
    [("open mpi hosts", "tab"), ("open mpi apps", "loose")]
    + [("hydra hosts", "CRLF"), ("hydra apps", "CRLF")],
)
def test_a_form_that_the_launcher_takes(local_job, kind, form):
    line, text = LINES[kind]
    local_job.write("my file", FORMS[form](text))
    local_job.is_healthy(line)


@pytest.mark.parametrize(
    "kind, form",
    [("open mpi hosts", "CRLF"), ("open mpi hosts", "no-break space")]
    + [("open mpi apps", "CRLF"), ("open mpi apps", "tab"), ("hydra apps", "byte order mark")],
)
def test_a_form_that_it_misreads(local_job, kind, form):
    line, text = LINES[kind]
    local_job.write("my file", FORMS[form](text))
    local_job.fails(line, "(?i)error|unable|could not|no executable")
    finding = local_job.has_error(line, "launch-failed")
    assert form in finding["summary"] and finding["locations"][0]["line"] == 1
    cure = finding["fixes"][0]["text"].partition(": ")[2]
    local_job.works(f"{cure} && {line}")


def test_a_host_file_that_is_silently_passed_over(cluster_job):
    line = f"{HYDRA} -f hosts -n 1 ./app"
    cluster_job.write("hosts", "# ours\rn2\r")
    cluster_job.works(line, ["n1"])
    finding = cluster_job.check(line).only("launch-failed")
    assert finding["severity"] == "warning" and "old Mac line ends" in finding["summary"]


def test_srun_and_windows_line_ends(slurm_job):
    line = "srun --nodefile hosts -N2 ./app"
    slurm_job.write("hosts", "n2\r\nn3\r\n")
    slurm_job.fails(line, "error")
    assert "CRLF" in slurm_job.has_error(line, "launch-failed")["summary"]


def test_java_s_argument_file(local_job):
    require("java")
    local_job.write("args", "\ufeff-version\n")
    local_job.fails("java @args", "Could not find or load main class")
    assert "byte order mark" in str(local_job.has_error("java @args", "launch-failed"))
