"""Logs as people save them, logs of any size, and what must not get out of them."""

import gzip
import json
import subprocess

import pytest

from support.logs import CANNOT_LOAD, cause, commands, explain
from support.product import JOBDOCTOR, SANITIZED, diagnose, jobdoctor

PIECE = 1 << 17  # what is read at a time

LOGS = {
    "loader": f"starting\n{CANNOT_LOAD}\nsrun: error: n2: task 1: Exited with exit code 127\n",
    "wrapped": "prterun was unable to launch the specified application as it could not\n"
    "access an executable:\n\n   Executable: ./résumé\n   Node: n2\n",
    "python": 'Traceback (most recent call last):\n  File "/w/train.py", line 1, in <module>\n'
    "    import fast\nImportError: /w/fast.so: undefined symbol: solve\n",
    "shell": "starting\njob: line 3: solve: command not found\n",
}


def each_line(form):
    return lambda log: "".join(form.format(line) for line in log.splitlines())


FORMS = {
    "crlf": each_line("{}\r\n"),
    "cr": each_line("{}\r"),
    "mark": lambda log: "\ufeff" + log,
    "utf-16": lambda log: each_line("{}\r\n")(log).encode("utf-16"),
    "utf-16-be": lambda log: ("\ufeff" + log).encode("utf-16-be"),
    "colour": lambda log: log.replace("o", "\x1b[1;31mo\x1b(B\x1b[m"),
    "title": each_line("\x1b]0;job\a{}\n"),
    "progress": lambda log: "\r 4%|▍ | 4/100 [00:01<00:24]" * 300 + log,
    "iso time": each_line("2027-01-02T17:15:39.1234567Z {}\n"),
    "time in brackets": each_line("[2027-01-02 17:15:39,123] {}\n"),
    "syslog time": each_line("Jan  2 17:15:39 {}\n"),
    "blank lines": each_line("\n{}\n  \n\n"),
    "mail": each_line("> > {}\n> >\n"),
    "no-break spaces": lambda log: log.replace(" ", "\u00a0"),
    "indented": each_line("    {}  \n"),
    "nuls": lambda log: "\0" * 5000 + log.replace("e", "e\0"),
    "latin-1 around": lambda log: b"caf\xe9\n" + log.encode(),
    "no last line end": str.rstrip,
}


def answer(log):
    return [
        [finding[key] for key in ("code", "severity", "summary", "hosts", "ranks", "fixes")]
        for finding in explain(log).findings
    ]


@pytest.mark.parametrize("form", FORMS)
def test_form_makes_no_difference(form):
    for log in LOGS.values():
        assert answer(FORMS[form](log)) == answer(log) != []


@pytest.mark.parametrize("form", ["colour", "utf-16", "mail"])
def test_a_message_may_lie_across_two_reads(form):
    expected = answer(LOGS["wrapped"])
    for shift in range(0, 800, 37):
        filler = "x\n" * ((PIECE // 2 if form == "utf-16" else PIECE) // 2 - shift // 2)
        log = FORMS[form](LOGS["wrapped"])
        log = filler.encode("utf-16") + log[2:] if form == "utf-16" else filler + log
        assert answer(log) == expected, shift


@pytest.mark.parametrize("before", [3000, PIECE - 4700, PIECE - 2600, PIECE - 40, 3 * PIECE])
def test_a_message_in_a_very_long_line(before):
    log = f"one\n{'.' * before} {CANNOT_LOAD} {'.' * 9000}\n"
    finding = cause(log, "library-not-found")
    assert (finding["summary"], finding["locations"][0]["line"]) == (
        "./app cannot load libsolver.so.1",
        2,
    )


def test_a_cut_last_line():
    assert answer(CANNOT_LOAD[:-50])[0][:3] == answer(CANNOT_LOAD)[0][:3]


@pytest.mark.parametrize(
    "prefix, hosts",
    [
        ("[1,12]<stderr>:", []),
        ("Sat Jan  2 17:15:39 2027[1,12]<stderr>:", []),
        ("[prterun-n1-454@1,12]<stderr>: ", []),
        ("[Sat Jan  2 17:15:39 2027]<stderr>: [1,12][n2:unknown]<stderr>: ", ["n2"]),
        ("[12] ", []),
        ("  12: ", []),
        ("[rank12]: ", []),
        ("> 17:15:39 12: ", []),
    ],
)
def test_rank_prefixes(prefix, hosts):
    finding = cause(prefix + CANNOT_LOAD, "library-not-found")
    assert (finding["ranks"], finding["hosts"]) == ([12], hosts)
    assert commands(finding)[0].endswith(" ./app")


def test_thousands_of_ranks_are_one_finding():
    log = "".join(f"{rank:4}: {CANNOT_LOAD}\n" for rank in range(4096))
    for host in range(512):
        log += f"srun: error: n{host}: tasks {8 * host}-{8 * host + 7}: Exited with exit code 127\n"
    finding = cause(log, "library-not-found")
    assert finding["ranks"] == list(range(4096)) and len(finding["hosts"]) == 512
    text = jobdoctor("explain", "-", input=log).stdout
    assert "(ranks 0-4095 on n[0-511])" in text and text.count("\n") < 16


def test_different_causes_stay_apart_within_a_limit():
    log = "".join(CANNOT_LOAD.replace("solver", f"part{n}") + "\n" for n in range(500))
    assert len(explain(log[: log.index("part2")]).errors) == 2
    report = explain(log)
    assert len(report.errors) == 12 and report.not_checked


@pytest.mark.skipif(SANITIZED, reason="the sanitizers need address space")
def test_memory_does_not_grow_with_the_log():
    lines = "seq 700000 | sed 's/.*/[rank7]: lib&.so: cannot open shared object file/'"
    script = f"{lines} | (ulimit -v 30000; {JOBDOCTOR} explain --format json -)"
    done = subprocess.run(["sh", "-c", script], capture_output=True, text=True)
    assert json.loads(done.stdout)["findings"][0]["ranks"] == [7], done


@pytest.mark.parametrize(
    "line",
    [
        f"TOKEN=hunter2-secret {CANNOT_LOAD} --password hunter2-secret",
        f"/usr/bin/env TOKEN=hunter2-secret {CANNOT_LOAD}",
        f"./login --password hunter2-secret {CANNOT_LOAD}",
        "ibv_reg_mr(key hunter2-secret) failed: Cannot allocate memory",
        "/run/API_KEY=hunter2-secret/libx.so: invalid ELF header",
        "ImportError: /get/https://me:hunter2-secret@mirror/x.so: undefined symbol: solve",
        "/run/from-the-environment/libx.so: invalid ELF header",
    ],
)
def test_no_secret_reaches_the_report(line):
    report = explain(line + "\n", env={"MY_TOKEN": "from-the-environment"})
    assert report.errors
    assert "hunter2" not in report.stdout and "from-the-environment" not in report.stdout


def test_control_characters_stay_text():
    done = jobdoctor("explain", "-", input=CANNOT_LOAD.replace("app", "a\x08\u202eb"))
    assert done.returncode == 1 and not {"\x08", "\u202e"} & set(done.stdout)


@pytest.mark.parametrize("log", ["", "step 1\nstep 2\n"])
def test_nothing_recognised_is_not_ok(log):
    report = explain(log)
    assert (report.status, report.verdict, report.findings) == (3, "incomplete", [])
    assert report.not_checked


def test_a_file_is_a_report_like_the_others(tmp_path):
    (tmp_path / "out").write_text(LOGS["loader"])
    assert jobdoctor("explain", "out", "-o", "r", "--format=json", cwd=tmp_path).returncode == 1
    place = diagnose("show", tmp_path / "r").only("library-not-found")["locations"][0]
    assert (place["file"], place["line"]) == ("out", 2)


def test_a_code_beats_a_file_of_its_name(tmp_path):
    (tmp_path / "job-failed").write_text(CANNOT_LOAD)
    assert jobdoctor("explain", "job-failed", cwd=tmp_path).returncode == 0
    assert jobdoctor("explain", "./job-failed", cwd=tmp_path).returncode == 1


def test_refusals(tmp_path):
    (tmp_path / "log.gz").write_bytes(gzip.compress(CANNOT_LOAD.encode()))
    for path, why in [
        ("log.gz", "zcat"),
        ("/bin/true", "jobdoctor libs"),
        (".", "directory"),
        ("absent.log", "No such file"),
    ]:
        done = jobdoctor("explain", path, cwd=tmp_path)
        assert (done.returncode, done.stdout) == (2, "") and why in done.stderr
