"""Bars and rooflines, from facts that were recorded on real cards."""

import itertools
import math

import pytest

from support.gpu_replay import multiply, recorded, result, rows, slow_down
from support.samples import sample

BARS = """[e.closest("tr").firstChild.firstChild.textContent.trim(),
  e.firstChild.getBoundingClientRect().width / parseFloat(getComputedStyle(e, "::after").left)]"""


def test_bars_are_in_proportion_to_the_expected(view, replay):
    facts = recorded()
    slow_down(facts["cards"][0], ["memory"], 0.5)
    report = replay.judge(facts)
    page = view(report.json)
    expected = {
        name: row["percent"] / 100 for name, row in rows(report).items() if "percent" in row
    }
    assert dict(page.each(".card .gauge", BARS)) == pytest.approx(expected, abs=0.01)
    assert page.each(".card tr:has(.badge) :is(th, .badge)", "e.firstChild.textContent.trim()") == [
        "memory",
        "low",
    ]


def test_workloads_lie_where_the_axes_say(view, replay):
    facts = recorded("h200-suite")
    page = view(replay.judge(facts).json)

    def scale(kind, attribute, offset=0):
        ticks = page.each(
            f".rule + text.{kind}", f"[+e.textContent, +e.getAttribute('{attribute}')]"
        )
        (low, start), (high, end) = ticks[0], ticks[-1]
        return lambda at: low * (high / low) ** ((at + offset - start) / (end - start))

    intensity, rate = scale("x", "x"), scale("y", "y", 4)
    dots = page.each(
        "circle", "[e.textContent.split(':')[0], e.cx.baseVal.value, e.cy.baseVal.value]"
    )
    drawn = {name: (intensity(x), rate(y)) for name, x, y in dots}
    for each in facts["cards"][0]["measurements"]:
        if "workload" not in each:
            continue
        name = each["workload"] + ", large" * each.get("is_large", False)
        if each.get("flops"):
            real = (each["flops"] / each["bytes"], each["flops"] / each["seconds"] / 1e12)
            assert drawn[name] == pytest.approx(real, rel=0.01)
        else:
            assert name not in drawn and name in page.each(".roofline li")[-1]
    assert len(drawn) == 16 and sorted(page.each(".label")) == sorted(drawn)

    ridge = page.each(".roof.limit", "e.getAttribute('d').match(/L(.*) (.*)H/).slice(1)")[0]
    assert (intensity(float(ridge[0])), rate(float(ridge[1]))) == pytest.approx(
        (66.9e12 / 4814e9, 66.9), rel=0.01
    )
    places = page.each(".label", "[+e.getAttribute('x'), +e.getAttribute('y')]")
    assert min(math.dist(*pair) for pair in itertools.combinations(places, 2)) >= 10


def test_a_bound_is_not_called_expected(view, replay):
    page = view(replay.judge(recorded("h200-suite")).json)
    judged, bounded = page.each(".card table")
    assert "expected" in judged and "sgemm" not in judged
    assert "expected" not in bounded and "sgemm" in bounded


def test_a_report_without_peaks_has_a_roofline_of_what_it_has(view):
    assert view(sample("gpu-1")).each(".roofline li") == [
        "expected: 4,333 GB/s and 66.9 TFLOP/s",
        "measured: 4,380 GB/s and 32.6 TFLOP/s",
    ]


def test_of_many_cards_the_faulty_come_first(view, replay, tmp_path):
    facts = recorded()
    cards = multiply(facts, 200)
    slow_down(cards[150], ["memory"], 0.5)
    result(cards[170], "fp64")["wrong"] = "3 of 64 values differ"
    page = view(replay.judge(facts).json)
    shown = page.each(".card[open] summary")
    assert [title.split()[1] for title in shown] == ["150", "170", "0"]
    assert shown[0].endswith("memory is low") and shown[1].endswith("fp64 is wrong")
    assert page.each("#cards > figure td:last-child")[:2] == ["1 of 200", "0 of 200"]
    assert (tmp_path / "viewed.html").stat().st_size < 120_000
