"""A private Wine prefix, cut off from the network where the machine allows that."""

import os
import re
import subprocess
from pathlib import Path

from support.product import REPOSITORY

EXE = REPOSITORY / "build" / "windows" / "jobdoctor64.exe"
WINE_DLLS = Path("/usr/lib/x86_64-linux-gnu/wine/x86_64-windows")


def _offline():
    prefix = ["unshare", "--net", *(["--map-current-user"] if os.geteuid() else [])]
    return [] if subprocess.run([*prefix, "true"], capture_output=True).returncode else prefix


class Wine:
    def __init__(self, folder):
        self.drive = Path(folder) / "drive_c"
        self.offline = _offline()
        self.environment = {
            "PATH": "/usr/bin:/bin",
            "HOME": str(folder),
            "LANG": "C.UTF-8",
            "WINEPREFIX": str(folder),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
        }
        # The server outlives each program, and gives up by itself if the tests are killed.
        self._quietly("wineserver", "-p120")
        self._quietly("wineboot", "--init")

    def _quietly(self, *words, check=True):
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
        command = [*self.offline, *words]
        subprocess.run(command, env=self.environment, timeout=300, check=check, **streams)

    def close(self):
        self._quietly("wineserver", "-k", check=False)

    def spell(self, path):
        return "C:\\" + str(Path(path).relative_to(self.drive)).replace("/", "\\")

    def run(self, *words, cwd=None, path=(), **variables):
        variables["WINEPATH"] = ";".join(map(self.spell, path))
        # Files, not pipes: Wine's own services may inherit them and stay.
        with open(self.drive / "out", "w+b") as out, open(self.drive / "err", "w+b") as err:
            status = subprocess.run(
                [*self.offline, "wine", *map(str, words)],
                env={**self.environment, **variables},
                cwd=cwd or self.drive,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                timeout=300,
            ).returncode
        texts = [(self.drive / name).read_text(errors="replace") for name in ("out", "err")]
        return subprocess.CompletedProcess(words, status, *texts)

    def paste(self, line, cwd, **options):
        """Runs a line for cmd."""
        (self.drive / "line.bat").write_text(f"@echo off\n{line}\n")
        return self.run("cmd", "/c", "C:\\line.bat", cwd=cwd, **options)

    def observe(self, program, **options):
        """The DLLs that Wine loads, and the DLLs and functions that it complains of."""
        debug = "-all,err+module,warn+module,trace+loaddll"
        log = self.run(self.spell(program), WINEDEBUG=debug, **options).stderr.lower()
        loaded = re.findall(r'loaded l"(.*\.dll)" at \w+: native', log)
        refused = re.findall(r"library (\S+) \(which is needed by", log)
        refused += re.findall(r"module not found for forward '(\S+)\.", log)
        return (
            {path.replace("\\\\", "\\") for path in loaded},
            {name.removesuffix(".dll") for name in refused},
            set(re.findall(r"no implementation for (\S+) imported", log)),
        )
