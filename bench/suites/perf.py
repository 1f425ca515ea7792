"""perf.data: ranking the functions of a real recording with call chains, against perf report."""

from __future__ import annotations

import subprocess

from harness import Bench, measure, run_once

RECORD = ["perf", "record", "--no-buildid-cache", "--event=cpu-clock:u", "--freq=40000", "-g",
          "--user-callchains"]


def run(bench: Bench) -> None:
    try:
        recording = bench.input("call-maze.perf.data", lambda path: run_once(
            [*RECORD, "-o", path, bench.program("call_maze"), "25"]))
    except (OSError, subprocess.CalledProcessError):
        print("  SKIPPED: perf is missing, or the kernel does not let this user record")
        return
    ours = measure(bench.tickline, "top", "--samples", recording)
    bench.report(f"top --samples on {recording.stat().st_size // 10**6} MB", ours.wall_s, "s")
    bench.report("  peak memory", ours.peak_bytes / 1e6, "MB")
    for options in [[], ["-g", "none"]]:  # the second, like top, prints no callers
        peer = measure("perf", "report", "--stdio", *options, "-i", recording, runs=1)
        bench.report(f"  speed against {' '.join(['perf report --stdio', *options])}",
                     peer.wall_s / ours.wall_s, "times", at_least=2)
