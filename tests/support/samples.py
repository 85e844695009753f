"""The reports in tests/saved."""

import json

import pytest

from support.product import REPOSITORY

FOLDER = REPOSITORY / "tests/saved"
each_sample = pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.json")))


def sample(name):
    return json.loads((FOLDER / f"{name}.json").read_text())
