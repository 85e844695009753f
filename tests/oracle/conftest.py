import pytest

from support.elf_root import make_root
from support.elf_site import Site


@pytest.fixture
def site(tmp_path, machine):
    return Site(tmp_path, machine)


@pytest.fixture
def root(tmp_path, machine):
    return make_root(tmp_path, machine)
