"""The published JSON Schema of reports."""

import functools
import json
from pathlib import Path

SCHEMA = json.loads((Path(__file__).parents[2] / "docs/report.schema.json").read_text())

try:
    import fastjsonschema
except ImportError:  # as on a GPU machine that runs a few tests; tests/reports insists on it
    fastjsonschema = None


@functools.cache
def _validator():
    return fastjsonschema.compile(SCHEMA)


def validate(report):
    if fastjsonschema:
        _validator()(report)
