"""Small Perfetto traces of kernel events. As a program, writes them as the fuzzer's seeds."""

from support import FIXTURES


def varint(value):
    value &= 2**64 - 1
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def message(*fields):
    """Takes a number and then its value, for each field."""
    out = b""
    for number, value in zip(fields[::2], fields[1::2]):
        value = value.encode() if isinstance(value, str) else value
        out += (varint(number << 3) + varint(value) if isinstance(value, int)
                else varint(number << 3 | 2) + varint(len(value)) + value)
    return out


def packed(*values):
    return b"".join(map(varint, values))


def packet(*fields):
    return message(1, message(10, 1, *fields))


def release(text):
    return packet(45, message(1, message(1, "Linux", 3, text)))


def event(ts, tid, kind, *fields):
    return message(2, message(1, ts, 2, tid, kind, message(*fields)))


def bundle(cpu, *parts, extra=()):
    return packet(1, message(1, cpu) + b"".join(parts), *extra)


def switch(ts, old, state, new):
    return event(ts, old, 4, 1, f"t{old}", 2, old, 4, state, 5, f"t{new}", 6, new, 7, 120)


def mark(ts, tid, text):
    return event(ts, tid, 3, 2, text + "\n")


def compact(switches, wakings=()):
    """Takes (ts, prev_state, tid) and (ts, tid)."""
    def deltas(rows):
        return packed(*(row[0] - before[0] for before, row in zip([(0,), *rows], rows)))
    return message(4, message(
        5, "task", 1, deltas(switches), 2, packed(*(row[1] for row in switches)),
        3, packed(*(row[2] for row in switches)), 4, packed(*[-1] * len(switches)),
        6, bytes(len(switches)), 7, deltas(wakings), 8, packed(*(row[1] for row in wakings)),
        11, bytes(len(wakings))))


LOST = message(3, 1)

# The bundles are out of order, and the version comes last.
SCHEDULING = (
    bundle(1, compact([(350, 0, 7), (500, 0x100, 0)]))
    + bundle(0, compact([(100, 0, 7), (200, 2, 8)], [(300, 7)]),
             event(301, 8, 18, 1, 7, 2, 9, 3, 1),
             extra=(13, 1, 12, message(26, message(1, 9, 2, "io_schedule"))))
    + bundle(0, switch(400, 8, 1, 0), event(410, 0, 11, 1, 1800000, 2, 3),
             event(420, 0, 24, 1, 9), event(430, 0, 9000, 2, 5),
             event(440, 0, 327, 1, "my_probe", 2, message(1, "size", 4, -3)))
    + release("5.10.43"))

DESCRIBED = (
    bundle(0, event(1, 7, 65536, 1, -3, 2, 6, 3, "x"),
           message(11, message(1, 65536, 2, message(1, "my_probe", 2, message(1, "a b", 3, 3),
                                                    2, message(1, "size", 3, 1)))))
    + bundle(1, event(2, 7, 65536, 1, 4)))

MARKERS = bundle(0, *(mark(10 * (i + 1), 7, text) for i, text in enumerate([
    "B|5|a|b", "I|5|tick", "E", "E|5", "C|5|fps|59.5|more", "S|5|load|1", "S|5|load|1",
    "F|5|load|1", "G|5|net|get|2", "N|5|net|ping", "H|5|net|2", "hello"])))

LOSS = (bundle(0, switch(100, 0, 0, 7), mark(110, 7, "B|5|cut"), mark(120, 7, "S|5|job|1"))
        + bundle(1, switch(500, 0, 0, 7), mark(510, 7, "E|5"), switch(600, 7, 1, 0))
        + bundle(0, LOST, switch(900, 8, 1, 7), mark(910, 7, "S|5|job|1"),
                 mark(920, 7, "F|5|job|1")))

LIVES = (packet(8, 150, 2, message(1, message(1, 5, 3, "game"), 2, message(1, 7, 3, 5)))
         + packet(60, message(1, 1, 4, message(1, 5, 2, 7, 5, "a long name for a worker")))
         + packet(8, 210, 11, message(9, 3, 11, 1, 23, "ping"))
         + bundle(0, event(100, 5, 235, 1, 7, 2, "game", 3, 0x10000), switch(200, 5, 1, 7),
                  switch(300, 7, 16, 5), event(310, 5, 240, 2, 7),
                  event(400, 5, 235, 1, 7, 2, "game", 3, 0), event(410, 5, 236, 1, 7, 3, "sh"),
                  switch(500, 5, 1, 7)))

WINDOWS = packet(95, message(1, 0, *(part for fields in [
    (1, 100, 2, message(1, 7, 2, 0, 3, 16)),
    (1, 200, 2, message(2, 7, 8, 5, 6, 9)),
    (1, 250, 3, message(1, 7)),
    (1, 300, 2, message(1, 7, 13, 40)),
    (1, 310, 5, 7, 7, message(1, 1, 7, "C:\\a")),
    (1, 330, 12, message(1, 1)),
    (1, 340, 5, 7, 15, message(7, 50, 9, 11)),
    (1, 400, 6, message(3, 9, 7, packed(1, 2))),
] for part in (2, message(*fields)))))

SCENES = {"scheduling": SCHEDULING, "markers": MARKERS, "loss": LOSS, "lives": LIVES,
          "windows": WINDOWS, "described": DESCRIBED}

if __name__ == "__main__":
    for name, scene in SCENES.items():
        (FIXTURES / "perfetto" / f"kernel-{name}.pftrace").write_bytes(scene)
