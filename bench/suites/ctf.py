"""Reading CTF, beside babeltrace2: ezEngine's scopes, plain events and the kernel's scheduler."""

from __future__ import annotations

import shutil
from pathlib import Path

from harness import Bench, measure, run_once

EVENTS = 10_000_000


def generate(bench: Bench, kind: str, count: int) -> Path:
    def make(folder: Path) -> None:
        folder.mkdir()
        try:
            run_once([bench.program("make_ctf"), kind, str(count), folder])
        except BaseException:
            shutil.rmtree(folder)
            raise

    return bench.input(f"{kind}-{count}.ctf", make)


def run(bench: Bench) -> None:
    for kind in ("zones", "events", "kernel"):
        trace = generate(bench, kind, EVENTS)
        load = measure(bench.tickline, "sql", trace, "select sum(count) from event_type")
        peer = measure("babeltrace2", "-o", "dummy", trace, runs=3)
        bench.report(f"{kind}: a full load of 10 M events", EVENTS / load.wall_s / 1e6, "M/s")
        bench.report("  against babeltrace2 -o dummy", peer.wall_s / load.wall_s, "times", at_least=3)
        bench.report("  peak memory", load.peak_bytes / EVENTS, "B/event")

        trace = generate(bench, kind, EVENTS // 10)
        dump = measure(bench.tickline, "dump", trace)
        text = measure("babeltrace2", trace, runs=3)
        bench.report("  dump, against babeltrace2's text", text.wall_s / dump.wall_s, "times", at_least=3)
