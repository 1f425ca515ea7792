"""What the benchmarks share: timing a command, and reporting a figure beside its target."""

from __future__ import annotations

import os
import statistics
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, Sequence

Command = Sequence["str | Path"]
RUNS = 7
os.environ["TICKLINE_TRACEFS"] = "off"  # it is the whole machine's, so it is measured in a guest


@dataclass
class Timing:
    wall_s: float
    cpu_s: float
    peak_bytes: int
    user_s: float = 0  # the part of cpu_s that is not the kernel's


def run_once(command: Command) -> Timing:
    started = time.perf_counter()
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                             stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    wall_s = time.perf_counter() - started
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != 0:
        raise subprocess.CalledProcessError(child.returncode, command)
    return Timing(wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, usage.ru_utime)


def measure(*command: str | Path, runs: int = RUNS) -> Timing:
    """Median times and the highest peak RSS, which is never below this interpreter's own."""
    timings = [run_once(command) for _ in range(runs)]
    return Timing(statistics.median(t.wall_s for t in timings),
                  statistics.median(t.cpu_s for t in timings),
                  max(t.peak_bytes for t in timings),
                  statistics.median(t.user_s for t in timings))


@dataclass
class Bench:
    build: Path
    missed: list[str] = field(default_factory=list)

    @property
    def tickline(self) -> Path:
        return self.build / "tickline"

    def program(self, name: str) -> Path:
        return self.build / "bench" / name

    def input(self, name: str, make: Callable[[Path], object]) -> Path:
        """A generated file, kept in the build folder from one run to the next."""
        path = self.build / "bench/data" / name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_name("partial-" + name)
            partial.unlink(missing_ok=True)
            make(partial)
            partial.rename(path)
        return path

    def peer(self, variable: str) -> Path | None:
        """A peer's program or file, from the environment."""
        path = os.environ.get(variable)
        if not path:
            print(f"  ({variable} is not set: comparing with the recorded figure instead)")
        return Path(path) if path else None

    def report(self, what: str, value: float, unit: str, *, at_most: float | None = None,
               at_least: float | None = None) -> None:
        verdict = ""
        if at_most is not None or at_least is not None:
            met = (at_most is None or value <= at_most) and (at_least is None or value >= at_least)
            bound = f"<= {at_most:g}" if at_most is not None else f">= {at_least:g}"
            verdict = f"target {bound:<9} {'met' if met else 'MISSED'}"
            if not met:
                self.missed.append(what)
        print(f"  {what:<66} {value:>10.3f} {unit:<9} {verdict}", flush=True)
