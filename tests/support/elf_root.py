"""Turns a folder into a minimal Debian-like root that a program can really be started in."""

import functools
import os
import shutil
import subprocess

from support.elf_build import compile_c, require
from support.elf_machines import X86_64
from support.elf_oracle import chroot
from support.elf_site import Site

# Like env(1), but static: neither the root's loader nor the variables under test act on it.
_ENV = """
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    char *command[] = {argv[argc - 1], NULL};
    argv[argc - 1] = NULL;
    execve(command[0], command, argv + 1);
    perror("cannot execute");
    return 127;
}
"""

# For each machine, a default folder of its loader.
SYSTEM_FOLDER = {
    "x86_64": "lib/x86_64-linux-gnu",
    "i386": "lib32",
    "aarch64": "lib/aarch64-linux-gnu",
    "ppc64le": "lib/powerpc64le-linux-gnu",
    "musl": "lib",
    "centos": "lib64",
}


def make_root(folder, machine):
    require(machine)
    site = Site(folder, machine, rooted=True)
    site.copy(".env", compile_c(X86_64, _ENV, "-static"))
    site.copy(machine.interpreter.lstrip("/"), machine.interpreter)
    if not machine.musl:
        site.copy(f"{SYSTEM_FOLDER[machine.name]}/libc.so.6", machine.libc)
    (site / "etc").mkdir()
    return site


@functools.cache
def _ldconfig():
    # Ubuntu's ldconfig is a script around the real, static one.
    path = os.pathsep.join(["/sbin", "/usr/sbin"])
    return shutil.which("ldconfig.real", path=path) or shutil.which("ldconfig", path=path)


def ldconfig(site, *folders, options=(), program=None):
    """Lists the folders in the root's ld.so.conf, and has the real ldconfig write its cache."""
    site.write("etc/ld.so.conf", "".join(f"/{folder}\n" for folder in folders))
    site.copy(".ldconfig", program or _ldconfig())
    subprocess.run([*chroot(site.top), "/.ldconfig", *options], check=True, capture_output=True)
