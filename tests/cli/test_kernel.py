"""Linux's and Windows' kernel events, as Perfetto traces carry them."""

import random

import kernel_scenes as scenes
from kernel_scenes import bundle, compact, event, mark, message, release, switch
from support import CORPUS, Case, expected_values, main, needs_corpus

SCHED = "select ts, dur, cpu, tid, end_state, priority from sched join thread using (utid) order by 1"
STATES = """select ts, dur, t.tid, state, cpu, w.tid as waker, io_wait, blocked_function
            from thread_state s join thread t on t.utid = s.utid
            left join thread w on w.utid = waker_utid """
SLICES = "select ts, dur, name from slice order by 1"
ERASED = 2**32 - 1


class Scenes(Case):
    def write(self, data):
        (self.tmp / "trace").write_bytes(data)
        return self.tmp / "trace"

    def test_compact_and_plain_events_merge_across_cpus(self):
        trace = self.write(scenes.SCHEDULING)
        self.assertEqual(self.sql(trace, SCHED), [
            (100, 100, 0, 7, "D", -1), (200, 200, 0, 8, "S", -1), (350, 150, 1, 7, "R+", -1),
            (400, -1, 0, 0, None, 120), (500, -1, 1, 0, None, -1)])
        self.assertEqual(self.sql(trace, STATES + "where t.tid = 7 order by 1"), [
            (100, 100, 7, "Running", 0, None, None, None),
            (200, 100, 7, "D", None, None, 1, "io_schedule"),
            (300, 50, 7, "R", None, 8, None, None),
            (350, 150, 7, "Running", 1, None, None, None),
            (500, -1, 7, "R+", None, None, None, None)])
        self.assertEqual(self.sql(trace, """select name, cpu, value from counter
            join cpu_counter_track t on t.id = track_id"""), [("cpufreq", 3, 1800000)])
        self.assertEqual(self.sql(trace, """select name, key, int_value from event
            join args using (arg_set_id) order by ts"""),
            [("softirq_entry", "vec", 9), ("ftrace_9000", "2", 5), ("my_probe", "size", -3)])
        self.assertEqual(self.value(trace, "select count from event_type where name = 'sched_switch'"), 5)
        self.assertEqual(self.losses(trace), {})

    def test_events_that_the_trace_describes(self):
        trace = self.write(scenes.DESCRIBED)
        self.assertEqual(self.sql(trace, """select ts, name, key, coalesce(int_value, string_value)
            from event join args using (arg_set_id) order by 1, 3"""),
            [(1, "my_probe", "2", 6), (1, "my_probe", "a_b", "x"), (1, "my_probe", "size", -3),
             (2, "my_probe", "size", 4)])
        self.assertRegex(self.tickline("dump", trace).out, "my_probe.*size")

    def test_prev_state_follows_the_kernel(self):
        for version, bits, state in [
                ("4.4.0", 0x800, "R+"), ("4.9.1", 0x1000, "R+"), ("4.9.1", 0x82, "DK"),
                ("4.9.1", 0x402, "I"), ("4.9.1", 0x40, "x"), ("4.14.0", 0x40, "P"),
                ("6.1", 0x80, "I"), ("6.1", 0x200, None), ("", 0x100, "R+"), ("", 0x402, "I")]:
            trace = self.write(release(version) + bundle(0, switch(1, 0, 0, 7), switch(2, 7, bits, 0)))
            self.assertEqual(self.sql(trace, SCHED)[0][4], state, (version, bits))
            self.assertEqual(self.losses(trace), {} if state else {"task_state_invalid": 1})

    def test_markers(self):
        trace = self.write(scenes.MARKERS)
        self.assertEqual(self.sql(trace, SLICES), [
            (10, 20, "a|b"), (20, 0, "tick"), (60, 20, "load"), (90, 20, "get"), (100, 0, "ping")])
        self.assertEqual(self.value(trace, "select extract_arg(arg_set_id, 'buf') from event where ts = 120").strip(),
                         "hello")
        self.assertEqual(self.sql(trace, """select t.name, pid, value from counter
            join process_counter_track t on t.id = track_id join process using (upid)"""),
            [("fps", 5, 59.5)])

    def test_markers_of_drivers(self):
        for kind, name, flag, begin, end in [
                (80, 2, 3, 1, 0), (333, 2, 5, 1, 0), (333, 2, 3, *b"BE"), (348, 4, 5, *b"BE"),
                (349, 4, 5, *b"BE"), (350, 1, 3, *b"BE"), (467, 4, 2, *b"BE"), (484, 2, 4, *b"BE"),
                (490, 4, 5, *b"BE")]:
            trace = self.write(bundle(0, event(10, 7, kind, name, "commit", flag, begin),
                                      event(20, 7, kind, name, "no type"), event(30, 7, kind, flag, end)))
            self.assertEqual(self.sql(trace, SLICES), [(10, 20, "commit")], kind)
            self.assertEqual(self.sql(trace, "select ts from event"), [(20,)], kind)

    def test_a_gap_invents_no_time(self):
        trace = self.write(scenes.LOSS)
        self.assertEqual(self.sql(trace, SLICES), [(110, -1, "cut"), (120, -1, "job"), (910, 10, "job")])
        self.assertEqual(self.sql(trace, "select ts, dur from sched where dur > 0"), [(500, 100)])
        self.assertEqual(self.sql(trace, "select ts, dur from thread_state where cpu >= 0 order by 1"),
                         [(100, 0), (500, 100), (900, -1)])
        self.assertEqual(self.losses(trace), {"ftrace_gaps": 1})
        self.assertEqual(self.gaps(trace), [("ftrace_gaps", 120, 780, 1, None, 0)])

    def test_a_cpu_whose_start_was_overwritten(self):
        early = bundle(0, message(10, 50), mark(100, 7, "B|5|cut"), mark(400, 7, "E|5"))
        for field in [9, 10]:
            trace = self.write(early + bundle(1, message(field, 200), mark(300, 7, "B|5|whole")))
            self.assertEqual(self.sql(trace, "select name, dur, depth from slice order by ts"),
                             [("cut", -1, 0), ("whole", 100, 0)])
            self.assertEqual(self.losses(trace), {"ftrace_gaps": 1})
        trace = self.write(early + bundle(1, message(10, 60), mark(300, 7, "I|5|tick")))
        self.assertEqual(self.sql(trace, SLICES), [(100, 300, "cut"), (300, 0, "tick")])
        self.assertEqual(self.losses(trace), {})

    def test_a_lost_switch_invents_no_time(self):
        trace = self.write(bundle(0, switch(100, 0, 0, 7), switch(900, 8, 1, 0))
                           + bundle(1, switch(500, 0, 0, 7), switch(600, 7, 1, 0)))
        for table in ["sched", "thread_state"]:
            self.assertEqual(self.sql(trace, f"select ts, dur from {table} where dur > 0"), [(500, 100)])
        self.assertEqual(self.losses(trace), {"mismatched_sched_switch_tids": 1})
        self.assertEqual(self.gaps(trace), [("mismatched_sched_switch_tids", 100, 800, 1, None, 0)])

    def test_a_waking_counts_at_the_very_time_its_thread_blocks(self):
        trace = self.write(bundle(0, compact([], [(200, 7)]))
                           + bundle(1, compact([(100, 0, 7), (200, 1, 0), (300, 0, 7)])))
        self.assertEqual(self.sql(trace, "select state, dur from thread_state order by id"),
                         [("Running", 100), ("S", 0), ("R", 100), ("Running", -1)])

    def test_damage_lies_between_the_bundles_around_it(self):
        first, second, third = (bundle(0, switch(ts, 0, 0, 7), switch(ts + 1, 7, 1, 0)) for ts in (10, 20, 30))
        for damage, name, count in (bytes(9), "damaged_packet_bytes", 9), (bundle(9999, switch(1, 0, 0, 7)), "cpu_invalid", 1):
            trace = self.write(first + second + damage + third)
            self.assertIn((name, 20, 10, count, None, None), self.gaps(trace))

    def test_a_malformed_event_is_marked_at_its_time(self):
        trace = self.write(bundle(1, switch(10, 0, 0, 7), message(2, message(1, 15, 2, 7, 4, b"\x08")), switch(20, 7, 1, 0)))
        self.assertEqual(self.gaps(trace), [("malformed_messages", 15, 0, 1, None, 1)])

    def test_a_missing_bundle_is_a_gap(self):
        for previous_end, dur in [(100, 800), (500, -1)]:
            trace = self.write(bundle(0, compact([(100, 0, 7)]))
                               + bundle(0, compact([(900, 1, 0)]), message(10, previous_end)))
            self.assertEqual(self.sql(trace, SCHED)[0][1], dur)

    def test_the_local_clock_moves_to_boot_time(self):
        trace = self.write(bundle(0, switch(100, 0, 0, 7), message(5, 3, 6, 1000, 7, 6000)))
        self.assertEqual(self.value(trace, "select ts from sched"), 5100)

    def test_every_source_shares_a_thread_until_its_id_is_reused(self):
        trace = self.write(scenes.LIVES)
        self.assertEqual(self.sql(trace, """select t.name, pid, t.start_ts, t.end_ts, sched.ts,
            (select count(*) from thread_track k where k.utid = t.utid) as tracks
            from thread t join process using (upid) left join sched using (utid)
            where tid = 7 order by 3"""),
            [("a long name for a worker", 5, 100, 310, 200, 1), ("t7", 7, 400, None, 500, 0)])

    def test_dump(self):
        out = self.tickline("dump", self.write(scenes.SCHEDULING + scenes.WINDOWS)).out
        for line in [r"sched_switch.*next_comm.*task.*next_pid\W+8\b.*next_prio\W+-1.*prev_state\W+2",
                     r"softirq_entry.*vec\W+9", r"my_probe.*size\W+-3",
                     r"c_switch.*new_thread_priority\W+8", r"standby_page_counts\W+1\W+2"]:
            self.assertRegex(out, line)

    def test_file_events_with_no_request_address_do_not_pair(self):
        events = message(1, 0, 2, message(1, 10, 7, message(7, "a")), 2, message(1, 30, 12, b""))
        self.assertEqual(self.sql(self.write(scenes.packet(95, events)), SLICES),
                         [(10, 0, "CreateFile"), (30, 0, "EndOperation")])

    def test_each_windows_state_as_the_enum_and_as_the_integer(self):
        states = ["Initialized", "R", "Running", "Stand By", "T", "Waiting", "Transition",
                  "Deferred Ready", "Waiting", "Waiting", None]
        for field, factor in (8, 1), (13, 2):  # the integer is zigzag
            switches = [message(1, 100 + n, 2, message(1, 10 + n, 2, 9 + n, field, factor * max(n - 1, 0)))
                        for n in range(len(states) + 1)]
            trace = self.write(scenes.packet(95, message(1, 0, *(x for one in switches for x in (2, one)))))
            self.assertEqual(self.sql(trace, "select end_state from sched where dur > 0 order by ts"),
                             [(state,) for state in states], field)
            self.assertEqual(self.losses(trace), {"task_state_invalid": 1})

    def test_windows(self):
        trace = self.write(scenes.WINDOWS)
        self.assertEqual(self.sql(trace, SCHED), [
            (100, 100, 0, 7, "Waiting", 8), (200, 100, 0, ERASED, None, 0), (300, -1, 0, 7, None, 0)])
        self.assertEqual(self.sql(trace, STATES + "where t.tid = 7 and cpu is null order by 1"), [
            (200, 50, 7, "Waiting", None, None, 1, "WrPageIn"), (250, 50, 7, "R", None, ERASED, None, None)])
        self.assertEqual(self.sql(trace, SLICES), [(310, 20, "CreateFile"), (340, 50, "DiskWrite")])
        self.assertEqual(self.sql(trace, "select count(*), sum(value) from counter"), [(12, 12)])
        self.assertEqual(self.losses(trace), {"task_state_invalid": 1})

    def test_bundles_of_any_size_and_order_merge_in_little_memory(self):
        dice, bundles, rows, ts = random.Random(1), [], [[], [], []], 0
        for _ in range(60000):
            ts += dice.choice([1, 900, 70000, 2**36 if dice.random() < 0.001 else 5])
            cpu = dice.choices(range(3), [60, 39, 1])[0]
            rows[cpu].append((ts, 1, 10 * (cpu + 1) + len(rows[cpu]) % 2))
        for cpu, left in enumerate(rows):
            while left:
                size = dice.randint(1, 3000)
                part, left = left[:size], left[size:]
                plain = (switch(at, tid ^ 1, state, tid) for at, state, tid in part)
                bundles.append(bundle(cpu, *([compact(part)] if size % 3 else plain)))
        dice.shuffle(bundles)
        trace = self.write(b"".join(bundles))
        expected = sorted((a[0], b[0] - a[0], a[2]) for cpu in rows for a, b in zip(cpu, cpu[1:]))
        self.assertTrue(expected == self.sql(
            trace, "select ts, dur, tid from sched join thread using (utid) where dur >= 0 order by 1",
            "--memory", "1M"))
        self.assertEqual(self.losses(trace), {})


@needs_corpus
class Corpus(Case):
    folder = CORPUS / "perfetto"

    def test_sched(self):
        for name in ["android11-sched", "android12-cpu-samples", "android13-app-startup",
                     "linux-systing", "synthetic-etw"]:
            trace = self.folder / f"{name}.pftrace"
            expected = expected_values(trace)
            self.assertEqual(self.sql(trace, """select count(*), sum(iif(tid != 0, max(dur, 0), 0))
                from sched join thread using (utid)"""),
                [(int(expected["sched"]), int(expected["sched.busy_ns"]))], name)

    def test_counters_and_markers(self):
        for name in ["android11-sched", "synthetic-etw"]:
            trace = self.folder / f"{name}.pftrace"
            self.assertEqual(self.value(trace, "select count(*) from counter"),
                             int(expected_values(trace)["counters"]))
        zones = """select count(*), sum(max(dur, 0)) from slice s join track t on t.id = track_id
                   where t.type in ('thread_execution', 'async', 'drm_fence')
                   and coalesce(t.name, '') not like '% Timeline'"""
        self.assertEqual(self.sql(self.folder / "android13-atrace-frames.pftrace", zones),
                         [(3123, 4455661434)])
        trace = self.folder / "android13-app-startup.pftrace"
        self.assertEqual(self.sql(trace, zones)[0][0], 5300 + 17 + 2674)
        self.assertEqual(self.sql(trace, """select name, count(*) from counter
            join cpu_counter_track t on t.id = track_id group by 1 order by 1"""),
            [("cpufreq", 1442), ("cpuidle", 6809)])
        expected = expected_values(trace)
        for name in ["measureBlock", "wait", "startActivityAndWait"]:
            self.assertEqual(
                self.sql(trace, f"select count(*), sum(max(dur, 0)) from slice where name = '{name}'"),
                [(int(expected[f"top.{name}.count"]), int(expected[f"top.{name}.dur_ns"]))])

    def etw_rows(self, table):
        spelling = {"NULL": None, "Ready": "R", "Standby": "Stand By", "Terminated": "T",
                    "DeferredReady": "Deferred Ready"}
        text = (self.folder / "synthetic-etw.rows.txt").read_text()
        lines = text.split(f"## {table} ")[1].strip().split("\n\n")[0].split("\n")[2:]
        return [tuple(int(cell) if cell.lstrip("-").isdigit() else spelling.get(cell, cell)
                      for cell in line.split("\t")) for line in lines]

    def test_etw_rows(self):
        trace = self.folder / "synthetic-etw.pftrace"
        self.assertEqual(self.sql(trace, SCHED), [  # state 9 is a wait
            (*row[:4], "Waiting", row[5]) if row[0] == 2080 else row for row in self.etw_rows("sched")])
        self.assertCountEqual(self.sql(trace, """select ts, name, unit, value from counter
            join counter_track t on t.id = track_id"""), self.etw_rows("counter"))
        # The others are erased, lost a switch or are in state 9, where the file shows faults.
        plain = {*range(10, 18), 20, 32, 101, 102}
        states = self.sql(trace, STATES)
        self.assertCountEqual(
            [(*row[:5], 0 if row[5] == ERASED else row[5]) for row in states if row[2] in plain],
            [(ts, dur, tid, state, cpu, waker) for ts, dur, cpu, tid, state, _, _, waker, *_
             in self.etw_rows("thread_state") if tid in plain])
        self.assertIn((3400, 100, 102, "Waiting", None, None, 0, "WrQueue"), states)
        self.assertEqual([row[:4] for row in states if row[2] == 30], [(5100, 0, 30, "Running")])
        self.assertEqual(self.sql(trace, SLICES), [
            (7000, 400, "CreateFile"), (7500, 0, "ReadFile"), (7600, 0, "EndOperation"),
            (8000, 250, "DiskRead")])
        self.assertEqual(self.losses(trace), {"mismatched_sched_switch_tids": 1, "etw_events_dropped": 2})

    def test_common_queries(self):
        trace = self.folder / "android13-app-startup.pftrace"
        for query, expected in COMMON_QUERIES:
            self.assertEqual(self.sql(trace, query), [expected], query)
        self.assertEqual(self.sql(self.folder / "android12-cpu-samples.pftrace", SAMPLES_QUERY[0]),
                         [SAMPLES_QUERY[1]])


# With trace_processor's answers.
COMMON_QUERIES = [
    ("""select thread.name as t, process.name as p, count(*), cast(avg(dur) as int), max(dur)
        from slice join thread_track on slice.track_id = thread_track.id join thread using (utid)
        join process using (upid) where slice.name glob 'Choreographer#doFrame*'
        group by utid order by 5 desc limit 1""",
     ("enchmark.target", "androidx.benchmark.integration.macrobenchmark.target", 3, 5014011, 11661825)),
    ("""select process.name, sum(dur) from sched join thread using (utid)
        join process using (upid) where utid != 0 and dur > 0 group by upid order by 2 desc limit 1""",
     ("system_server", 370444291)),
    ("""select blocked_function, count(*), sum(dur) from thread_state
        where state = 'D' and io_wait = 1 and dur > 0 group by 1 order by 3 desc limit 1""",
     (None, 25, 10418497)),
    ("""select process.name, count(*), cast(max(value) as int) from counter
        join process_counter_track t on t.id = track_id join process using (upid)
        where t.name = 'Heap size (KB)' group by upid order by 3 desc limit 1""",
     ("system_server", 281, 123017)),
]
SAMPLES_QUERY = ("""select f.name, count(*) from perf_sample s
    join stack_profile_callsite c on c.id = s.callsite_id
    join stack_profile_frame f on f.id = c.frame_id where f.name != ''
    group by 1 order by 2 desc, 1 limit 1""", ("transfer_max_buffers", 179))

if __name__ == "__main__":
    main()
