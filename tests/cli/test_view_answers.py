"""What tickline view tells its page, against SQL and the reports."""

import json
import random

from support import CORPUS, FIXTURES, Case, main, needs_corpus
from viewing import until, view

EPOCH_US = 1_700_000_000_000_000  # so that no time fits a double
RUN = 7


def random_events(seed):
    """Chrome JSON: nested zones on three threads, many at one time, with flows and a counter."""
    chance, events = random.Random(seed), []
    for tid in (1, 2, 3):
        ts, depth = EPOCH_US, 0
        for _ in range(24_000):
            ts += chance.choice([0, 0, 1, 1, 2, 30, 1000 if chance.random() < 0.01 else 1])
            begins = not depth or (depth < 6 and chance.random() < 0.5)
            name = "Rare thing" if chance.random() < 0.001 else f"Zone {chance.randrange(5)}"
            events.append({"ph": "B" if begins else "E", "pid": 1, "tid": tid, "ts": ts,
                           **({"name": name, "args": {"n": len(events)}} if begins else {})})
            depth += 1 if begins else -1
    events += [{"ph": "C", "name": "Load", "pid": 1, "ts": EPOCH_US + 5 * i,
                "args": {"value": 9000 if i == 12_345 else chance.randrange(10)}} for i in range(20_000)]
    return events + [{"ph": phase, "name": "Download", "cat": "net", "id": 1, "pid": 1, "ts": EPOCH_US + us,
                      "args": {"n": 0}}
                     for phase, us in [("b", 5), ("e", 50_000)]]


class Answers(Case):
    def open(self, trace, *args):
        self.trace, self.viewer = trace, view(self, trace, *args)
        self.ask, self.catalog = self.viewer.ask, self.viewer.catalog()
        self.start, self.end = int(self.catalog["start"]), int(self.catalog["end"])
        self.streams = [stream for group in self.catalog["groups"] for row in group["rows"] for stream in row["streams"]]

    def open_random(self):
        (self.tmp / "random.json").write_text(json.dumps(random_events(11)))
        self.tickline("convert", "random.json", "-o", "random.tkl")
        self.open("random.tkl")

    def tearDown(self):
        self.viewer.stop()

    def sketches(self, streams, start, end, cells=1000):
        shift = ((end - start) // cells).bit_length()
        ask = lambda: self.ask("timeline", start=start, to=end, shift=shift, streams=",".join(streams))["sketches"]
        return shift, until(lambda: (all := ask()) and not any("pending" in one for one in all) and all)

    def check_that_nothing_disappears(self):
        counts = {"z": "select track_id, count(*) from slice group by 1",
                  "s": "select utid, count(*) from thread_state where utid > 0 group by 1",
                  "c": "select cpu, sum(utid > 0) from sched group by 1",
                  "p": "select 0, count(*) from perf_sample group by null",
                  "m": "select utid, count(*) from perf_sample where utid > 0 group by 1",
                  "l": "select 0, count(*) from log group by null"}
        expected = {f"{kind}{owner}": count for kind, query in counts.items() for owner, count in self.sql(self.trace, query)}
        self.assertEqual(sorted(stream for stream in self.streams if stream[0] in counts), sorted(expected))
        drawn = {}
        for at in range(0, len(expected), 400):
            for sketch in self.sketches(list(expected)[at:at + 400], self.start, self.end)[1]:
                drawn[sketch["stream"]] = sum(count or 1 for count in sketch["runs"][3::RUN])
        self.assertEqual(drawn, expected)

    def test_no_zone_and_no_spike_disappears(self):
        self.open_random()
        self.check_that_nothing_disappears()
        [counter] = self.sketches([stream for stream in self.streams if stream[0] == "n"], self.start, self.end, 50)[1]
        self.assertEqual(max(counter["values"][2::4]), 9000)
        for which, value in [({}, "9000.0"), ({"least": 1}, "0.0")]:
            found = self.ask("pick", stream=counter["stream"], lane=0, dur=0, start=self.start, to=self.end, **which)
            self.assertEqual(dict(found["found"]["fields"])["value"], value)

    def test_some_lanes_are_as_they_are_among_all(self):
        self.open_random()
        streams = [stream for stream in self.streams if stream[0] == "z"]
        shift, whole = self.sketches(streams, self.start, self.end)

        def runs(sketch, lanes):
            each = zip(*[iter(sketch["runs"])] * RUN)
            return [(*run[:4], sketch["labels"][run[4]], *run[5:]) for run in each if run[2] in lanes]

        self.assertGreater(max(sketch["depth"] for sketch in whole), 2)
        for top, count in (0, 1), (1, 2), (2, 999), (999, 1):
            some = self.ask("timeline", start=self.start, to=self.end, shift=shift, streams=",".join(streams),
                            tops=",".join([str(top)] * len(streams)), lanes=count)["sketches"]
            self.assertEqual([(sketch["depth"], runs(sketch, range(256))) for sketch in some],
                             [(max(sketch["runs"][2::RUN]) + 1, runs(sketch, range(top, top + count))) for sketch in whole])

    @needs_corpus
    def test_a_time_on_a_cpu_whose_end_was_lost_stops_at_the_next(self):
        self.open(CORPUS / "etl/filtrace-etw.etl")
        self.assertGreater(self.value(self.trace, "select count(*) from sched where dur < 0"), 500)
        for sketch in self.sketches([stream for stream in self.streams if stream[0] == "c"], self.start, self.end)[1]:
            runs = sketch["runs"]
            self.assertEqual([(last, first) for last, first in zip(runs[1::RUN], runs[RUN::RUN]) if last > first], [])

    @needs_corpus
    def test_samples_go_by_the_selected_cpus_and_threads(self):
        trace = CORPUS / "etl/filtrace-etw.etl"
        [(tid, of_thread)] = self.sql(trace, "select tid, count(callsite_id) from perf_sample join thread using (utid) "
                                             "where tid > 0 group by utid order by 2 desc limit 1")
        [(cpu, on_cpu)] = self.sql(trace, "select cpu, count(callsite_id) from perf_sample group by 1 order by 2 desc limit 1")
        self.open(trace)
        self.assertEqual(self.ask("flame", f"c{cpu}", samples=1)["total"], on_cpu)
        self.open(trace, "--thread", tid)
        self.assertEqual(self.ask("flame", "p0", samples=1)["total"], of_thread)

    def test_each_thread_has_its_own_samples(self):
        self.tickline("convert", FIXTURES / "perfetto/samples.pftrace", "-o", "few.tkl")
        self.open("few.tkl")
        self.check_that_nothing_disappears()
        rows = [row for group in self.catalog["groups"] for row in group["rows"] if "utid" in row]
        self.assertTrue(rows)
        for row in rows:
            samples = self.sql("few.tkl", f"select id, ts, callsite_id from perf_sample where utid = {row['utid']} order by ts, id")
            stream = f"m{row['utid']}"
            for ordinal, (id, ts, _) in enumerate(samples):
                found = self.ask("row", stream=stream, ordinal=ordinal)["found"]
                self.assertEqual((found["stream"], found["id"], int(found["ts"])), (stream, id, ts))
                self.assertIn(["thread", row["name"]], found["fields"])
                self.assertEqual(self.ask("pick", stream=stream, lane=0, dur=0, start=ts, to=ts)["found"]["ts"], str(ts))
            self.assertEqual(self.ask("flame", stream, samples=1)["total"], sum(stack is not None for *_, stack in samples))

    def test_a_flame_graph_of_samples_has_the_folded_stacks(self):
        self.open(FIXTURES / "etl/samples.etl")
        path, stacks = [], {}
        for node in self.ask("flame", samples=1)["nodes"]:
            path[node["depth"]:] = [node["name"]]
            if node["self"]:
                stacks[";".join(path)] = node["self"]
        folded = self.tickline("convert", self.trace, "--samples", "--format", "folded", "-o", "-").out
        self.assertGreater(len(stacks), 1)
        self.assertEqual(stacks, {stack: int(count) for stack, count in (line.rsplit(" ", 1) for line in folded.splitlines())})

    def test_every_order_of_a_long_table_and_a_flame_graph_of_a_sliver(self):
        events = [{"name": "Huge", "ts": 0, "dur": 10**10}, {"name": "Small", "ts": 2 * 10**10, "dur": 10**7}]
        events += [{"name": f"Part {i}", "ts": 2 * 10**10 + 10**4 * i, "dur": 9000 + i} for i in range(600)]
        (self.tmp / "parts.json").write_text(json.dumps([{"ph": "X", "pid": 1, "tid": 1, **event} for event in events]))
        self.open("parts.json")
        for order, first in [({"order": 1}, "Huge"), ({"order": 1, "reversed": 1}, "Part 0"),
                             ({"order": 6}, "Huge"), ({"order": 7, "reversed": 1}, "Small")]:
            table = self.ask("table", **order)
            self.assertEqual((table["rows"][0]["name"], len(table["rows"]), table["names"]), (first, 500, 602))
        huge, small = self.ask("flame")["nodes"]
        self.assertEqual([node["name"] for node in self.ask("flame", path=small["nameId"])["nodes"]],
                         ["Small"] + [f"Part {i}" for i in reversed(range(600))])

    @needs_corpus
    def test_nor_any_row_of_a_real_capture(self):
        for name in ["perfetto/android13-app-startup.pftrace", "etl/filtrace-etw.etl", "utrace/ue56-platform.utrace",
                     "systrace/gpuvis-amdgpu.zip", "etl/perfview-net452-x64.etl"]:
            with self.subTest(name):
                self.open(CORPUS / name)
                self.check_that_nothing_disappears()

    def test_a_click_finds_the_longest_zone_of_any_run(self):
        self.open_random()
        chance = random.Random(1)
        slices = {id: rest for id, *rest in self.sql(
            self.trace, "select id, ts, dur, depth, name, extract_arg(arg_set_id, 'args.n') as n from slice")}
        for _ in range(40):
            span = int((self.end - self.start) / 10 ** chance.uniform(0, 3))
            start = chance.randrange(self.start, self.end - span + 1)
            shift, [sketch] = self.sketches([chance.choice([s for s in self.streams if s[0] == "z"])], start, start + span)
            if not sketch["runs"]:
                continue
            at = chance.randrange(0, len(sketch["runs"]), RUN)
            first, last, lane, count, label, longest, _ = sketch["runs"][at:at + RUN]
            found = self.ask("pick", stream=sketch["stream"], lane=lane, dur=longest,
                             start=(start >> shift) + first << shift, to=((start >> shift) + last + 1 << shift) - 1)["found"]
            self.assertEqual((found["dur"], found["lane"]), (longest, lane))
            self.assertEqual([int(found["ts"]), -1 if found["unfinished"] else longest, lane, found["name"],
                              int(dict(found["args"])["args.n"])], slices[found["id"]])
            self.assertEqual(self.ask("slice", id=found["id"])["found"], found)

    def test_a_search_visits_every_match_in_order_and_wraps(self):
        self.open_random()
        ids = [id for id, in self.sql(self.trace, "select id from slice where name = 'Rare thing' order by ts, id")]
        self.assertEqual(self.ask("matches", "rARE")["count"], len(ids))
        self.assertGreater(len(ids), 20)
        for direction, expected in [({}, ids + ids[:1]), ({"backward": 1}, ids[::-1] + ids[-1:])]:
            place, visited = {"ts": self.start}, []
            for _ in expected:
                found = self.ask("find", "rARE", **place, **direction)["found"]
                place = {key: found[key] for key in ("ts", "stream", "ordinal")}
                visited.append(found["id"])
            self.assertEqual(visited, expected)
        self.assertEqual(self.ask("find", "absent", ts=self.start), {})

    def test_a_histogram_holds_all_the_calls(self):
        self.open_random()
        durs = sorted(dur for dur, in self.sql(self.trace, "select dur from slice where name = 'Zone 3' and dur >= 0"))
        id = self.value(self.trace, "select min(id) from slice where name = 'Zone 3' and dur > 5000")
        zone = self.ask("slice", id=id)["found"]
        histogram = self.ask("histogram", stream=zone["stream"], ordinal=zone["ordinal"])
        edges = histogram["edges"]
        self.assertEqual(histogram["counts"], [sum(low <= dur < high for dur in durs) for low, high in zip(edges, edges[1:])])
        self.assertEqual([histogram[key] for key in ("count", "total", "min", "max", "shorter")],
                         [len(durs), sum(durs), durs[0], durs[-1], durs.index(zone["dur"])])
        self.assertAlmostEqual(histogram["p90"] / durs[len(durs) * 9 // 10], 1, delta=0.02)
        self.assertEqual(self.ask("row", **histogram["longest"])["found"]["dur"], durs[-1])

    def test_a_table_and_a_flame_graph_are_tops(self):
        self.open_random()
        start, end = self.start + 12_345_678, self.end - 23_456_789
        track = self.value(self.trace, "select id from thread_track where utid = (select utid from thread where tid = 2)")
        top = self.json("top", self.trace, "--thread", 2, "--from", start, "--to", end)
        table = self.ask("table", f"z{track}", start=start, to=end, order=0)["rows"]
        self.assertEqual([(row["name"], row["self"], row["total"], row["count"]) for row in table],
                         [(row["name"], row["self_ns"], row["total_ns"], row["count"]) for row in top])
        for row in table:
            found = self.ask("longest", f"z{track}", start=start, to=end, name=row["nameId"], place=row["placeId"])["found"]
            self.assertEqual((found["name"], found["dur"], found["stream"]), (row["name"], row["max"], f"z{track}"))
        flame = self.ask("flame", f"z{track}", start=start, to=end)
        self.assertEqual(flame["total"], sum(row["self"] for row in table))
        self.assertEqual(flame["total"], sum(node["total"] for node in flame["nodes"] if node["depth"] == 0))

    def test_arrows_are_the_flows_and_the_wakings(self):
        self.open(FIXTURES / "json/phases.json")
        arrows = self.ask("arrows", start=self.start, to=self.end, streams=",".join(self.streams))["arrows"]
        ids = [tuple(self.ask("row", stream=end["stream"], ordinal=end["ordinal"])["found"]["id"] for end in ends)
               for ends in arrows]
        self.assertTrue(ids)
        self.assertEqual(sorted(ids), self.sql(self.trace, "select slice_out, slice_in from flow order by 1, 2"))
        zone = self.ask("slice", id=ids[0][0])["found"]
        own = self.ask("arrows", stream=zone["stream"], ordinal=zone["ordinal"], start=zone["ts"], to=self.end)
        self.assertIn(arrows[0], own["arrows"])

        self.open(FIXTURES / "perfetto/kernel-scheduling.pftrace")
        arrows = self.ask("arrows", start=self.start, to=self.end, streams=",".join(self.streams))["arrows"]
        self.assertTrue(arrows)
        self.assertEqual(sorted((int(waker["ts"]), waker["utid"], woken["utid"]) for waker, woken in arrows),
                         self.sql(self.trace, "select ts, waker_utid, utid from thread_state where waker_utid > 0 order by 1, 2, 3"))

    def test_frames_and_verdicts_are_the_commands(self):
        self.open(FIXTURES / "utrace/frames.utrace", "--budget", "1ns")
        frames = self.ask("frames", start=self.start, to=self.end + 1, columns=8192)["frames"]
        rows = self.sql(self.trace, "select number, ts, dur from frame where series = 'game' and dur >= 0 order by ts")
        self.assertEqual([(frame["number"], int(frame["ts"]), frame["dur"]) for frame in frames][:len(rows)], rows)
        self.assertEqual(self.catalog["frames"]["hitches"], len(rows))
        longest = max(dur for *_, dur in rows)
        for budget in longest - 1, longest:
            facts = self.ask("catalog", budget=budget)["frames"]
            self.assertEqual((facts["budget"], facts["hitches"]), (budget, sum(dur > budget for *_, dur in rows)))
        worst = self.ask("frames", start=self.start, to=self.end + 1, columns=1)["frames"][0]
        verdict, said = self.ask("why", frame=worst["number"], ts=worst["ts"]), self.json("why", self.trace)
        self.assertEqual((verdict["number"], verdict["excess"], [cause["text"] for cause in verdict["causes"]]),
                         (said["frame"], said["excess_ns"], [cause["text"] for cause in said["causes"]]))

        self.open_random()
        zone = self.ask("slice", id=30_000)["found"]
        verdict, said = self.ask("why", stream=zone["stream"], ordinal=zone["ordinal"]), self.json("why", self.trace, "--slice", 30_000)
        self.assertEqual((verdict["name"], verdict["excess"]), (said["name"], said["excess_ns"]))

    def test_logs_and_losses(self):
        self.open(FIXTURES / "utrace/loggers.utrace")
        logs = self.sql(self.trace, "select ts, message from log order by ts, id")
        self.assertTrue(logs)
        listed = lambda *text, **times: [(int(line["ts"]), line["message"]) for line in self.ask("logs", *text, **times)["lines"]]
        self.assertEqual(listed(), logs)
        self.assertEqual(listed(start=logs[-1][0], to=self.end + 1), [log for log in logs if log[0] == logs[-1][0]])
        self.assertIn(logs[0], listed(logs[0][1].upper()))
        self.assertEqual(listed("no message says this"), [])

        self.open(FIXTURES / "perfetto/kernel-loss.pftrace")
        self.assertEqual({loss["name"]: loss["count"] for loss in self.ask("losses")["losses"]}, self.losses(self.trace))
        [marks] = self.sketches(["x0"], self.start, self.end)[1]
        self.assertEqual(sum(marks["runs"][3::RUN]), len(self.gaps(self.trace)))

    def test_sql_keeps_every_digit_and_stops_at_a_thousand_rows(self):
        self.open_random()
        reply = self.ask("sql", "create view v as select ts, name, 0.5, null from slice order by id; select * from v")
        self.assertEqual((len(reply["rows"]), reply["more"]), (1000, True))
        [(ts, name)] = self.sql(self.trace, "select ts, name from slice where id = 0")
        self.assertEqual(reply["rows"][0], [[str(ts)], name, ["0.5"], None])


if __name__ == "__main__":
    main()
