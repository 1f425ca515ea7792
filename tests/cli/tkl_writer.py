"""Writes .tkl files that tickline never would, as docs/tkl-format.md lays them out."""

import ctypes
import ctypes.util
from struct import pack

from utrace_writer import varint

HEADER = b"\x89TKL\r\n\x1a\n" + pack("<II", 1, 0)
LOG, STREAMS, INDEX = 18, 22, 23

xxh3 = ctypes.CDLL(ctypes.util.find_library("xxhash")).XXH3_64bits
xxh3.argtypes, xxh3.restype = (ctypes.c_char_p, ctypes.c_size_t), ctypes.c_uint64


def block(kind, body, count=1, first=0, owner=0, expands_to=0):
    rest = pack("<QBBHIIIIq", xxh3(body, len(body)), kind, 1, bool(expands_to), owner, len(body),
                expands_to or len(body), count, first)
    return b"tklB" + pack("<I", xxh3(rest, len(rest)) & 0xffffffff) + rest + body


def packed(values):
    width = (max(values).bit_length() + 7) // 8
    return bytes([width]) + bytes(value >> 8 * plane & 255 for plane in range(width) for value in values)


def rows(cells, sizes=()):
    """A payload, up to the rows' bytes. No cell is negative."""
    columns = [b"\0" + varint(2 * min(column)) + packed([cell - least for least in [min(column)] for cell in column])
               for column in zip(*cells)]
    return varint(len(columns)) + b"".join(columns) + varint(sum(sizes)) + (packed(sizes) if sizes else b"")


def indexed(kind, blocks, listed=None):
    """One stream of blocks that have a row each. The index has those at the places in `listed`."""
    data = bytearray(HEADER)

    def add(kind, stored, first=0, count=1):
        data.extend(stored)
        return kind, len(data) - len(stored), len(stored), first, count, 0, 0

    entries = [add(kind, stored, first) for first, stored in enumerate(blocks)]
    entries = [entries[place] for place in listed] if listed else entries
    root = [add(STREAMS, block(STREAMS, rows([(kind, 0, len(entries), len(blocks))])))]
    for first in range(0, len(entries), 4096):
        page = entries[first:first + 4096]
        root.append(add(INDEX, block(INDEX, rows(page), len(page), first), first, len(page)))
    return bytes(data) + block(INDEX, rows(root), len(root), owner=1) + pack("<Q", len(data)) + b"tklindex"
