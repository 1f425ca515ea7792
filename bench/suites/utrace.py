"""Reading Unreal traces: many CPU scopes, and many small numbered events."""

from __future__ import annotations

from pathlib import Path

from harness import Bench, measure, run_once

SCOPES = 50_000_000
SERIALS = 40_000_000


def generate(bench: Bench, kind: str, count: int) -> Path:
    return bench.input(f"{kind}-{count}.utrace", lambda path: run_once(
        [bench.program("make_utrace"), kind, str(count), path]))


def run(bench: Bench) -> None:
    scopes = generate(bench, "scopes", SCOPES)
    summary = measure(bench.tickline, "summary", scopes)
    gzip = measure("gzip", "-1", "-c", scopes, runs=3)
    bench.report(f"summary of 50 M scopes, {scopes.stat().st_size // 10**6} MB", summary.wall_s, "s")
    # Epic's analysis engine takes about 0.17 of gzip's time merely to count the scopes.
    bench.report("  against gzip -1", summary.wall_s / gzip.wall_s, "times", at_most=0.085)
    bench.report("  peak memory", summary.peak_bytes / SCOPES, "B/scope", at_most=8)

    long = measure(bench.tickline, "summary", generate(bench, "serials", SERIALS))
    short = measure(bench.tickline, "summary", generate(bench, "serials", SERIALS // 8))
    bench.report("numbered events from 32 threads", SERIALS / long.wall_s / 1e6, "M/s", at_least=20)
    bench.report("  peak memory, against a trace an eighth as long",
                 long.peak_bytes / short.peak_bytes, "times", at_most=1.1)
