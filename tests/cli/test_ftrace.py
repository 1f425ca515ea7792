"""ftrace text in all its forms, and gpuvis markers."""

import json
import random
import zlib

from support import CORPUS, FIXTURES, Case, expected_values, main, needs_corpus

SAMPLES = FIXTURES / "ftrace"
KERNEL = (SAMPLES / "kernel.txt").read_text()
THREAD_ZONES = "slice s join thread_track t on t.id = s.track_id join thread using (utid)"


def line(us, event, tid=1, cpu=0):
    return f"{'task':>16}-{tid:<7} [{cpu:03}] ..... {us // 10**6}.{us % 10**6:06}: {event}\n"


def mark(us, text, tid=1, cpu=0):
    return line(us, f"tracing_mark_write: {text}", tid, cpu)


class FtraceCase(Case):
    def write(self, content):
        trace = self.tmp / "trace"
        trace.write_bytes(content if isinstance(content, bytes) else content.encode())
        return trace

    def zones(self, trace):
        return self.sql(trace, f"select s.name, tid, ts, dur from {THREAD_ZONES} order by ts, dur")

    def assert_is_the_sample(self, trace):
        self.assertEqual(self.zones(trace), [("Frame", 40, 10_000_200_000, 1_000_000),
                                             ('Load: "a\\b" <1>', 41, 10_000_400_000, 400_000)])
        self.assertEqual(self.sql(trace, """
            select name, tid, cpu, dur, end_state, priority from sched join thread using (utid)
            order by ts"""), [("game", 40, 0, -1, None, 120),
                              ("a pid=7 prio=1", 41, 1, 200_000, "I", 110),
                              ("-9 [1] 2: x: y", 42, 1, 200_000, "Z", 120),
                              ("a pid=7 prio=1", 41, 1, -1, None, 110)])
        self.assertEqual(self.sql(trace, """
            select (select group_concat(value) from (select value from counter order by ts)) counters,
                   (select sum(count) from event_type) events,
                   (select tid from thread_state s join thread t on t.utid = waker_utid
                    where ts = 10000600000) waker,
                   (select extract_arg(arg_set_id, 'action') from event) action,
                   (select count(*) from stats where severity != 'info' and value) losses"""),
                         [("12.0,1800000.0", 14, 40, "TIMER", 0)])


class Forms(FtraceCase):
    def test_the_kernel_trace_cmd_and_atrace_agree(self):
        for name in "kernel.txt", "report.txt", "compressed.atrace":
            with self.subTest(name):
                self.assert_is_the_sample(SAMPLES / name)

    def test_adb_and_editors_change_nothing(self):
        banner = b"* daemon started successfully\ncapturing trace... done\nTRACE:\n"
        stored = zlib.compress(KERNEL.replace("\n", "\r\n").encode(), 0)  # has its own CR LF
        for end in b"\n", b"\r\n", b"\r\r\n":
            for payload in KERNEL.encode(), stored + b"junk":
                self.assert_is_the_sample(self.write((banner + payload).replace(b"\n", end)))
        self.assert_is_the_sample(self.write("\ufeff" + KERNEL.replace("\n", " \n\n").rstrip()))
        self.assert_is_the_sample(self.write("\n" + KERNEL.split("#\n")[2]))

    def test_pages_and_json_hold_the_same(self):
        script = json.dumps(KERNEL)[1:-1].replace("\\n", "\\n\\\n")
        for text in (f'<html>Trace<script>\n  var linuxPerfData = "\\\n{script}";\n</script>',
                     f'<html><script class="trace-data" type="application/text">\n{KERNEL}</script>',
                     json.dumps({"traceEvents": [], "systemTraceEvents": KERNEL})):
            self.assert_is_the_sample(self.write(text))

    def test_lines_in_any_order(self):
        lines = KERNEL.splitlines(keepends=True)[4:]
        for seed in range(3):
            random.Random(seed).shuffle(lines)
            self.assert_is_the_sample(self.write("".join(lines)))

    def test_a_page_gives_its_processes_and_its_json_on_one_clock(self):
        trace = SAMPLES / "page.html"
        self.assertEqual(self.zones(trace), [("Script", 43, 20_000_000_000, 50_000),
                                             ("a < b", 43, 20_000_100_000, 200_000)])
        self.assertEqual(self.sql(trace, "select t.name thread, p.name from thread t join process p "
                                         "using (upid) where tid = 43"),
                         [("Job Worker 1", "com.example.game")])
        self.assertEqual(self.value(trace, "select start_ts from trace_bounds"), 20_000_000_000)
        self.assertIn("line 17: expected", self.tickline("summary", trace).err)

    def test_long_embedded_text(self):
        text = "".join(mark(us, "B|1|é" if us % 2 else "E|1") for us in range(1, 40001))
        for outer in (json.dumps({"systemTraceEvents": text}),
                      f'<html><script class="trace-data">{text}</script>',
                      b"TRACE:\r\n" + zlib.compress(text.encode(), 0).replace(b"\n", b"\r\n")):
            self.assertEqual(self.sql(self.write(outer), "select name, sum(dur) from slice group by 1"),
                             [("é", 20_000_000)])

    def test_other_events_keep_their_fields(self):
        trace = self.write(line(1, "vendor: lead a=-1, b=0x10 c={1 2} comm=007") +
                           line(2, "sys_read(fd: 3)") + line(3, "schedule <-do_idle"))
        self.assertEqual(self.sql(trace, """
            select name, key, coalesce(int_value, string_value) from event join args
            using (arg_set_id) order by ts, key"""), [
                ("vendor", "a", -1), ("vendor", "b", 16), ("vendor", "c", "{1 2}"),
                ("vendor", "comm", "007"), ("vendor", "text", "lead"),
                ("sys_read", "text", "(fd: 3)"), ("function", "text", "schedule <-do_idle")])

    def test_dump(self):
        for trace in SAMPLES / "report.txt", self.write(json.dumps({"systemTraceEvents": KERNEL})):
            lines = self.tickline("dump", trace).out.splitlines()[1:]
            self.assertEqual(len(lines), 14)
            self.assertRegex(lines[6], r"sched_switch.*prev_pid=41 .*next_pid=42 ")

    def test_a_gpu_job(self):
        trace = SAMPLES / "gpuvis.txt"
        self.assertEqual(self.value(trace, "select dur from slice where ts = 1004100000"), 500_000)
        self.assertEqual(self.value(trace, "select extract_arg(arg_set_id, 'seqno') from event"), 77)


class Damage(FtraceCase):
    def test_a_zone_across_any_loss_is_unfinished(self):
        for note, losses in (("CPU:1 [LOST 5 EVENTS]", {"ftrace_events_lost": 5}),
                             ("CPU:1 [5 EVENTS DROPPED]", {"ftrace_events_lost": 5}),
                             ("CPU:1 [LOST EVENTS]", {"ftrace_gaps": 1}),
                             ("marks: CPU:1 [EVENTS DROPPED]", {"ftrace_gaps": 1}),
                             ("##### CPU 1 buffer started ####", {"ftrace_gaps": 1})):
            trace = self.write(mark(1, "B|1|a") + note + "\n" + mark(5, "E|1", cpu=1) +
                               mark(6, "B|1|b") + mark(8, "E|1"))
            self.assertEqual(self.zones(trace), [("a", 1, 1000, -1), ("b", 1, 6000, 2000)])
            self.assertEqual(self.losses(trace), losses)
            [(name, count)] = losses.items()
            self.assertEqual(self.gaps(trace), [(name, 5000, 0, count, None, 1)])

    def test_where_a_loss_was_survives_converting_cutting_and_merging(self):
        trace = self.write(mark(1, "B|1|a") + "CPU:1 [LOST 5 EVENTS]\n" + mark(5, "E|1", cpu=1) +
                           "CPU:0 [LOST 2 EVENTS]\n" + mark(9, "B|1|b") + mark(12, "E|1"))
        both = [("ftrace_events_lost", 5000, 0, 5, None, 1), ("ftrace_events_lost", 9000, 0, 2, None, 0)]
        self.tickline("convert", trace, "-o", "all.tkl")
        self.assertEqual(self.gaps("all.tkl"), both)
        self.assertEqual(self.gaps("all.tkl", "--thread", "1"), both)  # they may be any thread's
        self.tickline("convert", trace, "--thread", "1", "--from", "6us", "-o", "cut.tkl")
        self.assertEqual(self.gaps("cut.tkl"), both[1:])
        self.tickline("convert", "all.tkl", "cut.tkl", "--offset", "2=1ms", "-o", "merged.tkl")
        self.assertEqual([(gap[1], gap[3]) for gap in self.gaps("merged.tkl")],
                         [(5000, 5), (9000, 2), (1_009_000, 2)])
        for other in "json", "pftrace":
            self.assertIn("2 rows of loss", self.tickline("convert", trace, "-o", f"out.{other}").err)

    def test_bad_lines_cost_only_themselves(self):
        trace = self.write(mark(1, "B|1|a") + "junk\n" + mark(2, "x" * 3_000_000) + mark(3, "E|1") +
                           line(4, "sched_switch: prev_comm=a"))
        self.assertEqual(self.zones(trace), [("a", 1, 1000, 2000)])
        self.assertEqual(self.losses(trace),
                         {"ftrace_unreadable_lines": 2, "ftrace_events_lacking_fields": 1})
        self.assertEqual(self.gaps(trace), [("ftrace_unreadable_lines", 1000, 2000, 2, None, None)])
        self.assertRegex(self.tickline("summary", trace).err, r"byte 73.*line 2: expected")

    def test_bad_lines_at_the_end_follow_the_last_event(self):
        trace = self.write(mark(1, "B|1|a") + mark(3, "E|1") + "junk\nmore junk\n")
        self.assertEqual(self.gaps(trace), [("ftrace_unreadable_lines", 3000, 0, 2, None, None)])

    def test_a_cut_is_reported(self):
        for end in "B|40|Lo", "prev_state=I":
            trace = self.write(KERNEL[:KERNEL.index(end) + len(end)])
            self.assertEqual(list(self.losses(trace)), ["truncated_bytes"])
            self.assertNotIn("Lo", [zone[0] for zone in self.zones(trace)])
        page = (SAMPLES / "page.html").read_text()
        self.assertEqual(self.losses(self.write(page[:page.index("this")])), {"wrapper_damaged": 1})

    def test_nothing_readable_names_the_cause(self):
        for text, cause in (("# tracer: nop\n#\n", "holds no ftrace events"),
                            (KERNEL.replace("\n", "\r"), "carriage returns"),
                            ("# tracer: nop\nwords\n", "line 2: expected"),
                            ("# tracer: function_graph\n 0)  0.5 us | f();\n", "function_graph")):
            self.assertIn(cause, self.tickline("summary", self.write(text), status=1).err)


class Gpuvis(FtraceCase):
    def check(self, marks, zones):
        trace = self.write("".join(mark(*one) for one in marks))
        self.assertEqual(self.zones(trace), zones)
        return trace

    def test_tokens(self):
        for text, zone in (("a (lduration=-500)", ("a", 1, 9500, 500)),
                           ("a DURATION=0.002 b", ("a b", 1, 10000, 2000)),
                           ("duration=-0.0015\ta", ("a", 1, 8500, 1500)),
                           ("a (n=1, lduration=5, tid=7 offset=-20)", ("a (n=1)", 7, 9980, 5)),
                           ("a (ltime=300 dtime=4 lduration=9)", ("a", 1, 304, 9)),
                           ("xduration=5 tid=me", ("xduration=5 tid=me", 1, 10000, 0))):
            self.check([(10, text)], [zone])

    def test_a_pair_prefers_its_own_thread(self):
        self.check([(1, "a (begin_ctx=1)"), (2, "b (begin_ctx=1)", 2), (3, "(end_ctx=1)", 3),
                    (4, "(end_ctx=1)"), (7, "(end_ctx=1)", 2)],
                   [("a", 1, 1000, 3000), ("b", 2, 2000, 5000)])
        trace = self.check([(1, "a (begin_ctx=1)"), (3, "(end_ctx=1)", 2)], [])
        self.assertEqual(self.sql(trace, "select name, dur from slice"), [("a", 2000)])

    def test_an_end_that_comes_first_counts_only_if_no_other_does(self):
        self.check([(1, "(end_ctx=1)"), (3, "a (begin_ctx=1)")], [("a", 1, 1000, 2000)])
        self.check([(1, "(end_ctx=1)"), (3, "a (begin_ctx=1)"), (4, "(end_ctx=1)")],
                   [("a", 1, 3000, 1000)])

    def test_children_first_a_loss_and_a_counter(self):
        trace = SAMPLES / "gpuvis.txt"
        self.assertEqual(
            self.sql(trace, "select name, dur, depth from slice where ts < 1004000000 order by ts"),
            [("Dispatch", 900_000, 0), ("Compile", 200_000, 1), ("Upload", -1, 0), ("Stream", -1, 0)])
        self.assertEqual(self.sql(trace, "select name, value from counter join counter_track t "
                                         "on t.id = track_id"), [("Ships", 4.5)])

    def test_many_processes_whose_zones_do_not_quite_nest(self):
        trace = self.write("".join(mark(us, text, tid) for tid in range(1, 61) for us, text in
                                   ((20, "child (lduration=-10000)"), (30, "parent (lduration=-19000)"))))
        self.assertEqual(self.sql(trace, f"select s.name, count(distinct tid), sum(dur) "
                                         f"from {THREAD_ZONES} group by 1 order by 1"),
                         [("child", 60, 600_000), ("parent", 60, 1_140_000)])


@needs_corpus
class Corpus(FtraceCase):
    def test_systrace(self):
        for trace in (CORPUS / "systrace").iterdir():
            if trace.suffix not in (".html", ".txt", ".atrace"):
                continue
            with self.subTest(trace.name):
                [found] = self.json("sql", trace, """select
                    (select count(*) from slice) slices,
                    (select sum(dur) from slice where dur > 0) "slices.closed_dur_ns",
                    (select count(*) from slice where dur = -1) "slices.unfinished",
                    (select count(*) from sched) sched,
                    (select sum(dur) from sched join thread using (utid)
                     where dur > 0 and tid != 0) "sched.busy_ns",
                    (select count(*) from counter) counters""")
                for name, count, dur in self.sql(trace, "select name, count(*), sum(max(dur, 0)) "
                                                        "from slice group by 1 order by 3 desc limit 5"):
                    found |= {f"top.{name}.count": count, f"top.{name}.dur_ns": dur}
                self.assertEqual({key: str(value) for key, value in found.items() if value},
                                 expected_values(trace))
                self.assertEqual(self.losses(trace), {})

    def measure(self, trace):
        """Each value, with how many rounded times went into it."""
        found = {"tool.lost_events": (self.losses(trace).get("ftrace_events_lost", 0), 0)}
        for key, value, times in self.sql(trace, """
            with ran as (select tid, dur, end_state from sched join thread using (utid))
            select 'tool.events' k, sum(count) v, 0 n from event_type
            union all select 'tool.events.' || name, count, 0 from event_type
            union all select 'tool.first_ts_ns', start_ts, 1 from trace_bounds
            union all select 'tool.last_ts_ns', end_ts, 1 from trace_bounds
            union all select 'tool.zone.' || name || '.total_ns', sum(dur), 2 * count(*) from slice
                where dur >= 0 group by name
            union all select 'tool.zone.' || name || '.max_ns', max(dur), 2 from slice group by name
            union all select 'truth.zone.' || name || '.count', count(*), 0 from slice group by name
            union all select 'tool.thread.' || tid || '.switches_in', count(*), 0 from ran group by tid
            union all select 'tool.thread.' || tid || '.on_cpu_ns', sum(max(dur, 0)), 2 * count(*)
                from ran group by tid
            union all select 'tool.thread.' || tid || '.switches_out', count(end_state), 0
                from ran group by tid
            union all select 'tool.thread.' || tid || '.switches_out_runnable',
                total(end_state in ('R', 'R+')), 0 from ran group by tid
            union all select 'truth.thread.' || tid || '.name', name, 0 from thread
            union all select 'truth.counter.' || name || '.sum', sum(value), 0 from counter
                join counter_track t on t.id = track_id group by name"""):
            for kind in ".zone.", ".async.", ".instant.":
                found[key.replace(".zone.", kind)] = value, times
        # A waking of a thread that is awake makes no row, so these come from the records.
        for line in self.tickline("dump", trace, "--name", "sched_waking", "--format", "json").out.splitlines():
            key = f"tool.thread.{json.loads(line)['fields']['pid']}.wakings"
            found[key] = found.get(key, (0, 0))[0] + 1, 0
        return found

    def test_linux(self):
        for name in ("atrace-a.ftrace.txt", "atrace-a.report.txt", "gpuvis-a.ftrace.txt",
                     "overrun-a.ftrace.txt", "overrun-a.pipe.txt"):
            trace = CORPUS / "linux" / name
            found = self.measure(trace)
            for key, wanted in expected_values(trace).items():
                # Losses are not kept by CPU.
                is_wanted = (not key.endswith((".cpu0", ".cpu1")) if key.startswith("tool.")
                             else key in found and "overrun" not in name)
                if not is_wanted:
                    continue
                with self.subTest(name, key=key):
                    value, times = found.get(key, (0, 0))
                    if key.endswith(".name"):
                        self.assertEqual(value, wanted)
                    else:
                        self.assertAlmostEqual(value, int(wanted), delta=500 * times)

    def test_text_and_binary_give_the_same_zones(self):
        query = "select name, dur from slice order by name, ts"
        for run in "atrace-a", "gpuvis-a":
            text = self.sql(CORPUS / f"linux/{run}.ftrace.txt", query)
            for version in 6, 7:
                binary = self.sql(CORPUS / f"linux/{run}.v{version}.dat", query)
                self.assertEqual([name for name, _ in text], [name for name, _ in binary])
                self.assertLessEqual(max(abs(a[1] - b[1]) for a, b in zip(text, binary)), 1000)

    def test_task_names(self):
        trace = CORPUS / "cases/task-names.ftrace.txt"
        self.assertEqual(self.sql(trace, f"""
            select tid, thread.name thread, pid, s.name, s.dur, depth, sched.dur on_cpu, end_state
            from {THREAD_ZONES} join process using (upid) join sched using (utid) order by tid"""), [
                (512, "Job Worker-3", 500, "Cull", 300000, 0, 500000, "S"),
                (513, "net: rx [0]", 500, "Recv: 2 packets", 125000, 0, 300000, "R+"),
                (514, "io-2-7", 500, "Read", 200000, 0, 400000, "D")])
        self.assertEqual(self.value(trace, "select sum(count) from event_type"), 10)

    def test_lost_events(self):
        trace = CORPUS / "cases/lost-events.ftrace.txt"
        self.assertEqual(self.sql(trace, f"select thread.name thread, s.name, dur, depth "
                                         f"from {THREAD_ZONES} order by ts"), [
            ("main", "Tick", 1000000, 0), ("loader", "Unzip", 200000, 0),
            ("loader", "Decode", -1, 0), ("loader", "Upload", 350000, 0)])
        self.assertEqual(self.losses(trace), {"ftrace_events_lost": 57})
        self.assertEqual(self.value(trace, "select sum(count) from event_type"), 8)


if __name__ == "__main__":
    main()
