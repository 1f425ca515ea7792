"""trace.dat, beside trace-cmd."""

from __future__ import annotations

import subprocess
from pathlib import Path

from harness import Bench, measure, run_once

EVENTS = 3_000_000


def generate(bench: Bench, kind: str, events: int) -> Path:
    return bench.input(f"tracedat-{kind}-{events}.dat", lambda path: run_once(
        [bench.program("make_tracedat"), kind, str(events), path]))


def check_the_peer_reads(trace: Path, events: int) -> None:
    report = subprocess.run(["trace-cmd", "report", "-i", trace], capture_output=True, check=True)
    if report.stdout.count(b"\n") != events + 1 or b"FAILED" in report.stdout:
        raise RuntimeError(f"trace-cmd does not list the {events} events of {trace}")


def run(bench: Bench) -> None:
    for kind, label in (("6", "version 6"), ("zstd", "version 7 with zstd")):
        short = generate(bench, kind, EVENTS // 30)
        check_the_peer_reads(short, EVENTS // 30)
        trace = generate(bench, kind, EVENTS)
        peer = measure("trace-cmd", "report", "-i", trace, runs=1)
        dump = measure(bench.tickline, "dump", trace, runs=3)
        bench.report(f"dump of {label}", EVENTS / dump.wall_s / 1e6, "M/s")
        bench.report("  speed, against trace-cmd report", peer.wall_s / dump.wall_s, "times", at_least=5)
        bench.report("  the same in CPU time", peer.cpu_s / dump.cpu_s, "times")
        bench.report("  peak memory, against a trace a thirtieth as long",
                     dump.peak_bytes / measure(bench.tickline, "dump", short, runs=1).peak_bytes,
                     "times", at_most=1.1)
        load = measure(bench.tickline, "summary", trace, runs=3)
        bench.report("  summary", EVENTS / load.wall_s / 1e6, "M/s")
