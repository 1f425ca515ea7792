"""Unreal's context switches, stack samples and modules, and `top --samples`."""

import collections
import itertools
import random

from platform_trace import IMPORTANT, U32, WIDE, Trace
from support import CORPUS, FIXTURES, Case, expected_values, main, needs_corpus

A, B, C = 0xA, 0xB, 0xC


class Assembled(Case):
    def setUp(self):
        super().setUp()
        self.trace = Trace()

    def rows(self, query):
        return self.sql(self.trace.save(self.tmp), query)

    def top(self, *args):
        return [tuple(row.values()) for row in self.json("top", self.trace.save(self.tmp), *args)]


class Threads(Assembled):
    def runs(self):
        return self.rows("select ts / 1000, thread.name, pid from sched join thread using (utid) "
                         "left join process using (upid) order by ts")

    def test_a_switch_says_only_when_a_thread_ran(self):
        self.trace.run(7, 10, 25, core=3)
        self.trace.run(7, 40, 45, core=200)
        self.assertEqual(self.rows("select ts, dur, cpu, end_state from sched order by ts"),
                         [(10000, 15000, 3, None), (40000, 5000, 200, None)])
        self.assertEqual(self.rows("select ts, dur, cpu, state from thread_state order by ts"),
                         [(10000, 15000, 3, "Running"), (40000, 5000, 200, "Running")])
        self.assertEqual(self.rows("select tid, name, upid from thread where tid"),
                         [(7, None, None)])
        self.assertEqual(self.rows("select end_ts from trace_bounds"), [(45000,)])

    def test_a_backward_switch_is_counted(self):
        self.trace.run(7, 10, 5)
        self.assertEqual(self.runs(), [])
        self.assertEqual(self.losses(self.trace.save(self.tmp)), {"utrace_backward_switches": 1})

    def test_id_zero_is_the_idle_thread(self):
        self.trace.run(0, 10, 20)
        self.assertEqual(self.rows("select utid, (select count(*) from thread_state) from sched"),
                         [(0, 0)])

    def test_one_row_whatever_arrives_first(self):
        steps = [lambda t: t.thread(2, 100, "Game"), lambda t: t.name(100, 50, "game.exe"),
                 lambda t: (t.run(100, 10, 20), t.sample(100, 15, A)),
                 lambda t: t.zone(2, "Tick", 11, 19)]
        for order in itertools.permutations(steps):
            self.trace = Trace()
            for step in order:
                step(self.trace)
            self.trace.thread(2, 100, "Game")
            self.assertEqual(self.rows(
                "select t.name, pid, (select count(*) from sched where utid = t.utid) as runs, "
                "(select count(*) from perf_sample where utid = t.utid) as samples, "
                "(select count(*) from thread_track where utid = t.utid) as tracks "
                "from thread t left join process using (upid) where tid = 100"),
                [("Game", 50, 1, 1, 2)])

    def test_other_processes(self):
        self.trace.run(7, 10, 20)
        self.trace.name(7, 70, "old name")
        self.trace.name(7, 70, "compositor ☃")
        self.trace.name(8, 70, "mixer")
        self.trace.run(8, 30, 40)
        self.assertEqual(self.runs(), [(10, "compositor ☃", 70), (30, "mixer", 70)])
        self.assertEqual(self.rows("select count(*) from process where pid = 70"), [(1,)])

    def test_an_id_passes_from_holder_to_holder(self):
        self.trace.thread(2, 1, "Main")
        self.trace.name(1, 50, "game.exe")
        for time, announce in [(10, lambda t: t.thread(3, 100, "First")),
                               (20, lambda t: t.thread(4, 100, "Second")),
                               (30, lambda t: t.name(100, 60, "daemon")),
                               (40, lambda t: t.name(100, 61, "shell")),
                               (50, lambda t: t.thread(5, 100, "Third"))]:
            announce(self.trace)
            self.trace.run(100, time, time + 5)
        self.assertEqual(self.runs(), [(10, "First", 50), (20, "Second", 50), (30, "daemon", 60),
                                       (40, "shell", 61), (50, "Third", 50)])
        self.assertEqual(self.rows("select count(*) from thread where tid = 100"), [(5,)])

    def test_first_events_settle_a_reuse_that_is_announced_early_or_late(self):
        def announce(trace):
            for thread, time in [(3, 12), (4, 32), (5, 52)]:
                trace.thread(thread, 100, f"T{thread}")
                trace.first_event(thread, time)

        def run(trace):
            for time in range(10, 70, 10):
                trace.run(100, time, time + 5)

        for order in itertools.permutations([announce, run]):
            self.trace = Trace()
            for step in order:
                step(self.trace)
            self.assertEqual([name for _, name, _ in self.runs()],
                             ["T3", "T3", "T4", "T4", "T5", "T5"])


class Timeline(Assembled):
    def zones(self):
        return self.rows("select s.name, depth, ts / 1000, end_ts / 1000 from slice s join track "
                         "on track.id = track_id where type = 'samples' order by ts, depth")

    def test_the_default_interval(self):
        self.trace.sample(7, 2000, A, B)
        self.assertEqual(self.zones(), [("0xa", 0, 1500, 2500), ("0xb", 1, 1500, 2500)])
        self.assertEqual(self.rows("select value from metadata where name = 'sampling_interval_us'"),
                         [("1000",)])

    def test_neighbours(self):
        for time, stack in [(100, [A, B]), (160, [A, C]), (310, [A, B]), (461, [A, B])]:
            self.trace.sample(7, time, *stack)
        self.trace.interval(100)
        self.assertEqual(self.zones(), [
            ("0xa", 0, 50, 360), ("0xb", 1, 50, 130), ("0xc", 1, 130, 210),  # cut at the midpoint
            ("0xb", 1, 260, 360),  # 1.5 intervals later, the root is still shared
            ("0xa", 0, 411, 511), ("0xb", 1, 411, 511)])

    def test_only_frames_from_the_root_are_shared(self):
        self.trace.interval(100)
        self.trace.sample(7, 100, A, C)
        self.trace.sample(7, 200, B, C)
        self.trace.sample(7, 300)
        self.assertEqual(self.zones(), [("0xa", 0, 50, 150), ("0xc", 1, 50, 150),
                                        ("0xb", 0, 150, 250), ("0xc", 1, 150, 250)])

    def test_time_that_goes_backwards_is_raised(self):
        self.trace.interval(100)
        self.trace.sample(7, 200, A)
        self.trace.sample(7, 120, B)
        self.assertEqual(self.zones(), [("0xa", 0, 150, 200), ("0xb", 0, 200, 250)])
        self.assertEqual(self.losses(self.trace.save(self.tmp)), {})

    def test_reports_on_zones_leave_samples_out(self):
        self.trace.thread(2, 7, "Game")
        self.trace.zone(2, "Tick", 1000, 1200)
        self.trace.sample(7, 1100, A)
        path = self.trace.save(self.tmp)
        self.assertEqual([row[0] for row in self.top()], ["Tick"])
        self.assertEqual([row[3] for row in self.top("--tree")], ["Tick"])
        self.assertIn(", 1 zone\n", self.tickline("summary", path).out)
        self.assertIn("no zone", self.tickline("frames", path, "--frame-zone", "0xa", status=1).err)


class Modules(Assembled):
    def leaves(self):
        return [name for name, in self.rows(
            "select f.name from perf_sample join stack_profile_callsite c on c.id = callsite_id "
            "join stack_profile_frame f on f.id = frame_id order by ts")]

    def test_late_modules_and_unloading(self):
        self.trace.sample(7, 1000, 0x1010)
        self.trace.load("C:\\Game\\First.dll", 0x1000, 0x100)
        self.trace.sample(7, 2000, 0x1100)
        self.trace.unload(0x1000)
        self.trace.load("Second.dll", 0x1008, 0x20)
        self.trace.sample(7, 3000, 0x1010)
        expected = ["First.dll+0x10", "0x1100", "Second.dll+0x8"]
        self.assertEqual(self.leaves(), expected)
        self.assertEqual(self.rows("select name from slice order by ts"), [(n,) for n in expected])

    def test_old_traces_shift_the_base(self):
        self.trace = Trace({
            "Diagnostics.ModuleInit": (IMPORTANT, dict(SymbolFormat=U32)),
            "Diagnostics.ModuleLoad": (IMPORTANT, dict(Base=U32, Size=U32, Name=WIDE))})
        self.trace.event("Diagnostics.ModuleInit", 0)
        self.trace.load("Game", 0x7FF61234, 0x100)
        self.trace.sample(7, 1000, 0x7FF612340020)
        self.assertEqual(self.leaves(), ["Game+0x20"])

    def test_a_cut_file_keeps_what_came_before(self):
        whole = (FIXTURES / "utrace/platform.utrace").read_bytes()
        query = ("select (select count(*) from sched) as runs, (select count(*) from perf_sample) "
                 "as samples, (select count(*) from stack_profile_mapping) as modules")
        self.assertEqual(self.json("sql", "-", query, input=whole),
                         [{"runs": 3, "samples": 3, "modules": 2}])
        self.assertEqual(self.json("sql", "-", query, input=whole[:-1]),
                         [{"runs": 3, "samples": 2, "modules": 2}])


class Top(Assembled):
    def setUp(self):
        super().setUp()
        self.trace.load("Game", 0, 0xC)
        self.trace.thread(2, 7, "Main")
        self.trace.name(8, 80, "Other")
        for tid, time, stack in [(7, 1000, [A, B, A, B]), (7, 2000, [A, B]), (7, 3000, []),
                                 (8, 4000, [A, C])]:
            self.trace.sample(tid, time, *stack)

    def test_recursion_counts_once(self):
        expected = [("Game+0xb", "Game", 2, 2), ("0xc", None, 1, 1), ("Game+0xa", "Game", 0, 3)]
        self.assertEqual(self.top("--samples"), expected)
        self.assertEqual(self.top(), expected)  # there are no zones
        self.assertEqual(self.top("--sort", "total", "--limit", 2), [expected[2], expected[0]])

    def test_the_tree(self):
        self.assertEqual(self.top("--tree"), [
            (0, None, 0, "Game+0xa", 0, 3), (1, 0, 1, "Game+0xb", 1, 2), (2, 1, 2, "Game+0xa", 0, 1),
            (3, 2, 3, "Game+0xb", 1, 1), (4, 0, 1, "0xc", 1, 1)])
        self.assertEqual(len(self.top("--tree", "--limit", 2)), 2)

    def test_filters(self):
        other = [("0xc", None, 1, 1), ("Game+0xa", "Game", 0, 1)]
        for option in [("--thread", "Other"), ("--process", 80), ("--from", 4000000)]:
            self.assertEqual(self.top(*option), other)
        self.assertEqual(self.top("--to", 2000000)[0], ("Game+0xb", "Game", 1, 1))

    def test_formats(self):
        def lines(*args):
            return self.tickline("top", self.trace.save(self.tmp), "-n", 1, *args).out.splitlines()

        self.assertEqual(lines("--format", "tsv"),
                         ["name\tmodule\tself_samples\ttotal_samples", "Game+0xb\tGame\t2\t2"])
        self.assertEqual(lines("--format", "csv")[1], "Game+0xb,Game,2,2")
        self.assertEqual(lines(), ["self  share  total  share  module  function",
                                   "   2  66.7%      2  66.7%  Game    Game+0xb",
                                   "2 more functions; --limit 0 lists them all.",
                                   "Samples that have no stack, and are not counted: 1."])
        self.assertEqual(lines("--tree")[1].split(), ["3", "100.0%", "0", "Game+0xa"])

    def test_misuse(self):
        path = self.trace.save(self.tmp)
        self.assertIn("self or total", self.tickline("top", path, "--sort", "max", status=2).err)
        self.assertIn("no stack samples",
                      self.tickline("top", "--samples", FIXTURES / "utrace/frames.utrace").err)

    def test_random_stacks_agree_with_a_plain_count(self):
        self.trace, dice = Trace(), random.Random(1)
        stacks = [dice.choices(range(1, 9), k=dice.randint(1, 9)) for _ in range(1500)]
        for time, stack in enumerate(stacks):
            self.trace.sample(dice.randint(1, 3), time, *stack)
        own = collections.Counter(stack[-1] for stack in stacks)
        total = collections.Counter(address for stack in stacks for address in set(stack))
        self.assertCountEqual(self.top(), [(hex(a), None, own[a], total[a]) for a in total])


@needs_corpus
class Corpus(Case):
    def test_every_platform_value(self):
        trace = CORPUS / "utrace/ue56-platform.utrace"
        found = dict(self.sql(trace, """
            with run as (select tid, cpu, dur / 100 as cycles from sched join thread using (utid))
            select 'core.' || cpu || '.busy_cycles' as key, sum(cycles) as n from run group by cpu
            union all select 'sys.' || tid || '.on_cpu_cycles', sum(dur) / 100
                from thread_state join thread using (utid) where state = 'Running' group by tid
            union all select 'sys.' || tid || '.switches', count(*) from run group by tid
            union all select 'sys.' || tid || '.samples', count(*)
                from perf_sample join thread using (utid) group by tid
            union all select 'sys.' || tid || '.name', name from thread where upid > 1
            union all select name, value from metadata where name = 'sampling_interval_us'
            union all select 'stack_addresses', sum(depth + 1)
                from perf_sample join stack_profile_callsite c on c.id = callsite_id"""))
        self.assertEqual({f"platform.{key}": str(value) for key, value in found.items()},
                         {key: value for key, value in expected_values(trace).items()
                          if key.startswith("platform.")})
        self.assertEqual(self.losses(trace), {})


if __name__ == "__main__":
    main()
