"""TICKLINE_RING: the probe's own file, written by real programs that are mostly killed."""

import gzip
import os
import resource
import shutil
import struct
import subprocess

from marks_expected import check_marks
from support import BUILD, FIXTURES, WINDOWS, Case, linux_only, main

PROGRAMS = BUILD / "tests/programs"
SAMPLE = FIXTURES / "ring_file/crash"
RING = "é日本.ring"
CHUNK = 16384
OVERWRITTEN = "select value from stats where name = 'probe_ring_bytes_overwritten'"
OPEN = ("select t.name as thread, s.name, depth from slice s join thread_track k on k.id = track_id "
        "join thread t using (utid) where dur = -1 order by 1, 3")
TREE = ("select distinct s.name, p.name as parent from slice s join slice p on p.id = s.parent_id "
        "order by 1, 2")
CRASHED = [("Main", "main", 0), ("Main", "level 1", 1), ("Main", "fatal", 2), ("Waiter", "stuck", 0)]


class RingCase(Case):
    def settings(self, size="256K", ring=RING, **more):
        return {**os.environ, "TICKLINE_RING": ring, "TICKLINE_RING_SIZE": size, **more}

    def run_program(self, *command, preexec_fn=None, **settings):
        return subprocess.run([PROGRAMS / command[0], *map(str, command[1:])], cwd=self.tmp,
                              env=self.settings(**settings), capture_output=True, errors="replace",
                              timeout=60, preexec_fn=preexec_fn)

    def play(self, scene, count=0, **settings):
        done = self.run_program("ringed", scene, count, **settings)
        self.assertEqual(done.returncode, 9 if WINDOWS else -9, done.stderr)
        return done

    def assert_numbers_run_to(self, last, name="number"):
        [(low, high, count)] = self.sql(RING, "select min(value), max(value), count(*) from counter "
                                        f"join counter_track k on k.id = track_id where name = '{name}'")
        self.assertEqual((high, count), (last, last - low + 1))
        return count


class Contents(RingCase):
    def test_every_macro_after_a_normal_exit(self):
        for clock in "", "system":
            done = self.run_program("marks", size="", ring=f"r{clock}", TICKLINE_CLOCK=clock)
            self.assertEqual((done.returncode, done.stderr), (0, ""))
            check_marks(self, f"r{clock}")
            self.assertEqual(self.losses(f"r{clock}"), {})
        self.assertEqual(self.value("r", OVERWRITTEN), 0)
        self.assertEqual((self.tmp / "r").stat().st_size, 16 << 20)
        self.assertGreaterEqual((self.tmp / "r").stat().st_blocks * 512, 16 << 20)

    def test_a_crash_after_many_laps(self):
        before, after = map(int, self.play("crash", 100_000).stdout.split())
        self.assertEqual(self.sql(RING, OPEN), CRASHED)
        [(name, ts, _, count, _, _)] = self.gaps(RING)
        self.assertEqual((name, count), ("probe_ring_bytes_overwritten", self.value(RING, OVERWRITTEN)))
        self.assertTrue(after < ts <= self.value(RING, "select min(ts) + 1 from counter"))
        self.assertEqual(self.sql(RING, TREE), [("fatal", "level 1"), ("level 1", "main"),
                                                ("loading", "level 1"), ("step", "tick"),
                                                ("tick", "loading")])
        kept = self.assert_numbers_run_to(99_999)
        self.assertGreater(kept * 72, 200_000)  # a tick takes 72 bytes
        self.assertAlmostEqual(self.value(RING, OVERWRITTEN) / 72, 100_000 - kept, delta=1000)
        self.assertAlmostEqual(self.value(RING, "select count(*) from frame"), kept, delta=2)
        self.assertEqual(self.sql(RING, "select message from log"), [("last words",)])
        self.assertEqual(self.value(RING, "select count(*) from slice where name = 'long ago'"), 1)
        began = self.value(RING, "select ts from slice where name = 'main'")
        self.assertTrue(before - 5000 <= began <= after + 5000, (before, began, after))
        self.assertEqual(self.losses(RING), {})

    def test_times_hold_across_a_sleep(self):
        for ms in 30, 1800:  # with no reading after the start's, and with one
            self.play("timed", ms, ring=f"{ms}")
            rows = self.sql(f"{ms}", "select ts, value from counter order by ts")
            self.assertEqual(len(rows), 4)
            for (ts, before), (_, after) in rows[:2], rows[2:]:
                self.assertTrue(before - 20_000 <= ts <= after + 20_000, (before, ts, after))

    def test_more_open_zones_than_a_recap_names(self):
        self.play("deep", 20_000)
        self.assertEqual(self.sql(RING, "select name, count(*), sum(dur = -1) from slice where "
                                        "depth < 300 group by 1"),
                         [("deep", 256, 1), ("tickline: name lost", 44, 0)])
        self.assertEqual(self.losses(RING), {})

    def test_threads_come_and_go(self):
        self.play("churn", 2000, size="128K")
        # Older ones may linger too, in the chunk of a writer that no later thread needed.
        self.assertEqual(self.value(RING, "select count(*) from counter where value >= 1900"), 100)
        self.assertGreater(self.value(RING, OVERWRITTEN), 0)
        self.assertEqual(self.sql(RING, "select name from slice where dur = -1"), [("main",)])
        self.assertEqual(self.value(RING, "select count(*) - count(distinct track_id) from slice"), 0)

    def test_busy_threads_share_the_file(self):
        self.play("busy", 200_000, size="1M")
        self.assertEqual(self.sql(RING, TREE), [("step", "tick")])
        self.assertEqual(self.sql(RING, OPEN), [])
        self.assertEqual(self.value(RING, "select count(*) from counter where value = 199999"), 4)
        self.assertEqual(self.losses(RING), {})

    def test_more_threads_than_chunks(self):
        self.play("crowd", 5000, size="64K")
        self.assertEqual(self.losses(RING), {"probe_events_dropped": 6 * 3})
        self.assert_numbers_run_to(4999)

    def test_work_whose_end_was_overwritten_is_not_shown_as_open(self):
        self.play("halves", 100_000)
        self.assertEqual(self.sql(RING, "select distinct s.name, depth, k.name as track from slice s "
                                        "join track k on k.id = track_id"),
                         [("in a fiber", 0, "fiber 1")])

    def test_texts_longer_than_a_chunk(self):
        self.play("long_texts", 20)
        first, *others = [text for text, in self.sql(RING, "select message from log order by ts")]
        self.assertRegex(first, r"^\.\.\.x+$")
        self.assertEqual(others, ["x" * 40_000] * 5)

    def test_reading_while_the_program_runs(self):
        with subprocess.Popen([PROGRAMS / "ringed", "endless", "100000"], cwd=self.tmp,
                              env=self.settings("1M"), stdout=subprocess.PIPE) as program:
            try:
                program.stdout.readline()
                for _ in range(8):
                    [row] = self.sql(RING, """select
                        (select count(*) from slice where depth !=
                            case name when 'main' then 0 when 'tick' then 1 else 2 end) as misplaced,
                        (select max(value) - min(value) + 1 - count(*) from counter) as missing,
                        (select dur from slice where name = 'main') as main,
                        (select sum(value) from stats where severity != 'info') as lost""")
                    self.assertEqual(row, (0, 0, -1, 0))
            finally:
                program.kill()


class Names(RingCase):
    def test_nothing_is_replaced(self):
        (self.tmp / RING).write_text("precious")
        self.assertIn(f"{RING}.1\n", self.play("crash", 10).stderr)
        crashed = (self.tmp / f"{RING}.1").read_bytes()
        self.assertIn(f"{RING}.2\n", self.play("crash", 20).stderr)
        self.assertEqual((self.tmp / RING).read_text(), "precious")
        self.assertEqual((self.tmp / f"{RING}.1").read_bytes(), crashed)
        self.assertEqual(self.value(f"{RING}.2", "select max(value) from counter"), 19)

    @linux_only("fork")
    def test_a_child_has_a_file_of_its_own(self):
        self.play("family")
        query = "select value, (select count(*) from slice where name = 'tick') as n from counter"
        self.assertEqual(self.sql(RING, query), [(1, 2), (3, 2)])
        self.assertEqual(self.sql(f"{RING}.1", query), [(2, 1)])

    def assert_runs_without(self, cause, **settings):
        before = sorted(self.tmp.iterdir())
        done = self.run_program("marks", **settings)
        self.assertEqual(done.returncode, 0)
        self.assertRegex(done.stderr, rf"\Atickline: no ring is kept in .*: .*{cause}.*\n\Z")
        self.assertEqual(sorted(self.tmp.iterdir()), before)

    def test_the_program_runs_on_without(self):
        self.assert_runs_without("no such folder", ring="absent/ring")
        for size in "1K", "2G", "big", "1Mx", "9" * 30:
            self.assert_runs_without("from 64K to 1G", size=size)
        (self.tmp / "folder").mkdir()
        if WINDOWS:  # which says only that the name exists
            self.assertIn("kept in folder.1", self.run_program("marks", ring="folder").stderr)
        else:
            self.assert_runs_without("not a file", ring="folder")
        for suffix in "", *(f".{number}" for number in range(1, 100)):
            (self.tmp / f"{RING}{suffix}").touch()
        self.assert_runs_without("remove some")

    @linux_only("limit on file size")
    def test_a_file_that_cannot_be_allocated(self):
        self.assert_runs_without("over the limit", preexec_fn=lambda: resource.setrlimit(
            resource.RLIMIT_FSIZE, (100_000, 100_000)))

    def test_a_recorder_that_starts_the_program_comes_first(self):
        program = PROGRAMS / ("marks.exe" if WINDOWS else "marks")
        self.tickline("record", "-o", "t.tkl", "--", program, env=self.settings())
        check_marks(self, "t.tkl", ["frames"])
        self.assertFalse((self.tmp / RING).exists())


class Stored(RingCase):
    def test_version_1_opens_in_every_way(self):
        self.assertEqual(self.sql(SAMPLE, OPEN), CRASHED)
        shutil.copy(SAMPLE, self.tmp / "copy")
        for command in "summary", "top", "frames":
            self.assertIn("game" if command == "frames" else "tick", self.tickline(command, "copy").out)
        self.tickline("convert", "-", "-o", "t.tkl", input=gzip.compress(SAMPLE.read_bytes()))
        self.assertEqual(self.sql("t.tkl", OPEN), CRASHED)
        self.assertRegex(self.tickline("dump", "copy").out, r"(?s)level 1.*fatal.*last words")

    def test_a_later_version_is_refused(self):
        (self.tmp / "new").write_bytes(b"tickring\2" + SAMPLE.read_bytes()[9:])
        self.assertIn("byte 8: the ring file has version 2", self.tickline("top", "new", status=1).err)

    def test_damage_is_counted(self):
        data = bytearray(SAMPLE.read_bytes())
        data[2 * CHUNK + 128:2 * CHUNK + 132] = b"\xff" * 4  # the waiter's head
        (self.tmp / "damaged").write_bytes(data[:-8])
        self.assertEqual(self.losses("damaged"), {"probe_ring_chunks_damaged": 1, "truncated_bytes": 8})
        self.assertEqual(self.sql("damaged", OPEN), CRASHED[:3])

    def test_hours_pass_and_the_machine_sleeps(self):
        """Written from docs/probe/ring-file.md. The counter has three ticks to a nanosecond."""
        hour = 3600 * 10**9
        moments = [(3 * hour, hour), (30 * hour, 10 * hour), (60 * hour, 10 * hour + 10**9),
                   (3000, 10 * hour + 2 * 10**9)]  # it runs on through a sleep; it starts again
        words = [6 << 58, 77]
        for ticks, ns in moments:
            words += [63 << 58, ticks, ns, 5 << 58 | ticks >> 32]
            words += [4 << 58 | 1 << 32, ord("z"), (ticks + 300) % 2**32,
                      1 << 32 | (ticks + 3_000_300) % 2**32]
        header = struct.pack("<8s4I4Q", b"tickring", 1, 77, 2048, 1, 3000, 1000, 3_003_010, 1_001_000)
        chunk = struct.pack("<3Q104xI252x", 1, 0, 0, len(words)) + struct.pack(f"<{len(words)}Q", *words)
        (self.tmp / "made").write_bytes(header.ljust(128 + 2048, b"\0") + chunk.ljust(CHUNK, b"\0"))
        rows = self.sql("made", "select ts, dur from slice order by ts")
        self.assertEqual(len(rows), len(moments))
        for (ts, dur), (_, ns) in zip(rows, moments):
            self.assertAlmostEqual(ts, ns + 100, delta=20)
            self.assertAlmostEqual(dur, 1_000_000, delta=20)


if __name__ == "__main__":
    main()
