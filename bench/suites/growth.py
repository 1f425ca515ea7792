"""ten times the events, and traces larger than the memory allowed (TRACES and COMMANDS pick some)"""

from __future__ import annotations

import os

import cells
from cells import Cell
from harness import Bench, Timing
from suites.reports import zones

EVENTS = int(os.environ.get("EVENTS", 1_000_000))
ALLOWED_MIB = 128
CAP = ["prlimit", f"--data={ALLOWED_MIB << 20}"]
LEAST_USER_S = 0.02  # the kernel shares out a shorter time too coarsely


def is_within_budget(cell: Cell) -> bool:
    """Distinct names and distinct paths are outside it."""
    row, column = cell
    return not (row.endswith("names") or (row.endswith("deep") and column in ("tree", ">svg")))


def mebibytes(timings: dict[Cell, Timing]) -> dict[Cell, float]:
    return {cell: timing.peak_bytes / 2**20 for cell, timing in timings.items()}


def run(bench: Bench) -> None:
    usual, tenfold, capped = {}, {}, {}
    for row in cells.rows(bench):
        # Any other format is read into the same blocks as a .tkl holds.
        columns = cells.columns() if row.name.startswith("tkl") else ["summary"]
        usual |= cells.time_row(bench, row, row.make(EVENTS), columns, runs=3)
        trace = row.make(10 * EVENTS)
        tenfold |= cells.time_row(bench, row, trace, columns)
        if is_within_budget((row.name, "summary")):
            capped |= cells.time_row(bench, row, trace, ["summary"], prefix=CAP)
        cells.delete(trace)

    # Its zones are named at random, so nearly each has a path of its own.
    large = cells.Row("tkl 50 M zones", lambda count: zones(bench, count, 5000, 8),
                      "System0::Update", has_frames=True)
    if cells.picked("TRACES", large.name):
        columns = [name for name in cells.columns() if name not in ("tree", ">folded", ">svg")]
        capped |= cells.time_row(bench, large, large.make(50_000_000), columns, prefix=CAP)

    cpu = {cell: timing.cpu_s / usual[cell].cpu_s for cell, timing in tenfold.items()}
    user = {cell: timing.user_s / usual[cell].user_s for cell, timing in tenfold.items()
            if usual[cell].user_s >= LEAST_USER_S}
    cells.show(f"CPU time for {10 * EVENTS:,} events, over that for a tenth as many", cpu)
    cells.show("The same, outside the kernel", user)
    cells.show("MiB of peak memory for them", mebibytes(tenfold))
    cells.show(f"The same where {ALLOWED_MIB} MiB is allowed", mebibytes(capped))
    peaks = {cell: peak for cell, peak in mebibytes(tenfold).items() if is_within_budget(cell)}
    for what, figures, unit, limit in (
            ("worst growth in CPU time", cpu, "times", 12),
            ("  outside the kernel", user, "times", 12),
            ("most memory, but for distinct names and paths", peaks, "MiB", 512)):
        if figures:
            bench.report(what, max(figures.values()), unit, at_most=limit)
