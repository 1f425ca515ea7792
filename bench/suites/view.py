"""the viewer in Chromium, on a billion zones and on lopsided traces (ZONES sets the first)"""

from __future__ import annotations

import json
import os
import subprocess
from pathlib import Path

from harness import Bench

ZONES = int(os.environ.get("ZONES", 1_000_000_000))
SHAPED_EVENTS = 10_000_000
SHAPES = "plain", "threads", "names", "deep", "arguments", "counters", "samples", "switches"
BENCH = Path(__file__).resolve().parents[1]
QUESTIONS = {"hitches": "the causes of the hitches", "row": "a zone's details", "find": "a search",
             "histogram": "a histogram of all of a zone's calls", "table": "a table of all zones"}


def drive(bench: Bench, trace: Path) -> dict[str, float]:
    done = subprocess.run(["node", BENCH / "programs/drive_view.js", trace], check=True,
                          stdout=subprocess.PIPE, env=os.environ | {"TICKLINE_BUILD": str(bench.build)})
    return json.loads(done.stdout)


def report(bench: Bench, what: str, figures: dict[str, float]) -> None:
    bench.report(f"{what}: first picture", figures["first_ms"], "ms", at_most=1000)
    bench.report(f"{what}: a move is answered, p95", figures["served_p95_ms"], "ms", at_most=16)
    bench.report(f"{what}: its picture is ready, p95", figures["answered_p95_ms"], "ms")
    bench.report(f"{what}: and drawn with no GPU, p95", figures["drawn_p95_ms"], "ms")
    bench.report(f"{what}: the page's memory", figures["page_mib"] * 1.048576, "MB", at_most=200)
    bench.report(f"{what}: the server's", figures["server_mib"] * 1.048576, "MB", at_most=500)


def run(bench: Bench) -> None:
    subprocess.run([BENCH.parent / "scripts/packages", "page"], check=True)
    for threads in (8, 2000):
        trace = bench.input(f"zones-{ZONES}-500-{threads}.tkl", lambda path: subprocess.run(
            [bench.program("make_zones"), path, str(ZONES), "500", str(threads)], check=True))
        figures = drive(bench, trace)
        report(bench, f"{threads} threads", figures)
        for name, words in QUESTIONS.items():
            bench.report(f"{threads} threads: {words}", figures[f"{name}_ms"], "ms")
    for shape, events in [("plain", 10_000), *((shape, SHAPED_EVENTS) for shape in SHAPES)]:
        trace = bench.input(f"view-{shape}-{events}.tkl", lambda path: subprocess.run(
            [bench.program("make_shape"), "tkl", shape, str(events), path], check=True))
        report(bench, f"{shape}, {events:,}", drive(bench, trace))
