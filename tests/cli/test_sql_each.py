"""tickline sql --each"""

import json
import os
import shutil
import subprocess
import sys
import time

from support import FIXTURES, TICKLINE, Case, linux_only, main

# Without this, libzip's mktime has glibc copy the zone's name, under a lock that ThreadSanitizer cannot see.
os.environ["TZ"] = "UTC"

COUNT = "select count(*) as n from slice"
NUMBERS = "with recursive c(i) as (select 1 union all select i + 1 from c where i < {}) "


class Each(Case):
    def write(self, name, count=1, last="zone"):
        path = self.tmp / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps([{"ph": "X", "pid": 1, "tid": 1 + i % 2, "ts": 2 * i, "dur": 1,
                                     "name": last if i + 1 == count else "zone"} for i in range(count)]))
        return name

    def each(self, query, *args, **options):
        done = self.tickline("sql", "--each", "--format=json", query, *args, **options)
        rows = [(row.pop("trace").replace("\\", "/"), *row.values()) for row in json.loads(done.stdout)]
        return rows, done.err.splitlines()

    def test_every_format_at_once_gives_what_each_gives_alone(self):
        folders = "ctf_marks etl ftrace json perf perfetto ring_file tkl tracedat utrace wrappers".split()
        paths = [FIXTURES / folders[0], *(path for name in folders[1:] for path in sorted((FIXTURES / name).iterdir()))]
        query = ("select name, count(*) as n, sum(dur) as total from slice group by name union all "
                 "select 'sched', count(*), avg(dur) from sched union all "
                 "select name, count(*), null from stack_profile_frame group by name")
        alone, warnings = [], []
        for path in paths:
            done = self.tickline("sql", "--format=json", path, query)
            alone += [(str(path), *row.values()) for row in json.loads(done.stdout)]
            warnings += done.err.splitlines()
        self.assertTrue(warnings)
        twice = [path for path in paths for _ in range(2)]  # so that a reader runs beside itself
        self.assertCountEqual(self.each(query, *twice)[0], alone * 2)
        self.assertEqual(self.each(query, *paths), (alone, warnings))

    def test_order_is_that_of_the_inputs(self):
        counts = [(i * 7) % 40 + 1 if i % 50 else 20000 for i in range(150)]
        names = [self.write(f"{150 - i}.json", count) for i, count in enumerate(counts)]
        self.assertEqual(self.each(COUNT, *names), (list(zip(names, counts)), []))

    def test_folders(self):
        for name in ("b.json", "a/2.json", "a/1.json", "ctf-not/metadata", "ctf-not/x", ".hidden", ".git/x"):
            self.write(f"runs/{name}")
        for name in ("ctf", "deep/session/kernel", "deep/session/ust/uid/0/64-bit", "ust-only/ust/pid/game-1"):
            shutil.copytree(FIXTURES / "ctf_marks", self.tmp / "runs" / name)
        found = "a/1.json a/2.json b.json ctf ctf-not/metadata ctf-not/x deep/session ust-only".split()
        for root in ("runs", "runs/"):
            self.assertEqual([row[0] for row in self.each(COUNT, root)[0]], [f"runs/{name}" for name in found])
        for root in ("runs/ctf", "runs/deep/session"):
            self.assertEqual(self.each(COUNT, root)[0], [(root, self.value(root, COUNT))])

    @linux_only("modes of folders")
    def test_a_folder_that_cannot_be_read_is_reported(self):
        self.write("runs/a.json")
        self.write("runs/private/b.json")
        (self.tmp / "runs/private").chmod(0)
        self.addCleanup((self.tmp / "runs/private").chmod, 0o700)
        humbled = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
        done = subprocess.run([*humbled, TICKLINE, "sql", "--each", COUNT, "runs"], cwd=self.tmp,
                              capture_output=True, text=True)
        self.assertEqual(done.returncode, 1)
        self.assertIn("runs/a.json", done.stdout)
        self.assertRegex(done.stderr, "runs/private: .*Permission denied")

    def test_lists(self):
        self.write("a b.json", 1), self.write("in/é.json", 2), self.write("c.json", 3)
        text = "\ufeffa b.json\r\n\nin\rc.json".encode()
        (self.tmp / "list").write_bytes(text)
        rows = [("a b.json", 1), ("in/é.json", 2), ("c.json", 3)]
        self.assertEqual(self.each(COUNT, "--list", "-", input=text), (rows, []))
        self.assertEqual(self.each(COUNT, "--list", "list", "c.json"), (rows[2:] + rows, []))
        self.assertEqual(self.each(COUNT, "-", input=(self.tmp / "c.json").read_bytes())[0], [("-", 3)])
        self.assertEqual(self.each(COUNT, "--list", "-"), ([], ["tickline: warning: the list names no traces"]))
        for bad, cause in ((b"\0", "byte 7: found a NUL byte"), (b"x" * 200000, "the line is too long")):
            (self.tmp / "list").write_bytes(b"c.json\n" + bad)
            answered, [error] = self.each(COUNT, "--list", "list", status=1)
            self.assertEqual(answered, rows[2:])
            self.assertRegex(error, f"^tickline: list: .*{cause}")

    def test_failures_give_no_rows_and_the_rest_go_on(self):
        (self.tmp / "notes").write_text("no trace\n")
        (self.tmp / "nothing").mkdir()
        names = [self.write("first"), "notes", self.write("half-way", 30000, "fatal"), "absent", "nothing",
                 self.write("last")]
        rows, errors = self.each("select name from slice where name != 'fatal' or json(name)", *names, status=1)
        self.assertEqual(rows, [("first", "zone"), ("last", "zone")])
        patterns = ("notes: .*not a trace", "half-way: .*malformed JSON", "absent: cannot open",
                    "nothing: the folder holds no traces", "4 of 6 traces failed")
        self.assertEqual(len(errors), len(patterns), errors)
        for error, pattern in zip(errors, patterns):
            self.assertRegex(error, f"^tickline: {pattern}")

    def test_a_range_that_is_empty_in_one_trace_fails_that_one(self):
        (self.tmp / "late").write_text('[{"ph":"X","pid":1,"tid":1,"ts":50,"dur":1,"name":"z"}]')
        rows, said = self.each(COUNT, "late", self.write("b"), "--from", "0s", "--to", 9000, status=1)
        self.assertEqual(rows, [("b", 1)])
        self.assertIn("late: --from must come before", said[0])

    def test_a_line_of_blanks_names_no_trace(self):
        self.assertEqual(self.each(COUNT, "--list", "-", input=f" \t\r\n{self.write('a')}".encode()), ([("a", 1)], []))

    def test_mistakes_are_refused_once(self):
        names = [self.write("a")] * 40
        for args, status, message in (
                (["select nope from slice"], 1, "query: line 1, column 8: no such column: nope"),
                (["create view v as select 1;\nselect x from v"], 1, "query: line 2, column 8"),
                (["select 1; select 2"], 1, "the last statement, and no other"),
                (["create table t(a)"], 1, "the last statement"), ([""], 1, "the last statement"),
                (["attach 'x' as x; select 1"], 1, "cannot use files"),
                ([COUNT, "--symbols", "absent"], 1, "absent"), ([COUNT, "--list", "absent"], 1, "absent"),
                ([COUNT, "--from", "2s", "--to", "1s"], 2, "--from must come before"),
                ([COUNT, "--list", "-", "-"], 2, "only once")):
            done = self.tickline("sql", "--each", *args, *names, status=status)
            self.assertEqual(done.err.count("tickline: "), 1, done.err)
            self.assertIn(message, done.err)
        self.tickline("sql", "--each", COUNT, status=2)
        self.tickline("sql", "--list", "-", "a", COUNT, status=2)
        self.assertIn("--each asks several", self.tickline("sql", "a", COUNT, "a", status=2).err)

    def test_statements_filters_and_formats(self):
        names = self.write("one", 1), self.write("five", 5)
        query = "create table t as select dur from slice; select sum(dur) as dur from t; -- done"
        done = self.tickline("sql", "--each", query, *names)
        self.assertEqual(done.out.split(), "trace dur one 1.00 µs five 5.00 µs".split())
        self.assertEqual(self.tickline("sql", "--each", "--format=tsv", COUNT + " limit 0", *names).out, "trace\tn\n")
        rows, errors = self.each(COUNT, "--thread", "2", *names, status=1)
        self.assertEqual((rows, errors[0]), ([("five", 2)], 'tickline: one: no thread matches "2"'))
        rows, [warning] = self.each(COUNT, "--from", "4us", *names)
        self.assertEqual(rows, [("one", 0), ("five", 3)])
        self.assertIn("warning: one: --from and --to miss", warning)

    def test_large_answers_keep_their_values(self):
        query = NUMBERS.format(9000) + "select -9223372036854775807 + i as a, i / 7.0 as b, 'é' || i as c, null as d from c"
        expected = [(name, -(2**63 - 1) + i, i / 7, f"é{i}", None) for name in "ab" for i in range(1, 9001)]
        self.assertTrue(self.each(query, self.write("a"), self.write("b"))[0] == expected)

    @linux_only("FIFOs")
    def test_memory_with_large_answers_behind_a_slow_trace(self):
        os.mkfifo(self.tmp / "slow")
        trace = self.write("a")
        # A parent's size counts towards its child's peak, so the parent is a fresh and small one.
        peak = ("import os, resource, subprocess, sys; os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2]);"
                "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
                "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)")

        def peak_kib(rows):
            query = NUMBERS.format(rows) + "select hex(zeroblob(2000)) from c"
            with subprocess.Popen([sys.executable, "-c", peak, TICKLINE, "sql", "--each", "--format=tsv", query,
                                   "slow", *[trace] * 20], cwd=self.tmp, stdout=subprocess.PIPE,
                                  env={**os.environ, "ASAN_OPTIONS": "quarantine_size_mb=0"}) as child:
                with open(self.tmp / "slow", "w") as slow:
                    time.sleep(0.3)
                    slow.write((self.tmp / trace).read_text())
                return int(child.stdout.read())

        self.assertLess(peak_kib(1000) - peak_kib(60), 20 << 10)  # of answers that total 84 MB

    @linux_only("/dev/full")
    def test_output_that_fails(self):
        with open("/dev/full", "w") as full:
            done = subprocess.run([TICKLINE, "sql", "--each", "select * from slice", *[self.write("a", 3000)] * 50],
                                  cwd=self.tmp, stdout=full, stderr=subprocess.PIPE, text=True)
        self.assertEqual((done.returncode, done.stderr.count("\n")), (1, 1), done.stderr)


if __name__ == "__main__":
    main()
