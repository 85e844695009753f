"""`libs` on many files, on folders, and on bad input."""

import json
import os
import random
import re

import pytest

from support import elf_edit
from support.elf_build import compile_c
from support.elf_machines import EVERY, X86_64, on
from support.elf_site import Site, without_privilege
from support.product import jobdoctor, words

ROUNDS = int(os.environ.get("JOBDOCTOR_CORRUPTIONS", "300"))  # for each machine


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path)
    site.program("bin/healthy")
    site.program("bin/broken", needs=["libgone.so"])
    return site


def test_each_file_is_judged_on_its_own(site):
    site.library("one/liba.so", defines=["solve"])
    site.library("two/liba.so")
    for name, folder in (("first", "one"), ("second", "two"), ("third", "one")):
        site.program(name, needs=["liba.so"], runpath=f"@/{folder}", calls=["solve"])
    report = site.libs("first", "second", "third", "bin/healthy", "bin/broken")
    assert report.status == 1 and len(report.findings) == 2, report
    assert "second" in words(report.only("symbol-undefined"))
    assert "broken" in words(report.only("library-not-found"))


@pytest.mark.parametrize("order", [("provides", "lacks"), ("lacks", "provides")])
def test_shared_library_is_bound_anew_for_each_program(site, order):
    site.library("lib/liba.so", calls=["callback"])
    site.program("provides", needs=["liba.so"], runpath="@/lib", defines=["callback"])
    site.program("lacks", needs=["liba.so"], runpath="@/lib")
    text = words(site.libs(*order).only("symbol-undefined"))
    assert "lacks" in text and "provides" not in text.split()


def test_folder_is_walked_recursively_and_other_files_are_skipped(site):
    site.program("bin/a/b/deep", needs=["liblost.so"])
    site.write("bin/notes.txt", "not ELF\n")
    site.write("bin/empty", "")
    site.write("bin/script", "#!/gone/interpreter\n").chmod(0o755)
    site.copy("bin/main.o", compile_c(X86_64, "int solve(void); int (*p)(void) = solve;", "-c"))
    report = site.libs("bin")
    assert report.status == 1 and report.codes == ["library-not-found"] * 2, report
    assert report.stderr == ""


@pytest.mark.parametrize("flag", ["-static", "-static-pie"])
def test_static_program_is_healthy(site, flag):
    site.copy("app", compile_c(X86_64, "int main(void) { return 0; }", flag))
    report = site.libs(env={"LD_PRELOAD": "@/gone.so"})
    assert (report.status, report.verdict, report.objects) == (0, "ok", []), report


def test_more_files_than_descriptors(site):
    for number in range(300):
        site.copy(f"many/{number}/liba.so", site.library("liba.so"))
        site.program(f"many/{number}/app", needs=["liba.so"], runpath="$ORIGIN")
    report = site.libs("many", prefix=["/usr/bin/prlimit", "--nofile=64"])
    assert (report.status, report.findings, report.not_checked) == (0, [], []), report


def truncated(site, name):
    os.truncate(site.program(name), 100)


def unreadable(site, name):
    site.program(name).chmod(0)


# How to make each bad input, and the cause that its message has to give.
BAD_INPUTS = {
    "absent": (lambda site, name: None, "no such|not exist"),
    "text": (lambda site, name: site.write(name, "just words\n" * 20), "not .*ELF"),
    "empty": (lambda site, name: site.write(name, ""), "empty|too short|not .*ELF"),
    "truncated": (truncated, "truncated|too short|past the end|beyond|outside"),
    "unreadable": (unreadable, "permission"),
    "pipe": (Site.fifo, "pipe|fifo|not a regular"),
    "loop": (lambda site, name: site.symlink(name, os.path.basename(name)), "loop|too many"),
    "device": (lambda site, name: site.symlink(name, "/dev/zero"), "device|not a regular"),
    "locked": (lambda site, name: site.place(name).mkdir(0), "permission"),
}


@pytest.fixture
def make_bad(site):
    """Makes bad/input, and leaves it removable."""

    def make(kind):
        BAD_INPUTS[kind][0](site, "bad/input")
        return BAD_INPUTS[kind][1]

    yield make
    if (site / "bad/input").is_dir():
        (site / "bad/input").chmod(0o700)


@pytest.mark.parametrize("kind", BAD_INPUTS)
def test_bad_named_input_is_explained_and_the_rest_is_checked(site, make_bad, kind):
    cause = make_bad(kind)
    report = site.libs("bad/input", "bin/broken", prefix=without_privilege(), timeout=10)
    assert report.status == 2 and report.codes == ["library-not-found"], report
    assert re.search(f"bad/input.*({cause})", report.stderr, re.IGNORECASE), report

    alone = site.libs("bad/input", prefix=without_privilege(), timeout=10)
    assert alone.status == 2 and alone.verdict != "ok", alone


@pytest.mark.parametrize("kind", ["pipe", "loop", "locked", "unreadable"])
def test_what_a_folder_walk_cannot_read_is_not_checked(site, make_bad, kind):
    cause = make_bad(kind)
    report = site.libs(site.top, prefix=without_privilege(), timeout=10)
    assert report.status == 1 and report.codes == ["library-not-found"], report
    (gap,) = [gap for gap in report.not_checked if "bad/input" in gap["what"]]
    assert re.search(cause, gap["why"], re.IGNORECASE), report


def test_malformed_file_in_a_folder_is_a_finding(site):
    truncated(site, "bin/cut")
    report = site.libs("bin")
    assert report.status == 1 and "bin/cut" in words(report.only("library-invalid"))
    report.only("library-not-found")


def test_link_to_a_parent_folder_does_not_repeat_the_walk(site):
    site.symlink("bin/again", "..")
    site.symlink("bin/here", ".")
    assert site.libs("bin", timeout=10).codes == ["library-not-found"]


def test_pipe_under_a_needed_name_does_not_hang(site):
    site.fifo("lib/libgone.so")
    report = site.libs("bin/broken", env={"LD_LIBRARY_PATH": "@/lib"}, timeout=10)
    assert report.codes == ["library-invalid"], report


@pytest.mark.parametrize("name", ["ld.so.cache", "ld.so.preload", "ld.so.conf"])
def test_pipe_in_a_roots_etc_does_not_hang(site, name):
    site.fifo(f"etc/{name}")
    site.copy(X86_64.interpreter.lstrip("/"), X86_64.interpreter)
    assert site.libs("--root", site.top, site / "bin/broken", timeout=10).status == 1


def test_overlong_names_and_paths(site):
    site.program(needs=["lib" + "n" * 9000], runpath="/" + "r" * 9000, calls=["s" * 9000])
    env = {"LD_LIBRARY_PATH": ":".join(["/" + "e" * 9000, "$ORIGIN" * 2000, *["x"] * 5000])}
    assert site.libs(env=env, timeout=20).codes == ["library-not-found"]


def corrupt(image, chance):
    """Damages the headers, the tables after them or the dynamic section; or cuts the file."""
    if chance.random() < 0.15:
        return image[: chance.randrange(len(image))]
    dynamic = [position for position, _, _ in elf_edit.dynamic_entries(image)]
    damaged = bytearray(image)
    for _ in range(chance.choice([1, 1, 2, 4, 16])):
        start, end = chance.choice([(4, 64), (64, 600), (400, 1800), (dynamic[0], dynamic[-1])])
        width = chance.choice([1, 2, 4, 8])
        position = chance.randrange(start, end) // width * width
        top = 256**width
        value = chance.choice([0, 1, top - 1, top // 2, len(image) % top, chance.randrange(top)])
        damaged[position : position + width] = value.to_bytes(width, "little")
    return bytes(damaged)


@on(*EVERY)
def test_corrupted_files_never_crash_or_hang(tmp_path, machine):
    site = Site(tmp_path, machine)
    chance = random.Random(machine.name)
    site.library("good/libb.so", defines=["base@@B_1"])
    library = {"needs": ["libb.so"], "calls": ["base@B_1"], "runpath": "@/good", "libc": True}
    library["defines"] = ["solve@A_1", "solve@@A_2", "data_table@@A_1", "plain"]
    program = {"needs": ["liba.so"], "calls": ["solve@A_2", "plain"], "rpath": "$ORIGIN:@/good"}
    originals = []
    for style in ("gnu", "sysv"):
        flags = [f"--hash-style={style}"]
        app = site.program("good/app", **program, points_to=["data_table"], flags=flags)
        liba = site.library("good/liba.so", **library, flags=flags)
        originals.append({"app": app.read_bytes(), "liba.so": liba.read_bytes()})
    assert site.libs("good/app").verdict == "ok"

    batch = 25
    for first in range(0, ROUNDS, batch):
        for number in range(first, first + batch):
            files = dict(chance.choice(originals))
            victim = chance.choice(["app", "liba.so", "liba.so"])
            files[victim] = corrupt(files[victim], chance)
            for name, image in files.items():
                site.write(f"batch{first}/{number}/{name}", image)
        report = site.libs("--tree", f"batch{first}")
        assert report.status in (0, 1) and report.stderr == "", report


@pytest.mark.parametrize("seed", range(10))
def test_corrupted_cache_never_crashes_or_hangs(site, seed):
    chance = random.Random(seed)
    site.copy(X86_64.interpreter.lstrip("/"), X86_64.interpreter)
    with open("/etc/ld.so.cache", "rb") as file:
        cache = bytearray(file.read())
    for _ in range(200):
        cache[chance.randrange(48, len(cache))] = chance.randrange(256)
    cache[chance.randrange(20, 48)] = chance.randrange(256)
    site.write("etc/ld.so.cache", bytes(cache[: chance.choice([None, len(cache) // 2])]))
    assert site.libs("--root", site.top, site / "bin/broken", timeout=20).status == 1


ODD_NAMES = {
    "spaces": "two  words",
    "quotes": 'it\'s "quoted" \\ $(x) `y`',
    "format": "%s%n%s",
    "escape": "\x1b[2J\x1b]0;title\x07",
    "c1_control": "\x9b2J",
    "newline": "line\nerror[forged]: x\r",
    "not_utf8": os.fsdecode(b"\xff\xc0\xaf\xed\xa0\x80\xe2\x82"),
    "accents": "résumé-计算",
}


@pytest.mark.parametrize("kind", ODD_NAMES)
def test_odd_names_stay_text(site, kind):
    name = ODD_NAMES[kind]
    site.library(f"{name}/lib/liba.so", needs=[f"lib{name}.so"])
    app = site.program(f"{name}/{name}", needs=["liba.so"], runpath="$ORIGIN/lib")
    report = site.libs(app)
    assert report.codes == ["library-not-found"], report
    if kind != "not_utf8":
        assert report.objects[0]["path"] == f"{site.top}/{name}/lib/liba.so"

    done = jobdoctor("libs", "--tree", app, f"absent{name}", env={})
    output = done.stdout + done.stderr
    assert done.returncode == 2
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]|\nerror\[forged", output), ascii(output)
    assert kind not in ("spaces", "format", "accents") or name in done.stdout


def test_name_that_looks_like_an_option(site):
    site.program("--tree")
    assert site.libs("--", "--tree").verdict == "ok"


_LEAVES_A_MARK = """
#include <fcntl.h>
__attribute__((constructor)) static void mark(void) { creat("%s", 0600); }
int main(void) { return 0; }
"""


def test_nothing_inspected_is_executed(site):
    source = _LEAVES_A_MARK % (site / "mark")
    library = compile_c(X86_64, source, "-shared", "-fPIC")
    site.copy("own/ld-linux-x86-64.so.2", compile_c(X86_64, source, "-static-pie"))
    site.copy("bin/marks", compile_c(X86_64, source))
    site.copy("lib/libgone.so", library)
    site.copy("own/libpre.so", library)
    site.program("bin/own-loader", interpreter="@/own/ld-linux-x86-64.so.2")
    env = {"LD_PRELOAD": "@/own/libpre.so", "LD_AUDIT": "@/own/libpre.so"}
    for target in ("bin/marks", "bin/broken", "bin/own-loader", "lib/libgone.so", "."):
        site.libs("--tree", target, env=env)
    assert not (site / "mark").exists()


@pytest.mark.parametrize("form", ["text", "json"])
def test_no_secret_reaches_a_report(site, form):
    env = {"API_TOKEN": "hunter2-inherited", "CUDA_LICENSE_KEY": "hunter2-cuda"}
    flags = ["--format", form, "--tree", "--env", "PASSWORD=hunter2-given"]
    done = jobdoctor("libs", *flags, site / "bin/broken", env=env)
    assert done.returncode == 1 and "hunter2" not in done.stdout + done.stderr


def test_report_to_a_file(site):
    done = jobdoctor("libs", "--format", "json", "-o", site / "out.json", site / "bin/broken")
    assert (done.returncode, done.stdout) == (1, "") and done.stderr
    assert json.loads((site / "out.json").read_text())["verdict"] == "error"
