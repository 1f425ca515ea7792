"""Races `summary` against Perfetto's trace_processor, which TRACE_PROCESSOR names."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from harness import Bench, Timing, measure


@dataclass
class Recorded:
    """What trace_processor v58.2 needed for such a trace, to use where it is not at hand."""
    time_over_gzip: float
    peak_bytes: int


def race(bench: Bench, what: str, trace: Path, speed_up: float, recorded: Recorded | None) -> Timing:
    ours = measure(bench.tickline, "summary", trace)
    bench.report(f"summary of {what}, {trace.stat().st_size // 10**6} MB", ours.wall_s, "s")
    peer = bench.peer("TRACE_PROCESSOR")
    if peer:
        theirs = measure(peer, "-Q", "select 1", trace, runs=3)
    elif recorded:
        seconds = recorded.time_over_gzip * measure("gzip", "-1", "-c", trace, runs=3).wall_s
        theirs = Timing(seconds, seconds, recorded.peak_bytes)
    else:
        return ours
    bench.report("  speed, against trace_processor's", theirs.wall_s / ours.wall_s, "times",
                 at_least=speed_up)
    bench.report("  peak memory, against trace_processor's", ours.peak_bytes / theirs.peak_bytes,
                 "times", at_most=0.25)
    return ours


def report_scaling(bench: Bench, usual: Timing, tenfold: Path) -> None:
    """Deletes the large trace afterwards."""
    timing = measure(bench.tickline, "summary", tenfold, runs=3)
    tenfold.unlink()
    bench.report("  time for ten times as much", timing.wall_s / usual.wall_s, "times", at_most=12)
    bench.report("  peak memory for it", timing.peak_bytes / 2**20, "MiB", at_most=512)


def report_tiny(bench: Bench, trace: Path) -> None:
    timing = measure(bench.tickline, "summary", trace, runs=31)
    bench.report("summary of a tiny trace", timing.wall_s * 1000, "ms", at_most=5)
