"""every command on every format and shape, small and large (TRACES and COMMANDS pick some)"""

from __future__ import annotations

import os

import cells
from harness import Bench

SMALL = 10_000
LARGE = int(os.environ.get("EVENTS", 1_000_000))


def run(bench: Bench) -> None:
    small, large = ({cell: timing for row in cells.rows(bench)
                     for cell, timing in cells.time_row(bench, row, row.make(events)).items()}
                    for events in (SMALL, LARGE))
    cells.show(f"Milliseconds of CPU for {SMALL:,} events",
               {cell: timing.cpu_s * 1e3 for cell, timing in small.items()})
    cells.show(f"Nanoseconds of CPU an event, for {LARGE:,}",
               {cell: timing.cpu_s * 1e9 / LARGE for cell, timing in large.items()})
    cells.show("Bytes of peak memory an event",
               {cell: timing.peak_bytes / LARGE for cell, timing in large.items()})
