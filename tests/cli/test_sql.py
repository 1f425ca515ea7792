"""tickline sql: queries as arguments, as scripts and at the prompt."""

import os
import pty
import re
import select
import subprocess
import tempfile
import termios
import time
import unittest
from pathlib import Path

from support import BUILD, ROOT, TICKLINE, WINDOWS, Case, linux_only, main

SLICES = 300_000
FOREVER = ("with recursive n(x) as (select 1 union all select x + 1 from n) "
           "select x from n where x < 20000;")
CTRL_C, CTRL_D, UP = "\x03", "\x04", "\x1b[A"


def setUpModule():
    global folder, TRACE
    folder = tempfile.TemporaryDirectory()
    TRACE = Path(folder.name, "slices.tkl")
    subprocess.run([BUILD / "bench/make_sql_trace", TRACE, str(SLICES)], check=True)


def tearDownModule():
    folder.cleanup()


class Queries(Case):
    def tsv(self, *args, **options):
        return self.tickline("sql", "--format", "tsv", TRACE, *args, **options)

    def test_formats(self):
        query = "select 1500000 as dur, 1700000000000000001 as ts, null as n, 'a\tb' as t, 0.5 as r"
        self.assertEqual(self.tsv(query).out,
                         "dur\tts\tn\tt\tr\n1500000\t1700000000000000001\t\ta\\tb\t0.5\n")
        self.assertEqual(self.json("sql", TRACE, query),
                         [dict(dur=1500000, ts=1700000000000000001, n=None, t="a\tb", r=0.5)])
        self.assertRegex(self.tickline("sql", TRACE, query).out, r"1\.50? ms +1700000000000000001")
        self.assertEqual(self.tickline("sql", "--format", "csv", TRACE, "select 1 as a, 2 as b").out,
                         "a,b\n1,2\n")

    def test_totals_keep_the_names_that_were_written(self):
        self.assertEqual(self.tsv("select COUNT(*), min(dur) > 0 from slice").out,
                         f"COUNT(*)\tmin(dur) > 0\n{SLICES}\t1\n")

    def test_totals_of_more_groups_than_are_merged_at_once(self):
        query = "select count({}), sum(dur) from slice group by name, depth, track_id order by 1, 2"
        self.assertEqual(self.sql(TRACE, query.format("*")), self.sql(TRACE, query.format("id")))

    def test_no_rows_still_have_a_header(self):
        self.assertEqual(self.tsv("select id, ts from slice where id < 0").out, "id\tts\n")

    def test_filters(self):
        self.assertEqual(
            self.value(TRACE, "select count(*) from slice", "--thread", "Worker 3", "--to", "0.1s"),
            self.value(TRACE, """
                select count(*) from slice join thread_track t on track_id = t.id
                join thread using (utid) where thread.name = 'Worker 3'
                and ts < (select start_ts + 100000000 from trace_bounds)"""))

    def test_an_error_names_its_place_and_stops_the_run(self):
        done = self.tsv("select 1 as a;\nselect nmae from slice;\nselect 2 as b", status=1)
        self.assertEqual(done.out, "a\n1\n")
        self.assertRegex(done.err, r"query: line 2, column \d+: no such column: nmae")

    def test_a_script_as_people_save_it(self):
        script = ("\ufeff-- a report\r\n\r\ncreate view v as\r\n  select ';' as a\r\n;\r\n"
                  "/* its\r\ncolumns */\r\n.schema v\r\nselect a\r\nfrom v")
        for end in "\r\n", "\n", "\r":
            saved = script.replace("\r\n", end).encode()
            self.assertEqual(self.tsv(input=saved).out, "name\tcolumns\nv\ta\na\n;\n")
            self.assertIn("line 11, column 1", self.tsv(input=saved + f";{end}selec".encode(), status=1).err)

    def test_a_comment_hides_no_line_of_a_query(self):
        for query in "-- one\rselect 1", "select 1 -- one\r+ 1", "select 1; -- one\r\rselect 2":
            self.assertIn("a CR alone does not end a comment", self.tsv("--", query, status=1).err)
            self.tickline("sql", "--each", "--", query, TRACE, status=1)
        self.assertEqual(self.value(TRACE, "select /* --\r. */ '--\r.' -- one\r\n as a -- two\r"), "--\r.")

    def test_a_script_that_fails(self):
        done = self.tsv(input=b".help\nselect 1;\n\nselec 2;\nselect 'never';\n", status=1)
        self.assertIn("standard input: line 4, column 1", done.err)
        self.assertNotIn("never", done.out)
        self.assertIn("UTF-16", self.tsv(input="select 1;".encode("utf-16"), status=1).err)
        self.assertIn("no command .tabels", self.tsv(input=b".tabels\n", status=1).err)

    def test_standard_input_cannot_be_both_trace_and_script(self):
        self.assertIn("give a QUERY", self.tickline("sql", "-", status=2).err)

    def test_no_file_is_made(self):
        for query in ("attach 'other.db' as other", "vacuum into 'copy.db'"):
            self.assertIn("cannot use files", self.tsv(query, status=1).err)
        self.assertEqual(list(self.tmp.iterdir()), [])

    def test_a_damaged_block_is_left_out_and_counted(self):
        data = bytearray(TRACE.read_bytes())
        data[len(data) // 8] ^= 1
        damaged = self.tmp / "damaged.tkl"
        damaged.write_bytes(data)
        self.assertEqual(self.losses(damaged), {"damaged_blocks": 1})
        counts = ("select (select count(*) from slice) as slices, (select sum(n) from "
                  "(select count(dur) as n from slice group by name)) as grouped")
        [(slices, grouped)] = self.sql(damaged, counts)
        self.assertTrue(SLICES * 0.9 < slices == grouped < SLICES, (slices, grouped))

    def test_little_memory_gives_the_same_groups(self):
        query = "select name, depth, sum(dur) as a, median(ts) as b from slice group by 1, 2"
        self.assertEqual(self.sql(TRACE, query, "--memory", "4M"), self.sql(TRACE, query))

    def test_joins_do_not_scan_for_every_row(self):
        """Any of these would outlast the timeout if it did."""
        children = self.value(TRACE, "select count(*) from slice where depth > 0")
        for join, count in (("b.id = a.parent_id", children), ("b.parent_id = a.id", children),
                            ("b.ts = a.ts", SLICES), ("b.end_ts = a.end_ts", SLICES),
                            ("b.name = a.name and b.dur = a.dur and b.id + 0 = a.id", SLICES),
                            ("b.ts < a.ts and b.end_ts > a.ts and b.track_id = a.track_id",
                             self.value(TRACE, "select sum(depth) from slice"))):
            self.assertEqual(
                self.value(TRACE, f"select count(b.id) from slice a left join slice b on {join}"),
                count, join)

    def test_a_join_on_ts_plus_dur_does_not_either(self):
        query = ("select count(*) from slice a join slice b on b.track_id = a.track_id "
                 "and b.ts > a.ts and b.ts + b.dur < a.ts + a.dur")
        self.assertEqual(self.value(TRACE, query), self.value(TRACE, "select sum(depth) from slice"))

    def test_the_manuals_examples_run(self):
        examples = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/sql.md").read_text(), re.S)
        self.assertGreater(len(examples), 1)
        for example in examples:
            self.assertTrue(self.sql(TRACE, example), example)


class Prompt(Case):
    def start(self):
        self.terminal, other_end = pty.openpty()
        self.addCleanup(os.close, self.terminal)
        name = os.ttyname(other_end)
        self.child = subprocess.Popen(
            [TICKLINE, "sql", "--format", "tsv", TRACE],
            stdin=other_end, stdout=other_end, stderr=other_end, start_new_session=True,
            preexec_fn=lambda: os.close(os.open(name, os.O_RDWR)),  # it becomes the controlling one
            env={"HOME": str(self.tmp), "TERM": "xterm"})
        self.addCleanup(self.child.wait)
        self.addCleanup(self.child.kill)
        self.addCleanup(os.close, other_end)
        self.seen = b""
        self.expect("sql> ")
        while termios.tcgetattr(other_end)[3] & termios.ICANON and self.child.poll() is None:
            time.sleep(0.01)  # Wine takes over the terminal only when the read begins

    def expect(self, *texts):
        deadline = time.monotonic() + 60
        for text in map(str.rstrip, texts) if WINDOWS else texts:  # Wine redraws what it is sent
            while text.encode() not in self.seen:
                left = max(0, deadline - time.monotonic())
                self.assertTrue(left and select.select([self.terminal], [], [], left)[0],
                                f"no {text!r} in {self.seen[-500:]!r}")
                self.seen += os.read(self.terminal, 1 << 16)
            self.seen = self.seen.split(text.encode(), 1)[1]

    def type(self, keys, *replies):
        os.write(self.terminal, keys.replace("\n", "\r").encode())
        self.expect(*replies)

    def test_statements_commands_and_errors(self):
        self.start()
        self.type("select count(*)\n", "...> ")
        self.type("\tfrom slice;\n", str(SLICES), "sql> ")
        self.type("selec;\n", "line 1, column 1", "sql> ")
        self.type("select hex('é');\n", "C3A9", "sql> ")
        self.type(".tables\n", "thread_track", "sql> ")
        self.type(".schema flow\n", "slice_out, slice_in", "sql> ")
        self.type(".help\n", ".quit", "sql> ")
        self.type(".quit\n")
        self.assertEqual(self.child.wait(60), 0)

    def test_ctrl_c_cancels_a_query(self):
        self.start()
        self.type(FOREVER + "\n", "\n1000\r")
        self.type(CTRL_C, "interrupted", "sql> ")
        self.type("select 6 * 7;\n", "42", "sql> ")
        self.type(CTRL_D)
        self.assertEqual(self.child.wait(60), 0)

    @unittest.skipIf(WINDOWS, "Wine does not end a read at Ctrl-C")
    def test_ctrl_c_cancels_half_a_statement(self):
        self.start()
        self.type("select 'half\n", "...> ")
        self.type("a line" + CTRL_C, "sql> ")
        self.type("select 6 * 7;\n", "42", "sql> ")
        self.type(CTRL_D)
        self.assertEqual(self.child.wait(60), 0)

    @linux_only("history file")
    def test_history_lasts(self):
        self.start()
        self.type("select 111 -- a comment\n", "...> ")
        self.type("* 5;\n", "555", "sql> ")
        self.type(CTRL_D)
        self.child.wait(60)
        history = self.tmp / ".local/state/tickline/sql_history"
        self.assertEqual(history.stat().st_mode & 0o077, 0)
        self.start()
        self.type(UP + "\n", "555")


main()
