"""record --etw and the system's view, against a stand-in for wpr."""

import os
import subprocess
import time
from struct import pack
from xml.etree import ElementTree

from etl_scenes import D3D9, DXGI
from etl_writer import Trace
from support import CORPUS, FIXTURES, TICKLINE, main, needs_corpus
from test_probe import OWNED, PROGRAMS, SCENES, ProbeCase, native, pairs

GUID = "0a1b2c3d-1111-2222-3333-444455556666"
STRANGER, CHILD = 90000, 90100


class WprCase(ProbeCase):
    def setUp(self):
        super().setUp()
        self.wpr = self.tmp / "wpr"
        self.wpr.mkdir()
        self.env = dict(os.environ, WINEPATH=native(PROGRAMS / "stand-ins"), WPR_STAND_IN=native(self.wpr))

    def run_record(self, *words, status=0, **env):
        return self.tickline("record", *words, status=status, env={**self.env, **env})

    def start(self, *words):
        recorder = self.enterContext(subprocess.Popen(
            [TICKLINE, "record", *map(str, words)], cwd=self.tmp, env=self.env, text=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE))
        self.addCleanup(recorder.kill)
        return recorder

    def start_servant(self, *words):
        recorder = self.start(*words, "--", PROGRAMS / "servant.exe")
        print(2, file=recorder.stdin, flush=True)
        self.assertEqual(recorder.stdout.readline(), "done\n")
        return recorder

    def hand_back(self, data=None):
        (self.wpr / "new").write_bytes(data or (FIXTURES / "etl/scheduling.etl").read_bytes())
        (self.wpr / "new").rename(self.wpr / "trace.etl")

    def recorders_pid(self):
        [instance] = self.wpr.glob("tickline-*")
        return int(instance.name.split("-")[2])

    def providers(self):
        """Of the profile that was stopped last, which must hang together."""
        profiles = ElementTree.parse(self.wpr / "stopped.wprp").getroot().find("Profiles")
        defined = {(part.tag + "Id", part.get("Id")) for part in profiles if part.tag != "Profile"}
        self.assertEqual([one.get("LoggingMode") for one in profiles.iter("Profile")], ["File", "Memory"])
        for profile in profiles.iter("Profile"):
            self.assertEqual({(use.tag, use.get("Value")) for use in profile.iter() if use.get("Value")}, defined)
        self.assertLess({"CSwitch", "ReadyThread", "SampledProfile", "MemoryInfo"},
                        {keyword.get("Value") for keyword in profiles.iter("Keyword")})
        return [provider.get("Name") for provider in profiles.iter("EventProvider")]

    def assert_only_left(self, *names):
        self.assertEqual(sorted(set(os.listdir(self.tmp)) - {"state", "wpr"}), sorted(names))
        self.assertEqual([*self.wpr.glob("tickline-*"), *self.tmp.glob("state/tickline/*")], [])

    def wait_for_the_guard(self):
        """One that a quick --stop overtook has the note open for a moment, and so keeps its name."""
        self.wait_until(lambda: not list(self.tmp.glob("state/tickline/*")))


class Etw(WprCase):
    def test_a_program_and_the_profile(self):
        self.hand_back()
        done = self.run_record("--etw", f"My.Game,{{{GUID}}},Microsoft-Windows-Win32k,<a&'b\">,tickline",
                               "-o", "é t.etl", "--", "cmd", "/c", "set TICKLINE_BACKEND& exit 7", status=7)
        self.assertIn("TICKLINE_BACKEND=etw", done.out)
        self.assertEqual(self.providers(), [DXGI, D3D9, "*tickline", "*My.Game", GUID,
                                            "Microsoft-Windows-Win32k", "*<a&'b\">"])
        self.assertEqual((self.tmp / "é t.etl").read_bytes(), (self.wpr / "trace.etl").read_bytes())
        self.assert_only_left("é t.etl")

    def test_other_programs_events_stay_out(self):
        for words, expected in ([], ["child", "own"]), (["--all"], ["child", "other", "own"]):
            recorder = self.start_servant("--etw", *words, "--force", "-o", "t.etl")
            trace = Trace()
            trace.process(1, 1, 500, "game.exe", parent=self.recorders_pid())
            trace.process(2, 1, CHILD, "child.exe", parent=500)
            for ts, name, pid in (3, "own", 500), (4, "other", STRANGER), (5, "child", CHILD):
                trace.logged(ts, name, pid=pid, tid=pid + 4)
            self.hand_back(trace.bytes())
            recorder.communicate()
            self.assertEqual(self.sql("t.etl", "select name from event_type where name like 'Game.%' order by 1"),
                             [(f"Game.{name}",) for name in expected])
            self.assertEqual(b"other" in (self.tmp / "t.etl").read_bytes(), bool(words))
            self.assertEqual(self.losses("t.etl"), {})

    @needs_corpus
    def test_taking_events_out_of_a_real_file(self):
        [real] = CORPUS.glob("**/perfview-primitive-types*.etl")
        self.hand_back(real.read_bytes())
        self.run_record("--etw", "-o", "t.etl", "--", SCENES, "pairs", 0)
        before, after = (set(self.sql(trace, "select name, count from event_type"))
                         for trace in (real, "t.etl"))
        self.assertTrue(after and after < before, (before, after))
        self.assertEqual(self.losses("t.etl"), self.losses(real))

    def test_start_and_a_stop_that_fails_at_first(self):
        self.hand_back()
        self.run_record("--etw", "--start", WPR_REFUSE="-stop 80070005")
        self.assertIn("started already", self.run_record("--etw", "--start", status=1).err)
        self.assertIn("elevated", self.run_record("--stop", status=1, WPR_REFUSE="-stop 80070005").err)
        self.run_record("--stop", "-o", "t.etl")
        self.wait_for_the_guard()
        self.assert_only_left("t.etl")

    def stop_once_wpr_has(self):
        self.wait_until(lambda: not list(self.wpr.glob("tickline-*")))
        self.run_record("--stop", "-o", "t.etl", WPR_REFUSE="-stop 80070005")  # it is not asked again
        self.assertEqual((self.tmp / "t.etl").read_bytes(), (self.wpr / "trace.etl").read_bytes())
        self.assert_only_left("t.etl")

    def test_start_ends_after_its_duration(self):
        self.hand_back()
        self.run_record("--etw", "--start", "--duration", "100ms")
        self.stop_once_wpr_has()

    def test_start_ends_with_its_process(self):
        self.hand_back()
        other = self.start_servant("--no-system", "-o", "other.tkl")
        self.wait_until(lambda: self.sql("other.tkl", "select 1 from process where name = 'servant.exe'"))
        pid = self.value("other.tkl", "select pid from process where name = 'servant.exe'")
        self.run_record("--etw", "--start", "--all", "--pid", pid)
        time.sleep(0.5)
        self.assertTrue(list(self.wpr.glob("tickline-*")))
        other.communicate()
        (self.tmp / "other.tkl").unlink()
        self.stop_once_wpr_has()

    def test_after_a_restart_the_parts_are_kept(self):
        self.run_record("--etw", "--start")
        [instance] = self.wpr.glob("tickline-*")
        instance.unlink()
        (self.tmp / instance.name / "part.etl").touch()
        self.assertIn("what it had written is in", self.run_record("--stop", status=1).err)
        self.assertEqual(os.listdir(self.tmp / instance.name), ["part.etl"])
        self.wait_for_the_guard()
        self.assert_only_left(instance.name)

    def test_refusals_become_advice(self):
        for status, advice in [("c5585011", "elevated prompt"), ("c5583014", "end the other recording"),
                               ("c0ffee", "wpr -start failed with 0x00c0ffee")]:
            self.assertIn(advice, self.run_record("--etw", status=1, WPR_REFUSE=f"-start {status}").err)
        self.assertIn("wpr was not found", self.run_record("--etw", status=1, WINEPATH="").err)
        self.assert_only_left()

    def test_mistakes(self):
        for words, complaint in [(["--etw", "game.exe"], "comes after --"), (["--lttng"], "only on Linux"),
                                 (["--etw", "--no-system"], "does not go with")]:
            self.assertIn(complaint, self.run_record(*words, status=2).err)


class SystemsView(WprCase):
    def record_scene(self, *words):
        """The servant's pid and tid were another program's just before. Gives that pid, and its first tick."""
        recorder = self.start_servant(*words, "-o", "t.tkl")
        recorder.stdin.close()
        self.wait_until((self.wpr / "stopped.wprp").exists)
        [(pid, tid, ts)] = self.rows(f"select pid, tid, s.ts from {OWNED} join process using (upid) "
                                     "where s.name = 'life'")
        at, t = ts // 100, Trace()
        early = at - 10**8  # before the recorder started it
        for number, thread, name in (pid, tid, "earlier.exe"), (STRANGER, STRANGER + 4, "stranger.exe"):
            t.process(early - 90, 3, number, name)
            t.thread(early - 90, 3, number, thread)
        t.sample(early - 80, tid, 0x1000)
        t.thread(early - 70, 2, pid, tid)
        t.process(early - 70, 2, pid, "earlier.exe")
        for when, number, thread, name, parent in (early - 60, pid, tid, "servant.exe", 0), (early - 50, CHILD, CHILD + 4, "child.exe", pid):
            t.process(when, 1, number, name, parent)
            t.thread(when, 1, number, thread, "system's name")
        t.switch(at, 0, STRANGER + 4, tid)
        t.sample(at + 1, tid, 0x1000)
        t.switch(at + 10, 0, tid, STRANGER + 4)
        t.sample(at + 11, STRANGER + 4, 0x1000)
        t.switch(at + 12, 0, STRANGER + 4, CHILD + 4)
        t.sample(at + 13, CHILD + 4, 0x1000)
        t.ready(at + 20, 0, tid)
        t.switch(at + 30, 0, CHILD + 4, tid)
        for when in at + 40, at + 50:
            for number, thread in (pid, tid), (STRANGER, STRANGER + 4):
                t.event(when, DXGI, 42, t.pointers(1) + pack("<Ii", 0, 1), pid=number, tid=thread)
        self.hand_back(t.bytes())
        self.assertNotIn("without", recorder.stderr.read())
        self.assertEqual(recorder.wait(), 0)
        self.assertEqual(self.losses("t.tkl"), {})
        self.assert_only_left("t.tkl")
        return pid, at

    def owners(self, table):
        return [name for name, in self.rows(f"select distinct p.name from {table} x join thread t on t.utid = x.utid "
                                            "join process p on p.upid = t.upid order by 1")]

    def test_one_timeline_and_one_thread(self):
        pid, at = self.record_scene()
        self.assertEqual(self.providers(), [DXGI, D3D9])
        self.assertEqual(self.rows(
            f"select t.name, x.ts / 100 - {at} as tick, state, w.tid from {OWNED} join thread_state x on x.utid = t.utid "
            "left join thread w on w.utid = waker_utid where s.name = 'life' order by x.ts"),
            [("Servant", 0, "Running", None), ("Servant", 10, "Waiting", None),
             ("Servant", 20, "R", CHILD + 4), ("Servant", 30, "Running", None)])
        for table in "perf_sample", "sched", "thread_state":
            self.assertEqual(self.owners(table), ["child.exe", "servant.exe"])
        self.assertEqual(self.rows("select series, dur from frame"), [(f"servant.exe:{pid}", 1000)])
        self.assertEqual(self.rows("select name from process where cmdline != '' order by 1"),
                         [("child.exe",), ("servant.exe",)])

    def test_all(self):
        self.record_scene("--all")
        self.assertEqual(self.owners("perf_sample"), ["child.exe", "earlier.exe", "servant.exe", "stranger.exe"])

    def test_where_wpr_is_absent_or_refuses(self):
        for env, remedy in ({"WINEPATH": ""}, "PATH"), ({"WPR_REFUSE": "-start c5585011"}, "elevated prompt"):
            self.record(SCENES, "pairs", 3, env={**self.env, **env})
            self.assertRegex(self.done.err, rf"\Atickline: recording without context switches.*{remedy}\ntickline: saved")
            self.assertEqual(self.tree(), pairs(3))
            self.assert_only_left("t.tkl")

    def test_what_never_runs_wpr(self):
        self.hand_back()
        for option in "--no-system", "--last=1s":
            self.run_record(option, "--", SCENES, "pairs", 3)
        self.assertEqual(os.listdir(self.wpr), ["trace.etl"])

    def test_a_trace_that_cannot_be_joined_is_saved_apart(self):
        trace = Trace()
        trace.header["clock"] = 3
        self.hand_back(trace.bytes())
        self.record(SCENES, "pairs", 3, env=self.env, losses=True)
        self.assertEqual((self.tree(), self.losses("t.tkl")), (pairs(3), {"wpr_trace_lost": 1}))
        [apart] = self.tmp.glob("*.etl")
        self.assert_only_left("t.tkl", apart.name)

    def test_what_a_killed_recorder_left_is_saved(self):
        self.hand_back()
        recorder = self.start_servant("-o", "killed.tkl")
        self.record(SCENES, "pairs", 1, env=self.env)
        self.assertNotIn("left behind", self.done.err)
        recorder.kill()
        recorder.communicate()
        self.record(SCENES, "pairs", 1, env=self.env)
        self.assertIn("left behind", self.done.err)
        [saved] = self.tmp.glob("*.etl")
        self.assert_only_left("killed.tkl", "t.tkl", saved.name)


if __name__ == "__main__":
    main()
