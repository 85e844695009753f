"""Fixtures for the tests of Java, Python and CUDA."""

import pytest

from support.cluster import LocalHost
from support.desk import Desk
from support.java import compile_classes
from support.python import make_venv


@pytest.fixture
def desk(tmp_path):
    host = LocalHost()
    yield Desk(host, tmp_path)
    host.close()


@pytest.fixture
def cluster_desk(cluster, tmp_path):
    yield Desk(cluster, tmp_path)
    cluster.reset()


@pytest.fixture(scope="session")
def app_jar(tmp_path_factory):
    return compile_classes(tmp_path_factory.mktemp("java"))


@pytest.fixture
def java(desk, app_jar):
    """A desk with app.jar on it, and a temporary folder for the JVM."""
    desk.write("app.jar", app_jar)
    (desk / "tmp").mkdir()
    desk.env["JAVA_TOOL_OPTIONS"] = f"-Djava.io.tmpdir={desk / 'tmp'}"
    return desk


@pytest.fixture
def python(desk):
    """A desk with an empty virtual environment, whose `python` is first on the PATH."""
    make_venv(desk / "venv")
    desk.env.update(PATH=f"{desk / 'venv/bin'}:/usr/bin:/bin", PYTHONDONTWRITEBYTECODE="1")
    return desk
