"""what the atrace and gpuvis back ends add to a write to trace_marker, in an emulated guest"""

from __future__ import annotations

import sys
from pathlib import Path
from statistics import median

from harness import Bench

sys.path.append(str(Path(__file__).resolve().parents[2] / "tests/cli"))
import guest  # noqa: E402


def run(bench: Bench) -> None:
    if reason := guest.why_not():
        print(f"  (skipped: {reason})")
        return
    jobs = {"mount": guest.Job("mount -t tracefs none /sys/kernel/tracing")}
    jobs |= {name: guest.Job(f"TICKLINE_BACKEND={name} marker_loop") for name in ("atrace", "gpuvis")}
    results = guest.run(jobs, [bench.program("marker_loop")], cpus=1)
    for name in ("atrace", "gpuvis"):
        if results[name].status:
            raise RuntimeError(f"{name}: {results[name]}")
        turns = [tuple(map(float, line.split())) for line in results[name].out.splitlines()]
        bench.report(f"{name}: plain writes of a zone's text", median(turn[1] for turn in turns), "ns")
        bench.report(f"{name}: a zone, over those",
                     median(probe / plain for probe, plain, _ in turns), "times", at_most=1.1)
        if name == "gpuvis":
            bench.report("gpuvis: a zone, over two clock reads, snprintf and a write",
                         median(probe / timed for probe, _, timed in turns), "times", at_most=1.1)
