"""tickline dump."""

import csv
import io
import json
import re
import signal
import struct
import subprocess
from collections import Counter

from support import CORPUS, FIXTURES, TICKLINE, WINDOWS, Case, expected_values, main, needs_corpus

SAMPLES = FIXTURES / "utrace"
SCOPED = SAMPLES / "scoped.utrace"
FORMATS = {"b": 0x10, "q": 0x13, "Q": 0x03, "f": 0x42, "d": 0x43}


def trace_of(name, fields, rows):
    """A protocol 0 trace of one type, Test.NAME, whose fields map names to struct's letters."""
    descriptions, offset = b"", 0
    for key, letter in fields.items():
        descriptions += struct.pack("<HHBB", offset, struct.calcsize(letter), FORMATS[letter], len(key))
        offset += struct.calcsize(letter)
    declaration = (struct.pack("<HBBBB", 9, len(fields), 0, 4, len(name)) + descriptions + b"Test" +
                   name + b"".join(fields))
    return (b"ECRT\1\0" + struct.pack("<HH", 0, len(declaration)) + declaration +
            b"".join(struct.pack("<HH" + "".join(fields.values()), 9, offset, *row) for row in rows))


class Dump(Case):
    def records(self, *args, **options):
        lines = self.tickline("dump", "--format", "json", *args, **options).stdout.splitlines()
        return [json.loads(line) for line in lines]

    def fields(self, trace, name):
        return [record["fields"] for record in self.records(trace, "--name", name)]

    def test_a_scope_with_its_fields(self):
        common = {"offset": 881, "thread": 2, "cpu": None, "name": "Cpu.Load"}
        enter, leave = self.records(SCOPED, "--name", "Cpu.*")
        self.assertGreater(enter.pop("size"), leave.pop("size"))
        self.assertEqual(enter, {**common, "ts": 10, "scope": "enter",
                                 "fields": {"Asset": 5, "Path": "/a", "Delta": -1, "Ids": "0304"}})
        self.assertEqual(leave, {**common, "ts": 30, "scope": "leave", "fields": {}})

    def test_text(self):
        self.assertEqual(self.tickline("dump", SCOPED, "--name", "Cpu.Load").out.splitlines(), [
            "    offset           seconds   thread  cpu  record",
            '       881       0.000000010        2       Cpu.Load enter Asset=5 Path="/a" Delta=-1 Ids="0304"',
            "       881       0.000000030        2       Cpu.Load leave",
        ])

    def test_wide_strings_attachments_and_times(self):
        self.assertEqual(self.fields(SAMPLES / "protocol-6.utrace", "Test.Note"),
                         [{"Index": 2, "Text": "café"}, {"Index": 3, "Text": ""}])
        self.assertEqual(self.fields(SAMPLES / "protocol-0-raw.utrace", "Test.Order"),
                         [{"Index": 7, "$attachment": b"attached".hex()}])
        begins = self.records(SAMPLES / "frames.utrace", "--name", "Misc.BeginFrame")
        self.assertEqual([record["ts"] for record in begins], [10, 15, 21])

    def test_numbers_read_back_the_same(self):
        reals = [0.1, -1.5, 1 / 3, 1e-30, 3e38, 16777216.0, 123456.789, 0.0, -0.0, 2.5e-7]
        integers = [10 ** power - less for power in range(19) for less in (0, 1)]
        rows = [(-n, 10 * n, x, x) for n in integers for x in reals] + [(-2 ** 63, 2 ** 64 - 1, 0, 0)]
        trace = trace_of(b"N", {b"q": "q", b"Q": "Q", b"f": "f", b"d": "d"}, rows)
        found = [tuple(record["fields"].values()) for record in self.records("-", input=trace)]
        self.assertEqual([struct.pack("<qQfd", *row) for row in found],
                         [struct.pack("<qQfd", *row) for row in rows])
        self.assertEqual([row[2] for row in found[:5]], [0.1, -1.5, 0.33333334, 1e-30, 3e38])

    def test_numbers_that_json_lacks(self):
        trace = trace_of(b"N", {b"x": "d"}, [(float(word),) for word in ("nan", "inf", "-inf")])
        self.assertEqual([record["fields"]["x"] for record in self.records("-", input=trace)],
                         ["NaN", "Infinity", "-Infinity"])

    def test_every_format_holds_the_same_and_keeps_text_as_text(self):
        name, key = '\033[2J\t"a,b"\n\\', "k=\033\n\\\u202e"
        trace = trace_of(name.encode(), {key.encode(): "b"}, [(-1,), (2,)])
        out = {kind: self.tickline("dump", "-", "--format", kind, input=trace).out
               for kind in ("table", "tsv", "csv")}
        self.assertEqual(out["table"].count("\n"), 3)
        self.assertNotRegex(out["table"], "[\033\t\u202e]")
        records = self.records("-", input=trace)
        self.assertEqual([(record["name"], record["fields"]) for record in records],
                         [("Test." + name, {key: value}) for value in (-1, 2)])
        escapes = {"t": "\t", "n": "\n", "\\": "\\"}
        tsv = [[re.sub(r"\\(.)", lambda found: escapes[found[1]], cell) for cell in line.split("\t")]
               for line in out["tsv"].split("\n")[:-1]]
        for header, *rows in (tsv, csv.reader(io.StringIO(out["csv"]))):
            self.assertEqual(header, list(records[0]))
            self.assertEqual([[*row[:-1], json.loads(row[-1])] for row in rows],
                             [[*("" if cell is None else str(cell) for cell in cells), fields]
                              for *cells, fields in map(dict.values, records)])

    def check_totals(self, trace):
        """The records, their sizes and `event_type` agree. Returns the counts."""
        counts, sizes = Counter(), Counter()
        for line in self.tickline("dump", trace, "--format", "tsv").out.split("\n")[1:-1]:
            _, size, _, _, _, name, scope, _ = line.split("\t")
            counts[name] += scope != "leave"
            sizes[name] += int(size)
        self.assertEqual(counts, dict(self.sql(trace, "select name, count from event_type")))
        self.assertEqual([(row["name"], row["count"], row["bytes"])
                          for row in self.json("dump", "--sizes", trace)],
                         [(name, counts[name], sizes[name])
                          for name in sorted(sizes, key=lambda name: (-sizes[name], name))])
        return counts

    def test_totals_agree(self):
        for trace in [SCOPED, *SAMPLES.glob("protocol-*.utrace")]:
            self.check_totals(trace)

    def test_sizes(self):
        trace = trace_of(b"N", {b"x": "d"}, [(1,)] * 1000)
        self.assertEqual(self.tickline("dump", "--sizes", "-", input=trace).out.split()[5:],
                         ["Test.N", "1,000", "12.0", "kB", "100.0%", "12.0"])
        for kind, separator in (("tsv", "\t"), ("csv", ",")):
            self.assertEqual(self.tickline("dump", "--sizes", "-", "--format", kind, input=trace).out,
                             "name,count,bytes,percent,bytes_each\nTest.N,1000,12000,100.0,12.0\n"
                             .replace(",", separator))
        rows = self.json("dump", "--sizes", SCOPED)
        self.assertEqual(self.json("dump", "--sizes", SCOPED, "--limit", 2), rows[:2])
        self.assertEqual(self.json("dump", "--sizes", SCOPED, "--name", rows[1]["name"]), rows[1:2])

    def test_limit(self):
        self.assertEqual(self.records(SCOPED, "--limit", 2), self.records(SCOPED)[:2])
        self.assertEqual(self.tickline("dump", SCOPED, "--limit", 2).err, "")

    def test_a_name_that_matches_nothing(self):
        done = self.tickline("dump", SCOPED, "--name", "cpu.load", "--format", "json")
        self.assertEqual(done.out, "")
        self.assertIn('no record\'s name matches "cpu.load"', done.err)

    def test_it_stops_reading_when_no_more_is_wanted(self):
        head, trace = (trace_of(b"N", {b"x": "d"}, [(1,)] * count) for count in (0, 10000))
        for args, restore, status in ((["--limit", "1"], True, 0), ([], True, 1 if WINDOWS else -signal.SIGPIPE),
                                      ([], False, 1)):
            with subprocess.Popen([TICKLINE, "dump", "-", *args], bufsize=0, stdin=subprocess.PIPE,
                                  stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                                  restore_signals=restore) as child:
                if not args:
                    child.stdout.close()
                with self.assertRaises(BrokenPipeError):
                    child.stdin.write(trace)
                    for _ in range(100):
                        child.stdin.write(trace[len(head):])
                self.assertEqual(child.wait(), status)

    def test_a_trace_cut_at_any_byte(self):
        trace = trace_of(b"N", {b"x": "d"}, [(1,), (2,)])
        for size in range(len(trace)):
            whole = size >= len(trace) - 12
            done = self.tickline("dump", "-", input=trace[:size], status=0 if whole else 1)
            self.assertEqual(done.out.count("Test.N x=1.0\n"), whole)
            self.assertEqual("truncated_bytes" in done.err, size > len(trace) - 12)

    def check_zones(self, trace):
        self.tickline("convert", trace, "-o", "t.tkl", "--force")
        zones, stacks = {}, {}
        for record in self.records("t.tkl", "--name", "zone"):
            zone = record["fields"]
            stack = stacks.setdefault(zone["track_id"], [])
            if record["scope"] == "enter":
                zones[zone["id"]] = [record["ts"], -1, zone["name"], zone["depth"]]
                stack[zone["depth"]:] = [zone["id"]]
            else:
                self.assertEqual(stack[zone["depth"]], zone["id"])
                del stack[zone["depth"]:]
                zones[zone["id"]][1] = record["ts"] - zones[zone["id"]][0]
        self.assertTrue(zones)
        self.assertEqual(zones, {id: rest for id, *rest in self.sql(
            "t.tkl", "select id, ts, dur, name, depth from slice")})

    def test_a_tkl(self):
        self.check_zones(SAMPLES / "coroutine.utrace")
        self.check_zones(SCOPED)
        [zone_args] = self.fields("t.tkl", "zone_args")
        self.assertEqual(zone_args["args"],
                         {"Asset": "Tree", "Path": "/a", "Delta": -1, "Ids[0]": 3, "Ids[1]": 4})
        sizes = self.json("dump", "--sizes", "t.tkl")
        self.assertEqual(sum(row["bytes"] for row in sizes), (self.tmp / "t.tkl").stat().st_size)
        self.assertEqual({row["name"]: row["count"] for row in sizes
                          if row["name"] not in ("name", "index")},
                         Counter(record["name"] for record in self.records("t.tkl")
                                 if record["scope"] != "leave"))

    def test_the_rows_of_a_tkl(self):
        self.tickline("convert", SAMPLES / "frames.utrace", "-o", "t.tkl")
        piped = self.records("-", "--name", "frame", input=(self.tmp / "t.tkl").read_bytes())
        self.assertEqual([(record["ts"], record["fields"]["dur"], record["fields"]["series"])
                          for record in piped],
                         [(10, 10, "game"), (15, 7, "render"), (21, -1, "game")])

    @needs_corpus
    def test_zones_that_span_blocks(self):
        self.check_zones(CORPUS / "utrace/ue56-game.utrace")
        records = self.records("t.tkl", "--name", "zone")
        self.assertGreater(len({(record["fields"]["id"], record["offset"]) for record in records}),
                           len({record["fields"]["id"] for record in records}))

    @needs_corpus
    def test_the_corpus_counts(self):
        for trace in (CORPUS / "utrace").glob("*.utrace"):
            self.assertEqual(self.check_totals(trace),
                             {key[len("event."):]: int(value) for key, value
                              in expected_values(trace).items() if key.startswith("event.")}, trace)

    @needs_corpus
    def test_the_corpus_fields(self):
        trace = CORPUS / "utrace/ue56-wire.utrace"
        self.assertEqual(self.fields(trace, "Test.Scalars")[0], {
            "Bool": 1, "F32": -1.5, "F64": 1e100, "Ptr": 0x7fff12345678,
            **{f"I{bits}": -2 ** (bits - 1) for bits in (8, 16, 32, 64)},
            **{f"U{bits}": 2 ** bits - 1 for bits in (8, 16, 32, 64)}})
        self.assertIn({"Id": 5, "Floats": [1.5],
                       "Ansi": "".join(chr(ord("a") + (i + 5) % 26) for i in range(70000)),
                       "Wide": "".join(chr(0x3b1 + (i + 5) % 17) for i in range(5000)),
                       "Values": [5000 + 7 * i for i in range(3000)]},
                      self.fields(trace, "Test.Blob"))
        self.assertIn({"Index": 4, "Name": "Name4", "Text": "static text", "Tag": "tag"},
                      self.fields(trace, "Test.Uses"))


if __name__ == "__main__":
    main()
