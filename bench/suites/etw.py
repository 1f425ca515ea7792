"""what the etw back end adds to a call of EventWriteTransfer, which in Wine is a stub"""

from __future__ import annotations

import shutil
import subprocess
from pathlib import Path

from harness import Bench

ROOT = Path(__file__).resolve().parents[2]
COMPILER = "x86_64-w64-mingw32-gcc-win32"
ZONES_A_TURN = 20_000


def run(bench: Bench) -> None:
    if not shutil.which(COMPILER) or not shutil.which("wineserver"):
        print("  (skipped: it needs mingw-w64 and Wine)")
        return
    folder = bench.build.parent / "windows"  # whose Wine the tests use too
    folder.mkdir(exist_ok=True)
    subprocess.run([COMPILER, "-O2", "-static", "-DTICKLINE_ENABLE", "-DTICKLINE_BACKEND=etw",
                    "-Iinclude", "-Isrc", "bench/programs/windows/etw_loop.c",
                    bench.build / "tickline-probe.c", "-o", folder / "etw_loop.exe"],
                   cwd=ROOT, check=True)
    output = subprocess.check_output([ROOT / "scripts/with-wine", folder, folder / "etw_loop",
                                      str(ZONES_A_TURN)])
    probe_ns, direct_ns, idle_ns = map(float, output.split())
    bench.report("a direct call of the stub", direct_ns / 2, "ns")
    bench.report("added to each of a zone's two events", (probe_ns - direct_ns) / 2, "ns")
    bench.report("a zone with no session", idle_ns, "ns")
