"""What Unreal's loggers become in the tables, CPU scopes and frames apart."""

import struct

import unreal_scenes as scenes
from support import CORPUS, FIXTURES, Case, expected_values, main, needs_corpus
from unreal_scenes import MS, arguments
from utrace_writer import NO_SYNC, START, varint

SLICES = "slice s join track t on t.id = s.track_id"
COUNTERS = "counter c join counter_track t on t.id = c.track_id"
ALL_ROWS = [
    f"select s.id, ts, dur, s.name, category, depth, t.name as track from {SLICES} "
    "where t.type != 'thread_execution' order by s.id",
    "select s.id, key, int_value, real_value, string_value from "
    f"{SLICES} join args using (arg_set_id) where t.type != 'thread_execution' order by 1, 2",
    f"select c.id, ts, value, name, unit from {COUNTERS} order by 1",
    "select e.id, ts, name, utid, key, int_value, real_value, string_value "
    "from event e join args using (arg_set_id) order by 1, 5",
    "select * from log", "select * from flow", "select * from process",
    "select * from metadata where name != 'format'",
]


class Analyzers(Case):
    def assert_converts(self, trace):
        self.tickline("convert", "--force", trace, "-o", "copy.tkl")
        script = ";".join(ALL_ROWS)
        self.assertEqual(self.tickline("sql", "--format", "tsv", trace, script).out,
                         self.tickline("sql", "--format", "tsv", "copy.tkl", script).out)


@needs_corpus
class Corpus(Analyzers):
    def survey(self, trace, expected):
        start, frequency = int(expected["start_cycle"]), int(expected["cycle_frequency"])
        found = {}
        for kind, name, rows, operations, last, last_ts in self.sql(
                trace, "select type, name, count(*), sum(value != 0 or ts not in "
                f"(select ts from frame where series = 'game')), (select value from counter "
                f"where track_id = t.id order by ts desc, id desc), max(ts) from {COUNTERS} group by t.id"):
            found |= {f"{kind}.{name}.samples": rows, f"{kind}.{name}.ops": operations,
                      f"{kind}.{name}.last": last,
                      f"{kind}.{name}.last_cycle": start + last_ts * frequency // 10**9}
        for kind, name, count, total in self.sql(
                trace, f"select t.type, s.name, count(*), sum(dur) from {SLICES} "
                "where t.type in ('gpu', 'region') and dur > 0 group by 1, 2"):
            found |= {f"{kind}.{name}.count": count, f"{kind}.{name}.total_us": total / 1000,
                      f"{kind}.{name}.total_cycles": total * frequency / 10**9}
        for kind, query in [("log", "select message from log order by ts, id"),
                            ("bookmark", f"select s.name from {SLICES} where t.type = 'bookmark' order by ts")]:
            texts = self.sql(trace, query)
            found |= {f"{kind}.{i + 1}": text for i, (text,) in enumerate(texts[:3])}
            found[f"{kind}.count"] = len(texts)
        [(found["session.app"], found["session.platform"])] = self.sql(
            trace, "select max(name), (select value from metadata where name = 'platform') from process")
        return found

    def test_expected_values(self):
        checked = 0
        for trace in sorted((CORPUS / "utrace").glob("*.utrace")):
            expected = expected_values(trace)
            keys = [key for key in expected if key.split(".")[0] in
                    ("counter", "stat", "gpu", "region", "log", "bookmark", "session")]
            found = self.survey(trace, expected) if keys else {}
            for key in keys:
                value = expected[key]
                if isinstance(found.get(key), (int, float)):
                    # UE 5.0 does not declare a counter's sign, and one file's value is read without it.
                    value = int(value) - 2**64 if float(value) >= 2**63 else float(value)
                with self.subTest(trace=trace.name, key=key):
                    self.assertEqual(found.get(key), value)
            checked += len(keys)
        self.assertGreater(checked, 200)

    def test_the_frames_of_a_late_connection_to_ue4_lie_on_their_scopes(self):
        self.assertEqual(self.sql(CORPUS / "utrace/ue427-late.utrace",
                                  "select series, count(*) from frame join slice using (ts, dur) "
                                  "where depth = 0 group by 1"), [("game", 201), ("render", 201)])

    def test_converted_files_give_the_same_rows(self):
        for trace in sorted((CORPUS / "utrace").glob("*.utrace")):
            with self.subTest(trace=trace.name):
                self.assert_converts(trace)


class Assembled(Analyzers):
    def load(self, scene, protocol=7, losses=None):
        self.trace = self.tmp / "scene.utrace"
        self.trace.write_bytes(scenes.assemble(scene, protocol=protocol))
        self.assertEqual(self.losses(self.trace), losses or {})

    def check(self, query, rows):
        self.assertEqual(self.sql(self.trace, query), rows)

    def check_counters(self, expected):
        found = {}
        for name, ts, value in self.sql(self.trace, f"select name, ts, value from {COUNTERS} order by ts, c.id"):
            found.setdefault(name, []).append((ts, value))
        self.assertEqual(found, expected)

    def check_stat(self, name, value):
        self.check(f"select value from stats where name = '{name}'", [(value,)])

    def check_flows(self, column, rows):
        self.check(f"select a.{column} as source, b.{column} from flow join slice a on a.id = slice_out "
                   "join slice b on b.id = slice_in order by b.ts, a.ts", rows)

    def test_specs_may_come_late_or_never(self):
        self.load(scenes.messages)
        self.check("select ts, name, level, category, message from log join thread using (utid) order by log.id",
                   [(10, "Game", "Error", None, "first"),
                    (20, "Game", None, None, "<unknown 0x9> -1, lost, 0.5"),
                    (30, "Worker", "Warning", "LogNet", "late 7 é"),
                    (40, "Game", "Log", "LogNet", "reloaded")])
        self.check("select ts, dur, name from slice", [(15, 0, "Level 1"), (25, 0, "Level 2")])
        self.check_stat("utrace_messages_without_format", 1)

    def test_a_begin_and_an_end_with_a_gap_between_them_are_no_pair(self):
        def scene(w):
            pairs = [(w.declare(begin, fields), w.declare(end, fields), rest) for begin, end, fields, rest in [
                ("Misc.BeginFrame", "Misc.EndFrame", "Cycle:time FrameType:u8", [0]),
                ("Misc.RegionBegin", "Misc.RegionEnd", "Cycle:time RegionName:wstr", ["Load"]),
                ("GpuProfiler.EventBeginWork", "GpuProfiler.EventEndWork",
                 "GPUTimestampTOP:time GPUTimestampBOP:time", None),
                ("TaskTrace.WaitingStarted", "TaskTrace.WaitingFinished", "Timestamp:time", []),
                ("CsvProfiler.BeginStat", "CsvProfiler.EndStat", "Cycle:time StatId:u64", [1])]]
            w.leave(thread=3)
            for ends, ts, damaged_thread in [(0, 1, 2), (1, 90, 2), (0, 100, 3), (1, 105, 3)]:
                for *writers, rest in pairs:
                    writers[ends](ts * MS, *([ts * MS] if rest is None else rest))
                w.gap(damaged_thread)

        self.load(scene, losses={"utrace_corrupt_packet_bytes": 32})
        self.check("select dur from frame", [(-1,), (5 * MS,)])
        self.check(f"select type, dur from {SLICES} order by type, ts",
                   [(kind, dur) for kind in ("gpu_work", "region", "task") for dur in (-1, 5 * MS)])
        self.check("select value from counter where value > 0", [(5,)])

    def test_a_gap_is_marked_after_the_threads_last_scope(self):
        def scene(w):
            w.declare("CpuProfiler.EventSpec", "Id:u32 Name:str")(1, "Tick")
            w.declare("CpuProfiler.EventBatch", "Data:bytes")(
                varint((START + MS) << 1 | 1) + varint(1) + varint(2 * MS << 1))
            w.gap()

        self.load(scene, losses={"utrace_corrupt_packet_bytes": 8})
        self.check("select l.name, l.ts - s.end_ts, l.dur, count, l.utid = t.utid "
                   f"from loss l, {SLICES}", [("utrace_corrupt_packet_bytes", 0, 0, 8, 1)])

    def test_missing_serials_lie_between_the_numbered_events_around_them(self):
        def scene(w):
            numbered = w.declare("Game.Numbered", "Cycle:time")
            unnumbered = w.declare("Game.Unnumbered", "Cycle:time", NO_SYNC)
            for ts, missing in (10, 0), (20, 2), (50, 0), (60, 1), (90, 0):
                numbered(ts)
                unnumbered(ts + 5, thread=3)
                w.serial += missing

        self.load(scene, losses={"utrace_missing_serials": 3})
        self.check("select name, ts, end_ts, count from loss order by ts",
                   [("utrace_missing_serials", 20, 50, 2), ("utrace_missing_serials", 60, 90, 1)])

    def test_steps_after_a_gap_are_counted_and_stay_within_the_trace(self):
        def scene(w):
            w.gap()
            w.declare("Misc.BeginGameFrame")(attached=varint(10))
            w.declare("Misc.EndGameFrame")(attached=varint(7))
            batch = w.declare("Stats.EventBatch")
            batch(attached=scenes.stat_operation(1, 0, 20))
            batch(attached=scenes.stat_operation(2, 0, START + 30), thread=3)

        self.load(scene, protocol=4, losses={"utrace_corrupt_packet_bytes": 8, "utrace_values_adrift": 2})
        self.check("select ts, dur from frame", [(10, 7)])
        self.check("select ts from counter order by ts", [(20,), (30,)])

    def test_steps_after_a_late_connection_start_from_the_latest_frame(self):
        def scene(w):
            w.declare("Misc.BeginFrame", "Cycle:time FrameType:u8")(500, 0)
            batch = w.declare("Stats.EventBatch", "Data:bytes")
            batch(scenes.stat_operation(1, 0, 20))
            batch(scenes.stat_operation(1, 0, 5))
            batch(scenes.stat_operation(2, 0, START - 1), thread=3)

        self.load(scene, losses={"utrace_values_adrift": 2})
        self.check("select ts from counter order by ts", [(-1,), (500,), (505,)])

    def test_steps_after_a_late_connection_catch_up_with_their_thread(self):
        def scene(w):
            begin, end = w.declare("Misc.BeginGameFrame"), w.declare("Misc.EndGameFrame")
            scopes, stats = w.declare("CpuProfiler.EventBatch"), w.declare("Stats.EventBatch")
            log = w.declare("Logging.LogMessage", "LogPoint:u64 Cycle:time")
            for ts, dur in (9000, 95), (9110, 100):  # the frames last 100, and only the second is full
                begin(attached=varint(10))
                stats(attached=scenes.stat_operation(1, 0, 1))
                scopes(attached=varint(START + ts << 1 | 1) + varint(1) + varint(dur << 1))
                log(1, 50_000, thread=3)
                end(attached=varint(100))
            stats(attached=scenes.stat_operation(1, 0, 1))

        self.load(scene, protocol=4, losses={"utrace_values_adrift": 5})
        self.check("select ts, dur from frame", [(8995, 100), (9110, 100)])
        self.check("select max(ts) from counter", [(9095,)])

    def test_build_information(self):
        self.load(scenes.messages)
        self.check("select name, value from metadata where name in ('changelist', 'instance_id', 'target_type') order by 1",
                   [("changelist", "12"), ("instance_id", "00000001000000020000000300000ABC"),
                    ("target_type", "Unknown")])

    def test_hostile_formats_and_arguments(self):
        cases = [
            ("%s%s%s%n", b"", "%s%s%s%n"),
            ("%n %d", arguments(1), "%n 1"),
            ("%s %d", arguments(0x41414141, "text"), "1094795585 text"),
            ("%2$s 100%", arguments("a", "b"), "%2$s 100%"),
            ("%99999999999d", arguments(1), "1".rjust(1024)),
            ("%*d|", arguments(-2**31, 1), "1".ljust(1024) + "|"),
            ("%llu %hhd", arguments(-1, (0x48, struct.pack("<q", -2**40))), "4294967295 -1099511627776"),
            ("%.1f %s %s", arguments((0x84, struct.pack("<f", 1.5)), (0xC1, b"a\0"),
                                     (0xC4, "😀\0".encode("utf-32-le"))), "1.5 a 😀"),
            ("%d %s", arguments(1, (0xC2, b"c\0u\0t")), "1 cu"),
            ("%d %d", arguments(1, (0x44, b"\1")), "1 %d"),
            ("%d %d", arguments((0x7F, bytes(63)), 1), "%d %d"),
            ("%s", arguments((0xC0, b"")), "%s"),
            ("%d", b"\xff\x44", "%d"),
        ]

        def scene(w):
            spec, log = scenes.log_writers(w)
            for point, (text, packed, _) in enumerate(cases):
                spec(point, 0, 0, 5, "", text)
                log(point, point, packed)
        self.load(scene)
        self.check("select message from log order by ts", [(case[2],) for case in cases])

    def test_regions_overlap(self):
        self.load(scenes.regions)
        self.check("select name, category, ts, dur from slice order by ts",
                   [("Load", "IO", 0, 20), ("Save", "region", 10, 20), ("Save", "region", 15, 25),
                    ("Again", "region", 50, 10), ("Again", "region", 60, -1), ("Stray", "region", 70, 0)])

    def test_stats_apply_in_order_of_time_and_clear(self):
        self.load(scenes.counters)
        self.check_counters({
            "Heap": [(5, -57)], "<unknown counter 2>": [(6, 0.25)], "Ratio": [(150, 2), (201, 2.5)],
            "Draws": [(110, 10), (120, 11), (130, 10), (200, 0), (200, 5), (300, 0)]})
        self.check("select name from counter_track where unit = 'bytes'", [("Heap",)])

    def test_damaged_batches_keep_their_start(self):
        def scene(w):
            w.declare("Stats.EventBatch", "Data:bytes")(
                scenes.stat_operation(1, 0, START + 1) + scenes.stat_operation(1, 7, 1))
            scenes.gpu_frame(w, "Frame", 1, scenes.gpu_begin(0, 1) + varint(3))
        self.load(scene, losses={"utrace_bad_stat_batches": 1, "utrace_bad_gpu_frames": 1})
        self.check("select name, ts from loss order by 1", [
            ("utrace_bad_gpu_frames", self.value(self.trace, "select ts + 1000 from slice")),
            ("utrace_bad_stat_batches", 1)])
        self.check_counters({"<unknown stat 1>": [(1, 1)]})
        self.check("select ts, dur from slice", [(1000, -1)])

    def test_gpu_frames(self):
        self.load(scenes.gpu_frames)
        self.check(f"select t.name as track, s.name, ts, dur, depth, extract_arg(arg_set_id, 'frame') from {SLICES} order by ts",
                   [("GPU 0", "<unknown GPU 2>", 1000, 2000, 0, 7), ("GPU 1", "Scene", 10000, 7000, 0, 7),
                    ("GPU 1", "<unknown GPU 2>", 11000, 2000, 1, None)])
        self.check_stat("utrace_gpu_scopes_before_start", 1)

    def test_gpu_queues(self):
        self.load(scenes.gpu_queues)
        self.check("select t.name as track, s.name, ts, dur, extract_arg(arg_set_id, 'label') "
                   f"from {SLICES} where t.type != 'gpu_fence' order by 1, ts",
                   [("GPU 0 Graphics 0", "Shadow", 10, 20, "Shadow 3"),
                    ("GPU 0 Graphics 0", "<unknown GPU 2>", 30, 10, None),
                    ("GPU 0 Graphics 0 work", "GpuWork", 10, 35, None),
                    ("GPU 0 Queue1 2 waits", "GpuWait", 20, 25, None)])
        self.check_stat("utrace_gpu_times_raised", 1)
        self.check_counters({"GPU 0 Graphics 0/NumDraws": [(45, 5), (45, 1)],
                             "GPU 0 Graphics 0/NumPrimitives": [(45, 150), (45, 1)]})
        self.check_flows("ts", [(2, 1), (2, 4), (3, 5)])

    def test_tasks(self):
        self.load(scenes.tasks)
        self.check(f"select h.name as thread, s.name, ts, dur, depth from {SLICES} join thread h using (utid) "
                   "where t.type = 'task' order by ts",
                   [("Game", "TaskLaunch", 10, 0, 0), ("Game", "TaskLaunch", 11, 0, 0),
                    ("Game", "TaskWait", 15, 40, 0), ("Worker", "Cull", 20, 10, 0),
                    ("Worker", "Task", 32, 0, 0), ("Game", "Draw", 40, 10, 1),
                    ("Worker", "Task", 43, 1, 0), ("Worker", "Task", 45, -1, 0)])
        self.check_flows("ts", [(10, 20), (20, 32), (11, 40), (32, 40), (40, 43), (40, 45)])
        self.check("select extract_arg(arg_set_id, 'queued_ns') from slice where name = 'Cull'", [(6,)])
        self.check("select count(*) from event", [(0,)])

    def test_csv_gathers_by_frame(self):
        self.load(scenes.csv)
        self.check_counters({
            "AI/Spawns": [(10 * MS, 4), (20 * MS, -4), (30 * MS, 0)],
            "<unknown csv_stat 5>": [(40 * MS, 1.5)], "Game/Tick": [(10 * MS, 3), (20 * MS, 0)],
            "Exclusive/Game/Physics": [(10 * MS, 4), (20 * MS, 0)],
            "Exclusive/Game/Wait": [(10 * MS, 2), (20 * MS, 0)]})
        self.check("select ts, extract_arg(arg_set_id, 'Text') from event", [(15 * MS, "Boss")])
        self.check("select value from metadata where name = 'csv_Map'", [("Arena",)])

    def test_memory_by_tag(self):
        self.load(scenes.memory)
        self.check_counters({
            "System memory": [(10, 124), (20, 273), (30, 253)],
            "System memory/Meshes": [(10, 101), (20, 250)],
            "System memory/Untagged": [(10, 23), (30, 3)],
            "VRAM": [(10, 4096), (20, 64), (30, 4096)],
            "VRAM/Untagged": [(10, 4096), (20, 64), (30, 4096)]})
        self.check_stat("utrace_frees_of_unknown_blocks", 1)

    def test_other_timed_events(self):
        self.load(scenes.events)
        self.check("select ts, name, extract_arg(arg_set_id, 'Asset'), extract_arg(arg_set_id, 'dur') from event order by ts",
                   [(10, "Game.Hit", None, None), (15, "$Trace.MemoryStats", None, None),
                    (20, "Game.Load", "outer", 30), (25, "Game.Load", "inner", 5),
                    (60, "Game.Load", "open", -1)])
        self.check("select t.name, extract_arg(arg_set_id, 'Damage'), extract_arg(arg_set_id, 'Who'), "
                   "extract_arg(arg_set_id, 'Path[1]') from event join thread t using (utid) where ts = 10",
                   [("Worker", 2.5, "Orc", 5)])
        self.check_stat("utrace_events_without_usable_time", 2)

    def test_attachments_of_ue4(self):
        self.load(scenes.attachments, protocol=4)
        self.check_counters({"Größe": [(1, 3)], "Draws": [(2, 1), (3, 2), (10, 0)],
                             "AI/Pawns": [(10, 1)], "AI/Paths": [(10, 2)]})
        self.check("select level, category, message from log", [("Display", "LogOld", "n=-2")])
        self.check("select name from slice", [("at gate",)])
        self.check("select extract_arg(arg_set_id, 'Text') from event", [("Boss",)])
        self.check("select name, cmdline from process where cmdline is not null", [("Game", "-log")])
        self.check("select value from metadata where name in ('platform', 'configuration', 'csv_Map') order by 1",
                   [("Arena",), ("Shipping",), ("Win64",)])

    def test_seeds_are_current_and_convert(self):
        for name, seed in scenes.seeds().items():
            self.assertEqual((FIXTURES / "utrace" / name).read_bytes(), seed)
            self.assert_converts(FIXTURES / "utrace" / name)


if __name__ == "__main__":
    main()
