"""Chrome JSON traces, as users meet them."""

import json
from collections import Counter

from support import CORPUS, FIXTURES, Case, expected_values, main, needs_corpus

SAMPLES = FIXTURES / "json"
PHASES = SAMPLES / "phases.json"
CASES = CORPUS / "cases"
ON_THREADS = ("from slice join thread_track on track_id = thread_track.id "
              "join thread using (utid) join process using (upid)")
FLOWS = ("select a.name as source, b.name as target from flow join slice a on a.id = slice_out "
         "join slice b on b.id = slice_in order by a.ts")


def zone(name, ts, dur=1, **more):
    return json.dumps({"ph": "X", "name": name, "ts": ts, "dur": dur, **more})


class JsonCase(Case):
    def write(self, contents):
        path = self.tmp / "trace"
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return path

    def names(self, trace):
        return [name for name, in self.sql(trace, "select name from slice order by ts")]

    def stat(self, trace, name):
        return self.value(trace, f"select sum(value) from stats where name = '{name}'")

    def arguments(self, trace, where):
        return dict(self.sql(trace, "select key, coalesce(int_value, real_value, string_value) as v "
                                    f"from slice join args using (arg_set_id) where {where}"))


class Phases(JsonCase):
    def test_zones_on_threads(self):
        self.assertEqual(
            self.sql(PHASES, f"select slice.name, tid, ts, dur, depth {ON_THREADS} order by ts"),
            [("Frame", 11, 100000, 100500, 0), ("Submit", 11, 110000, 10000, 1),
             ("Queue", 12, 130000, 5000, 0), ("Run", 12, 140000, 5000, 0),
             ("Reap", 11, 150000, 5000, 1), ("Tick", 11, 160000, 0, 1),
             ("Hung", 21, 500000, -1, 0)])
        self.assertEqual(self.losses(PHASES), {})

    def test_async_zones_and_wide_instants(self):
        self.assertEqual(
            self.sql(PHASES, "select slice.name, pid, dur, depth from slice join process_track "
                             "on track_id = process_track.id join process using (upid) order by ts"),
            [("Paused", 10, 0, 0), ("Fetch", 10, 10000, 0), ("Fetch", 20, 29000, 0),
             ("Headers", 10, 0, 1), ("Load", 10, 40000, 0)])
        self.assertIn("Saved", self.names(PHASES))

    def test_flows(self):
        self.assertEqual(self.sql(PHASES, FLOWS),
                         [("Submit", "Queue"), ("Queue", "Run"), ("Run", "Reap")])

    def test_a_flow_whose_end_is_written_before_its_start_of_the_same_time(self):
        def mark(phase, tid, ts):
            return json.dumps({"ph": phase, "bp": "e", "id": 1, "tid": tid, "ts": ts})
        zones = [zone(name, 0, 100, tid=tid) for tid, name in enumerate("abc")]
        self.assertEqual(self.sql(self.write("\n".join([*zones, mark("f", 1, 5), mark("s", 0, 5)])),
                                  FLOWS), [("a", "b")])
        reused = [mark("s", 0, 1), mark("f", 1, 5), mark("s", 1, 5), mark("f", 2, 9)]
        self.assertEqual(sorted(self.sql(self.write("\n".join(zones + reused)), FLOWS)),
                         [("a", "b"), ("b", "c")])

    def test_a_flow_takes_the_zone_written_before_it_among_those_of_its_time(self):
        def source(*events):
            end = [zone("to", 20), '{"ph": "f", "bp": "e", "id": 1, "ts": 20}']
            return self.sql(self.write("\n".join([*events, *end])), FLOWS)[0][0]

        start = '{"ph": "s", "id": 1, "ts": 5}'
        self.assertEqual(source(zone("a", 5, 0), start, zone("b", 5, 0)), "a")
        self.assertEqual(source(zone("a", 5, 0), zone("b", 5, 0), start), "b")
        self.assertEqual(source(zone("outer", 5, 9), start, zone("inner", 5, 0)), "outer")
        self.assertEqual(source(zone("inner", 5, 1), zone("outer", 5, 9), start), "inner")

    def test_a_full_buffer_is_a_loss(self):
        trace = self.write(json.dumps([{"ph": "M", "name": "trace_buffer_overflowed", "args": {"overflowed_at_ts": ts}}
                                       for ts in (70, 1e300)] + [json.loads(zone("a", 5))]))
        self.assertEqual(self.losses(trace), {"trace_buffer_overflowed": 2})
        self.assertEqual(self.gaps(trace), [("trace_buffer_overflowed", 70_000, 0, 1, None, None)])

    def test_an_empty_id_is_an_id(self):
        events = [{"ph": ph, "name": "a", "ts": ts, "id": ""} for ts, ph in enumerate("be")]
        self.assertEqual(self.sql(self.write(json.dumps(events)), "select dur from slice"), [(1000,)])

    def test_ends_with_names(self):
        def slices(*edges):
            events = [{"ph": ph, "name": name, "cat": "c", "ts": ts} for ph, name, ts in edges]
            return self.sql(self.write(json.dumps(events)),
                            "select name, dur / 1000, depth from slice order by ts, depth")

        # An instant keeps its place among the begins and ends of its time.
        self.assertEqual(slices(("i", "before", 0), ("B", "a", 0), ("i", "last", 5), ("E", "a", 5)),
                         [("before", 0, 0), ("a", 5, 0), ("last", 0, 1)])
        crossed = [("a", 2, 0), ("b", 3, 0)]
        self.assertEqual(slices(("B", "a", 1), ("B", "b", 2), ("E", "a", 3), ("E", "b", 5)), crossed)
        self.assertEqual(slices(("B", "a", 1), ("E", "a", 3), ("B", "b", 2), ("E", "b", 5)), crossed)
        deep = [("B", f"z{i}", i) for i in range(70)]
        self.assertEqual(slices(*deep, ("E", "z68", 100), ("E", "z69", 100))[68:],
                         [("z68", 32, 68), ("z69", 31, 69)])
        self.assertEqual(slices(*deep, ("E", "z68", 100))[68][1], 32)

    def test_counters(self):
        self.assertEqual(self.sql(PHASES, "select name, value from counter join counter_track "
                                          "on track_id = counter_track.id order by name"),
                         [("Memory gpu", 2.5), ("Memory heap", 5), ("Pool id: a free", 1000)])

    def test_arguments_and_names(self):
        found = self.arguments(PHASES, "name = 'Frame' and category = 'game'")
        self.assertEqual(found.pop("args.big") % 2**64, 2**64 - 1)
        self.assertEqual(found, {"args.level": "dock", "args.at.xy[0]": 1.5, "args.at.xy[1]": -2,
                                 "args.ok": 1})
        self.assertEqual(self.sql(PHASES, "select thread.name as t, process.name as p from thread "
                                          "join process using (upid) where tid = 11"),
                         [("Main", "Game")])

    def test_other_phases_are_kept_and_all_are_counted(self):
        self.assertEqual(self.sql(PHASES, "select name, extract_arg(arg_set_id, 'args.step') as step "
                                          "from event order by ts"), [("Load", "unzip"), ("Odd", None)])
        self.assertEqual(self.stat(PHASES, "unknown_phases"), 1)
        events = json.loads(PHASES.read_text())["traceEvents"]
        self.assertEqual(dict(self.sql(PHASES, "select name, count from event_type")),
                         Counter(event["ph"] for event in events))

    def test_metadata(self):
        self.assertEqual(dict(self.sql(PHASES, "select name, value from metadata")),
                         {"format": "json", "json.format": "mine", "json.displayTimeUnit": "ns",
                          "json.otherData.version": "1.2", "json.otherData.cores[0]": "4",
                          "json.otherData.cores[1]": "2.5", "json.otherData.debug": "true"})

    def test_dump_has_every_field(self):
        lines = self.tickline("dump", "--format", "json", PHASES).out.splitlines()
        dumped = [record["fields"] for record in map(json.loads, lines)]
        self.assertEqual(dumped[2:-1], json.loads(PHASES.read_text())["traceEvents"])
        self.assertEqual(dumped[-1], {"value": "ns"})


class Text(JsonCase):
    def test_every_layout_reads_alike(self):
        events = json.loads(PHASES.read_text())["traceEvents"]
        lines = [json.dumps(event) for event in events]
        query = "select name, ts, dur, depth from slice order by ts"
        expected = self.sql(PHASES, query)
        for layout in [json.dumps(events, separators=(",", ":"), sort_keys=True),
                       json.dumps(events[::-1]),
                       "\ufeff\r\n" + json.dumps(events, indent="\t").replace("\n", "\r\n\r\n"),
                       "[\n" + ",\n".join(lines) + ",\n", "[" + "\n".join(lines), "\n".join(lines),
                       json.dumps(events[:5]) + json.dumps({"traceEvents": events[5:]}),
                       "Profiler 1.0 [release]\n\n" + json.dumps(events) + "\0" * 100]:
            with self.subTest(layout[:40]):
                self.assertEqual(self.sql(self.write(layout), query), expected)
                self.assertEqual(self.losses(self.tmp / "trace"), {})

    def test_what_hand_written_tracers_write(self):
        trace = SAMPLES / "lenient.json"
        self.assertEqual(
            self.sql(trace, f"select slice.name, ts, tid, thread.name as t, pid, process.name as p "
                            f"{ON_THREADS} order by ts"),
            [("é😀\ufffd!\t\"\\", -1001, 17, None, None, "game"),
             ('},{"ph":"X"}]', 3000, None, "18446744073709551615", 1, None)])
        self.assertEqual(self.arguments(trace, "key != 'args.low'"),
                         {"args.path": "C:\\data\\x", "args.nan": None, "args.no": None,
                          "args.list[0].ph": "X", "args.list[1].ph": "B"})
        self.assertEqual(self.value(trace, "select key from args where real_value < -1e308"),
                         "args.low")
        self.assertEqual(self.losses(trace), {})

    def test_tid_zero_is_a_thread_of_its_own(self):
        self.assertEqual(self.sql(SAMPLES / "lines.json", f"select tid, dur {ON_THREADS} order by ts"),
                         [(0, 3000), (1, 9000)])


class Damage(JsonCase):
    def test_a_malformed_event_costs_only_itself(self):
        trace = SAMPLES / "damaged.json"
        self.assertEqual(self.names(trace), list("abcde"))
        self.assertEqual(self.losses(trace), {"json_malformed_events": 5})
        self.assertEqual(self.value(trace, "select value from metadata where name = 'json.after'"),
                         "kept")
        self.assertRegex(self.tickline("summary", trace).err, r"byte 78.*line 3: expected a comma")

    def test_a_bracket_left_open_does_not_swallow_the_rest(self):
        trace = self.write(f'[{zone("a", 1)},{{"ph":"X","args":[{zone("b", 2)},{zone("c", 3)}]')
        self.assertEqual(self.names(trace), list("abc"))
        self.assertEqual(self.losses(trace), {"json_malformed_events": 1})

    def test_a_cut_file_warns_and_keeps_the_rest(self):
        whole = '{"traceEvents":[\n' + zone("a", 1) + ",\n"
        self.assertEqual(self.losses(self.write(whole)), {"json_unclosed_object": 1})
        trace = self.write(whole + zone("b", 2)[:20])
        self.assertEqual(self.names(trace), ["a"])
        self.assertEqual(self.losses(trace), {"truncated_bytes": 20})
        self.assertIn("line 3: the trace ends in the middle of an event",
                      self.tickline("summary", trace).err)

    def test_events_that_cannot_be_used_are_counted(self):
        trace = self.write("""[{"ph": "b", "ts": 1}, {"ph": "s", "ts": 1}, {"ph": "C", "ts": 1},
                               {"ph": "C", "ts": 1, "args": {"a": "many", "b": 2}}]""")
        self.assertEqual(self.losses(trace), {"events_without_id": 2, "counter_values_invalid": 2})
        self.assertEqual(self.value(trace, "select value from counter"), 2)

    def test_limits(self):
        def nested(depth):
            return '{"ph":"X","name":"big","ts":2,"args":' + "[" * depth + "1" + "]" * depth + "}"
        for event, losses in [(nested(255), {}), (nested(256), {"json_malformed_events": 1}),
                              (zone("big", 2, args={"k" * 1020: 1}), {"json_dropped_arguments": 1}),
                              (zone("big", 2, args=[0] * 1000002), {"json_dropped_arguments": 2}),
                              (zone("big", 2, other="x" * (64 << 20)), {"json_malformed_events": 1})]:
            trace = self.write(f"[{zone('a', 1)},{event},{zone('b', 3)}]")
            self.assertEqual(self.losses(trace), losses)
            self.assertEqual(self.names(trace),
                             ["a", "b"] if "json_malformed_events" in losses else ["a", "big", "b"])

    def test_nothing_readable_names_the_cause(self):
        for contents, cause in [('{"name": "package"}', "it has no `traceEvents` array"),
                                ('[{"name": "row"}]', "byte 1: line 1: an event has no `ph`"),
                                ("[1, 2]", "expected an event"),
                                ("[{'ph': 'X'}]", "expected a key in double quotes"),
                                (f'{{"a": 1 "traceEvents": [{" " * 2**21}]}}', "expected a comma"),
                                ('{"traceEvents": []}', "holds no events"),
                                ('[{"ph": "X", "ts', "ends before its first event")]:
            self.assertIn(cause, self.tickline("summary", self.write(contents), status=1).err)


@needs_corpus
class RealTraces(JsonCase):
    def test_expected_values(self):
        traces = [path for path in (CORPUS / "json").iterdir() if ".json" in path.suffixes]
        self.assertGreaterEqual(len(traces), 11)
        for trace in traces:
            with self.subTest(trace.name):
                expected = {key: int(value) for key, value in expected_values(trace).items()
                            if not key.startswith("peer_dropped")}
                [found] = self.json("sql", trace, """select count(*) as slices,
                    sum(max(dur, 0)) as "slices.closed_dur_ns", sum(dur = -1) as "slices.unfinished",
                    (select count(*) from counter) as counters, (select count(*) from flow) as flows
                    from slice""")
                for name, count, dur in self.sql(trace, "select name, count(*), sum(max(dur, 0)) "
                                                        "from slice group by 1 order by 3 desc limit 5"):
                    found |= {f"top.{name}.count": count, f"top.{name}.dur_ns": dur}
                if trace.stem == "chrome-flows":  # its ids are reused, so there is no one count
                    self.assertGreater(found.pop("flows"), 0)
                self.assertEqual({key: value for key, value in found.items() if value}, expected)
                self.assertEqual(list(self.losses(trace)),
                                 ["json_unread_bytes"] if "fuchsia" in trace.name else [])

    def test_every_gpu_flow_joins_a_launch_to_its_own_work(self):
        for name, count in [("nanoseconds", 6095), ("alexnet", 139)]:
            self.assertEqual(self.sql(CORPUS / f"json/pytorch-{name}.json.gz", """
                select count(*), sum(extract_arg(a.arg_set_id, 'args.correlation') =
                                     extract_arg(b.arg_set_id, 'args.correlation')) as matched
                from flow join slice a on a.id = slice_out join slice b on b.id = slice_in
                where a.category = 'cuda_runtime'"""), [(count, count)])


@needs_corpus
class AwkwardTraces(JsonCase):
    def check(self, name, columns, rows):
        self.assertEqual(self.sql(CASES / name, f"select slice.name, {columns} {ON_THREADS} "
                                                "order by ts, depth"), rows)
        self.assertEqual(self.losses(CASES / name), {})

    def test_open_array(self):
        self.check("open-array.json", "dur, depth, self_dur, pid, tid, thread.name as thread",
                   [("LoadLevel", 750000, 0, 550000, 40, 41, "Main"),
                    ("ParseMesh", 200000, 1, 200000, 40, 41, "Main"),
                    ("FirstFrame", 16000, 0, 16000, 40, 41, "Main")])

    def test_string_ids(self):
        self.check("string-ids.json", "dur, depth, self_dur, process.name as p, thread.name as t",
                   [("Draw", 40000, 0, 32000, "game", "render"),
                    ("Sort", 8000, 1, 8000, "game", "render"),
                    ("Mix", 5000, 0, 5000, "game", "audio"),
                    ("Shadows", 12000, 0, 12000, "gpu", "render")])
        self.assertEqual(self.sql(CASES / "string-ids.json", "select (select count(*) from process) "
                                  "as processes, count(*) from thread"), [(2, 3)])

    def test_epoch_nanoseconds(self):
        self.check("epoch-nanoseconds.json", "ts, dur, depth, self_dur",
                   [("Frame", 1790000000000100001, 900002, 0, 500027),
                    ("Physics", 1790000000000200130, 299900, 1, 299900),
                    ("Audio", 1790000000000500035, 99995, 1, 99995),
                    ("Poll", 1790000000000700010, 80, 1, 80)])

    def test_overlapping_slices(self):
        self.check("overlapping-slices.json", "dur, slice.parent_id, tid",
                   [("Upload", 300000, None, 9), ("Blur", 400000, None, 9),
                    ("Present", 100000, None, 9)])
        self.assertEqual(self.stat(CASES / "overlapping-slices.json", "overlapping_slices"), 1)

    def test_children_first(self):
        self.check("children-first.json", "dur, depth, self_dur",
                   [("BuildShader", 90000, 0, 40000), ("Optimize", 40000, 1, 20000),
                    ("Inline", 20000, 2, 20000), ("Link", 10000, 1, 10000)])

    def test_end_events(self):
        self.check("end-events.json", "tid, dur, depth, self_dur",
                   [("Update", 1, 100000, 0, 75000), ("Think", 1, 25000, 1, 25000),
                    ("Stream", 2, 50000, 0, 50000)])
        self.assertEqual(self.arguments(CASES / "end-events.json", "name = 'Update'"),
                         {"args.pass": 2, "args.scene": "dock", "args.bodies": 7})
        self.assertEqual(self.stat(CASES / "end-events.json", "unmatched_ends"), 1)

    def test_utf16(self):
        self.check("utf16-bom.json", "dur, depth, self_dur, pid, tid, thread.name as thread",
                   [("Décor", 250000, 0, 125000, 8, 12, "Größe"),
                    ("描画", 125000, 1, 125000, 8, 12, "Größe")])


if __name__ == "__main__":
    main()
