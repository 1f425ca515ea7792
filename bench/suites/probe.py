"""what a zone costs in time, file and memory"""

from __future__ import annotations

import resource
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from harness import RUNS, Bench, Command, measure

ROOT = Path(__file__).resolve().parents[2]
ZONES = 32_000_000
JITTERED_ZONES = 8_000_000


@dataclass
class Loop:
    thread_ns: float
    all_ns: float  # of every process that took part
    program_mib: float
    recorder_mib: float


def children_cpu_ns() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1e9


def loop(bench: Bench, prefix: Command, mode: str, zones: int) -> Loop:
    before_ns = children_cpu_ns()
    output = subprocess.run([*prefix, bench.program("zone_loop"), mode, str(zones)], check=True,
                            capture_output=True).stdout
    thread_ns, program_kib, recorder_kib = map(float, output.split())
    return Loop(thread_ns, (children_cpu_ns() - before_ns) / zones, program_kib / 1024,
                recorder_kib / 1024)


def require_zones(bench: Bench, trace: Path, zones: int) -> None:
    query = "select count(*) from slice where dur >= 0 and name != 'tickline: stall'"
    found = int(subprocess.check_output([bench.tickline, "sql", "--format", "tsv", trace,
                                         query]).split()[-1])
    if found != zones:
        raise RuntimeError(f"the recording has {found} zones of {zones}")


def other_macros(bench: Bench, record: Command) -> None:
    turns = [[loop(bench, record, mode, JITTERED_ZONES) for mode in ("empty", "values", "text")]
             for _ in range(RUNS)]
    for index, what, bound in (1, "a counter", 1), (2, "a zone with a run-time name", 1.5):
        bench.report(f"{what} in the thread, over a zone",
                     median(turn[index].thread_ns / turn[0].thread_ns for turn in turns), "times",
                     at_most=bound)
        bench.report(f"{what} with the recorder's work, over a zone",
                     median(turn[index].all_ns / turn[0].all_ns for turn in turns), "times")


def ring_file(bench: Bench, record: Command, ring: Path) -> None:
    ratios = []
    for _ in range(RUNS):
        in_file = loop(bench, ["env", f"TICKLINE_RING={ring}"], "empty", JITTERED_ZONES)
        ring.unlink()
        ratios.append(in_file.thread_ns / loop(bench, record, "empty", JITTERED_ZONES).thread_ns)
    bench.report("a zone in a ring file, over one with a recorder", median(ratios), "times",
                 at_most=1.05)


def footprint(bench: Bench, folder: Path) -> None:
    flags = ["-O2", f"-I{ROOT}/include"]
    for compiler, ending in ("cc", "c"), ("c++", "cpp"):
        seconds = []
        for text in "", "#include <tickline/probe.h>\n":
            source = folder / f"include.{ending}"
            source.write_text(text)
            seconds.append(measure(compiler, *flags, "-DTICKLINE_ENABLE", "-c", source, "-o",
                                   folder / "include.o").cpu_s)
        bench.report(f"including the header, with {compiler}", (seconds[1] - seconds[0]) * 1000, "ms",
                     at_most=20)
    sizes = []
    for probe in [], ["-DTICKLINE_ENABLE", str(bench.build / "libtickline-probe.a")]:
        subprocess.run(["cc", *flags, ROOT / "tests/programs/marks.c", *probe, "-o", folder / "marks"],
                       check=True)
        sizes.append((folder / "marks").stat().st_size)
    bench.report("file size added to a program", (sizes[1] - sizes[0]) / 1024, "KiB", at_most=64)


def run(bench: Bench) -> None:
    with tempfile.TemporaryDirectory(dir=bench.build) as folder:
        trace = Path(folder) / "zones.tkl"
        record: Command = [bench.tickline, "record", "--force", "-o", trace, "--"]
        # In turns, so that a change in the machine's speed touches both sides of a ratio.
        turns = [(loop(bench, [], "counter", ZONES), loop(bench, record, "empty", ZONES))
                 for _ in range(RUNS)]
        require_zones(bench, trace, ZONES)
        jittered = loop(bench, record, "jittered", JITTERED_ZONES)
        require_zones(bench, trace, JITTERED_ZONES)
        file_bytes = trace.stat().st_size
        other_macros(bench, record)
        ring_file(bench, record, Path(folder) / "zones.ring")
        footprint(bench, Path(folder))
    alone = [loop(bench, [], "empty", ZONES) for _ in range(RUNS)]
    recorded = [jittered] + [zones for _, zones in turns]

    bench.report("two reads of the counter", median(bare.thread_ns for bare, _ in turns), "ns")
    bench.report("a zone in the thread, over two reads",
                 median(zones.thread_ns / bare.thread_ns for bare, zones in turns), "times",
                 at_most=1.1)
    bench.report("a zone with the recorder's work, over two reads",
                 median(zones.all_ns / bare.thread_ns for bare, zones in turns), "times", at_most=2)
    bench.report("a zone with no recorder", median(one.thread_ns for one in alone), "ns",
                 at_most=1.5)
    bench.report("a jittered zone, with its work", jittered.thread_ns, "ns")
    bench.report("file size of a jittered zone", file_bytes / JITTERED_ZONES, "bytes", at_most=1.5)
    bench.report("memory added to the program",
                 max(one.program_mib for one in recorded) - alone[0].program_mib, "MiB", at_most=32)
    bench.report("memory of the recorder", max(one.recorder_mib for one in recorded), "MiB",
                 at_most=32)
