"""Running the tools that a release is made with."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]


class Failure(Exception):
    """Its text is for the user."""


def say(text: str) -> None:
    print(f"dist: {text}", file=sys.stderr, flush=True)


def run(*words: str | Path, cwd: Path | None = None, env: dict[str, str] | None = None) -> str:
    """Returns the standard output. Nothing is shown unless the command fails."""
    done = subprocess.run(
        words, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if done.returncode:
        said = re.sub(r"(?m)^\[\d+/\d+\] .*\n", "", done.stdout + done.stderr)  # ninja's progress
        raise Failure(f"{said}this failed: {shlex.join(map(str, words))}")
    return done.stdout
