"""Real jobs for the tests of `check`: build them, run them, and have them diagnosed.

A job is judged by the records that its ranks write, not by how it ends: MPICH hangs when a rank
cannot load, and now and then at the end of a healthy run.
"""

import contextlib
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections import namedtuple
from pathlib import Path

import pytest

from support.cluster import wait_until
from support.product import diagnose, jobdoctor

OPENMPI = "mpirun.openmpi"
HYDRA = "mpirun.mpich"
ALL_HOSTS = ["n1", "n2", "n3"]
CANNOT_LOAD = "cannot open shared object file"

# The log's existence shows that the application was started; a record, that a rank did its work.
_APPLICATION = r"""
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif
int FUNCTION(int *);

int main(int argc, char **argv)
{
    FILE *log = fopen(LOG, "a");
    int version, world = 1;
    char host[HOST_NAME_MAX + 1];
    FUNCTION(&version);
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
    MPI_Allreduce(MPI_IN_PLACE, &world, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
#endif
    gethostname(host, sizeof host);
    fprintf(log, "%s\37%s\37%d\37%s", host, getcwd(NULL, 0), world, getenv("TOKEN") ?: "");
    for (int i = 1; i < argc; i++)
        fprintf(log, "\37%s", argv[i]);
    fputs("\36", log);
    fclose(log);
#ifdef WITH_MPI
    MPI_Finalize();
#endif
}
"""

Rank = namedtuple("Rank", "host folder world token arguments")


def _real_cudart():
    for toolkit in filter(None, [os.environ.get("CUDA_HOME"), "/usr/local/cuda"]):
        for library in sorted(Path(toolkit).glob("lib64/libcudart.so.*")):
            if re.fullmatch(r"libcudart\.so\.\d+", library.name):
                return library
    return None


class Programs:
    """The test applications, each built when first asked for."""

    def __init__(self, folder):
        self._folder = folder
        self.log = folder / "log"
        self.solver = self._library("libsolver.so.1", "solver_version")
        self.plain = self._application("plain", "cc", self.solver, "solver_version")
        # The stand-in's version is one that no toolkit in the system's own folders can satisfy.
        self.cudart = _real_cudart() or self._library("libcudart.so.99", "cudaRuntimeGetVersion")

    @staticmethod
    def describe_cudart():
        return f"libcudart: {_real_cudart() or 'a stand-in, as no CUDA toolkit was found'}"

    def cuda_mpi(self, mpi):
        """An MPI program that needs libcudart, for "openmpi" or "mpich"."""
        function = "cudaRuntimeGetVersion"
        return self._application(mpi, f"mpicc.{mpi}", self.cudart, function, "-DWITH_MPI")

    def _library(self, soname, function):
        source = f"int {function}(int *version) {{ return *version = 0; }}"
        return self._compile(soname, "cc", source, "-shared", "-fPIC", f"-Wl,-soname,{soname}")

    def _application(self, name, compiler, library, function, *flags):
        defines = [f'-DLOG="{self.log}"', f"-DFUNCTION={function}"]
        return self._compile(name, compiler, _APPLICATION, *defines, *flags, library)

    def _compile(self, name, compiler, source, *flags):
        output, source_file = self._folder / name, self._folder / f"{name}.c"
        if not output.exists():
            source_file.write_text(source)
            subprocess.run([compiler, "-o", output, source_file, *flags], check=True)
        return output


class Job:
    """A folder that holds ./app and, in lib/, the libsolver.so.1 that it needs.

    `env` starts with LD_LIBRARY_PATH set to lib/. Commands are lines in shell syntax.
    """

    def __init__(self, place, programs, folder):
        self.place = place
        self.programs = programs
        self.move_to(folder)

    def move_to(self, folder):
        self.folder = folder
        self.lib = folder / "lib"
        self.lib.mkdir(parents=True)
        shutil.copy(self.programs.plain, folder / "app")
        shutil.copy(self.programs.solver, self.lib)
        self.env = {"LD_LIBRARY_PATH": self.lib}

    def use_cuda_mpi(self, mpi):
        """Makes ./app a real MPI program that needs libcudart."""
        shutil.copy(self.programs.cuda_mpi(mpi), self.folder / "app")
        self.env["LD_LIBRARY_PATH"] = self.programs.cudart.parent
        if mpi == "mpich" and self.works(f"{HYDRA} -n 2 ./app", 2)[0].world != 2:
            pytest.skip("this MPICH cannot form a job with its own launcher, as on Ubuntu 24.04")

    def write(self, name, text, mode=0o644):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        path.chmod(mode)
        return path

    def prefix(self):
        return self.place.prefix(self.folder, self.env)

    def ranks(self):
        log = self.programs.log
        records = log.read_bytes().decode().split("\36")[:-1] if log.exists() else []
        fields = sorted(record.split("\37") for record in records)
        return [Rank(*each[:2], int(each[2]), each[3], each[4:]) for each in fields]

    @contextlib.contextmanager
    def running(self, line):
        """Starts the real job, and gives its process and a function that reads its output."""
        self.programs.log.unlink(missing_ok=True)
        with tempfile.NamedTemporaryFile() as output:
            # Its input stays open: Hydra can die of SIGPIPE when it passes on the end of input.
            with subprocess.Popen(
                [*self.prefix(), "/bin/sh", "-c", line],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                start_new_session=True,
            ) as process:
                try:
                    yield process, lambda: Path(output.name).read_text(errors="replace")
                finally:
                    self.place.end_processes()

    def works(self, line, expected=1):
        """Runs the real job, which must have that many ranks, or one on each host of a list."""
        count = expected if isinstance(expected, int) else len(expected)
        with self.running(line) as (process, output):
            wait_until(lambda: process.poll() is not None or len(self.ranks()) >= count)
            wait_until(lambda: process.poll() is not None, seconds=0.5)
            ranks = self.ranks()
            found = len(ranks) if isinstance(expected, int) else [rank.host for rank in ranks]
            assert found == expected, f"{line}\n{output()}"
        return ranks

    def fails(self, line, message):
        """Runs the real job, whose output must match the regular expression `message`."""
        with self.running(line) as (process, output):
            wait_until(lambda: process.poll() is not None or re.search(message, output()))
            assert re.search(message, output()), f"{line}\n{output()}"

    @contextlib.contextmanager
    def untouched(self):
        """What runs in here must not start the application, nor leave a process behind."""
        self.programs.log.unlink(missing_ok=True)
        yield
        # A remote daemon needs a moment to notice that its launcher has gone.
        wait_until(lambda: not self.place.processes(), seconds=15)
        assert not self.programs.log.exists(), "the application was started"
        assert not self.place.processes(), "processes were left behind"

    def jobdoctor(self, line, **options):
        """Runs `jobdoctor LINE` and returns the CompletedProcess."""
        with self.untouched():
            return jobdoctor(*shlex.split(line), prefix=self.prefix(), **options)

    def check(self, line, *flags, **options):
        """Runs `jobdoctor check FLAGS... -- LINE` and returns the Report."""
        with self.untouched():
            words = [*flags, "--", *shlex.split(line)]
            return diagnose("check", *words, prefix=self.prefix(), **options)

    def is_healthy(self, line, expected=1, *flags):
        """The real job works, and jobdoctor has nothing to say."""
        self.works(line, expected)
        report = self.check(line, *flags)
        said = [code for code in report.codes if code != "cuda-driver-missing"]
        assert (report.status, report.verdict, said) == (0, "ok", []), str(report)
        return report

    def has_error(self, line, code, *flags):
        """jobdoctor finds this error and nothing else. Returns the finding."""
        report = self.check(line, *flags)
        assert (report.status, report.verdict, report.codes) == (1, "error", [code]), str(report)
        return report.only(code)

    def is_repaired(self, finding, confidence, expected=1):
        """Every command among the fixes starts the job. Returns the ranks of the best one."""
        fixes = finding.get("fixes")
        assert fixes and fixes[0].get("command"), finding
        assert fixes[0]["confidence"] == confidence, finding
        commands = [fix["command"] for fix in fixes if fix.get("command")]
        return [self.works(command, expected) for command in commands][0]
