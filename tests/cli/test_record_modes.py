"""Recording programs that tickline did not start: until a key, between two calls, and by id."""

import os
import pty
import signal
import subprocess
import termios
import time
import unittest
from pathlib import Path

from support import TICKLINE, WINDOWS, Case, linux_only, main
from test_probe import PROGRAMS

SERVANT = PROGRAMS / "servant"


class ModeCase(Case):
    def spawn(self, *command, **options):
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, **options}
        child = subprocess.Popen([*map(str, command)], cwd=self.tmp, bufsize=0, **options)
        self.addCleanup(child.__exit__, None, None, None)
        self.addCleanup(child.kill)
        return child

    def servant(self, *arguments):
        servant = self.spawn(SERVANT, *arguments)
        self.order(servant, 0)
        return servant

    def order(self, servant, count):
        servant.stdin.write(b"%d\n" % count)
        self.assertEqual(servant.stdout.readline().strip(), b"done")

    def recorder(self, *options, **settings):
        """Returns once it is recording."""
        recorder = self.spawn(TICKLINE, "record", "--no-system", *options, stderr=subprocess.PIPE,
                              **settings)
        self.assertIn(b"recording", recorder.stderr.readline())
        return recorder

    def start(self, *options):
        done = self.tickline("record", "--start", "--no-system", *options)
        self.addCleanup(subprocess.run, [TICKLINE, "record", "--stop"], capture_output=True)
        return done

    def tasks(self, trace):
        """For each thread or fiber that has any: its name and how many."""
        self.assertEqual(self.losses(trace), {})
        return self.sql(trace, "select coalesce(k.name, t.name) as place, count(*) from slice s join track k "
                               "on k.id = track_id left join thread t using (utid) where s.name = 'task' "
                               "and dur >= 0 group by k.id order by 2")


class UntilTold(ModeCase):
    def test_programs_join_whether_they_started_before_or_after(self):
        before, in_fiber = self.servant(), self.servant(7)
        self.order(before, 1000)
        recorder = self.recorder("-o", "t.tkl")
        self.order(before, 100_000)
        self.order(in_fiber, 30)
        self.order(self.servant(), 20)
        recorder.stdin.write(b"\n")
        self.assertEqual(recorder.wait(), 0)
        self.assertRegex(recorder.stderr.read(), rb"saved t.tkl .*\s+Next: tickline summary t.tkl")
        self.assertEqual(self.tasks("t.tkl"), [("Servant", 20), ("fiber 7", 30), ("Servant", 100_000)])
        self.assertEqual(self.value("t.tkl", "select count(*) from counter"), 100_050)
        self.assertEqual(self.value("t.tkl", "select count(end_ts) from thread"), 0)

    def test_one_program_is_recorded_again_and_again(self):
        servant = self.servant()
        for count in 5, 70_000, 3, 4:
            recorder = self.recorder("--force", "-o", "t.tkl")
            self.order(servant, count)
            recorder.stdin.close()
            self.assertEqual(recorder.wait(), 0)
            self.order(servant, 200_000)
            self.assertEqual(self.tasks("t.tkl"), [("Servant", count)])

    @linux_only("signals")
    def test_every_way_out_saves(self):
        servant = self.servant()
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT:
            recorder = self.recorder("--force", "-o", "t.tkl")
            self.order(servant, 9)
            recorder.send_signal(number)
            self.assertEqual(recorder.wait(), 0)
            self.assertEqual(self.tasks("t.tkl"), [("Servant", 9)])

    @linux_only("pseudo-terminals")
    def test_any_key_stops_and_the_terminal_is_restored(self):
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        settings = termios.tcgetattr(terminal)
        recorder = self.recorder(stdin=terminal)
        os.write(keyboard, b"q")
        self.assertEqual(recorder.wait(), 0)
        self.assertEqual(termios.tcgetattr(terminal), settings)
        [trace] = self.tmp.glob("*.tkl")
        self.assertRegex(trace.name, r"^tickline-\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d\.tkl$")

    def test_a_duration_outlasts_the_input(self):
        started = time.monotonic()
        self.tickline("record", "--no-system", "--duration", "300ms", "-o", "t.tkl")
        self.assertGreaterEqual(time.monotonic() - started, 0.3)
        self.assertEqual(self.tasks("t.tkl"), [])

    def test_a_program_outlasts_a_duration_and_can_be_attached_to(self):
        first = self.spawn(TICKLINE, "record", "--no-system", "--duration", "1s", "-o", "a.tkl", "--",
                           SERVANT, stderr=subprocess.PIPE)
        while b"runs on" not in first.stderr.readline():
            self.assertIsNone(first.poll())
        self.order(first, 200_000)
        second = self.recorder("-o", "b.tkl")
        self.order(first, 6)
        for recorder in second, first:
            recorder.stdin.close()
            self.assertEqual(recorder.wait(), 0)
        self.assertEqual((self.tasks("a.tkl"), self.tasks("b.tkl")), ([], [("Servant", 6)]))

    def test_a_live_recording_is_left_alone_and_a_dead_one_is_replaced(self):
        servant = self.servant()
        first = self.recorder("-o", "a.tkl")
        self.order(servant, 5)
        self.assertIn("another recording", self.tickline("record", "-o", "b.tkl", status=1).err)
        self.tickline("record", "--stop", status=1)
        self.assertEqual([path.name for path in self.tmp.glob("*.tkl")], ["a.tkl"])
        while not self.sql("a.tkl", "select 1 from slice"):
            time.sleep(0.05)
        first.kill()
        first.wait()
        self.order(servant, 200_000)
        second = self.recorder("-o", "b.tkl")
        self.order(servant, 8)
        second.stdin.close()
        second.wait()
        self.assertEqual(self.tasks("b.tkl"), [("Servant", 8)])

    @unittest.skipUnless(os.geteuid() == 0 and not WINDOWS, "needs root, to act as another user")
    def test_a_control_page_of_another_user_is_refused(self):
        page = Path(f"/dev/shm/tickline-0-{os.environ['TICKLINE_GROUP']}")
        page.touch(0o600)
        os.chown(page, 65534, 65534)
        self.assertIn(str(page), self.tickline("record", "-o", "t.tkl", status=1).err)
        self.order(self.servant(), 1)
        self.assertEqual(page.stat().st_size, 0)


@linux_only("ids that this test can see")
class ById(ModeCase):
    def test_each_recorder_gets_its_own_process_until_that_ends(self):
        servants = [self.servant() for _ in range(3)]
        recorders = [self.recorder("--pid", servant.pid, "-o", f"{i}.tkl", stdin=subprocess.DEVNULL)
                     for i, servant in enumerate(servants[:2])]
        for i, servant in enumerate(servants):
            self.order(servant, 10 + i)
            servant.stdin.close()
        self.assertEqual([recorder.wait() for recorder in recorders], [0, 0])
        self.assertEqual([self.tasks(f"{i}.tkl") for i in range(2)],
                         [[("Servant", 10)], [("Servant", 11)]])

    def test_a_process_that_another_recorder_has_is_not_said_to_lack_a_probe(self):
        servant = self.servant()
        self.recorder("--pid", servant.pid, "-o", "a.tkl")
        self.order(servant, 1)
        said = self.tickline("record", "--no-system", "--pid", servant.pid, "--duration", "10ms").err
        self.assertIn("another recorder", said)

    def test_no_such_process(self):
        self.assertIn("no process 99999999", self.tickline("record", "--pid", 99999999, status=1).err)
        self.assertEqual(list(self.tmp.glob("*.tkl")), [])


class StartAndStop(ModeCase):
    def kill_recorder(self):
        """Returns once it has let go of its ticket."""
        import fcntl
        [ticket] = self.tmp.glob("state/tickline/tickline-*")
        [recorder] = [int(path.parent.name) for path in Path("/proc").glob("[0-9]*/cmdline")
                      if ticket.name.encode() in read_or_empty(path)]
        os.kill(recorder, signal.SIGKILL)
        with ticket.open() as file:
            fcntl.flock(file, fcntl.LOCK_EX)

    def test_the_name_goes_with_either(self):
        servant = self.servant()
        for at_start, at_stop, name in (["-o", "a.tkl"], [], "a.tkl"), ([], ["-o", "b.tkl"], "b.tkl"):
            self.start(*at_start)
            self.order(servant, 12)
            self.assertIn(name, self.tickline("record", "--stop", *at_stop).err)
            self.assertEqual(self.tasks(name), [("Servant", 12)])
        self.assertEqual(sorted(path.name for path in self.tmp.rglob("*") if path.is_file()),
                         ["a.tkl", "b.tkl"])

    def test_refusals_leave_the_recording_running(self):
        servant = self.servant()
        self.start()
        (self.tmp / "taken").write_text("mine")
        self.assertIn("already", self.tickline("record", "--start", status=1).err)
        self.assertIn("exists", self.tickline("record", "--stop", "-o", "taken", status=1).err)
        self.order(servant, 3)
        self.tickline("record", "--stop", "--force", "-o", "taken")
        self.assertEqual(self.tasks("taken"), [("Servant", 3)])
        self.assertIn("no recording", self.tickline("record", "--stop", status=1).err)

    @linux_only("removing a file that is open")
    def test_a_file_that_was_removed_meanwhile_is_written_again(self):
        servant = self.servant()
        for removed, saved in ("out/t.tkl", "out/t.tkl"), ("out", "tickline-*.tkl"):
            (self.tmp / "out").mkdir(exist_ok=True)
            self.start("--force", "-o", "out/t.tkl")
            self.order(servant, 7)
            subprocess.run(["rm", "-r", removed], cwd=self.tmp, check=True)
            self.assertIn("removed meanwhile", self.tickline("record", "--stop").err)
            [trace] = self.tmp.glob(saved)
            self.assertEqual(self.tasks(trace), [("Servant", 7)])

    def test_a_note_that_outlives_its_removal_is_in_nobodys_way(self):
        (self.tmp / "state/tickline").mkdir(parents=True)
        (self.tmp / "state/tickline/tickline-1-1-0").write_bytes(b"kind\0tkl\0started\0\0begun\0\0removed\0\0")
        self.assertIn("no recording has been started", self.tickline("record", "--stop", status=1).err)
        self.start("-o", "t.tkl")
        self.assertIn("saved", self.tickline("record", "--stop").err)

    def test_a_start_with_nowhere_for_its_note_names_the_remedy(self):
        (self.tmp / "file").touch()
        env = {**os.environ, "TICKLINE_STATE": str(self.tmp / "file/state")}
        self.assertIn("TICKLINE_STATE", self.tickline("record", "--start", status=1, env=env).err)

    def test_a_start_that_fails_says_why(self):
        self.assertIn("cannot create", self.tickline("record", "--start", "-o", "no/t.tkl", status=1).err)
        self.tickline("record", "--stop", status=1)

    @linux_only("ids that this test can see")
    def test_what_a_killed_recorder_wrote_is_kept(self):
        for next_step in "--stop", "--start":
            self.start("--force", "-o", "a.tkl")
            self.kill_recorder()
            said = self.tickline("record", next_step).err
            self.assertRegex(said, r"was killed.*\n.*saved .*a\.tkl")

    @linux_only("ids that this test can see")
    def test_what_a_killed_flight_recorder_held_is_said_to_be_lost(self):
        for next_step, status in ("--stop", 1), ("--start", 0):
            self.start("--last", "1s")
            self.kill_recorder()
            self.assertRegex(self.tickline("record", next_step, status=status).err, "killed.* is lost")

    def test_usage(self):
        for options in ("--start --stop", "--start -- true", "--stop --pid 1", "--pid 1 -- true",
                        "--duration 0s", "--pid 0", "--all --no-system", "--port 1"):
            self.tickline("record", *options.split(), status=2)


def read_or_empty(path):
    try:
        return path.read_bytes()
    except OSError:
        return b""


@unittest.skipUnless(os.geteuid() == 0 and not WINDOWS, "needs root, to mount a small disk")
class SmallDisk(ModeCase):
    def test_it_stops_and_saves_before_the_disk_is_full(self):
        script = ('mount -t tmpfs -o size=4m small disk; '
                  '"$0" record --no-system -o disk/t.tkl -- "$1"; echo status $?; '
                  'cp disk/t.tkl .; df --output=avail disk')
        (self.tmp / "disk").mkdir()
        said = self.tmp / "said"
        with said.open("w") as errors:
            shell = self.spawn("unshare", "--mount", "sh", "-c", script, TICKLINE, SERVANT, stderr=errors)
        # How well zones pack depends on the load, so no fixed number of them is sure to be enough.
        for _ in range(1000):
            self.order(shell, 200_000)
            if "nearly full" in said.read_text():
                break
        self.assertRegex(shell.communicate()[0], rb"^status 1\n.*\n *[1-9]\d*\n$")
        self.assertEqual(self.losses("t.tkl"), {"stopped_for_disk": 1})


if __name__ == "__main__":
    main()
