"""diff, beside summary, on 50 million zones; and how often it is wrong on real recordings"""

from __future__ import annotations

import json
import subprocess
import tempfile
from pathlib import Path

from harness import Bench, measure
from suites.reports import zones

PAIRS = 40


def record(bench: Bench, path: Path, *arguments: int) -> Path:
    subprocess.run([bench.tickline, "record", "--no-system", "--force", "-o", path, "--",
                    bench.program("many_systems"), *map(str, arguments)],
                   check=True, capture_output=True)
    return path


def changes(bench: Bench, before: Path, after: Path) -> list[dict[str, object]]:
    rows: list[dict[str, object]] = json.loads(
        subprocess.check_output([bench.tickline, "diff", "--format", "json", before, after]))
    return rows


def run(bench: Bench) -> None:
    for shape, trace in (("one thread", zones(bench, 50_000_000, 64, 1)),
                         ("8 threads, 5,000 names", zones(bench, 50_000_000, 5000, 8))):
        summary_s = measure(bench.tickline, "summary", trace).wall_s
        bench.report(f"diff over summary, {shape}",
                     measure(bench.tickline, "diff", trace, trace).wall_s / summary_s, "times",
                     at_most=2)

    alarms = found = 0
    with tempfile.TemporaryDirectory() as folder:
        for pair in range(PAIRS):
            slower = pair * 37 % 200
            first, second = (record(bench, Path(folder, name), 400) for name in ("a.tkl", "b.tkl"))
            changed = record(bench, Path(folder, "c.tkl"), 400, slower)
            alarms += bool(changes(bench, first, second))
            names = [row["name"] for row in changes(bench, second, changed) if row["subject"] == "zone"]
            found += names[:1] == [f"System {slower}"]
    bench.report("unchanged pairs that list anything", 100 * alarms / PAIRS, "%", at_most=5)
    bench.report("zones 15% slower that are named first", 100 * found / PAIRS, "%", at_least=95)
