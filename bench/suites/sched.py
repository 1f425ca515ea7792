"""reading context switches, beside Perfetto's trace_processor (TRACE_PROCESSOR)"""

from __future__ import annotations

from pathlib import Path

from harness import Bench, run_once
from trace_processor import Recorded, race, report_scaling

SWITCHES = 5_000_000


def generate(bench: Bench, count: int) -> Path:
    return bench.input(f"sched-{count}.pftrace", lambda path: run_once(
        [bench.program("make_sched"), path, str(count)]))


def run(bench: Bench) -> None:
    usual = race(bench, "5 M switches", generate(bench, SWITCHES), 10, Recorded(3.2, 236 * SWITCHES))
    report_scaling(bench, usual, generate(bench, 10 * SWITCHES))
