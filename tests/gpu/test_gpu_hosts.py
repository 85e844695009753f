"""`jobdoctor gpu -- LAUNCHER`, with real launchers on private hosts, and imaginary cards."""

import shlex

import pytest
from support.mpi import HYDRA, OPENMPI
from support.product import diagnose, words

FORWARDING = f"{OPENMPI} -x LD_LIBRARY_PATH"


def examine(job, env, line, *flags):
    job.env = env
    with job.untouched():
        return diagnose("gpu", *flags, "--", *shlex.split(line), prefix=job.prefix())


def places(report):
    return [(card["host"], card["number"]) for card in report.json["gpu"]["cards"]]


def test_every_card_of_every_host_once_and_the_slow_one_named(cluster_job, fake_card):
    env = {**fake_card, "FAKE_CARDS": 2, "FAKE_SLOW": "n2:1"}
    report = examine(cluster_job, env, f"{HYDRA} -hosts n1,n2 -ppn 2 -n 4")
    assert places(report) == [("n1", 0), ("n1", 1), ("n2", 0), ("n2", 1)], report
    assert report.codes == ["gpu-below-expected"]
    assert report.findings[0]["summary"].endswith("card 1 on n2")
    assert report.findings[0]["hosts"] == ["n2"]


@pytest.mark.parametrize("second, cards, codes", [(1, [0, 1], []), (0, [0], ["gpu-shared"])])
def test_ranks_that_each_see_one_card(local_job, fake_card, second, cards, codes):
    rank = "-n 1 env CUDA_VISIBLE_DEVICES={} ./app"  # the application must not be started
    report = examine(local_job, fake_card, f"{OPENMPI} {rank.format(0)} : {rank.format(second)}")
    assert ([number for _, number in places(report)], report.codes) == (cards, codes), report
    assert [finding["ranks"] for finding in report.findings] == [[0, 1]] * len(codes)


def test_a_host_without_a_driver_leaves_the_question_open(cluster_job, fake_card, tmp_path):
    (tmp_path / "libcuda.so.1").write_text("hides any real driver")
    line = f"{FORWARDING} -H n2 -n 1 ./app : -x LD_LIBRARY_PATH={tmp_path} -H n3 -n 1"
    report = examine(cluster_job, fake_card, line)
    assert (report.status, places(report)) == (3, [("n2", 0)]), report
    assert {"what": "GPUs on n3", "why": "no NVIDIA driver"} in report.not_checked


def test_a_dead_host_is_named(cluster_job, fake_card):
    cluster_job.place.set_host("n3", "refuse")
    report = examine(cluster_job, fake_card, f"{FORWARDING} -H n1,n2,n3")
    assert report.status == 1 and "n3" in words(report.only("host-silent"))
    assert "GPUs on n[1-2]" in [gap["what"] for gap in report.not_checked]
