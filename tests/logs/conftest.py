import pytest

from support.cluster import LocalHost
from support.desk import Desk


@pytest.fixture
def desk(tmp_path):
    host = LocalHost()
    yield Desk(host, tmp_path)
    host.close()
