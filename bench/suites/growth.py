"""ten times the events, and traces larger than the memory allowed (TRACES and COMMANDS pick some)"""

from __future__ import annotations

import os
from pathlib import Path

import cells
from cells import Cell
from harness import Bench, Timing
from suites.reports import zones

EVENTS = int(os.environ.get("EVENTS", 1_000_000))
ALLOWED_MIB = 128
CAP = ["prlimit", f"--data={ALLOWED_MIB << 20}"]
LEAST_USER_S = 0.05  # the kernel shares out a shorter time too coarsely
MOST_GROWTH = 12
TRIES = 3


def is_within_budget(cell: Cell) -> bool:
    """Distinct names and distinct paths are outside it."""
    row, column = cell
    return not (row.endswith("names") or (row.endswith("deep") and column in ("tree", ">svg")))


def mebibytes(timings: dict[Cell, Timing]) -> dict[Cell, float]:
    return {cell: timing.peak_bytes / 2**20 for cell, timing in timings.items()}


def time_growth(bench: Bench, row: cells.Row, column: str, small: Path,
                large: Path) -> list[Timing]:
    """The quickest run on each trace, or nothing if there is none.

    Noise only adds time, and more to a large run: a virtual machine's host may have to find its
    pages, at many times their usual cost, while a small run gets those that were just freed.
    """
    def quickest(trace: Path, enough_s: float) -> Timing | None:
        timings: list[Timing] = []
        while len(timings) < TRIES and all(timing.cpu_s > enough_s for timing in timings):
            timing = cells.time_row(bench, row, trace, [column]).get((row.name, column))
            if not timing:
                return None
            timings.append(timing)
        return min(timings, key=lambda timing: timing.cpu_s)

    usual = quickest(small, 0)
    tenfold = usual and quickest(large, MOST_GROWTH * usual.cpu_s)
    return [usual, tenfold] if usual and tenfold else []


def run(bench: Bench) -> None:
    usual, tenfold, capped = {}, {}, {}
    for row in cells.rows(bench):
        # Any other format is read into the same blocks as a .tkl holds.
        columns = cells.columns() if row.name.startswith("tkl") else ["summary"]
        small, trace = row.make(EVENTS), row.make(10 * EVENTS)
        for column in columns:
            if timings := time_growth(bench, row, column, small, trace):
                usual[row.name, column], tenfold[row.name, column] = timings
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
            ("worst growth in CPU time", cpu, "times", MOST_GROWTH),
            ("  outside the kernel", user, "times", MOST_GROWTH),
            ("most memory, but for distinct names and paths", peaks, "MiB", 512)):
        if figures:
            bench.report(what, max(figures.values()), unit, at_most=limit)
