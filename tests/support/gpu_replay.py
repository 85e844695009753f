"""Has jobdoctor judge facts that were recorded on a real card, as they are or edited.

A copy of jobdoctor finds, in its probe's place, a script that prints them.
"""

import copy
import json
import shutil

from support.product import JOBDOCTOR, REPOSITORY, diagnose, jobdoctor


def recorded(name="h100"):
    return json.loads((REPOSITORY / f"tests/gpu/recorded/{name}.json").read_text())


def result(card, metric, sustained=False):
    (found,) = [
        each
        for each in card["measurements"]
        if each["metric"] == metric and each.get("is_sustained", False) == sustained
    ]
    return found


def slow_down(card, metrics, share, sustained=False, **state):
    """Leaves these results `share` of their speed, with these readings from NVML."""
    for metric in metrics:
        measurement = result(card, metric, sustained)
        measurement["seconds"] /= share
        measurement.setdefault("state", {}).update(state)


def multiply(facts, count):
    """Makes a host with one card into one with `count` of them, and returns those."""
    (model,), (card,) = facts["driver"]["cards"], facts["cards"]
    facts["driver"]["cards"] = [{**model, "identity": str(n)} for n in range(count)]
    facts["cards"] = [
        {**copy.deepcopy(card), "ordinal": n, "number": n, "bus": f"0000:0{n}:00.0"}
        for n in range(count)
    ]
    return facts["cards"]


def rows(report, card=0):
    return {row["name"]: row for row in report.json["gpu"]["cards"][card]["results"]}


class Replay:
    def __init__(self, folder):
        self.program = shutil.copy(JOBDOCTOR, folder)
        self.probe = folder / "agents/gpu/jobdoctor-gpu"
        self.probe.parent.mkdir(parents=True)

    def _options(self, facts):
        self.probe.with_name("facts").write_text(f"jobdoctor-gpu facts {json.dumps(facts)}\n")
        self.probe.write_text('#!/bin/sh\nexec cat "$(dirname "$0")/facts"\n')
        self.probe.chmod(0o755)
        return {"prefix": ["sh", "-c", 'shift; exec "$0" "$@"', self.program]}

    def judge(self, facts, *flags):
        return diagnose("gpu", *flags, **self._options(facts))

    def run(self, facts, *flags):
        return jobdoctor("gpu", *flags, **self._options(facts))

    def text(self, facts, *flags):
        return self.run(facts, *flags).stdout
