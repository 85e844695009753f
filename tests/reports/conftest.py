import json

import pytest

from support.browser import CHROMIUM, Browser
from support.elf_site import Site
from support.gpu_replay import Replay
from support.product import jobdoctor


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("needs Chromium")
    chromium = Browser(tmp_path_factory.mktemp("chromium"))
    yield chromium
    chromium.close()


@pytest.fixture
def view(browser, tmp_path):
    """Gives a function that opens a page, or `show`'s page of a report, which must stand alone."""

    def open_page(content, **how):
        saved, page = tmp_path / "viewed.json", tmp_path / "viewed.html"
        if isinstance(content, dict):
            saved.write_text(json.dumps(content))
            content = jobdoctor("show", "--format", "html", saved).stdout
        page.write_text(content)
        browser.open(page, **how)
        assert browser.each("h1"), content
        assert (browser.requests, browser.complaints, browser.each("script")) == ([], [], [])
        return browser

    return open_page


@pytest.fixture
def files(tmp_path):
    return Site(tmp_path / "files")


@pytest.fixture
def replay(tmp_path):
    return Replay(tmp_path)
