"""trace.dat files and GPU work, as users meet them."""

import gzip
import json
from collections import Counter

from support import CORPUS, FIXTURES, Case, expected_values, main, needs_corpus

SAMPLES = FIXTURES / "tracedat"
LINUX = CORPUS / "linux"
GPUVIS = CORPUS / "systrace/gpuvis-amdgpu.zip"
RUNS = ("atrace-a", "gpuvis-a")
ZONES = ("select coalesce(tid, -1) as tid, slice.name, ts, dur from slice "
         "left join thread_track on track_id = thread_track.id left join thread using (utid) "
         "order by 1, 2, 3")
RUNNING = "from slice join track on track_id = track.id where track.type = 'gpu_ring' and dur >= 0"


class Samples(Case):
    def dump(self, trace, **options):
        lines = self.tickline("dump", "--format", "json", trace, **options).out.splitlines()
        return [{**json.loads(line), "offset": None} for line in lines]

    def test_every_version_dumps_the_same_records_in_order_of_time(self):
        records = self.dump(SAMPLES / "6.dat")
        self.assertEqual(len(records), 160)
        self.assertEqual(records, sorted(records, key=lambda record: record["ts"]))
        for kind in ("none", "zstd", "zlib"):
            self.assertEqual(self.dump(SAMPLES / f"{kind}.dat"), records)
        self.assertEqual(Counter(record["name"] for record in records),
                         dict(self.sql(SAMPLES / "6.dat", "select name, count from event_type")))
        marker = next(record for record in records if record["name"] == "print")
        self.assertEqual(marker["fields"]["ip"], "tracing_mark_write")

    def test_damage_and_a_cut_are_marked_on_their_cpu(self):
        whole = (SAMPLES / "6.dat").read_bytes()
        records = map(json.loads, self.tickline("dump", "--format", "json", SAMPLES / "6.dat").out.splitlines())
        last = max(records, key=lambda record: record["offset"])
        at = last["offset"]
        for name, count, data in [("truncated_bytes", 0, whole[:at]),
                                  ("tracedat_damaged", 1, whole[:at] + bytes(4) + b"\xff" * 4 + whole[at + 8:])]:
            (self.tmp / "t").write_bytes(data)
            ts = max(record["ts"] for record in self.dump("t") if record["cpu"] == last["cpu"])
            self.assertIn((name, ts, 0, count, None, last["cpu"]), self.gaps("t"))
        (self.tmp / "t").write_bytes(whole[:at + 4] + b"\xfe\xff" + whole[at + 6:])
        self.assertIn(("tracedat_unknown_events", last["ts"], 0, 1, None, last["cpu"]), self.gaps("t"))

    def test_a_compressed_pipe(self):
        trace = SAMPLES / "zstd.dat"
        self.assertEqual(self.dump("-", input=gzip.compress(trace.read_bytes())), self.dump(trace))

    def test_summary_shows_how_busy_each_ring_was(self):
        trace = SAMPLES / "6.dat"
        steps = {record["name"]: record["ts"] for record in reversed(self.dump(trace))}
        start, end = steps["amdgpu_sched_run_job"], steps["dma_fence_signaled"]
        self.assertEqual(self.json("summary", trace, "--to", end)["gpu_rings"],
                         [{"name": "gfx", "job_count": 1, "busy_ns": end - start}])
        part = self.json("summary", trace, "--from", start + 10, "--to", start + 30)
        self.assertEqual(part["gpu_rings"][0]["busy_ns"], 20)
        self.assertRegex(self.tickline("summary", trace).out, r"GPU rings\n.*\n.*% +\d+  gfx\n")


@needs_corpus
class Corpus(Case):
    def measured(self, trace):
        found = {"lost_events": sum(self.losses(trace).values())}
        for name, count in self.sql(trace, "select name, count from event_type"):
            found[f"events.{name}"] = count
            found["events"] = found.get("events", 0) + count
        [(found["first_ts_ns"], found["last_ts_ns"])] = self.sql(
            trace, "select start_ts, end_ts from trace_bounds")
        for name, total, longest in self.sql(trace, "select name, sum(dur), max(dur) from slice group by 1"):
            for kind in ("zone", "async"):
                found[f"{kind}.{name}.total_ns"], found[f"{kind}.{name}.max_ns"] = total, longest
        for tid, *values in self.sql(
                trace, "select tid, sum(dur >= 0), sum(end_state glob 'R*'), sum(max(dur, 0)), count(*) "
                       "from sched join thread using (utid) group by tid"):
            keys = ("switches_out", "switches_out_runnable", "on_cpu_ns", "switches_in")
            found.update({f"thread.{tid}.{key}": value for key, value in zip(keys, values)})
        for line in self.tickline("dump", trace, "--name", "sched_waking", "--format", "json").out.splitlines():
            key = f"thread.{json.loads(line)['fields']['pid']}.wakings"
            found[key] = found.get(key, 0) + 1
        return found

    def test_expected_values(self):
        for trace in (LINUX / f"{run}.v{version}.dat" for run in RUNS for version in (6, 7)):
            with self.subTest(trace.name):
                values, found = expected_values(trace), self.measured(trace)
                expected = {key[5:]: int(value) for key, value in values.items() if key.startswith("tool.")}
                self.assertEqual({key: found.get(key, 0) for key in expected}, expected)
                for tid, name, pid in self.sql(trace, "select tid, thread.name, pid from thread "
                                                      "left join process using (upid)"):
                    if f"truth.thread.{tid}.name" in values:
                        self.assertEqual(name, values[f"truth.thread.{tid}.name"])
                        self.assertEqual(pid, int(values[f"truth.thread.{tid}.pid"]))

    def test_both_versions_give_the_same_zones(self):
        for run in RUNS:
            zones = self.sql(LINUX / f"{run}.v6.dat", ZONES)
            self.assertGreater(len(zones), 700)
            self.assertEqual(self.sql(LINUX / f"{run}.v7.dat", ZONES), zones)

    def test_the_text_gives_the_same_zones_to_its_microsecond(self):
        for run, text in (("atrace-a", "ftrace"), ("atrace-a", "report"), ("gpuvis-a", "ftrace")):
            with self.subTest(f"{run}.{text}"):
                exact = self.sql(LINUX / f"{run}.v7.dat", ZONES)
                rounded = self.sql(LINUX / f"{run}.{text}.txt", ZONES)
                self.assertEqual([zone[:2] for zone in rounded], [zone[:2] for zone in exact])
                for (_, _, ts, dur), (_, _, near_ts, near_dur) in zip(exact, rounded):
                    self.assertAlmostEqual(ts, near_ts, delta=500)
                    self.assertAlmostEqual(dur, near_dur, delta=1000)

    def test_cut_files_keep_their_first_cpu(self):
        for name, size in (("atrace-a.v6.dat", 1000000), ("atrace-a.v7.dat", 90000)):
            cut = self.tmp / name
            cut.write_bytes((LINUX / name).read_bytes()[:size])
            query = "select count(*) from sched where cpu = 0"
            self.assertEqual(self.value(cut, query), self.value(LINUX / name, query))
            self.assertGreater(self.losses(cut)["truncated_bytes"], 0)

    def test_the_gpuvis_sample(self):
        expected = expected_values(GPUVIS)
        self.assertEqual(self.sql(GPUVIS, "select count(*), sum(max(dur, 0) * (utid > 0)) from sched"),
                         [(int(expected["sched"]), int(expected["sched.busy_ns"]))])
        self.assertEqual(self.value(GPUVIS, "select sum(count) from event_type"), 53507)
        self.assertEqual(self.value(GPUVIS, "select count(*) from slice where name = 'vblank'"), 247)
        self.assertEqual(self.sql(
            GPUVIS, "select process.name, count(*) from flow join slice on slice.id = slice_out "
                    "join thread_track on track_id = thread_track.id join thread using (utid) "
                    f"join process using (upid) where slice_in in (select slice.id {RUNNING}) group by 1"),
            [("Xorg", 213), ("vrcompositor", 426)])
        self.assertEqual(self.losses(GPUVIS), {})


if __name__ == "__main__":
    main()
