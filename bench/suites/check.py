"""check, beside summary, on 50 million zones"""

from __future__ import annotations

from harness import Bench, measure
from suites.reports import zones

FRAME_RULES = ["frame.p99 <= 1h", "hitches <= 1000000"]


def zone_rules(names: int) -> list[str]:
    return [f"zone:System{name}::Update.{figure} <= 1000h"
            for name in range(names) for figure in ("p50", "p99", "max", "total")]


def run(bench: Bench) -> None:
    for shape, trace in (("one thread", zones(bench, 50_000_000, 64, 1)),
                         ("8 threads, 5,000 names", zones(bench, 50_000_000, 5000, 8))):
        summary_s = measure(bench.tickline, "summary", trace).wall_s
        bench.report(f"summary, {shape}", summary_s * 1e3, "ms")
        for names in 8, 64:
            timing = measure(bench.tickline, "check", trace, *FRAME_RULES, *zone_rules(names))
            bench.report(f"check of {names} names over summary, {shape} ({timing.peak_bytes >> 20} MiB)",
                         timing.wall_s / summary_s, "times", at_most=1)
