"""A folder of programs and libraries. In run paths, names and variables, `@/` is its top."""

import os
import shutil
from pathlib import Path

from support.elf_build import Elf, build
from support.elf_machines import X86_64
from support.product import diagnose


class Site:
    """With `rooted`, the folder is a whole file system, judged with --root."""

    def __init__(self, folder, machine=X86_64, rooted=False):
        self.top = Path(folder).resolve()
        self.machine = machine
        self.rooted = rooted

    def __truediv__(self, relative):
        return self.top / relative

    def expand(self, text):
        return text.replace("@/", "/" if self.rooted else f"{self.top}/")

    def place(self, relative):
        """The path, with its folder made and nothing in its way."""
        path = self / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        return path

    def write(self, relative, content):
        path = self.place(relative)
        path.write_bytes(os.fsencode(content))
        return path

    def symlink(self, relative, target):
        self.place(relative).symlink_to(self.expand(target))

    def fifo(self, relative):
        os.mkfifo(self.place(relative))

    def copy(self, relative, source):
        return Path(shutil.copy(source, self.place(relative)))

    def library(self, relative, machine=None, **description):
        """Builds a library; see Elf for the description. The soname defaults to the file's name."""
        description.setdefault("soname", Path(relative).name)
        return self._install(relative, machine or self.machine, description)

    def program(self, relative="app", **description):
        if self.machine.emulator and not self.rooted:
            # A cross C library is on no default path.
            only_rpath = "rpath" in description and "runpath" not in description
            kind = "rpath" if only_rpath else "runpath"
            given = [description[kind]] if kind in description else []
            description[kind] = ":".join([*given, os.path.dirname(self.machine.libc)])
        return self._install(relative, self.machine, {**description, "program": True})

    def _install(self, relative, machine, description):
        fields = {}
        for name, value in description.items():
            if isinstance(value, (list, tuple)):
                value = tuple(map(self.expand, value))
            fields[name] = self.expand(value) if isinstance(value, str) else value
        return self.copy(relative, build(machine, Elf(**fields)))

    def libs(self, *args, env=None, cwd=".", **options):
        """Runs `jobdoctor libs`, by default on ./app. Only the model sees `env`."""
        flags = ["--root", self.top] if self.rooted else []
        for name, value in (env or {}).items():
            flags += ["--env", f"{name}={self.expand(value)}"]
        args = args or [self / "app"]
        return diagnose("libs", *flags, *args, env={}, cwd=self / cwd, **options)


def without_privilege():
    """A command prefix under which file permissions hold, for root too."""
    if os.geteuid() != 0:
        return []
    dropped = "-dac_override,-dac_read_search"
    return [shutil.which("setpriv"), f"--bounding-set={dropped}", f"--inh-caps={dropped}"]
