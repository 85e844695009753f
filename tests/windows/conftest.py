import shutil

import pytest

from support.product import SANITIZED
from support.wine import EXE, Wine


@pytest.fixture(scope="session")
def wine(tmp_path_factory):
    if SANITIZED:
        pytest.skip("Wine's tests run once, without the sanitizers")
    if not shutil.which("wine") or not EXE.exists():
        pytest.skip("needs Wine and jobdoctor64.exe, which `./dev test` provides on x86-64")
    folder = tmp_path_factory.mktemp("wine")
    prefix = Wine(folder)
    yield prefix
    prefix.close()
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def site(wine):
    """An empty folder on Wine's drive C:. DLLs put in Windows' folders are removed afterwards."""
    before = set(wine.drive.glob("windows/**/*.dll"))
    folder = wine.drive / "site"
    folder.mkdir()
    yield folder
    shutil.rmtree(folder)
    for path in set(wine.drive.glob("windows/**/*.dll")) - before:
        path.unlink()
