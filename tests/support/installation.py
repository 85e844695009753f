"""What every installed jobdoctor must be able to do, however it got there."""

import json
import re
import subprocess
from types import SimpleNamespace

from support.cluster import PATIENCE
from support.mpi_run import SETTINGS
from support.product import Report

# An int arrives as a float, which only a checker that was really loaded can see.
MISTAKE = r"""
#include <mpi.h>
int main(int argc, char **argv)
{
    int rank, sent = 1;
    float received;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        MPI_Send(&sent, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    else if (argc > 1)
        MPI_Recv(&received, 1, MPI_FLOAT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else
        MPI_Recv(&sent, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
"""
CROWDED = ["env", *(f"{name}={value}" for name, value in SETTINGS.items())]


def output_of(*words, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
    done = subprocess.run(list(map(str, words)), **options)
    assert done.returncode == 0, f"{words}\n{done.stdout}{done.stderr}"
    return done.stdout


def build_mistake(output, compiler, *flags):
    """A program for two ranks, which is wrong only if it is given an argument."""
    output.with_suffix(".c").write_text(MISTAKE)
    output_of(compiler, "-g", "-o", output, output.with_suffix(".c"), *flags)
    return output


def report_of(prefix, jobdoctor, verb, folder, *arguments):
    """Runs that jobdoctor behind the words `prefix`, and saves its report in `folder`."""
    saved, errors = folder / "report.json", folder / "errors"
    saved.unlink(missing_ok=True)
    words = [*prefix, jobdoctor, verb, "--format=json", "-o", saved, *arguments]
    # Its input stays open: Hydra can die of SIGPIPE when it passes on the end of input.
    with open(errors, "w") as stream, subprocess.Popen(
        list(map(str, words)), stdin=subprocess.PIPE, stderr=stream
    ) as process:
        try:
            status = process.wait(PATIENCE)
        finally:
            process.kill()
    assert saved.exists(), errors.read_text()
    done = SimpleNamespace(returncode=status, stdout=saved.read_text(), stderr=errors.read_text())
    return Report(done)


def assert_all_helpers_served(report):
    """`report` is that of `run` on the mistake."""
    assert report.errors == ["mpi-type-mismatch"], str(report)
    assert "ld.so" not in report.stderr, str(report)
    gaps = json.dumps(report.not_checked)
    assert not re.search("not installed|does not start|loader", gaps), gaps


def usage_of(jobdoctor):
    """The long options of each verb by --help, with those of all verbs under None."""
    options = {}
    usage, common = re.search(
        r"Usage:\n(.*)\nOptions:\n(.*?)\n\n", output_of(jobdoctor, "--help"), re.DOTALL
    ).groups()
    for verb, text in re.findall(r"(?m)^  jobdoctor \[?(\w+).*\n((?:    .*\n)*)", usage):
        options.setdefault(verb, set()).update(re.findall(r"--[a-z][a-z-]*", text))
    return {**options, None: set(re.findall(r"--[a-z][a-z-]*", common))}


def formats_of(jobdoctor):
    refusal = subprocess.run([jobdoctor, "--format=?", "show"], capture_output=True, text=True)
    return set(re.split(", | or ", re.search("takes (.*), not", refusal.stderr)[1]))
