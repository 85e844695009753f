"""What holds for every HTML page, as Chromium lays it out."""

import json
import re

import pytest

from support.product import jobdoctor
from support.samples import FOLDER, each_sample, sample

# For each piece of text, its contrast with the nearest background, as WCAG defines that.
CONTRASTS = """(() => {
  const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(part => part / 255)
    .map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
    .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
  const behind = e => getComputedStyle(e).backgroundColor.startsWith("rgba")
    ? behind(e.parentElement) : getComputedStyle(e).backgroundColor;
  return [...document.querySelectorAll("body *:not(svg *)")]
    .filter(e => [...e.childNodes].some(node => node.nodeValue?.trim()))
    .map(e => light(getComputedStyle(e).color) / light(behind(e)))
    .map(ratio => Math.max(ratio, 1 / ratio));
})()"""


def words_of(text):
    return set(re.findall(r"\w+(?:[.,]\d+)*", text.lower()))


@each_sample
def test_it_says_all_that_the_text_says(view, name):
    page = view(sample(name))
    text = jobdoctor("show", FOLDER / f"{name}.json").stdout
    framing = {"verdict", "more", "explain", "jobdoctor", "x"}
    assert words_of(text) - words_of(" ".join(page.each("body, body *"))) <= framing


@each_sample
def test_the_verdict_and_fixes_come_first_and_links_lead_somewhere(view, name):
    report = sample(name)
    page = view(report, obeys_policy=True)
    assert page.each("header, section", "e.id")[:2] == ["verdict", "findings"]
    assert page.each(".finding h3") == [finding["summary"] for finding in report["findings"]]
    fixes = [fix for finding in report["findings"] for fix in finding["fixes"]]
    assert page.each(".fix pre") == [fix["command"] for fix in fixes if "command" in fix]
    assert page.boxes(".fix")[0]["top"] < 700
    assert all(page.each("a", "!!document.querySelector(e.getAttribute('href'))"))


@each_sample
def test_it_fits_a_telephone_and_is_legible_in_light_and_dark(view, name):
    backgrounds = set()
    for scheme in ("light", "dark"):
        page = view(sample(name), width=340, scheme=scheme)
        page.each("details", "e.open = true")
        assert page.value("document.documentElement.scrollWidth") == 340
        assert max(page.each(".bars .number, h1", "e.scrollWidth - e.clientWidth")) <= 1
        assert min(page.value(CONTRASTS)) >= 4.5
        backgrounds.update(page.each("body", "getComputedStyle(e).backgroundColor"))
    assert len(backgrounds) == 2


def test_a_request_would_be_noticed_and_the_policy_would_stop_it(browser, tmp_path):
    (tmp_path / "other.css").write_text("h1 { display: none }")
    html = jobdoctor("show", "--format=html", FOLDER / "check-1.json").stdout
    page = tmp_path / "page.html"
    page.write_text(html.replace("</head>", '<link rel="stylesheet" href="other.css"></head>'))
    assert browser.open(page).requests == [(tmp_path / "other.css").as_uri()]
    assert browser.each("h1", "e.checkVisibility()") == [False]
    assert browser.open(page, obeys_policy=True).each("h1", "e.checkVisibility()") == [True]


@pytest.mark.parametrize(
    "changes, title, tone",
    [
        ({"verdict": "ok"}, "no fault was found", "ok"),
        ({"verdict": "incomplete"}, "incomplete: the main question went unanswered", "incomplete"),
        ({"verdict": "warning", "blame": "machine"}, "the machine is at fault", "warning"),
        ({"verdict": "error", "blame": "launch"}, "the launch is at fault", "error"),
        ({"verdict": "incomplete", "blame": "none"}, "no fault was found", "ok"),
        ({"verdict": "ok", "blame": "unknown"}, "the cause is unknown", "incomplete"),
    ],
)
def test_the_verdict(view, changes, title, tone):
    gap = {"what": "GPUs on n1", "why": "no NVIDIA driver"}
    page = view({**sample("check-1"), "findings": [], "not_checked": [gap], **changes})
    assert (page.each("h1"), page.each("header", "e.className")) == ([title], [tone])
    assert ("incomplete" in page.each(".tally li")) == (changes["verdict"] == "incomplete")
    assert "1 thing not checked" in page.each(".tally li")
    assert page.each("#not-checked li") == ["GPUs on n1 no NVIDIA driver"]


def test_one_click_selects_a_command_exactly(view):
    report = sample("check-1")
    command = report["findings"][0]["fixes"][0]["command"] = "mpirun ./app 'a  b' " + "x" * 300
    page = view(report, width=400)
    page.click(".fix pre")
    assert page.value("getSelection().toString()").rstrip("\n") == command


def test_the_keyboard_opens_what_is_folded(view):
    page = view(sample("check-1"))
    for _ in page.each("a, summary"):
        if page.value("document.activeElement.tagName") != "SUMMARY":
            page.press("Tab", 9)
    assert not any(page.each(".explanation p", "e.checkVisibility()"))
    page.press("Enter", 13, "\r")
    assert all(page.each(".explanation p", "e.checkVisibility()"))


def test_print_is_on_white_with_nothing_folded(view):
    page = view(sample("check-1"), scheme="dark", media="print")
    assert page.each("body", "getComputedStyle(e).backgroundColor") == ["rgb(255, 255, 255)"]
    assert set(page.each(".explanation p", "e.checkVisibility()")) == {True}


def test_with_a_file_named_the_summary_is_text(view, files):
    app = files.program(needs=["libgone.so"])
    done = jobdoctor("libs", "--format", "html", "-o", files / "report.html", app)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("error[library-not-found]")
    version = jobdoctor("--version").stdout.split()[1]
    assert view((files / "report.html").read_text()).each(".maker") == [f"jobdoctor {version} libs"]


def test_a_secret_stays_out(local_job):
    local_job.env = {}
    done = local_job.jobdoctor("--format html env TOKEN=hunter2 ./app")
    assert "$TOKEN" in done.stdout and "hunter2" not in done.stdout + done.stderr


def test_absurd_figures_draw_nothing_absurd(view):
    for figure in ("1e300", "-1e300", "1e-300"):
        for name in ("gpu-2", "run-3"):
            text = re.sub(r"(?<=: )\d+\.[\de+-]+", figure, json.dumps(sample(name)))
            assert all(0 <= box["width"] <= 1100 for box in view(json.loads(text)).boxes("i, path"))
