"""Reading the events of the probe's etw back end. test_etw_windows.py tests the writing."""

import json
from struct import pack

from etl_writer import Trace, field
from marks_expected import check_marks
from support import FIXTURES, Case, main

PROVIDER = "cbb48f2b-e334-5bb9-54ab-da6c72aa3fcd"
FIXTURE = FIXTURES / "etl/probe.etl"
STAMP = field("Sequence", 8) + field("Copy", 6) + field("Period", 6)
ZONES = "select name, dur from slice order by ts"


def mark(trace, ts, event, sequence, opcode=0, copy=0, period=0, numbers={}, texts={}, **options):
    fields = [field(name, 23, 35) for name in texts] + [field(name, 9) for name in numbers]
    values = [pack("<H", len(text)) + text.encode() for text in texts.values()]
    values += [pack("<q", number) for number in numbers.values()]
    trace.logged(ts, event, b"".join(fields) + STAMP,
                 b"".join(values) + pack("<IHH", sequence, copy, period), source="tickline",
                 provider=PROVIDER, opcode=opcode, **options)


def begin(trace, ts, name, sequence, **options):
    mark(trace, ts, "Zone", sequence, 1, texts={"Name": name}, **options)


def end(trace, ts, sequence, **options):
    mark(trace, ts, "Zone", sequence, 2, **options)


class Reading(Case):
    def test_every_macro(self):
        check_marks(self, FIXTURE)
        self.assertEqual(self.losses(FIXTURE), {})

    def test_dump_shows_the_fields(self):
        lines = self.tickline("dump", FIXTURE, "--format", "json", "--name", "tickline.Counter").out
        self.assertEqual([(fields["Name"], fields["Value"], len(fields))
                          for fields in (json.loads(line)["fields"] for line in lines.splitlines())],
                         [("load", value, 7) for value in [0.5, 1.5, 2.5]])

    def test_a_gap_leaves_only_its_own_threads_zones_unfinished(self):
        t = Trace()
        begin(t, 1, "broken", 50)
        begin(t, 2, "whole", 7, tid=12)
        end(t, 3, 53)
        end(t, 4, 8, tid=12)
        trace = t.save(self.tmp)
        self.assertEqual(self.sql(trace, ZONES), [("broken", -1), ("whole", 200)])
        self.assertEqual(self.losses(trace)["etl_probe_events_missing"], 2)
        self.assertEqual(self.gaps(trace), [("etl_probe_events_missing", 100, 200, 2, 11, None)])

    def test_a_frame_across_a_gap_is_no_hitch(self):
        t = Trace()
        for ts, sequence, period in [(10, 1, 0), (20, 2, 0), (90, 9, 0), (100, 10, 0), (500, 11, 1),
                                     (510, 12, 1)]:
            mark(t, ts, "Frame", sequence, period=period, texts={"Name": "game"})
        trace = t.save(self.tmp)
        self.assertEqual(self.sql(trace, "select ts, dur from frame"),
                         [(1000, 1000), (9000, 1000), (50000, 1000)])
        self.assertEqual(self.losses(trace), {"etl_probe_events_missing": 6, "etl_probe_pauses": 1})

    def test_each_copy_of_the_probe_counts_for_itself(self):
        t = Trace()
        begin(t, 1, "host", 2**32 - 1)
        begin(t, 2, "plugin", 5, copy=3)
        end(t, 3, 6, copy=3)
        end(t, 4, 0)
        trace = t.save(self.tmp)
        self.assertEqual(self.sql(trace, ZONES), [("host", 300), ("plugin", 100)])
        self.assertEqual(self.losses(trace), {})

    def test_a_threads_own_name_outlasts_the_systems(self):
        t = Trace()
        mark(t, 1, "ThreadName", 1, texts={"Text": "Render"})
        t.thread(9, 4, 10, 11, "system's")
        self.assertEqual(self.value(t.save(self.tmp), "select name from thread where tid = 11"), "Render")

    def test_spans_are_put_on_the_traces_clock(self):
        for clock, offsets in [(1, [0, 0, 0]), (3, [-7_000_000, -7_000_000, -6_500_000])]:
            t = Trace()
            t.header.update(clock=clock, mhz=10)
            for sequence, (ts, now_ns) in enumerate([(10_000, 8_000_000), (20_000, 8_999_000),
                                                     (30_000, 9_500_000)], 1):
                mark(t, ts, "Span", sequence, texts={"Name": "GPU", "Text": "pass"},
                     numbers={"StartNs": 7_500_000 + sequence, "DurationNs": 1, "NowNs": now_ns})
            self.assertEqual(self.sql(t.save(self.tmp), "select ts from slice order by ts"),
                             [(7_500_000 + i + offset,) for i, offset in enumerate(offsets, 1)])

    def test_a_later_probe_may_add_fields_and_events(self):
        t = Trace()
        begin(t, 1, "zone", 1, numbers={"Colour": 5})
        mark(t, 2, "Novelty", 2)
        end(t, 3, 3)
        trace = t.save(self.tmp)
        self.assertEqual(self.sql(trace, ZONES), [("zone", 200)])
        self.assertEqual(self.value(trace, "select count from event_type where name like '%Novelty'"), 1)
        self.assertEqual(self.losses(trace), {})

    def test_a_malformed_event_is_a_gap(self):
        t = Trace()
        begin(t, 1, "zone", 1)
        t.logged(2, "Zone", STAMP, b"\2\0", provider=PROVIDER, opcode=2)
        end(t, 3, 3)
        trace = t.save(self.tmp)
        self.assertEqual(self.sql(trace, ZONES), [("zone", -1)])
        self.assertEqual(self.losses(trace)["etl_malformed_records"], 1)


if __name__ == "__main__":
    main()
