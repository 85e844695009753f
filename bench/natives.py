#!/usr/bin/env python3
"""Times the checks of Python environments, GPU code and archives, and prints Markdown tables."""

import argparse
import os
import sys
import tempfile
import zipfile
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

TOOLKIT = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))


def torch_table(python: str, rounds: int) -> str:
    real = [python, "-c", "import torch"]
    ours = Command([JOBDOCTOR, "check", "--", *real])
    times = interleave({"jobdoctor": ours, "python": Command(real)}, rounds)
    row = [
        duration(times["jobdoctor"].median),
        f"{peak_rss_megabytes(ours):.0f} MB",
        duration(times["python"].median),
        f"{times['python'].ratio_to(times['jobdoctor']):.1f}",
    ]
    header = ["`jobdoctor check`", "Peak RSS", '`python -c "import torch"`', "Ratio"]
    return markdown_table(header, [row])


def libs_row(path: Path, rounds: int) -> list[str]:
    command = Command([JOBDOCTOR, "libs", str(path)])
    return [
        f"`{path.name}`",
        f"{path.stat().st_size / 1e6:,.0f} MB",
        duration(interleave({"libs": command}, rounds)["libs"].median),
        f"{peak_rss_megabytes(command):.0f} MB",
    ]


def write_large_wheel(path: Path, gigabytes: int) -> Path:
    """One library, padded to that size, among 200,000 small files."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_STORED) as wheel:
        with wheel.open("large/lib/libpadded.so.1", "w", force_zip64=True) as member:
            member.write(next(Path("/usr/lib").glob("*/libz.so.1")).read_bytes())
            for _ in range(gigabytes * 1000):
                member.write(bytes(1_000_000))
        for number in range(200_000):
            wheel.writestr(f"large/data/{number // 1000}/{number}.py", "")
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheels", nargs="*", type=Path, help="real ones, to measure as well")
    parser.add_argument("--python", help="one that has a CUDA build of PyTorch")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--gigabytes", type=int, default=1, help="of the generated wheel")
    options = parser.parse_args()

    print(f"{machine()}. Medians, with a warm page cache.\n")
    if options.python:
        print(torch_table(options.python, options.rounds) + "\n", flush=True)
    else:
        print("skipped PyTorch: give --python", file=sys.stderr)
    rows = [libs_row(path, options.rounds) for path in TOOLKIT.glob("lib64/libcublasLt.so.??")]
    if not rows:
        print(f"skipped cublasLt: it is not in {TOOLKIT}", file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        large = write_large_wheel(Path(folder, "generated.whl"), options.gigabytes)
        rows += [libs_row(path, 1) for path in (*options.wheels, large)]
    print(markdown_table(["File", "Size", "`jobdoctor libs`", "Peak RSS"], rows))


if __name__ == "__main__":
    main()
