"""queries on 5 million slices, beside Perfetto's trace_processor (TRACE_PROCESSOR)"""

from __future__ import annotations

import csv
import statistics
import subprocess
import tempfile
from pathlib import Path

from harness import RUNS, Bench, measure

SLICES = 5_000_000
PEER_RUNS = 3  # each loads the trace anew
FROM_NS = 1_010_000_000_000  # ten seconds into the trace
TO_NS = FROM_NS + 1_000_000

TOP = ("select name, count(*) as calls, sum(dur) as total from slice "
       "group by name order by total desc limit 20")
OVERLAP = f"select ts, dur, name from slice where ts < {TO_NS} and {{}} > {FROM_NS}"

# What, our query, the peer's (it has no end_ts), its recorded seconds, and the least speed-up.
RACES = [
    ("top 20 by name", TOP, TOP, 1.15, 4),
    ("one millisecond", OVERLAP.format("end_ts"), OVERLAP.format("ts + dur"), 0.047, 10),
]

# Each would take hours if it scanned one table for every row of the other.
JOINS = {
    "slices with thread and process": """
        select thread.name, process.name, count(*), avg(dur), percentile(dur, 99) from slice
        join thread_track on slice.track_id = thread_track.id join thread using (utid)
        join process using (upid) where slice.name glob 'Render*' group by utid""",
    "slice by id": "select sum(p.dur) from slice c left join slice p on p.id = c.parent_id",
    "slice by parent_id": "select sum(c.dur) from slice p left join slice c on c.parent_id = p.id",
    "slice by track_id": "select sum(dur) from track left join slice on track_id = track.id",
    "slice by name": "select sum(dur) from stack_profile_frame left join slice using (name)",
    "slice by ts": "select count(s.id) from flow left join slice s using (ts)",
    "slice by flow": """
        select sum(b.ts - a.ts) from flow join slice a on a.id = slice_out
        join slice b on b.id = slice_in""",
    "flow by slice": "select count(f.id) from slice s left join flow f on f.slice_out = s.id",
    "args by arg_set_id": "select count(key) from slice left join args using (arg_set_id)",
    "args by value": """
        select count(*) from args a join args b using (key, int_value) where key = 'job'""",
    "extract_arg": "select sum(extract_arg(arg_set_id, 'job')) from slice",
    "slices in each frame": """
        select f.number, sum(s.self_dur) from frame f
        join slice s on s.ts >= f.ts and s.ts < f.ts + f.dur group by f.number""",
    "slices that overlap each frame": """
        select count(*) from frame f join slice s on s.ts < f.end_ts and s.end_ts > f.ts""",
    "the same, by ts + dur": """
        select count(*) from frame f join slice s on s.ts < f.ts + f.dur and s.ts + s.dur > f.ts""",
    "frame of each slice": """
        select sum(f.number) from slice s left join frame f on s.ts >= f.ts and s.ts < f.end_ts""",
    "thread states during slices": """
        select state, count(*) from slice s join thread_track t on s.track_id = t.id
        join thread_state w on w.utid = t.utid and w.ts < s.end_ts and w.end_ts > s.ts
        where s.name glob 'AI*' group by state""",
    "sched by utid": """
        select thread.name, sum(dur) from thread left join sched using (utid) group by utid""",
    "thread_state by utid": """
        select name, state, sum(dur) from thread_state join thread using (utid) group by 1, 2""",
    "counter by track_id": """
        select t.name, max(value) from counter join process_counter_track t on track_id = t.id
        join process using (upid) where process.name = 'game' group by t.id""",
    "samples with callers": """
        with recursive stack(id, samples) as (
            select callsite_id, count(*) from perf_sample group by 1 union all
            select parent_id, samples from stack join stack_profile_callsite using (id))
        select name, sum(samples) from stack join stack_profile_callsite c using (id)
        join stack_profile_frame f on f.id = c.frame_id group by name order by 2 desc limit 20""",
    "top 20 with percentiles": """
        select name, sum(dur), percentile(dur, 99) from slice group by name order by 2 limit 20""",
    "longest 20": "select * from slice order by dur desc limit 20",
}


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def generate(bench: Bench, program: str, suffix: str, slices: int) -> Path:
    return bench.input(f"sql-{slices}{suffix}",
                       lambda path: output(bench.program(program), path, str(slices)))


def query_seconds(bench: Bench, trace: Path, query: str, runs: int = RUNS) -> float:
    return statistics.median(int(output(bench.program("time_query"), trace, query)) / 1e9
                             for _ in range(runs))


def rows(text: str) -> list[list[str]]:
    return sorted(row for row in csv.reader(text.splitlines()) if row)


def peer_seconds(peer: Path, trace: Path, query: str, our_answer: str) -> float:
    seconds = []
    with tempfile.TemporaryDirectory() as folder:
        script, times = Path(folder, "query.sql"), Path(folder, "times")
        script.write_text(query)
        for _ in range(PEER_RUNS):
            answer = output(peer, "--query-file", script, "--perf-file", times, trace)
            if rows(answer) != rows(our_answer):
                raise RuntimeError(f"the peer gives another answer to: {query}")
            _, query_ns = times.read_text().split(",")
            seconds.append(int(query_ns) / 1e9)
    return statistics.median(seconds)


def run(bench: Bench) -> None:
    trace = generate(bench, "make_sql_trace", ".tkl", SLICES)
    peer = bench.peer("TRACE_PROCESSOR")
    for what, query, peer_query, theirs, speed_up in RACES:
        if peer:
            theirs = peer_seconds(peer, generate(bench, "make_trackevent", ".pftrace", SLICES),
                                  peer_query,
                                  output(bench.tickline, "sql", "--format", "csv", trace, query))
        ours = query_seconds(bench, trace, query)
        bench.report(f"{what}, once open", ours * 1e3, "ms")
        bench.report(f"{what}: trace_processor's time over ours", theirs / ours, "x",
                     at_least=speed_up)

    for slices in (SLICES, 10 * SLICES):
        timing = measure(bench.tickline, "sql", generate(bench, "make_sql_trace", ".tkl", slices),
                         OVERLAP.format("end_ts"))
        bench.report(f"start, open {slices // 10**6} M slices and print one millisecond",
                     timing.wall_s * 1e3, "ms", at_most=20)

    # The yardstick is SQLite reading every slice once.
    scan = query_seconds(bench, trace, "select sum(dur), max(ts) from slice")
    bench.report("one pass over slice", scan * 1e3, "ms")
    for what, query in JOINS.items():
        bench.report(what, query_seconds(bench, trace, query, runs=1) / scan, "passes", at_most=25)
