"""Runs `jobdoctor gpu` on a real card: many times when healthy, and once under each fault.

usage: gpu.py [HEALTHY_RUNS]. Needs one free card, nvcc and Open MPI.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from timing import JOBDOCTOR, markdown_table

Report = dict[str, Any]
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2"]


def examine(*words: str, env: Mapping[str, str] | None = None) -> Report:
    start = time.perf_counter()
    done = subprocess.run(
        [JOBDOCTOR, "gpu", "--format", "json", *words],
        env={**os.environ, **(env or {})},
        stdout=subprocess.PIPE,
    )
    return {**json.loads(done.stdout), "wall": time.perf_counter() - start}


def findings(report: Report) -> str:
    return "; ".join(f"{each['code']}: {each['summary']}" for each in report["findings"]) or "none"


def spread(values: Sequence[float]) -> str:
    return f"{statistics.median(values):.4g} ({min(values):.4g} to {max(values):.4g})"


@contextmanager
def busy(*command: str, processes: int = 1) -> Iterator[None]:
    with subprocess.Popen(command, stdout=subprocess.PIPE) as neighbour, ExitStack() as stack:
        stack.callback(neighbour.terminate)
        for _ in range(processes):
            assert neighbour.stdout and neighbour.stdout.readline() == b"busy\n"
        yield


def healthy(runs: int, peers: str) -> None:
    reports = []
    copies: list[list[float]] = []
    for run in range(runs):
        reports.append(examine())
        if run % 4 == 0:
            copies.append([float(word) for word in subprocess.check_output([peers]).split()])
    cards = [report["gpu"]["cards"][0] for report in reports]
    rows = [["whole check", "s", spread([report["wall"] for report in reports]), ""]]
    for results in zip(*(card["results"] for card in cards), strict=True):
        if unit := results[0].get("unit"):
            measured = spread([result["measured"] for result in results])
            rows.append([results[0]["name"], unit, measured, str(results[0].get("expected", ""))])
    for name, rates in zip(["to", "from"], zip(*copies, strict=True), strict=True):
        rows.append([f"CUDA runtime's best, {name} card", "GB/s", spread(rates), ""])
    print(f"{cards[0]['name']}, {cards[0]['about'][0]}\n")
    print(markdown_table(["Test", "Unit", "Median (range)", "Expected"], rows))
    alarms = [findings(report) for report in reports if report["verdict"] != "ok"]
    print(f"\n{len(alarms)} of {runs} healthy runs were not ok", *alarms, sep="\n")


def faults(peers: str) -> None:
    rows = [["CUDA_LAUNCH_BLOCKING=1", findings(examine(env={"CUDA_LAUNCH_BLOCKING": "1"}))]]
    rows.append(["a launch of two ranks", findings(examine("--", *MPIRUN))])
    with busy(peers, "busy"):
        rows.append(["a busy neighbour", findings(examine())])
    with busy(*MPIRUN, peers, "busy", processes=2):
        rows.append(["two busy ranks", findings(examine())])
    print("\n" + markdown_table(["Fault", "Findings"], rows))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        peers = f"{folder}/gpu_peers"
        source = Path(__file__).with_name("gpu_peers.cu")
        subprocess.run(["nvcc", "-O2", "-arch=native", source, "-o", peers], check=True)
        healthy(int(sys.argv[1]) if len(sys.argv) > 1 else 20, peers)
        faults(peers)


if __name__ == "__main__":
    main()
