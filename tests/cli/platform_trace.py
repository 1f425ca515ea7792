"""Assembles Unreal traces of platform events, in protocol 7. A cycle is a microsecond."""

import struct

START_CYCLE = 5_000_000
U8, U32, U64, BYTES, ADDRESSES, ANSI, WIDE = 0, 2, 3, 0x80, 0x83, 0x88, 0x89
IMPORTANT, HAS_AUX, NO_SYNC = 1, 2, 4
CARRIER = 9  # the thread that sends the samples and switches

TYPES = {
    "$Trace.NewTrace": (IMPORTANT, dict(StartCycle=U64, CycleFrequency=U64)),
    "$Trace.ThreadInfo": (IMPORTANT, dict(ThreadId=U32, SystemId=U32, Name=ANSI)),
    "$Trace.ThreadTiming": (0, dict(BaseTimestamp=U64)),
    "CpuProfiler.EventSpec": (IMPORTANT, dict(Id=U32, Name=ANSI)),
    "CpuProfiler.EventBatchV3": (0, dict(Data=BYTES)),
    "Diagnostics.ModuleInit": (IMPORTANT, dict(ModuleBaseShift=U8)),
    "Diagnostics.ModuleLoad": (IMPORTANT, dict(Base=U64, Size=U32, Name=WIDE, ImageId=BYTES)),
    "Diagnostics.ModuleUnload": (IMPORTANT, dict(Base=U64)),
    "PlatformEvent.Settings": (IMPORTANT, dict(SamplingInterval=U32)),
    "PlatformEvent.ThreadName": (0, dict(ThreadId=U32, ProcessId=U32, Name=WIDE)),
    "PlatformEvent.ContextSwitch":
        (0, dict(StartTime=U64, EndTime=U64, ThreadId=U32, CoreNumber=U8)),
    "PlatformEvent.StackSample": (0, dict(Time=U64, ThreadId=U32, Addresses=ADDRESSES)),
}


def width(form):
    return 0 if form & BYTES else 1 << form


def varint(number):
    low = number & 0x7F
    return bytes([low]) if number == low else bytes([low | 0x80]) + varint(number >> 7)


class Trace:
    """Each event is a packet of its own, so they arrive in the order of the calls."""

    def __init__(self, types=None):
        self.data = b"2CRT\0\0\4\7"
        self.types = {**TYPES, **(types or {})}
        self.uids = {}
        self.event("$Trace.NewTrace", START_CYCLE, 1_000_000)

    def packet(self, thread, payload):
        self.data += struct.pack("<HH", 4 + len(payload), thread) + payload

    def declare(self, name, flags, fields):
        self.uids[name] = uid = 16 + len(self.uids)
        logger, event = name.split(".")
        body = struct.pack("<HBBBB", uid, len(fields), flags, len(logger), len(event))
        offset = 0
        for field, form in fields.items():
            body += struct.pack("<HHHBB", 0, offset, width(form), form, len(field))
            offset += width(form)
        body += (logger + event + "".join(fields)).encode()
        self.packet(0, struct.pack("<HH", 0, len(body)) + body)

    def event(self, name, *values, thread=CARRIER):
        flags, fields = self.types[name]
        flags |= NO_SYNC | HAS_AUX * any(form & BYTES for form in fields.values())
        if name not in self.uids:
            self.declare(name, flags, fields)
        shift = 0 if flags & IMPORTANT else 1  # of uids, in a thread's stream
        fixed = aux = b""
        for index, (form, value) in enumerate(zip(fields.values(), values)):
            if not form & BYTES:
                fixed += value.to_bytes(width(form), "little")
            elif value:
                aux += struct.pack("<I", 1 << shift | index << 8 | len(value) << 13) + value
        body = fixed + aux + (bytes([3 << shift]) if flags & HAS_AUX else b"")
        if flags & IMPORTANT:
            self.packet(1, struct.pack("<HH", self.uids[name], len(body)) + body)
        else:
            self.packet(thread, struct.pack("<H", self.uids[name] << 1 | 1) + body)

    def thread(self, thread, tid, name):
        self.event("$Trace.ThreadInfo", thread, tid, name.encode())

    def first_event(self, thread, time):
        self.event("$Trace.ThreadTiming", time, thread=thread)

    def zone(self, thread, name, start, end):
        self.event("CpuProfiler.EventSpec", 1, name.encode())
        records = varint((START_CYCLE + start) << 2 | 1) + varint(1 << 1) + varint((end - start) << 2)
        self.event("CpuProfiler.EventBatchV3", records, thread=thread)

    def load(self, name, base, size, build_id=b""):
        self.event("Diagnostics.ModuleLoad", base, size, name.encode("utf-16-le"), build_id)

    def unload(self, base):
        self.event("Diagnostics.ModuleUnload", base)

    def interval(self, microseconds):
        self.event("PlatformEvent.Settings", microseconds)

    def name(self, tid, pid, name):
        self.event("PlatformEvent.ThreadName", tid, pid, name.encode("utf-16-le"))

    def run(self, tid, start, end, core=0):
        self.event("PlatformEvent.ContextSwitch", START_CYCLE + start, START_CYCLE + end, tid, core)

    def sample(self, tid, time, *outermost_first):
        addresses = struct.pack(f"<{len(outermost_first)}Q", *reversed(outermost_first))
        self.event("PlatformEvent.StackSample", START_CYCLE + time, tid, addresses)

    def save(self, folder):
        path = folder / "trace.utrace"
        path.write_bytes(self.data)
        return path
