"""reading ftrace text, beside Perfetto's trace_processor (TRACE_PROCESSOR)"""

from __future__ import annotations

from pathlib import Path

from harness import Bench, measure, run_once

LINES = 2_000_000
# What trace_processor was recorded to need.
PEER_OVER_GZIP = 3.8
PEER_BYTES_PER_LINE = 461


def generate(bench: Bench, lines: int) -> Path:
    return bench.input(f"ftrace-{lines}.txt", lambda path: run_once(
        [bench.program("make_ftrace"), path, str(lines)]))


def run(bench: Bench) -> None:
    peer = bench.peer("TRACE_PROCESSOR")
    trace = generate(bench, LINES)
    ours = measure(bench.tickline, "summary", trace)
    bench.report(f"summary of {LINES // 10**6} M lines, {trace.stat().st_size // 10**6} MB",
                 ours.wall_s, "s")
    if peer:
        theirs = measure(peer, "-Q", "select count(*) from slice", trace, runs=3)
        peer_s, peer_bytes = theirs.wall_s, theirs.peak_bytes
    else:
        peer_s = PEER_OVER_GZIP * measure("gzip", "-1", "-c", trace, runs=3).wall_s
        peer_bytes = PEER_BYTES_PER_LINE * LINES
    bench.report("  speed, against trace_processor's", peer_s / ours.wall_s, "times", at_least=10)
    bench.report("  peak memory, against trace_processor's", ours.peak_bytes / peer_bytes, "times",
                 at_most=0.25)

    tiny = measure(bench.tickline, "summary", generate(bench, 100), runs=31)
    bench.report("summary of 100 lines", tiny.wall_s * 1000, "ms", at_most=5)
