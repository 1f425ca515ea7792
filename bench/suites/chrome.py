"""reading Chrome JSON, beside Perfetto's trace_processor (TRACE_PROCESSOR)"""

from __future__ import annotations

from pathlib import Path

from harness import Bench, run_once
from trace_processor import Recorded, race, report_scaling, report_tiny

SLICES = 2_000_000


def generate(bench: Bench, style: str, count: int) -> Path:
    return bench.input(f"{style}-{count}.json", lambda path: run_once(
        [bench.program("make_json"), path, str(count), style]))


def run(bench: Bench) -> None:
    usual = race(bench, "2 M X events", generate(bench, "complete", SLICES), 5,
                 Recorded(1.15, 287 * SLICES))
    report_scaling(bench, usual, generate(bench, "complete", 10 * SLICES))
    race(bench, "1 M pairs of B and E", generate(bench, "pairs", SLICES // 2), 5, None)
    race(bench, "1 M pretty-printed events", generate(bench, "pretty", SLICES // 2), 5, None)
    report_tiny(bench, generate(bench, "complete", 100))
