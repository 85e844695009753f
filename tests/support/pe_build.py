"""Writes small PE files that Wine can really load, much faster than a compiler does."""

import struct
from pathlib import Path

START = 0x1000  # of the one section
RETURN_0, RETURN_42 = b"\x31\xc0\xc3", b"\xb8\x2a\0\0\0\xc3"


class Section:
    def __init__(self):
        self.data = bytearray()

    def put(self, content):
        """Appends bytes, or text with its terminator, and returns their address."""
        self.data += bytes(-len(self.data) % 8)
        self.data += content.encode() + b"\0" if isinstance(content, str) else content
        return START + len(self.data) - len(content) - isinstance(content, str)

    def end(self):
        return self.put(b"")


def _words(*values):
    return struct.pack(f"<{len(values)}I", *values)


def _exports(section, name, exports, code):
    """`exports` maps a name, or an ordinal, to None or to a forwarder."""
    names = sorted(key for key in exports if isinstance(key, str))
    ordinals = {key: key for key in exports if isinstance(key, int)}
    first_free = max(ordinals, default=0) + 1
    ordinals.update({key: first_free + at for at, key in enumerate(names)})
    start = section.put(bytes(40))
    addresses = [0] * max(ordinals.values())
    for key, forwarder in exports.items():
        addresses[ordinals[key] - 1] = section.put(forwarder) if forwarder else code
    tables = [
        section.put(_words(*addresses)),
        section.put(_words(*[section.put(key) for key in names])),
        section.put(struct.pack(f"<{len(names)}H", *[ordinals[key] - 1 for key in names])),
    ]
    header = _words(0, 0, 0, section.put(name), 1, len(addresses), len(names), *tables)
    section.data[start - START : start - START + 40] = header
    return start, section.end() - start


def _imports(section, imports, bits, delayed):
    rows = b""
    for name, symbols in imports.items():
        entries = [
            1 << bits - 1 | each if isinstance(each, int) else section.put(f"\0\0{each}")
            for each in symbols
        ]
        table = b"".join(each.to_bytes(bits // 8, "little") for each in [*entries, 0])
        at, lookup, slots = section.put(name), section.put(table), section.put(table)
        rows += _words(1, at, 0, slots, lookup, 0, 0, 0) if delayed else b""
        rows += b"" if delayed else _words(lookup, 0, 0, at, slots)
    return section.put(rows + bytes(32)), len(rows) + 20


def _resources(section, items):
    """`items` are (type, id, bytes), in order of type."""
    places = [section.put(content) for _, _, content in items]
    tree = _words(0, 0, 0, len(items) << 16)
    below, first = b"", 16 + 8 * len(items)
    for (kind, number, content), place in zip(items, places):
        at = first + len(below)
        tree += _words(kind, 1 << 31 | at)
        below += _words(0, 0, 0, 1 << 16, number, 1 << 31 | at + 24)
        below += _words(0, 0, 0, 1 << 16, 1033, at + 48) + _words(place, len(content), 0, 0)
    return section.put(tree + below), len(tree + below)


def _version(text):
    a, b, c, d = map(int, text.split("."))
    key = "VS_VERSION_INFO\0\0".encode("utf-16-le")
    fixed = _words(0xFEEF04BD, 1 << 16, a << 16 | b, c << 16 | d, *[0] * 9)
    return struct.pack("<3H", 92, 52, 0) + key + fixed


def _manifest(name, version):
    return (
        '<assembly xmlns="urn:schemas-microsoft-com:asm.v1" manifestVersion="1.0"><dependency>'
        f'<dependentAssembly><assemblyIdentity type="win32" name="{name}" version="{version}"/>'
        "</dependentAssembly></dependency></assembly>"
    ).encode()


def pe(path, imports=None, exports=("f",), bits=64, delayed=None, version=None, assembly=None):
    """Writes a program that exits with 0 if `path` ends in .exe, and else a DLL.

    Every function returns 42. `imports` and `delayed` map DLLs to names and ordinals.
    """
    path = Path(path)
    is_dll, wide = path.suffix != ".exe", bits == 64
    section, directories = Section(), [(0, 0)] * 16
    entry, code = section.put(RETURN_0), section.put(RETURN_42)
    if is_dll and exports:
        exports = exports if isinstance(exports, dict) else dict.fromkeys(exports)
        directories[0] = _exports(section, path.name, exports, code)
    if imports:
        directories[1] = _imports(section, imports, bits, False)
    if delayed:
        directories[13] = _imports(section, delayed, bits, True)
    items = [(16, 1, _version(version))] if version else []
    items += [(24, 1 + is_dll, _manifest(*assembly))] if assembly else []
    if items:
        directories[2] = _resources(section, items)
    directories[5] = section.put(_words(START, 12, 0)), 12  # relocatable, with nothing to adjust
    size = len(section.data) + -len(section.data) % 512

    optional = struct.pack("<H2B", 0x20B if wide else 0x10B, 14, 0)
    optional += _words(size, 0, 0, 0 if is_dll else entry, START)
    base = 0x10000000 if is_dll else 0x400000
    optional += struct.pack("<Q", base) if wide else _words(START, base)
    optional += _words(
        0x1000, 512, 6, 0, 6, 0, START + size + -size % 0x1000, 512, 0, 0x100 << 16 | 3
    )
    optional += struct.pack("<4Q" if wide else "<4I", 1 << 20, 4096, 1 << 20, 4096)
    optional += _words(0, 16) + b"".join(_words(*each) for each in directories)
    flags = (0x22 if wide else 0x102) | 0x2000 * is_dll
    header = b"MZ" + bytes(58) + _words(64) + b"PE\0\0"
    header += struct.pack("<2H12x2H", 0x8664 if wide else 0x14C, 1, len(optional), flags)
    header += optional + b".text\0\0\0" + _words(size, START, size, 512, 0, 0, 0, 0xE0000060)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(header.ljust(512, b"\0") + section.data.ljust(size, b"\0"))
    return path
