"""The verdict on jobs as clusters run them: many cards and hosts, and ranks that differ.

There is one card to try on, so these facts are made up."""

import pytest
from support.verdict import rejudge

SECONDS = 100.0


def trace(pid, cards, busy=95.0, **more):
    times = {"busy_seconds": busy, "kernel_seconds": busy, "work_seconds": busy}
    return {"pid": pid, "cards": [f"GPU-{n}" for n in cards], "launches": 1000, **times, **more}


def rank(number, *traces, seconds=SECONDS, **more):
    gpu = {"processes": [{**each, "rank": number} for each in traces]}
    return {"host": "n1", "rank": number, "seconds": seconds, "gpu": gpu, **more}


def card(number, users, seconds=SECONDS, **more):
    """`users` gives the busy time of each process id."""
    return {
        "number": number,
        "name": "H100",
        "uuid": f"GPU-{number}",
        "users": [{"pid": pid, "busy": busy, "busy_beside": busy} for pid, busy in users.items()],
        "busy": sum(users.values()),
        "shared": seconds if len(users) > 1 else 0.0,
        "names_busy_users": True,
        **more,
    }


def watch(*cards, seconds=SECONDS):
    return {"seconds": seconds, "cards": list(cards)}


def processor(waited=0.0, others=0.0, seconds=SECONDS, cpus=(0,), **more):
    """One busy thread, which waited for that part of the time."""
    ran = seconds * (1 - waited)
    busy = [int(1000 * (ran + others * seconds) / len(cpus))] * len(cpus)
    times = {"seconds": seconds, "cpu_seconds": ran, "running": ran, "demand": seconds}
    where = {"cpus": list(cpus), "host_cpus": 64, "busy_milliseconds": busy}
    return {**times, **where, "lost": seconds * waited, "most_threads": 1, **more}


def stray_contexts(shift=0):
    """Each rank works on its own card, and has also touched card 0. NVML's ids may be shifted."""
    first = card(0, {shift + 10 + n: 0.0 if n else 95.0 for n in range(4)})
    cards = watch(first, *(card(n, {shift + 10 + n: 95.0}) for n in range(1, 4)))
    others = [rank(n, trace(10 + n, [0, n])) for n in range(1, 4)]
    return [rank(0, trace(10, [0]), cards=cards), *others]


def neighbour_on(number, count):
    """The job has a context on every card, and works on card 0."""
    users = [{10: 0.0} for _ in range(count)]
    users[number][99] = 50.0 if number == 0 else 100.0
    users[0][10] = 50.0 if number == 0 else 95.0
    cards = watch(*(card(n, each) for n, each in enumerate(users)))
    return [rank(0, trace(10, range(count)), cards=cards)]


def confined(second):
    """A control group shows each rank its own card only."""
    first = rank(0, trace(10, [0]), cards=watch(card(0, {10: 95.0})))
    return [first, rank(1, trace(11, [1]), **second)]


def one_after_the_other():
    half = watch(card(0, {10: 50.0, 11: 0.0}, 50.0), seconds=50.0)
    early = rank(0, trace(10, [0], 50.0), seconds=50.0, cards=half)
    return [early, rank(1, trace(11, [0], 50.0))]


def alone(own, **more):
    return [rank(0, own, cards=watch(card(0, {10: own["busy_seconds"]})), **more)]


def in_nccl(*seconds, name="ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage)"):
    ranks = [
        rank(n, trace(10 + n, [n], kernels=[{"name": name, "launches": 100, "seconds": each}]))
        for n, each in enumerate(seconds)
    ]
    ranks[0]["cards"] = watch(*(card(n, {10 + n: 95.0}) for n in range(len(ranks))))
    return ranks


def on_processor(loading_seconds):
    loads = {"has_cuda": True, "loading_seconds": loading_seconds}
    return [rank(0, seconds=6.0, cpu=processor(seconds=6.0), loads=loads, cards=watch(card(0, {})))]


def crowded_for(seconds):
    use = processor(0.5, 0.5, seconds)
    return [rank(0, seconds=seconds, cpu=use), rank(1, cpu=processor(cpus=[1]))]


def after_many_processes(count):
    cards = watch(card(0, {10: 40.0, **{1000 + n: 0.0 for n in range(count)}}, busy=100.0))
    return [rank(0, trace(10, [0]), cards=cards)]


CASES = {
    "stray contexts": (stray_contexts(), "none", []),
    "stray contexts in a container": (stray_contexts(shift=500), "none", []),
    "a neighbour on a card that is not worked on": (neighbour_on(1, 2), "none", []),
    "a neighbour on the one of eight that is": (neighbour_on(0, 8), "machine", ["gpu-shared"]),
    "confined, and both sampled": (confined({"cards": watch(card(1, {11: 95.0}))}), "none", []),
    "confined, and one not sampled": (confined({}), "unknown", []),
    "confined, with a neighbour on the second card": (
        confined({"cards": watch(card(1, {11: 50.0, 99: 50.0}))}),
        "machine",
        ["gpu-shared"],
    ),
    "the sampler ends half way": (one_after_the_other(), "unknown", []),
    "a few processes came and went": (after_many_processes(20), "none", []),
    "more came than are followed": (after_many_processes(127), "unknown", []),
    "NVML lists nobody": ([rank(0, trace(10, [0]), cards=watch(card(0, {})))], "unknown", []),
    "records were dropped": (alone(trace(10, [0], 30.0, lost_records=5)), "unknown", []),
    "a neighbour on the processor of a rank that waits for its card": (
        alone(trace(10, [0]), cpu=processor(0.5, 0.5)),
        "none",
        [],
    ),
    "the same, and the card goes idle": (
        alone(trace(10, [0], 45.0), cpu=processor(0.5, 0.5)),
        "machine",
        ["cpu-shared"],
    ),
    "the hypervisor takes from an unbound thread": (
        [rank(0, cpu=processor(cpus=range(16), stolen=50.0))],
        "machine",
        ["cpu-shared"],
    ),
    "a rank that ends early was held up": (crowded_for(4.0), "none", []),
    "a rank that lasts was held up": (crowded_for(SECONDS), "machine", ["cpu-shared"]),
    "even time in NCCL": (in_nccl(30.0, 32.0, 31.0, 29.0), "none", []),
    "ranks wait in NCCL for one": (in_nccl(60.0, 61.0, 5.0, 59.0), "unknown", []),
    "stages of a pipeline": (in_nccl(60.0, 5.0, name="ncclDevKernel_SendRecv"), "none", []),
    "imports only": (on_processor(5.0), "none", []),
    "imports, and then computes": (on_processor(2.0), "application", ["gpu-unused"]),
}


@pytest.mark.parametrize("name", CASES)
def test_blame(tmp_path, name):
    ranks, blame, codes = CASES[name]
    report = rejudge(tmp_path, {"ranks": ranks})
    assert (report.json["blame"], report.codes) == (blame, codes)


def test_the_rank_that_nccl_waits_for_is_named(tmp_path):
    report = rejudge(tmp_path, {"ranks": in_nccl(60.0, 61.0, 5.0, 59.0)})
    assert "longer than rank 2" in "\n".join(report.json["blame_evidence"])


def test_none_does_not_clear_the_network(tmp_path):
    report = rejudge(tmp_path, {"ranks": in_nccl(70.0, 70.0)})
    assert "70% of the run went to communication" in "\n".join(report.json["blame_evidence"])


@pytest.mark.parametrize("busy_cards, cure", [(1, "its own card"), (2, "one rank for each card")])
def test_own_cards_are_advised_only_if_some_are_spare(tmp_path, busy_cards, cure):
    ranks = [rank(n, trace(10 + n, [n // 2], 100.0)) for n in range(2 * busy_cards)]
    users = [{10 + 2 * n: 50.0, 11 + 2 * n: 50.0} if n < busy_cards else {} for n in range(2)]
    ranks[0]["cards"] = watch(*(card(n, each) for n, each in enumerate(users)))
    assert cure in rejudge(tmp_path, {"ranks": ranks}).only("gpu-shared")["fixes"][0]["text"]
