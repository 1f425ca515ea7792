"""Unreal traces, as users meet them."""

import subprocess

from support import BUILD, CORPUS, FIXTURES, Case, expected_values, main, needs_corpus

SAMPLES = FIXTURES / "utrace"
REAL = CORPUS / "utrace/real-ue58-editor-game.utrace"


class Samples(Case):
    def test_frames_from_a_pipe(self):
        done = self.tickline("sql", "--format", "tsv", "-",
                             "select series, number, ts, dur from frame order by ts",
                             input=(SAMPLES / "frames.utrace").read_bytes())
        self.assertEqual(done.out.splitlines()[1:],
                         ["game\t0\t10\t10", "render\t0\t15\t7", "game\t1\t21\t-1"])
        self.assertEqual(done.err, "")

    def test_arguments(self):
        self.assertEqual(self.sql(SAMPLES / "scoped.utrace",
                                  "select name, category, extract_arg(arg_set_id, 'Asset') as asset "
                                  "from slice"), [("Load", "Cpu", "Tree")])
        self.assertEqual(self.value(SAMPLES / "metadata.utrace",
                                    "select extract_arg(arg_set_id, 'label') from slice "
                                    "where name = 'Draw'"), "Draw map (-100)")

    def test_holes_are_counted(self):
        self.assertEqual(self.losses(SAMPLES / "serial-hole.utrace"), {"utrace_missing_serials": 2})

    def test_a_cut_file_warns_and_keeps_the_rest(self):
        cut = self.tmp / "cut.utrace"
        cut.write_bytes((SAMPLES / "frames.utrace").read_bytes()[:-1])
        done = self.tickline("sql", cut, "select 1")
        self.assertRegex(done.err, r"byte \d+.*ends in the middle of a packet")
        self.assertEqual(self.value(cut, "select count(*) from frame"), 2)

    def test_nothing_readable_names_the_cause(self):
        for contents, cause in [(b"ECRT\x04\x09", "byte 5: unknown Unreal trace protocol 9"),
                                (b"TRC2\0\0\x04\x07", "big-endian"),
                                (b"ECRT\x04\x07", "ends before its first event"),
                                (b"ECRT\x04\x07\0\0\0\0\0\0", "byte 6: a packet is corrupt")]:
            (self.tmp / "bad").write_bytes(contents)
            self.assertIn(cause, self.tickline("sql", "bad", "select 1", status=1).err)

    def test_the_example_analyzer(self):
        out = subprocess.check_output([BUILD / "examples/utrace_frames", SAMPLES / "frames.utrace"])
        self.assertEqual(out.splitlines(), [b"frame 0 begins at 0.000 ms", b"frame 1 begins at 0.000 ms"])


@needs_corpus
class RealCapture(Case):
    def test_scopes_frames_and_top_timers(self):
        expected = expected_values(REAL)
        self.assertEqual(self.value(REAL, "select count(*) from slice where category is null"),
                         int(expected["cpu.scopes.closed"]))
        self.assertEqual(self.sql(REAL, "select count(*), sum(dur) / 100 from frame"),
                         [(int(expected["frames.game.count"]),
                           int(expected["frames.game.total_cycles"]))])
        top = self.sql(REAL, "select name, count(*), sum(dur) / 100 from slice "
                             "where category is null group by name order by 3 desc limit 5")
        self.assertEqual([tuple(map(str, row)) for row in top],
                         [tuple(expected[f"cpu.top{rank}.{key}"]
                                for key in ("name", "count", "total_cycles"))
                          for rank in range(1, 6)])

    def test_summary(self):
        done = self.tickline("summary", REAL)
        self.assertIn("303 in series game", done.out)
        self.assertIn("ExecuteForegroundTask", done.out)
        self.assertEqual(done.err, "")


if __name__ == "__main__":
    main()
