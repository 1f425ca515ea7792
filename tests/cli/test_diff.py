"""`diff` on made-up traces. analysis/diff_test.c measures how often it is wrong."""

import csv
import json
import random

from support import CORPUS, Case, main, needs_corpus

FRAMES = ("--frame-zone", "Frame")
ZONES = {f"System {i}": 100 + 30 * i for i in range(12)} | {"Physics": 2000}  # microseconds


class Diff(Case):
    def trace(self, name, frames=400, times={}, calls={}, speed=1, unmarked=500, worker=300):
        """Frame > Update > ZONES. `calls` holds, and `times` and `speed` may hold, functions of the frame's number."""
        noise, events, ts = random.Random(name), [], 0

        def add(name, start, dur, tid=1):
            events.append({"ph": "X", "name": name, "ts": round(start, 3), "pid": 1, "tid": tid,
                           "dur": round(round(start + dur, 3) - round(start, 3), 3)})

        speeds = speed if callable(speed) else lambda _, steady=speed: steady
        for frame in range(frames):
            start, speed = ts, speeds(frame)
            ts += 10
            for zone, usual in (ZONES | times).items():
                for _ in range(calls.get(zone, lambda _: 1)(frame)):
                    dur = (usual(frame) if callable(usual) else usual) * speed * noise.lognormvariate(0, 0.05)
                    add(zone, ts, dur)
                    ts += dur + 1
            add("Update", start + 5, ts - start)
            add("Job", start + 5, worker * speed * noise.lognormvariate(0, 0.05), tid=2)
            ts += 10 + unmarked * speed
            add("Frame", start, ts - start - 1)
        (self.tmp / name).write_text(json.dumps(events))
        return name

    def changes(self, *args):
        return [(row["name"], row["change"]) for row in self.json("diff", *args)]

    def zone_changes(self, *args):
        return [(row["name"], row["change"]) for row in self.json("diff", *args)
                if row["subject"] == "zone"]

    def test_runs_of_different_length_and_speed_do_not_differ(self):
        runs = self.trace("a", 100), self.trace("b", 900, speed=1.08)
        self.assertEqual(self.changes(*FRAMES, *runs), [])
        self.assertEqual(self.changes(*runs), [])
        text = self.tickline("diff", *FRAMES, *runs).out
        self.assertIn("b: 900 frames of Frame", text)
        self.assertIn("Nothing changed by more than noise", text)
        self.assertRegex(text, r"Together they moved by \+[78]\.\d%")

    def test_a_slower_leaf_is_named_and_its_ancestors_are_not(self):
        runs = self.trace("a"), self.trace("b", 300, times={"Physics": 2300})
        [row] = [row for row in self.json("diff", *FRAMES, *runs) if row["subject"] == "zone"]
        self.assertEqual((row["name"], row["change"], row["measure"]), ("Physics", "slower", "median"))
        self.assertTrue(0 < row["low_percent"] < 15 < row["high_percent"] < 30, row)
        self.assertAlmostEqual(row["before"], 2_000_000, delta=30_000)
        self.assertAlmostEqual(row["cost_ns"], 300_000, delta=30_000)
        self.assertEqual(self.zone_changes(*FRAMES, *reversed(runs)), [("Physics", "faster")])
        self.assertEqual(self.changes(*runs), [("Physics", "slower")], "without frames")
        self.assertEqual(self.changes(*FRAMES, "--threshold", "20%", *runs), [])

    def test_a_scene_that_both_runs_share_is_not_noise(self):
        def run(name, frames, factor):
            return self.trace(name, frames, times={"Physics": lambda n: factor * (500 + 10 * n)})

        before = run("a", 400, 1)
        self.assertEqual(self.zone_changes(*FRAMES, before, run("b", 400, 1.15)), [("Physics", "slower")])
        self.assertEqual(self.changes(*FRAMES, before, run("c", 600, 1)), [])

    def test_a_change_in_part_of_a_run_is_not_its_noise(self):
        before = self.trace("a")
        for factor, first, end in (10, 100, 400), (1.4, 100, 400), (3, 220, 400), (10, 120, 200):
            after = self.trace("b", times={"Physics": lambda n: 2000 * (factor if first <= n < end else 1)})
            [row] = [row for row in self.json("diff", *FRAMES, before, after) if row["subject"] == "zone"]
            self.assertEqual((row["name"], row["change"], row["part_percent"]),
                             ("Physics", "slower", (end - first) / 4))
            self.assertTrue(0 < row["low_percent"] < 100 * (factor - 1) < row["high_percent"], row)
            self.assertAlmostEqual(row["after"] / 2e6, factor, delta=0.03 * factor)
            self.assertAlmostEqual(row["cost_ns"] / (5000 * (factor - 1) * (end - first)), 1, delta=0.1)
        self.assertEqual(self.changes(*FRAMES, after, before), [("Frame", "faster"), ("Physics", "faster")])
        self.assertRegex(self.tickline("diff", *FRAMES, before, after).out, r"20% of a run +Physics\n")

    def test_calls_that_change_in_part_of_a_run(self):
        after = self.trace("b", calls={"System 0": lambda n: 10 if n >= 100 else 1})
        [row] = [row for row in self.json("diff", *FRAMES, self.trace("a"), after) if row["measure"] == "calls"]
        self.assertEqual([row[key] for key in ("name", "change", "before", "after", "part_percent")],
                         ["System 0", "more calls", 1, 10, 75])

    def test_a_phase_of_both_runs_is_no_change_wherever_it_falls(self):
        def run(name, first, end):
            return self.trace(name, times={"Physics": lambda n: 20000 if first <= n < end else 2000})

        before = run("a", 40, 140)
        for after in run("b", 240, 340), run("c", 40, 200), run("d", 300, 340):
            self.assertEqual(self.changes(*FRAMES, before, after), [])

    def test_a_wait_that_blocks_more_often_for_a_while_is_no_change_in_its_median(self):
        def run(name, first):
            return self.trace(name, times={"Wait": lambda n: 50 if n % 4 == 0 or (n >= first and n % 4 < 3) else 0.5})

        rows = self.json("diff", *FRAMES, run("a", 400), run("b", 250))
        self.assertEqual([row for row in rows if row["measure"] == "median"], [])

    def test_what_is_large_but_cannot_be_judged_is_named(self):
        before = self.trace("a")
        spell = self.trace("b", speed=lambda n: 3 if n >= 200 else 1)
        brief = self.trace("c", times={"Physics": lambda n: 2000 if n < 380 else 42000})
        for after, line in (spell, r"mean +5\.\d+ ms +11\.\d ms +\(the frame\)"), (brief, r"mean +2\.0\d ms +(3\.9|4\.0)\d ms +Physics"):
            result = self.tickline("diff", *FRAMES, "--format", "json", before, after)
            self.assertEqual(json.loads(result.out), [])
            self.assertIn("cannot tell from noise", result.err)
            text = self.tickline("diff", *FRAMES, before, after).out
            self.assertNotIn("Nothing changed", text)
            self.assertRegex(text, "(?s)cannot tell it from noise:.*" + line)

    def test_a_median_is_a_time_that_a_frame_took(self):
        def run(name, factor):
            return self.trace(name, unmarked=0, times={"Physics": lambda n: factor * (2000 if n < 260 else 20000)})

        runs = run("a", 1), run("b", 2)
        [row] = [row for row in self.json("diff", *FRAMES, *runs) if row["subject"] == "zone"]
        self.assertEqual((row["name"], row["measure"], row["part_percent"]), ("Physics", "median", None))
        for key, name in zip(("before", "after"), runs):
            times = sorted(e["dur"] for e in json.loads((self.tmp / name).read_text()) if e["name"] == "Physics")
            self.assertEqual(row[key], round(1000 * times[199]))

    def test_calls_and_presence_in_order_of_cost_and_in_every_format(self):
        runs = self.trace("a"), self.trace(
            "b", times={"New\x1b[2J": 50, "Rare": 900},
            calls={"System 5": lambda _: 2, "System 0": lambda _: 0, "Rare": lambda n: n % 150 == 7})
        args = (*FRAMES, "--threshold", "20%", *runs)
        self.assertEqual(self.changes(*args), [("System 5", "more calls"), ("System 0", "vanished"),
                                               ("New\x1b[2J", "appeared")])
        for format, delimiter in ("csv", ","), ("tsv", "\t"):
            lines = self.tickline("diff", "--format", format, "-n", 1, *args).out.splitlines()
            [row] = csv.DictReader(lines, delimiter=delimiter)
            self.assertEqual((row["before"], row["after"], row["percent"]), ("1.0", "2.0", "100.0"))
        text = self.tickline("diff", *args).out
        self.assertRegex(text, r"250 µs +more calls +\+100% .* System 5\n")
        self.assertIn("Too rare to judge: 1.", text)
        self.assertNotIn("\x1b", text)

    def test_calls_of_most_zones_can_change_at_once(self):
        after = self.trace("b", 100, calls=dict.fromkeys(ZONES, lambda _: 2))
        self.assertCountEqual(self.zone_changes(*FRAMES, "--threshold", "90%", self.trace("a", 100), after),
                              [(zone, "more calls") for zone in ZONES])

    def test_a_new_zone_shows_among_thousands_of_rare_ones(self):
        runs = self.trace("a", 100), self.trace("b", 100, times={"New": 20})
        events = json.loads((self.tmp / "b").read_text())
        events += [{"ph": "X", "name": f"Load {i}", "ts": 100 * i, "dur": 5, "pid": 1, "tid": 3}
                   for i in range(5000)]
        (self.tmp / "b").write_text(json.dumps(events))
        self.assertEqual(self.changes(*FRAMES, *runs), [("New", "appeared")])

    def test_rare_slow_calls_show_in_the_mean(self):
        runs = self.trace("a"), self.trace("b")
        events = json.loads((self.tmp / "b").read_text())
        for event in [event for event in events if event["name"] == "Job"][::10]:
            event["dur"] *= 15
        (self.tmp / "b").write_text(json.dumps(events))
        [row] = self.json("diff", *FRAMES, *runs)
        self.assertEqual((row["name"], row["change"], row["measure"]), ("Job", "slower", "mean"))

    def test_a_slower_frame(self):
        before = self.trace("a")
        self.assertEqual(self.changes(*FRAMES, before, self.trace("b", unmarked=1300)),
                         [("Frame", "slower")] * 2)
        rows = self.json("diff", *FRAMES, before, self.trace("c", speed=1.4))
        self.assertEqual([(row["subject"], row["change"]) for row in rows if row["percent"] > 0],
                         [("frame", "slower"), ("all zones", "slower")])

    def test_several_runs_tell_the_program_from_the_machine(self):
        def side(name, *speeds):
            return [self.trace(f"{name}{i}", 60, speed=speed) for i, speed in enumerate(speeds)]

        before, after = side("a", 1, 1.01, 0.99, 1), side("b", 1.15, 1.16, 1.14, 1.15)
        self.assertEqual(self.changes(*FRAMES, before[0], after[0]), [])
        self.assertIn(("Frame", "slower"), self.changes(*FRAMES, "--noise", "1%", before[0], after[0]))
        self.assertIn(("Frame", "slower"), self.changes(*FRAMES, *before, "vs", *after))
        self.assertEqual(self.changes(*FRAMES, *before, "vs", *side("c", 0.8, 1.7, 0.9, 1.5)), [])

    def test_filters_apply_to_every_run(self):
        runs = self.trace("a"), self.trace("b", worker=600, calls={"Physics": lambda n: 1 + (n > 200)})
        self.assertEqual(self.changes("--thread", 2, "--to", "1s", *runs), [("Job", "slower")])
        self.assertEqual(self.changes(*FRAMES, "--thread", 1, "--to", "1s", *runs), [])
        self.assertEqual(self.zone_changes(*FRAMES, "--thread", 1, "--from", "1.5s", *runs),
                         [("Physics", "more calls")])

    def test_too_little_is_not_called_unchanged(self):
        runs = self.trace("a", 2), self.trace("b", 2, speed=3)
        self.assertIn("too little here to compare", self.tickline("diff", *FRAMES, *runs).out)

    def test_bad_usage(self):
        a = self.trace("a", 10)
        for args in ([a], [a, a, a], [a, "vs"], ["vs", a], [a, "vs", a, "vs", a], ["-", "-"],
                     [a, a, "--noise", "5"], [a, a, "--threshold", "nan%"]):
            self.tickline("diff", *args, status=2)
        self.assertIn("missing", self.tickline("diff", a, "missing", status=1).err)

    @needs_corpus
    def test_real_traces(self):
        game, build = CORPUS / "utrace/real-ue58-editor-game.utrace", CORPUS / "json/clang14-blender.json"
        for trace in game, build, CORPUS / "perfetto/android13-atrace-frames.pftrace":
            self.assertEqual(self.changes(trace, trace), [])
        self.assertIn("has frames, but", self.tickline("diff", build, game, status=1).err)
        self.assertIn("no frames of series", self.tickline("diff", game, build, status=1).err)


if __name__ == "__main__":
    main()
