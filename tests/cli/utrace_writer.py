"""Assembles small Unreal traces, in protocol 7 or UE 4's protocol 4. A cycle is a nanosecond."""

import struct

START = 5_000_000_000
FORMATS = {"u8": 0x00, "u16": 0x01, "u32": 0x02, "u64": 0x03, "i32": 0x12, "i64": 0x13, "f32": 0x42,
           "f64": 0x43, "bytes": 0x80, "u32s": 0x82, "u64s": 0x83, "str": 0x88, "wstr": 0x89}
HAS_AUX, NO_SYNC, DEFINITION = 2, 4, 8


def varint(value):
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def narrow(text):
    return text.encode() + b"\0"


def wide(text):
    return (text + "\0").encode("utf-16-le")


def encode(kind, value):
    code = FORMATS[kind]
    size = 1 << (code & 3)
    if kind in ("str", "wstr"):
        return value.encode("utf-16-le" if kind == "wstr" else "utf-8")
    if code & 0x40:
        return struct.pack("<f" if size == 4 else "<d", value)
    numbers = value if code & 0x80 else [value]
    return b"".join((number % (1 << 8 * size)).to_bytes(size, "little") for number in numbers)


class Writer:
    def __init__(self, protocol=7):
        self.old = protocol == 4
        self.data = bytearray(b"ECRT\3\4" if self.old else b"2CRT\0\0\4\7")
        self.serial = 0
        self.uids = {}
        self.declare("$Trace.NewTrace", "StartCycle:u64 CycleFrequency:u64 UserUidBias:u16",
                     NO_SYNC)(START, 10**9, 5)
        info = self.declare("$Trace.ThreadInfo", "ThreadId:u32 SystemId:u32 Name:str")
        info(2, 102, "Game")
        info(3, 103, "Worker")

    def packet(self, thread, payload):
        self.data += struct.pack("<HH", 4 + len(payload), thread) + payload

    def gap(self, thread=2):
        """A packet that does not decompress."""
        self.packet(thread | 0x8000, b"\x40\0\xff\xff")

    def descriptor(self, offset, name, kind, target=None):
        """Returns it with the name's bytes. `target` is the type that a reference refers to."""
        code = FORMATS[kind]
        size = 0 if code & 0x80 else 1 << (code & 3)
        if name == "DefinitionId":
            return struct.pack("<HHHBB", 2, offset, 0, 0, code), b"", size
        packed = struct.pack("<HHHBB", bool(target), offset, self.uids.get(target, size), code,
                             len(name))
        return packed[2 if self.old else 0:], name.encode(), size

    def declare(self, full_name, fields="", flags=0):
        """Returns a function that writes such an event. A field is NAME:KIND or NAME:KIND:TARGET,
        and the kind `time` is an absolute cycle, given as nanoseconds since the start."""
        declared = [field.split(":") for field in fields.split()]
        kinds = ["u64" if field[1] == "time" else field[1] for field in declared]
        uid = self.uids[full_name] = max(self.uids.values(), default=15) + 1
        flags |= HAS_AUX * any(FORMATS[kind] & 0x80 for kind in kinds)
        logger, name = full_name.encode().split(b".")
        body = struct.pack("<HBBBB", uid, len(kinds), flags, len(logger), len(name))
        names, offset = logger + name, 0
        for field, kind in zip(declared, kinds):
            descriptor, field_name, size = self.descriptor(offset, field[0], kind, *field[2:])
            body, names, offset = body + descriptor, names + field_name, offset + size
        self.packet(0, bytes(1 if self.old else 2) + struct.pack("<H", len(body + names)) + body + names)

        def write(*values, thread=2, attached=b""):
            assert len(values) == len(kinds), full_name
            values = [START + value if field[1] == "time" else value
                      for field, value in zip(declared, values)]
            self.packet(thread, self.event(uid, flags, list(zip(kinds, values)), attached))
        return write

    def event(self, uid, flags, values, attached):
        fixed = aux = b""
        for index, (kind, value) in enumerate(values):
            data = encode(kind, value)
            if not FORMATS[kind] & 0x80:
                fixed += data
            elif data:
                head = index | 0x80 | len(data) << 8 if self.old else 2 | index << 8 | len(data) << 13
                aux += struct.pack("<I", head) + data
        head = struct.pack("<H", uid << 1 | 1)
        if self.old:
            head += struct.pack("<H", len(fixed + attached))
        if not flags & NO_SYNC:
            head += self.serial.to_bytes(3, "little")
            self.serial += 1
        terminator = (b"\0" if self.old else b"\6") if flags & HAS_AUX else b""
        return head + fixed + attached + aux + terminator

    # Scope markers, of protocol 7.

    def enter(self, ts=None, thread=2):
        self.packet(thread, b"\x08" if ts is None else struct.pack("<Q", ts << 8 | 0x10))

    def leave(self, ts=None, thread=2):
        self.packet(thread, b"\x0a" if ts is None else struct.pack("<Q", ts << 8 | 0x12))
