"""reading Chrome JSON, beside Perfetto's trace_processor (TRACE_PROCESSOR)"""

from __future__ import annotations

from pathlib import Path

from harness import Bench, measure, run_once

SLICES = 2_000_000
# What trace_processor was recorded to need for the `X` events.
PEER_OVER_GZIP = 1.15
PEER_BYTES_PER_SLICE = 287


def generate(bench: Bench, style: str, slices: int) -> Path:
    return bench.input(f"{style}-{slices}.json", lambda path: run_once(
        [bench.program("make_json"), path, str(slices), style]))


def race(bench: Bench, peer: Path | None, style: str, slices: int, speed_up: int) -> float:
    """Returns our seconds."""
    trace = generate(bench, style, slices)
    ours = measure(bench.tickline, "summary", trace)
    bench.report(f"summary of {slices // 10**6} M slices, {style}, "
                 f"{trace.stat().st_size // 10**6} MB", ours.wall_s, "s")
    if peer:
        theirs = measure(peer, "-Q", "select count(*) from slice", trace, runs=3)
        peer_s, peer_bytes = theirs.wall_s, theirs.peak_bytes
    elif style == "complete":
        peer_s = PEER_OVER_GZIP * measure("gzip", "-1", "-c", trace, runs=3).wall_s
        peer_bytes = PEER_BYTES_PER_SLICE * slices
    else:
        return ours.wall_s
    bench.report("  speed, against trace_processor's", peer_s / ours.wall_s, "times",
                 at_least=speed_up)
    bench.report("  peak memory, against trace_processor's", ours.peak_bytes / peer_bytes, "times",
                 at_most=0.25)
    return ours.wall_s


def run(bench: Bench) -> None:
    peer = bench.peer("TRACE_PROCESSOR")
    seconds = race(bench, peer, "complete", SLICES, speed_up=5)
    race(bench, peer, "pairs", SLICES // 2, speed_up=2)
    race(bench, peer, "pretty", SLICES // 2, speed_up=2)

    large = generate(bench, "complete", 10 * SLICES)
    # On a machine that cannot keep the file cached, this times the disk.
    timing = measure(bench.tickline, "summary", large, runs=3)
    large.unlink()  # over 2 GB
    bench.report("ten times as many slices, time for each", timing.wall_s / seconds / 10, "times",
                 at_most=1.25)
    bench.report("  peak memory", timing.peak_bytes / (10 * SLICES), "B/slice",
                 at_most=PEER_BYTES_PER_SLICE / 4)

    tiny = measure(bench.tickline, "summary", generate(bench, "complete", 100), runs=31)
    bench.report("summary of 100 slices", tiny.wall_s * 1000, "ms", at_most=5)
