"""The model against Wine's loader, and the PE reader against objdump."""

import os
import random
import re
import subprocess

import pytest

from support.pe_build import pe
from support.product import JOBDOCTOR, diagnose
from support.wine import WINE_DLLS

GRAPHS = int(os.environ.get("JOBDOCTOR_GRAPHS", 30))
FIRST_SEED = int(os.environ.get("JOBDOCTOR_FIRST_SEED", 0))


def search_order(wine, site):
    windows = wine.drive / "windows"
    ours = [site / name for name in ("work", "first", "second")]
    for folder in ours:
        folder.mkdir(exist_ok=True)
    return [site / "app", windows / "system32", windows / "system", windows, *ours]


def compare(wine, site):
    """Asserts that the model and Wine agree on site/app/app.exe, and returns the report."""
    program, (work, *path) = site / "app/app.exe", search_order(wine, site)[-3:]
    loaded, refused, stubs = wine.observe(program, cwd=work, path=path)
    variable = "PATH=" + ";".join(map(wine.spell, path))
    report = diagnose("libs", "--root", wine.drive, "--env", variable, program, cwd=work)
    assert bool(report.errors) == bool(refused or stubs), (report, refused, stubs)
    found = {each["name"].lower()[:-4]: each["path"] for each in report.objects}
    failed = {name for name, path in found.items() if not path}
    if not refused:
        ours = {path.lower() for path in found.values() if "kernel32" not in path}
        assert ours == loaded, report
    # Wine also names each DLL on the way to one that failed, and stops before some forwarders.
    assert bool(failed) == bool(refused), report
    assert not refused or failed & refused, report
    assert refused <= set(found), report
    return report


@pytest.mark.parametrize("first", range(8))
def test_the_search_order(wine, site, first):
    folders = search_order(wine, site)[first:]
    pe(site / "app/app.exe", {"SOLVER.DLL": ["f"]})
    for folder in folders:
        pe(folder / "Solver.dll")
    assert compare(wine, site).errors == ([] if folders else ["library-not-found"])


CASES = {
    "ordinal": ({"a.dll": [7]}, {"app/a": dict(exports=[7])}, None),
    "ordinal missing": ({"a.dll": [6]}, {"app/a": dict(exports=[7])}, "symbol-undefined"),
    "name in another case": ({"a.dll": ["F"]}, {"app/a": {}}, "symbol-undefined"),
    "forwarder": (None, {"app/a": dict(exports={"f": "b.f"}), "first/b": {}}, None),
    "to an ordinal": (None, {"app/a": dict(exports={"f": "b.#1"}), "first/b": {}}, None),
    "to nothing": (None, {"app/a": dict(exports={"f": "b.f"})}, "library-not-found"),
    "unused forwarder": (None, {"app/a": dict(exports={"f": None, "g": "b.f"})}, None),
    "32-bit passed over": (None, {"app/a": dict(bits=32), "first/a": {}}, None),
    "only 32-bit": (None, {"first/a": dict(bits=32)}, "wrong-architecture"),
    "stale": (None, {"first/a": dict(exports=["g"]), "second/a": {}}, "library-shadowed"),
    "cycle": (
        None,
        {"app/a": dict(imports={"b.dll": ["f"]}), "work/b": dict(imports={"a.dll": ["f"]})},
        None,
    ),
    "known DLL": ({"kernel32.dll": ["Sleep"]}, {"app/kernel32": {}}, None),
}


@pytest.mark.parametrize("case", CASES)
def test_a_named_graph(wine, site, case):
    imports, dlls, code = CASES[case]
    pe(site / "app/app.exe", imports or {"a.dll": ["f"]})
    for name, options in dlls.items():
        pe(site / f"{name}.dll", **options)
    assert compare(wine, site).errors == ([code] if code else [])


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + GRAPHS))
def test_a_random_graph(wine, site, seed):
    dice = random.Random(seed)
    names = [f"part{number}" for number in range(dice.randint(2, 8))]

    def some_imports(least):
        chosen = dice.sample(names, dice.randint(least, 2))
        spell = dice.choice([str.lower, str.upper])
        return {spell(f"{name}.dll"): dice.sample(["f", "g", 3], 2) for name in chosen}

    pe(site / "app/app.exe", some_imports(1))
    for at, name in enumerate(names):
        for folder in dice.sample(search_order(wine, site), dice.choices([0, 1, 3], [1, 8, 8])[0]):
            exports = {key: None for key in ("f", "g", 3) if dice.random() > 0.04}
            if at and dice.random() < 0.2:
                exports["g"] = f"{dice.choice(names[:at])}.{dice.choice(['f', '#3'])}"
            # Named exports take the ordinals after the last, so this keeps 3 from being one.
            exports[5] = None
            bits = 32 if dice.random() < 0.1 else 64
            pe(folder / f"{dice.choice([name, name.title()])}.dll", some_imports(0), exports, bits)
    compare(wine, site)


def lines_from_objdump(path):
    text = subprocess.run(
        ["x86_64-w64-mingw32-objdump", "-p", path], capture_output=True, text=True, check=True
    ).stdout
    for name, rows in re.findall(r"DLL Name: (\S+)\n.*\n((?:\t[0-9a-f]+\t.*\n)*)", text):
        for address, _, symbol, *_ in map(str.split, rows.splitlines()):
            yield f"import {name} " + (
                f"#{int(address[-4:], 16)}" if symbol == "<none>" else symbol
            )
    rows = re.findall(r"\[ *(\d+)\] \+base\[ *(\d+)\] \w+ \w+ RVA(?: -- (\S+))?", text)
    yield from (f"export #{ordinal} {target}" for _, ordinal, target in rows)
    targets = {index: target for index, _, target in rows}
    table = text.partition("[Ordinal/Name Pointer] Table")[2].partition("\n\n")[0]
    for index, name in re.findall(r"\[ *(\d+)\] (\S+)", table):
        yield f"export {name} {targets[index]}"


def test_imports_and_exports_agree_with_objdump(wine):
    """Every one of Wine's DLLs with JOBDOCTOR_ALL_DLLS=1, and otherwise a sample."""
    paths = sorted(WINE_DLLS.glob("*.dll"))[:: 1 if os.environ.get("JOBDOCTOR_ALL_DLLS") else 10]
    assert paths
    for path in paths:
        dump = subprocess.check_output([JOBDOCTOR.parent / "tests/unit/pe_dump", path], text=True)
        assert dump.splitlines() == list(lines_from_objdump(path)), path
