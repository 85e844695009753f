#!/usr/bin/env python3
"""Times `jobdoctor libs` beside `ldd -r` and `libtree -vv`, and prints Markdown tables.

jobdoctor and `ldd -r` resolve every symbol; libtree reads none.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from timing import (
    JOBDOCTOR,
    Command,
    duration,
    interleave,
    machine,
    markdown_table,
    peak_rss_megabytes,
)


def count_libraries(program: str) -> int:
    report = subprocess.check_output([JOBDOCTOR, "libs", "--format", "json", program])
    return len(json.loads(report)["objects"])


def program_row(name: str, program: str, rounds: int) -> list[str]:
    commands = {
        "jobdoctor": Command([JOBDOCTOR, "libs", program]),
        "ldd": Command(["ldd", "-r", program]),
    }
    if shutil.which("libtree"):
        commands["libtree"] = Command(["libtree", "-vv", program])
    times = interleave(commands, rounds, warmup=3)
    ours = times["jobdoctor"]
    row = [name, str(count_libraries(program)), duration(ours.median)]
    for peer in (times["ldd"], times.get("libtree")):
        row += [duration(peer.median), f"{peer.ratio_to(ours):.2f}"] if peer else ["absent", ""]
    return row


def programs_table(names: Sequence[str], rounds: int) -> str:
    rows = []
    for name in names:
        if found := shutil.which(name):
            # ldd takes $ORIGIN from the link, not from the file.
            rows.append(program_row(name, os.path.realpath(found), rounds))
        else:
            print(f"skipped {name}: not installed", file=sys.stderr)
    header = ["Program", "Libraries", "`jobdoctor libs`"]
    return markdown_table([*header, "`ldd -r`", "Ratio", "`libtree -vv`", "Ratio"], rows)


def elf_files(folder: Path) -> list[str]:
    """Each file once, however many links lead to it, so that ldd does no work twice."""
    files = {}
    for path in sorted(folder.rglob("*")):
        if path.is_file() and os.access(path, os.R_OK):
            with open(path, "rb") as file:
                if file.read(4) == b"\x7fELF":
                    files[path.stat().st_dev, path.stat().st_ino] = str(path.resolve())
    return list(files.values())


def folder_table(folder: Path, rounds: int) -> str:
    files = elf_files(folder)
    # Either tool may meet a broken or a static program.
    ours = Command([JOBDOCTOR, "libs", str(folder)], statuses=(0, 1))
    ldd = Command(["sh", "-c", 'for file; do ldd -r "$file"; done', "sh", *files], statuses=(0, 1))
    times = interleave({"jobdoctor": ours, "ldd": ldd}, rounds)
    row = [
        f"`{folder}`",
        str(len(files)),
        duration(times["jobdoctor"].median),
        f"{peak_rss_megabytes(ours):.0f} MB",
        duration(times["ldd"].median),
        f"{times['ldd'].ratio_to(times['jobdoctor']):.1f}",
    ]
    header = ["Folder", "ELF files", "`jobdoctor libs`", "Peak RSS", "`ldd -r` on each", "Ratio"]
    return markdown_table(header, [row])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", default=["ffmpeg", "clangd", "ls"])
    parser.add_argument("--rounds", type=int, default=30, help="for each program")
    parser.add_argument("--folder", type=Path, default=Path("/usr/bin"))
    parser.add_argument("--folder-rounds", type=int, default=3, help="0 leaves the folder out")
    options = parser.parse_args()

    print(f"{machine()}. Medians of interleaved runs, with a warm page cache.")
    print("A ratio is the peer's time divided by jobdoctor's.\n")
    print(programs_table(options.programs, options.rounds), flush=True)
    if options.folder_rounds > 0:
        print("\n" + folder_table(options.folder, options.folder_rounds))


if __name__ == "__main__":
    main()
