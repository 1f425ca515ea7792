"""The files that the manual's commands expect to find."""

import re
import shutil
import subprocess

import unreal_scenes
from installed import GAME, run
from support import BUILD, FIXTURES, ROOT, TICKLINE
from utrace_writer import NO_SYNC, START, Writer, varint

MS = 1_000_000
SWARM = BUILD / "examples/swarm"
HAS_PERF = subprocess.run("perf record --no-buildid -o - true", shell=True, capture_output=True).returncode == 0
BY_ENDING = {
    ".etl": "etl/presents.etl", ".pftrace": "perfetto/frames.pftrace", ".dat": "tracedat/zstd.dat",
    ".data": "perf/file.data", ".html": "ftrace/page.html", ".txt": "ftrace/kernel.txt",
    ".ring": "ring_file/crash", ".sql": "sql/totals.sql",
}


def unreal_trace():
    """Twenty seconds with the threads, zones and series that the examples name, and one hitch."""
    w = Writer()
    thread_info = w.declare("$Trace.ThreadInfo", "ThreadId:u32 SystemId:u32 Name:str")
    thread_info(4, 104, "GameThread")
    thread_info(5, 105, "Main")
    spec = w.declare("CpuProfiler.EventSpec", "Id:u32 Name:str")
    for number, name in enumerate(["Frame", "Tick", "Physics", "Render"], 1):
        spec(number, name)
    batch = w.declare("CpuProfiler.EventBatchV3", "Data:bytes", NO_SYNC)
    begin, end = (w.declare(f"Misc.{edge}Frame", "Cycle:time FrameType:u8") for edge in ["Begin", "End"])
    sample = w.declare("PlatformEvent.StackSample", "Time:time ThreadId:u32 Addresses:u64s", NO_SYNC)

    def enter(step, zone):
        return varint(step << 2 | 1) + varint(zone << 1)

    def leave(step):
        return varint(step << 2)

    for frame in range(1250):
        ts, physics = frame * 16 * MS, (30 if frame == 1249 else 3) * MS
        for series, thread in enumerate([4, 5]):
            begin(ts, series, thread=thread)
            batch(enter(START + ts, 1) + enter(1, 2) + enter(1, 3) + leave(physics) + leave(1)
                  + enter(1, 4) + leave(MS) + leave(1), thread=thread)
            end(ts + physics + 2 * MS, series, thread=thread)
        sample(ts + MS, 104, [0x2000, 0x1000])
    unreal_scenes.messages(w)
    return bytes(w.data)


class Props:
    """Made once, in `folder`."""

    def __init__(self, folder):
        self.folder = folder
        (folder / "a.utrace").write_bytes(unreal_trace())
        for ending in [".tkl", ".json"]:
            run(TICKLINE, "convert", "a.utrace", "-o", f"a{ending}", cwd=folder)
        run("gzip", "--keep", "a.json", cwd=folder)
        (folder / "a.json.gz").rename(folder / "a.gz")
        (folder / "ctf").mkdir()
        shutil.copy(FIXTURES / "ctf_marks/metadata", folder / "ctf")
        shutil.copy(FIXTURES / "ctf_marks/stream", folder / "ctf")
        shutil.make_archive(folder / "a", "zip", folder, "ctf")
        (folder / "budgets.txt").write_text("zone:Physics.p99 <= 4ms\n")
        if HAS_PERF:  # two that can be merged
            run(*"perf record --no-buildid -k CLOCK_MONOTONIC -o perf.data".split(), TICKLINE,
                *"record --no-system -o zones.tkl --".split(), SWARM, 10, cwd=folder)

    def set_up(self, stage):
        """What any command may use."""
        for name, script in [("game", f"exec '{SWARM}' 30 chain"), ("benchmark.sh", "./game")]:
            (stage / name).write_text(f"#!/bin/sh\n{script}\n")
            (stage / name).chmod(0o755)
        for name in ["build/release/examples", "Binaries/Linux", "nightly", "runs", "captures"]:
            (stage / name).mkdir(parents=True)
        for name in ["nightly/1.utrace", "runs/1.utrace"]:
            shutil.copy(self.folder / "a.utrace", stage / name)
        for name in ["examples/swarm", "tickline", "libtickline.a", "libtickline-probe.a"]:
            (stage / "build/release" / name).symlink_to(BUILD / name)
        (stage / "include").symlink_to(ROOT / "include")
        shutil.copytree(self.folder / "ctf", stage / "session")
        (stage / "game.c").write_text(GAME)
        shutil.copy(ROOT / "examples/longest_zones.c", stage / "app.c")
        shutil.copy(ROOT / "examples/utrace_frames.c", stage / "hits.c")

    def supply(self, stage, command):
        """The inputs that it names, by name or else by ending, unless an earlier command has made them."""
        written = re.findall(r"(?:-o |--junit |> ?|TICKLINE_RING=)(\S+)", command)
        for name, ending in re.findall(r"(?<![\w./])([-\w*.]+(\.[a-z]+))\b", command):
            prop = FIXTURES / BY_ENDING[ending] if ending in BY_ENDING else self.folder / f"a{ending}"
            if (self.folder / name).exists():
                prop = self.folder / name
            for file in {stage / name.replace("*", digit) for digit in "12"}:
                if name not in written and prop.exists() and not file.exists():
                    shutil.copy(prop, file)
