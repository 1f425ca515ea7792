"""what context switches and stack samples cost the program and the recorder"""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from harness import Bench, Command

RATE_HZ = 251  # record's default
FRAMES = 300
TURNS = 21
LONG_RUN_S = int(os.environ.get("LONG_RUN_S", 600))


def slowdown(bench: Bench, folder: Path) -> None:
    """A shell times the example, so that neither recorder's start or saving counts."""
    timed = ["bash", "-c", f'TIMEFORMAT="%R %U %S"; {{ time "$0" {FRAMES} >/dev/null; }} 2>&1',
             bench.build / "examples/swarm"]
    ways: dict[str, Command] = {
        "alone": [], "tickline": [bench.tickline, "record", "--force", "-o", folder / "t.tkl", "--"]}
    if shutil.which("perf"):
        ways["perf"] = ["perf", "record", "-q", "-N", "--no-bpf-event", "-g", "--user-callchains",
                        "-e", "cpu-clock", "-F", str(RATE_HZ), "-o", folder / "perf.data", "--"]

    def once(prefix: Command) -> tuple[float, float]:
        wall_s, user_s, system_s = map(float, subprocess.run(
            [*prefix, *timed], check=True, capture_output=True).stdout.split())
        return wall_s, user_s + system_s

    turns = [{name: once(prefix) for name, prefix in ways.items()} for _ in range(TURNS)]
    require_samples(bench, folder / "t.tkl")
    for index, what in enumerate(("time", "CPU time")):
        def over(name: str, base: str) -> float:
            return median(turn[name][index] / turn[base][index] for turn in turns)

        bench.report(f"the example's {what}, recorded over alone", over("tickline", "alone"), "times",
                     at_most=1.02)
        if "perf" in ways:
            bench.report(f"the example's {what}, recorded over under perf record -g",
                         over("tickline", "perf"), "times", at_most=1)


def require_samples(bench: Bench, trace: Path) -> None:
    query = ("select exists (select 1 from perf_sample) and not exists "
             "(select 1 from stats where severity = 'data_loss' and value > 0)")
    if subprocess.check_output([bench.tickline, "sql", "--format", "tsv", trace,
                                query]).split()[-1] != b"1":
        raise RuntimeError("the recording has no samples, or has losses")


def long_run(bench: Bench, folder: Path) -> None:
    recorder = subprocess.Popen([bench.tickline, "record", "-o", folder / "long.tkl", "--",
                                 bench.build / "examples/swarm", str(10**9)], stderr=subprocess.DEVNULL)
    peaks_mib = []
    try:
        for share in 0.1, 0.9:
            time.sleep(LONG_RUN_S * share)
            status = Path(f"/proc/{recorder.pid}/status").read_text()
            peaks_mib.append(int(status.split("VmHWM:")[1].split()[0]) / 1024)
    finally:
        recorder.terminate()
        recorder.wait()
    require_samples(bench, folder / "long.tkl")
    bench.report(f"memory of the recorder after {LONG_RUN_S} s", peaks_mib[1], "MiB", at_most=32)
    bench.report("its growth after the first tenth", peaks_mib[1] - peaks_mib[0], "MiB", at_most=2)


def run(bench: Bench) -> None:
    with tempfile.TemporaryDirectory(dir=bench.build) as folder:
        slowdown(bench, Path(folder))
        long_run(bench, Path(folder))
