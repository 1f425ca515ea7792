"""reading track events, beside Perfetto's trace_processor (TRACE_PROCESSOR)"""

from __future__ import annotations

from pathlib import Path

from harness import Bench, run_once
from trace_processor import Recorded, race, report_scaling, report_tiny

SLICES = 5_000_000


def generate(bench: Bench, count: int) -> Path:
    return bench.input(f"trackevent-{count}.pftrace", lambda path: run_once(
        [bench.program("make_trackevent"), path, str(count)]))


def run(bench: Bench) -> None:
    usual = race(bench, "5 M slices", generate(bench, SLICES), 10, Recorded(3.3, 170 * SLICES))
    report_scaling(bench, usual, generate(bench, 10 * SLICES))
    report_tiny(bench, generate(bench, 100))
