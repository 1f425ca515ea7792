"""The rows and columns of the suites that ask everything of every trace.

TRACES and COMMANDS, in the environment, are regular expressions that pick some by their names.
"""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Callable, Iterator, Sequence

from harness import Bench, Command, Timing, measure, run_once
from suites import ctf, etl

Cell = tuple[str, str]  # a row and a column

WORST = 5
SHAPES = ["plain", "threads", "names", "deep", "arguments", "flows", "counters", "samples",
          "switches"]
LACKS = {"tkl": [], "pftrace": [], "json": ["samples", "switches"], "utrace": ["arguments", "flows"],
         "ftrace": ["arguments", "flows", "samples"]}

# ZONE is the name of a zone that the trace has, and FRAMES makes frames where it has none.
COLUMNS = {
    "summary": "summary TRACE",
    "top": "top TRACE",
    "top-all": "top TRACE --format tsv",
    "tree": "top TRACE --tree",
    "samples": "top TRACE --samples",
    "frames": "frames TRACE FRAMES",
    "why": "why TRACE FRAMES",
    "why-all": "why TRACE FRAMES --all",
    "check": "check TRACE 'zone:ZONE.p99 <= 1h' --allow-loss=unfinished",
    "diff": "diff TRACE TRACE",
    "group": "sql TRACE 'select name, sum(dur) from slice group by 1 order by 2 desc limit 9'",
    "join": "sql TRACE 'select t.name, max(s.dur) from slice s join thread_track k"
            " on s.track_id = k.id join thread t using (utid) where s.depth = 1 group by 1'",
    "rows": "sql TRACE 'select (select max(value) from counter), (select max(dur) from thread_state),"
            " (select count(distinct callsite_id) from perf_sample), (select max(int_value) from args)'",
    "links": "sql TRACE 'select max(b.ts - a.ts) from flow join slice a on a.id = slice_out"
             " join slice b on b.id = slice_in'",
    "dump": "dump TRACE",
    ">tkl": "convert TRACE --force -o OUT.tkl",
    ">pftrace": "convert TRACE --force -o OUT.pftrace",
    ">json": "convert TRACE --force -o OUT.json",
    ">folded": "convert TRACE --force -o OUT.folded",
    ">svg": "convert TRACE --force -o OUT.svg",
    ">sqlite": "convert TRACE --force -o OUT.sqlite",
    "merge": "convert TRACE TRACE --offset 2=1s --force -o OUT.tkl",
    "api": "TRACE",
}


@dataclass
class Row:
    name: str
    make: Callable[[int], Path]  # given the number of events
    zone: str | None = "Frame"
    has_frames: bool = False
    has_samples: bool = False

    def lacks(self, column: str) -> bool:
        if column == ">folded" and self.name.endswith("deep"):
            return True  # each line spells out its whole stack, so that is tens of gigabytes
        if column == "links":
            return not self.name.endswith("flows")
        if column == "samples":
            return not self.has_samples
        return not self.zone and ("FRAMES" in COLUMNS[column] or
                                  column in ("check", "diff", ">folded", ">svg"))


def shaped(bench: Bench, kind: str, shape: str, count: int) -> Path:
    def make(path: Path) -> None:
        if kind in ("pftrace", "json"):
            run_once([bench.tickline, "convert", shaped(bench, "tkl", shape, count), "-o", path])
        else:
            run_once([bench.program("make_shape"), kind, shape, str(count), path])

    return bench.input(f"shape-{shape}-{count}.{kind}", make)


def tracedat(bench: Bench, count: int) -> Path:
    return bench.input(f"mixed-{count}.dat", lambda path: run_once(
        [bench.program("make_tracedat"), "zstd", str(count), path]))


def picked(variable: str, name: str) -> bool:
    return bool(re.search(os.environ.get(variable, ""), name))


def rows(bench: Bench) -> Iterator[Row]:
    every = [Row(f"{kind} {shape}", partial(shaped, bench, kind, shape),
                 has_frames=kind in ("tkl", "utrace"), has_samples=shape == "samples")
             for kind in LACKS for shape in SHAPES if shape not in LACKS[kind]]
    every += [Row("etl mixed", partial(etl.generate, bench, "plain"), "ZoneA", has_samples=True),
              Row("trace.dat mixed", partial(tracedat, bench), "System0::Update"),
              Row("ctf zones", partial(ctf.generate, bench, "zones"), "Task0"),
              Row("ctf events", partial(ctf.generate, bench, "events"), None),
              Row("ctf switches", partial(ctf.generate, bench, "kernel"), None)]
    return (row for row in every if picked("TRACES", row.name))


def columns() -> list[str]:
    return [name for name in COLUMNS if picked("COMMANDS", name)]


def command(bench: Bench, row: Row, column: str, trace: Path, scratch: str) -> Command:
    words = {"TRACE": str(trace), "OUT": str(Path(scratch, "out")), "ZONE": row.zone or "",
             "FRAMES": f"--frame-zone={row.zone}"}
    return [bench.program("walk_trace") if column == "api" else bench.tickline,
            *(re.sub("|".join(words), lambda match: words[match[0]], word)
              for word in shlex.split(COLUMNS[column]) if word != "FRAMES" or not row.has_frames)]


def time_row(bench: Bench, row: Row, trace: Path, names: Sequence[str] | None = None,
             runs: int = 1, prefix: Command = ()) -> dict[Cell, Timing]:
    """A command that fails is a missed target."""
    timings = {}
    with tempfile.TemporaryDirectory(dir=bench.build) as scratch:
        for column in columns() if names is None else names:
            if row.lacks(column):
                continue
            try:
                timings[row.name, column] = measure(
                    *prefix, *command(bench, row, column, trace, scratch), runs=runs)
            except subprocess.CalledProcessError as error:
                bench.report(" ".join(map(str, ["exit status of", *prefix, column, trace.name])),
                             abs(error.returncode), "", at_most=0)
    return timings


def show(title: str, figures: dict[Cell, float]) -> None:
    """The worst cells have stars, and are listed underneath."""
    if not figures:
        return
    worst = sorted(figures, key=lambda cell: -figures[cell])[:WORST]
    texts = {cell: f"{'*' * (cell in worst)}{figure:.0f}" for cell, figure in figures.items()}
    widths = {name: max(len(name), 5) + 1 for name in COLUMNS
              if any(name == column for _, column in figures)}
    print(f"\n  {title}\n  {'':<17}" + "".join(name.rjust(widths[name]) for name in widths))
    for row in dict.fromkeys(row for row, _ in figures):
        print(f"  {row:<17}" + "".join(texts.get((row, name), "-").rjust(widths[name])
                                       for name in widths))
    print("  worst: " + "; ".join(f"{column} on {row}" for row, column in worst), flush=True)


def delete(trace: Path) -> None:
    shutil.rmtree(trace) if trace.is_dir() else trace.unlink()
