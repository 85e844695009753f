"""jobdoctor.exe writes the same page as the Linux build."""

import pytest

from support.product import jobdoctor
from support.samples import FOLDER
from support.wine import EXE


@pytest.mark.parametrize("name", ["check-2", "gpu-2", "run-2"])
def test_the_same_page(wine, tmp_path, name):
    saved = FOLDER / f"{name}.json"
    wine.run(EXE, "show", "--format", "html", "-o", f"Z:{tmp_path}/page.html", f"Z:{saved}")
    assert (tmp_path / "page.html").read_text() == jobdoctor("show", "--format=html", saved).stdout
