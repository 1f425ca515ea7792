"""`convert` to Perfetto's protobuf, read back by tickline, protoc and trace_processor."""

import os
import re
import shutil
import subprocess
import unittest

from support import CORPUS, FIXTURES, main, needs_corpus
from test_convert import NAMES, ConvertCase, zone

OUT = "out.pftrace"
HEAVY = bool(os.environ.get("TICKLINE_HEAVY"))
PEER = os.environ.get("TRACE_PROCESSOR")

ZONES = ("select name, category, count(*) as n, sum(ts % 1000003) as starts, sum(dur) as durs "
         "from slice group by 1, 2")
TREE = "select name, ts, dur, depth from slice order by ts, depth, name, dur"
FLOWS = ("select o.name as tail, o.ts as since, i.name as head, i.ts as until from flow "
         "join slice o on o.id = slice_out join slice i on i.id = slice_in")
TABLES = {
    "slice": TREE,
    "zones": ZONES,
    "owners": "select s.name, s.ts, t.tid, t.name as thread, nullif(k.name, s.name) as track "
              "from slice s join thread_track k on k.id = s.track_id join thread t using (utid)",
    "args": "select s.name, s.ts, replace(replace(key, 'debug.', ''), 'args.', '') as k, int_value, "
            "real_value, string_value from slice s join args using (arg_set_id) "
            "where key not like 'source_location.%'",
    "counter": "select name, unit, ts, value from counter c join counter_track t on t.id = track_id",
    "flow": FLOWS,
    "frame": "select series, number, ts, dur, jank_type, tid, pid from frame f left join thread t "
             "using (utid) left join process p on p.upid = f.upid",
    "log": "select ts, level, category, message, tid from log left join thread using (utid)",
    "sched": "select ts, dur, cpu, tid, end_state, priority from sched join thread using (utid) "
             "where utid != 0 and dur >= 0",
    "wakers": "select ts, t.tid, w.tid as waker, irq_context from thread_state s join thread t "
              "using (utid) join thread w on w.utid = waker_utid where waker_utid != 0",
    "reasons": "select ts, state, io_wait, blocked_function from thread_state where io_wait not null",
    "samples": "with recursive walk(ts, utid, cpu, cpu_mode, site) as (select ts, utid, cpu, cpu_mode, "
               "callsite_id from perf_sample union all select ts, utid, cpu, cpu_mode, parent_id from "
               "walk join stack_profile_callsite c on c.id = site) select ts, tid, cpu, cpu_mode, "
               "depth, f.name, rel_pc, ltrim(m.name, '/') as module, build_id from walk join thread "
               "using (utid) join stack_profile_callsite c on c.id = site join stack_profile_frame f "
               "on f.id = frame_id left join stack_profile_mapping m on m.id = f.mapping",
}


def corpus():
    others = (".tsv", ".md", ".textproto", ".rows.txt", ".xz")
    return [path for path in sorted(CORPUS.glob("*/*"))
            if not path.name.endswith(others) and "perf-script" not in path.name]


class PerfettoCase(ConvertCase):
    def keeps(self, trace, *tables):
        self.convert(trace, OUT)
        for table in tables:
            with self.subTest(trace=trace, table=table):
                before = sorted(self.sql(trace, TABLES[table]), key=repr)
                self.assertTrue(before)
                self.assertEqual(sorted(self.sql(OUT, TABLES[table]), key=repr), before)
        self.assertEqual(self.losses(OUT), {})


class Tables(PerfettoCase):
    def test_a_recording(self):
        self.keeps(self.marks(), "slice", "zones", "owners", "args", "flow", "log")
        self.assertIn("rows of wait", self.said)
        files = self.sql(OUT, "select distinct string_value from args "
                              "where key = 'source_location.file_name'")
        self.assertTrue(any(name.endswith("marks.c") for name, in files), files)

    def test_fixtures(self):
        self.keeps(FIXTURES / "tkl/version-1.tkl", "slice", "owners", "counter", "frame")
        self.keeps(FIXTURES / "perfetto/frames.pftrace", "slice", "frame", "flow", "args")
        self.keeps(FIXTURES / "perfetto/kernel-scheduling.pftrace", "sched", "wakers", "reasons")
        self.keeps(FIXTURES / "perfetto/samples.pftrace", "samples")
        self.keeps(FIXTURES / "utrace/loggers.utrace", "log")

    def test_windows_states_become_linux_ones(self):
        trace = FIXTURES / "etl/scheduling.etl"
        self.convert(trace, OUT)
        stays = "select ts, dur, cpu from sched where utid != 0 and dur > 0 and end_state = '%s'"
        self.assertTrue(self.sql(trace, stays % "Waiting"))
        self.assertEqual(self.sql(OUT, stays % "S"), self.sql(trace, stays % "Waiting"))

    @needs_corpus
    def test_the_corpus_keeps_its_zones(self):
        for trace in corpus():
            if HEAVY or trace.parent.name == "cases":
                with self.subTest(trace.name):
                    self.convert(trace, OUT)
                    shift = re.search(r"([\d,]+) ns before time 0", self.said)
                    moved = ZONES.replace("(ts ", f"((ts + {shift[1].replace(',', '') if shift else 0}) ")
                    self.assertEqual(self.sql(OUT, ZONES), self.sql(trace, moved))


class Edges(PerfettoCase):
    def test_equal_times_across_many_blocks(self):
        events = [{"ph": "B", "name": "open", "pid": 1, "tid": 1, "ts": 0}]
        for i in range(12000):
            events += [{"ph": ph, "name": name, "pid": 1, "tid": 1, "ts": i + late}
                       for ph, name, late in [("B", "a", 0), ("B", "b", 0), ("E", "b", 0),
                                              ("B", "c", 1), ("E", "c", 1), ("E", "a", 1)]]
        trace = self.write(*events)
        first = self.convert(trace, OUT).read_bytes()
        query = "select name, depth, dur, count(*) as n, sum(ts) as starts from slice group by 1, 2, 3"
        self.assertEqual(self.sql(OUT, query), self.sql(trace, query))
        self.assertEqual(self.convert(trace, "again.perfetto-trace").read_bytes(), first)

    def test_a_damaged_block_costs_its_own_zones_alone(self):
        events = [zone("inner", 1 + 2 * i, 1) for i in range(40000)]
        events += [zone("outer", 10000 * i + 0.5, 10000) for i in range(8)]
        data = bytearray(self.convert(self.write(*events), "hit.tkl").read_bytes())
        blocks = [m.start() for m in re.finditer(b"tklB", data) if data[m.start() + 16] == 1]
        data[blocks[1] + 50] ^= 1
        (self.tmp / "hit.tkl").write_bytes(data)
        self.convert("hit.tkl", OUT)
        self.assertEqual(self.losses(OUT), {})
        before, after = set(self.sql("hit.tkl", TREE)), set(self.sql(OUT, TREE))
        self.assertLess(len(before), 40000)
        self.assertTrue(before <= after <= set(self.sql("in.json", TREE)))

    def test_names_stay_text(self):
        self.keeps(self.write(*(zone(name * 40, i, 1, cat=name, args={"k": name})
                                for i, name in enumerate(NAMES))), "zones", "args")
        (self.tmp / "in.json").write_bytes(b'[{"ph":"X","name":"a\xffb","pid":1,"tid":1,"ts":1,"dur":1}]')
        self.assertIn("a\ufffdb".encode(), self.convert("in.json", OUT).read_bytes())
        self.assertIn("1 bytes of text that are not UTF-8", self.said)

    def test_negative_times_move_everything(self):
        self.convert(self.write(zone("early", -5, 1), zone("late", 2, 1)), OUT)
        self.assertEqual(self.sql(OUT, TREE), [("early", 0, 1000, 0), ("late", 7000, 1000, 0)])
        self.assertRegex(self.said, "5,?000 ns before time 0")

    def test_threads_with_one_tid_stay_apart(self):
        self.convert(self.write(zone("a", 0, 5, tid=7), zone("b", 1, 9, tid=7, pid=2)), OUT)
        self.assertEqual(self.sql(OUT, "select s.name, pid, tid from slice s join thread_track k on k.id = "
                                       "track_id join thread using (utid) join process using (upid) order by 1"),
                         [("a", 1, 7), ("b", 2, 1000000000)])
        self.assertIn("1 pids and tids", self.said)

    def test_deep_zones(self):
        self.keeps(self.write(*(zone("deep", i, 1200 - 2 * i) for i in range(600))), "zones")
        self.assertEqual(self.value(OUT, "select max(depth) from slice"), 511)
        self.assertIn("88 places of zones over 512 deep", self.said)

    def test_a_zone_whose_end_was_lost_swallows_nothing(self):
        self.keeps(self.write(zone("outer", 0, 5), {"ph": "B", "name": "lost", "pid": 1, "tid": 1, "ts": 1},
                              zone("after", 6, 1)), "zones")
        self.assertEqual(self.sql(OUT, "select dur, depth from slice where name != 'outer' order by ts"),
                         [(-1, 0), (1000, 0)])
        self.assertIn("1 places of zones whose ends were lost", self.said)

    def test_a_flow_into_a_zone_that_began_first(self):
        flow = {"name": "f", "cat": "c", "id": 1, "pid": 1}
        self.keeps(self.write(zone("waits", 0, 10), zone("sends", 2, 2, tid=2),
                              {**flow, "ph": "s", "tid": 2, "ts": 3},
                              {**flow, "ph": "f", "bp": "e", "tid": 1, "ts": 5}), "flow")


class Others(PerfettoCase):
    def traces(self):
        return [self.marks(), FIXTURES / "tkl/version-1.tkl", FIXTURES / "etl/scheduling.etl",
                FIXTURES / "perfetto/samples.pftrace", FIXTURES / "perfetto/frames.pftrace"]

    @unittest.skipUnless(shutil.which("protoc"), "needs protoc: `make test-all`")
    def test_protoc_decodes_every_packet(self):
        for trace in self.traces():
            text = subprocess.run(["protoc", "--decode_raw"], check=True, capture_output=True, text=True,
                                  stdin=self.enterContext(self.convert(trace, OUT).open("rb"))).stdout
            # What it cannot take for a message it prints as a string.
            self.assertEqual(set(re.findall(r"^\S.*", text, re.M)), {"1 {", "}"})
            self.assertNotRegex(text, r'(?m)^  \d+: "')
            begins = len(re.findall(r"^    9: 1$", text, re.M))
            self.assertEqual(begins, self.value(trace, "select count(*) + (select count(*) from frame) "
                                                       "from slice"))

    @unittest.skipUnless(PEER, "TRACE_PROCESSOR is not set")
    def test_trace_processor_finds_no_errors_and_the_same_totals(self):
        totals = ("select count(*) || ' ' || coalesce(sum(dur), 0) || ' ' || (select count(*) from counter) "
                  "|| ' ' || (select count(*) from flow) || ' ' || (select count(*) from perf_sample) || ' ' "
                  "|| (select coalesce(sum(dur), 0) from sched where utid != 0 and dur > 0) || ' ' || (%s) "
                  "from slice where %s")
        errors = "select count(*) from stats where severity != 'info' and value > 0"
        zones = ("track_id not in (select id from track where "
                 "extract_arg(source_arg_set_id, 'description') like 'tickline %')")
        for trace in self.traces() + corpus():
            with self.subTest(trace):
                done = subprocess.run([PEER, "-Q", totals % (errors, zones), self.convert(trace, OUT)],
                                      check=True, capture_output=True, text=True)
                self.assertEqual(done.stdout.strip().split("\n")[-1].strip('"'),
                                 self.value(trace, totals % ("0", "true")))


if __name__ == "__main__":
    main()
