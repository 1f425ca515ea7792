"""Small Perfetto traces of track events. As a program, writes them as the fuzzer's seeds."""

import struct
import zlib

from kernel_scenes import message, packed, varint
from support import FIXTURES

BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4
CLEAR, NEEDS_STATE, LOSS = (13, 1), (13, 2), (42, 1)
MONOTONIC, BOOT = 3, 6


def packet(*fields, sequence=1):
    return message(1, message(*fields, 10, sequence))


def fixed(number, value):
    return varint(number << 3 | 1) + struct.pack("<d" if isinstance(value, float) else "<Q", value)


def event(ts, kind, name=None, *fields, track=1, raw=b"", extra=(), sequence=1):
    named = () if name is None else (10 if isinstance(name, int) else 23, name)
    where = () if track is None else (11, track)
    return packet(8, ts, 11, message(9, kind, *where, *named, *fields) + raw, *extra,
                  sequence=sequence)


def zone(start, end, name, *fields, raw=b"", **options):
    return event(start, BEGIN, name, *fields, raw=raw, **options) + event(end, END, **options)


def legacy(ts, phase, name, *fields, outer=()):
    return packet(8, ts, 11, message(23, name, 22, "cat", 6, message(2, ord(phase), *fields), *outer))


def track(uuid, *fields, sequence=1):
    return packet(60, message(1, uuid, *fields), sequence=sequence)


def thread(uuid=1, tid=11, name="main", sequence=1):
    return track(uuid, 4, message(1, 10, 2, tid, 5, name), sequence=sequence)


def interned(*entries):
    """Takes (field, id, text)."""
    return 12, b"".join(message(field, message(1, iid, 2, text)) for field, iid, text in entries)


def snapshot(*clocks, extra=(), sequence=1):
    """Takes (id, timestamp, further fields...)."""
    return packet(6, b"".join(message(1, message(1, c[0], 2, *c[1:])) for c in clocks)
                  + message(*extra), sequence=sequence)


def deflated(packets):
    return message(1, message(50, zlib.compress(packets)))


def zstd_run(byte, count):
    """A packet of Zstandard blocks that each repeat a byte 128 Ki times."""
    blocks = [(1 << 20 | 2 | (i == count - 1)).to_bytes(3, "little") + byte for i in range(count)]
    return message(1, message(133, b"\x28\xb5\x2f\xfd\x00\x58" + b"".join(blocks)))


def zstd_stored(packets):
    header = (len(packets) << 3 | 1).to_bytes(3, "little")
    return message(1, message(133, b"\x28\xb5\x2f\xfd\x00\x58" + header + packets))


TRACKS = b"".join([
    zone(5, 6, "early", track=3),
    track(9, 3, message(1, 10, 2, "/bin/game", 2, "-x", 6, "game")),
    thread(),
    track(3, 5, 9, 2, "loading"),
    track(4, 5, 9, 2, "memory", 8, message(3, 3, 4, 1024, 5, 1)),
    packet(*CLEAR, *interned((1, 1, "gfx"), (1, 2, "cpu"), (2, 2**63, "frame"), (3, 1, "size"),
                             (29, 1, "big"), (20, 1, "hello")),
           59, message(11, message(11, 1, 31, 4))),
    zone(100, 200, 2**63, 3, packed(1, 2), 12, 2,
         4, message(1, 1, 17, 1),
         4, message(10, "a.b", 11, message(10, "list", 12, message(4, -1), 12, fixed(5, 0.5))),
         4, message(10, "old", 8, message(1, 1, 2, "k", 3, message(8, "v"))),
         33, message(2, "game.c", 4, 7), raw=fixed(47, 77), track=None),
    event(150, COUNTER, None, 30, 3, track=4),
    event(160, INSTANT, "said", 21, message(2, 1, 3, 5), track=None),
    zone(300, 400, "job", 42, 77, track=3),
])

CLOCKS = b"".join([
    thread(),
    packet(*CLEAR, 59, message(58, 64)),
    snapshot((64, 1000, 3, 1, 4, 1000), (MONOTONIC, 1_000_000)),
    zone(1, 2, "held"),
    snapshot((MONOTONIC, 1_000_000), (BOOT, 5_000_000), sequence=2),
    snapshot((MONOTONIC, 2_000_000), (BOOT, 9_000_000), sequence=2),
    zone(1000, 1, "after sleep"),
])

LEGACY = b"".join([
    packet(*CLEAR, 44, message(1, 10, 2, 11, 6, 1000, 7, 50)),
    legacy(0, "X", "whole", 3, 5, 8, 1, 13, 2, outer=(1, 1, 2, 3)),
    legacy(0, "X", "other", 3, 1, 8, 1, 13, 1, 19, 12, outer=(16, 2000)),
    legacy(0, "S", "load", 6, 7, outer=(1, 1)),
    legacy(0, "T", "load", 6, 7, outer=(1, 1)),
    legacy(0, "F", "load", 6, 7, outer=(1, 1)),
])


def frame(ts, kind, *fields):
    return packet(8, ts, 76, message(kind, message(*fields)))


FRAMES = b"".join([
    frame(90, 5, 1, 3),
    frame(10, 3, 1, 1, 2, 500, 3, 600, 4, 10, 5, "scene"),
    frame(10, 3, 1, 2, 2, 500, 3, 600, 4, 10, 5, "menu"),
    frame(12, 4, 1, 3, 2, 500, 3, 600, 4, 10, 5, "scene", 6, 2, 9, 64 | 128),
    frame(50, 2, 1, 4, 2, 600, 3, 20, 4, 1, 7, 1),
    frame(26, 5, 1, 1),
    frame(26, 5, 1, 2),
    frame(95, 5, 1, 4),
])

SAMPLES = b"".join([
    packet(2, message(1, message(1, 10, 2, 1, 3, "game", 3, "-x"),
                      2, message(1, 11, 2, "render", 3, 10))),
    packet(*CLEAR, 8, 5, 66, message(1, 2, 2, 10, 3, 11, 4, 1, 5, 2), 12, message(
        7, message(1, 1, 2, packed(1, 2)),
        6, message(1, 1, 2, 1, 3, 1, 4, 16), 6, message(1, 2, 2, 2, 3, 1, 4, 32),
        19, message(1, 1, 2, 1, 7, 1, 7, 2)) + interned(
            (5, 1, "main"), (5, 2, "draw"), (16, 1, b"\x01\xab"), (17, 1, "bin"), (17, 2, "game"))[1]),
    packet(8, 6, 66, message(1, 2, 17, 9)),
    packet(35, message(1, message(3, 2))),
    packet(35, message(1, message(3, 4), 1, message(3, 1))),
    packet(34, message(1, 1, 2, message(3, 10))),
    packet(34, message(1, 2, 2, message(3, 17))),
])

COMPRESSED = thread() + deflated(zone(1, 2, "zlib") + zstd_stored(zone(3, 4, "zstd")))

if __name__ == "__main__":
    for scene in "TRACKS", "CLOCKS", "LEGACY", "FRAMES", "SAMPLES", "COMPRESSED":
        (FIXTURES / f"perfetto/{scene.lower()}.pftrace").write_bytes(globals()[scene])
