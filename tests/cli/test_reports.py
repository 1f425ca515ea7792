"""summary, top and frames on the trace that programs/known_trace.c describes."""

import csv
import io
import json
import os
import pty
import subprocess

from support import BUILD, CORPUS, FIXTURES, TICKLINE, Case, expected_values, main, needs_corpus

MS = 1_000_000
KNOWN = FIXTURES / "tkl/version-1.tkl"
HOSTILE = '=1+1\t"\\\n\x1b[2J\ufffd日'


class Top(Case):
    def top(self, *args):
        return {row["name"]: row for row in self.json("top", KNOWN, *args)}

    def times(self, *args):
        return {name: (row["count"], row["self_ns"] / MS, row["total_ns"] / MS)
                for name, row in self.top(*args).items()}

    def test_self_and_total_with_recursion_counted_once(self):
        self.assertEqual(list(self.times().items()), [
            ("Draw", (10, 70, 70)), ("Frame", (10, 30, 130)), ("Update", (20, 30, 30)),
            (HOSTILE, (1, 5, 5)), ("Hang", (0, 0, 0))])

    def test_an_unfinished_zone_is_counted_but_not_measured(self):
        hang = self.top()["Hang"]
        self.assertEqual((hang["unfinished"], hang["max_ns"]), (1, None))

    def test_percentiles(self):
        draw = self.top()["Draw"]
        self.assertEqual((draw["min_ns"], draw["mean_ns"], draw["p99_ns"]), (4 * MS, 7 * MS, 34 * MS))
        self.assertAlmostEqual(draw["p50_ns"] / MS, 4, delta=0.04)

    def test_times_stop_at_the_window_in_either_spelling(self):
        expected = {"Draw": (1, 20, 20), "Frame": (1, 0, 20)}
        self.assertEqual(self.times("--from", "70ms", "--to", "0.09s"), expected)
        self.assertEqual(self.times("--from", 1070 * MS, "--to", 1090 * MS), expected)

    def test_threads_by_name_id_and_pattern(self):
        for thread in ("worker", "101", "w*r"):
            self.assertEqual(set(self.top("--thread", thread, "--process", "game")), {HOSTILE, "Hang"})
        self.assertIn('no thread matches "nobody"',
                      self.tickline("top", KNOWN, "--thread", "nobody", status=1).err)

    def test_sort_and_limit(self):
        self.assertEqual(list(self.top("--sort", "count", "-n", 2)), ["Update", "Draw"])
        self.assertEqual(list(self.top("--sort", "total", "--limit", 1)), ["Frame"])

    def test_tree(self):
        rows = self.json("top", KNOWN, "--tree", "--thread", "main")
        self.assertEqual([(r["name"], r["parent_id"], r["total_ns"] / MS, r["self_ns"] / MS) for r in rows],
                         [("Frame", None, 130, 30), ("Draw", 0, 70, 70), ("Update", 0, 30, 10),
                          ("Update", 2, 20, 20)])
        self.assertIn("    Update", self.tickline("top", KNOWN, "--tree").out)


class Places(Case):
    def test_a_zone_elsewhere_is_not_added_to_a_threads_zone_of_its_name(self):
        (self.tmp / "t.json").write_text("""[
            {"ph": "X", "name": "Load", "ts": 0, "dur": 2, "pid": 1, "tid": 1, "args": {"file": "a.pak"}},
            {"ph": "b", "name": "Load", "ts": 0, "cat": "io", "id": 1, "pid": 1, "tid": 1},
            {"ph": "e", "name": "Load", "ts": 9, "cat": "io", "id": 1, "pid": 1, "tid": 1}]""")
        self.assertEqual([(row["track_type"], row["total_ns"]) for row in self.json("top", "t.json")],
                         [("async", 9000), (None, 2000)])
        self.assertEqual([(row["name"], row["depth"]) for row in self.json("top", "t.json", "--tree")],
                         [("async", 0), ("Load", 1), ("Load", 0)])
        self.assertEqual([zone["total_ns"] for zone in self.json("summary", "t.json")["zones"]], [2000])
        self.assertRegex(self.tickline("summary", "t.json").out, r"Longest single zones\n.*\n.*2.00 µs.*Load +a.pak")

    def test_a_compilers_totals_are_not_taken_for_work(self):
        (self.tmp / "t.json").write_text("""[
            {"ph": "X", "name": "Parse", "ts": 0, "dur": 2, "pid": 1, "tid": 1},
            {"ph": "X", "name": "Total Parse", "ts": 0, "dur": 2, "pid": 1, "tid": 2,
             "args": {"count": 1, "avg ms": 0}}]""")
        self.assertEqual([zone["name"] for zone in self.json("summary", "t.json")["zones"]], ["Parse"])
        self.assertEqual(self.value("t.json", "select count(*) from slice"), 2)


class Frames(Case):
    def test_the_default_series_is_game_and_a_hitch_is_over_twice_the_median(self):
        frames = self.json("frames", KNOWN)
        self.assertEqual((frames["series"], frames["count"], frames["p90_ns"], frames["p95_ns"]),
                         ("game", 10, 10 * MS, 40 * MS))
        self.assertEqual(frames["hitches"], [{"number": 6, "ts": 1060 * MS, "dur_ns": 40 * MS, "running_ns": None,
                                              "runnable_ns": None, "blocked_ns": None}])
        self.assertEqual(sum(bin["count"] for bin in frames["histogram"]), 10)
        self.assertRegex(self.tickline("frames", KNOWN).out, r"6 +0\.060 s +40\.0 ms +34\.0 ms +Draw")

    def test_the_rate_of_two_processes_is_not_their_sum(self):
        events = [{"ph": "X", "name": "Tick", "pid": pid, "tid": pid, "ts": 10_000 * i, "dur": 10_000}
                  for pid in (1, 2) for i in range(5)]
        (self.tmp / "two.json").write_text(json.dumps(events))
        self.assertIn("100.0 a second over 2 processes",
                      self.tickline("frames", "two.json", "--frame-zone", "Tick").out)

    def test_a_frame_of_a_century_has_the_highest_bar(self):
        (self.tmp / "long.json").write_text('[{"ph":"X","name":"Tick","ts":0,"dur":4000000000000000}]')
        self.assertIn("█", self.tickline("frames", "long.json", "--frame-zone", "Tick", "--budget", "1ns").out)

    def test_a_list_has_a_limit_only_if_it_is_given_one(self):
        frames = self.json("frames", KNOWN, "--list")
        self.assertEqual(len(frames), 10)
        self.assertEqual(self.json("frames", KNOWN, "--list", "--limit", 2), frames[:2])

    def test_series_and_budget(self):
        frames = self.json("frames", KNOWN, "--series", "audio", "--budget", "5ms")
        self.assertEqual((frames["count"], frames["hitch_count"]), (20, 2))
        self.assertIn("it has game, audio", self.tickline("frames", KNOWN, "--series", "x", status=1).err)

    def test_a_zone_as_the_frame_is_numbered_from_the_start(self):
        rows = self.json("frames", KNOWN, "--frame-zone", "Update", "--list", "--from", "60ms")
        self.assertEqual([(row["number"], row["dur_ns"]) for row in rows], [(n, 3 * MS) for n in range(6, 10)])
        self.assertEqual(self.value(KNOWN, "select max(dur) from frame", "--frame-zone", "Draw"), 34 * MS)
        self.tickline("frames", KNOWN, "--frame-zone", "Nothing", status=1)


class Summary(Case):
    def test_the_screen(self):
        out = self.tickline("summary", KNOWN).out
        for part in ("130 ms of game, 2 threads, 42 zones (1 unfinished)", "10 in series game",
                     "1 hitch over 20.0 ms", "Nothing was lost."):
            self.assertIn(part, out)

    def test_a_trace_of_bare_events_shows_what_they_are(self):
        (self.tmp / "t.json").write_text('[{"ph": "O", "name": "a", "ts": 1}, {"ph": "O", "name": "b", "ts": 2}]')
        self.assertRegex(self.tickline("summary", "t.json").out, r"Most frequent records\n.*\n +2 +O\n")

    def test_tsv_is_the_json_flattened(self):
        rows = dict(line.split("\t") for line in
                    self.tickline("summary", KNOWN, "--format", "tsv").out.split("\n")[:-1])
        summary = self.json("summary", KNOWN)
        self.assertEqual(rows["key"], "value")
        self.assertEqual((rows["frames.worst.0.number"], summary["frames"]["worst"][0]["number"]), ("6", 6))
        self.assertEqual((rows["threads.1.in_zones_ns"], summary["threads"][1]["name"]), (str(130 * MS), "main"))

    @needs_corpus
    def test_a_real_capture(self):
        trace = CORPUS / "utrace/real-ue58-editor-game.utrace"
        expected = expected_values(trace)
        scoped = sum(int(v) for k, v in expected.items() if k.startswith("scoped.") and k.endswith(".count"))
        self.assertEqual(self.json("summary", trace)["zone_count"],
                         int(expected["cpu.scopes.closed"]) + scoped + int(expected["bookmark.count"]))
        frames = self.json("frames", trace)
        self.assertEqual([frames["count"], frames["max_ns"] // 100, frames["total_ns"] // 100],
                         [int(expected[f"frames.game.{key}"]) for key in ("count", "max_cycles", "total_cycles")])
        top = {row["name"]: row for row in self.json("top", trace)}
        for rank in range(1, 6):
            row = top[expected[f"cpu.top{rank}.name"]]
            self.assertEqual([row["count"], row["mean_ns"]],
                             [count := int(expected[f"cpu.top{rank}.count"]),
                              100 * int(expected[f"cpu.top{rank}.total_cycles"]) // count])
        lines = self.tickline("summary", trace).out.splitlines()
        self.assertLessEqual(len(lines), 36)
        self.assertLessEqual(max(map(len, lines[1:])), 100)


class Scheduling(Case):
    @needs_corpus
    def test_threads_cpus_and_frames_agree_with_sql(self):
        trace = CORPUS / "perfetto/android13-app-startup.pftrace"
        start = self.value(trace, "select start_ts from trace_bounds")

        def clipped(table, first, last, where):
            return self.value(trace, f"""select total(min(ts + dur, {last}) - max(ts, {first})) from {table}
                                         where dur > 0 and ts < {last} and ts + dur > {first} and {where}""")

        for first, last, options in [(0, 2**62, []), (start + 520 * MS, start + 900 * MS, ["--from", "520ms", "--to", "900ms"])]:
            summary = self.json("summary", trace, *options)
            thread, cpu, frame = summary["threads"][0], summary["cpus"][3], summary["frames"]["worst"][0]
            for key, states in [("running_ns", "in ('Running')"), ("runnable_ns", "in ('R', 'R+')"),
                                ("blocked_ns", "not in ('Running', 'R', 'R+', 'X', 'Z', 'x')")]:
                self.assertEqual(thread[key], clipped("thread_state", first, last, f"utid = {thread['utid']} and state {states}"))
            self.assertEqual(cpu["busy_ns"], clipped("sched", first, last, f"cpu = {cpu['cpu']} and utid != 0"))
            self.assertEqual(frame["running_ns"] + frame["runnable_ns"] + frame["blocked_ns"], frame["dur_ns"])

    def test_time_on_cpu_stops_at_the_window(self):
        summary = self.json("summary", KNOWN, "--from", "4ms")
        self.assertEqual((summary["threads"][0]["running_ns"], summary["cpus"]), (3 * MS, [{"cpu": 0, "busy_ns": 3 * MS}]))

    def test_the_cpus_in_a_trace_are_not_called_the_machines(self):
        self.assertRegex(self.tickline("summary", KNOWN).out, r"CPUs  0\.\d busy on average, across the 1 in the trace")


class TextStaysText(Case):
    def worker(self, format):
        return self.tickline("top", KNOWN, "--thread", "worker", "--format", format)

    def test_in_each_format(self):
        self.assertIn('=1+1\\t"\\\\n\\x1b[2J\\xff日', self.worker("table").out)
        self.assertIn('\n=1+1\\t"\\\\\\n\x1b[2J\ufffd日\t1\t', self.worker("tsv").out)
        self.assertEqual(list(csv.reader(io.StringIO(self.worker("csv").out)))[1][0], "'" + HOSTILE)

    def test_on_a_terminal(self):
        for format in ("table", "tsv", "csv", "json"):
            ours, theirs = pty.openpty()
            subprocess.run([TICKLINE, "summary", KNOWN, "--format", format], stdout=theirs, check=True,
                           env={**os.environ, "TERM": "xterm", "NO_COLOR": ""})
            os.write(theirs, b"\0")
            shown = b""
            while not shown.endswith(b"\0"):
                shown += os.read(ours, 1 << 16)
            os.close(ours)
            os.close(theirs)
            self.assertIn(b"[2J", shown)
            self.assertNotIn(b"\x1b[2J", shown)
            self.assertEqual(b"\x1b[1m" in shown, format == "table")


class StoredFiles(Case):
    def test_each_released_version_reads_as_a_new_file_does(self):
        subprocess.run([BUILD / "tests/programs/known_trace", self.tmp / "new.tkl"], check=True)
        for table in ("slice", "thread", "process", "track", "counter", "sched", "thread_state", "flow",
                      "args", "perf_sample", "stack_profile_frame", "frame", "log", "event", "event_type",
                      "metadata", "trace_bounds"):
            rows = self.sql("new.tkl", f"select * from {table}")
            self.assertTrue(rows, table)
            for stored in FIXTURES.glob("tkl/version-*.tkl"):
                self.assertEqual(self.sql(stored, f"select * from {table}"), rows, table)


if __name__ == "__main__":
    main()
