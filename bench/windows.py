"""jobdoctor.exe beside ntldd, both under Wine, on a large graph of DLLs.

ntldd lists the graph; jobdoctor also checks every import against the exports.
JOBDOCTOR_NTLDD names a 64-bit ntldd.exe; the one that Debian ships is 32-bit.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from timing import REPOSITORY, Command, duration, interleave, machine, markdown_table

sys.path.append(str(REPOSITORY / "tests"))
pe_build, wine_support = import_module("support.pe_build"), import_module("support.wine")

NTLDD = os.environ.get("JOBDOCTOR_NTLDD", "")
NEEDS, EXPORTS, IMPORTS = 8, 500, 50  # DLLs for each DLL, and functions


def write_graph(folder: Path, size: int) -> Path:
    dice = random.Random(size)
    functions = [f"library_function_{number}" for number in range(EXPORTS)]
    for number in range(size + 1):
        # The one before it is among its needs, so that every DLL is reached.
        needs = {*dice.sample(range(number), min(number, NEEDS - 1)), number - 1} - {-1}
        imports = {f"part{each}.dll": dice.sample(functions, IMPORTS) for each in sorted(needs)}
        pe_build.pe(
            folder / ("app.exe" if number == size else f"part{number}.dll"), imports, functions
        )
    return folder / "app.exe"


def measure(offline: list[str], drive: Path, environment: dict[str, str], size: int) -> list[str]:
    folder = write_graph(drive / f"graph{size}", size).parent
    commands = {
        name: Command([*offline, "wine", *words], env=environment, cwd=str(folder))
        for name, words in {
            "start": [str(wine_support.EXE), "--version"],
            "ours": [str(wine_support.EXE), "libs", "--format", "json", "app.exe"],
            "ntldd": [NTLDD, "-R", "app.exe"],
        }.items()
    }
    ours, theirs = (
        subprocess.check_output(commands[name].argv, env=environment, cwd=folder, text=True)
        for name in ("ours", "ntldd")
    )
    if len(json.loads(ours)["objects"]) != size or "part0.dll" not in theirs:
        raise SystemExit("a tool did not walk the whole graph")
    times = interleave(commands, rounds=7)
    ratio = times["ntldd"].ratio_to(times["ours"])
    return [str(size), *(duration(each.median) for each in times.values()), f"{ratio:.1f}"]


def main() -> None:
    if not os.path.isfile(NTLDD):
        raise SystemExit("set JOBDOCTOR_NTLDD to the path of a 64-bit ntldd.exe")
    with tempfile.TemporaryDirectory() as folder:
        wine = wine_support.Wine(folder)
        try:
            rows = [
                measure(wine.offline, wine.drive, wine.environment, size) for size in (100, 1000)
            ]
        finally:
            wine.close()
    print(f"{machine()}, load {os.getloadavg()[0]:.1f}\n")
    print(markdown_table(["DLLs", "Wine's start", "jobdoctor.exe", "ntldd -R", "ratio"], rows))


if __name__ == "__main__":
    main()
