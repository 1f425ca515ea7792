"""record --last and --trigger."""

import re
import signal
import subprocess
import time

from support import TICKLINE, linux_only, main
from test_probe import PROGRAMS
from test_record_modes import ModeCase

HITCHES = PROGRAMS / "hitches"


class Flight(ModeCase):
    def fly(self, *options):
        return self.spawn(TICKLINE, "record", "--no-system", "-o", "t.tkl", *options, "--", HITCHES,
                          stderr=subprocess.PIPE)

    def tell(self, game, *orders):
        for order in orders:
            game.stdin.write(order.encode() + b"\n")
            self.assertEqual(game.stdout.readline().strip(), b"done")

    def land(self, recorder, status=0):
        """What it said."""
        recorder.stdin.close()
        said = recorder.stderr.read().decode()
        self.assertEqual(recorder.wait(), status, said)
        return said

    def wait_for(self, name, meanwhile=lambda: time.sleep(0.01)):
        deadline = time.monotonic() + 20
        while not (self.tmp / name).exists():
            self.assertLess(time.monotonic(), deadline, f"{name} did not appear")
            meanwhile()

    def files(self):
        return sorted(path.name for path in self.tmp.glob("*.tkl"))

    def reason(self, trace):
        return self.value(trace, "select value from metadata where name = 'saved_because'")

    def test_a_slow_frame_is_saved_with_the_time_around_it(self):
        (self.tmp / "t-2.tkl").write_text("mine")
        recorder = self.fly("--last", "600ms", "--trigger", "300ms")
        self.tell(recorder, "f160")
        self.assertEqual(self.files(), ["t-2.tkl"])
        self.tell(recorder, "s400", "f40")
        self.wait_for("t.tkl")
        self.land(recorder)
        self.assertEqual(self.files(), ["t-2.tkl", "t-3.tkl", "t.tkl"])
        self.assertEqual((self.tmp / "t-2.tkl").read_text(), "mine")
        self.assertRegex(self.reason("t.tkl"), r"^frame 160 took \d+ ms$")
        self.assertEqual(self.losses("t.tkl"), {})
        [(first, last, count)] = self.sql("t.tkl", "select min(number), max(number), count(*) from frame")
        self.assertTrue(100 < first < 160 < last < 200 and count == last - first + 1, (first, last, count))
        self.assertEqual(self.value("t.tkl", "select end_ts - start_ts from trace_bounds"), 750_000_000)
        self.assertEqual(self.sql("t.tkl", "select name, dur, extract_arg(arg_set_id, 'seed') as seed, "
                                           "ts < start_ts - 5e8 as early from slice, trace_bounds where depth = 0"),
                         [("life", -1, 42, 1)])
        self.assertEqual(self.sql("t.tkl", "select value from counter"), [(7,)])
        flows = self.sql("t.tkl", "select a.name as out, b.name as into_, extract_arg(a.arg_set_id, 'frame') - "
                                  "extract_arg(b.arg_set_id, 'frame') as apart from flow "
                                  "join slice a on a.id = slice_out join slice b on b.id = slice_in")
        self.assertEqual(set(flows), {("submit", "work", 0)})
        self.assertAlmostEqual(len(flows), count, delta=2)

    def test_a_storm_of_slow_frames_makes_few_files_and_a_far_worse_one_still_counts(self):
        recorder = self.fly("--last", "20ms", "--trigger", "1ms")
        self.tell(recorder, "s100")
        self.wait_for("t-10.tkl", meanwhile=lambda: self.tell(recorder, "f5"))
        self.tell(recorder, "s900")
        said = self.land(recorder)
        self.assertEqual(said.count("10 saves were for slow frames"), 1)
        self.assertIn(len(self.files()), (11, 12, 13))
        self.assertGreater(self.value(f"t-{len(self.files())}.tkl", "select max(dur) from frame"), 9e8)

    @linux_only("signals")
    def test_a_signal_saves_where_a_program_hangs_and_recording_goes_on(self):
        recorder = self.fly("--last", "100ms")
        self.tell(recorder, "t3", "z5")
        recorder.stdin.write(b"s5000\n")
        time.sleep(0.9)
        recorder.send_signal(signal.SIGUSR1)
        self.wait_for("t.tkl")
        self.assertIsNone(recorder.poll())
        recorder.send_signal(signal.SIGTERM)
        self.land(recorder, 128 + signal.SIGTERM)
        for trace in "t.tkl", "t-2.tkl":
            self.assertEqual(self.sql(trace, "select name, depth, dur from slice"),
                             [("life", 0, -1), ("work", 1, -1)])
            self.assertLess(self.value(trace, "select count(tid) from thread"), 3)

    def test_a_crash_is_saved_and_trigger_alone_keeps_ten_seconds(self):
        recorder = self.fly("--trigger", "1min")
        self.tell(recorder, "z1000")
        recorder.stdin.write(b"k9\n")
        self.assertIn("keeping the last 10.0 s", self.land(recorder, 9))
        self.assertEqual(self.files(), ["t.tkl"])
        self.assertEqual(self.value("t.tkl", "select count(*) from slice where name = 'task'"), 1000)

    @linux_only("name that it gives every thread, by which an exit is known")
    def test_in_the_background_a_crash_saves_and_an_exit_does_not(self):
        said = self.start("--last", "1min", "-o", "t.tkl").err
        self.assertRegex(said, r"kill -USR1 \d+")
        game = self.spawn(HITCHES)
        self.tell(game, "z3")
        game.stdin.close()
        game.wait()
        time.sleep(0.1)
        game = self.spawn(HITCHES)
        self.tell(game, "z4")
        game.kill()  # and its parent does not wait for it
        self.wait_for("t.tkl")
        self.assertEqual(re.findall(r"saved \S*?([\w-]+\.tkl)", self.tickline("record", "--stop", "-o", "end.tkl").err),
                         ["t.tkl", "end.tkl"])
        self.assertEqual(self.reason("t.tkl"), "a program died")
        self.assertEqual(self.value("t.tkl", "select count(*) from slice where name = 'task'"), 7)

    @linux_only("ids that this test can see")
    def test_an_attached_process_is_saved_as_it_ends(self):
        game = self.spawn(HITCHES)
        self.tell(game, "z1")
        recorder = self.spawn(TICKLINE, "record", "--no-system", "--last", "5s", "--pid", game.pid,
                              stderr=subprocess.PIPE)
        while b"recording" not in (line := recorder.stderr.readline()):
            self.assertTrue(line)
        self.tell(game, "z20")
        game.kill()
        self.assertEqual(recorder.wait(), 0)
        [trace] = self.files()
        self.assertEqual(self.value(trace, "select count(*) from slice where name = 'task'"), 20)

    @linux_only("signals")
    def test_what_the_system_adds_is_kept_and_dropped_too(self):
        recorder = self.spawn(TICKLINE, "record", "--last", "300ms", "-o", "t.tkl", "--", HITCHES,
                              stderr=subprocess.PIPE)
        self.tell(recorder, "f70", "z1000000", "f10")
        recorder.send_signal(signal.SIGUSR1)
        self.wait_for("t.tkl")
        if re.search("without .*(switches|samples)", self.land(recorder)):
            self.skipTest("this system refuses perf events")
        for table, end in ("sched", "ts + dur"), ("thread_state", "ts + dur"), ("perf_sample", "ts"):
            self.assertEqual(self.sql("t.tkl", f"select min({end} >= start_ts) as recent, count(*) > 0 as any "
                                               f"from {table}, trace_bounds"), [(1, 1)], table)
        self.assertGreater(self.value("t.tkl", "select count(*) from perf_sample join stack_profile_callsite c on "
                                               "c.id = callsite_id join stack_profile_frame f on f.id = frame_id "
                                               "where f.name not like '%0x%'"), 0)

    def test_what_does_not_fit_is_said_and_is_not_the_slow_frame(self):
        recorder = self.fly("--last", "1h", "--memory", "4M", "--trigger", "90ms")
        self.tell(recorder, "z1500000", "s100", "z3000000", "n15000", "z1500000", "n1")
        said = self.land(recorder)
        self.assertGreater(self.value("t.tkl", "select dur from frame"), 9e7)
        self.assertEqual((said.count("fit in memory"), said.count("no longer kept")), (1, 1), said)
        self.assertEqual(set(self.losses("t-2.tkl")), {"window_cut_ms", "names_not_kept"})
        self.assertLess(self.value("t-2.tkl", "select count(*) from slice"), 2_000_000)
        self.assertEqual(self.value("t-2.tkl", "select name from slice order by id desc limit 1"),
                         "tickline: too many names")

    @linux_only("threads that start this quickly")
    def test_endless_threads_stop_it_before_it_outgrows_its_memory(self):
        recorder = self.fly("--last", "1h", "--memory", "4M")
        self.tell(recorder, "t4000")
        self.wait_for("t.tkl")
        self.assertIn("have used up --memory", self.land(recorder, 1))

    def test_mistakes_are_refused_before_the_program_runs(self):
        for options in (["--last", "0s"], ["--trigger", "0s"], ["--last", "soon"], ["--memory", "1G"],
                        ["--last", "1s", "--memory", "1K"], ["--stop", "--last", "1s"]):
            self.tickline("record", *options, status=2)
        (self.tmp / "t.tkl").write_text("mine")
        self.tickline("record", "--last", "1s", "-o", "t.tkl", "--", HITCHES, status=1)
        self.tickline("record", "--last", "1s", "-o", "absent/t.tkl", "--", HITCHES, status=1)
        self.assertEqual((self.tmp / "t.tkl").read_text(), "mine")
        self.tickline("record", "--no-system", "--last", "1s", "--force", "-o", "t.tkl", "--", HITCHES)
        self.assertEqual(self.reason("t.tkl"), "the recording ended")


if __name__ == "__main__":
    main()
