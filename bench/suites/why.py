"""why, beside summary, on 50 million zones"""

from __future__ import annotations

from harness import Bench, measure
from suites.reports import zones


def run(bench: Bench) -> None:
    for shape, trace in (("one thread", zones(bench, 50_000_000, 64, 1)),
                         ("8 threads, 5,000 names", zones(bench, 50_000_000, 5000, 8))):
        summary_s = measure(bench.tickline, "summary", trace).wall_s
        bench.report(f"summary, {shape}", summary_s * 1e3, "ms")
        for options in [], ["--slice", "12345"]:
            bench.report(f"{' '.join(['why', *options[:1]])} over summary, {shape}",
                         measure(bench.tickline, "why", *options, trace).wall_s / summary_s, "times",
                         at_most=1)
