"""Context switches and stack samples in a recording, from real perf events."""

import collections
import os
import shutil
import signal
import subprocess
import sys
import time
import unittest

import guest
from support import TICKLINE, Case, main, native_only
from test_probe import PROGRAMS
from test_record_modes import SERVANT, ModeCase

WORKLOAD = PROGRAMS / "workload"
NOBODY = 65534
STACKS = """
with recursive stack(id, text) as (
  select c.id, f.name from stack_profile_callsite c join stack_profile_frame f on f.id = frame_id
  where parent_id is null
  union all select c.id, text || ' ' || f.name from stack join stack_profile_callsite c
  on c.parent_id = stack.id join stack_profile_frame f on f.id = frame_id)
select t.name, text, unwind_error from perf_sample join stack on stack.id = callsite_id
join thread t using (utid)"""
OURS = {"main", "family", "simulate", "bake", "interrupted", "on_signal", "deep", "early", "spin", "crunch"}
FAMILY = {("physics", "simulate spin crunch", None), ("workload", "main family bake spin crunch", None)}


class Stacks(Case):
    def crunches(self, trace, *options):
        """The samples in `crunch`, by thread, the program's own frames, and error."""
        return collections.Counter(
            (thread, " ".join(name for name in text.split() if name in OURS), error)
            for thread, text, error in self.sql(trace, STACKS, *options) if "crunch" in text.split())


@native_only("perf events")
class Recorded(ModeCase, Stacks):
    def heed(self, messages):
        if "recording without context switches" in messages:
            self.skipTest(messages.splitlines()[0])

    def record(self, *command, options=()):
        done = self.tickline("record", "-o", "t.tkl", *options, "--", *command)
        self.heed(done.err)
        self.assertEqual(self.losses("t.tkl"), {})
        return done

    def attach(self, *options):
        recorder = self.spawn(TICKLINE, "record", "-o", "t.tkl", *options, stderr=subprocess.PIPE)
        self.heed(recorder.stderr.readline().decode())
        return recorder

    def held(self, *scenes):
        """A recorder whose program waits for a line."""
        self.record("true", options=["--force"])
        recorder = self.spawn(TICKLINE, "record", "--force", "-o", "t.tkl", "--", WORKLOAD, "report",
                              "wait", *scenes, stderr=subprocess.PIPE)
        recorder.stdout.readline()
        return recorder

    def switches(self):
        return dict(self.sql("t.tkl", "select end_state, count(*) from sched group by 1"))

    def test_stacks_are_whole_without_frame_pointers_and_named_without_the_program(self):
        program = shutil.copy(WORKLOAD, self.tmp)
        self.record(program, "early", "family", "signal", "deep")
        os.unlink(program)
        crunches = self.crunches("t.tkl")
        self.assertEqual(set(crunches), FAMILY | {
            ("workload", "main interrupted on_signal spin crunch", None),
            ("workload", "early spin crunch", None),
            ("workload", "crunch", "memory_invalid")})
        self.assertTrue(all(5 <= count <= 45 for count in crunches.values()), crunches)  # of 15
        self.assertEqual(self.sql("t.tkl", "select p.name, q.name as parent from process p left join "
                                           "process q on q.upid = p.parent_upid where p.pid order by p.upid"),
                         [("workload", None), ("workload", "workload")])
        self.assertRegex(self.tickline("summary", "t.tkl").out, r"Hottest functions\n.*\n.* crunch\n")

    def test_a_static_program_and_the_vdso(self):
        self.record(PROGRAMS / "workload_static", "family", "time")
        self.assertEqual({key[1:] for key in self.crunches("t.tkl")}, {key[1:] for key in FAMILY})
        self.assertGreater(sum("main ask_time" in text for _, text, _ in self.sql("t.tkl", STACKS)), 4)

    @unittest.skipUnless(shutil.which("strip"), "needs strip")
    def test_a_stripped_program_has_a_row_for_each_function_and_can_be_named_later(self):
        subprocess.run(["strip", "-o", self.tmp / "workload", WORKLOAD], check=True)
        self.record(self.tmp / "workload", "family")
        (self.tmp / "symbols").mkdir()
        shutil.copy(WORKLOAD, self.tmp / "symbols/other-name")
        named = self.crunches("t.tkl", "--symbols", "symbols")
        self.assertEqual(set(named), FAMILY)
        hottest = self.json("top", "t.tkl", "--samples")[0]
        self.assertRegex(hottest["name"], r"^workload\+0x")
        self.assertEqual(hottest["total_samples"], sum(named.values()))

    def test_an_exec_by_a_second_thread_leaves_the_switches_in_order(self):
        self.record(sys.executable, "-c", "import os, threading; threading.Thread("
                    "target=os.execlp, args=['sleep', 'sleep', '0.01']).start()")
        self.assertEqual(self.value("t.tkl", "select count(*) from sched where dur < 0"), 0)

    def test_the_rate(self):
        self.record(WORKLOAD, "signal", options=["--rate", 2000])
        self.assertGreater(sum(self.crunches("t.tkl").values()), 70)  # of 120
        for wrong in ["--rate", 0], ["--rate", 10001], ["--rate", 5, "--no-system"]:
            self.assertIn("--rate", self.tickline("record", *wrong, "--", "true", status=2).err)

    def test_blocked_and_preempted_are_as_the_kernel_counts_them(self):
        blocked, preempted = map(int, self.record(WORKLOAD, "naps", "turns", "report").out.split())
        switches = self.switches()
        self.assertGreater(min(blocked, preempted), 100)
        self.assertAlmostEqual(switches["S"], blocked, delta=20)
        self.assertAlmostEqual(switches["R"], preempted, delta=20)
        self.assertEqual(switches["X"], 4)

    def test_thousands_of_threads(self):
        self.record(WORKLOAD, "crowd")
        self.assertEqual(self.value("t.tkl", "select count(end_ts) from thread"), 2001)
        self.assertEqual(self.switches()["X"], 2001)

    def test_what_a_stopped_recorder_loses_is_counted(self):
        recorder = self.held("storm", "report")
        recorder.send_signal(signal.SIGSTOP)
        recorder.stdin.write(b"\n")
        switches = sum(map(int, recorder.stdout.readline().split()))
        recorder.send_signal(signal.SIGCONT)
        self.assertEqual(recorder.wait(), 0)
        lost = self.losses("t.tkl")["perf_task_records_lost"]
        kept = self.value("t.tkl", "select count from event_type where name = 'SWITCH'")
        self.assertAlmostEqual(lost + kept, 2 * switches, delta=200)
        self.assertIn(b"the kernel dropped", recorder.stderr.read())

    def test_a_killed_recorder_leaves_names_and_switches(self):
        recorder = self.held("family", "naps", "report", "wait")
        recorder.stdin.write(b"\n")
        recorder.stdout.readline()
        deadline = time.monotonic() + 20
        while (self.switches().get("S", 0) < 200 or len(self.crunches("t.tkl")) < 2) and time.monotonic() < deadline:
            time.sleep(0.2)
        recorder.kill()
        recorder.wait()
        self.assertGreaterEqual(self.switches()["S"], 200)
        self.assertEqual(set(self.crunches("t.tkl")), FAMILY)

    def test_zones_share_their_threads_and_clock_with_switches_and_samples(self):
        self.tickline("record", "-o", "t.tkl", "--rate", 2000, "--", "sh", "-c", 'exec "$0"', SERVANT,
                      input=b"200000\n")
        self.check_servant()

    def check_servant(self):
        if not self.value("t.tkl", "select count(*) from metadata where name = 'sampled_event'"):
            self.skipTest("perf events are refused")
        self.assertEqual(self.losses("t.tkl"), {})
        self.assertEqual(self.sql("t.tkl", "select name from thread where tid"), [("Servant",)])
        self.assertTrue(any("main" in text.split() for _, text, _ in self.sql("t.tkl", STACKS)))
        # A thread can only begin a zone while it runs.
        self.assertEqual(self.sql("t.tkl", """
            select count(*) > 10 as some, sum(not exists (select 1 from sched r where r.utid = k.utid
              and r.ts <= s.ts + 20000 and (r.dur < 0 or s.ts <= r.ts + r.dur + 20000))) as astray
            from slice s join thread_track k on k.id = track_id where s.id % 1000 = 999"""), [(1, 0)])

    def test_a_probe_that_joins_is_followed(self):
        servant = self.servant()
        recorder = self.attach("--rate", 2000)
        self.order(servant, 1)
        time.sleep(0.3)
        self.order(servant, 200_000)
        recorder.stdin.write(b"\n")
        self.assertEqual(recorder.wait(), 0)
        self.check_servant()

    def test_attaching_to_a_program_with_no_probe(self):
        program = self.spawn(WORKLOAD, "report", "wait", "family", "naps")
        program.stdout.readline()
        recorder = self.attach("--pid", program.pid)
        program.stdin.write(b"\n")
        self.assertEqual(recorder.wait(), 0)
        self.assertEqual(self.losses("t.tkl"), {})
        self.assertEqual(set(self.crunches("t.tkl")), FAMILY)
        self.assertAlmostEqual(self.switches()["S"], 205, delta=20)  # and so not twice over

    def test_the_flight_recorder_has_them_too(self):
        self.record(WORKLOAD, "family", "naps", options=["--last", "1min"])
        self.assertEqual(set(self.crunches("t.tkl")), FAMILY)
        self.assertGreaterEqual(self.switches()["S"], 200)

    def test_no_system(self):
        self.record(WORKLOAD, "signal", options=["--no-system"])
        self.assertEqual(self.sql("t.tkl", "select ts from sched union select ts from perf_sample"), [])

    def test_an_ordinary_user(self):
        self.tmp.chmod(0o777)
        programs = [shutil.copy(program, self.tmp) for program in (TICKLINE, WORKLOAD)]
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
        done = subprocess.run([programs[0], "record", "-o", "t.tkl", "--", programs[1], "family", "naps"],
                              cwd=self.tmp, capture_output=True, text=True, check=True, **user)
        self.heed(done.stderr)
        self.assertEqual(self.losses("t.tkl"), {})
        self.assertEqual(set(self.crunches("t.tkl")), FAMILY)
        self.assertGreaterEqual(self.switches()["S"], 200)


@guest.needs_guest
class InAGuest(Stacks):
    @classmethod
    def setUpClass(cls):
        record = "TICKLINE_TRACEFS=off tickline record -o t.tkl --rate 199"
        jobs = {"shared memory": guest.Job("mkdir -p -m 1777 /dev/shm")}
        for level in 3, 2, 1, 0:
            jobs[f"set {level}"] = guest.Job(f"echo {level} >/proc/sys/kernel/perf_event_paranoid")
            jobs[f"own {level}"] = guest.Job(f"{record} -- workload family naps", as_root=False)
            if level in (1, 0):
                jobs[f"all {level}"] = guest.Job(f"""
                    mkfifo go; workload wait signal <go & other=$!; exec 3>go
                    {record} --all -- sh -c "echo >&3; workload family; sleep 0.5"
                    wait $other""", as_root=False)
        jobs["not ours"] = guest.Job(f"{record} --pid 1 --duration 100ms", as_root=False)
        jobs["remove libdw"] = guest.Job("rm /usr/lib/*/libdw.so.1")
        jobs["no libdw"] = guest.Job(f"{record} -- workload signal", as_root=False)
        cls.results = guest.run(jobs, [TICKLINE, WORKLOAD])

    def result(self, job):
        result = self.results[job]
        self.assertEqual(result.status, 0, result.err)
        (self.tmp / "t.tkl").write_bytes(result.files["t.tkl"])
        return [line for line in result.err.splitlines() if "recording without" in line]

    def assert_whole(self):
        """An emulated recorder, under a sanitizer, may fall behind the samples."""
        self.assertLessEqual(set(self.losses("t.tkl")), {"perf_samples_lost"})

    def test_level_3_says_how_to_allow_it(self):
        self.assertEqual(self.result("own 3"), [
            "tickline: recording without context switches, stack samples; to allow it, "
            "run `sudo sysctl kernel.perf_event_paranoid=2`"])

    def test_lower_levels_give_our_own_programs(self):
        for level, modes in (2, ["user"]), (1, ["kernel", "user"]), (0, ["kernel", "user"]):
            with self.subTest(level):
                self.assertEqual(self.result(f"own {level}"), [])
                self.assert_whole()
                self.assertEqual(set(self.crunches("t.tkl")), FAMILY)
                self.assertEqual(self.sql("t.tkl", "select distinct cpu_mode from perf_sample order by 1"),
                                 [(mode,) for mode in modes])
                self.assertEqual(self.value("t.tkl", "select count(*) from process where pid"), 2)

    def test_all_needs_level_0(self):
        [line] = self.result("all 1")
        self.assertRegex(line, "other programs.*perf_event_paranoid=0")
        self.assertEqual(set(self.crunches("t.tkl")), FAMILY)
        self.assertEqual(self.result("all 0"), [])
        self.assert_whole()
        self.assertEqual(set(self.crunches("t.tkl")),
                         FAMILY | {("workload", "main interrupted on_signal spin crunch", None)})
        self.assertGreater(self.value("t.tkl", "select count(*) from sched where utid = 0"), 0)

    def test_another_users_process_is_refused(self):
        [line] = self.result("not ours")
        self.assertRegex(line, "of process 1; to allow it, run as root")
        self.assertEqual(self.losses("t.tkl"), {"perf_threads_not_attached": 1})

    def test_without_libdw_the_innermost_frames_are_kept(self):
        [line] = self.result("no libdw")
        self.assertRegex(line, "without callers; to allow it, install libdw")
        self.assertEqual(set(self.crunches("t.tkl")), {("workload", "crunch", "unsupported")})


if __name__ == "__main__":
    main()
