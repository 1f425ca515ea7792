"""`sql --each` on 1,000 small traces, beside starting trace_processor (TRACE_PROCESSOR) on each"""

from __future__ import annotations

from pathlib import Path

from harness import Bench, measure, run_once

TRACES = 1000
QUERY = "select name, count(*), sum(dur) from slice group by name order by 3 desc limit 5"


def run(bench: Bench) -> None:
    def make_traces(folder: Path) -> None:
        folder.mkdir()
        for i in range(TRACES):
            run_once([bench.program("make_trackevent"), folder / f"{i:04}.pftrace", str(1500 + i)])

    folder = bench.input("fleet", make_traces)
    each = [bench.tickline, "sql", "--each", QUERY]
    ours = measure(*each, folder, runs=3)
    bench.report("--each on 1,000 traces of about 2,000 slices", ours.wall_s, "s")
    tenfold = measure(*each, *[folder] * 10, runs=1)
    bench.report("  time for ten times as many", tenfold.wall_s / ours.wall_s, "times", at_most=12)
    bench.report("  peak memory for them", tenfold.peak_bytes / ours.peak_bytes, "times", at_most=1.5)
    peer = bench.peer("TRACE_PROCESSOR")
    if peer:
        # CPU time, since a script could start one of those on each core.
        theirs_s = sum(run_once([peer, "-Q", QUERY, trace]).cpu_s for trace in folder.iterdir())
        bench.report("  CPU time, against trace_processor's", ours.cpu_s / theirs_s, "times", at_most=0.2)
