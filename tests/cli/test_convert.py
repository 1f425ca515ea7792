"""`convert` to JSON, folded stacks, SVG and SQLite, and the pieces that filters cut out."""

import collections
import contextlib
import json
import shutil
import sqlite3
import xml.etree.ElementTree as xml

from support import CORPUS, FIXTURES, Case, main, needs_corpus
from test_probe import PROGRAMS

NAMES = ['"quoted"', "it's", "a;b", "<script>&amp;]]>", "\x1b[2J", "=1+1", "two\nlines", "\ufffe"]
ZONES = "select name, count(*) as n, sum(ts % 1000003) as starts, sum(dur) as durs from slice group by 1"


def zone(name, ts, dur, tid=1, **more):
    return {"ph": "X", "name": name, "pid": 1, "tid": tid, "ts": ts, "dur": dur, **more}


class ConvertCase(Case):
    def write(self, *events):
        (self.tmp / "in.json").write_text(json.dumps(events))
        return "in.json"

    def convert(self, trace, name, *options):
        self.said = self.tickline("convert", trace, "--force", "-o", name, *options).err
        return self.tmp / name

    def marks(self):
        self.tickline("record", "--no-system", "-o", "marks.tkl", "--", PROGRAMS / "marks")
        return "marks.tkl"

    def database(self, path):
        return self.enterContext(contextlib.closing(sqlite3.connect(path)))


class Formats(ConvertCase):
    def test_json_keeps_zones_arguments_counters_and_flows_and_lists_the_rest(self):
        trace = self.marks()
        json.loads(self.convert(trace, "t.json").read_text())
        self.assertRegex(self.said, "3 rows of frame, 2 rows of log, 1 rows? of wait")
        # JSON cannot say on which side of a zone's edge an instant of the very same time lies.
        depth = "iif(dur = 0 and ts in (select ts from slice where dur union select end_ts from slice where dur), null, depth)"
        for query in (f"select name, category, ts, dur, {depth} as level from slice order by ts, level, name",
                      "select replace(key, 'args.', '') as k, display_value from args order by 1, 2",
                      "select ts, value from counter order by ts",
                      "select a.name, b.name as target from flow join slice a on a.id = slice_out "
                      "join slice b on b.id = slice_in order by 1",
                      "select tid, t.name from slice s join track k on k.id = track_id join thread t "
                      "using (utid) where s.name = 'job'"):
            self.assertEqual(self.sql("t.json", query), self.sql(trace, query))
        self.assertEqual(self.losses("t.json"), {})

    def test_json_keeps_more_flows_than_are_looked_up_at_once(self):
        count = 70000
        links = ({"flow_out": True, "bind_id": i + 1} if i < count else {"flow_in": True, "bind_id": i - count + 1}
                 for i in range(2 * count))
        trace = self.write(*(zone("job", 2 * i, 1, 1 + i % 7, **link) for i, link in enumerate(links)))
        self.convert(trace, "t.json")
        self.assertEqual(self.sql("t.json", "select b.ts - a.ts as gap, count(distinct a.ts) as n from flow join slice a "
                                  "on a.id = slice_out join slice b on b.id = slice_in group by 1"), [(2000 * count, count)])

    def test_json_ends_a_zone_that_was_open_when_its_input_ended(self):
        (self.tmp / "server.json").write_text(json.dumps([zone("serve", 0, 100, pid=2, tid=2), zone("next", 60, 5)]))
        client = self.write({"ph": "B", "name": "hung", "pid": 1, "tid": 1, "ts": 20}, zone("kid", 30, 10))
        self.convert(client, "t.json", "server.json", "--offset", "2=0")
        self.assertIn("1 marks that a zone's end is unknown", self.said)
        self.assertEqual(self.sql("t.json", "select name, dur, depth from slice where ts order by ts"),
                         [("hung", 20000, 0), ("kid", 10000, 1), ("next", 5000, 0)])

    def test_a_second_thread_is_refused_rather_than_dropped(self):
        done = self.tickline("convert", self.write(zone("a", 0, 1)), "--thread", 2, "--thread", 1, "-o", "t.tkl", status=2)
        self.assertIn("give --thread once", done.err)

    def test_no_file_of_an_input_folder_is_replaced(self):
        metadata = next(shutil.copytree(FIXTURES / "ctf_marks", self.tmp / "ctf").rglob("metadata"))
        before = metadata.read_bytes()
        self.tickline("convert", "ctf", "--format", "json", "--force", "-o", metadata, status=1)
        self.assertEqual(metadata.read_bytes(), before)

    def test_folded_stacks_hold_self_times(self):
        trace = self.write(zone("a", 0, 10), zone("b", 1, 3), zone("b", 5, 2), zone("a", 0, 4, tid=2))
        self.assertEqual(self.convert(trace, "t.folded").read_text(), "a 9000\na;b 5000\n")
        piped = self.tickline("convert", trace, "--format", "folded", "--thread", 2, "--to", "3us", "-o", "-")
        self.assertEqual(piped.out, "a 3000\n")

    def test_a_flame_graph_is_drawn_to_scale(self):
        trace = self.write(zone("a", 0, 100_000), zone("b", 0, 25_000), zone("c", 50_000, 50_000),
                           zone("speck", 50_000, 1))
        boxes = {group[0].text.split()[0]: [float(group[1].get(key)) for key in ("x", "width")]
                 for group in xml.parse(self.convert(trace, "t.svg")).findall("{*}g")}
        self.assertEqual(boxes, {"a": [10, 1180], "c": [10, 590], "b": [600, 295]})
        self.assertIn("1 stacks too narrow", self.said)

    def test_a_database_has_every_table(self):
        trace = self.marks()
        database = self.database(self.convert(trace, "t.sqlite"))
        self.assertEqual(self.said, "")
        for table, in self.sql(trace, ".tables"):
            query = f"select * from {table} order by 1"
            self.assertEqual(database.execute(query).fetchall(), self.sql(trace, query), table)

    def test_names_stay_text(self):
        trace = self.write(*(zone(name, 10 * i, 5) for i, name in enumerate(NAMES)))
        events = json.loads(self.convert(trace, "t.json").read_bytes())["traceEvents"]
        self.assertEqual([event["name"] for event in events if event["ph"] == "X"], NAMES)
        rows = self.database(self.convert(trace, "t.db")).execute("select name from slice order by ts")
        self.assertEqual([name for name, in rows], NAMES)
        folded = self.convert(trace, "t.folded").read_bytes()
        self.assertEqual([line[-5:] for line in folded.splitlines()], [b" 5000"] * len(NAMES))
        self.assertNotRegex(folded, b"[;\x1b]")
        picture = xml.parse(self.convert(trace, "t.svg"))
        self.assertEqual({element.tag.split("}")[1] for element in picture.iter()},
                         {"svg", "style", "rect", "text", "g", "title"})
        self.assertIn(NAMES[3], "".join(picture.getroot().itertext()))

    def test_filters_cut_out_a_piece_in_each_format(self):
        trace = self.write(*(zone(f"{tid}-{i}", 1000 * i, 500, tid) for i in range(5) for tid in (1, 2)))
        for name in "t.tkl", "t.json":
            self.convert(trace, name, "--from", "0.9ms", "--to", "2.2ms", "--thread", 2)
            self.assertEqual(self.sql(name, "select name, dur from slice"), [("2-1", 500_000), ("2-2", 500_000)])

    def test_refusals_leave_no_file(self):
        trace = self.write({"ph": "C", "name": "c", "ts": 0, "args": {"v": 1}})
        for options, status in [("-o t.png", 2), ("--format png -o t.json", 2), ("--samples -o t.json", 2),
                                ("--format sqlite -o -", 2), ("-o t.svg", 1), ("--samples -o t.folded", 1)]:
            self.tickline("convert", trace, *options.split(), status=status)
        self.assertEqual(list(self.tmp.glob("t.*")), [])


@needs_corpus
class Corpus(ConvertCase):
    def test_every_trace_keeps_its_zones_through_json(self):
        tried = 0
        for expected in sorted(CORPUS.glob("*/*.expected.tsv")):
            stem = expected.name.split(".")[0]
            trace = next((path for path in sorted(expected.parent.glob(f"{stem}*"))
                          if path.name.split(".")[0] == stem and path.suffix not in (".tsv", ".xz")
                          and "perf-script" not in path.name), None)
            zones = trace and self.sql(trace, ZONES)
            if zones:
                tried += 1
                self.convert(trace, "t.json")
                found = self.sql("t.json", ZONES)
                if "end is unknown" in self.said:  # those now have a length
                    found, zones = ([(*row[:3], 0) for row in rows] for rows in (found, zones))
                self.assertEqual(by_text(found), by_text(zones), trace)
        self.assertGreater(tried, 30)

    def test_folded_samples_add_up(self):
        trace = CORPUS / "linux/perf-a.perf.data"
        lines = self.convert(trace, "t.folded").read_text().splitlines()
        self.assertEqual(sum(int(line.rsplit(" ", 1)[1]) for line in lines),
                         self.value(trace, "select count(callsite_id) from perf_sample"))


def by_text(rows):
    """JSON has no zone without a name, nor a name that is not UTF-8."""
    sums = collections.Counter()
    for name, *numbers in rows:
        sums.update({(name or "", i): number for i, number in enumerate(numbers)})
    return sums


if __name__ == "__main__":
    main()
