"""`why` on made-up traces, in which every time is known."""

import json

from support import CORPUS, Case, main, needs_corpus

MS = 1_000_000
MAIN, WORKER, IO, BUSY, HOG = 100, 101, 102, 103, 200
NAMES = {MAIN: "main", WORKER: "job-2", IO: "io", BUSY: "busy", HOG: "hog", 0: "<idle>"}


class Kernel:
    """Writes ftrace text. Each thread has a CPU to itself, and times are in milliseconds."""

    def __init__(self):
        self.lines, self.start = [], 1000
        self.switch(0, 0, "R", MAIN, cpu=0)
        self.switch(0, 0, "R", BUSY, cpu=3)
        self.begin(0, BUSY, "Unrelated")

    def event(self, at, tid, text, cpu=None, flags="...."):
        cpu = tid - MAIN if cpu is None else cpu
        tgid = tid if tid in (0, HOG) else MAIN
        self.lines.append((self.start + at, f"{NAMES[tid]}-{tid} ({tgid}) [{cpu:03}] {flags} "
                                            f"{(self.start + at) / 1000:.6f}: {text}\n"))

    def switch(self, at, tid, state, next, cpu):
        self.event(at, tid, f"sched_switch: prev_comm={NAMES[tid]} prev_pid={tid} prev_prio=120 "
                            f"prev_state={state} ==> next_comm={NAMES[next]} next_pid={next} "
                            "next_prio=120", cpu)

    def block(self, at, tid, state="S"):
        self.switch(at, tid, state, 0, tid - MAIN)

    def wake(self, at, tid, by):
        self.event(at, by, f"sched_waking: comm={NAMES[tid]} pid={tid} prio=120 target_cpu=000",
                   None if by else tid - MAIN)
        self.switch(at, 0, "R", tid, tid - MAIN)

    def begin(self, at, tid, name):
        self.event(at, tid, f"tracing_mark_write: B|{MAIN}|{name}")

    def end(self, at, tid):
        self.event(at, tid, f"tracing_mark_write: E|{MAIN}")

    def frame(self, extra=0, during=None):
        """10 ms of Update and Finish. `during` fills `extra` more in Finish, from 8 ms on."""
        self.begin(0, MAIN, "Frame")
        self.begin(0, MAIN, "Update")
        self.end(7, MAIN)
        self.begin(7, MAIN, "Finish")
        if during:
            during(self, 8, 8 + extra)
        self.end(10 + extra, MAIN)
        self.end(10 + extra, MAIN)
        self.start += 10 + extra

    def text(self):
        return "# tracer: nop\n" + "".join(line for _, line in sorted(self.lines, key=lambda l: l[0]))


def chain(k, start, end):
    k.wake(start, WORKER, MAIN)
    k.block(start, MAIN)
    k.begin(start, WORKER, "Unpack")
    k.wake(start, IO, WORKER)
    k.block(start, WORKER)
    k.begin(start, IO, "ReadPak")
    k.end(end - 1, IO)
    k.wake(end - 1, WORKER, IO)
    k.block(end - 1, IO)
    k.end(end, WORKER)
    k.wake(end, MAIN, WORKER)
    k.block(end, WORKER)


def preemption(k, start, end):
    k.switch(start, MAIN, "R", HOG, 0)
    k.switch(end, HOG, "S", MAIN, 0)


def sleep(k, start, end):
    k.block(start, MAIN)
    k.wake(end, MAIN, 0)


def interrupted_sleep(flags):
    def during(k, start, end):
        k.block(start, MAIN)
        k.event(end, BUSY, "sched_waking: comm=main pid=100 prio=120 target_cpu=000", flags=flags)
        k.switch(end, 0, "R", MAIN, 0)
    return during


def cycle(k, start, end):
    """Each is said to wake the other, at the same time."""
    k.switch(start, 0, "R", WORKER, 1)
    k.block(start, WORKER)
    k.block(start, MAIN)
    k.wake(end, MAIN, WORKER)
    k.wake(end, WORKER, MAIN)
    k.block(end, WORKER)


def lost_switch(k, start, end):
    k.switch(end + 2, HOG, "S", MAIN, 0)


def disk(k, start, end):
    k.block(start, MAIN, "D")
    k.wake(end, MAIN, 0)


class WhyCase(Case):
    def why(self, *args):
        verdict = self.json("why", *args)
        parts = [verdict[f"{state}_ns"] for state in ("running", "runnable", "blocked", "other")]
        self.assertEqual(sum(parts), verdict["excess_ns"])
        self.assertEqual(sum(cause["excess_ns"] for cause in verdict["causes"]) + verdict["rest_ns"],
                         verdict["excess_ns"])
        self.assertLessEqual(len(self.tickline("why", *args).out.splitlines()), 40)
        return verdict

    def causes(self, *args):
        return [(c["excess_ns"] / MS, c["kind"], c["text"]) for c in self.why(*args)["causes"]]


class Scheduled(WhyCase):
    def write(self, *hitches):
        kernel = Kernel()
        for hitch in hitches:
            for _ in range(5):
                kernel.frame()
            kernel.frame(*hitch)
        kernel.frame()
        (self.tmp / "t.txt").write_text(kernel.text())
        return "t.txt", "--frame-zone", "Frame"

    def test_a_loss_is_told_of_only_in_its_own_frame(self):
        def garbled(k, start, end):
            k.lines.append((k.start + start + 1, "junk\n"))

        trace = self.write((30, garbled), (20, chain))
        self.assertRegex(" ".join(self.why(*trace)["advice"]), "^Data was lost at this time")
        self.assertEqual(self.why(*trace, "--frame", 11)["advice"], [])

    def test_wakers_are_followed_to_the_root(self):
        trace = self.write((30, chain))
        self.assertEqual(self.tickline("why", *trace).out.splitlines()[:3], [
            "Frame 5 took 40.0 ms, 30.0 ms more than usual.",
            "29.0 ms  main waited in Frame > Finish for job-2 (Unpack), which waited for io (ReadPak)",
            "1.00 ms  in all else"])
        verdict = self.why(*trace)
        self.assertEqual((verdict["blocked_ns"], verdict["advice"]), (30 * MS, []))
        self.assertEqual([turn["dur_ns"] for turn in verdict["causes"][0]["chain"]],
                         [40 * MS, 30 * MS, 29 * MS])
        self.assertNotIn("busy", json.dumps(verdict))

    def test_each_root(self):
        trace = self.write((20, preemption), (21, sleep), (22, disk), (23,))
        self.assertEqual([self.causes(*trace, "--frame", number) for number in (5, 11, 17, 23)], [
            [(20, "preempted", "main was preempted by hog")],
            [(21, "sleep", "main slept in Frame > Finish")],
            [(22, "disk", "main waited in Frame > Finish for the disk")],
            [(23, "running", "main ran longer in Frame > Finish")]])

    def test_a_thread_that_an_interrupt_lands_on_is_not_blamed(self):
        trace = self.write(*((20, interrupted_sleep(flags)) for flags in ("d.h2", "dNs3.", "d..h1..", "d..2")))
        self.assertEqual([self.causes(*trace, "--frame", number)[0][2] for number in (5, 11, 17, 23)],
                         ["main slept in Frame > Finish"] * 3
                         + ["main waited in Frame > Finish for busy (Unrelated)"])

    def test_a_cycle_of_wakers_ends(self):
        self.assertEqual(self.causes(*self.write((20, cycle))), [
            (20, "blocked", "main waited in Frame > Finish for job-2, which slept or was blocked")])

    def test_usual_work_is_not_blamed_where_switches_were_lost(self):
        kernel = Kernel()
        kernel.frame(20, lost_switch)
        for _ in range(5):
            kernel.frame()
        (self.tmp / "t.txt").write_text(kernel.text())
        verdict = self.why("t.txt", "--frame-zone", "Frame")
        self.assertEqual([(cause["excess_ns"], cause["text"]) for cause in verdict["causes"]],
                         [(20 * MS, "main took longer in Frame > Finish")])
        self.assertIn("context switches were lost", verdict["advice"][0])

    def test_hitches_are_grouped_and_ranked(self):
        trace = self.write((20, sleep), (50, preemption), (21, sleep), (22, sleep))
        self.assertEqual([(row["lost_ns"] / MS, row["hitches"], row["worst_frame"], row["kind"])
                          for row in self.json("why", "--all", *trace)],
                         [(63, 3, 23, "sleep"), (50, 1, 11, "preempted")])
        self.assertRegex(self.tickline("summary", *trace).out, "Leading cause.*:\n +main slept in Frame > Finish")

    def test_a_zone_is_set_against_others_of_its_name(self):
        trace = self.write((30, sleep))
        slowest = self.value("t.txt", "select id from slice where name = 'Finish' order by dur desc limit 1")
        verdict = self.why(trace[0], "--slice", slowest)
        self.assertEqual((verdict["name"], verdict["usual_ns"], verdict["causes"][0]["kind"]),
                         ("Finish", 3 * MS, "sleep"))

    def test_what_is_not_there(self):
        trace = self.write((30,))
        self.assertIn("they run from 0 to 6", self.tickline("why", *trace, "--frame", 9, status=1).err)
        self.assertIn("no slice", self.tickline("why", *trace, "--slice", 9999, status=1).err)
        self.assertIn("--frame-zone", self.tickline("why", "t.txt", status=1).err)
        self.tickline("why", *trace, "--all", "--frame", 1, status=2)


class ZonesAlone(WhyCase):
    def write(self, slow, name="Step"):
        """Frames of three steps of 1 ms, then one with these."""
        events, ts = [{"ph": "M", "name": "thread_name", "pid": 1, "tid": 1, "args": {"name": "main"}}], 0
        for steps in [[1, 1, 1]] * 6 + [slow]:
            events.append({"ph": "X", "name": "Frame", "pid": 1, "tid": 1, "ts": ts, "dur": sum(steps) * 1000})
            for step in steps:
                events.append({"ph": "X", "name": name, "pid": 1, "tid": 1, "ts": ts, "dur": step * 1000})
                ts += step * 1000
        (self.tmp / "t.json").write_text(json.dumps(events))
        return "t.json", "--frame-zone", "Frame"

    def test_slower_calls_and_more_calls(self):
        self.assertEqual(self.causes(*self.write([1, 9, 1])), [(8, "zone", "main took longer in Frame > Step")])
        self.assertEqual(self.causes(*self.write([1] * 30)),
                         [(27, "zone", "main ran Frame > Step more often: 30 calls, usually 3")])

    def test_it_says_what_it_cannot_tell(self):
        [advice] = self.why(*self.write([9]))["advice"]
        self.assertIn("cannot tell running from waiting", advice)

    def test_times_near_the_limits(self):
        years = 10**12  # in steps of 1 ms, a ninth of all that there can be
        events = [{"ph": "X", "name": "Frame", "pid": 1, "tid": tid, "ts": 0, "dur": 1000 * years * length}
                  for tid, length in enumerate([1] * 30 + [4] * 4, 1)]
        events += [{"ph": "M", "name": "thread_name", "pid": 1, "tid": event["tid"], "args": {"name": "main"}}
                   for event in events]
        (self.tmp / "t.json").write_text(json.dumps(events))
        self.assertEqual([ms for ms, _, _ in self.causes("t.json", "--frame-zone", "Frame")], [3 * years])
        for row in self.json("why", "--all", "t.json", "--frame-zone", "Frame"):
            self.assertGreaterEqual(row["lost_ns"], 3 * years * MS)

    def test_a_zone_is_not_set_against_those_of_unlike_threads(self):
        threads = ["job-1", "job-2", "audio", "audio", "audio"]
        events = [{"ph": "M", "name": "thread_name", "pid": 1, "tid": tid, "args": {"name": name}}
                  for tid, name in enumerate(threads, 1)]
        events += [{"ph": "X", "name": "Mix", "pid": 1, "tid": tid, "ts": 0, "dur": 1000 * ms}
                   for tid, ms in enumerate([9, 4, 1, 1, 1], 1)]
        (self.tmp / "t.json").write_text(json.dumps(events))
        slowest = self.value("t.json", "select id from slice order by dur desc limit 1")
        self.assertEqual(self.causes("t.json", "--slice", slowest), [(5, "zone", "job-1 took longer in Mix")])

    def test_a_long_name_leaves_room_for_the_rest(self):
        [_, cause, *_] = self.tickline("why", *self.write([1] * 30, "a" + "é" * 5000 + "z")).out.splitlines()
        self.assertRegex(cause, r"Frame > aé+…é+z more often: 30 calls")

    def test_a_zone_with_no_end(self):
        (self.tmp / "t.json").write_text(json.dumps([
            {"ph": "B", "name": "Load", "pid": 1, "tid": 1, "ts": 0},
            {"ph": "X", "name": "Read", "pid": 1, "tid": 1, "ts": 0, "dur": 5000}]))
        self.assertIn("Load (slice 0) has no end, but took at least 5.00 ms",
                      self.tickline("why", "t.json", "--slice", 0).out)

    def unfinished(self, open_ms, finished=(10,) * 20, at=None):
        """Frames of those lengths, and one with no end: before the one numbered `at`, or last."""
        events, ts = [], 0
        for ms in finished:
            events.append({"ph": "X", "name": "Frame", "pid": 1, "tid": 1, "ts": ts, "dur": 1000 * ms})
            ts += 1000 * ms
        tid, start = (1, ts) if at is None else (3, 1000 * sum(finished[:at]) - 1)
        events += [{"ph": "B", "name": name, "pid": 1, "tid": tid, "ts": start} for name in ("Frame", "Load")]
        events.append({"ph": "X", "name": "Mix", "pid": 1, "tid": 2, "ts": ts, "dur": 1000 * open_ms})
        (self.tmp / "t.json").write_text(json.dumps(events))
        return "t.json", "--frame-zone", "Frame"

    def test_a_last_frame_that_hangs(self):
        args = self.unfinished(5000)
        for choice in (), ("--frame", 20):
            self.assertRegex(self.tickline("why", *args, *choice).out,
                             r"^Frame 20 has no end, but took at least 5.00 s, 4.99 s more than usual.\n.*Frame > Load")
        [row] = self.json("why", "--all", *args)
        self.assertEqual((row["lost_ns"], row["hitches"], row["worst_frame"]), (4990 * MS, 1, 20))
        self.assertIn("Only frame 20 is over 20.0 ms", self.tickline("why", "--all", *args).out)
        self.assertIn("frame 20 had lasted 5.00 s", self.tickline("frames", *args).out)
        self.assertIn("frame 20 had lasted 5.00 s", self.tickline("summary", *args).out)
        for command in "why", "frames":
            report = self.json(command, *args)
            self.assertEqual((report["unfinished_frame"], report["unfinished_ns"]), (20, 5000 * MS))
        self.assertRegex(self.tickline("why", "--all", "--budget", "9s", *args).out,
                         "^No hitches.*\n\nNot counted: frame 20 had lasted 5.00 s")
        self.assertIn("No hitches", self.tickline("why", "--all", "--to", "100ms", *args).out)
        self.assertIn("frame 20 had lasted", self.tickline("frames", "--from", "150ms", *args).out)

    def test_an_unfinished_frame_does_not_displace_a_finished_hitch(self):
        args = self.unfinished(5000, [10] * 5 + [50] + [10] * 14)
        self.assertEqual(self.json("why", *args)["frame"], 5)
        self.assertEqual([row["worst_frame"] for row in self.json("why", "--all", *args)], [5])
        for choice in (), ("--all",):
            self.assertIn("frame 20 had lasted 5.00 s when the trace ended; `why --frame 20` explains it",
                          self.tickline("why", *args, *choice).out)

    def test_a_frame_that_was_cut_short_or_lost_its_end_is_no_hitch(self):
        for open_ms, at in (3, None), (5000, 7):
            args = self.unfinished(open_ms, at=at)
            self.assertEqual(self.tickline("why", "--all", *args).out, "No hitches: no frame is over 20.0 ms.\n")
            self.assertNotIn("unfinished_frame", self.json("frames", *args))

    def test_names_stay_text(self):
        self.assertNotIn("\x1b", self.tickline("why", *self.write([9], "a\x1b[2J\nb")).out)


@needs_corpus
class RealCaptures(WhyCase):
    def test_unreal(self):
        [first, *_] = self.causes(CORPUS / "utrace/real-ue58-editor-game.utrace")
        self.assertRegex(first[2], r"^GameThread .*init_unreal\.py")

    def test_android(self):
        trace = CORPUS / "perfetto/android12-cpu-samples.pftrace"
        self.assertRegex(self.causes(trace)[0][2], "^surfaceflinger waited for HwBinder")
        causes = [row["cause"] for row in self.json("why", "--all", trace)]
        self.assertEqual(sum(cause.startswith("surfaceflinger waited for HwBinder:363_2") and "which" not in cause
                             for cause in causes), 1)  # whichever function it was in
        self.assertEqual([cause for cause in causes if "TimerDispatch" in cause],
                         ["surfaceflinger waited for TimerDispatch, which slept"])


if __name__ == "__main__":
    main()
