"""Assembles CTF traces in LTTng's layout, with metadata of either version.

A field is (name, type). A type is a code of `struct`, "z" for a string, a number for text of that
many bytes, or (code, name of an earlier field) for a sequence.
"""

import json
import struct

PACKET_HEADER = [("magic", "I"), ("stream_id", "I"), ("stream_instance_id", "Q")]
PACKET_CONTEXT = [("timestamp_begin", "Q"), ("timestamp_end", "Q"), ("content_size", "Q"), ("packet_size", "Q"),
                  ("packet_seq_num", "Q"), ("events_discarded", "Q"), ("cpu_id", "I")]
HEAD_BYTES = 68
THREAD = [("vpid", "i"), ("vtid", "i"), ("procname", 17)]
ROLES = {"magic": "packet-magic-number", "stream_id": "data-stream-class-id", "stream_instance_id": "data-stream-id",
         "timestamp_begin": "default-clock-timestamp", "timestamp_end": "packet-end-default-clock-timestamp",
         "content_size": "packet-content-length", "packet_size": "packet-total-length",
         "packet_seq_num": "packet-sequence-number", "events_discarded": "discarded-event-record-counter-snapshot"}
TSDL_HEADER = """struct { enum : integer { size = 5; } { compact = 0 ... 30, extended } id;
    variant <id> { struct { integer { size = 27; map = clock.monotonic.value; } timestamp; } compact;
        struct { uint32 id; integer { size = 64; map = clock.monotonic.value; } timestamp; } extended; } v; } align(8)"""


def tsdl_field(name, kind):
    if isinstance(kind, tuple):
        return f"{tsdl_field(name, kind[0])}[_{kind[1]}]"
    if isinstance(kind, int):
        return f"integer {{ size = 8; encoding = UTF8; }} _{name}[{kind}]"
    others = {"z": "string", "d": "floating_point { exp_dig = 11; mant_dig = 53; }"}
    integer = lambda: f"integer {{ size = {8 * struct.calcsize(kind)}; signed = {int(kind.islower())}; }}"
    return f"{others.get(kind) or integer()} _{name}"


def tsdl_struct(fields):
    return "struct { " + "".join(tsdl_field(*field) + "; " for field in fields) + "}"


def json_integer(bits, alignment=8, signed=False, role=None):
    return {"type": f"fixed-length-{'signed' if signed else 'unsigned'}-integer", "length": bits,
            "byte-order": "little-endian", "alignment": alignment, **({"roles": [role]} if role else {})}


def json_type(name, kind):
    if isinstance(kind, tuple):
        return {"type": "dynamic-length-array", "element-field-class": json_type(name, kind[0]),
                "length-field-location": {"path": [kind[1]]}}
    if isinstance(kind, int):
        return {"type": "static-length-string", "length": kind}
    if kind == "z":
        return "text"
    if kind == "d":
        return {**json_integer(64), "type": "fixed-length-floating-point-number"}
    return json_integer(8 * struct.calcsize(kind), signed=kind.islower(), role=ROLES.get(name))


def json_members(**members):
    return {"type": "structure",
            "member-classes": [{"name": name, "field-class": kind} for name, kind in members.items()]}


def json_struct(fields):
    return json_members(**{name: json_type(name, kind) for name, kind in fields})


def json_sequence(*fragments):
    return "".join(f"\x1e{json.dumps(fragment)}\n" for fragment in
                   ({"type": "preamble", "version": 2, "uuid": list(range(16))}, *fragments)).encode()


def pack(fields, values):
    out = b""
    for (_, kind), value in zip(fields, values, strict=True):
        if isinstance(kind, tuple):
            out += struct.pack(f"<{len(value)}{kind[0]}", *value)
        elif isinstance(kind, int) or kind == "z":
            out += value.encode().ljust(len(value.encode()) + 1 if kind == "z" else kind, b"\0")
        else:
            out += struct.pack(f"<{kind}", value)
    return out


class Trace:
    def __init__(self, classes, context=THREAD, tracer="lttng-ust", offset=0, clock="boot", release=""):
        self.classes, self.context, self.offset, self.clock = classes, context, offset, clock
        self.environment = {"tracer_name": tracer, "kernel_release": release}

    def tsdl(self):
        environment = "".join(f'{key} = "{text}"; ' for key, text in self.environment.items())
        return (f"/* CTF 1.8 */\ntypealias integer {{ size = 32; }} := uint32;\n"
                f'trace {{ major = 1; minor = 8; byte_order = le; uuid = "{self.clock}{self.offset}";\n'
                f"    packet.header := {tsdl_struct(PACKET_HEADER)}; }};\nenv {{ {environment}}};\n"
                f'clock {{ name = monotonic; uuid = "{self.clock}"; freq = 1000000000; offset = {self.offset}; }};\n'
                f"stream {{ id = 0; packet.context := {tsdl_struct(PACKET_CONTEXT)};\n"
                f"    event.header := {TSDL_HEADER};\n    event.context := {tsdl_struct(self.context)}; }};\n" +
                "".join(f'event {{ name = "{name}"; id = {i}; stream_id = 0; fields := {tsdl_struct(fields)}; }};\n'
                        for i, (name, fields) in enumerate(self.classes.items()))).encode()

    def json(self):
        id_role, time_role = "event-record-class-id", "default-clock-timestamp"
        compact = json_members(timestamp=json_integer(27, 1, role=time_role))
        extended = json_members(id=json_integer(32, role=id_role), timestamp=json_integer(64, role=time_role))
        variant = {"type": "variant", "selector-field-location": {"origin": "event-record-header", "path": ["id"]},
                   "options": [{"selector-field-ranges": [[0, 30]], "field-class": compact},
                               {"selector-field-ranges": [[31, 31]], "field-class": extended}]}
        return json_sequence(
            {"type": "field-class-alias", "name": "text", "field-class": {"type": "null-terminated-string"}},
            {"type": "trace-class", "environment": self.environment,
             "packet-header-field-class": json_struct(PACKET_HEADER)},
            {"type": "clock-class", "id": "monotonic", "uid": self.clock, "frequency": 10**9,
             "offset-from-origin": {"cycles": self.offset}},
            {"type": "data-stream-class", "default-clock-class-id": "monotonic",
             "packet-context-field-class": json_struct(PACKET_CONTEXT),
             "event-record-header-field-class": {**json_members(id=json_integer(5, 1, role=id_role), v=variant),
                                                 "minimum-alignment": 8},
             "event-record-common-context-field-class": json_struct(self.context)},
            *({"type": "event-record-class", "id": i, "name": name, "payload-field-class": json_struct(fields)}
              for i, (name, fields) in enumerate(self.classes.items())))

    def packet(self, begin, end, events, cpu=0, sequence=0, discarded=0, room=200):
        """Each event is its time, its context's values, its name and its fields' values."""
        body, last = [], begin
        for ts, context, name, *values in events:
            number = list(self.classes).index(name)
            body += [struct.pack("<I", number | ts % 2**27 << 5) if 0 <= ts - last < 2**27
                     else struct.pack("<BIQ", 31, number, ts),
                     pack(self.context, context), pack(self.classes[name], values)]
            last = ts
        size = HEAD_BYTES + sum(map(len, body))
        return pack(PACKET_HEADER + PACKET_CONTEXT, [0xC1FC1FC1, 0, cpu, begin, end, 8 * size, 8 * (size + room),
                                                     sequence, discarded, cpu]) + b"".join(body) + bytes(room)


def in_packets(text, size=300):
    """Metadata as LTTng stores it, with stale text in the padding."""
    pieces = [text[i:i + size] for i in range(0, len(text), size)]
    return b"".join(struct.pack("<I20xII3xBB", 0x75D11D57, 8 * (37 + len(piece)), 8 * (42 + len(piece)), 1, 8) +
                    piece + b"stale" for piece in pieces)
