"""`tickline record`: its files, its statuses, and what survives when things go wrong."""

import os
import pty
import resource
import signal
import subprocess
import time
import unittest
from pathlib import Path

from support import BUILD, TICKLINE, WINDOWS, linux_only, main, native_only, not_under_tsan
from test_probe import SCENES, ProbeCase, pairs

EXIT_7 = ["cmd", "/c", "exit", "7"] if WINDOWS else ["sh", "-c", "exit 7"]


class Files(ProbeCase):
    def test_streams_pass_through_and_the_next_step_is_named(self):
        self.record(SCENES, "echo", input=b"typed\n")
        self.assertEqual(self.done.out, "typed\n")
        self.assertIn("tickline summary t.tkl", self.done.err)
        self.assertNotIn("no probe", self.done.err)
        self.assertEqual(self.rows("select value from metadata where name = 'format'"),
                         [("tickline",)])

    @unittest.skipIf(WINDOWS, "Wine takes the closed descriptors, and then cannot start a child")
    def test_messages_never_land_in_the_file_when_streams_are_closed(self):
        for first in range(3):
            self.tickline("record", "--force", "-o", "t.tkl", "--", SCENES, "pairs", 1,
                          preexec_fn=lambda first=first: os.closerange(first, 3))
            self.assertEqual(self.tree(), pairs(1))

    def test_a_name_that_cannot_be_written_is_refused_before_the_program_runs(self):
        (self.tmp / "link").symlink_to("nowhere")
        for name in ["", "absent/", "x" * 300] + ([] if WINDOWS else ["link"]):
            self.tickline("record", "-o", name, "--", SCENES, "touch", "ran", status=1)
            self.assertEqual(self.files(), ["link"], name)

    def test_default_names_do_not_collide(self):
        for _ in range(3):
            self.tickline("record", SCENES, "pairs", 0)
        self.assertEqual(len(self.files()), 3)
        for name in self.files():
            self.assertRegex(name, r"^tickline-\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d(-\d)?\.tkl$")

    def test_an_existing_file_needs_force(self):
        (self.tmp / "t.tkl").write_text("mine")
        self.assertIn("--force", self.tickline("record", "-o", "t.tkl", "--", SCENES, "touch", "ran",
                                               status=1).err)
        self.assertEqual(self.files(), ["t.tkl"])
        self.record(SCENES, "pairs", 1)
        self.assertEqual(self.tree(), pairs(1))

    @native_only("a failure to run a program")
    def test_a_missing_program_changes_no_file(self):
        (self.tmp / "old.tkl").write_text("mine")
        for options in [], ["-o", "new.tkl"], ["--force", "-o", "old.tkl"]:
            done = self.tickline("record", *options, "--", "./absent", status=1)
            self.assertIn("./absent: cannot run: No such file", done.err)
        self.assertEqual(self.files(), ["old.tkl"])
        self.assertEqual((self.tmp / "old.tkl").read_text(), "mine")

    def test_the_program_is_never_replaced(self):
        (self.tmp / "game").write_text("#!/bin/sh\n")
        self.tickline("record", "--force", "-o", "game", "--", "./game", status=1)
        self.assertEqual((self.tmp / "game").read_text(), "#!/bin/sh\n")

    @linux_only("shell scripts")
    @native_only("the failure to run a file")
    def test_a_script_needs_no_interpreter_line(self):
        (self.tmp / "play").write_text('"$@"; exit $#\n')
        (self.tmp / "foreign").write_bytes(b"\x7fELF" + bytes(60))
        for name in "play", "foreign":
            (self.tmp / name).chmod(0o755)
        self.record("./play", "sh", "-c", "touch 'a b'", status=3)
        self.assertIn("a b", self.files())
        self.assertIn("Exec format error", self.tickline("record", "--", "./foreign", status=1).err)

    def test_a_program_with_no_probe(self):
        self.record(*EXIT_7, status=7)
        self.assertIn("no probe", self.done.err)

    @linux_only("limit on files")
    def test_a_full_disk_keeps_what_was_written(self):
        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

        self.record("sh", "-c", '"$0" pairs 2000000 && echo survived', SCENES, status=1,
                    losses=True, preexec_fn=limit_files)
        self.assertIn("t.tkl: cannot write: File too large", self.done.err)
        self.assertEqual(self.done.out, "survived\n")
        self.assertGreater(self.tree()[("inner", "outer")], 1000)

    @linux_only("limit on files")
    @native_only("a limit on files")
    @not_under_tsan("writes a file as it starts")
    def test_a_probe_that_cannot_get_memory_says_so(self):
        self.record("sh", "-c", 'ulimit -f 0; exec "$0" pairs 1', SCENES, losses=True)
        self.assertEqual(self.losses("t.tkl"), {"probe_connections_failed": 1})
        self.assertEqual([gap[0] for gap in self.gaps("t.tkl")], ["probe_connections_failed"])

    def test_the_example(self):
        self.record(BUILD / "examples/swarm", 20)
        self.assertEqual(self.rows("select count(*) from frame"), [(20,)])


class RunningCase(ProbeCase):
    def start(self, *command, **options):
        """Returns once the program is at its first meeting."""
        self.recorder = subprocess.Popen(
            [TICKLINE, "record", "--force", "-o", "t.tkl", "--", *map(str, command)], cwd=self.tmp,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0,
            **options)
        self.addCleanup(self.recorder.communicate)
        self.addCleanup(self.recorder.send_signal, signal.SIGCONT)
        self.meet()
        self.wait_until((self.tmp / "t.tkl").exists)  # which it does only once the program has started

    def meet(self):
        self.assertEqual(self.recorder.stdout.readline(), b"ready\n")

    def release(self):
        self.recorder.stdin.write(b"\n")

    def stop_recorder(self):
        self.recorder.send_signal(signal.SIGSTOP)
        os.waitpid(self.recorder.pid, os.WUNTRACED)

    def ask_program(self, command):
        """At a meeting, which goes on."""
        self.recorder.stdin.write(command + b"\n")
        self.meet()

    def interrupt(self):
        self.recorder.send_signal(signal.SIGINT if WINDOWS else signal.SIGTERM)


class Interruptions(RunningCase):
    def test_a_killed_program_loses_nothing(self):
        for number in signal.SIGKILL, signal.SIGABRT:
            self.record(SCENES, "killed", int(number), status=number if WINDOWS else 128 + number)
            self.assertEqual(self.tree(), pairs(100_000, "open"))
            self.assertEqual(self.unfinished(), ["open"])

    @linux_only("signals")
    def test_signals_reach_the_program_and_the_file_is_completed(self):
        for number in signal.SIGINT, signal.SIGTERM:
            self.start(SCENES, "burst", 0,
                       preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
            self.recorder.send_signal(number)
            self.assertEqual(self.recorder.wait(), 128 + number)
            self.assertEqual((self.tree(), self.losses("t.tkl")), (pairs(1), {}))

    def test_a_thread_that_never_exits_has_its_latest_name(self):
        self.start(SCENES, "renamed")
        self.addCleanup(self.interrupt)
        self.wait_until(lambda: self.rows("select 1 from thread where name = 'renamed'"))

    @linux_only("controlling terminal")
    def test_ctrl_c_at_a_terminal(self):
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)

        def take_terminal():
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            os.close(os.open(os.ttyname(terminal), os.O_RDWR))

        self.start(SCENES, "burst", 0, start_new_session=True, preexec_fn=take_terminal)
        os.write(keyboard, b"\x03")
        self.assertEqual(self.recorder.wait(), 128 + signal.SIGINT)
        self.assertEqual((self.tree(), self.losses("t.tkl")), (pairs(1), {}))

    @native_only("orphans")
    def test_children_that_stay_can_be_cut_off(self):
        # The launcher stays until its child has joined, however slow that is.
        self.start(*[SCENES, "launch"] if WINDOWS else
                   ["sh", "-c", 'exec 3<&0; { "$0" burst 0 <&3 & } | head -n 1', SCENES])
        self.assertTrue(any(b"recording what it left running" in line for line in self.recorder.stderr))
        self.interrupt()
        self.assertEqual(self.recorder.wait(), 0)
        self.assertEqual((self.tree(), self.losses("t.tkl")), (pairs(1), {"processes_cut_off": 1}))

    def test_a_stall_is_a_zone(self):
        self.start(*[SCENES, "burst", 200_000] if WINDOWS else
                   ["sh", "-c", 'echo $$ > pid; exec "$0" burst 200000', SCENES])
        self.stop_recorder()
        self.release()
        if WINDOWS:  # which does not see this as a suspension, so the program waits ten seconds
            time.sleep(2)
        else:
            waiting_in = Path("/proc", (self.tmp / "pid").read_text().strip(), "stat")
            self.wait_until(lambda: waiting_in.read_text().split()[2] == "S")
        self.recorder.send_signal(signal.SIGCONT)
        self.assertEqual(self.recorder.wait(), 0)
        self.assertEqual((self.tree(), self.losses("t.tkl")), (pairs(200_001), {}))
        self.assertTrue(self.rows("select 1 from slice where name = 'tickline: stall' and dur > 0"))

    def test_a_stopped_recorder_makes_a_counted_gap(self):
        self.start(SCENES, "gap")
        self.ask_program(b"suspend") if WINDOWS else self.stop_recorder()
        self.release()
        self.meet()
        self.ask_program(b"resume") if WINDOWS else self.recorder.send_signal(signal.SIGCONT)
        self.wait_until(lambda: self.rows("select 1 from stats where name = 'probe_events_dropped' "
                                     "and value > 0"))
        self.release()
        self.assertEqual(self.recorder.wait(), 0)
        self.assertIn(b"could not hand", self.recorder.stderr.read())

        tree = self.tree()
        kept = tree.pop(("outer", "ends in the gap")) + tree.pop(("inner", "outer")) - 10
        self.assertEqual(tree, {("whole", None): 1, ("begins in the gap", "whole"): 1,
                                ("tickline: name lost", "begins in the gap"): 1,
                                ("outer", "tickline: name lost"): 10})
        self.assertEqual(self.unfinished()[0], "ends in the gap")
        # The pairs, the zone around them and a frame mark.
        losses = self.losses("t.tkl")
        losses.pop("perf_samples_lost", None)  # if the stop lasted long
        self.assertEqual(losses, {"probe_events_dropped": 400_002 - kept})
        self.assertEqual(self.rows("select l.name, utid is not null, s.ts between l.ts and l.end_ts "
                                   "from loss l, slice s where s.name = 'begins in the gap'"),
                         [("probe_events_dropped", 1, 1)])
        self.assertEqual(self.rows("select number, dur < 1e9 from frame"), [(0, 1), (1, 1)])

    def test_a_killed_recorder_leaves_a_file_and_a_running_program(self):
        self.start(SCENES, "survive", 1_000_000)
        self.wait_until(lambda: self.tree() == pairs(1))
        self.recorder.kill()
        self.recorder.wait()
        self.release()
        self.assertEqual(self.recorder.stdout.read(), b"survived\n")
        self.assertEqual(self.tree(), pairs(1))

    def test_an_idle_recorder_sleeps(self):
        self.start(SCENES, "burst", 0)
        status = Path(f"/proc/{self.recorder.pid}/stat")

        def cpu_s():
            return sum(map(int, status.read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")

        before_s = cpu_s()
        time.sleep(0.5)
        self.assertLess(cpu_s() - before_s, 0.1)


if __name__ == "__main__":
    main()
