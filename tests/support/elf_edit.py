"""Edits little-endian ELF files in place, to make what no linker will."""

import struct

EI_DATA, EI_VERSION, EI_OSABI, EI_ABIVERSION, EI_PAD = 5, 6, 7, 8, 9
E_TYPE, E_VERSION = 16, 20
PT_NULL, PT_LOAD, PT_DYNAMIC, PT_GNU_RELRO = 0, 1, 2, 0x6474E552
DT_RPATH, DT_AUDIT, DT_VERNEED = 15, 0x6FFFFEFC, 0x6FFFFFFE
VER_FLG_WEAK = 2
PF_RWX = 7


def poke(path, offset, data):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)


def _is_64_bit(image):
    return image[4] == 2


def segments(image):
    """Yields each program header's position, type, file offset, address and file size."""
    header, layout = ("<32xQ14xHH", "<I4xQQ8xQ") if _is_64_bit(image) else ("<28xI10xHH", "<III4xI")
    start, size, count = struct.unpack_from(header, image)
    for position in range(start, start + size * count, size):
        yield position, *struct.unpack_from(layout, image, position)


def dynamic_entries(image):
    """Yields each dynamic entry's position, tag and value."""
    entry = struct.Struct("<QQ" if _is_64_bit(image) else "<II")
    for _, kind, offset, _, size in segments(image):
        if kind == PT_DYNAMIC:
            for position in range(offset, offset + size, entry.size):
                yield position, *entry.unpack_from(image, position)


def retag(path, old, new):
    (position,) = [at for at, tag, _ in dynamic_entries(path.read_bytes()) if tag == old]
    poke(path, position, struct.pack("<I", new))


def drop_segments(path, unwanted):
    for position, kind, *_ in segments(path.read_bytes()):
        if kind == unwanted:
            poke(path, position, struct.pack("<I", PT_NULL))


def strip_section_headers(path):
    """Leaves only what the program headers describe, as sstrip does."""
    image = path.read_bytes()
    path.write_bytes(image[: max(offset + size for _, _, offset, _, size in segments(image))])
    e_shoff, width, e_shnum = (40, 8, 60) if _is_64_bit(image) else (32, 4, 48)
    poke(path, e_shoff, bytes(width))
    poke(path, e_shnum, bytes(4))


def weaken_first_version_need(path):
    """For a library, whose first segment has equal addresses and file offsets."""
    image = path.read_bytes()
    (need,) = [value for _, tag, value in dynamic_entries(image) if tag == DT_VERNEED]
    (first,) = struct.unpack_from("<I", image, need + 8)
    poke(path, need + first + 4, struct.pack("<H", VER_FLG_WEAK))


def state_alignment(path, alignment):
    """For a 64-bit file. Its segments stay where they are, so they may come to share a page."""
    drop_segments(path, PT_GNU_RELRO)
    for position, kind, *_ in segments(path.read_bytes()):
        if kind == PT_LOAD:
            poke(path, position + 4, struct.pack("<I", PF_RWX))
            poke(path, position + 48, struct.pack("<Q", alignment))
