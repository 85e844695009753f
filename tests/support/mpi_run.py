"""Builds the programs in tests/mpi/programs, and runs them under `jobdoctor run`."""

import fcntl
import json
import re
import shlex
import subprocess
from types import SimpleNamespace

from support.product import REPOSITORY, Report, jobdoctor
from support.verdict import without_contention

PROGRAMS = REPOSITORY / "tests/mpi/programs"
CASE_FILES = ["messages.c", "collectives.c", "threads.c", "objects.c", "healthy.c", "pace.c"]
MPIS = ["openmpi", "mpich"]

# Ranks outnumber cores here, and a failed job should not linger.
SETTINGS = {
    "OMPI_MCA_rmaps_base_oversubscribe": 1,
    "OMPI_MCA_mpi_yield_when_idle": 1,
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_odls_base_sigkill_timeout": 0,
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader,tcp",
    "OMPI_MCA_osc": "^ucx",  # Debian turns off the only component that works over TCP.
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}


def marked_lines(file, function=None):
    """The (file, line) of each line that ends with "here", in one function or the whole file."""
    found, inside = set(), function is None
    for number, line in enumerate((PROGRAMS / file).read_text().split("\n"), start=1):
        if function and re.match(r"\w", line):
            inside = bool(re.search(rf"\b{function}[()]", line))
        if inside and re.search(r"(//|!|#) here$", line):
            found.add((file, number))
    return found


def lines_of(finding):
    return {(place["file"], place.get("line")) for place in finding["locations"]}


class Builder:
    """Each program is built once, for all of pytest's workers."""

    def __init__(self, folder):
        self._folder = folder

    def build(self, name, compiler, *arguments):
        output = self._folder / name
        with open(f"{output}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not output.exists():
                subprocess.run([compiler, "-o", output, *arguments], cwd=PROGRAMS, check=True)
        return output

    def cases(self, mpi):
        flags = ["-g", "-fopenmp", "-pthread", "-Wno-stringop-overflow"]
        return self.build(f"cases.{mpi}", f"mpicc.{mpi}", *flags, "main.c", *CASE_FILES)


class Runner:
    """Runs jobs in one folder of one place, with one MPI."""

    def __init__(self, place, builder, mpi, folder):
        self.place, self.builder, self.mpi, self.folder = place, builder, mpi, folder
        self.env = dict(SETTINGS)
        self.report_file = folder / "report.json"

    def prefix(self):
        return self.place.prefix(self.folder, self.env)

    def launch(self, ranks=2, hosts=None):
        option = "-H" if self.mpi == "openmpi" else "-hosts"
        return [f"mpirun.{self.mpi}", *([option, hosts] if hosts else []), "-n", str(ranks)]

    def cases_command(self, names, wrong, level="single", **where):
        mode = "wrong" if wrong else "right"
        return [*self.launch(**where), self.builder.cases(self.mpi), level, mode, *names]

    def run_words(self, command, flags=""):
        options = ["--format", "json", "-o", self.report_file, *shlex.split(flags)]
        return ["run", *options, "--", *command]

    def report(self, status, output="", errors=""):
        text = self.report_file.read_text()
        report = Report(SimpleNamespace(returncode=status, stdout=text, stderr=errors))
        report.output = output
        report.run = json.loads(text)["run"]
        return without_contention(report)

    def run(self, command, flags="", **options):
        """Returns the Report, with the job's standard output as `output`."""
        self.report_file.unlink(missing_ok=True)
        words = self.run_words(command, flags)
        done = jobdoctor(*words, prefix=self.prefix(), timeout=60, **options)
        assert self.report_file.exists(), done.stderr
        return self.report(done.returncode, done.stdout, done.stderr)

    def cases(self, *names, wrong=True, flags="", **how):
        return self.run(self.cases_command(names, wrong, **how), flags)
