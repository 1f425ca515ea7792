"""Memory runs out, disks fill or fail, files shrink, pipes close and processes are killed."""

import json
import os
import random
import signal
import subprocess
import time

from faults import THOROUGH, FaultCase
from support import BUILD, CORPUS, FIXTURES, SANITIZED, TICKLINE, TRACE_FOLDERS, Case, main

KNOWN = FIXTURES / "tkl/version-1.tkl"
SCENES, SERVANT = BUILD / "tests/programs/scenes", BUILD / "tests/programs/servant"
TRACES = [path for folder in [*TRACE_FOLDERS, FIXTURES / "wrappers"]
          for path in sorted(folder.iterdir())[:None if THOROUGH else 1]] + [FIXTURES / "ctf_marks"]
if THOROUGH:
    TRACES += sorted(path for path in CORPUS.glob("*/*") if path.suffix not in (".tsv", ".md")
                     and (path.is_dir() or path.stat().st_size < 1 << 20))
ENDINGS = "tkl json pftrace folded svg sqlite".split()
QUERY = """select name, count(*), sum(dur), percentile(dur, 90), extract_arg(max(arg_set_id), 'n') from slice group by 1;
           select t.name, s.name from slice s join thread_track k on k.id = s.track_id join thread t using (utid)
           order by s.ts + s.dur desc, s.id limit 3; select * from args; select * from counter; select * from stats"""


def commands(trace):
    yield "summary", trace
    yield "dump", trace, "--format", "json"
    yield "convert", trace, "-o", "out.tkl", "--force", "--memory", "1K"


def reports(trace):
    for form in "table", "json", "csv":
        for command, *rest in (["summary"], ["top"], ["top", "--tree"], ["top", "--samples"], ["frames"], ["why"],
                               ["top", "--samples", "--tree"], ["why", "--all"], ["frames", "--frame-zone", "Draw"],
                               ["sql", QUERY], ["dump"], ["dump", "--sizes"], ["diff", trace],
                               ["top", "--thread", "m*", "--from", "5ms"]):
            yield command, "--format", form, trace, *rest
    yield "sql", "--each", "select name, dur from slice", trace, trace
    yield ("check", trace, "frame.p90 < 20ms", "zone:Draw.p50 < +5%", "zone:Drew.max < 1s", "--baseline", trace,
           "--allow-loss", "unfinished", "--junit", "out.xml", "--markdown", "out.md")
    yield "convert", trace, trace, "--offset", "2=1s", "-o", "out.tkl", "--force"
    yield "convert", trace, "--from", "1ms", "--to", "50ms", "-o", "out.tkl", "--force"
    for ending in ENDINGS:
        yield "convert", trace, "-o", f"out.{ending}", "--force"


class Commands(FaultCase):
    def sweep(self, kind):
        self.start_files = {"out.tkl": b"precious"}
        every = [args for trace in TRACES for args in commands(trace)]
        every += [args for trace in (TRACES if THOROUGH else [KNOWN]) for args in reports(trace)]
        for args in every if THOROUGH else every[::4 if SANITIZED else 1]:
            self.withstands(args, kind)

    def test_memory_runs_out(self):
        self.sweep("memory")

    def test_memory_runs_out_for_the_stacks_of_a_trace_with_no_zones(self):
        self.withstands(["convert", FIXTURES / "etl/samples.etl", "-o", "out.folded"], "memory")

    def test_a_failure_under_the_index_is_not_taken_for_damage(self):
        for kind in "memory", "read":
            self.withstands(["dump", KNOWN, "--sizes"], kind)

    def test_the_disk_fills(self):
        self.sweep("write")

    def test_a_read_fails(self):
        self.sweep("read")

    def test_the_input_shrinks(self):
        for trace in filter(os.path.isfile, TRACES):
            self.start_files = {"in": trace.read_bytes(), "out.tkl": b"precious"}
            for args in commands("in") if THOROUGH else [["top", "in"]]:
                usual = self.usual(args, "shrink")
                if usual.status == 1:
                    continue
                size = self.random.randrange(len(self.start_files["in"]) + 1)
                for outcome in self.at_random(args, "shrink", usual, 3, file="in", size=size):
                    outcome.files["in"] = self.start_files["in"]
                    self.report(self.flaw("shrink", usual, outcome), args, "shrink", outcome)

    def test_convert_is_killed_at_any_write(self):
        for ending in ENDINGS:
            for self.start_files in {}, {f"out.{ending}": b"precious"}:
                args = "convert", KNOWN, "-o", f"out.{ending}", "--force"
                usual = self.usual(args, "kill")
                last = [self.attempt(args, "kill", nth=usual.calls)]
                if self.start_files:  # Linux replaces a file in two calls, and between them there are both
                    [spare] = last[0].files.keys() - self.start_files.keys()
                    self.assertTrue(self.same_files({f"out.{ending}": last[0].files.pop(spare)}, usual.files))
                    usual.calls -= 1
                for outcome in [*last, *self.at_random(args, "kill", usual, 3)]:
                    self.assertEqual((outcome.status, outcome.files), (-signal.SIGKILL, self.start_files))


class Recorder(FaultCase):
    ARGS = "record", "--force", "-o", "t.tkl", "--", SCENES, "pairs", 30_000

    def pairs_in(self, outcome):
        done = subprocess.run([TICKLINE, "sql", "--format", "json", "-", """
            select count(*) as count, ifnull(sum(depth != 1), 0) as astray from slice where name = 'inner'"""],
            input=outcome.files["t.tkl"], capture_output=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        [row] = json.loads(done.stdout)
        self.assertEqual(row["astray"], 0)
        return row["count"]

    def flaw(self, kind, usual, outcome):
        if outcome.files.keys() - {"t.tkl"}:
            return f"left {list(outcome.files)}"
        count = self.pairs_in(outcome) if outcome.files else 0
        if outcome.status == 0:
            return None if count == 30_000 or "warning" in outcome.err else "lost zones and did not say so"
        if kind == "kill" or outcome.status in (1, 126, 127):
            return None if kind == "kill" or self.names_cause(kind, outcome) else "failed without naming the cause"
        return f"ended with {outcome.status}"

    def test_memory_runs_out(self):
        self.withstands(self.ARGS, "memory")

    def test_the_disk_fills(self):
        self.withstands(self.ARGS, "write", randomly=4)

    def test_it_is_killed_halfway_through_a_write(self):
        self.withstands(self.ARGS, "kill", randomly=4)


class Moments(Case):
    """Here the clock picks the moment."""

    ROUNDS = 100 if THOROUGH else 4

    def start(self, *args, **options):
        return self.enterContext(subprocess.Popen([TICKLINE, *map(str, args)], cwd=self.tmp, bufsize=0,
                                                  stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                                  stderr=subprocess.PIPE, **options))

    def large_trace(self):
        self.tickline("record", "-o", "in.tkl", "--", SCENES, "pairs", 50_000)
        return "in.tkl"

    def test_a_killed_recorder_leaves_the_start_of_what_happened(self):
        choices = random.Random(1)
        for _ in range(self.ROUNDS):
            recorder = self.start("record", "--force", "-o", "t.tkl", "--", SERVANT)
            sent, deadline = [], None
            while not deadline or time.monotonic() < deadline:
                count = choices.randrange(1, 200)
                recorder.stdin.write(b"%d\n" % count)
                self.assertEqual(recorder.stdout.readline(), b"done\n")
                sent += range(count, 0, -1)
                time.sleep(0.002)
                if not deadline and (self.tmp / "t.tkl").exists():
                    deadline = time.monotonic() + choices.uniform(0, 0.9)
            recorder.kill()
            self.assertEqual(recorder.communicate(b"100000\n")[0], b"done\n")
            kept = [value for value, in self.sql("t.tkl", "select value from counter order by ts, id")]
            self.assertEqual(kept, sent[:len(kept)])
            self.assertEqual(self.files(), ["t.tkl"])
            (self.tmp / "t.tkl").unlink()

    def test_an_interrupted_convert_leaves_the_old_file_or_the_new(self):
        choices, out = random.Random(1), self.tmp / "out.json"
        args = "convert", self.large_trace(), "-o", out, "--force"
        start = time.monotonic()
        self.tickline(*args)
        seconds, whole = time.monotonic() - start, out.read_bytes()
        for _ in range(self.ROUNDS * 2):
            out.write_bytes(b"precious")
            convert = self.start(*args)
            time.sleep(choices.uniform(0, seconds))
            convert.terminate()
            convert.communicate()
            self.assertTrue(out.read_bytes() in (b"precious", whole))
            self.assertEqual(self.files(), ["in.tkl", "out.json"])

    def test_the_reader_of_the_output_leaves(self):
        trace = self.large_trace()
        for args in (["dump", trace], ["sql", "--format", "csv", trace, "select * from slice"], ["summary", trace],
                     ["sql", "--format", "csv", "--each", "select * from slice", trace, trace]):
            for ignores in False, True:  # as a parent such as systemd leaves it
                with self.subTest(args, ignores=ignores):
                    reader, writer = os.pipe()
                    os.close(reader)
                    done = subprocess.run([TICKLINE, *args], cwd=self.tmp, stdout=writer, stderr=subprocess.PIPE,
                                          restore_signals=not ignores, timeout=60)
                    os.close(writer)
                    self.assertEqual(done.returncode, 1 if ignores else -signal.SIGPIPE)
                    self.assertEqual(b"Broken pipe" in done.stderr, ignores)
        self.assertEqual(self.files(), ["in.tkl"])

    def test_the_reader_of_the_recorders_messages_leaves(self):
        recorder = self.start("record", "-o", "t.tkl", "--", SERVANT)
        recorder.stderr.close()
        recorder.stdin.write(b"7\n")
        recorder.stdin.close()
        self.assertEqual(recorder.wait(), 0)
        self.assertEqual(self.value("t.tkl", "select count(*) from slice where name = 'task'"), 7)


if __name__ == "__main__":
    main()
