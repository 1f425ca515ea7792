"""The probe's LTTng back end, against LTTng itself."""

import collections
import os
import re
import shutil
import subprocess
import unittest

import lttng_daemon
from marks_expected import check_marks
from support import BUILD, ROOT, Case, main

PROGRAMS = BUILD / "tests/programs"
CONTEXTS = ("vpid", "vtid", "procname")
SMALL_PACKETS = (*lttng_daemon.LOSSLESS, "--subbuf-size=4096", "--num-subbuf=256")
LOSSY = ("--subbuf-size=4096", "--num-subbuf=2")
SANITIZED = "TICKLINE_SANITIZE:STRING=\n" not in (BUILD / "CMakeCache.txt").read_text()
UNAVAILABLE = ("belongs to make test-all" if os.environ.get("TICKLINE_HEAVY") != "1" else
               "babeltrace2 is not installed" if not shutil.which("babeltrace2") else
               lttng_daemon.why_unavailable(BUILD))

# All but times and ids, which differ from one run to the next.
TABLES = [
    """select p.name as process, t.name as thread, k.name as track, k.type, hex(s.name) as zone,
        s.category, s.depth, up.name as parent, min(s.dur, 0) as unfinished,
        s.source_file, s.source_line, count(*)
    from slice s join track k on k.id = s.track_id left join slice up on up.id = s.parent_id
        left join thread t on t.utid = k.utid left join process p on p.upid = coalesce(t.upid, k.upid)
    where s.name not in ('tickline: stall', 'busy')
    group by 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11 order by 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11""",
    "select series, number, name from frame join thread using (utid) order by ts",
    """select count(distinct utid) as threads, count(distinct upid) as processes
    from slice s join thread_track k on k.id = s.track_id join thread using (utid)
    where s.name != 'busy'""",
    "select k.name, value from counter c join counter_track k on k.id = c.track_id order by ts",
    "select count(*) from event",
]


@unittest.skipIf(UNAVAILABLE, UNAVAILABLE)
class Recorded(Case):
    @classmethod
    def setUpClass(cls):
        cls.daemon = lttng_daemon.Daemon(BUILD).__enter__()
        cls.addClassCleanup(cls.daemon.__exit__)

    def record(self, program, *args, env=None, **session):
        with self.daemon.session(**session) as trace:
            done = self.daemon.run(self.daemon.share(PROGRAMS / program), *args, env=env)
        self.assertEqual(done.stderr, "")
        return trace

    def assert_like_the_ring(self, program, *args, **options):
        trace = self.record(program, *args, **options)
        self.tickline("record", "--force", "-o", "ring.tkl", "--", PROGRAMS / program, *args)
        self.assertTrue(any(self.sql(trace, query) for query in TABLES[:2]))
        for query in TABLES:
            self.assertEqual(self.sql(trace, query), self.sql("ring.tkl", query))
        self.assertEqual(self.losses(trace), self.losses("ring.tkl"))
        return trace

    def babeltrace(self, trace):
        return subprocess.run(["babeltrace2", "--clock-cycles", trace], check=True,
                              capture_output=True, errors="replace")

    def test_every_macro_whatever_the_contexts_and_buffers(self):
        per_process = (*lttng_daemon.LOSSLESS, "--buffers-pid")
        for session in {}, {"contexts": CONTEXTS}, {"channel": per_process}:
            with self.subTest(**session):
                check_marks(self, self.assert_like_the_ring("marks", **session))

    def test_babeltrace_reads_the_same_events(self):
        trace = self.record("marks")
        text = self.babeltrace(trace).stdout
        self.assertEqual(collections.Counter(re.findall(r" (tickline:\w+): ", text)),
                         dict(self.sql(trace, "select name, count from event_type")))
        begins = re.findall(r'^\[(\d+)\].*zone_begin: .* name = "(job)", category = "(\w+)"', text, re.M)
        self.assertEqual([(int(ts), *names) for ts, *names in begins],
                         self.sql(trace, "select ts, name, category from slice where name = 'job'"))
        self.assertRegex(text, r'tickline:log: .* level = 2, .* text = "low on memory"')
        manual = (ROOT / "docs/probe/lttng.md").read_text()
        for event, fields in re.findall(r" tickline:(\w+): .*probe_tid = \d+(.*)", text):
            [row] = [line for line in manual.split("\n") if re.match(rf"\|[^|]*`{event}`", line)]
            for field in re.findall(r", ([a-z]\w*) = ", fields):
                self.assertIn(f"`{field}`", row)

    def test_text_with_zeroes_or_longer_than_a_sub_buffer(self):
        trace = self.assert_like_the_ring("scenes", "odd-names", channel=SMALL_PACKETS)
        self.assertEqual(self.babeltrace(trace).stderr, "")

    def test_text_whose_rest_is_missing_is_counted(self):
        trace = self.record("scenes", "odd-names", exclude="tickline:text_rest")
        self.assertEqual(self.losses(trace), {"ctf_texts_cut": 3})
        self.assertEqual(self.sql(trace, "select length(name) from slice order by ts")[-2:], [(2048,)] * 2)

    def test_threads(self):
        for scene in "everything", "thread-exit", "frames-in-turns":
            with self.subTest(scene):
                self.assert_like_the_ring("scenes", scene)

    def test_thread_names(self):
        for contexts in (), CONTEXTS:
            trace = self.record("scenes", "thread-names", contexts=contexts)
            self.assertEqual(self.sql(trace, "select s.name as zone, t.name from slice s join thread_track k "
                                             "on k.id = track_id join thread t using (utid) order by 1"),
                             [("late", "named late"), ("main", "scenes"), ("stays", "scenes"),
                              ("twice", "our name, which is longer than the system's")])

    def test_forks(self):
        wrappers = [None] if SANITIZED else [None, "liblttng-ust-fork.so.1"]
        # GCC's sanitizer does not guard its locks across a fork, so a busy thread can stall the child.
        for scene in [("fork-in-zone",)] + [("fork-from-threads", 10)] * (not SANITIZED):
            for wrapper in wrappers:
                with self.subTest(scene=scene, wrapper=wrapper):
                    self.assert_like_the_ring("scenes", *scene, contexts=CONTEXTS,
                                              env={"LD_PRELOAD": wrapper})

    def test_exec_starts_a_new_process(self):
        self.assert_like_the_ring("scenes", "exec")

    def test_a_library_with_its_own_probe_is_unloaded(self):
        self.assert_like_the_ring("scenes", "plugin", self.daemon.share(PROGRAMS / "libplugin.so"))

    def test_signal_handlers(self):
        with self.daemon.session() as trace:
            alarms = int(self.daemon.run(self.daemon.share(PROGRAMS / "scenes"), "signals").stdout)
        self.assertEqual(self.sql(trace, "select name, count(*) from slice where dur >= 0 group by 1"),
                         [("handler", alarms), ("inner", 330_000), ("outer", 330_000)])

    def test_a_thread_is_not_cancelled_in_lttng(self):
        trace = self.record("lttng_hazards", "cancel", channel=SMALL_PACKETS)
        self.assertEqual(self.value(trace, "select count(*) from slice where dur >= 0"), 20_000)

    def test_an_instrumented_allocator(self):
        # Built here, since under a sanitizer the allocator is not the program's.
        cc = ["cc", "-D_GNU_SOURCE", "-DTICKLINE_ENABLE", "-I", ROOT / "include", "-I", ROOT / "src"]
        program, provider = self.tmp / "allocator", self.tmp / "plain.so"
        subprocess.run([*cc, ROOT / "tests/programs/lttng_hazards.c", BUILD / "tickline-probe.c",
                        "-o", program], check=True)
        subprocess.run([*cc, "-shared", "-fPIC", *ROOT.glob("src/lttng/*.c"), "-llttng-ust",
                        "-o", provider], check=True)
        trace = self.record(program, "allocate", env={
            "INSTRUMENT_ALLOCATOR": 1, "TICKLINE_LTTNG_LIBRARY": self.daemon.share(provider)})
        self.assertEqual(self.sql(trace, "select s.name from slice s join slice p on p.id = s.parent_id "
                                         "where p.name = 'allocate'"), [("malloc",)])

    def test_discarded_events_are_counted_and_pair_nothing_wrongly(self):
        trace = self.record("scenes", "pairs", 300_000, channel=LOSSY)
        discarded = sum(map(int, re.findall(r"discarded (\d+) event", self.babeltrace(trace).stderr)))
        self.assertGreater(discarded, 0)
        self.assertEqual(self.losses(trace)["ctf_events_discarded"], discarded)
        # With its start and its exit.
        self.assertEqual(self.value(trace, "select sum(count) from event_type") + discarded,
                         4 * 300_000 + 3)
        shapes = self.sql(trace, """
            select name, depth, children from slice left join
                (select parent_id as id, count(*) as children from slice group by 1) using (id)
            where dur >= 0 group by 1, 2, 3""")
        self.assertEqual(set(shapes) - {("inner", 0, None)}, {("inner", 1, None), ("outer", 0, 1)})

    def test_a_session_that_starts_late(self):
        scenes = self.daemon.share(PROGRAMS / "scenes")
        with self.daemon.start(scenes, "burst", 7, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as game:
            game.stdout.readline()
            with self.daemon.session() as trace:
                game.communicate(b"\n")
        self.assertEqual(self.sql(trace, "select s.name, tid, count(*) from slice s join thread_track k "
                                         "on k.id = track_id join thread using (utid) group by 1, 2"),
                         [("inner", game.pid, 7), ("outer", game.pid, 7)])

    def test_the_provider_is_found_where_other_libraries_are(self):
        check_marks(self, self.record("marks", env={"TICKLINE_LTTNG_LIBRARY": None,
                                                    "LD_LIBRARY_PATH": self.daemon.home}))


if __name__ == "__main__":
    main()
