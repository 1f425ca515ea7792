"""Perfetto traces: all but the bundles of kernel events."""

import json
import random
import zlib

from kernel_scenes import message, packed
from perfetto_scenes import (BEGIN, BOOT, CLEAR, CLOCKS, COMPRESSED, END, FRAMES, INSTANT, LEGACY,
                             LOSS, MONOTONIC, NEEDS_STATE, SAMPLES, TRACKS, deflated, event,
                             interned, legacy, packet, snapshot, thread, track, zone, zstd_run)
from support import CORPUS, Case, expected_values, main, needs_corpus

SLICES = "select name, ts, dur from slice order by ts, depth"


class PerfettoCase(Case):
    def file(self, *parts):
        path = self.tmp / "trace"
        path.write_bytes(b"".join(parts))
        return path


class TrackEvents(PerfettoCase):
    def test_tracks_belong_to_their_ancestors_even_if_described_late(self):
        trace = self.file(TRACKS)
        self.assertEqual(self.sql(trace, """select s.name, t.name as track, p.name as process, cmdline
            from slice s join process_track t on t.id = track_id join process p using (upid)"""),
            [(name, "loading", "game", "/bin/game -x") for name in ("early", "job")])
        self.assertEqual(self.sql(trace, """select s.name, category, depth, tid from slice s
            join thread_track t on t.id = track_id join thread using (utid) order by ts"""),
            [("frame", "gfx,cpu", 0, 11), ("said", None, 1, 11)])
        self.assertEqual(self.losses(trace), {})

    def test_arguments_counters_flows_and_logs(self):
        trace = self.file(TRACKS)
        self.assertEqual(dict(self.sql(trace, """select key, coalesce(int_value, real_value,
            string_value) from args join slice using (arg_set_id) where name = 'frame'""")),
            {"debug.size": "big", "debug.a_b.list[0]": -1, "debug.a_b.list[1]": 0.5,
             "debug.old.k": "v", "source_location.file_name": "game.c",
             "source_location.line_number": 7})
        self.assertEqual(self.sql(trace, "select ts, value, name, unit from counter "
                                         "join counter_track t on t.id = track_id"),
                         [(100, 2048, "memory", "bytes"), (150, 5120, "memory", "bytes")])
        self.assertEqual(self.sql(trace, """select a.name, b.name as target from flow
            join slice a on a.id = slice_out join slice b on b.id = slice_in"""), [("frame", "job")])
        self.assertEqual(self.sql(trace, "select ts, level, message from log"),
                         [(160, "warning", "hello")])
        self.assertEqual(self.value(trace, "select count from event_type where name = 'track_event'"), 8)

    def test_packets_in_any_order_give_the_same_slices(self):
        rng, events, open_zones, expected = random.Random(1), [], [], []
        ts = 0
        while len(events) < 60_000 or open_zones:
            ts += rng.choice([1, 100, 20_000, 2**30])
            if len(events) < 60_000 and rng.randrange(8) >= len(open_zones):
                open_zones.append((f"z{rng.randrange(300)}", ts))
                events.append(event(ts, BEGIN, open_zones[-1][0]))
            else:
                expected.append((*open_zones[-1], ts - open_zones.pop()[1]))
                events.append(event(ts, END))
        expected.sort(key=lambda row: row[1])
        self.assertTrue(self.sql(self.file(thread(), *events), SLICES) == expected)
        rng.shuffle(events)
        self.assertTrue(self.sql(self.file(thread(), *events), SLICES) == expected)

    def test_clocks_chain_and_wait_for_a_late_snapshot(self):
        self.assertEqual(self.sql(self.file(CLOCKS), SLICES),
                         [("held", 5_001_000, 2000), ("after sleep", 9_003_000, 1000)])

    def test_a_clock_that_nothing_joins(self):
        events = zone(1, 2, "a", extra=(58, MONOTONIC))
        self.assertEqual(self.sql(self.file(events), SLICES), [("a", 1, 1)])
        trace = self.file(snapshot((1, 5), (BOOT, 7)), events)
        self.assertEqual(self.losses(trace), {"clock_sync_failure": 2})
        trace = self.file(snapshot((MONOTONIC, 5), (BOOT, 7), extra=(2, MONOTONIC)),
                          zone(17, 18, "a", extra=(58, BOOT)))
        self.assertEqual(self.sql(trace, SLICES), [("a", 15, 1)])

    def test_legacy_events(self):
        trace = self.file(LEGACY)
        self.assertEqual(self.sql(trace, """select s.name, ts, dur, depth, tid from slice s
            left join thread_track t on t.id = track_id left join thread using (utid) order by ts"""),
            [("whole", 1_001_000, 5000, 0, 11), ("load", 1_002_000, 2000, 0, None),
             ("load", 1_003_000, 0, 1, None), ("other", 2_000_000, 1000, 0, 12)])
        self.assertEqual(self.sql(trace, "select ts, value from counter"), [(1_001_000, 53_000)])
        self.assertEqual(self.value(trace, "select count(*) from flow"), 1)
        trace = self.file(LEGACY, packet(*LOSS), legacy(0, "I", "late", outer=(1, 1)))
        self.assertEqual(self.losses(trace),
                         {"previous_packet_dropped": 1, "events_without_time_base": 1})

    def test_flow_ids_on_legacy_async_events_and_wide_instants(self):
        trace = self.file(thread(), event(1, INSTANT, "from", 36, 9),
                          legacy(2, "b", "async", 6, 7, outer=(36, 9)),
                          legacy(3, "i", "global", 14, 1, outer=(42, 9)))
        self.assertEqual(self.sql(trace, """select a.name, b.name as target from flow
            join slice a on a.id = slice_out join slice b on b.id = slice_in order by a.ts"""),
            [("from", "async"), ("async", "global")])

    def test_an_async_end_with_an_empty_name_closes_the_innermost(self):
        trace = self.file(legacy(1, "b", "outer", 6, 7), legacy(2, "b", "inner", 6, 7),
                          legacy(3, "e", "", 6, 7), legacy(9, "e", "outer", 6, 7))
        self.assertEqual(self.sql(trace, SLICES), [("outer", 1, 8), ("inner", 2, 1)])

    def test_a_process_keeps_its_start_and_its_first_parent(self):
        trace = self.file(packet(8, 50, 2, message(1, message(1, 9, 2, 2, 3, "kswapd", 7, 30, 9, 1))),
                          packet(8, 60, 2, message(1, message(1, 9, 2, 1))))
        self.assertEqual(self.sql(trace, """select t.name, p.start_ts, parent.pid from thread t
            join process p using (upid) join process parent on parent.upid = p.parent_upid"""),
            [("kswapd", 30, 2)])

    def test_chrome_names_by_type(self):
        trace = self.file(track(1, 6, message(1, 6), 3, message(1, 10)),
                          track(2, 3, message(1, 20, 6, "sandboxed"), 6, message(1, 2)),
                          track(3, 4, message(1, 10, 2, 11), 7, message(1, 18)),
                          track(4, 4, message(1, 20, 2, 21, 5, "own"), 7, message(1, 16)),
                          track(5, 4, message(1, 20, 2, 22), 7, message(1, 999)),
                          track(6, 6, message(1, 1), 7, message(1, 1)))
        self.assertEqual(self.sql(trace, """select p.name as process, t.name from thread t
            join process p using (upid) where tid > 0 order by tid"""),
            [("Gpu", "CrGpuMain"), ("Renderer", "own"), ("Renderer", None)])

    def test_frame_timeline(self):
        trace = self.file(FRAMES)
        self.assertEqual(self.sql(trace, "select series, number, ts, dur, jank_type from frame"),
                         [("scene", 500, 12, 78, "App Deadline Missed, Buffer Stuffing"),
                          ("display", 600, 50, 45, "None")])
        self.assertEqual(self.sql(trace, """select s.name, dur, t.name as track, pid from slice s
            join process_track t on t.id = track_id join process using (upid) order by ts"""),
            [("500", 16, "Expected Timeline", 10), ("500", 78, "Actual Timeline", 10),
             ("600", 45, "Actual Timeline", 20)])
        self.assertEqual(self.value(trace, "select count(*) from flow"), 1)

    def test_samples_share_threads_with_the_process_tree_and_losses_are_totals(self):
        trace = self.file(SAMPLES)
        self.assertEqual(self.sql(trace, """select t.name as thread, cpu, cpu_mode, depth, f.name,
            m.name as module, build_id from perf_sample join thread t using (utid)
            join stack_profile_callsite c on c.id = callsite_id
            join stack_profile_frame f on f.id = frame_id
            join stack_profile_mapping m on m.id = f.mapping"""),
            [("render", 2, "user", 1, "draw", "/bin/game", "01ab")])
        self.assertEqual(self.losses(trace), {"perf_cpu_lost_records": 9,
                                              "traced_buf_chunks_overwritten": 5,
                                              "ftrace_cpu_overrun_delta": 7})
        self.assertEqual([(gap[0], gap[3]) for gap in self.gaps(trace)], [("perf_cpu_lost_records", 9)])

    def test_skipped_samples_and_an_early_stop_have_their_places(self):
        trace = self.file(packet(8, 6, 66, message(1, 2, 18, 1)), packet(8, 9, 66, message(19, message(1, 1))))
        self.assertEqual(self.gaps(trace), [("perf_samples_skipped", 6, 0, 1, None, 2),
                                            ("perf_guardrail_stops", 9, 0, 1, None, None)])

    def test_dump_names_the_fields_that_it_knows(self):
        trace = self.file(event(5, BEGIN, "a", 3, packed(1, 2), 1234, message(1, 7)), packet(999, "hi"))
        lines = self.tickline("dump", "--format", "json", trace).out.splitlines()
        first, second = map(json.loads, lines)
        self.assertEqual((first["name"], first["ts"], second["name"]), ("track_event", 5, "packet_999"))
        self.assertEqual(first["fields"]["track_event"], {
            "category_iids": [1, 2], "type": 1, "track_uuid": 1, "name": "a", "1234": {"1": 7}})


class Damage(PerfettoCase):
    def test_a_zone_that_spans_a_loss_is_unfinished(self):
        trace = self.file(
            packet(*CLEAR, *LOSS), thread(), thread(2, 12, sequence=2),
            event(1, BEGIN, "spans"), event(2, BEGIN, "elsewhere", track=2, sequence=2),
            packet(*LOSS), zone(50, 60, 1, extra=NEEDS_STATE), packet(*CLEAR),
            zone(70, 80, "after"), event(90, END), event(99, END, track=2, sequence=2))
        self.assertEqual(self.sql(trace, SLICES),
                         [("spans", 1, -1), ("elsewhere", 2, 97), ("after", 70, 10)])
        self.assertEqual(self.losses(trace), {"previous_packet_dropped": 1, "packets_without_state": 2})
        self.assertEqual(self.gaps(trace), [("packets_without_state", 1, 69, 2, None, None),
                                            ("previous_packet_dropped", 1, 69, 1, None, None)])

    def test_a_loss_at_the_end_of_a_sequence_has_its_place(self):
        self.assertEqual(self.gaps(self.file(thread(), zone(1, 2, "a"), packet(*LOSS))),
                         [("previous_packet_dropped", 2, 0, 1, None, None)])

    def test_events_on_the_wrong_kind_of_track_have_their_places(self):
        trace = self.file(thread(), track(5, 8, b""), event(3, BEGIN, "a", track=5), event(4, 4, None, 30, 1))
        self.assertEqual(self.gaps(trace), [("slices_on_counter_tracks", 3, 0, 1, None, None),
                                            ("counter_values_without_track", 4, 0, 1, None, None)])

    def test_a_clear_forgets_names(self):
        trace = self.file(packet(*CLEAR, *interned((2, 1, "old"))), packet(*CLEAR), zone(1, 2, 1))
        self.assertEqual(self.sql(trace, SLICES), [(None, 1, 1)])
        self.assertEqual(self.losses(trace), {"interned_data_missing": 1})

    def test_a_wrong_tag_or_length_costs_one_packet(self):
        instants = [event(ts, INSTANT, "i") for ts in range(1, 12)]
        before, victim, after = b"".join(instants[:3]), instants[3], b"".join(instants[4:])
        for head in (b"\x00" + victim[1:2], b"\x0a\x05", b"\x0a\x7f", b"\x0a\xff",
                     bytes([10, victim[1] + len(victim)])):
            trace = self.file(before, head, victim[2:], after)
            self.assertEqual(self.value(trace, "select count(*) from slice"), 10, head)
            self.assertEqual(self.sql(trace, "select name, value, byte from stats where value"),
                             [("damaged_packet_bytes", len(victim), len(before))])

    def test_damage_may_have_held_an_end(self):
        trace = self.file(thread(), event(1, BEGIN, "a"), bytes(9), event(9, END))
        self.assertEqual(self.sql(trace, SLICES), [("a", 1, -1)])
        self.assertEqual(self.gaps(trace), [("damaged_packet_bytes", 1, 8, 9, None, None)])

    def test_compressed_packets_and_their_limits(self):
        self.assertEqual(self.sql(self.file(COMPRESSED), SLICES), [("zlib", 1, 1), ("zstd", 3, 1)])
        nested = zone(1, 2, "deep")
        for _ in range(5):
            nested = deflated(nested)
        cut = message(1, message(50, zlib.compress(zone(1, 2, "a"))[:-9]))
        for bad in nested, cut, zstd_run(b"\0", 20_000):
            trace = self.file(thread(), bad, zone(7, 8, "kept"))
            self.assertEqual(self.losses(trace)["compressed_packets_lost"], 1)
            self.assertIn(("kept", 7, 1), self.sql(trace, SLICES))
            self.assertIn(("compressed_packets_lost", 7), [(name, ts + dur) for name, ts, dur, *_ in self.gaps(trace)])

    def test_loops_of_parents_and_deep_annotations(self):
        deep = message(4, 1)
        for _ in range(2000):
            deep = message(10, "k", 11, deep)
        trace = self.file(track(1, 5, 2), track(2, 5, 1), zone(1, 2, "a", 4, deep))
        self.assertEqual(self.sql(trace, SLICES), [("a", 1, 1)])
        self.assertEqual(self.losses(trace), {"track_parents_invalid": 1, "arguments_too_deep": 1})
        self.tickline("dump", trace)

    def test_text_that_starts_with_a_newline_is_no_perfetto_trace(self):
        self.assertIn("not a trace", self.tickline("summary", self.file(b"\n\nhello" * 9), status=1).err)
        trace = self.file(b'\n[{"ph":"i","ts":1,"name":"a"}]')
        self.assertEqual(self.sql(trace, SLICES), [("a", 1000, 0)])


@needs_corpus
class Corpus(Case):
    def check(self, name, unconfirmed=()):
        trace = CORPUS / "perfetto" / name
        keys = "slices", "slices.closed_dur_ns", "slices.unfinished", "counters", "flows"
        [row] = self.sql(trace, """select count(*), sum(max(dur, 0)), sum(dur = -1),
            (select count(*) from counter), (select count(*) from flow) from slice""")
        found = dict(zip(keys, row))
        for zone_name, count, total in self.sql(trace, """select name, count(*),
                sum(max(dur, 0)) from slice group by name order by 3 desc limit 5"""):
            found.update({f"top.{zone_name}.count": count, f"top.{zone_name}.dur_ns": total})
        expected = {key: int(value) for key, value in expected_values(trace).items()
                    if not key.startswith(("peer_dropped", *unconfirmed))}
        self.assertEqual({k: v for k, v in found.items() if v and k not in unconfirmed}, expected)
        self.assertEqual(self.losses(trace), {})

    def test_writers_other_than_chrome(self):
        for name in "flutter-timeline", "rocprof-sdk", "rust-tokio":
            self.check(f"{name}.pftrace")

    def test_a_thread_that_the_process_tree_lists_before_its_birth_has_one_row(self):
        self.assertEqual(self.sql(CORPUS / "perfetto/android13-app-startup.pftrace",
                                  "select name from thread where tid = 7786"), [("Thread-69",)])

    def test_chrome_89(self):
        # trace_processor pairs overlapping Graphics.Pipeline.DrawAndSwap events across their ids.
        self.check("chrome89-windows.pftrace.gz", ["slices.closed_dur_ns"])
        self.assertEqual(self.value(CORPUS / "perfetto/chrome89-windows.pftrace.gz", """select dur
            from slice where ts = 80664298377000 and name like '%DrawAndSwap'"""), 48_847_000)

    def test_chrome_118(self):
        # trace_processor passes over ends with an empty name, and stretches their zones to the end
        # of the one around them.
        self.check("chrome118-android.pftrace", ["slices.closed_dur_ns", "slices.unfinished"])
        self.assertEqual(self.value(CORPUS / "perfetto/chrome118-android.pftrace", """select dur
            from slice where ts = 687425623890204 and name = 'BeginNavigation'"""), 7_000_834)

    def test_android_samples_and_frames(self):
        self.assertEqual(self.sql(CORPUS / "perfetto/android12-cpu-samples.pftrace", """select
            count(*), count(callsite_id), (select count(*) from frame) from perf_sample"""),
            [(742, 684, 292)])

    def test_people_see_functions_demangled(self):
        trace = CORPUS / "perfetto" / "android12-cpu-samples.pftrace"
        for options in ([], ["--tree"]):
            self.assertIn("FDMaps::Parse()", self.tickline("top", "--samples", "--limit", 0, *options, trace).out)
        self.assertIn("6FDMaps5ParseEv", self.tickline("top", "--samples", "--limit", 0, "--format", "csv", trace).out)


if __name__ == "__main__":
    main()
