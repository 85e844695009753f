"""Checks that the includes under a source folder follow the direction of the architecture."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# What each layer may include, besides itself and base.
MAY_INCLUDE: dict[str, set[str]] = {
    "base": set(),
    "formats": set(),
    "facts": set(),
    "system": set(),
    "loader": {"system", "formats", "facts"},
    "launch": {"system", "facts"},
    "report": {"facts"},
    "rules": {"facts", "report"},
    "fix": {"system", "formats", "facts", "loader", "launch"},
    "inspect": {"system", "formats", "facts", "loader", "launch", "fix"},
}
MAY_INCLUDE["cli"] = set(MAY_INCLUDE)

PURE_LAYERS = {"formats", "facts", "rules", "report"}
IO_HEADER = re.compile(r"(unistd|fcntl|dirent|glob|ftw|spawn|poll|dlfcn)\.h|sys/.*")
INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)[>"]')


def objection(layer: str, header: str, quoted: bool) -> str | None:
    """Why `layer` may not include `header`, or None if it may."""
    target, _, name = header.partition("/")
    if target in MAY_INCLUDE and ".." not in name:
        if target not in MAY_INCLUDE[layer] | {layer, "base"}:
            return f"{layer}/ may not depend on {target}/"
    elif quoted:
        return 'name project headers as "layer/file.h"'
    elif layer in PURE_LAYERS and IO_HEADER.fullmatch(header):
        return f"{layer}/ does no I/O"
    return None


def problems(source: Path) -> Iterator[str]:
    for path in sorted(source.rglob("*")):
        if path.suffix not in (".c", ".h", ".def", ".inc"):
            continue
        layer = path.relative_to(source).parts[0]
        if layer not in MAY_INCLUDE:
            yield f"{path}: not in a layer that {Path(__file__).name} knows"
            continue
        for number, line in enumerate(path.read_text(encoding="utf-8").split("\n"), start=1):
            if include := INCLUDE.match(line):
                if why := objection(layer, include[2], quoted=include[1] == '"'):
                    yield f"{path}:{number}: includes {include[2]}: {why}"


def main() -> int:
    if len(sys.argv) != 2 or not Path(sys.argv[1]).is_dir():
        print("usage: check_includes.py SOURCE_FOLDER", file=sys.stderr)
        return 2
    found = list(problems(Path(sys.argv[1])))
    for problem in found:
        print(problem, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
