"""Stack samples: reading them from an Unreal trace, and ranking their functions."""

from __future__ import annotations

from harness import Bench, measure, run_once

SAMPLES = 10_000_000


def run(bench: Bench) -> None:
    source = bench.input(f"samples-{SAMPLES}.utrace", lambda path: run_once(
        [bench.program("make_samples"), str(SAMPLES), path]))
    saved = bench.input(f"samples-{SAMPLES}.tkl", lambda path: run_once(
        [bench.tickline, "convert", source, "-o", path]))
    read = measure(bench.tickline, "top", "--samples", source, runs=3)
    gzip = measure("gzip", "-1", "-c", source, runs=1)
    bench.report("top --samples on a .utrace of 10 M samples and switches", read.wall_s, "s")
    bench.report("  against gzip -1", read.wall_s / gzip.wall_s, "times", at_most=0.5)
    bench.report("  peak memory", read.peak_bytes / SAMPLES, "B/sample")
    for option in ["--samples", "--tree"]:
        ranked = measure(bench.tickline, "top", option, saved)
        bench.report(f"top {option} on the same as a .tkl", ranked.wall_s, "s")
        bench.report("  against reading the .utrace", ranked.wall_s / read.wall_s, "times",
                     at_most=0.1)
