"""Writes docs/findings.md from the catalogue of finding codes."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
PAGE = REPOSITORY / "docs/findings.md"
STRING = r'"(?:[^"\\]|\\.)*"'
ENTRY = re.compile(rf"^CODE\(\w+,\s*({STRING}),\s*((?:{STRING}\s*)+),\s*((?:{STRING}\s*)+)\)", re.M)

INTRODUCTION = """\
<!-- tools/write_findings.py writes this page from src/report/codes_*.def. -->
# Findings

Each finding in a [report](reports.md) has one of these codes. Scripts may match on them: a released
code never changes. `jobdoctor explain CODE` prints the same text."""


def as_markdown(literals: str) -> str:
    """The text of adjacent C strings. Indented lines are code, and the rest is no markup."""
    text = "".join(json.loads(literal) for literal in re.findall(STRING, literals))
    lines = []
    for line in text.split("\n"):
        if line.startswith(" "):
            lines.append(f"\n    {line.strip()}\n")
        else:
            marks = r"(`[^`]*`)|([*<\[$\\~]|(?<!\w)_|^[#>]|^[-+] )"
            lines.append(re.sub(marks, lambda found: found[1] or f"\\{found[2]}", line))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).rstrip()


def topics() -> Iterator[tuple[str, list[tuple[str, ...]]]]:
    """Each part of the catalogue: its first comment, and each code's name, title and page."""
    source = REPOSITORY / "src"
    for name in re.findall(r'#include "(.*)"', (source / "report/codes.def").read_text()):
        text = (source / name).read_text()
        heading = text.partition("\n")[0].removeprefix("// ").removesuffix(".")
        yield heading, [tuple(map(as_markdown, entry)) for entry in ENTRY.findall(text)]


def page() -> str:
    blocks = [INTRODUCTION]
    for heading, entries in topics():
        rows = [f"| [`{name}`](#{name}) | {title} |" for name, title, _ in entries]
        blocks += [f"## {heading}", "\n".join(["| Code | Meaning |", "|---|---|", *rows])]
        blocks += [f"### {name}\n\n{text}" for name, _, text in entries]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
