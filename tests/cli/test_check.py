"""`check` on made-up traces, in which every time is known, and against SQL on real ones."""

import csv
import io
import json
import math
import random
import re
import subprocess
from fractions import Fraction
from xml.etree import ElementTree

from support import CORPUS, ROOT, TICKLINE, Case, main, needs_corpus

MS = 1_000_000


def zone(name, at_ms, ms=None, tid=1, **more):
    event = dict(ph="B", name=name, ts=at_ms * 1000, pid=1, tid=tid, **more)
    return event if ms is None else {**event, "ph": "X", "dur": ms * 1000}


def counter(name, at_ms, value):
    return dict(ph="C", name=name, ts=at_ms * 1000, pid=1, args={"value": value})


def game(scale=1):
    """100 frames of 10 ms, but for one of 50. Physics takes 1 ms, but once 3."""
    events = []
    for i in range(100):
        events += [zone("Frame", i * 100, (50 if i == 70 else 10) * scale),
                   zone("Physics", i * 100, (3 if i == 70 else 1) * scale),
                   counter("heap", i * 100, i - 9.5)]
    return events


def nearest_rank(values, percent):
    return sorted(values)[max(math.ceil(len(values) * Fraction(percent) / 100) - 1, 0)]


def generous_rule(figure):
    if figure.endswith(("count", "hitches")):
        return f"{figure} >= 0"
    return f"{figure} >= {'-1e9' if figure.startswith('counter') else '0ns'}"


class CheckCase(Case):
    def write(self, events, name="t.json"):
        (self.tmp / name).write_text(json.dumps({"traceEvents": events}))
        return name

    def expect(self, trace, causes, *options):
        """`causes` has each rule with why it is broken, or None."""
        rows = self.json("check", trace, *options, *causes, status=3 * any(causes.values()))
        self.assertEqual({row["rule"]: row["cause"] for row in rows}, causes)
        return rows

    def values(self, trace, figures, *options):
        rows = self.json("check", trace, *options, *map(generous_rule, figures))
        return dict(zip(figures, (row["value"] for row in rows)))


class Figures(CheckCase):
    def test_each_figure(self):
        heap = "counter:" + self.value(self.write(game()), "select name from counter_track")
        expected = {"frame.count": 100, "frame.p99": 10 * MS, "frame.p99.1": 50 * MS, "hitches": 1,
                    "frame.total": 1040 * MS, "frame:Frame.mean": 10_400_000,
                    "zone:Physics.count": 100, "zone:Physics.max": 3 * MS, "zone:Physics.min": MS,
                    "zone:Physics.median": MS, "zone:Physics.total": 102 * MS,
                    f"{heap}.min": -9.5, f"{heap}.max": 89.5, f"{heap}.p5": -5.5,
                    f"{heap}.mean": 40, f"{heap}.total": 4000, f"{heap}.count": 100}
        self.assertEqual(self.values("t.json", expected, "--frame-zone", "Frame"), expected)
        part = {"frame.count": 2, "hitches": 2, "zone:Frame.total": 15 * MS,
                "zone:Frame.max": 10 * MS, f"{heap}.min": -8.5}
        self.assertEqual(self.values("t.json", part, "--frame-zone", "Frame", "--budget", "9ms",
                                     "--from", "5ms", "--to", "150ms"), part)

    def test_comparisons_are_exact(self):
        self.expect(self.write(game()), {
            f"zone:Physics.max {sign} {3 * MS + step}ns": None if holds else "violated"
            for step in (-1, 0, 1) for sign, holds in
            {"<=": step >= 0, "<": step > 0, ">=": step <= 0, ">": step < 0, "==": not step}.items()})

    def test_percentiles_and_recursion_over_many_blocks(self):
        rng, events, durations, total = random.Random(1), [], [], 0
        for i in range(30_000):
            us = int(rng.choice((10, 900)) * rng.random()) + 2
            events += [dict(zone("A", i, 0, tid=i % 2), dur=us),
                       dict(zone("A", i, 0, tid=i % 2), ts=i * 1000 + 1, dur=1)]
            durations += [us * 1000, 1000]
            total += us * 1000
        events += [zone("B", -1, 40_000)] + [zone("B", i + 0.95, 0.01) for i in range(0, 30_000, 3)]
        expected = {f"zone:A.p{p}": nearest_rank(durations, p)
                    for p in ("0", "50", "50.001", "75", "99", "99.99", "100")}
        expected.update({"zone:A.total": total, "zone:B.total": 40_000 * MS})
        self.write(events)
        for memory in "512M", "1M":
            self.assertEqual(self.values("t.json", expected, "--memory", memory), expected)

    def test_names(self):
        names = ["a.b", "a b", "A::b", "operator<=", "v<int>", "x.max <= 1ms", "Pass #2", "é.p99",
                 "v1.2", " edge ", "a@b"]
        trace = self.write([zone(name, i * 100, i + 1) for i, name in enumerate(names)])
        rules = {f"zone:{name}.p99.9 == {i + 1}ms": None for i, name in enumerate(names)}
        rows = self.expect(trace, rules)
        (self.tmp / "r").write_text("".join(f"{rule} # or <= 2ms\n" for rule in rules), "utf-8")
        self.assertEqual(self.json("check", trace, "--rules", "r"), rows)

    def test_places_and_threads(self):
        trace = self.write([zone("Load", 0, 1), zone("Load", 0, 2, tid=2),
                            dict(zone("Load", 0, id=1, cat="c"), ph="b"),
                            dict(zone("Load", 9, id=1, cat="c"), ph="e")])
        place = self.value(trace, "select type from track join slice on track.id = track_id "
                                  "where dur = 9000000")
        expected = {"zone:Load.count": 3, "zone@thread:Load.max": 2 * MS,
                    f"zone@{place}:Load.min": 9 * MS}
        self.assertEqual(self.values(trace, expected), expected)
        self.expect(trace, {"zone:Load.max == 1ms": None}, "--thread", "1")

    def test_what_is_missing_is_broken(self):
        rows = self.expect(self.write(game()), dict.fromkeys(
            ["zone:physic.max <= 1s", "zone:Nowhere.count == 0", "counter:hea.max <= 1",
             "counter:Physics.max <= 1", "frame.p99 <= 1s", "hitches <= 0"], "missing"))
        self.assertEqual([re.findall('mean "(....)', row["note"]) for row in rows],
                         [["Phys"], [], ["heap"], [], [], []])
        [row] = self.expect("t.json", {"zone:Physics.max <= 1s": "missing"},
                            "--from", "5ms", "--to", "6ms")
        self.assertIn("selected part", row["note"])

    def test_baseline(self):
        self.write(game() + [zone("Old", 0, 1, tid=2)], "base.json")
        rows = self.expect(self.write(game(1.5) + [zone("New", 0, 1, tid=2)]), {
            "frame.p50 <= +50%": None, "frame.p50 <= +49.9999%": "violated",
            "frame.p50 <= +5ms": None, "frame.p50 < +5ms": "violated", "frame.count >= -1": None,
            "frame.p50 <= -10%": "violated", "zone:New.max <= 1ms": None,
            "zone:New.max <= +5%": "missing", "zone:Old.max <= +5%": "missing"},
            "--baseline", "base.json", "--frame-zone", "Frame")
        self.assertEqual([rows[0][key] for key in ("value", "limit", "baseline")],
                         [15 * MS, 15 * MS, 10 * MS])
        self.assertIn("in the baseline", rows[-2]["note"])
        self.assertIn("in the trace", rows[-1]["note"])

    @needs_corpus
    def test_real_traces_agree_with_sql_and_frames(self):
        for trace in sorted((CORPUS / "utrace").glob("*.utrace*"), key=lambda p: p.stat().st_size):
            if self.value(trace, "select count(*) from frame where dur >= 0") > 10:
                break
        allow = "--allow-loss=" + ",".join(["unfinished", *self.losses(trace)])
        frames = self.json("frames", trace)
        expected = {"frame.p90": frames["p90_ns"], "hitches": frames["hitch_count"]}
        for name, count in self.sql(trace, "select name, count(*) n from slice group by name "
                                           "having min(dur) > 0 order by n desc limit 3"):
            quoted = name.replace("'", "''")
            durations = [dur for dur, in self.sql(trace, f"select dur from slice where name = '{quoted}'")]
            expected.update({f"zone:{name}.count": count,
                             f"zone:{name}.p99": nearest_rank(durations, 99)})
        self.assertEqual(self.values(trace, expected, allow), expected)


class Losses(CheckCase):
    def cut(self, events, name):
        (self.tmp / name).write_text(json.dumps({"traceEvents": events})[:-20])
        return name

    def test_a_cut_file(self):
        trace = self.cut(game(), "cut.json")
        self.expect(trace, {
            "zone:Physics.max <= 5ms": "undecidable", "zone:Physics.max <= 2ms": "violated",
            "zone:Physics.max >= 2ms": None, "zone:Physics.min <= 2ms": None,
            "zone:Physics.count >= 50": None, "zone:Physics.count >= 500": "undecidable",
            "zone:Physics.count == 100": "undecidable", "zone:Physics.count <= 50": "violated",
            "frame.p50 <= 20ms": "undecidable", "frame.p50 <= 5ms": "violated",
            "hitches <= 5": "undecidable", "hitches <= 0": "violated"}, "--frame-zone", "Frame")
        self.expect(trace, {"zone:Physics.max <= 5ms": None},
                    "--allow-loss", ",".join(self.losses(trace)))

    def test_a_cut_baseline(self):
        rows = self.expect(self.write(game()), {
            "zone:Physics.p50 <= +5%": "undecidable", "zone:Physics.max <= +5%": None,
            "zone:Physics.max >= -5%": "undecidable", "zone:Physics.p50 <= 1ms": None},
            "--baseline", self.cut(game(), "cut.json"))
        self.assertIn("the baseline lost data", rows[0]["note"])

    def test_losses_of_other_things_do_not_count(self):
        trace = self.write(game() + [counter("heap", 5, "many"),
                                     zone("Other", 0, 1, tid=2, args={"k" * 2000: 1})])
        self.assertEqual(set(self.losses(trace)), {"counter_values_invalid", "json_dropped_arguments"})
        heap = self.value(trace, "select name from counter_track")
        self.expect(trace, {"zone:Physics.max <= 3ms": None, "frame.p50 <= 10ms": None,
                            f"counter:{heap}.max <= 100": "undecidable"}, "--frame-zone", "Frame")

    def test_the_losses_that_are_told_apart_exist(self):
        table = ROOT / "src/analysis/check/losses.c"
        reaches = table.read_text().split("reaches[] = {")[1].split("};")[0]
        sources = "".join(path.read_text("utf-8") for path in (ROOT / "src").rglob("*.c"))
        names = " ".join(re.findall('"(.*?)"', reaches)).split()
        self.assertIn("perf_samples_lost", names)
        self.assertEqual([name for name in names if not re.search(f'"{name}",\\s*TKL_', sources)], [])

    def test_unfinished_zones(self):
        trace = self.write(game() + [zone("Physics", 9902, tid=2)])  # for the last 8 ms
        rows = self.expect(trace, {
            "zone:Physics.max <= 5ms": "violated", "zone:Physics.max <= 9ms": "undecidable",
            "zone:Physics.p99 <= 3ms": None, "zone:Physics.p99.5 <= 9ms": "undecidable",
            "zone:Physics.mean <= 9ms": "undecidable", "zone:Physics.total <= 109ms": "violated",
            "zone:Physics.count == 101": None, "zone:Frame.max <= 50ms": None})
        self.assertEqual(rows[0]["value"], 8 * MS)
        self.expect(trace, {"zone:Physics.max <= 3ms": None}, "--to", "9s")
        self.expect(trace, {"zone:Physics.total == 105ms": None}, "--to", "9905ms")
        self.expect(trace, {"zone:Physics.max <= 9ms": None, "zone:Physics.max <= 5ms": "violated"},
                    "--allow-loss", "unfinished")

    def test_the_last_frame_counts_once_it_stands_out(self):
        for ms, causes in (5, (None, None)), (30, ("undecidable", "violated")), (99, ("violated",) * 2):
            trace = self.write(game() + [zone("Frame", 10_000), zone("Wait", 10_000, ms)])
            self.expect(trace, dict(zip(["frame.max <= 50ms", "hitches <= 1"], causes)),
                        "--frame-zone", "Frame")

    def test_a_damaged_block_bears_on_what_it_held(self):
        heap = self.value(self.write(game()), "select name from counter_track")
        self.tickline("convert", "t.json", "-o", "t.tkl")
        whole, seen = (self.tmp / "t.tkl").read_bytes(), set()
        rules = "zone:Physics.max <= 3ms", f"counter:{heap}.max <= 100"
        for at in range(64, len(whole), 48):
            (self.tmp / "d.tkl").write_bytes(whole[:at] + bytes([whole[at] ^ 255]) + whole[at + 1:])
            done = subprocess.run([TICKLINE, "check", "--format", "json", "d.tkl", *rules],
                                  cwd=self.tmp, capture_output=True)
            held = re.search(rb"it held \d+ (slice|counter) rows", done.stderr)
            if held and b"unfinished_file" not in done.stderr:
                seen.add((held[1], *(row["result"] for row in json.loads(done.stdout))))
        self.assertEqual(seen, {(b"slice", "broken", "ok"), (b"counter", "ok", "broken")})


class Input(CheckCase):
    def test_bad_rules_come_before_the_trace(self):
        for rule, cause in {
                "frame.p99": "expected a comparison", "frame.p99 = 1ms": "not =",
                "frame.p99 != 1ms": "not !=", "frame.p99 <= 16": "with a unit",
                "frame.p99 <= 16,6ms": "with a unit", "frame.p999 <= 1ms": "p0 to p100",
                "frame.avg <= 1ms": '"avg" is not', "Physics.max <= 1ms": "zone:NAME",
                "zone:.max <= 1ms": "expected a name", "frame <= 1ms": "what to measure",
                "zone:A.hitches <= 1": "only frames", "frame.count <= 1ms": "whole number",
                "counter:a.max <= nan": "a number", "frame.max <= 5%": "+5%",
                "frame.max <= +5%": "--baseline", "frame.max <=": "with a unit"}.items():
            self.assertIn(cause, self.tickline("check", "absent", rule, status=2).err)
            (self.tmp / "r").write_bytes(f"# Budgets\r\n\r\n{rule} # why\r\n".encode())
            self.assertRegex(self.tickline("check", "absent", "--rules", "r", status=2).err,
                             "^tickline: r: line 3: .*" + re.escape(cause))

    def test_no_rules_is_no_pass(self):
        self.tickline("check", self.write(game()), status=2)
        for content in b"", b"# none\n\n", b"\xff\xfe", "frame.max <= 1s".encode("utf-16-le"):
            (self.tmp / "r").write_bytes(content)
            self.tickline("check", "t.json", "--rules", "r", "zone:Frame.max <= 1s", status=2)

    def test_rule_files_read_alike(self):
        trace = self.write(game())
        rules = ["zone:Physics.max <= 3000µs", "zone:Frame.count == 100"]
        expected = self.json("check", trace, *rules)
        for encoding, mark in ("utf-8", ""), ("utf-8", "\ufeff"), ("utf-16-le", "\ufeff"), ("utf-16-be", "\ufeff"):
            for end in "\n", "\r\n", "\r":
                text = mark + end.join([rules[0] + " ", "", "\t# note", "\t" + rules[1]])
                self.assertEqual(self.json("check", trace, "--rules=-", input=text.encode(encoding)),
                                 expected)
        for name, rule in zip("ab", rules):
            (self.tmp / name).write_text(rule, "utf-8")
        self.assertEqual(self.json("check", trace, "--rules", "a,b"), expected)
        self.tickline("check", trace, "--rules", "a", "--rules", "b", status=2)
        self.tickline("check", "-", "--rules=-", status=2)


class Output(CheckCase):
    RULES = "zone:Physics.max <= 2ms", "zone:Physics.count == 100"

    def test_formats(self):
        def run(format):
            return self.tickline("check", self.write(game()), *self.RULES, "--format", format, status=3).out
        self.assertRegex(run("table"), r"BROKEN +zone:Physics.max <= 2ms +3.00 ms +2.00 ms +1.00 ms over\n"
                                       r"ok .* 100\n\n1 of 2 rules is broken.")
        for format, separator in ("tsv", "\t"), ("csv", ","):
            rows = csv.DictReader(io.StringIO(run(format)), delimiter=separator)
            self.assertEqual([(row["result"], row["value"], row["unit"]) for row in rows],
                             [("broken", "3000000", "ns"), ("ok", "100", "count")])

    def test_text_from_a_trace_stays_text(self):
        name = 'Evil<b>&"]]>`|\\|[a](b)\n\x1b[2J\uffff'
        out = self.tickline("check", self.write(game() + [zone(name, 0, 1, tid=2)]), *self.RULES,
                            "zone:Evil.max <= 1s", "--junit", "j.xml", "--markdown", "m.md", status=3).out
        self.assertNotIn("\x1b", out)
        [suite] = ElementTree.parse(self.tmp / "j.xml").getroot()
        self.assertEqual((suite.get("tests"), suite.get("failures")), ("3", "2"))
        self.assertEqual([case.get("name") for case in suite][:2], list(self.RULES))
        self.assertIsNone(suite[1].find("failure"))
        self.assertIn(name.split("\n")[0] + r"\n\x1b[2J", suite[2].find("failure").get("message"))
        rows = [line for line in (self.tmp / "m.md").read_text("utf-8").split("\n") if line[:1] == "|"]
        self.assertEqual([len(re.findall(r"(?<!\\)\|", row)) for row in rows], [6] * 5)
        self.assertRegex(rows[-1], r"\| `` no zone [^`]*Evil<b>[^`]*`[^`]* `` \|$")

    def test_files_are_whole_or_absent(self):
        trace = self.write(game())
        self.write(game(), "base.json")
        (self.tmp / "r").write_text("zone:Physics.max <= +1%")
        before = {path: path.read_bytes() for path in self.tmp.iterdir()}
        usual = "--rules", "r", "--baseline", "base.json"
        self.tickline("check", "absent", *usual, "--junit", "j", "--markdown", "m", status=1)
        self.tickline("check", trace, *usual, "--junit", "j", "--markdown", "no/m", status=1)
        self.tickline("check", trace, *usual, "--junit", "j", "--markdown", "j", status=2)
        for name in trace, "./base.json", "r":
            self.tickline("check", trace, *usual, "--markdown", name, "--force", status=1)
        self.assertEqual({path: path.read_bytes() for path in self.tmp.iterdir()}, before)
        (self.tmp / "m").write_text("old")
        self.assertIn("--force", self.tickline("check", trace, *usual, "--markdown", "m", status=1).err)
        self.tickline("check", trace, *usual, "--markdown", "m", "--force")
        self.assertIn("The rule holds", (self.tmp / "m").read_text())


if __name__ == "__main__":
    main()
