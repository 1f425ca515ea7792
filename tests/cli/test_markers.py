"""The probe's atrace and gpuvis back ends, and reading what they write.

Only a guest's tracefs is written to. Android's path runs against a stand-in library.
"""

import math
import os
import re
import shutil
import struct
import subprocess
import sys
import unittest
from pathlib import Path

import guest
from support import BUILD, Case, linux_only, main

PROGRAMS = BUILD / "tests/programs"
TRACE_CMD = shutil.which("trace-cmd")
QUICK = "ASAN_OPTIONS=detect_leaks=0:symbolize=0"  # or a sanitizer takes seconds under emulation
BACKENDS = ("atrace", "gpuvis")
NAMES = {
    "plain: a=b, é": "plain: a=b, é",
    "a|b": "a¦b",
    "E|1": "E¦1",
    "x~ sh-1 [000] ..... 1.0: tracing_mark_write: C|1|forged|1":
        "x  sh-1 [000] ..... 1.0: tracing_mark_write: C¦1¦forged¦1",
    "a\tb\rc": "a b c",
    "x (LDuration=-99999999) tid=1": "x (LDuration＝-99999999) tid＝1",
    "begin_ctx=1 end_ctx=1 offset=5 ltime=1 dtime=1": "begin_ctx＝1 end_ctx＝1 offset＝5 ltime＝1 dtime＝1",
    "tickline:frame game": "tickline：frame game",
    "trace_event_clock_sync: parent_ts=1.0": "trace_event_clock_sync： parent_ts=1.0",
    "fps: 60": "fps: 60",
    "": "",
    "n" * 768: "n" * 768,
    "é" * 3000: "é" * 382 + "…",
    "|" * 700: "¦" * 382 + "…",
}
SCENES = {"game": "", "values": "", "names": "/names", "nesting": "", "forks": "", "closes": "",
          "threads": "", "signals": "", "plugin": "/programs/libplugin.so"}
TREE = ("select s.name, p.name as parent, count(*) from slice s left join slice p on p.id = s.parent_id "
        "where s.dur >= 0 group by 1, 2 order by 1, 2")


def play(backend, scene, tracefs="/sys/kernel/tracing"):
    return f"""echo > {tracefs}/trace
        {QUICK} TICKLINE_BACKEND={backend} marker_scenes {scene} {SCENES[scene]}
        cat {tracefs}/trace > trace
        """


class Marked(Case):
    def check_game(self, trace):
        self.assertEqual(self.sql(trace, TREE), [
            ("Fetch", None, 1), ("Hit", "Physics", 3), ("Late", None, 1), ("Load", None, 1),
            ("Physics", "Update", 3), ("Shadows", None, 1), ("Update", None, 3), ("Vsync", "Update", 3)])
        self.assertGreater(self.value(trace, "select min(dur) from slice where name = 'Vsync'"), 4_900_000)
        self.assertEqual(self.sql(trace, "select series, number, dur > 4900000 from frame"),
                         [("game", number, 1) for number in range(3)])
        self.assertEqual(self.sql(trace, "select name, value from counter c join counter_track t "
                                         "on t.id = c.track_id order by ts"),
                         [("Entities", value) for value in (-100, 0, 100)])
        self.assertEqual(self.sql(trace, "select level, message from log"), [("warning", "low on memory")] * 3)
        self.assertEqual(self.sql(trace, "select t.name, dur, ts > (select min(ts) from frame) from slice s "
                                         "join track t on t.id = track_id where s.name = 'Shadows'"),
                         [("GPU queue", 2_000_000, 1)])
        self.assertEqual(self.value(trace, "select thread.name from slice s join thread_track t on "
                                           "t.id = track_id join thread using (utid) where s.name = 'Load'"),
                         "Loader with a long name")
        self.assertEqual(self.losses(trace), {})

    def check_names(self, trace):
        for query in ("select name from slice order by ts", "select message from log order by ts"):
            self.assertEqual([text or "" for text, in self.sql(trace, query)], list(NAMES.values()))
        self.assertEqual(self.sql(trace, "select name from counter_track"), [("a¦1",)])
        self.assertEqual(self.value(trace, "select count(*) from slice where depth or dur < 0"), 0)
        self.assertEqual(self.losses(trace), {})


@linux_only("trace_marker")
@guest.needs_guest
class InKernel(Marked):
    @classmethod
    def setUpClass(cls):
        each = f"for b in atrace gpuvis; do {QUICK} TICKLINE_BACKEND=$b marker_scenes game; done"
        jobs = {
            "unmounted": guest.Job(each),
            "impostor": guest.Job(f"""cd /sys/kernel; mount -t tmpfs none tracing; : > tracing/trace_marker
                {each}; wc -c < tracing/trace_marker; umount tracing"""),
            "debugfs": guest.Job("mount -t debugfs none /sys/kernel/debug\n" +
                                 play("atrace", "game", "/sys/kernel/debug/tracing")),
            "off": guest.Job(f"""cd /sys/kernel; mount -t tracefs none tracing; echo 0 > tracing/tracing_on
                {each}; echo 1 > tracing/tracing_on; echo 4096 > tracing/buffer_size_kb"""),
            "user": guest.Job(each, as_root=False),
            **{f"{backend} {scene}": guest.Job(play(backend, scene)) for backend in BACKENDS for scene in SCENES},
        }
        programs = [PROGRAMS / "marker_scenes", PROGRAMS / "libplugin.so"]
        if TRACE_CMD:
            programs.append(Path(TRACE_CMD))
            jobs |= {f"{backend} trace-cmd": guest.Job(
                f"trace-cmd record -e sched -o trace env {QUICK} TICKLINE_BACKEND={backend} "
                "marker_scenes game 2>&1") for backend in BACKENDS}
        cls.results = guest.run(jobs, programs,
                                {"/names": "".join(name + "\n" for name in NAMES).encode()})

    def trace(self, job):
        result = self.results[job]
        self.assertEqual((result.status, result.err), (0, ""), job)
        (self.tmp / job).write_bytes(result.files["trace"])
        return job

    def each(self, scene, check):
        for backend in BACKENDS:
            with self.subTest(backend):
                check(self.trace(f"{backend} {scene}"))

    def test_a_game_reads_back(self):
        self.each("game", self.check_game)

    @unittest.skipUnless(TRACE_CMD, "needs trace-cmd")
    def test_a_game_reads_back_from_trace_dat(self):
        self.each("trace-cmd", self.check_game)

    def test_each_writes_its_own_dialect(self):
        def texts(job):
            return "\n".join(re.findall("tracing_mark_write: (.*)", self.results[job].files["trace"].decode()))
        self.assertRegex(texts("atrace game"), r"\nB\|(\d+)\|Physics\nI\|\1\|Hit\nE\|\1\nC\|\1\|Entities\|-100\n")
        self.assertRegex(texts("gpuvis game"), r"\nHit \(lduration=-0+\)\nPhysics \(lduration=-00[1-9]\d*\)\n")

    def test_tracefs_is_found_under_debugfs(self):
        self.check_game(self.trace("debugfs"))

    def test_one_line_says_why_it_is_not_available(self):
        for job, why in (("unmounted", "tracefs is not mounted"), ("impostor", "tracefs is not mounted"),
                         ("user", "this user may not write to trace_marker")):
            self.assertEqual(self.results[job].status, 0)
            self.assertRegex(self.results[job].err, "^" + "".join(
                f"tickline: the {backend} back end is not available: {why}.*\n" for backend in BACKENDS) + "$")
        self.assertEqual(self.results["impostor"].out, "0\n")

    def test_tracing_may_be_off(self):
        self.assertEqual((self.results["off"].status, self.results["off"].err), (0, ""))

    def test_counters_are_exact(self):
        single = struct.unpack("f", struct.pack("f", 0.1))[0]
        values = [0, 0.1, -2.5, 0.007, 1 / 3, single, 1e15 + 1, 2.0 ** 63, 1e300, sys.float_info.max, 5e-324]

        def check(trace):
            written = re.findall(r"\|value\|(.*)", (self.tmp / trace).read_text())
            self.assertEqual(written[:4], ["0", "0.1", "-2.5", "0.007"])
            self.assertEqual(list(map(float, written)), [*values, -math.inf])
            self.assertEqual([value for value, in self.sql(trace, "select value from counter order by id")][:-1],
                             values)
        self.each("values", check)

    def test_a_name_cannot_break_or_forge_a_marker(self):
        self.each("names", self.check_names)

    def test_tight_and_deep_zones_nest(self):
        self.each("nesting", lambda trace: self.assertEqual(
            self.sql(trace, "select name, depth, count(*) from slice where dur >= 0 group by 2, 1 order by 2"),
            [(str(depth), depth, 301 if depth < 4 else 1) for depth in range(300)]))

    def test_a_child_is_a_process_of_its_own(self):
        def check(trace):
            self.assertEqual(self.sql(trace, TREE), [("child", None, 1), ("parent", None, 1)])
            self.assertEqual(self.value(trace, "select count(distinct pid) from counter join process_counter_track t on "
                                               "t.id = track_id join process using (upid) where pid = value"), 2)
        self.each("forks", check)

    def test_the_program_may_close_or_replace_the_descriptor(self):
        self.each("closes", lambda trace: self.assertEqual(
            self.sql(trace, "select name, dur from slice order by ts"),
            [("before", 0), ("closed", 0), ("replaced", 0)]))

    def test_threads_are_not_cancelled_and_leave_no_memory(self):
        self.each("threads", lambda trace: self.assertEqual(self.sql(trace, TREE),
                                                            [("brief", None, 100), ("cancelled", None, 1)]))
        added_pages = int(self.results["gpuvis threads"].out) - int(self.results["atrace threads"].out)
        self.assertLess(added_pages, 16 * 25)  # each thread would add 16

    def test_signal_handlers_lose_nothing(self):
        def check(trace):
            rounds, handled = map(int, self.results[trace].out.split())
            self.assertGreater(handled, 0)
            self.assertEqual(self.sql(trace, "select name, count(*) from slice where dur >= 0 group by 1 order by 1"),
                             [("0", rounds), ("1", rounds), ("handler", handled)])
        self.each("signals", check)

    def test_a_library_with_its_own_probe_comes_and_goes(self):
        self.each("plugin", lambda trace: self.assertEqual(
            self.sql(trace, TREE), [("host", None, 1), ("loaded", "host", 3), ("plugin", "host", 3)]))


@linux_only("trace_marker")
class OnAndroid(Marked):
    def play(self, *args, **settings):
        # Were the stand-in not found, the probe would turn to this machine's tracefs.
        self.assertTrue((PROGRAMS / "android/libandroid.so").exists())
        done = subprocess.run([PROGRAMS / "marker_scenes", *args], capture_output=True, env={
            **os.environ, "TICKLINE_BACKEND": "atrace", "LD_LIBRARY_PATH": PROGRAMS / "android", **settings})
        self.assertEqual((done.returncode, done.stderr), (0, b""))
        (self.tmp / "trace").write_bytes(done.stdout)
        return "trace"

    def test_a_game_reads_back(self):
        self.check_game(self.play("game"))

    def test_a_name_cannot_break_or_forge_a_marker(self):
        (self.tmp / "names").write_text("".join(name + "\n" for name in NAMES))
        self.check_names(self.play("names", self.tmp / "names"))

    def test_counters_are_rounded(self):
        self.assertEqual([value for value, in self.sql(self.play("values"), "select value from counter order by id")],
                         [0, 0, -3, 0, 0, 0, 1e15 + 1, 2.0 ** 63, 2.0 ** 63, 2.0 ** 63, 0, -2.0 ** 63])

    def test_tracing_may_be_off(self):
        self.assertEqual((self.tmp / self.play("game", STAND_IN_OFF="1")).read_bytes(), b"")


class Reading(Case):
    def trace(self, *markers):
        (self.tmp / "trace").write_text("".join(
            f"game-7 [000] ..... 1.{us:06}: tracing_mark_write: {text}\n" if us else text + "\n"
            for us, text in markers))
        return "trace"

    def test_a_parent_that_was_written_late_still_holds_its_child(self):
        trace = self.trace((110, "child (lduration=-0010000)"), (900, "parent (lduration=-020000)"),
                           (900, "next (lduration=-0400)"))
        self.assertEqual(self.sql(trace, TREE), [("child", "parent", 1), ("next", None, 1), ("parent", None, 1)])

    def test_a_child_whose_parent_is_missing_stretches_no_other_zone(self):
        for between, us in (([], 900_000), ([(0, "CPU:0 [LOST 1 EVENTS]")], 900)):
            trace = self.trace((110, "child (lduration=-0010000)"), *between, (us, "other (lduration=-020000)"))
            self.assertEqual(self.sql(trace, "select name, dur, depth from slice order by ts"),
                             [("child", 10000, 0), ("other", 20000, 0)])

    def test_spans_keep_their_places_whatever_the_delay_of_each_write(self):
        trace = self.trace((100, "I|7|tickline:span 90000 5000 100 GPU tickline:name inner"),
                           (130, "I|7|tickline:span 91000 5000 900 GPU tickline:name outer"))
        self.assertEqual(self.sql(trace, "select name, ts, dur from slice order by depth"),
                         [("outer", 1_000_015_000, 900), ("inner", 1_000_015_000, 100)])

    def test_no_frame_spans_a_loss(self):
        frame = "I|7|tickline:frame game"
        trace = self.trace((1, frame), (2, frame), (0, "CPU:0 [LOST 1 EVENTS]"), (40, "other"),
                           (50, frame), (53, frame))
        self.assertEqual(self.sql(trace, "select dur from frame"), [(1000,), (3000,)])

    def test_a_note_that_is_not_understood_stays_an_instant(self):
        names = ["tickline:frames", "tickline:log x", "tickline:span 1 2", "tickline:"]
        trace = self.trace(*((1 + i, "I|7|" + name) for i, name in enumerate(names)))
        self.assertEqual([name for name, in self.sql(trace, "select name from slice order by ts")], names)


if __name__ == "__main__":
    main()
