"""Has a job's log explained, and follows the advice."""

import shlex

from support.product import diagnose

CANNOT_LOAD = (
    "./app: error while loading shared libraries: libsolver.so.1: "
    "cannot open shared object file: No such file or directory"
)


def explain(log, **options):
    """`log` is text or bytes, and goes through standard input."""
    text = log if isinstance(log, str) else log.decode("utf-8", "surrogateescape")
    return diagnose("explain", "-", input=text, errors="surrogateescape", **options)


def cause(log, code):
    """The log's only error, which must have this code."""
    report = explain(log)
    assert (report.status, report.verdict, report.errors) == (1, "error", [code]), f"{log}{report}"
    return report.findings[0]


def commands(finding):
    return [fix["command"] for fix in finding["fixes"] if fix.get("command")]


def settle(finding, prefix):
    """Runs the first printed command, and returns its Report."""
    program, verb, *arguments = shlex.split(commands(finding)[0])
    assert program == "jobdoctor"
    return diagnose(verb, *arguments, prefix=prefix)
