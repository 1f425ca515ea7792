"""reports on a .tkl, beside tracy-csvexport (TRACY_CSVEXPORT, on the capture TRACY_CAPTURE)"""

from __future__ import annotations

import subprocess
from pathlib import Path

from harness import Bench, measure

ZONES = 16_000_000
RECORDED_PEER_S = 1.0


def zones(bench: Bench, count: int, names: int, threads: int) -> Path:
    return bench.input(f"zones-{count}-{names}-{threads}.tkl", lambda path: subprocess.run(
        [bench.program("make_zones"), path, str(count), str(names), str(threads)], check=True))


def run(bench: Bench) -> None:
    usual = zones(bench, ZONES, 64, 1)
    peer, capture = bench.peer("TRACY_CSVEXPORT"), bench.peer("TRACY_CAPTURE")
    theirs = measure(peer, capture, runs=3).wall_s if peer and capture else RECORDED_PEER_S
    top = measure(bench.tickline, "top", usual)
    bench.report("top, 16 M zones", top.wall_s * 1e3, "ms")
    bench.report("top: tracy-csvexport's time over ours", theirs / top.wall_s, "x", at_least=5)

    shapes = {"64 names": usual, "a million names": zones(bench, ZONES, 1_000_000, 4),
              "5,000 threads": zones(bench, ZONES, 64, 5000)}
    for shape, trace in shapes.items():
        for command in (["summary"], ["top"], ["frames"]):
            timing = measure(bench.tickline, *command, trace, runs=3)
            bench.report(f"{' '.join(command)}, {shape} ({timing.peak_bytes >> 20} MiB)",
                         timing.wall_s * 1e3, "ms")

    for shape, trace in (("a billion zones", zones(bench, 1_000_000_000, 64, 8)),
                         ("a million names", shapes["a million names"])):
        narrow = measure(bench.tickline, "top", "--from", "200ms", "--to", "200.1ms", trace)
        bench.report(f"open and top of 0.1 ms, {shape}", narrow.wall_s * 1e3, "ms", at_most=20)
