"""The inputs that fuzzing starts from. Each function fills a folder for the target of its name."""

import json
import re
import shutil
import zipfile
from unittest import mock

from fuzz import replies
from support import fatbin as gpu_code
from support import java, pe_build
from support.desk import run, write_archive
from support.elf_build import Elf, build
from support.elf_machines import I386, X86_64
from support.product import REPOSITORY


def _write(folder, contents):
    for number, content in enumerate(contents):
        (folder / str(number)).write_bytes(
            content.encode() if isinstance(content, str) else content
        )


def _small_elf(machine, *flags, **more):
    flags = ("-s", "-z", "noseparate-code", "-z", "norelro", "--build-id", *flags)
    return build(machine, Elf(flags=flags, **more))


def elf(folder):
    rich = dict(
        soname="liba.so.1",
        needs=("libb.so",),
        runpath="$ORIGIN/../lib",
        defines=("f@@V2", "f@V1", "data_a", "tls_a"),
        calls=("g@B1", "_ZN3foo3barEPKcRSt6vectorIiSaIiEE"),
        points_to=("data_b", "tls_b"),
        weak=("data_b",),
    )
    files = [
        _small_elf(X86_64, "-z", "x86-64-v3", "-f", "libc.so", rpath="/a:/b"),
        _small_elf(X86_64, program=True, needs=("liba.so",), copies=("data_a",), pie=False),
    ]
    for machine in (X86_64, *[I386] * (not I386.missing)):
        files += [_small_elf(machine, f"--hash-style={style}", **rich) for style in ("gnu", "sysv")]
    _write(folder, [*(path.read_bytes() for path in files), "#!/usr/bin/env python3\n"])


def pe(folder):
    imports = {"a.dll": ["f", 2], "b.dll": ["g"]}
    exports = {"f": None, "g": "b.h", "Java_a": "b.#3", 2: None}
    for bits in (32, 64):
        pe_build.pe(folder / f"{bits}.exe", imports, bits=bits, assembly=("VC90.CRT", "9.0.1.2"))
        pe_build.pe(folder / f"{bits}.dll", imports, exports, bits, {"c.dll": ["h"]}, "1.2.3.4")


def fatbin(folder):
    first = gpu_code.container("sm_80", "sm_90a", "compute_90@8.6")
    _write(folder, [first, first + b"between" + gpu_code.container("sm_100f", "sm_80")])


def ld_cache(folder):
    root = folder / "root"
    for name in ("liba.so.1", "liba.so.10", "libb.so", "glibc-hwcaps/x86-64-v3/liba.so.1"):
        path = root / "lib" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(_small_elf(X86_64, soname=path.name), path)
    for layout in ("new", "old", "compat"):
        options = ["-X", "-i", "-c", layout, "-f", "/dev/null", "-C", f"/{layout}"]
        run("/sbin/ldconfig", "-r", root, *options, "/lib")
        (root / layout).rename(folder / layout)
    shutil.rmtree(root)


def class_file(folder):
    with zipfile.ZipFile(java.compile_classes(folder / "made")) as jar:
        _write(folder, [jar.read(name) for name in sorted(jar.namelist())])
    shutil.rmtree(folder / "made")


def _undated_archive(path, members, compression=zipfile.ZIP_DEFLATED):
    entries = {zipfile.ZipInfo(name): content for name, content in members.items()}
    for entry in entries:
        entry.compress_type = compression
    return write_archive(path, entries).read_bytes()


def archive(folder):
    members = {"a/B.class": "class", "./lib/../x.so": "x" * 70000, "d/": "", **java.manifest()}
    inner = _undated_archive(folder / "inner", members)
    _undated_archive(folder / "outer", {"lib/in.jar": inner, "e": ""}, zipfile.ZIP_STORED)
    _write(folder, [b"#!/bin/sh\n" + inner])
    with mock.patch("zipfile.ZIP64_LIMIT", 1):
        _undated_archive(folder / "wide", {"a": "first", "b": "second"})


_PYTHON = r'''
"""import hidden"""
import a.b as c, d; from . import e
from ..f import (g as h,
    i)
from typing import TYPE_CHECKING
if TYPE_CHECKING: import j
elif __name__ == "__main__":
    import k
else:
    import \
      l
try:
    lib = ctypes.CDLL("libm.so.6", mode=ctypes.RTLD_GLOBAL)
except (ImportError, OSError) as error:
    raise
finally:
    sys.path.insert(0, f"{x!r}" + rb'\'')
with contextlib.suppress(ImportError):
    sys.setdlopenflags(2)
class A:
    async def f(self, x={1: [2]}):  # comment
        importlib.import_module("m"); cdll.LoadLibrary('libfoo.so')
'''


def python(folder):
    _write(folder, [_PYTHON, "\ufeff" + _PYTHON.replace("\n", "\r\n").replace("    ", "\t")])
    shutil.copy(REPOSITORY / "tests/run/gpu/train_torch.py", folder)


def launch(folder):
    _write(
        folder,
        [
            "A=1 env -i -u B -C /a PATH=/ mpirun -x A -x B=2 --mca btl self -H n1:2,n2 -np 2 ./app",
            "mpirun --hostfile f --map-by node -wdir d ./a : -n 1 time -p numactl -N 0 ./b"
            "\fn1 slots=2\r\n# none\nu@n2.site:4\n",
            "mpirun --app f\f-np 1 -x A ./a // one\n-H n2 ./b # two\n",
            "mpiexec -configfile f\f-n 1 -env A 1 ./a\n-n 2 -genvlist A,B ./b\n",
            "mpiexec -f f -ppn 2 -genv API_TOKEN unguessable -l env -S 'A=1 nice -n 1' ./a\fn1:2\n",
            "mpirun.intel -hosts n1,n2 -n=4 taskset -c 0 timeout 5 stdbuf -oL ./a",
            "srun -N2 -lw n[01-03,7]x[1-2],m --export=ALL,A=1 --mpi=pmix -D /d -o out ./a",
            "mpirun -n 2 apptainer exec x.sif ./marked \"a b\" 'c'\\ d",
            "java -cp a.jar @f -Djava.library.path=/x Main\f-Da=\"b\\n\\\n c\" # d\n'e f'\n",
        ],
    )


def reply(folder):
    _write(folder, [replies.output(), *map(json.dumps, replies.records())])


def report(folder):
    saved = [json.loads(path.read_text()) for path in sorted(REPOSITORY.glob("tests/saved/*.json"))]
    # Pages are laid out differently for many hosts and ranks.
    timed = next(each for each in saved if "time" in each.get("run", {}))
    time = timed["run"]["time"]
    rows = [time["merged"] | {"rank": rank} for rank in range(34)]
    crowded = timed | {
        "hosts": [f"n{number}" for number in range(66)],
        "run": timed["run"] | {"time": time | {"ranks": rows}},
    }
    _write(folder, map(json.dumps, [*saved, crowded]))


def log(folder):
    """The product's own wordings, a few to a log, as launchers and terminals dress them."""
    table = (REPOSITORY / "src/rules/log_messages.def").read_text()
    names = {"ranks": "1-3", "number": "35", "host": "n1", "path": "/lib/liba.so.1"}
    lines = [
        re.sub(r"{(\w+)}", lambda name: names.get(name[1], "liba.so.1"), text).replace("*", " ")
        for text in re.findall(
            r'^(?:{[^"]*| *(?:.says = |.then = )?)"(.*?)(?:\\n)?"[,}]*$', table, re.M
        )
    ]
    dresses = ["{}\n", "[1,0]<stderr>:{}\r\n", " 12: \x1b[31m{}\x1b[0m\n", "[n1:123] warning: {}\n"]
    logs = [
        "".join(map(dresses[at // 12 % 4].format, lines[at : at + 12]))
        for at in range(0, len(lines), 12)
    ]
    _write(folder, [*logs, logs[2].encode("utf-16")])
