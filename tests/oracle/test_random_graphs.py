"""Random library graphs. For a long run: JOBDOCTOR_GRAPHS=1000 JOBDOCTOR_FIRST_SEED=5000."""

import os
from collections import Counter

import pytest

from support.elf_graphs import random_graph
from support.elf_machines import EVERY, X86_64, on
from support.elf_oracle import compare, observe
from support.elf_site import Site

GRAPHS = int(os.environ.get("JOBDOCTOR_GRAPHS", "80"))  # for each machine
FIRST_SEED = int(os.environ.get("JOBDOCTOR_FIRST_SEED", "0"))


@on(*EVERY)
@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + GRAPHS))
def test_random_graph(site, seed):
    env = random_graph(site, seed)
    compare(site, observe(site, env=env), env=env)


def test_graphs_are_a_mix_of_healthy_and_broken(tmp_path):
    faults = Counter()
    for seed in range(30):
        site = Site(tmp_path / str(seed), X86_64)
        faults[observe(site, env=random_graph(site, seed)).fault] += 1
    assert 10 <= faults[None] <= 22 and len(faults) >= 4, faults
