"""Times `jobdoctor check` on thousands of simulated hosts, from its start to its report.

The times include the simulated launcher, and for the broken job a second launch, which confirms
the fix.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

from replay import RANKS_PER_HOST, Simulation
from timing import duration, interleave, machine, markdown_table, peak_rss_megabytes

HEADER = ["Hosts", "Ranks", "Job", "Time", "For each host", "Peak memory", "Report"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="runs for each row")
    parser.add_argument("--hosts", type=int, default=4096, help="a tenth of them is timed too")
    arguments = parser.parse_args()

    rows = []
    with tempfile.TemporaryDirectory() as folder:
        simulation = Simulation(Path(folder))
        for hosts in (round(arguments.hosts / 10), arguments.hosts):
            commands = simulation.cluster(hosts)
            for name, times in interleave(commands, arguments.rounds, warmup=0).items():
                command = commands[name]
                report = subprocess.run(
                    command.argv, env=command.env, cwd=command.cwd, capture_output=True
                ).stdout.splitlines()
                rows.append(
                    [
                        f"{hosts:,}",
                        f"{hosts * RANKS_PER_HOST:,}",
                        name,
                        duration(times.median),
                        f"{times.median / hosts * 1e6:.0f} µs",
                        f"{peak_rss_megabytes(command):.0f} MB",
                        f"{len(report)} lines",
                    ]
                )
    print(f"{machine()}; medians of {arguments.rounds} runs.\n\n{markdown_table(HEADER, rows)}")


if __name__ == "__main__":
    main()
