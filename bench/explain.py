"""Times `jobdoctor explain` on large logs, beside `grep -F -f` with the same phrases."""

import argparse
import ast
import random
import re
import tempfile
from collections.abc import Callable
from pathlib import Path

from timing import JOBDOCTOR, REPOSITORY, Command, duration, interleave, machine
from timing import markdown_table, peak_rss_megabytes

HEADER = ["Log", "jobdoctor", "Rate", "grep -F -f", "Ratio", "Peak memory"]
CANNOT_LOAD = (
    "./app: error while loading shared libraries: libm.so.7: cannot open shared object file"
)


def phrases() -> list[str]:
    """The longest literal part of each wording in the table."""
    table = (REPOSITORY / "src/rules/log_messages.def").read_text()
    lists = re.findall(r'(?:STEP_\w+,\s*|\.says = )((?:"(?:[^"\\]|\\.)*"\s*)+)', table)
    wordings = [each for text in lists for each in ast.literal_eval(f"({text})").split("\n")]
    return [max(re.split(r"\{\w+\}|\*", each.strip("+$")), key=len) for each in wordings]


def progress(n: int) -> str:
    return (
        f"[rank{n % 64}]: step {n} loss {random.random():.6f} lr 3e-4, memory allocated on CUDA\n"
    )


LINES: dict[str, Callable[[int], str]] = {
    "Training progress": progress,
    "The same in colour": lambda n: f"\x1b[32m{progress(n)[:-1]}\x1b[0m\r\n",
    "An error on every line": lambda n: f"{n % 4096}: {CANNOT_LOAD}\n",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="runs for each row")
    parser.add_argument("--megabytes", type=int, default=1000, help="the size of each log")
    arguments = parser.parse_args()

    rows = []
    with tempfile.TemporaryDirectory() as folder:
        log, wanted = Path(folder, "job.log"), Path(folder, "phrases")
        wanted.write_text("\n".join(phrases()) + "\n")
        for name, line in LINES.items():
            block = "".join(map(line, range(100_000))).encode()
            with log.open("wb") as file:
                while file.tell() < arguments.megabytes * 1e6:
                    file.write(block)
                file.write(CANNOT_LOAD.encode())
            # grep stops at the first match if its output is /dev/null.
            grep = ["sh", "-c", f"LC_ALL=C grep -c -F -f {wanted} {log} | cat"]
            commands = {
                "ours": Command([JOBDOCTOR, "explain", str(log)], statuses=(1,)),
                "grep": Command(grep),
            }
            times = interleave(commands, arguments.rounds)
            rows.append(
                [
                    name,
                    duration(times["ours"].median),
                    f"{log.stat().st_size / times['ours'].median / 1e6:,.0f} MB/s",
                    duration(times["grep"].median),
                    f"{times['ours'].ratio_to(times['grep']):.2f}",
                    f"{peak_rss_megabytes(commands['ours']):.0f} MB",
                ]
            )
    print(f"{machine()}; medians of {arguments.rounds} runs.\n\n{markdown_table(HEADER, rows)}")


if __name__ == "__main__":
    main()
