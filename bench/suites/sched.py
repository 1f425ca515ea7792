"""Reading context switches, beside Perfetto's trace_processor (TRACE_PROCESSOR)."""

from __future__ import annotations

from pathlib import Path

from harness import Bench, measure, run_once

SWITCHES = 5_000_000
PEER_OVER_GZIP = 3.2
PEER_BYTES_A_SWITCH = 236


def generate(bench: Bench, count: int) -> Path:
    return bench.input(f"sched-{count}.pftrace", lambda path: run_once(
        [bench.program("make_sched"), path, str(count)]))


def run(bench: Bench) -> None:
    trace = generate(bench, SWITCHES)
    ours = measure(bench.tickline, "summary", trace)
    program = bench.peer("TRACE_PROCESSOR")
    if program:
        peer = measure(program, "-Q", "select count(*) from sched", trace, runs=3)
        peer_s, peer_bytes = peer.wall_s, peer.peak_bytes
    else:
        peer_s = PEER_OVER_GZIP * measure("gzip", "-1", "-c", trace, runs=3).wall_s
        peer_bytes = PEER_BYTES_A_SWITCH * SWITCHES
    bench.report(f"summary of 5 M switches, {trace.stat().st_size // 10**6} MB", ours.wall_s, "s")
    bench.report("  as fast as trace_processor", peer_s / ours.wall_s, "times", at_least=10)
    bench.report("  of its peak memory", ours.peak_bytes / peer_bytes, "times", at_most=0.25)

    long = measure(bench.tickline, "summary", generate(bench, 10 * SWITCHES), runs=3)
    bench.report("time for ten times as many", long.wall_s / ours.wall_s, "times", at_most=13)
    bench.report("  peak memory", long.peak_bytes / 2**20, "MiB", at_most=512)
