"""Converting to Perfetto's protobuf."""

from __future__ import annotations

from harness import Bench, measure, run_once

SCOPES = 50_000_000


def run(bench: Bench) -> None:
    name = f"scopes-{SCOPES}.utrace"
    scopes = bench.input(name, lambda path: run_once(
        [bench.program("make_utrace"), "scopes", str(SCOPES), path]))
    output = scopes.with_suffix(".pftrace")
    try:
        timing = measure(bench.tickline, "convert", "--force", scopes, "-o", output, runs=3)
        size = output.stat().st_size
    finally:
        output.unlink(missing_ok=True)
    bench.report("50 M slices from .utrace to a Perfetto file", SCOPES / timing.wall_s / 1e6, "M/s",
                 at_least=10)
    bench.report("  for each second of CPU time", SCOPES / timing.cpu_s / 1e6, "M/s")
    bench.report("  size", size / SCOPES, "B/slice")
    bench.report("  peak memory", timing.peak_bytes / 2**20, "MiB")
