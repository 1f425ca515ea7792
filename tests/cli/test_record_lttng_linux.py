"""record --lttng, against LTTng itself but for the kernel's part, as an unprivileged user."""

import os
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

import lttng_daemon
from marks_expected import check_marks
from support import BUILD, TICKLINE, Case, main

PROGRAMS = BUILD / "tests/programs"
UNAVAILABLE = ("belongs to make test-all" if os.environ.get("TICKLINE_HEAVY") != "1" else
               lttng_daemon.why_unavailable(BUILD))
PLAIN = dict.fromkeys(["TICKLINE_BACKEND", "TICKLINE_LTTNG_LIBRARY", "LTTNG_UST_ALLOW_BLOCKING"])
PIPES = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

# Notes what is asked of the kernel's tracer, and leaves the rest to lttng.
STAND_IN = f"""#!/bin/sh
case " $* " in *" --kernel "*) echo "$*" >>"$HOME/kernel-commands"; exit ;; esac
exec {shutil.which("lttng")} "$@"
"""


class Usage(Case):
    def test_mistakes(self):
        for words, complaint in [
                (["--lttng", "./game"], "a program to run comes after --"),
                (["--lttng=a:*,,b:*"], "takes patterns"),
                (["--lttng", "a:*", "--lttng", "b:*"], "give --lttng once"),
                (["--kernel"], "--kernel goes with --lttng"),
                (["--etw", "--", "true"], "--etw works only on Windows")]:
            self.assertIn(complaint, self.tickline("record", *words, status=2, env={"PATH": "/absent"}).err)

    def test_without_lttng(self):
        done = self.tickline("record", "--lttng", "-o", "t", "--", "/bin/true", status=1,
                             env={**os.environ, "PATH": "/absent", "LTTNG_HOME": str(self.tmp)})
        self.assertIn("lttng is not installed; it is in the package lttng-tools", done.err)
        self.assertFalse((self.tmp / "t").exists())


@unittest.skipIf(UNAVAILABLE, UNAVAILABLE)
class Recording(Case):
    def setUp(self):
        super().setUp()
        self.user = self.enterContext(lttng_daemon.Daemon(BUILD))
        self.program = self.user.share(TICKLINE)
        self.servant = self.user.share(PROGRAMS / "servant")
        self.trace = self.user.home / "a trace; $x"
        self.addCleanup(self.record, "--stop", status=None)

    def record(self, *words, status=0, env=None):
        done = self.user.run(self.program, "record", *words, check=False, env={**PLAIN, **(env or {})})
        if status is not None:
            self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr

    def start(self, *words, env=None):
        child = self.user.start(*words, env=env, **PIPES)
        self.enterContext(child)
        self.addCleanup(child.kill)
        return child

    def start_recorder(self, *words, env=None):
        return self.start(self.program, "record", "--lttng", "-o", self.trace, *words,
                          env={**PLAIN, **(env or {})})

    def work(self, servant, count):
        print(count, file=servant.stdin, flush=True)
        self.assertEqual(servant.stdout.readline(), "done\n")

    def bystander(self):
        servant = self.start(self.servant)
        self.work(servant, 0)
        return servant

    def finish(self, recorder):
        messages = recorder.communicate(timeout=60)[1]
        self.assertEqual(recorder.returncode, 0, messages)

    def tasks(self, trace=None):
        return self.value(trace or self.trace, "select count(*) from slice where name = 'task'")

    def daemons(self):
        """Of this test's user."""
        found = set()
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if ((process / "comm").read_text() == "lttng-sessiond\n" and
                        f"HOME={self.user.home}\0".encode() in (process / "environ").read_bytes()):
                    found.add(int(process.name))
            except OSError:
                pass
        return found

    def wait_until_halted(self):
        deadline = time.monotonic() + 30
        while "tickline-" in self.user.lttng("list").stdout:
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.1)

    def assert_nothing_left(self, daemons):
        self.assertEqual(self.daemons(), daemons)
        self.assertEqual(list(self.user.home.glob(".local/state/tickline/*")), [])
        self.assertNotIn("tickline-", self.user.lttng("list", check=False).stdout)

    def test_a_program_and_its_status(self):
        before = self.daemons()
        self.assertIn(self.user.process.pid, before)
        messages = self.record("--lttng", "-o", self.trace, "--", "sh", "-c",
                               '"$0"; echo "$LTTNG_HOME" >home; exit 7',
                               self.user.share(PROGRAMS / "marks"), status=7)
        self.assertIn("Next: tickline summary", messages)
        check_marks(self, self.trace)
        self.assertFalse(Path((self.user.home / "home").read_text().strip()).exists())
        self.assert_nothing_left(before)

    def test_patterns_and_contexts(self):
        for number, (words, others) in enumerate([
                (["--lttng", "ez_*:*"], set()),
                (["--lttng=tickline:*,tick*,lttng_ust_statedump:*"], {"lttng_ust_statedump"})]):
            trace = self.user.home / str(number)
            self.record(*words, "-o", trace, "--", "sh", "-c", 'echo 5 | "$0"', self.servant)
            self.assertEqual(self.tasks(trace), 5)
            providers = {name.split(":")[0] for name, in self.sql(trace, "select name from event_type")}
            self.assertEqual(providers, {"tickline"} | others)
        for context in "vpid", "vtid", "procname":
            self.assertIn(context, self.tickline("dump", trace).out)

    def test_nothing_is_dropped_and_others_stay_out(self):
        other, recorder = self.bystander(), self.start_recorder("--", self.servant)
        self.work(recorder, 400000)
        self.work(other, 3)
        self.finish(recorder)
        self.assertEqual((self.tasks(), self.losses(self.trace)), (400000, {}))

    def test_all(self):
        other, recorder = self.bystander(), self.start_recorder("--all", "--", self.servant)
        self.work(recorder, 10)
        self.work(other, 3)
        self.finish(recorder)
        self.assertEqual(self.tasks(), 13)

    def test_attaching_leaves_the_current_session_current(self):
        self.user.lttng("create", "mine", "--no-output")
        wanted, other, before = self.bystander(), self.bystander(), self.daemons()
        recorder = self.start_recorder("--pid", wanted.pid)
        self.assertIn("recording", recorder.stderr.readline())
        self.assertIn("mine", self.user.lttng("status").stdout)
        self.work(wanted, 10)
        self.work(other, 3)
        recorder.send_signal(signal.SIGINT)
        self.finish(recorder)
        self.assertEqual(self.tasks(), 10)
        self.assertIn("mine", self.user.lttng("status").stdout)
        self.assert_nothing_left(before)

    def test_a_daemon_that_was_not_running_ends_with_the_last_recording(self):
        self.user.process.terminate()
        self.user.process.wait()
        recorder = self.start_recorder()
        self.assertIn("recording", recorder.stderr.readline())
        self.record("--lttng", "--start")
        servant = self.bystander()
        self.work(servant, 4)
        self.finish(recorder)
        self.work(servant, 2)
        self.record("--stop", "-o", "later")
        self.assertEqual((self.tasks(), self.tasks(self.user.home / "later")), (4, 6))
        self.assert_nothing_left(set())

    def test_what_a_killed_recorder_left_is_saved(self):
        before, recorder = self.daemons(), self.start_recorder("--", self.servant)
        self.work(recorder, 9)
        self.assertNotIn("left behind", self.record("--lttng", "--", "true"))
        recorder.kill()
        recorder.communicate()
        messages = self.record("--lttng", "--", "/absent", status=1)
        self.assertIn("left behind", messages)
        self.assertIn("cannot run", messages)
        self.assertEqual(self.tasks(), 9)
        self.assertEqual(list(self.user.home.glob("tickline-*")), [])
        self.assert_nothing_left(before)

    def test_a_started_recording_is_watched_over(self):
        servant, before = self.bystander(), self.daemons()
        self.record("--lttng", "--start", "--pid", servant.pid, "-o", self.trace)
        self.work(servant, 5)
        servant.communicate()
        self.wait_until_halted()
        self.record("--stop")
        self.assertEqual(self.tasks(), 5)
        self.assert_nothing_left(before)

    def test_a_process_may_end_as_soon_as_its_recording_starts_but_not_before(self):
        servant, before = self.bystander(), self.daemons()
        (self.tmp / "lttng").write_text(f"""#!/bin/sh
{shutil.which("lttng")} "$@" || exit
case " $* " in *" start "*) kill {servant.pid}; sleep 0.2 ;; esac
""")
        self.user.share(self.tmp / "lttng")
        start = "--lttng", "--start", "--pid", servant.pid, "-o", self.trace
        self.record(*start, env={"PATH": f"{self.user.home}:{os.environ['PATH']}"})
        self.assertEqual(servant.wait(), -signal.SIGTERM)
        self.wait_until_halted()
        self.assertNotIn("no process", self.record("--stop"))
        self.assertIn("there is no process", self.record(*start[:4], status=1))
        self.assert_nothing_left(before)

    def test_what_is_in_the_way_is_kept(self):
        self.user.run("sh", "-c", "mkdir old && echo precious >old/file")
        for path in "old", "old/file":
            self.record("--lttng", "--force", "-o", path, "--", self.servant, status=1)
        self.assertEqual((self.user.home / "old/file").read_text(), "precious\n")

    def test_the_kernel_is_refused(self):
        before = self.daemons()
        messages = self.record("--lttng", "--kernel", "-o", self.trace, "--", self.servant, status=1)
        self.assertIn("--kernel needs lttng-modules and root's lttng-sessiond", messages)
        self.assertFalse(self.trace.exists())
        self.assert_nothing_left(before)

    def test_the_kernels_commands_against_a_stand_in(self):
        (self.tmp / "lttng").write_text(STAND_IN)
        self.user.share(self.tmp / "lttng")
        other = self.bystander()
        recorder = self.start_recorder("--kernel", "--", "sh", "-c", '"$0"; true', self.servant,
                                       env={"PATH": f"{self.user.home}:{os.environ['PATH']}"})
        self.work(recorder, 10)
        self.work(other, 3)
        self.finish(recorder)
        self.assertEqual(self.tasks(), 10)
        channel, events = (self.user.home / "kernel-commands").read_text().splitlines()
        self.assertRegex(channel, r"enable-channel --kernel -s tickline-\S+ .*--discard tickline$")
        self.assertRegex(events, r"enable-event --kernel -s tickline-\S+ -c tickline sched_switch,sched_waking,")


if __name__ == "__main__":
    main()
