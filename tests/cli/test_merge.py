"""convert with several inputs."""

import json
import os
import shutil
import subprocess
import unittest

from kernel_scenes import bundle, mark, switch
from marks_expected import check_marks
from perfetto_scenes import snapshot
from support import BUILD, CORPUS, FIXTURES, TICKLINE, Case, linux_only, main, native_only, needs_corpus

MARKS = BUILD / "tests/programs/marks"
S = 10**9
DATE = 1_700_000_000 * S
TABLES = "slice counter sched thread_state perf_sample frame log event flow wait".split()
ZONES = "slice s join thread_track k on k.id = s.track_id join thread t using (utid)"


def clocks(boot, date=DATE):
    """`date` is when the boot clock read 0."""
    return snapshot((6, boot), (3, boot - 5), (1, date + boot))


def zone(start, end, name, tid=7):
    return mark(start, tid, f"B|{tid}|{name}"), mark(end, tid, f"E|{tid}")


def turns(times, tid=7):
    """The thread runs from each even time to the next."""
    return [switch(ts, tid, 1, 0) if i % 2 else switch(ts, 0, 0, tid) for i, ts in enumerate(times)]


class MergeCase(Case):
    def write(self, name, *parts):
        (self.tmp / name).write_bytes(b"".join(parts))
        return name

    def chrome(self, name, *zones, tid=7):
        """Takes (name, start, length) in microseconds. The trace names no clock."""
        return self.write(name, json.dumps([
            {"name": text, "ph": "X" if dur else "B", "ts": ts, "dur": dur, "pid": 7, "tid": tid}
            for text, ts, dur in zones]).encode())

    def merge(self, *args, **options):
        return self.tickline("convert", "--force", *args, "-o", "m.tkl", **options).err

    def rows(self, query):
        return self.sql("m.tkl", query)

    def starts(self):
        return dict(self.rows("select name, ts from slice"))

    def threads(self, tid=7):
        return self.value("m.tkl", f"select count(*) from thread where tid = {tid}")


class Clocks(MergeCase):
    def test_one_boot(self):
        self.write("a", clocks(1000), bundle(0, *zone(2000, 5000, "a")))
        self.write("b", clocks(1500, DATE + 300), bundle(0, *zone(3000, 4000, "b")))
        self.assertIn("b: moved by +0 ns, by the boot clock that it shares with a; threads joined",
                      self.merge("a", "b"))
        self.assertEqual((self.starts(), self.threads()), ({"a": 2000, "b": 3000}, 1))

    def test_two_machines_go_by_the_date_and_stay_apart(self):
        self.write("a", clocks(9 * S), bundle(0, *zone(9 * S, 10 * S, "a")), bundle(1, *turns([9 * S, 10 * S])))
        self.write("b", clocks(S, DATE + 8 * S + 3), bundle(0, *zone(S, 2 * S, "b")), bundle(1, *turns([S, 2 * S])))
        self.assertRegex(self.merge("a", "b"), "b: .* by the wall clock.*kept apart")
        self.assertEqual(self.starts(), {"a": 9 * S, "b": 9 * S + 3})
        query = "select machine, cpu, ts, dur from sched join thread using (utid) where tid = 7 order by 1"
        expected = [("a", 1, 9 * S, S), ("b", 1001, 9 * S + 3, S)]
        self.assertEqual(self.rows(query), expected)
        self.tickline("convert", "m.tkl", "-o", "two.tkl")
        self.write("c", clocks(S, DATE + 8 * S + 9), bundle(1, *turns([S, 2 * S])))
        self.merge("two.tkl", "c", "a")
        self.assertEqual(self.rows(query), expected + [("c", 2001, 9 * S + 9, S)])

    def test_monotonic_clocks_are_not_taken_for_one(self):
        for name in "ab":
            self.write(name, snapshot((6, 1000), (3, 900)), bundle(0, *zone(2000, 5000, name)))
        self.assertRegex(self.merge("a", "b", status=2), "b: cannot be aligned.*--same-machine.*--offset 2=")
        self.merge("a", "b", "--machine", "a=x", "--machine", "b=y", status=2)
        self.assertEqual(self.files(), ["a", "b"])
        self.merge("a", "b", "--same-machine")
        self.assertEqual(self.threads(), 1)

    def test_a_date_that_jumps_is_refused(self):
        self.write("a", clocks(S), bundle(0, *zone(S, 4 * S, "a")))
        self.write("b", clocks(S, DATE + 60 * S), clocks(2 * S, DATE + 90 * S), bundle(0, *zone(S, 4 * S, "b")))
        self.assertIn("jumped", self.merge("a", "b", status=2))

    def test_offsets(self):
        for name in "a", "b=1", "c":
            self.chrome(name, (name, 1000, 500))
        self.assertIn("does not say which clock", self.merge("a", "b=1", status=2))
        self.assertIn("the offset given", self.merge("a", "b=1", "c", "--offset", "b=1=-0.25ms", "--offset=3=7"))
        self.assertEqual(self.starts(), {"a": 1000000, "b=1": 750000, "c": 1000007})
        self.assertEqual(self.threads(), 3)
        facts = dict(self.rows("select name, value from metadata"))
        self.assertEqual([facts[key] for key in ("format", "input.2.name", "input.2.offset_ns")],
                         ["merged", "b=1", "-250000"])
        for bad in "c", "d=1s", "2=soon", "2=", "3=1s", "2=9000000000000000000":
            self.merge("a", "c", "--offset", bad, status=2)

    def test_a_file_of_the_first_release(self):
        old = FIXTURES / "tkl/version-1.tkl"
        self.merge(old, old, status=2)
        self.merge(old, old, "--offset", "2=1")
        query = "select count(*), sum(dur), sum(self_dur) from slice"
        self.assertEqual(self.rows(query), [tuple(2 * n for n in self.sql(old, query)[0])])


class Contents(MergeCase):
    def test_a_reused_id_is_another_thread(self):
        self.chrome("a", ("a", 0, 10))
        self.chrome("b", ("b", 0, 10))
        for offset, threads in ("5us", 1), ("11us", 2):
            self.merge("a", "b", "--same-machine", "--offset", f"b={offset}")
            self.assertEqual(self.threads(), threads)

    def test_scheduling_is_not_counted_twice(self):
        times = range(1000, 2000, 100)
        self.write("whole", clocks(0), bundle(0, *turns(times[2:8])), bundle(1, *turns([1200, 1750], 8)))
        self.write("own", clocks(0), bundle(0, *turns([ts + 1 for ts in times])))
        for inputs in ("own", "whole"), ("whole", "own"):
            self.merge(*inputs)
            for table, where in ("sched", ""), ("thread_state", "and state = 'Running'"):
                self.assertEqual(
                    self.rows(f"select ts, dur from {table} join thread using (utid) where tid = 7 {where} order by ts"),
                    [(1001, 100), (1200, 100), (1400, 100), (1600, 100), (1801, 100)])
            states = self.rows("select ts, dur from thread_state join thread using (utid) where tid = 7 order by ts")
            self.assertEqual([ts + dur for ts, dur in states[:-1]], [ts for ts, _ in states[1:]])

    def test_filters_apply_to_the_result(self):
        self.chrome("a", ("long", 100, 1000), ("early", 110, 10), ("inside", 500, 10))
        self.chrome("b", ("other", 0, 10), ("late", 300, 10), tid=8)
        piece = "a", "b", "--offset", "b=550us", "--from", "400us", "--to", "600us"
        self.merge(*piece)
        self.assertEqual(self.starts(), {"long": 100000, "inside": 500000, "other": 550000})
        self.assertEqual({row["name"]: row["total_ns"] for row in self.json("top", "m.tkl")},
                         {"long": 200000, "inside": 10000, "other": 10000})
        self.merge(*piece, "--thread", "8")
        self.assertEqual(self.starts(), {"other": 550000})
        self.assertIn("other", self.tickline("convert", *piece, "--format", "folded", "-o", "-").out)

    def test_a_zone_has_time_only_within_each_piece_that_holds_it(self):
        self.chrome("whole", ("main", 0, 1000), *(("work", ts, 80) for ts in range(0, 1000, 100)))
        for name, start, end in ("a.tkl", 150, 350), ("b.tkl", 350, 450), ("c.tkl", 850, 950):
            self.tickline("convert", "whole", "--from", f"{start}us", "--to", f"{end}us", "-o", name)

        def check(main_us, work_us, *args):
            self.assertEqual({row["name"]: (row["total_ns"], row["self_ns"]) for row in self.json("top", "m.tkl", *args)},
                             {"main": (1000 * main_us, 1000 * (main_us - work_us)), "work": (1000 * work_us,) * 2})
            self.assertEqual(self.tickline("convert", "m.tkl", *args, "--format", "folded", "-o", "-").out,
                             f"main {1000 * (main_us - work_us)}\nmain;work {1000 * work_us}\n")
            self.tickline("check", "m.tkl", *args, f"zone:main.total == {main_us}us")

        self.merge("a.tkl", "b.tkl", "c.tkl", "--same-machine", "--offset", "2=0", "--offset", "3=1ms")
        check(400, 320)
        check(50, 30, "--from", "250000", "--to", "300000")
        self.assertEqual(self.rows("select dur from slice where name = 'main'"), [(1_000_000,)] * 3)
        (self.tmp / "m.tkl").rename(self.tmp / "three.tkl")
        self.merge("three.tkl", "whole", "--offset", "1=-5ms", "--offset", "2=0")
        check(1400, 1120)

    def pieces_of_frames(self):
        """Frames of 1 ms inside one long job; the one at 70 ms has 5 ms. The pieces share their thread."""
        frames = [(ts, 5000 if ts == 70000 else 1000) for ts in range(0, 100000, 1000) if not 70000 < ts < 75000]
        self.chrome("whole", ("job", 0, 100000), *(("Frame", *frame) for frame in frames),
                    *(("Slow" if dur > 1000 else "work", ts, dur - 10) for ts, dur in frames))
        for name, *cut in ("a.tkl", "--to", "50ms"), ("b.tkl", "--from", "49ms", "--to", "90ms"):
            self.tickline("convert", "whole", *cut, "-o", name)
        self.merge("a.tkl", "b.tkl", "--same-machine", "--offset", "2=0")

    def test_an_open_edge_of_a_piece_is_null(self):
        self.pieces_of_frames()
        self.assertEqual(self.rows("select from_ts, to_ts from track order by id"),
                         [(None, 50_000_000), (49_000_000, 90_000_000)])

    def test_diff_passes_over_a_zone_that_lost_children_to_the_cut(self):
        self.pieces_of_frames()
        for cut in "a.tkl", "m.tkl":
            self.assertNotIn("job", self.tickline("diff", *["whole"] * 3, "vs", *[cut] * 3, "--frame-zone", "Frame").out)

    def test_why_reads_the_piece_that_has_the_frame_and_says_if_it_is_cut(self):
        self.pieces_of_frames()
        self.assertEqual(self.rows("select count(distinct utid) from track"), [(1,)])
        verdict = self.tickline("why", "m.tkl", "--frame-zone", "Frame").out
        self.assertIn("Slow", verdict)
        self.assertNotIn("piece", verdict)
        self.tickline("convert", "whole", "--to", "72ms", "-o", "cut.tkl")
        self.assertIn("holds only part", self.tickline("why", "cut.tkl", "--frame-zone", "Frame").out)

    def test_losses_add_up(self):
        self.write("a", (FIXTURES / "json/damaged.json").read_bytes())
        lost = self.losses("a")
        self.assertTrue(lost)
        self.assertIn("first in a", self.merge("a", "a", "--offset", "2=1s"))
        self.assertEqual(self.losses("m.tkl"), {name: 2 * count for name, count in lost.items()})

    def test_no_input_is_replaced(self):
        self.merge(self.chrome("a", ("a", 0, 1)))
        self.assertIn("never replaced", self.merge("a", "m.tkl", "--offset", "2=0", status=1))


class Recordings(MergeCase):
    def record(self, *wrapper, program=MARKS, orders=None):
        subprocess.run([*wrapper, TICKLINE, "record", "--no-system", "-o", "t.tkl", "--", program],
                       cwd=self.tmp, check=True, capture_output=True, input=orders)

    def test_a_recording_and_a_ring_file(self):
        self.record()
        subprocess.run([MARKS], cwd=self.tmp, env={**os.environ, "TICKLINE_RING": "ring"}, check=True)
        self.assertRegex(self.merge("t.tkl", "ring"), r"ring: moved by \+0 ns, by the (monotonic|qpc) clock.*joined")

    def test_every_mark_survives_a_move(self):
        self.record()
        self.merge("t.tkl", "--offset", "1=1")
        query = "select ts + {0}, dur, signal_ts + {0} from wait order by 1"
        self.assertEqual(self.rows(query.format(0)), self.sql("t.tkl", query.format(1)))
        check_marks(self, "m.tkl")

    @linux_only("perf")
    @native_only("perf events")
    @unittest.skipUnless(shutil.which("perf"), "perf is not installed")
    def test_zones_beside_perf(self):
        for clock, name in ("CLOCK_MONOTONIC", "monotonic"), ("CLOCK_MONOTONIC_RAW", "monotonic_raw"):
            perf = "perf", "record", "-N", "-k", clock, "-e", "cpu-clock:u", "--switch-events", "-o", "perf.data"
            if subprocess.run([*perf, "true"], cwd=self.tmp, capture_output=True).returncode:
                self.skipTest("perf may not record here")
            (self.tmp / "t.tkl").unlink(missing_ok=True)
            self.record(*perf, program=MARKS.with_name("hitches"), orders=b"f2\nz5000\n" * 4 + b"f2\n")
            self.assertRegex(self.merge("t.tkl", "perf.data"), f"by the {name} clock.*joined")
            # A thread was running whenever it began a zone.
            [(running, asleep)] = self.rows(
                f"select sum(state = 'Running'), sum(state != 'Running') from {ZONES} join thread_state r "
                "on r.utid = t.utid and r.ts + 20000 <= s.ts and s.ts < r.ts + r.dur - 20000")
            self.assertGreater(running, 5 * asleep)


@needs_corpus
class Corpus(MergeCase):
    def sums(self, trace, shift=0):
        return self.sql(trace, " union all ".join(
            f"select count(*), coalesce(sum(({'0' if table == 'flow' else f'ts + {shift}'}) % 1000003), 0) from {table}"
            for table in TABLES) + " union all select sum(dur), sum(self_dur) from slice")

    def test_every_row_is_kept_and_moved(self):
        traces = [CORPUS / name for name in (
            "utrace/ue56-platform.utrace", "linux/perf-a.perf.data", "linux/atrace-a.v7.dat",
            "linux/lttng-a.ctf", "etl/perfview-small-32bit.etl", "json/chrome-flows.json",
            "perfetto/android13-atrace-frames.pftrace", "systrace/atrace-sched.txt")]
        self.merge(*traces, "--memory", "4M", *(f"--{option}={i + 1}={i * 1001}" for i in range(len(traces))
                                                 for option in ("offset", "machine")))
        each = [self.sums(trace, i * 1001) for i, trace in enumerate(traces)]
        self.assertEqual(self.sums("m.tkl"), [tuple(sum(n or 0 for n in column) for column in zip(*rows))
                                              for rows in zip(*each)])

    def test_one_kernel_trace_in_two_formats(self):
        dat, older = CORPUS / "linux/atrace-a.v7.dat", CORPUS / "linux/atrace-a.v6.dat"
        self.merge(dat, older, status=2)
        self.merge(dat, older, "--same-machine")
        query = ("select count(*), sum(dur) from sched union all select count(*), sum(dur) from thread_state "
                 "union all select count(*), sum(tid) from thread")
        self.assertEqual(self.rows(query), self.sql(dat, query))

    def test_what_each_format_says(self):
        for name, clock, dated in (
                ("linux/perf-a.perf.data", "monotonic", 1), ("linux/lttng-a.ctf", "monotonic", 1),
                ("linux/atrace-a.v7.dat", "monotonic", 0), ("etl/perfview-gcevents.etl", "qpc", 1),
                ("perfetto/android11-sched.pftrace", "boot", 1), ("utrace/real-ue58-editor-game.utrace", None, 1)):
            facts = dict(self.sql(CORPUS / name, "select name, value from metadata"))
            self.assertEqual((facts.get("trace_clock"), "clock_snapshots.realtime" in facts), (clock, dated), name)


if __name__ == "__main__":
    main()
