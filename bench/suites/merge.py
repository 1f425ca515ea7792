"""merging, beside converting each input alone"""

from __future__ import annotations

import tempfile
from pathlib import Path

from harness import Bench, measure
from suites.reports import zones
from suites.sched import generate

ZONES = 10_000_000
SWITCHES = 1_000_000
BUDGET_BYTES = 64 << 20


def run(bench: Bench) -> None:
    with tempfile.TemporaryDirectory(dir=bench.build) as folder:
        convert = (bench.tickline, "convert", "--force", "--memory", str(BUDGET_BYTES),
                   "-o", Path(folder) / "out.tkl")
        for what, count, trace in (("zones", ZONES, zones(bench, ZONES, 64, 1)),
                                   ("switches", SWITCHES, generate(bench, SWITCHES))):
            # A range makes it copy each row, as a merge must, and not whole blocks.
            alone = measure(*convert, trace, "--from", "1ns", runs=3)
            merged = measure(*convert, trace, trace, "--offset", "2=1ms", "--machine", "1=a",
                             "--machine", "2=b", runs=3)
            bench.report(f"{what} merged in a second of CPU", 2 * count / merged.cpu_s / 1e6, "million")
            bench.report(f"merging two over cutting each, {what}", merged.cpu_s / (2 * alone.cpu_s),
                         "times", at_most=1.5)
            bench.report(f"peak memory over a budget of 64 MiB, {what}", merged.peak_bytes / BUDGET_BYTES,
                         "times", at_most=1.5)
