"""The frame around every subcommand: help, exit statuses, saved reports and colour."""

import json
import re
import resource
import signal
import subprocess

import pytest

from support.product import JOBDOCTOR, SANITIZED, jobdoctor
from support.terminal import Terminal

CODES = """library-not-found library-invalid library-shadowed wrong-architecture symbol-undefined
    version-not-found interpreter-not-found preload-ignored program-not-found program-not-executable
    workdir-missing host-silent launch-failed wrapper-failed""".split()
ESCAPE = "\x1b"


@pytest.fixture
def broken(local_job):
    del local_job.env["LD_LIBRARY_PATH"]
    return local_job


@pytest.mark.parametrize("line", ["--help", "-h", "check --help", "libs --help"])
def test_help_has_examples(line):
    done = jobdoctor(*line.split())
    assert (done.returncode, done.stderr) == (0, "")
    assert re.search(r"(?is)examples?:.*jobdoctor ", done.stdout)


def test_help_names_the_subcommands_and_options():
    text = jobdoctor("--help").stdout
    for word in "check libs explain show --format --timeout --strict --root --env --app".split():
        assert word in text


def test_version():
    done = jobdoctor("--version")
    assert done.returncode == 0 and re.match(r"jobdoctor \d+\.\d+", done.stdout)


@pytest.mark.skipif(SANITIZED, reason="the sanitizers need a dynamic executable")
def test_the_executable_is_static():
    headers = subprocess.check_output(["readelf", "-Wld", JOBDOCTOR], text=True)
    assert "LOAD" in headers and "INTERP" not in headers and "NEEDED" not in headers


def test_explain_lists_codes_and_has_a_page_for_each():
    listing = jobdoctor("explain")
    assert listing.returncode == 0
    listed = re.findall(r"^\s*([a-z]+(?:-[a-z]+)+)\s", listing.stdout, re.MULTILINE)
    assert set(CODES) <= set(listed)
    for code in listed:
        page = jobdoctor("explain", code)
        assert page.returncode == 0 and code in page.stdout and len(page.stdout) > 150, code


@pytest.mark.parametrize(
    "line, named",
    [
        ("", "jobdoctor"),
        ("check", "check"),
        ("libs", "file"),
        ("show", "show"),
        ("--odd /bin/true", "--odd"),
        ("--format yaml /bin/true", "yaml"),
        ("--format", "--format"),
        ("--timeout soon /bin/true", "soon"),
        ("--timeout -1 /bin/true", "-1"),
        ("--timeout nan /bin/true", "nan"),
        ("libs --env NO_VALUE /bin/true", "--env"),
        ("libs /absent/file", "/absent/file"),
        ("libs --root /absent/root /bin/true", "/absent/root"),
        ("show /absent/report.json", "/absent/report.json"),
        ("explain no-such-code", "no-such-code"),
    ],
)
def test_wrong_usage_exits_2_and_names_the_cause(line, named):
    done = jobdoctor(*line.split())
    assert done.returncode == 2 and named in done.stderr, done


@pytest.mark.parametrize("line", ["./app", "check ./app", "check -- ./app", "-- ./app", "libs app"])
def test_exit_status(local_job, line):
    assert local_job.jobdoctor(line).returncode == 0
    del local_job.env["LD_LIBRARY_PATH"]
    done = local_job.jobdoctor(line)
    assert done.returncode == 1 and "error[library-not-found]" in done.stdout


def test_options_after_the_command_belong_to_it(broken):
    done = broken.jobdoctor("./app --format json -o report --help")
    assert done.stdout.startswith("error[") and not (broken.folder / "report").exists()


def test_strict_makes_a_warning_fail(local_job):
    line = "libs --env LD_PRELOAD=/absent/libtrace.so /bin/true"
    done = local_job.jobdoctor(line)
    assert done.returncode == 0 and "warning[preload-ignored]" in done.stdout
    assert local_job.jobdoctor(line.replace("libs", "libs --strict")).returncode == 1
    assert local_job.jobdoctor("libs --strict /bin/true").returncode == 0


def test_json_follows_the_contract(broken):
    report = broken.check("./app")
    assert report.json["schema"] == 1
    assert {"verdict", "findings", "not_checked", "objects"} <= set(report.json)
    finding = report.only("library-not-found")
    assert finding["severity"] == "error" and "\n" not in finding["summary"]
    assert finding["evidence"] and {"text", "command", "confidence"} <= set(finding["fixes"][0])
    (missing,) = [each for each in report.objects if each["path"] is None]
    assert (missing["name"], missing["needed_by"]) == ("libsolver.so.1", "./app")


def test_saved_report_replaces_the_file_and_leaves_a_summary(broken):
    saved = broken.write("report.json", "an earlier, longer report\n" * 10000)
    files = sorted(broken.folder.iterdir())
    done = broken.jobdoctor("--format json -o report.json ./app")
    assert (done.returncode, done.stdout) == (1, "")
    assert "library-not-found" in done.stderr
    assert json.loads(saved.read_text())["verdict"] == "error"
    assert sorted(broken.folder.iterdir()) == files


def test_a_report_that_does_not_fit_is_not_written_at_all(broken):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))

    saved = broken.write("report.json", "an earlier report")
    files = sorted(broken.folder.iterdir())
    arguments = ["libs", "--format", "json", "-o", saved, broken.folder / "app"]
    done = jobdoctor(*arguments, preexec_fn=limit_file_size, restore_signals=False)
    assert done.returncode == 2 and "report.json" in done.stderr
    assert saved.read_text() == "an earlier report"
    assert sorted(broken.folder.iterdir()) == files


def test_a_report_that_cannot_be_written_is_an_error(local_job):
    done = local_job.jobdoctor("-o absent/report.txt ./app")
    assert done.returncode == 2 and "absent/report.txt" in done.stderr
    with open("/dev/full", "w") as full:
        assert local_job.jobdoctor("./app", stdout=full).returncode == 2


def test_show_renders_a_saved_report_again(broken):
    def without_time(text):
        return re.sub(r"[\d.]+ m?s\b", "", text)

    broken.jobdoctor("--format json -o report.json ./app")
    shown = broken.jobdoctor("show report.json")
    assert shown.returncode == 1
    assert without_time(shown.stdout) == without_time(broken.jobdoctor("./app").stdout)
    saved = json.loads((broken.folder / "report.json").read_text())
    assert json.loads(broken.jobdoctor("show --format json report.json").stdout) == saved


@pytest.mark.parametrize(
    "text", ["", "not JSON", "[]", '{"schema": 1, "findi', '{"schema": 99, "findings": []}']
)
def test_show_refuses_what_is_not_a_report(local_job, text):
    local_job.write("report.json", text)
    done = local_job.jobdoctor("show report.json")
    assert done.returncode == 2 and "report.json" in done.stderr


@pytest.mark.parametrize("findings", ["3", "[3]", "[{}]", '[{"code": 1, "fixes": [null]}]'])
def test_show_survives_malformed_findings(local_job, findings):
    local_job.write("report.json", f'{{"schema": 1, "verdict": "error", "findings": {findings}}}')
    assert local_job.jobdoctor("show report.json").returncode in (1, 2)


@pytest.mark.parametrize(
    "env, options, coloured",
    [
        ({}, "", True),
        ({"NO_COLOR": "1"}, "", False),
        ({"NO_COLOR": ""}, "", True),
        ({}, "--format json", False),
    ],
)
def test_colour_on_a_terminal(broken, env, options, coloured):
    broken.env |= {"TERM": "xterm", **env}
    with Terminal() as terminal:
        broken.jobdoctor(f"{options} ./app", stdout=terminal.fd)
    assert "library-not-found" in terminal.text
    assert (ESCAPE in terminal.text) == coloured


def test_no_colour_in_a_pipe_or_a_file(broken):
    broken.env["TERM"] = "xterm"
    assert ESCAPE not in broken.jobdoctor("./app").stdout
    with Terminal() as terminal:
        broken.jobdoctor("-o report.txt ./app", stdout=terminal.fd, stderr=terminal.fd)
    assert ESCAPE not in (broken.folder / "report.txt").read_text()
