"""Measures how CPU time and memory grow from an input of the usual size to ten times that.

A ratio above 10 means that something is worse than linear.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterable
from io import BytesIO
from pathlib import Path

from replay import Simulation
from timing import JOBDOCTOR, REPOSITORY, Command, duration, machine, markdown_table
from timing import peak_rss_megabytes

# Makes an input of some size in a folder, and returns a command or the words after `jobdoctor`.
Maker = Callable[[Path, int], Command | list[str]]


def link(path: Path, assembly: str, *flags: str) -> bytes:
    words = ["cc", "-shared", "-nostdlib", "-s", "-Wl,--no-as-needed,-z,noseparate-code"]
    words += [f"-Wl,-soname,{path.name},-rpath,$ORIGIN", "-o", path.name, *flags]
    subprocess.run([*words, "-xassembler", "-"], input=assembly.encode(), cwd=path.parent)
    return path.read_bytes()


def template(folder: Path) -> Callable[..., bytes]:
    """Gives a function that makes library number A, which needs B and C."""
    for name in "BC":
        link(folder / f"lib{name * 6}.so", "")
    needs = ["libBBBBBB.so", "libCCCCCC.so"]
    exports = "".join(f".globl {name}\n{name}: ret\n" for name in ("JNI_OnLoad", "PyInit_m"))
    model = link(folder / "libAAAAAA.so", exports, *needs)
    for name in ("libAAAAAA.so", *needs):
        (folder / name).unlink()

    def make(*numbers: int) -> bytes:
        content = model
        for letter, number in zip(b"ABC", numbers, strict=True):
            content = content.replace(bytes([letter] * 6), b"%06d" % number)
        return content

    return make


def write_libraries(folder: Path, count: int, needs: Callable[[int], tuple[int, int]]) -> None:
    make = template(folder)
    for number in range(count):
        (folder / f"lib{number:06}.so").write_bytes(make(number, *needs(number)))


def graph(folder: Path, count: int) -> list[str]:
    write_libraries(folder, count, lambda n: ((2 * n + 1) % count, (2 * n + 2) % count))
    return ["libs", "--tree", "lib000000.so"]


def sound_folder(folder: Path, count: int) -> list[str]:
    write_libraries(folder, count, lambda _: (0, 0))
    return ["libs", "."]


def broken_folder(folder: Path, count: int) -> list[str]:
    write_libraries(folder, count, lambda n: (n, count + n))
    return ["libs", "."]


def dead_links(folder: Path, count: int) -> list[str]:
    for number in range(count):
        (folder / str(number)).symlink_to("nothing")
    return ["libs", "."]


def symbols(folder: Path, count: int, are_defined: bool = True) -> list[str]:
    names = [f"function_{number}" for number in range(count)]
    link(
        folder / "libb.so", "".join(f".globl {name}\n{name}: ret\n" for name in names * are_defined)
    )
    link(folder / "liba.so", "".join(f"call {name}@PLT\n" for name in names), "libb.so")
    return ["libs", "liba.so"]


def archive(members: Iterable[tuple[str, bytes]]) -> bytes:
    content = BytesIO()
    with zipfile.ZipFile(content, "w") as jar:
        for name, data in members:
            jar.writestr(name, data)
    return content.getvalue()


def jar_entries(folder: Path, count: int) -> list[str]:
    (folder / "a.jar").write_bytes(archive((f"p{n // 50}/C{n}.class", b"") for n in range(count)))
    return ["libs", "a.jar"]


def nested_jars(folder: Path, count: int) -> list[str]:
    """Each has a native library, four archives deep."""
    make, members = template(folder), []
    for number in range(count):
        inner = archive([(f"lib{number:06}.so", make(number, number, number))])
        members.append((f"lib/{number}.jar", archive([("b.jar", archive([("c.jar", inner)]))])))
    (folder / "a.jar").write_bytes(archive(members))
    return ["libs", "a.jar"]


def python_modules(folder: Path, count: int) -> list[str]:
    (folder / "package").mkdir()
    for number in range(count):
        (folder / f"package/m{number}.py").write_text(
            "import os\nfrom . import m0\n" + "x = 1\n" * 50
        )
    (folder / "main.py").write_text("".join(f"import package.m{n}\n" for n in range(count)))
    return ["check", sys.executable, "main.py"]


def python_extensions(folder: Path, count: int) -> list[str]:
    make = template(folder)
    for number in range(count):
        (folder / f"p{number}").mkdir()
        (folder / f"p{number}/m.abi3.so").write_bytes(make(number, number, number))
    (folder / "main.py").write_text("".join(f"import p{n}.m\n" for n in range(count)))
    return ["check", sys.executable, "main.py"]


def hosts(folder: Path, count: int) -> Command:
    """The time includes that of the simulated launcher."""
    return Simulation(folder).cluster(count)["broken"]


def ranks(folder: Path, count: int) -> Command:
    """Judges a recorded run of two ranks, repeated at four ranks to a host."""
    facts = json.loads((REPOSITORY / "tests/run/recorded/send-early.json").read_text())
    places = [{"rank": rank, "size": count, "host": f"n{rank // 4}"} for rank in range(count)]
    facts["ranks"] = [facts["ranks"][n % 2] | each for n, each in enumerate(places)]
    seen = [process["seen"] for process in facts["processes"]]
    facts["processes"] = [{"seen": seen[n % 2] | each} for n, each in enumerate(places)]
    (folder / "facts.json").write_text(json.dumps(facts))
    replay = Path(JOBDOCTOR).parent / "tests/unit/run_replay"
    return Command([str(replay), "facts.json"], cwd=str(folder))


def saved_report(form: str) -> Maker:
    def make(folder: Path, count: int) -> list[str]:
        report = json.loads((REPOSITORY / "tests/saved/check-1.json").read_text())
        finding = report["findings"][0]
        report["findings"] = [{**finding, "summary": f"fault {n}"} for n in range(count)]
        (folder / "report.json").write_text(json.dumps(report, indent=2))
        return ["show", "--format", form, "report.json"]

    return make


CASES: dict[str, tuple[int, Maker]] = {
    "libraries in a graph": (200, graph),
    "libraries in a folder": (2000, sound_folder),
    "findings in a folder": (200, broken_folder),
    "unreadable files in a folder": (2000, dead_links),
    "imported symbols": (20000, symbols),
    "undefined symbols": (2000, lambda folder, count: symbols(folder, count, False)),
    "jar entries": (20000, jar_entries),
    "nested jars": (100, nested_jars),
    "Python modules": (2000, python_modules),
    "Python extensions": (200, python_extensions),
    "hosts of a broken job": (410, hosts),
    "ranks of a run": (1000, ranks),
    **{
        f"findings shown as {form}": (1000, saved_report(form)) for form in ("text", "json", "html")
    },
}


def cpu_seconds(command: Command) -> float:
    process = subprocess.Popen(
        command.argv, env=command.env, cwd=command.cwd, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in command.statuses:
        raise SystemExit(f"exit status {process.returncode}: {' '.join(command.argv)}")
    return float(usage.ru_utime + usage.ru_stime)


def measure(make: Maker, size: int, rounds: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        command = make(Path(folder), size)
        if isinstance(command, list):
            command = Command([JOBDOCTOR, *command], (0, 1, 3), cwd=folder)
        return min(cpu_seconds(command) for _ in range(rounds)), peak_rss_megabytes(command)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="runs for each size")
    parser.add_argument("--only", default="", help="a word of the rows to measure")
    arguments = parser.parse_args()
    rows = []
    for name, (usual, make) in CASES.items():
        if arguments.only not in name:
            continue
        (time, memory), (more_time, more_memory) = (
            measure(make, size, arguments.rounds) for size in (usual, 10 * usual)
        )
        row = [name, f"{usual:,}", duration(time), duration(more_time), f"{more_time / time:.1f}"]
        rows.append([*row, f"{memory:.0f} MB", f"{more_memory:.0f} MB"])
    header = ["Input", "Usual", "CPU time", "At ten times", "Ratio", "Memory", "At ten times"]
    print(f"{machine()}; the least of {arguments.rounds} runs.\n\n{markdown_table(header, rows)}")


if __name__ == "__main__":
    main()
