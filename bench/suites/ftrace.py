"""reading ftrace text, beside Perfetto's trace_processor (TRACE_PROCESSOR)"""

from __future__ import annotations

from pathlib import Path

from harness import Bench, run_once
from trace_processor import Recorded, race, report_tiny

LINES = 2_000_000


def generate(bench: Bench, count: int) -> Path:
    return bench.input(f"ftrace-{count}.txt", lambda path: run_once(
        [bench.program("make_ftrace"), path, str(count)]))


def run(bench: Bench) -> None:
    race(bench, "2 M lines", generate(bench, LINES), 10, Recorded(3.8, 461 * LINES))
    report_tiny(bench, generate(bench, 100))
