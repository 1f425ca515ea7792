"""Assembles perf.data files. Run it to write the fuzzer's seeds."""

import struct
from dataclasses import dataclass
from pathlib import Path

(IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW, BRANCHES, REGS_USER,
 STACK_USER, WEIGHT, DATA_SRC, IDENTIFIER, TRANSACTION, REGS_INTR, PHYS_ADDR, AUX, CGROUP,
 DATA_PAGE, CODE_PAGE) = (1 << bit for bit in range(24))
USUAL = IP | TID | TIME | CPU | CALLCHAIN
KERNEL, USER = 1, 2
IN_KERNEL, IN_USER = -128, -512
OUT, PREEMPTED, EXEC = 1 << 13, 3 << 13, 1 << 13


def u64(*numbers):
    return b"".join((n % 2**64).to_bytes(8, "little") for n in numbers)


def i32(*numbers):
    return struct.pack(f"<{len(numbers)}i", *numbers)


def text(string):
    data = str(string).encode() + b"\0"
    return data + bytes(-len(data) % 8)


def sized(data, width=4):
    return len(data).to_bytes(width, "little") + data


def record(kind, body=b"", misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


@dataclass
class Event:
    """Makes the records of one perf_event_attr."""
    name: str = "cpu-clock"
    fields: int = USUAL
    id: int = 1
    type: int = 1
    config: int = 0
    read_format: int = 0
    period: int = 1

    def attributes(self):
        return (i32(self.type, 104) + u64(self.config, self.period, self.fields)
                + u64(self.read_format, 1 << 18, 0, 0, 0, 1 << 17, 0b101, 0, 0b1))

    def chosen(self, *pairs):
        return b"".join(data for bit, data in pairs if self.fields & bit)

    def sample(self, ts, pid, tid, *chain, ip=0, mode=USER, cpu=0, counts=(), raw=b"", rest=b""):
        return record(9, self.chosen(
            (IDENTIFIER, u64(self.id)), (IP, u64(ip)), (TID, i32(pid, tid)), (TIME, u64(ts)),
            (ADDR, u64(0xadd)), (ID, u64(self.id)), (STREAM_ID, u64(77)), (CPU, i32(cpu, 0)),
            (PERIOD, u64(250)), (READ, u64(*counts)), (CALLCHAIN, u64(len(chain), *chain)),
            (RAW, sized(raw + bytes((4 - len(raw)) % 8)))) + rest, mode)

    def other(self, kind, ts, pid, tid, body=b"", misc=0, cpu=0):
        return record(kind, body + self.chosen(
            (TID, i32(pid, tid)), (TIME, u64(ts)), (ID, u64(self.id)), (STREAM_ID, u64(77)),
            (CPU, i32(cpu, 0)), (IDENTIFIER, u64(self.id))), misc)

    def comm(self, ts, pid, tid, name, misc=0):
        return self.other(3, ts, pid, tid, i32(pid, tid) + text(name), misc)

    def fork(self, ts, pid, tid, parent):
        return self.other(7, ts, parent, parent, i32(pid, parent, tid, parent) + u64(ts))

    def exit(self, ts, pid, tid, cpu=0):
        return self.other(4, ts, pid, tid, i32(pid, 1, tid, 1) + u64(ts), cpu=cpu)

    def mmap(self, ts, pid, start, length, offset, path, build_id=b""):
        file = (i32(len(build_id)) + build_id).ljust(24, b"\0")
        return self.other(10, ts, pid, pid, i32(pid, pid) + u64(start, length, offset) + file
                          + i32(5, 2) + text(path), USER | bool(build_id) << 14)

    def map_kernel(self, start):
        return self.other(1, 0, 0, 0, i32(-1, 0) + u64(start, 0x1000, start)
                          + text("[kernel.kallsyms]_text"), KERNEL)

    def switch(self, ts, tid, misc=0, cpu=0, other=None):
        if other is None:
            return self.other(14, ts, tid, tid, misc=misc, cpu=cpu)
        return self.other(15, ts, tid, tid, i32(other, other), misc, cpu)

    def lost(self, ts, count):
        return self.other(2, ts, 0, 0, u64(self.id, count))


def tracepoint(name, number):
    return Event(f"sched:{name}", IDENTIFIER | TID | TIME | CPU | RAW, number, 2, number)


SCHED_SWITCH, SCHED_WAKING = tracepoint("sched_switch", 300), tracepoint("sched_waking", 301)
FORMATS = {300: ("sched_switch", "prev_pid", "prev_state", "next_pid", "next_prio"),
           301: ("sched_waking", "pid")}


def fire(event, ts, tid, *values):
    return event.sample(ts, tid, tid, raw=i32(event.config, tid, *values))


def tracing_data():
    formats = b"".join(
        sized((f"name: {name}\nID: {number}\nformat:\n" + "".join(
            f"\tfield:int {field};\toffset:{4 + 4 * i};\tsize:4;\tsigned:1;\n"
            for i, field in enumerate(["common_pid", *fields]))).encode(), 8)
        for number, (name, *fields) in FORMATS.items())
    data = (b"\x17\x08Dtracing0.6\0\0\x08" + i32(4096) + b"header_page\0" + u64(0)
            + b"header_event\0" + u64(0) + i32(0, 1) + b"sched\0" + i32(len(FORMATS)) + formats
            + i32(0, 0) + u64(0))
    return data + bytes(-len(data) % 8)


def event_names(events):
    return i32(len(events), 0) + b"".join(i32(0) + sized(text(event.name)) for event in events)


def as_file(events, records, build_ids=None, finished=True):
    features = {2: b"".join(record(0, i32(-1) + id.ljust(20, b"\0") + i32(len(id)) + text(path),
                                   USER | 1 << 15) for path, id in (build_ids or {}).items()),
                4: sized(text("6.1.0")), 12: event_names(events)}
    if any(event.type == 2 for event in events):
        features = {1: tracing_data(), **features}
    ids = u64(*(event.id for event in events))
    entries = b"".join(event.attributes() + u64(104 + 8 * i, 8) for i, event in enumerate(events))
    data, start = b"".join(records), 104 + len(ids) + len(entries)
    file = (b"PERFILE2" + u64(104, 120, 104 + len(ids), len(entries), start, len(data) * finished)
            + u64(0, 0, sum(1 << bit for bit in features), 0, 0, 0) + ids + entries + data)
    if not finished:
        return file
    offset = len(file) + 16 * len(features)
    for section in features.values():
        file += u64(offset, len(section))
        offset += len(section)
    return file + b"".join(features.values())


def as_pipe(events, records):
    return b"".join([b"PERFILE2", u64(16), *(record(64, e.attributes() + u64(e.id)) for e in events),
                     record(80, u64(12) + event_names(events)),
                     record(66, i32(len(tracing_data()), 0)), tracing_data(), *records])


def compressed(records, kind, piece=100):
    """One zstd frame that never ends, of stored blocks, cut with no regard for records."""
    data = b"".join(records)
    frame = b"\x28\xb5\x2f\xfd\x00\x38" + b"".join(
        (len(block) << 3).to_bytes(3, "little") + block
        for block in (data[i:i + 61] for i in range(0, len(data), 61)))
    pieces = [frame[i:i + piece] for i in range(0, len(frame), piece)]
    return [record(kind, sized(p, 8) + bytes(-len(p) % 8) if kind == 83 else p) for p in pieces]


def scene():
    """A little of everything, as events and records."""
    clock = Event(fields=USUAL | IDENTIFIER)
    faults = Event("page-faults", IDENTIFIER | IP | TID | TIME | ADDR | PERIOD, 2, config=2)
    return [clock, faults, SCHED_SWITCH, SCHED_WAKING], [
        clock.map_kernel(0xf000), clock.comm(1, 10, 10, "game", EXEC),
        clock.mmap(2, 10, 0x1000, 0x1000, 0x3000, "/game"), clock.switch(3, 10),
        clock.sample(5, 10, 10, IN_KERNEL, 0xf001, IN_USER, 0x1010, 0x1020, mode=KERNEL),
        clock.fork(6, 11, 11, 10), faults.sample(7, 10, 10, ip=0x1010),
        fire(SCHED_SWITCH, 8, 10, 10, 2, 11, 120), clock.switch(9, 10, OUT), clock.switch(10, 11),
        clock.sample(11, 11, 11, IN_USER, 0x1010), fire(SCHED_WAKING, 12, 11, 10),
        clock.exit(13, 11, 11), clock.lost(14, 3), record(68)]


if __name__ == "__main__":
    folder = Path(__file__).resolve().parents[1] / "fixtures/perf"
    events, records = scene()
    (folder / "file.data").write_bytes(as_file(events, records, {"/game": b"\1\2\3\4"}))
    (folder / "pipe.data").write_bytes(as_pipe(events, records))
    (folder / "compressed.data").write_bytes(as_pipe(events, compressed(records, 83)))
