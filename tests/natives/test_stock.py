"""What is installed on this machine works, so it must raise no alarm."""

from pathlib import Path

import pytest

from support.desk import is_quiet
from support.product import diagnose
from support.python import PYTHON

JDKS = sorted({path.parents[1].resolve() for path in Path("/usr/lib/jvm").glob("*/bin/java")})
PYTHONS = [PYTHON, *sorted(Path.home().glob(".pyenv/versions/3*/bin/python"))]


@pytest.mark.parametrize("jdk", JDKS, ids=lambda path: path.name)
def test_jdk(jdk):
    assert is_quiet(diagnose("libs", jdk)).json["files"] > 20
    is_quiet(diagnose("libs", *jdk.glob("lib/*.so")))
    is_quiet(diagnose("check", "--", jdk / "bin/java", "-version"))


@pytest.mark.parametrize("python", PYTHONS, ids=lambda path: path.resolve().name)
def test_pythons_own_extensions(python):
    real = python.resolve()
    extensions = sorted(real.parents[1].glob(f"lib/{real.name}/lib-dynload/*.so"))
    if not extensions:
        pytest.skip("its extensions are somewhere else")
    assert is_quiet(diagnose("libs", *extensions)).findings == []
    report = is_quiet(diagnose("check", "--", python, "-c", "import ssl, sqlite3, ctypes, asyncio"))
    assert any(each["name"].startswith("libssl") for each in report.objects)
