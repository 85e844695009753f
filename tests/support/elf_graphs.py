"""Seeded random library graphs. The generator predicts nothing: the real loader is the judge."""

import random

from support import elf_edit
from support.elf_machines import other_class, other_machine

_FOLDERS = ["d0", "d1", "d2", "d3"]
_SUBFOLDERS = ["tls", "x86_64", *(f"glibc-hwcaps/x86-64-v{level}" for level in (2, 3, 4))]


class _Graph:
    def __init__(self, site, seed):
        self.site = site
        self.random = random.Random(f"{site.machine.name} {seed}")
        self.names = [f"g{number}" for number in range(self.random.randint(2, 7))]
        self.home = {name: self.random.choice(_FOLDERS) for name in self.names}
        self.versioned = {name for name in self.names if self.chance(0.5)}
        # Each graph has few kinds of flaw: with all of them, the earliest would hide the rest.
        kinds = ["path", "absent", "invalid", "foreign", "symbol", "version"]
        self.flaws = self.random.sample(kinds, self.random.choice([0, 1, 1, 1, 2]))

    def chance(self, probability):
        return self.random.random() < probability

    def flaw(self, kind, probability=0.3):
        return kind in self.flaws and self.chance(probability)

    def some(self, items, most):
        return self.random.sample(items, self.random.randint(0, min(most, len(items))))

    def search_path(self, folders, origin):
        """The folders and some others, spelled in various ways; `origin` leads to the top."""
        folders = [*folders, *self.some([*_FOLDERS, "nowhere"], 2)]
        self.random.shuffle(folders)
        spellings = ["@/{}", "@/{}", "@/{}/", "{}", "./{}"]
        if origin is not None:
            spellings += ["$ORIGIN/" + origin + "{}", "${{ORIGIN}}/" + origin + "{}"]
        return ":".join(self.random.choice(spellings).format(folder) for folder in folders)

    def run_paths(self, needs, origin):
        wanted = [self.home[name] for name in needs if not self.flaw("path", 0.5)]
        kinds = self.random.choice([["rpath"], ["rpath"], ["runpath"], ["rpath", "runpath"]])
        paths = {kind: self.search_path(wanted, origin) for kind in kinds}
        return {kind: path for kind, path in paths.items() if path}

    def needed_name(self, name):
        return f"@/{self.home[name]}/lib{name}.so" if self.chance(0.08) else f"lib{name}.so"

    def dependent(self, needs, origin, others=()):
        """What a program or library has that needs these libraries."""
        needed = {name: self.needed_name(name) for name in needs}
        fields = {"calls": [], "points_to": [], "weak": []}
        for name, library in needed.items():
            for symbol, version in self.some(self.exports(name), 2):
                suffix = f"@{version}" if name in self.versioned and self.chance(0.8) else ""
                how = "calls" if symbol.startswith(name) and self.chance(0.7) else "points_to"
                fields[how].append(f"{library}:{symbol}{suffix}")
                if self.chance(0.15):
                    fields["weak"].append(symbol)
        # Underlinking: it works if something else happens to load the provider.
        for name in others:
            if name not in needs and self.flaw("symbol", 0.1):
                fields["calls"].append(f"{name}_old")
        flags = [f"--hash-style={self.random.choice(['gnu', 'gnu', 'sysv', 'both'])}"]
        flags += ["-z", "now"] if self.chance(0.2) else []
        paths = self.run_paths(needs, origin)
        return {"needs": list(needed.values()), "flags": flags, **fields, **paths}

    def exports(self, name):
        first, second = f"{name.upper()}_1", f"{name.upper()}_2"
        return [(f"{name}_old", first), (f"data_{name}", first), (f"{name}_new", second)]

    def definitions(self, name):
        exports = [each for each in self.exports(name) if not self.flaw("symbol")]
        if name not in self.versioned or self.flaw("version", 0.15):
            return {"defines": [symbol for symbol, _ in exports]}
        versions = sorted({version for _, version in self.exports(name)})
        if self.flaw("version", 0.6):
            versions.pop()
        defines = [
            f"{symbol}{'@' if self.flaw('version', 0.2) else '@@'}{version}"
            for symbol, version in exports
            if version in versions
        ]
        return {"defines": defines, "versions": versions}

    def library(self, name, folder):
        others = [other for other in self.names if other != name]
        fields = self.dependent(self.some(others, 2), "../" * len(folder.split("/")), others)
        if self.chance(0.1):
            fields["soname"] = self.random.choice([None, f"lib{name}.so.1"])
        path = f"{folder}/lib{name}.so"
        built = self.site.library(path, **fields, **self.definitions(name), libc=self.chance(0.2))
        if self.chance(0.1):
            elf_edit.strip_section_headers(built)

    def copy(self, name, folder):
        path, machine = f"{folder}/lib{name}.so", self.site.machine
        if self.flaw("absent", 0.25):
            if self.chance(0.5):
                self.site.symlink(path, "gone")
        elif self.flaw("invalid", 0.2):
            self.site.write(path, self.random.choice(["", "INPUT(-lother)\n" * 9]))
        elif self.flaw("foreign"):
            other = self.random.choice([other_class, other_machine])(machine)
            # The relocation is what stops musl, which never looks at the machine.
            self.site.library(path, machine=other, points_to=["puts"])
        else:
            self.library(name, folder)

    def environment(self):
        env = {}
        if self.chance(0.5):
            env["LD_LIBRARY_PATH"] = self.search_path(self.some(_FOLDERS, 3), origin="")
        if self.chance(0.25):
            names = self.random.sample(self.names, self.random.randint(1, 2))
            entries = [self.random.choice(["", f"@/{self.home[name]}/"]) for name in names]
            entries = [f"{folder}lib{name}.so" for folder, name in zip(entries, names)]
            env["LD_PRELOAD"] = self.random.choice(": ").join(entries)
        return env

    def build(self):
        for name in self.names:
            for folder in dict.fromkeys([self.home[name], *self.some(_FOLDERS, 1)]):
                self.copy(name, folder)
            if self.chance(0.2):
                self.copy(name, f"{self.home[name]}/{self.random.choice(_SUBFOLDERS)}")
        needs = self.random.sample(self.names, self.random.randint(1, min(3, len(self.names))))
        self.site.program(**self.dependent(needs, origin=""), pie=self.chance(0.8))
        return self.environment()


def random_graph(site, seed):
    """Fills the site with ./app and its libraries. Returns the environment to start it in."""
    return _Graph(site, seed).build()
