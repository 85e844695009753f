"""docs/findings.md."""

import re
import sys

from support.product import REPOSITORY, jobdoctor

sys.path.append(str(REPOSITORY / "tools"))
import write_findings  # noqa: E402


def test_it_is_current():
    is_current = write_findings.PAGE.read_text() == write_findings.page()
    assert is_current, "run: python3 tools/write_findings.py"


def test_it_has_every_code_in_the_words_of_explain():
    pages = dict(re.findall(r"^### (\S+)\n(.*?)(?=^##|\Z)", write_findings.page(), re.M | re.S))
    assert list(pages) == [line.split()[0] for line in jobdoctor("explain").stdout.splitlines()]
    for code in list(pages)[::10]:
        explained = jobdoctor("explain", code).stdout.partition("\n")[2]
        assert re.sub(r"\\(.)", r"\1", pages[code]).split() == explained.split()
