"""how soon --start and --stop return"""

from __future__ import annotations

import os
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from harness import RUNS, Bench, run_once


def run(bench: Bench) -> None:
    with tempfile.TemporaryDirectory(dir=bench.build) as folder:
        group = f"bench-{os.getpid()}"
        os.environ.update(TICKLINE_GROUP=group, TICKLINE_STATE=folder)
        record = [bench.tickline, "record"]
        example = subprocess.Popen([bench.build / "examples/swarm", "1000000"],
                                   stdout=subprocess.DEVNULL)
        try:
            turns = [(run_once([*record, "--start", "--force", "-o", Path(folder) / "t.tkl"]),
                      time.sleep(0.5), run_once([*record, "--stop"]))
                     for _ in range(RUNS)]
        finally:
            example.kill()
            example.wait()
            Path(f"/dev/shm/tickline-{os.geteuid()}-{group}").unlink(missing_ok=True)
    for index, option in (0, "--start"), (2, "--stop"):
        bench.report(f"{option}, while the example runs",
                     median(turn[index].wall_s for turn in turns) * 1000, "ms", at_most=200)
