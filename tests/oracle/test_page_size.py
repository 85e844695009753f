"""Pages of 64 KiB, as many Arm and POWER hosts have. QEMU gives them to loader and model alike."""

import json

import pytest

from support.elf_machines import AARCH64, X86_64, on
from support.elf_oracle import loads, on_large_pages

LARGE = ["-z", "max-page-size=65536"]


@on(X86_64)
@pytest.mark.parametrize(
    "flags, fits", [([], False), (["-z", "noseparate-code"], False), (LARGE, True)]
)
def test_library_must_be_laid_out_for_the_hosts_pages(site, flags, fits):
    site.program(needs=["liba.so"], runpath="@/lib", flags=LARGE)
    site.library("lib/liba.so", defines=["data_table"], flags=flags)
    loads(site, ["lib/liba.so"])
    real, model = on_large_pages(site)
    assert (real.returncode, model.returncode) == ((0, 0) if fits else (127, 1)), model
    assert ("max-page-size" in model.stdout) != fits


@on(AARCH64)
@pytest.mark.parametrize("flags, is_said", [([], True), (LARGE, False)])
def test_page_size_of_another_architecture_is_unknown(site, flags, is_said):
    site.program(needs=["liba.so"], runpath="@/lib")
    site.library("lib/liba.so", defines=["data_table"], flags=flags)
    assert ("page size" in json.dumps(loads(site, ["lib/liba.so"]).not_checked)) == is_said
