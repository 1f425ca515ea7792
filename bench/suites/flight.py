"""the flight recorder's memory over time, and its cost beside plain recording"""

from __future__ import annotations

import os
import subprocess
import tempfile
from pathlib import Path
from statistics import median

from harness import RUNS, Bench, Command
from suites.probe import loop

ZONES = 4_000_000
SECONDS = int(os.environ.get("FLIGHT_SECONDS", "30"))


def run(bench: Bench) -> None:
    with tempfile.TemporaryDirectory(dir=bench.build) as folder:
        record: Command = [bench.tickline, "record", "--no-system", "--force", "-o", Path(folder) / "t.tkl"]
        flight: Command = [*record, "--last", "2s", "--"]
        turns = [(loop(bench, [*record, "--"], "empty", ZONES), loop(bench, flight, "empty", ZONES))
                 for _ in range(RUNS)]
        output = subprocess.run([*flight, bench.program("steady_game"), str(SECONDS)], check=True,
                                capture_output=True).stdout
    kib = [int(line) for line in output.split()]
    third = len(kib) // 3
    bench.report("a zone in the thread, over plain recording",
                 median(kept.thread_ns / plain.thread_ns for plain, kept in turns), "times", at_most=1.05)
    bench.report("with the recorder's work and one save, over plain recording",
                 median(kept.all_ns / plain.all_ns for plain, kept in turns), "times")
    bench.report("memory of the recorder, keeping 2 s", max(kib) / 1024, "MiB")
    bench.report(f"its peak in the last third of {SECONDS} s, over that in the second",
                 max(kib[-third:]) / max(kib[third:-third]), "times", at_most=1.05)
