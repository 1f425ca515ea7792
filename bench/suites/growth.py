"""ten times the events, and traces larger than the memory allowed (TRACES and COMMANDS pick some)"""

from __future__ import annotations

import os

import cells
from harness import Bench

EVENTS = int(os.environ.get("EVENTS", 1_000_000))
ALLOWED_BYTES = 128 << 20


def run(bench: Bench) -> None:
    ratios, peaks, capped = {}, {}, {}
    for row in cells.rows(bench):
        # Any other format is read into the same blocks as a .tkl holds.
        columns = cells.columns() if row.name.startswith("tkl") else ["summary"]
        usual = cells.time_row(bench, row, row.make(EVENTS), columns, runs=3)
        trace = row.make(10 * EVENTS)
        for cell, timing in cells.time_row(bench, row, trace, columns).items():
            ratios[cell] = timing.cpu_s / usual[cell].cpu_s
            peaks[cell] = timing.peak_bytes / 2**20
        if not row.name.endswith("names"):  # which are outside the budget
            capped |= cells.time_row(bench, row, trace, ["summary"],
                                     prefix=["prlimit", f"--data={ALLOWED_BYTES}"])
        cells.delete(trace)
    cells.show(f"CPU time for {10 * EVENTS:,} events, over that for a tenth as many", ratios)
    cells.show("MiB of peak memory for them", peaks)
    cells.show(f"The same where {ALLOWED_BYTES >> 20} MiB is allowed",
               {cell: timing.peak_bytes / 2**20 for cell, timing in capped.items()})
    bench.report("worst growth in time", max(ratios.values()), "times", at_most=12)
    bench.report("most memory, but for new names",
                 max((peak for (row, _), peak in peaks.items() if not row.endswith("names")),
                     default=0), "MiB", at_most=512)
