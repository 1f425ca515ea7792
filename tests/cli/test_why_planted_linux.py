"""`why` on real recordings of the example, each with one of its faults planted."""

import os
import shutil
import subprocess

import guest
from support import BUILD, TICKLINE, main, native_only
from test_why import WhyCase

PROGRAMS = [TICKLINE, BUILD / "examples/swarm", BUILD / "examples/hog"]
NOBODY = 65534
FRAMES, PLANTED = 40, 10
# What the verdict must say, however the program was recorded.
VERDICTS = {
    "slower": r"Game (ran|took) longer in Update flock > Build grid\b",
    "calls": r"Game ran Draw > Plot birds more often\b.*: [\d,]+ calls, usually 1$",
    "lock": r"Game waited in Sync terrain > Terrain lock for Loader \(Load level 1 > Erode\)",
    "chain": r"Game waited in Migrate > Wait for jobs for Worker \d \(Plan routes > Wait for jobs\), "
             r"which waited for Worker \d \(Jobs > Find valley\)",
    "sleep": r"Game (slept|slept or was blocked|was) in Save game\b",
}
WAITS = "lock", "chain", "sleep"
# These two reach the game from another thread or program, some frames after they are planted.
LATER = {
    "lock": """select number from frame f, slice s where s.name = 'Erode'
               order by min(f.ts + f.dur, s.end_ts) - max(f.ts, s.ts) desc limit 1""",
    "rival": """select number from frame f, sched s join thread t on t.utid = s.utid
                where t.name = 'hog' and s.ts between f.ts and f.ts + f.dur
                group by 1 order by sum(s.dur) desc limit 1""",
}


class Planted(WhyCase):
    def verdict(self, fault):
        return self.why("t.tkl", "--frame", self.value("t.tkl", LATER[fault]) if fault in LATER else PLANTED)

    def require(self, fault, kind):
        verdict = self.verdict(fault)
        # On a busy machine the planted work may wait longer for a CPU than it runs.
        first = next(cause for cause in verdict["causes"] if cause["kind"] != "preempted")
        self.assertRegex(first["text"], "^" + VERDICTS[fault])
        self.assertEqual(first["kind"], kind)
        return verdict

    def require_rival(self):
        first = self.verdict("rival")["causes"][0]
        self.assertEqual(first["kind"], "preempted")
        self.assertRegex(first["text"], r"was preempted by hog\b")


@native_only("perf events")
class AsAnOrdinaryUser(Planted):
    def record(self, *args, **options):
        self.tmp.chmod(0o777)
        for program in PROGRAMS:
            shutil.copy(program, self.tmp)
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
        done = subprocess.run(["./tickline", "record", "--force", "-o", "t.tkl", *map(str, args)],
                              cwd=self.tmp, capture_output=True, text=True, check=True, **user, **options)
        if "recording without context switches" in done.stderr:
            self.skipTest(done.stderr.splitlines()[0])

    def test_with_the_defaults(self):
        for fault in VERDICTS:
            with self.subTest(fault):
                self.record("--", "./swarm", FRAMES, fault)
                self.require(fault, "blocked" if fault == "sleep" else "running")

    def test_with_the_probe_alone(self):
        for fault in VERDICTS:
            with self.subTest(fault):
                self.record("--no-system", "--", "./swarm", FRAMES, fault)
                self.assertIn("cannot tell running from waiting", self.require(fault, "zone")["advice"][0])

    def test_a_rival_that_was_started_with_the_game(self):
        self.record("--", "sh", "-c", f"./swarm {FRAMES} rival | ./hog",
                    preexec_fn=lambda: os.sched_setaffinity(0, [max(os.sched_getaffinity(0))]))
        # With no wakers in the trace, a wait for a CPU after a sleep reads as part of the sleep.
        frame = self.value("t.tkl", """select number from frame f join thread_state s using (utid)
            where s.state like 'R%' and s.state != 'Running' and s.ts between f.ts and f.ts + f.dur
            group by 1 order by sum(s.dur) desc limit 1""")
        causes = self.why("t.tkl", "--frame", frame)["causes"]
        self.assertRegex(next(cause for cause in causes if cause["kind"] != "blocked")["text"], r"was preempted by hog\b")


@guest.needs_guest
class InAGuest(Planted):
    @classmethod
    def setUpClass(cls):
        record = "ASAN_OPTIONS=detect_leaks=0:symbolize=0 tickline record -o t.tkl --rate 49"
        jobs = {"set up": guest.Job("""mkdir -pm 1777 /dev/shm; mount -t tracefs none /sys/kernel/tracing
                                       echo 2 >/proc/sys/kernel/perf_event_paranoid""")}
        for fault in WAITS:
            jobs[fault] = guest.Job(f"{record} -- swarm {30 if fault in LATER else PLANTED + 1} {fault}")
        pin = "taskset -p 1 $$; "
        jobs["rival"] = guest.Job(f"{pin}{record} -- swarm 14 rival | hog")
        jobs["suspect"] = guest.Job(f"{pin}{record} --all -- swarm 14 rival | hog", as_root=False)
        jobs["allow all"] = guest.Job("echo 0 >/proc/sys/kernel/perf_event_paranoid")
        jobs["stranger"] = guest.Job(f"{pin}{record} --all -- swarm 14 rival | hog", as_root=False)
        cls.results = guest.run(jobs, PROGRAMS)

    def take(self, job):
        self.assertEqual(self.results[job].status, 0, self.results[job].err)
        (self.tmp / "t.tkl").write_bytes(self.results[job].files["t.tkl"])

    def test_with_the_kernels_wakers(self):
        for fault in WAITS:
            with self.subTest(fault):
                self.take(fault)
                self.require(fault, "sleep" if fault == "sleep" else "running")

    def test_a_timer_is_an_interrupt_and_a_worker_is_not(self):
        self.take("sleep")
        self.assertEqual(self.sql("t.tkl", """
            select distinct z.name, irq_context from slice z, thread_state s
            join thread t on t.utid = s.utid join thread w on w.utid = s.waker_utid
            where t.name = 'Game' and s.ts between z.ts and z.end_ts and (z.name = 'Save game'
            and w.utid = 0 or z.name = 'Wait for jobs' and w.name like 'Worker%') order by 1"""),
                         [("Save game", 1), ("Wait for jobs", 0)])

    def test_a_rival_that_is_no_part_of_the_recording(self):
        for job in "rival", "stranger":
            with self.subTest(job):
                self.take(job)
                self.require_rival()

    def test_a_user_who_may_not_record_the_rival_learns_its_name_from_its_clock(self):
        self.take("suspect")
        self.assertEqual(self.sql("t.tkl", "select * from thread where name = 'hog'"), [])
        frame = self.value("t.tkl", f"select number from frame where number >= {PLANTED} order by dur desc limit 1")
        self.assertRegex(self.causes("t.tkl", "--frame", frame)[0][2], "not recorded, perhaps hog, the busiest")


if __name__ == "__main__":
    main()
