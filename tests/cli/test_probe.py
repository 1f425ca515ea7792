"""What the probe's macros become in a recording."""

import os
import subprocess

from support import BUILD, WINDOWS, Case, linux_only, main, native_only, not_under_tsan

PROGRAMS = BUILD / "tests/programs"
SCENES = PROGRAMS / ("scenes.exe" if WINDOWS else "scenes")
PLUGIN = PROGRAMS / ("libplugin.dll" if WINDOWS else "libplugin.so")
OWNED = "slice s join thread_track k on k.id = s.track_id join thread t using (utid)"


class ProbeCase(Case):
    def record(self, *command, losses=None, **options):
        self.done = self.tickline("record", "--force", "-o", "t.tkl", "--", *command, **options)
        if losses is None:
            self.assertEqual(self.losses("t.tkl"), {})

    def rows(self, query):
        return self.sql("t.tkl", query)

    def tree(self):
        """How many finished zones there are of each name and parent's name."""
        return {(name, parent): count for name, parent, count in self.rows(
            "select s.name, p.name as parent, count(*) from slice s left join slice p on p.id = "
            "s.parent_id where s.dur >= 0 and s.name != 'tickline: stall' group by 1, 2")}

    def unfinished(self):
        return [name for name, in self.rows("select name from slice where dur = -1 order by ts")]


def native(path):
    """As the programs under test spell it."""
    return "Z:" + str(path).replace("/", "\\") if WINDOWS else str(path)


def pairs(count, parent=None):
    return {("outer", parent): count, ("inner", "outer"): count}


class Macros(ProbeCase):
    def test_each_macro(self):
        self.record(SCENES, "everything")
        self.assertEqual(self.tree(), {("tick", None): 3, ("return_early", "tick"): 3,
                                       ("late", "return_early"): 1, ("moment", "tick"): 3})
        self.assertEqual(self.rows("select distinct dur from slice where name = 'moment'"), [(0,)])
        self.assertEqual(
            self.rows("select name, value from counter c join counter_track k on k.id = c.track_id "
                      "order by name, ts"),
            [("real", -0.25), ("real", 0.75), ("real", 1.75),
             ("whole", 1), ("whole", 2**20), ("whole", 2**40)])
        self.assertEqual(
            self.rows("select series, number, t.name as thread, p.name as process, ts + dur - "
                      "lead(ts, 1, ts + dur) over (order by ts) as gap from frame f join thread t "
                      "using (utid) join process p on p.upid = f.upid order by ts"),
            [("game", number, "Game", SCENES.name, 0) for number in range(3)])
        self.assertEqual(dict(self.rows("select name, count from event_type "
                                        "where name = lower(name)")),
                         {"zone": 7, "instant": 3, "counter": 6, "frame": 4, "thread_start": 1,
                          "thread_name": 1})

    def test_cpp_scopes(self):
        self.record(PROGRAMS / "scopes")
        self.assertEqual(self.tree(), {
            ("constructor", None): 2, ("destructor", None): 2, ("main", None): 1,
            ("first", "main"): 1, ("second", "first"): 1, ("raise_error", "second"): 1,
            ("handler", "main"): 1, ("lambda", None): 1})

    def test_outside_main(self):
        self.record(SCENES, "pairs", 0, env={**os.environ, "SCENE_OUTSIDE_MAIN": "1"})
        self.assertEqual(self.tree(), {("constructor", None): 1, ("atexit", None): 1,
                                       ("destructor", None): 1})

    def test_odd_names(self):
        self.record(SCENES, "odd-names", losses=True)
        long = bytes(97 + i % 26 for i in range(2**20))
        names = self.rows("select hex(name) from slice where name != 'tickline: stall' order by ts")
        self.assertTrue([bytes.fromhex(name) for name, in names] ==
                        [b"", b"a\0b", b"\xff\xfe", long[:1024], long[:1025], long, long])
        self.assertEqual(list(self.losses("t.tkl").values()), [1])

    def test_more_names_and_sites_than_any_table_holds(self):
        for scene, count in ("many-names", 200_000), ("many-sites", 40_000):
            self.record(SCENES, scene, count)
            self.assertEqual(self.rows("select count(*), count(distinct name) from slice "
                                       "where name != 'tickline: stall'"), [(count, count)])

    def test_times_are_the_monotonic_clock(self):
        for clock, slack_ns in ("counter", 20_000), ("system", 20):
            self.record(SCENES, "timed", env={**os.environ, "TICKLINE_CLOCK": clock})
            printed = list(map(int, self.done.out.split()))
            times = self.rows("select ts from slice order by ts")
            self.assertEqual(len(times), 20)
            for before, (ts,), after in zip(printed[::2], times, printed[1::2]):
                self.assertTrue(before - slack_ns <= ts <= after + slack_ns, (before, ts, after))

    @linux_only("signals")
    def test_zones_in_signal_handlers_are_kept_or_counted(self):
        self.record(SCENES, "signals", losses=True)
        tree = self.tree()
        kept = sum(tree.pop(key) for key in list(tree) if key[0] == "handler")
        self.assertEqual(tree, pairs(330_000))
        self.assertEqual(kept + sum(self.losses("t.tkl").values()), int(self.done.out))

    def test_without_a_recorder(self):
        for recorder in {}, {"TICKLINE_RECORDER": "tickline-ended"}:
            done = subprocess.run([PROGRAMS / "scenes", "pairs", "1000000"], env=recorder,
                                  capture_output=True)
            self.assertEqual((done.returncode, done.stdout, done.stderr), (0, b"", b""))


class Threads(ProbeCase):
    def test_short_lived_threads_share_rings(self):
        self.record(SCENES, "churn", 2000)
        self.assertLess(int(self.done.out), 20)
        self.assertEqual(self.tree(), pairs(2000))
        self.assertEqual(self.rows(f"select count(distinct utid) from {OWNED}"), [(2000,)])

    def test_a_crowd_loses_nothing(self):
        self.record(SCENES, "crowd")
        self.assertEqual(self.tree(), pairs(500_000))

    @not_under_tsan("has left a thread before its last destructor")
    def test_exit_with_zones_open_and_in_destructors(self):
        self.record(SCENES, "thread-exit")
        self.assertEqual(self.unfinished(), ["open"])
        tree = self.tree()
        self.assertGreaterEqual(tree.pop(("destructor", "open")), 3)
        self.assertEqual(tree, pairs(1))

    @native_only("the name of a program")
    def test_names(self):
        self.record(SCENES, "thread-names")
        self.assertEqual(dict(self.rows(f"select s.name, t.name as thread from {OWNED}")),
                         {"main": None if WINDOWS else "scenes", "late": "named late",
                          "stays": "still running",
                          "twice": "our name, which is longer than the system's"})

    def test_one_series_marked_by_many_threads(self):
        self.record(SCENES, "frames-in-turns")
        frames = self.rows("select number, dur > 0 from frame order by ts")
        self.assertEqual(frames, [(number, 1) for number in range(199)])


class Processes(ProbeCase):
    def outers_by_process(self):
        return [count for count, in self.rows(
            f"select count(*) from {OWNED} where s.name = 'outer' group by t.upid order by t.upid")]

    @linux_only("fork")
    def test_fork_with_a_zone_open(self):
        self.record(SCENES, "fork-in-zone")
        self.assertEqual(self.outers_by_process(), [3, 5])
        self.assertEqual(self.tree(), {("outer", None): 6, ("outer", "across the fork"): 2,
                                       ("inner", "outer"): 8, ("across the fork", None): 1})

    @linux_only("fork")
    def test_fork_from_a_threaded_program(self):
        self.record(SCENES, "fork-from-threads", 50)
        self.assertEqual(self.outers_by_process(), [10] * 50)

    @linux_only("exec")
    def test_spawn_closed_descriptors_and_exec(self):
        self.record(SCENES, "spawn-and-exec")
        self.assertEqual(self.outers_by_process(), [1, 3, 3])
        self.assertEqual(self.unfinished(), ["before exec"])
        self.assertEqual(self.value("t.tkl", "select count(a.end_ts) from process a join process b "
                                             "on a.pid = b.pid and a.upid < b.upid"), 1)

    def test_through_a_shell(self):
        (self.tmp / "both.bat").write_text("@%1 pairs 4\r\n@%1 pairs 4\r\n")
        shell = ["both.bat"] if WINDOWS else ["sh", "-c", '"$0" pairs 4 & "$0" pairs 4; wait']
        self.record(*shell, native(SCENES))
        self.assertEqual(self.outers_by_process(), [4, 4])

    def test_children_know_their_parent(self):
        self.record(SCENES, "children", 16)
        self.assertEqual(self.outers_by_process(), [1000] * 16)
        self.assertEqual(self.rows("select count(*) from process c join process p on p.upid = "
                                   "c.parent_upid where p.cmdline like '% children 16'"), [(16,)])

    @native_only("orphans")
    def test_a_child_that_outlives_the_program(self):
        self.record(SCENES, "outlive", 1300)
        self.assertEqual(self.tree(), pairs(2))

    def test_a_second_copy_of_the_probe_shares_the_thread(self):
        self.record(SCENES, "plugin", PLUGIN)
        self.assertEqual(self.tree(),
                         {("plugin", None): 2, ("host", None): 2, ("plugin", "host"): 2})
        self.assertEqual(self.rows(f"select count(distinct utid) from {OWNED}"), [(2,)])

    def test_scribbling_harms_no_other_process(self):
        self.record(SCENES, "beside-everything", "scribble", losses=True)
        self.assertEqual(self.tree()[("tick", None)], 3)
        # Which of them depends on what the recorder read first.
        self.assertTrue({"probe_records_damaged", "probe_events_dropped"} & set(self.losses("t.tkl")))


if __name__ == "__main__":
    main()
