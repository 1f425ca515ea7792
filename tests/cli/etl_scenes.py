"""Small .etl files for the tests. Run it to write them anew as the fuzzer's seeds."""

from struct import pack

from etl_writer import DISK, FILE, MEMORY, PROVIDER, STACK, THREAD, Trace, field, guid, wide
from support import FIXTURES

DXGI, D3D9 = "ca11c036-0102-4a2d-a6ad-f03cfed5d3c9", "783aca0a-790e-4d7f-8451-aa850511c6b9"
EZ = dict(provider="bfd4350a-ba77-463d-b4be-e30374e42494", source="ez_Core")
ARRAY, FIXED, CUSTOM, STRUCT = 0x40, 0x20, 0x60, 24


def scheduling(t):
    t.process(1, 3, 10, "game.exe")
    t.thread(1, 3, 10, 11, "Main")
    t.thread(1, 3, 10, 12)
    t.switch(10, 0, 0, 11, state=1)
    t.switch(20, 0, 11, 0, reason=29)
    t.switch(15, 1, 0, 12, state=1)
    t.ready(30, 1, 11)
    t.switch(40, 0, 0, 11, state=1)
    t.thread(50, 2, 10, 11)
    t.switch(51, 0, 11, 0, state=4)
    t.process(52, 2, 10, "game.exe")
    t.process(60, 1, 10, "tool.exe")
    t.thread(61, 1, 10, 11)
    t.kernel(62, THREAD, 72, pack("<II", 10, 11) + wide("Später 🎮"), tid=11)
    t.switch(70, 0, 0, 11, state=1)
    return t


def compact_switches(t):
    """CPU 0 runs 11 from 10, 12 from 20, nothing from 25 and 11 from 40 to 45."""
    def batch(ts, start, *packets):
        t.kernel(ts, THREAD, 37, pack("<q16I16b", start, 11, 12, *[0] * 14, 8, 6, *[0] * 14) +
                 b"".join(packets))
    t.ready(30, 1, 11)
    batch(35, 5, pack("<H", 5 << 2), pack("<I", 2 | 0 << 2 | 2 << 6 | 29 << 9 | 10 << 15))
    t.flush()
    batch(90, 20, pack("<Q", 3 | 5 << 2 | 1 << 32 | 40 << 36 | 13 << 42), pack("<I", 1 | 15 << 2),
          pack("<I", 2 | 43 << 9 | 5 << 15))
    return t


def samples(t):
    kernel = 1 << 8 * t.width - 1
    t.image(1, 3, 0, kernel, 0x100, r"\SystemRoot\ntoskrnl.exe")
    t.image(2, 10, 10, 0x2000, 0x100, r"\a\old.dll", pdb_id=bytes(range(1, 21)))
    t.sample(10, 11, kernel + 1)
    t.stack(11, 10, 11, 0x2002, 0x1003, cpu=1)
    t.stack(12, 10, 11, kernel + 1, kernel + 2)
    for ts, address in [(20, 0x2004), (40, 0x2005)]:
        t.sample(ts, 11, address)
        t.stack(ts + 1, ts, 11, 77, opcode=38)
        t.image(ts + 2, 2, 10, 0x2000, 0x100, "")
        t.image(ts + 3, 10, 10, 0x2000, 0x100, r"\a\new.dll")
        t.kernel(ts + 4, STACK, 35, t.pointers(77, address, 0x1000 + ts))
    t.sample(50, 11, 0x1007)
    t.stack(51, 50, 11, 78, opcode=38)
    t.sample(60, 0, kernel + 8)
    t.sample(61, 0, kernel + 9, flags=1)
    t.image(99, 4, 10, 0x1000, 0x100, r"\a\game.exe")
    return t


def devices(t):
    p = t.pointers
    t.kernel(10, FILE, 64, p(5, 6) + pack("<4I", 11, 0, 0, 0) + wide("a.pak"), version=3)
    t.kernel(12, FILE, 76, p(5, 0) + pack("<I", 0), version=3)
    t.kernel(20, FILE, 67, pack("<q", 512) + p(5, 11, 6, 7) + pack("<II", 64, 0), version=2)
    t.kernel(28, DISK, 10, pack("<4Iq", 0, 0, 64, 0, 0) + p(7, 9) + pack("<qI", 6, 11), version=3)
    t.kernel(30, FILE, 76, p(5, 0) + pack("<I", 0), version=2)
    t.event(40, "d1d93ef7-e1f2-4f45-9943-03d245fe6c00", 1, b"\2" + p(*range(14)))
    t.kernel(50, MEMORY, 112, p(*range(100, 122)))
    t.kernel(90, FILE, 36, p(7) + wide("b.pak"))
    return t


# Metadata, payload, and the arguments that they make.
FIELDS = [
    (field("wide", 1), wide("Grüße"), {"wide": "Grüße"}),
    (field("narrow", 2), b"text\0", {"narrow": "text"}),
    *[(field(code, kind), pack("<" + code, value), {code: value}) for kind, code, value in [
        (3, "b", -1), (4, "B", 255), (5, "h", -2), (6, "H", 65535), (7, "i", -3), (8, "I", 2**32 - 1),
        (9, "q", -4), (10, "Q", 2**63 - 1), (11, "f", 0.5), (12, "d", 0.1), (20, "L", 16)]],
    (field("bool", 13), pack("<I", 7), {"bool": 1}),
    (field("bytes", 14), b"\2\0\xab\x01", {"bytes": "ab01"}),
    (field("guid", 15), guid(PROVIDER), {"guid": PROVIDER}),
    (field("file", 17), pack("<Q", 133536836967000001), {"file": "2024-02-29T12:34:56.7000001"}),
    (field("system", 18), pack("<8H", 2024, 2, 4, 29, 1, 2, 3, 4),
     {"system": "2024-02-29T01:02:03.004"}),
    (field("sid", 19), b"\1\2\0\0\0\0\0\5" + pack("<II", 32, 544), {"sid": "S-1-5-32-544"}),
    (field("hex", 21), pack("<Q", 1 << 40), {"hex": 1 << 40}),
    (field("counted", 22), b"\4\0o\0k\0", {"counted": "ok"}),
    (field("counted8", 23), b"\2\0no", {"counted8": "no"}),
    (field("counted_bytes", 25), b"\1\0\xff", {"counted_bytes": "ff"}),
    (field("tagged", 4, 0x80, b"\x81\1"), b"\5", {"tagged": 5}),
    (field("port", 6, 7), b"\1\xbb", {"port": 443}),
    (field("ip", 8, 8), bytes([192, 0, 2, 1]), {"ip": "192.0.2.1"}),
    (field("letters", 4 | FIXED, 2, b"\4\0"), b"ab\0\0", {"letters": "ab"}),
    (field("fixed", 5 | FIXED, None, b"\2\0"), pack("<hh", 1, -1), {"fixed[0]": 1, "fixed[1]": -1}),
    (field("custom", 14 | CUSTOM, 0, b"\1\0?"), b"\1\0\x07", {"custom": "07"}),
    (field("none", STRUCT | ARRAY, 1) + field("in", STRUCT, 1) + field("x", 4), b"\0\0", {}),
    (field("list", STRUCT | ARRAY, 2) + field("at", STRUCT, 1) + field("x", 4) + field("y", 4 | ARRAY),
     b"\2\0" + b"\1\1\0\2" + b"\3\0\0", {"list[0].at.x": 1, "list[0].y[0]": 2, "list[1].at.x": 3}),
]


def every_field(t):
    t.logged(5, "All", b"".join(f[0] for f in FIELDS), b"".join(f[1] for f in FIELDS))
    return t


def activities(t):
    t.logged(10, "LoadStart", opcode=1)
    t.logged(11, "Draw", opcode=1, source="Other")
    t.logged(12, "Draw", opcode=2, source="Other")
    t.logged(13, "StrayStop", opcode=2, source="Other")
    t.logged(14, "LoadStop", field("size", 4), b"\7", opcode=2)
    t.logged(20, "JobStart", opcode=1, activity=PROVIDER)
    t.logged(29, "JobStop", opcode=2, activity=PROVIDER, tid=12, cpu=1)
    t.logged(30, "Tick", opcode=1, **EZ)
    t.logged(31, "Spawn", **EZ)
    t.logged(32, "LogMessage", field("Type", 7) + field("Text", 2), b"\3\0\0\0low fuel\0", **EZ)
    for ts, number, opcode in [(33, 1, 1), (34, 2, 1), (35, 1, 2), (38, 2, 2)]:
        t.logged(ts, "Stream", field("CorrelationId", 10), pack("<Q", number), opcode=opcode,
                 tid=10 + opcode, **EZ)
    t.logged(39, "Tick", opcode=2, **EZ)
    return t


def presents(t):
    for ts, provider, number, pid, chain, flags in [
            (10, DXGI, 42, 10, 1, 0), (11, DXGI, 55, 20, 1, 0), (12, DXGI, 42, 10, 2, 0),
            (13, D3D9, 1, 30, 1, 1), (15, DXGI, 42, 10, 1, 1), (16, DXGI, 43, 10, 1, 0),
            (20, DXGI, 42, 10, 1, 0), (31, DXGI, 55, 20, 1, 0), (42, DXGI, 42, 10, 2, 0),
            (53, D3D9, 1, 30, 1, 1), (70, DXGI, 42, 10, 1, 0)]:
        t.event(ts, provider, number, t.pointers(chain) + pack("<II", flags, 1), pid=pid, tid=pid + 1)
    t.process(99, 4, 10, "game.exe")
    return t


if __name__ == "__main__":
    (FIXTURES / "etl").mkdir(exist_ok=True)
    for i, scene in enumerate([scheduling, compact_switches, samples, devices, every_field,
                               activities, presents]):
        trace = Trace(width=4 if scene is devices else 8, buffer_bytes=1024, compressed=i % 2 == 0)
        scene(trace).save(FIXTURES / "etl", scene.__name__ + ".etl")
