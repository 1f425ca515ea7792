"""Assembles .etl files. Times are ticks, which by default are 100 ns."""

import uuid
from struct import pack

NO_GUID = "00000000-0000-0000-0000-000000000000"
PROVIDER = "11111111-2222-3333-4444-555555555555"
HEADER, DISK, MEMORY, PROCESS, FILE, THREAD, PERFINFO, IMAGE, STACK = 0, 1, 2, 3, 4, 5, 15, 20, 24


def guid(text):
    return uuid.UUID(text).bytes_le


def wide(text):
    return text.encode("utf-16-le") + b"\0\0"


def padded(data):
    return data + bytes(-len(data) % 8)


def xpress(data):
    """Literals, and short matches for runs of one byte."""
    tokens, at = [], 0
    while at < len(data):
        run = next((n for n in range(9, 2, -1) if at and data[at:at + n] == data[at - 1:at] * n), 0)
        tokens.append(pack("<H", run - 3) if run else data[at:at + 1])
        at += run or 1
    out = b""
    for first in range(0, len(tokens) + 1, 32):
        group = tokens[first:first + 32]
        literals = sum(1 << 31 - i for i, token in enumerate(group) if len(token) == 1)
        out += pack("<I", literals ^ 0xFFFFFFFF) + b"".join(group)
    return out


def field(name, kind, hint=None, extra=b""):
    """One field of TraceLogging's metadata."""
    return name.encode() + b"\0" + bytes([kind] if hint is None else [kind | 0x80, hint]) + extra


class Trace:
    def __init__(self, width=8, buffer_bytes=4096, compressed=False):
        self.width, self.buffer_bytes, self.compressed = width, buffer_bytes, compressed
        self.header = dict(clock=1, frequency=10**7, mhz=3000, mode=0, events_lost=0, buffers_lost=0,
                           end=1, algorithm=3, t0=0)
        self.buffers, self.open = [], {}

    def pointers(self, *values):
        return b"".join(value.to_bytes(self.width, "little") for value in values)

    def add(self, record, cpu=0):
        if 72 + len(self.open.get(cpu, b"")) + len(record) > self.buffer_bytes:
            self.flush(cpu)
        self.open[cpu] = self.open.get(cpu, b"") + padded(record)

    def flush(self, cpu=0, flags=0):
        self.buffers.append(self.buffer(self.open.pop(cpu), cpu, flags, len(self.buffers) + 1))

    def buffer(self, records, cpu, flags, sequence):
        is_packed = self.compressed and sequence > 0
        body = xpress(records) if is_packed else records.ljust(self.buffer_bytes - 72, b"\xff")
        return pack("<I20xq8xHHIIHH16x", 72 + len(body), sequence, cpu, 1, self.header["algorithm"],
                    72 + len(records), flags | 0x20 | 0x40 * is_packed, 0 if sequence else 4) + body

    def kernel_record(self, ts, group, opcode, payload, version=2, tid=None, pid=0, kind=1,
                      counters=0):
        """With no tid, the header is perfinfo's."""
        if tid is None:
            kind, rest = 16, pack("<q", ts)
        else:
            rest = pack("<IIq", tid, pid, ts) + bytes(8 * (kind == 1))
        rest += b"\xee" * 8 * counters + payload
        return pack("<BBBBHBB", version, counters, kind + (self.width == 8), 0xC0, 8 + len(rest),
                    opcode, group) + rest

    def kernel(self, *args, cpu=0, **options):
        self.add(self.kernel_record(*args, **options), cpu)

    def classic(self, ts, provider, opcode, payload, version=2, tid=1, pid=1, instance=False):
        rest = bytes(8 + 24 * instance) + payload
        self.add(pack("<HBBBBHIIq", 40 + len(rest), 10 + instance + 10 * (self.width == 8), 0xC0,
                      opcode, 0, version, tid, pid, ts) + guid(provider) + rest)

    def event(self, ts, provider, number, payload, opcode=0, tid=11, pid=10, activity=NO_GUID,
              items=(), cpu=0):
        extra = b"".join(padded(pack("<4H", 8 + len(padded(data)), kind, i + 1 < len(items),
                                     len(data)) + data) for i, (kind, data) in enumerate(items))
        self.add(pack("<HBBHHIIq", 80 + len(extra + payload), 18 + (self.width == 8), 0xC0,
                      bool(items), 0, tid, pid, ts) + guid(provider) +
                 pack("<HBBBBHQ8x", number, 0, 11, 4, opcode, 7, 2) + guid(activity) + extra + payload,
                 cpu)

    def logged(self, ts, name, fields=b"", payload=b"", source="Game", provider=PROVIDER, **options):
        def sized(data):
            return pack("<H", len(data) + 2) + data
        items = [(12, sized(source.encode() + b"\0")),
                 (11, sized(b"\0" + name.encode() + b"\0" + fields))]
        self.event(ts, provider, 0, payload, items=items, **options)

    def process(self, ts, opcode, pid, name, parent=0):
        self.kernel(ts, PROCESS, opcode, self.pointers(1) + pack("<IIIi", pid, parent, 0, 0) +
                    self.pointers(0) + pack("<II", 0, 0) + name.encode() + b"\0" + wide(f"{name} -x"),
                    version=4, tid=1)

    def thread(self, ts, opcode, pid, tid, name=None):
        self.kernel(ts, THREAD, opcode, pack("<II", pid, tid) + bytes(7 * self.width + 8) +
                    (wide(name) if name else b""), version=3, tid=1)

    def image(self, ts, opcode, pid, base, size, path, pdb_id=None, link_time=0):
        if pdb_id:
            self.classic(ts, "b3e675d7-2554-4f18-830b-2762732560de", 36,
                         self.pointers(base) + pack("<I", pid) + pdb_id + b"x.pdb\0")
        self.kernel(ts, IMAGE, opcode, self.pointers(base, size) + pack("<III4x", pid, 0, link_time) +
                    self.pointers(base) + bytes(16) + wide(path), tid=1)

    def switch(self, ts, cpu, old, new, state=5, reason=6):
        self.kernel(ts, THREAD, 36, pack("<IIbbxxBxBx8x", new, old, 9, 8, reason, state), cpu=cpu)

    def ready(self, ts, cpu, tid, flags=0):
        self.kernel(ts, THREAD, 50, pack("<IBbBx", tid, 1, 0, flags), cpu=cpu)

    def sample(self, ts, tid, address, cpu=0, flags=0):
        self.kernel(ts, PERFINFO, 46, self.pointers(address) + pack("<IHBx", tid, 1, flags), cpu=cpu)

    def stack(self, ts, owner_ts, tid, *values, opcode=32, pid=10, cpu=0):
        self.kernel(ts, STACK, opcode, pack("<qII", owner_ts, pid, tid) + self.pointers(*values),
                    cpu=cpu)

    def bytes(self):
        for cpu in sorted(self.open):
            self.flush(cpu)
        h = self.header
        payload = (pack("<4Iq8I", self.buffer_bytes, 0, 22000, 4, h["end"], 0, 0, h["mode"],
                        len(self.buffers) + 1, 1, self.width, h["events_lost"], h["mhz"]) +
                   self.pointers(0, 0) + bytes(176) +
                   pack("<qqqII", 0, h["frequency"], 1, h["clock"], h["buffers_lost"]) +
                   wide("session") + wide("t.etl"))
        first = padded(self.kernel_record(h["t0"], HEADER, 0, payload, tid=1))
        return self.buffer(first, 0, 0, 0) + b"".join(self.buffers)

    def save(self, folder, name="trace.etl"):
        (folder / name).write_bytes(self.bytes())
        return folder / name
