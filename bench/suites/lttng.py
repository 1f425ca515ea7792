"""the probe's LTTng back end, beside a program's own tracepoints"""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path
from statistics import median

from harness import Bench

sys.path.append(str(Path(__file__).resolve().parents[2] / "tests/cli"))
import lttng_daemon  # noqa: E402

TURNS = 200
CALLS = 2000  # in each turn


def require_events(bench: Bench, trace: Path) -> None:
    query = "select count from event_type where name glob '*:zone_*' or name glob '*:counter'"
    output = subprocess.check_output([bench.tickline, "sql", "--format", "tsv", trace, query])
    counts = [int(count) for count in output.split()[1:]]
    if counts != [TURNS * CALLS] * 6:
        raise RuntimeError(f"the recording has {counts} events, not {TURNS * CALLS} of each")


def run(bench: Bench) -> None:
    if reason := lttng_daemon.why_unavailable(bench.build):
        print(f"  (skipped: {reason})")
        return
    with lttng_daemon.Daemon(bench.build) as daemon:
        with daemon.session(events="tickline:*,direct:*") as trace:
            output = daemon.run(daemon.share(bench.program("lttng_loop")), TURNS).stdout
        require_events(bench, trace)
    turns = [[float(ns) for ns in line.split()] for line in output.splitlines()]
    for what, column in ("zone", 0), ("counter", 2):
        bench.report(f"a {what} by tracepoints of the program's own",
                     median(turn[column + 1] for turn in turns), "ns")
        bench.report(f"a {what} through the probe, over that",
                     median(turn[column] / turn[column + 1] for turn in turns), "times", at_most=1.1)
