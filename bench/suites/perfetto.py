"""Reading Perfetto traces of track events. TRACE_PROCESSOR names the peer."""

from __future__ import annotations

from pathlib import Path

from harness import Bench, measure, run_once

SLICES = 5_000_000
# Recorded for trace_processor v58.2 on such a trace.
PEER_TIME_OVER_GZIP = 3.3
PEER_BYTES_A_SLICE = 170


def generate(bench: Bench, count: int) -> Path:
    return bench.input(f"trackevent-{count}.pftrace", lambda path: run_once(
        [bench.program("make_trackevent"), path, str(count)]))


def run(bench: Bench) -> None:
    trace = generate(bench, SLICES)
    ours = measure(bench.tickline, "summary", trace)
    peer = bench.peer("TRACE_PROCESSOR")
    if peer:
        theirs = measure(peer, trace, "-Q", "select 1", runs=3)
        peer_s, peer_bytes = theirs.wall_s, theirs.peak_bytes
    else:
        peer_s = PEER_TIME_OVER_GZIP * measure("gzip", "-1", "-c", trace, runs=3).wall_s
        peer_bytes = PEER_BYTES_A_SLICE * SLICES
    bench.report(f"summary of 5 M slices, {trace.stat().st_size // 10**6} MB", ours.wall_s, "s")
    bench.report("  speed, against trace_processor", peer_s / ours.wall_s, "times", at_least=10)
    bench.report("  peak memory, against it", ours.peak_bytes / peer_bytes, "times", at_most=0.25)

    long = measure(bench.tickline, "summary", generate(bench, 10 * SLICES), runs=3)
    bench.report("  time for ten times as many", long.wall_s / ours.wall_s, "times", at_most=12)
    tiny = measure(bench.tickline, "summary", generate(bench, 100), runs=31)
    bench.report("summary of 100 slices", tiny.wall_s * 1000, "ms", at_most=5)
