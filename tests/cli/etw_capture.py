"""Runs a program of programs/windows/etw/, and makes an .etl of its calls as Windows would.

As a script, under scripts/with-wine, it writes fixtures/etl/probe.etl afresh."""

import os
import subprocess
import uuid
from collections import namedtuple
from struct import unpack

from etl_writer import Trace
from support import BUILD, FIXTURES

PROGRAMS = BUILD / "tests/programs/windows/etw"
Event = namedtuple("Event", "ts pid tid descriptor traits metadata payload")


def event_of(now, ids, descriptor, *pieces):
    kinds, data = [int.from_bytes(kind, "little") for kind in pieces[::2]], pieces[1::2]
    assert kinds == [2, 1] + [0] * (len(kinds) - 2), kinds
    return Event(*unpack("<q", now), *unpack("<II", ids), unpack("<HBBBBHQ", descriptor), *data[:2],
                 b"".join(data[2:]))


class Capture:
    def __init__(self, program, *args, recorder=""):
        done = subprocess.run([PROGRAMS / program, *args], capture_output=True, check=True, timeout=300,
                              env={**os.environ, "TICKLINE_BACKEND": "etw", "ETW_RECORDER": recorder})
        lines = [line.split(" ") for line in done.stdout.decode().splitlines()]
        self.err = done.stderr.decode()
        self.calls = [(call, *map(bytes.fromhex, words)) for call, *words in lines]
        self.events = [event_of(*rest) for call, *rest in self.calls if call == "write"]

    def trace(self, events=None, time=lambda ticks: ticks, **options):
        """Events go to two CPUs in turns, where their times differ."""
        _, provider, frequency = self.calls[0]
        trace = Trace(**{"buffer_bytes": 65536, **options})
        trace.header.update(frequency=int.from_bytes(frequency, "little"), t0=time(self.events[0].ts))
        cpu, last_ts = 0, None
        for event in events or self.events:
            cpu, last_ts = cpu ^ (event.ts != last_ts), event.ts
            trace.event(time(event.ts), str(uuid.UUID(bytes_le=provider)), 0, event.payload,
                        opcode=event.descriptor[4], tid=event.tid, pid=event.pid, cpu=cpu,
                        items=[(12, event.traits), (11, event.metadata)])
        return trace


if __name__ == "__main__":
    Capture("etw_marks").trace(buffer_bytes=1024).save(FIXTURES / "etl", "probe.etl")
