"""The rules, on facts recorded from real cards, and on copies edited to show other faults."""

import pytest
from support.gpu_replay import Replay, multiply, recorded, result, rows, slow_down
from support.product import jobdoctor, words

KERNELS = ["memory", "fp32", "fp64", "tensor"]
PINNED = ["pinned to card", "pinned from card"]
IDLE, POWER_CAP = 0x1, 0x4


@pytest.fixture(scope="module")
def replay(tmp_path_factory):
    return Replay(tmp_path_factory.mktemp("replay"))


@pytest.fixture
def facts():
    return recorded()


@pytest.fixture
def card(facts):
    return facts["cards"][0]


def assert_healthy(report):
    assert (report.status, report.verdict, report.findings) == (0, "ok", []), report


def sole(report, code, severity="warning"):
    """The summary and evidence of the only finding."""
    assert [(each["code"], each["severity"]) for each in report.findings] == [(code, severity)]
    assert report.status == (1 if severity == "error" else 0), report
    return words(report.findings[0])


def test_the_real_card_is_healthy_though_it_met_its_power_cap(replay, facts, card):
    assert result(card, "tensor", sustained=True)["state"]["throttles"] == POWER_CAP
    report = replay.judge(facts, "--strict")
    assert_healthy(report)
    assert report.not_checked == []


def test_expected_values_follow_from_the_attributes(replay, facts):
    table = rows(replay.judge(facts))
    assert table["memory"]["expected"] == pytest.approx(0.9 * 2 * 2.619 * 5120 / 8, rel=1e-4)
    assert table["fp32"]["expected"] == pytest.approx(2 * 132 * 128 * 1.98e-3, rel=1e-4)
    assert table["fp64"]["expected"] == pytest.approx(2 * 132 * 64 * 1.98e-3, rel=1e-4)
    assert "PCIe 5 x16" in table["pinned to card"]["basis"]
    for name in ["launch", "pageable to card"]:
        assert "expected" not in table[name] and table[name]["verdict"] == "correct"
        assert "give none" in table[name]["basis"]


def test_a_card_of_the_future_is_still_judged(replay, facts, card):
    facts["driver"]["cards"][0].update(major=14, name="NVIDIA X900")
    report = replay.judge(facts)
    assert_healthy(report)
    assert "assumed" in rows(report)["fp32"]["basis"] and "expected" not in rows(report)["tensor"]
    slow_down(card, ["fp32"], 0.5)
    sole(replay.judge(facts), "gpu-below-expected")


def test_a_card_with_nothing_to_judge_it_by_is_not_ok(replay, facts, card):
    card["is_integrated"] = True
    report = replay.judge(facts)
    assert (report.status, report.verdict, report.findings) == (3, "incomplete", [])


def test_a_card_without_room_for_the_tests_is_not_ok(replay, facts, card):
    result(card, "memory")["skipped"] = "no room"
    report = replay.judge(facts)
    assert report.status == 3
    assert report.not_checked == [{"what": "memory on card 0", "why": "no room"}]


def test_a_link_faster_than_pcie_is_not_held_to_it(replay, facts, card):
    slow_down(card, PINNED, 8)
    assert "expected" not in rows(replay.judge(facts))["pinned to card"]


def test_dcgms_pass_mark_for_memory_is_too_low(replay, facts, card):
    slow_down(card, ["memory"], 0.95)
    assert_healthy(replay.judge(facts))
    slow_down(card, ["memory"], 0.63 / 0.95)
    assert "memory: 1,9" in sole(replay.judge(facts), "gpu-below-expected")


def test_fp64_alone_may_be_cut_down_by_design(replay, facts, card):
    slow_down(card, ["fp64"], 0.03)
    assert "by design" in sole(replay.judge(facts), "gpu-below-expected", "note")


@pytest.mark.parametrize(
    "throttles, cause",
    [(0x20, "heat"), (0x48, "heat"), (0x88, "power brake"), (0x8, "hardware"), (0x4, "power cap")],
)
def test_throttling(replay, facts, card, throttles, cause):
    slow_down(card, KERNELS, 1, throttles=throttles)
    assert_healthy(replay.judge(facts))
    slow_down(card, ["fp32", "fp64"], 0.25, clock_mhz=495, celsius=91)
    said = sole(replay.judge(facts), "gpu-throttled")
    assert cause in said and "495 of 1980 MHz, at 91 C" in said


def test_throttling_that_only_stress_brings_out(replay, facts, card):
    slow_down(card, KERNELS, 0.6, sustained=True, throttles=POWER_CAP, clock_mhz=1200)
    assert_healthy(replay.judge(facts))
    slow_down(card, KERNELS, 1, sustained=True, throttles=POWER_CAP | 0x20)
    assert "fp32, sustained" in sole(replay.judge(facts), "gpu-throttled")


def test_idle_readings_raise_no_alarm(replay, facts, card):
    slow_down(card, KERNELS + PINNED, 1, throttles=IDLE, clock_mhz=345, link_generation=1)
    assert_healthy(replay.judge(facts))


def test_lowered_power_limit(replay, facts, card):
    card["health"]["limit_watts"] = 200
    sole(replay.judge(facts), "gpu-limited", "note")
    slow_down(card, ["fp32"], 0.6, throttles=POWER_CAP, clock_mhz=1200)
    assert "200 W, and the card's default is 700 W" in sole(replay.judge(facts), "gpu-limited")


@pytest.mark.parametrize(
    "metric, reading, said",
    [("fp32", {"clock_mhz": 990}, "990 of 1980"), ("memory", {"memory_mhz": 1310}, "1310 of 2619")],
)
def test_lowered_clock(replay, facts, card, metric, reading, said):
    slow_down(card, [metric], 0.5, **reading)
    assert said in sole(replay.judge(facts), "gpu-limited")


@pytest.mark.parametrize("generation, width, share", [(5, 4, 0.25), (3, 16, 0.25), (4, 16, 0.52)])
def test_degraded_link(replay, facts, card, generation, width, share):
    slow_down(card, PINNED, share, link_generation=generation, link_width=width)
    said = sole(replay.judge(facts), "gpu-link-slow")
    assert f"PCIe {generation} x{width}, where it could be PCIe 5 x16" in said


def test_older_slot(replay, facts, card):
    card["health"]["link_generation"] = 3
    slow_down(card, PINNED, 0.25, link_generation=3)
    assert "the slot only 3" in sole(replay.judge(facts), "gpu-link-slow", "note")


def test_far_numa_node(replay, facts, card):
    card["near_cpus"] = "48-95"
    assert_healthy(replay.judge(facts))
    slow_down(card, PINNED, 0.5)
    assert "CPUs 48-95" in sole(replay.judge(facts), "gpu-far-numa")


def test_a_real_busy_neighbour_is_named(replay):
    facts = recorded("h200-shared")
    assert "gpu_peers (process" in sole(replay.judge(facts), "gpu-shared")
    del facts["cards"][0]["health"]["neighbours"]  # as in another container
    assert "other processes" in sole(replay.judge(facts), "gpu-shared")


def test_an_idle_neighbour_is_not_blamed(replay, facts, card):
    card["health"]["neighbours"] = [{"pid": 7, "name": "note\x1b[2Jbook%s"}]
    assert_healthy(replay.judge(facts))
    assert "note\\x1b[2Jbook%s (process 7)" in replay.text(facts)
    slow_down(card, ["fp32"], 0.5, throttles=0x40)
    sole(replay.judge(facts), "gpu-throttled")


def test_heat_is_not_put_down_to_a_neighbour(replay):
    facts = recorded("h200-shared")
    slow_down(facts["cards"][0], ["fp32"], 0.5, throttles=0x40, clock_mhz=990)
    assert sorted(replay.judge(facts).codes) == ["gpu-shared", "gpu-throttled"]


def test_launch_blocking(replay, facts):
    facts["launch_blocking"] = "0"
    assert_healthy(replay.judge(facts))
    facts["launch_blocking"] = "1"
    sole(replay.judge(facts), "gpu-launch-blocking")


@pytest.mark.parametrize(
    "reading, severity, said",
    [
        ({"uncorrected_errors": 3}, "error", "3 uncorrectable"),
        ({"has_failed_repair": True}, "error", "could not be remapped"),
        ({"has_pending_repair": True}, "warning", "next reset"),
    ],
)
def test_memory_errors(replay, facts, card, reading, severity, said):
    card["health"]["remapped_rows"] = 2
    assert_healthy(replay.judge(facts))
    card["health"].update(reading)
    assert said in sole(replay.judge(facts), "gpu-memory-errors", severity)


def test_memory_totals_that_differ(replay, facts, card):
    card["memory_bytes"] = 2**32 - 1
    assert "4095 MiB, and NVML 81559" in sole(replay.judge(facts), "gpu-memory-mismatch")


def test_a_mig_instance_is_judged_by_its_own_part(replay, facts, card):
    card["health"]["is_partitioned"] = True
    card.update(multiprocessors=16, memory_bytes=10 << 30)
    for sustained in (False, True):
        slow_down(card, KERNELS, 16 / 132, sustained)
    report = replay.judge(facts)
    assert "16 SMs" in sole(report, "gpu-partitioned", "note")
    assert "the memory speed of card 0" in [gap["what"] for gap in report.not_checked]


def test_persistence_matters_only_if_the_start_is_slow(replay, facts, card):
    card["health"]["lacks_persistence"] = True
    assert_healthy(replay.judge(facts))
    facts["driver"]["init_seconds"] = 4.2
    assert "4.2 s" in sole(replay.judge(facts), "gpu-slow-start", "note")


@pytest.mark.parametrize(
    "mode, error, status, said",
    [
        (2, 46, 1, "prohibits"),
        (3, 46, 3, "exclusive"),
        (0, 222, 3, "do not suit"),
        (0, 2, 3, "free"),
    ],
)
def test_cards_that_refuse_the_probe(replay, facts, card, mode, error, status, said):
    card.update(compute_mode=mode, error=error, measurements=[])
    report = replay.judge(facts)
    assert (report.status, report.codes) == (status, ["gpu-failed"] if status == 1 else [])
    assert said in report.stdout


def test_without_nvml_the_speed_is_judged_and_the_rest_is_not(replay, facts, card):
    del card["health"]
    report = replay.judge(facts)
    assert_healthy(report)
    assert "ECC errors" in report.not_checked[0]["what"]
    assert "expected" not in rows(report)["pinned to card"]


@pytest.mark.parametrize("metric", ["fp32", "tensor", "beyond 4 GiB"])
def test_a_wrong_result_is_an_error_at_any_speed(replay, facts, card, metric):
    result(card, metric)["wrong"] = "1 of 9 words are wrong"
    assert metric in sole(replay.judge(facts), "gpu-wrong-result", "error")


@pytest.mark.parametrize("share, code", [(0.88, "gpu-outlier"), (0.5, "gpu-below-expected")])
def test_one_slow_card_of_eight(replay, facts, share, code):
    cards = multiply(facts, 8)
    slow_down(cards[2], KERNELS, 0.96)
    assert_healthy(replay.judge(facts))
    slow_down(cards[5], ["memory"], share)
    assert sole(replay.judge(facts), code).splitlines()[0].endswith(" card 5")
    assert replay.text(facts).count(" measured ") == 2  # the slow card's table, and one other


def test_one_cause_on_many_cards_is_one_finding(replay, facts):
    for card in multiply(facts, 8)[:3]:
        slow_down(card, ["fp32"], 0.5, throttles=0x20)
    assert sole(replay.judge(facts), "gpu-throttled").startswith("heat throttles cards 0-2")


def test_baseline(replay, facts, card, tmp_path):
    baseline = tmp_path / "baseline.json"
    baseline.write_text(replay.judge(facts).stdout)
    slow_down(card, ["memory"], 0.97)
    report = replay.judge(facts, "--baseline", baseline)
    assert_healthy(report)
    assert rows(report)["memory"]["baseline"] == pytest.approx(3062, rel=0.01)

    slow_down(card, ["memory"], 0.9)
    slow_down(card, ["launch"], 0.2)
    assert_healthy(replay.judge(facts))
    said = sole(replay.judge(facts, "--baseline", baseline), "gpu-regressed")
    assert "memory: " in said and "launch: " in said

    facts["driver"]["cards"][0]["name"] = "NVIDIA H200"
    report = replay.judge(facts, "--baseline", baseline)
    assert report.findings == [] and "baseline" in report.not_checked[0]["what"]


def test_workloads_are_shown_against_their_bounds(replay):
    report = replay.judge(recorded("h200-suite"))
    assert_healthy(report)
    table = rows(report)
    assert len([name for name in table if name.endswith(", large")]) == 11
    assert "memory" in table["stencil, large"]["basis"]
    assert "fp32" in table["sgemm, large"]["basis"]
    assert 50 < table["sgemm, large"]["percent"] < 100


def test_a_saved_report_shows_the_same_table(replay, facts, tmp_path):
    saved = tmp_path / "report.json"
    saved.write_text(replay.judge(facts).stdout)
    shown = jobdoctor("show", saved).stdout
    assert "% #################### ok" in shown
    assert shown.splitlines()[:-1] == replay.text(facts).splitlines()[:-1]


def test_a_build_without_kernels_says_so(replay, facts):
    facts.update(has_kernels=False, cards=[])
    report = replay.judge(facts)
    assert report.status == 3 and "without nvcc" in report.not_checked[0]["why"]
