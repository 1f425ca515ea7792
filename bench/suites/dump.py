"""Dumping every record of a trace, and saving one that arrives over a socket."""

from __future__ import annotations

import socket
import subprocess
import tempfile
import time
from pathlib import Path

from harness import Bench, measure, run_once
from suites.utrace import generate

EVENTS = 5_000_000
SCOPES = 5_000_000


def save_live(bench: Bench, trace: Path) -> float:
    """Seconds from connecting until the recorder has saved the last byte and hung up."""
    with tempfile.TemporaryDirectory(dir=bench.build) as folder, subprocess.Popen(
            [bench.tickline, "record", "--unreal", "--port", "0", "-o", folder],
            stderr=subprocess.PIPE) as recorder:
        assert recorder.stderr
        try:
            port = int(recorder.stderr.readline().rsplit(b":", 1)[1])
            started = time.perf_counter()
            with socket.create_connection(("127.0.0.1", port)) as game, trace.open("rb") as file:
                game.sendfile(file)
                game.shutdown(socket.SHUT_WR)
                game.recv(1)
            return time.perf_counter() - started
        finally:
            recorder.terminate()


def run(bench: Bench) -> None:
    events, long = generate(bench, "serials", EVENTS), generate(bench, "serials", 8 * EVENTS)
    timings = {kind: measure(bench.tickline, "dump", events, "--format", kind, runs=3)
               for kind in ("table", "json", "tsv", "csv")}
    for kind, timing in timings.items():
        bench.report(f"dump of small events, as {kind}", EVENTS / timing.wall_s / 1e6, "M/s")
    whole = measure(bench.tickline, "dump", long, runs=1)
    bench.report("  peak memory, against a trace an eighth as long",
                 whole.peak_bytes / timings["table"].peak_bytes, "times", at_most=1.1)
    first = measure(bench.tickline, "dump", long, "--limit", "10")
    bench.report("  --limit 10, against all of it", first.wall_s / whole.wall_s, "times", at_most=0.01)
    sizes = measure(bench.tickline, "dump", long, "--sizes", runs=3)
    bench.report("  --sizes", 8 * EVENTS / sizes.wall_s / 1e6, "M/s", at_least=20)

    zones = bench.input(f"dump-{SCOPES}.tkl", lambda path: run_once(
        [bench.tickline, "convert", generate(bench, "scopes", SCOPES), "-o", path]))
    lines = measure(bench.tickline, "dump", zones, runs=3)
    bench.report("dump of a .tkl's enters and leaves", 2 * SCOPES / lines.wall_s / 1e6, "M/s")

    saving_s = min(save_live(bench, long) for _ in range(3))
    bench.report("record --unreal, saving over loopback", long.stat().st_size / saving_s / 1e6, "MB/s")
    with tempfile.TemporaryDirectory(dir=bench.build) as folder:
        copy = run_once(["dd", f"if={long}", f"of={folder}/copy", "bs=256K"])
    bench.report("  time, against copying the file", saving_s / copy.wall_s, "times")
