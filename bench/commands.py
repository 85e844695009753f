"""Times every command in every format, on a small and a large input.

usage: commands.py [WORD...]    only the rows that hold one of the words
"""

import json
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from dataclasses import replace
from pathlib import Path

from replay import RANKS_PER_HOST, Simulation
from timing import JOBDOCTOR, REPOSITORY, Command, duration, interleave, machine, markdown_table
from timing import peak_rss_megabytes

FORMATS = ["text", "json", "html"]
ROUNDS, HOSTS, LOG_MEGABYTES = 5, 4096, 256
ANY_VERDICT = (0, 1, 3)
LOADER_ERROR = (
    "./app: error while loading shared libraries: libcudart.so.13: "
    "cannot open shared object file: No such file or directory\n"
)


def command(*words: object) -> Command:
    return Command([JOBDOCTOR, *map(str, words)], ANY_VERDICT)


def in_format(plain: Command, name: str) -> Command:
    return replace(plain, argv=[plain.argv[0], "--format", name, *plain.argv[1:]])


def save_report(plain: Command, path: Path) -> Path:
    with path.open("w") as report:
        subprocess.run(in_format(plain, "json").argv, env=plain.env, cwd=plain.cwd, stdout=report)
    return path


def save_large_run(folder: Path) -> Path:
    """A real report of `run`, with its one row of time repeated for every rank of a cluster."""
    path = folder / "run.json"
    words = [JOBDOCTOR, "run", "--format=json", "-o", str(path), "sleep", "0.6"]
    subprocess.run(words, check=True, capture_output=True)
    report = json.loads(path.read_text())
    report["hosts"] = [f"node{n:04}" for n in range(HOSTS)]
    time = report["run"]["time"]
    time["ranks"] = [
        {**time["ranks"][0], "rank": n, "host": report["hosts"][n // RANKS_PER_HOST]}
        for n in range(HOSTS * RANKS_PER_HOST)
    ]
    path.write_text(json.dumps(report, indent=2))
    return path


def write_log(path: Path, megabytes: float) -> Path:
    steps = "".join(f"[{n % 64}] step {n}: residual {1 / (n + 3):.9e}\n" for n in range(300))
    with path.open("w") as log:
        log.writelines([steps] * max(1, round(megabytes * 1e6 / len(steps))))
        log.write(LOADER_ERROR)
    return path


def list_rows(folder: Path) -> dict[str, Command]:
    libraries = f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}"
    cluster = Simulation(folder).cluster(HOSTS)["broken"]
    tree = command("libs", "--tree", shutil.which("ffmpeg") or sys.executable)
    mpirun = ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "-n", "2"]
    return {
        "`libs /bin/ls`": command("libs", "/bin/ls"),
        f"`libs --tree {Path(tree.argv[-1]).name}`": tree,
        f"`libs {libraries}`": command("libs", libraries),
        "`check true`": command("check", "true"),
        "`check python3 -m pytest`": command("check", sys.executable, "-m", "pytest"),
        f"`check`, broken on most of {HOSTS:,} simulated hosts": cluster,
        "`run true`": command("run", "true"),
        "`run mpirun -n 2 true`": command("run", *mpirun, "true"),
        "`gpu`": command("gpu"),
        "`show`, one card": command("show", REPOSITORY / "tests/saved/gpu-1.json"),
        f"`show`, `check` of {HOSTS:,} hosts": command(
            "show", save_report(cluster, folder / "check.json")
        ),
        f"`show`, `run` of {HOSTS * RANKS_PER_HOST:,} ranks": command(
            "show", save_large_run(folder)
        ),
        "`explain`, a log of 12 kB": command("explain", write_log(folder / "small.log", 0)),
        f"`explain`, a log of {LOG_MEGABYTES} MB": command(
            "explain", write_log(folder / "large.log", LOG_MEGABYTES)
        ),
    }


def main() -> None:
    table = []
    with tempfile.TemporaryDirectory() as folder:
        for name, plain in list_rows(Path(folder)).items():
            if sys.argv[1:] and not any(word in name for word in sys.argv[1:]):
                continue
            commands = {each: in_format(plain, each) for each in FORMATS}
            times = interleave(commands, ROUNDS)
            peak = max(peak_rss_megabytes(each) for each in commands.values())
            table.append([name, *(duration(t.median) for t in times.values()), f"{peak:.0f} MB"])
    print(f"{machine()}; medians of {ROUNDS} runs.\n")
    print(markdown_table(["Command", "Text", "JSON", "HTML", "Peak memory"], table))


if __name__ == "__main__":
    main()
