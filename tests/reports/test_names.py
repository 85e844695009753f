"""Names from files, hosts and processes stay text: in a page, on a terminal and in a command."""

import json
import re
import shlex
import subprocess
import sys

import pytest

from support.desk import compile_library, compile_program
from support.gpu_replay import recorded
from support.product import REPOSITORY, jobdoctor, words
from support.samples import each_sample, sample
from support.terminal import Terminal
from support.verdict import rejudge

MARKUP = "\"'><x-y z=1>&lt"
CONTROLS = "\x1b[2J\x07\x7f\x9b\u202e\u2066\u200f\u2028"
SHELL = " `touch ran`&touch ran"
NAME = f"{MARKUP}{CONTROLS}{SHELL}"
IN_FACTS = NAME.encode().decode("latin-1")  # Facts hold each byte as a character.
RAW = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u200e\u200f\u2028-\u202e\u2066-\u2069]")

each_format = pytest.mark.parametrize("form", ["text", "json", "html"])


@pytest.fixture
def stays_text(request, form):
    """Gives a function that checks what a command wrote, in which MARKUP must appear."""

    def check(report, errors=""):
        assert not RAW.search(report + errors), ascii(report + errors)
        if form == "html":
            page = request.getfixturevalue("view")(report)
            assert page.each("x-y, [z]") == []
            report = page.each("body")[0]
            assert not RAW.search(report)
        assert (json.dumps(MARKUP)[1:-1] if form == "json" else MARKUP) in report

    return check


def with_names(value, key=None):
    """The same JSON, with NAME and ends of every kind of element in each free text."""
    if isinstance(value, dict):
        return {each: with_names(value[each], each) for each in value}
    if isinstance(value, list):
        return [with_names(each, key) for each in value]
    if isinstance(value, str) and key not in ("verdict", "severity", "confidence", "blame"):
        return f"{value}\r\n</title></style></svg><!--{NAME}"
    return value


@each_format
@each_sample
def test_in_every_field_of_a_saved_report(name, form, stays_text, tmp_path):
    report = with_names(sample(name))
    report["hosts"] = [f"{NAME}{n}" for n in range(70)]
    (tmp_path / "saved.json").write_text(json.dumps(report))
    done = jobdoctor("show", "--format", form, tmp_path / "saved.json")
    stays_text(done.stdout, done.stderr)
    assert form != "json" or json.loads(done.stdout) == report


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """A program that needs a library in lib/ beside it. They and their folder are called NAME."""
    top = tmp_path_factory.mktemp("names")
    library = compile_library(top / NAME / f"lib/lib{NAME}.so", "int solve() { return 0; }")
    source = 'int main() { solve(); puts("done"); }'
    return compile_program(top / NAME / NAME, source, library)


@each_format
@pytest.mark.parametrize("command", ["libs", "check", "run"])
def test_of_programs_libraries_and_folders(job, command, form, stays_text, tmp_path):
    saved = tmp_path / "report"
    done = jobdoctor(command, "--format", form, "-o", saved, job, cwd=tmp_path, errors="replace")
    # Under `run`, the loader's own complaint comes first, and passes through unchanged.
    stays_text(saved.read_text(), done.stderr[done.stderr.index("error[library-not-found]") :])


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_a_command_copied_from_the_page_starts_the_job_and_nothing_else(job, view, shell, tmp_path):
    page = view(jobdoctor("check", "--format=html", job, cwd=tmp_path).stdout)
    page.click(".fix pre")
    copied = page.value("getSelection().toString()")
    done = subprocess.run([shell, "-c", copied], cwd=tmp_path, capture_output=True)
    assert done.stdout == b"done\n" and not (tmp_path / "ran").exists()


def test_a_terminal_gets_only_our_own_colours(job):
    with Terminal() as terminal:
        jobdoctor("libs", "--tree", job, NAME, stdout=terminal.fd, stderr=terminal.fd, env={})
    plain = re.sub(r"\x1b\[[\d;]+m|\r(?=\n)", "", terminal.text)
    assert "\x1b[1m" in terminal.text and MARKUP in plain and not RAW.search(plain)


@each_format
def test_in_a_log(form, stays_text, tmp_path):
    log = tmp_path / NAME
    missing = "cannot open shared object file: No such file or directory"
    log.write_text(f"./app: error while loading shared libraries: lib{NAME}.so: {missing}\n")
    done = jobdoctor("explain", "--format", form, log)
    stays_text(done.stdout, done.stderr)


@each_format
def test_of_cards_and_their_other_users(form, stays_text, replay):
    facts = recorded("h200-shared")
    facts["driver"]["cards"][0]["name"] = IN_FACTS
    facts["cards"][0]["health"]["neighbours"][0].update(name=IN_FACTS, user=IN_FACTS)
    done = replay.run(facts, "--format", form)
    stays_text(done.stdout, done.stderr)


@each_format
@pytest.mark.parametrize("recording", ["debug-build", "busy-neighbour"])
def test_of_kernels_and_processes_in_a_run(recording, form, stays_text, tmp_path):
    facts = json.loads(
        (REPOSITORY / f"tests/run/recorded/{recording}.json").read_text(),
        object_hook=lambda each: {**each, "name": IN_FACTS} if "name" in each else each,
    )
    report = rejudge(tmp_path, facts)
    assert MARKUP in words(report.findings[0]), report
    (tmp_path / "saved.json").write_text(report.stdout)
    stays_text(jobdoctor("show", "--format", form, tmp_path / "saved.json").stdout)


@each_format
@pytest.mark.parametrize("command", ["check", "run"])
def test_of_this_host(command, form, stays_text, tmp_path):
    rename = "import os, socket, sys; _, n, *c = sys.argv; socket.sethostname(n); os.execv(c[0], c)"
    prefix = ["unshare", "--map-root-user", "--uts", sys.executable, "-c", rename, NAME]
    if subprocess.run([*prefix, "/bin/true"], capture_output=True).returncode:
        pytest.skip("a private host name cannot be set here")
    saved = tmp_path / "report"
    done = jobdoctor(command, "--format", form, "-o", saved, "/bin/true", prefix=prefix)
    # The text names no host of a healthy job.
    stays_text(saved.read_text() + MARKUP * (form == "text"), done.stderr)


# A stand-in, since real launchers refuse such a name. It starts the agent unless it sees one.
LAUNCHER = """#!/bin/sh
case "$*" in *touch*) exit 1 ;; esac
shift $(($# - 3))
exec "$@"
"""


def test_of_a_silent_host_in_the_hint(local_job):
    host = "a&touch"
    local_job.write("orterun", LAUNCHER, 0o755)
    finding = local_job.check(f"./orterun -H 'good,{host}' ./app").only("host-silent")
    hint = re.search("`(.*)`", finding["fixes"][0]["text"])[1]
    said = subprocess.check_output(["sh", "-c", f'ssh() {{ printf "%s\\n" "$@"; }}; {hint}'])
    assert said.decode().split() == [host, "true"]


def test_of_a_provider_in_the_hint(files):
    files.library("lib/libuser.so", points_to=["oddly_solve"])
    files.library("lib/liba&b.so", defines=["oddly_solve"])
    files.program(needs=["libuser.so"], runpath="@/lib")
    hint = files.libs().only("symbol-undefined")["fixes"][-1]["text"]
    assert f"with {shlex.quote('-la&b')}," in hint and "--add-needed 'liba&b.so'" in hint
