"""Loading Windows' .etl files: real ones, and generated ones of up to a gigabyte."""

from __future__ import annotations

import lzma
from pathlib import Path

from harness import Bench, measure, run_once

CORPUS = Path(__file__).resolve().parents[3] / "shared/corpus/etl"
RECORDS = 18_000_000

# A file's records, and how many million a CPU second snail-server visits, headers only.
REAL = {
    "perfview-net452-x64.etl": (179_474, 5.8),
    "filtrace-etw.etl": (23_249, 2.3),
    "etwanalyzer-tracelogging.etl.xz": (172_716, 7.8),
    "etlparser-shutdown.etl": (17_078, 19.0),
}


def load(bench: Bench, trace: Path, runs: int = 7) -> tuple[float, int]:
    timing = measure(bench.tickline, "sql", trace, "select 1", runs=runs)
    return timing.wall_s, timing.peak_bytes


def generate(bench: Bench, kind: str, count: int) -> Path:
    return bench.input(f"{kind}-{count}.etl", lambda path: run_once(
        [bench.program("make_etl"), kind, str(count), path]))


def real_files(bench: Bench) -> None:
    start_s, _ = load(bench, generate(bench, "plain", 0))  # the peer's figures leave that out too
    for name, (records, peer) in REAL.items():
        trace = CORPUS / name
        if trace.suffix == ".xz":
            data = lzma.decompress(trace.read_bytes())
            trace = bench.input(trace.stem, lambda path: path.write_bytes(data))
        bench.report(name, records / (load(bench, trace)[0] - start_s) / 1e6, "M/s", at_least=peer)


def run(bench: Bench) -> None:
    # Twice the peer's rate on the largest real file of each kind.
    for kind, peer in [("plain", 7.8), ("compressed", 5.8)]:
        trace = generate(bench, kind, RECORDS)
        wall_s, peak_bytes = load(bench, trace, runs=3)
        bench.report(f"18 M records, {kind}, {trace.stat().st_size // 10**6} MB",
                     RECORDS / wall_s / 1e6, "M/s", at_least=2 * peer)
        bench.report("  peak memory", peak_bytes / 1e6, "MB", at_most=400)
    if CORPUS.is_dir():
        real_files(bench)
    else:
        print("  (../shared/corpus is not here: skipping the real files)")
