"""Under `run`, a job gets the signals, streams and terminal that it would get without."""

import os
import pty
import select
import shlex
import signal
import subprocess
import time

import pytest

from support.desk import compile_library, compile_program
from support.product import JOBDOCTOR

RUN = [str(JOBDOCTOR), "run", "-o", "/dev/null", "--"]
# Real-time signals are queued, so it sees each one that is sent. The second kind ends the count.
COUNTER = r"""
#include <signal.h>
#include <stdio.h>
int main()
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, 0);
    setbuf(stdout, 0);
    puts("ready");
    for (int number; !sigwait(&all, &number) && number != SIGRTMAX;)
        printf("%d\n", number);
}
"""


def output_of(words, **how):
    return subprocess.run(words, stdout=subprocess.PIPE, text=True, timeout=60, **how).stdout


@pytest.mark.parametrize("setup", ["", "trap '' PIPE XFSZ CHLD HUP"])
def test_ignored_signals_stay_so(setup):
    show = ["grep", "^Sig[IB]", "/proc/self/status"]
    plain, watched = (
        output_of(["bash", "-c", f"{setup}\nexec {shlex.join(words)}"])
        for words in (show, RUN + show)
    )
    assert "SigIgn" in plain and watched == plain


@pytest.mark.parametrize(
    "send, wrapper",
    [(os.kill, []), (os.killpg, []), (os.killpg, ["setsid"])],
    ids=["to jobdoctor", "to its group", "to a group that the job has left"],
)
def test_a_signal_arrives_once(tmp_path, send, wrapper):
    words = [*RUN, *wrapper, compile_program(tmp_path / "counter", COUNTER)]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, start_new_session=True) as job:
        assert job.stdout.readline() == "ready\n"
        send(job.pid, signal.SIGRTMIN)
        assert job.stdout.readline() == f"{signal.SIGRTMIN:d}\n"
        os.kill(job.pid, signal.SIGRTMAX)
        assert (job.stdout.read(), job.wait()) == ("", 0)


def test_closed_streams_stay_closed():
    job = "for n in 0 1 2; do [ -e /proc/$$/fd/$n ] && exit 9; done; exit 7"
    line = shlex.join([*RUN, "sh", "-c", job])
    assert subprocess.run(f"{line} <&- >&- 2>&-", shell=True).returncode == 7


class Shell:
    """An interactive bash on a terminal of its own."""

    def __enter__(self):
        self.pid, self.terminal = pty.fork()
        if not self.pid:
            for number in (signal.SIGINT, signal.SIGTSTP, signal.SIGTTIN):
                signal.signal(number, signal.SIG_DFL)
            os.execvpe("bash", ["bash", "--norc", "-i"], {**os.environ, "HISTFILE": ""})
        return self

    def type(self, keys, until):
        os.write(self.terminal, keys.encode())
        seen = b""
        while until.encode() not in seen:
            assert select.select([self.terminal], [], [], 30)[0], seen
            seen += os.read(self.terminal, 4096)
        return seen.decode()

    def __exit__(self, *_):
        os.close(self.terminal)
        os.waitpid(self.pid, 0)


# `timeout` makes a process group of its own, unless a shell has already given it one.
@pytest.mark.parametrize("wrapper", ["", "timeout 100"])
def test_a_terminal_reaches_the_job(wrapper):
    job = f"{shlex.join(RUN)} {wrapper} sed s/i/o/"
    with Shell() as shell:
        shell.type(f"{job}\nping\n", until="pong")
        shell.type("\x1a", until="Stopped")
        time.sleep(0.5)  # The shell knows that jobdoctor has stopped, but sed may still be reading.
        shell.type("fg\nping\n", until="pong")
        shell.type("\x03", until="verdict")
        shell.type("echo status $?\n", until="status 130")


def test_an_interrupt_ends_the_script_around_the_job():
    script = f"{shlex.join(RUN)} sed s/i/o/; exit 5"
    with Shell() as shell:
        shell.type(f"bash -c {shlex.quote(script)}\nping\n", until="pong")
        shell.type("\x03", until="verdict")
        shell.type("echo status $?\n", until="status 130")


def test_a_program_with_its_own_sanitizer_options(tmp_path):
    source = 'char *__asan_default_options() { return "detect_leaks=0"; } main() { puts("done"); }'
    program = compile_program(tmp_path / "app", source, "-fsanitize=address")
    # Before GCC 14, ASan crashes at random under the wider address randomisation of new kernels.
    fixed = ["setarch", "-R"] if subprocess.run(["setarch", "-R", "true"]).returncode == 0 else []
    assert output_of([*RUN, *fixed, program]) == "done\n"


def test_a_constructor_may_print_dlerror(tmp_path):
    source = """#include <dlfcn.h>
        #include <stdio.h>
        __attribute__((constructor)) void early() { dlopen("no.so", 1); fputs(dlerror(), stdout); }
    """
    program = compile_program(
        tmp_path / "app", "main() {}", compile_library(tmp_path / "libearly.so", source)
    )
    environment = {**os.environ, "LD_LIBRARY_PATH": str(tmp_path)}
    assert output_of([*RUN, program], env=environment, errors="replace").startswith("no.so: cannot")
