"""Every core together gives the answers of one, on traces of many pieces and blocks.

These are what `make test-threads` runs the parallel readers and reports on.
"""

import os
import subprocess
import unittest

from support import BUILD, Case, main

CPUS = sorted(os.sched_getaffinity(0))
EVENTS = 60_000
TOTALS = """
    select 'slice' as kind, name, count(*) as rows, sum(dur) as a, sum(self_dur) as b from slice group by name
    union all select 'state', state, count(*), sum(dur), max(ts) from thread_state group by state
    union all select 'event', name, count(*), min(ts), max(ts) from event group by name
    union all select 'counter', null, count(*), min(value), max(value) from counter
    union all select 'sample', null, count(*), count(distinct callsite_id), max(ts) from perf_sample
    union all select 'stat', name, value, null, null from stats order by 1, 2"""


@unittest.skipIf(len(CPUS) < 2, "needs two cores")
class Workers(Case):
    def make(self, program, *args):
        subprocess.run([BUILD / "bench" / f"make_{program}", *map(str, args)], cwd=self.tmp, check=True)

    def agree(self, *args, output=None):
        answers = []
        for cpus in CPUS[:1], CPUS:
            done = self.tickline(*args, preexec_fn=lambda: os.sched_setaffinity(0, cpus))
            answers.append((self.tmp / output).read_bytes() if output else done.stdout)
        self.assertGreater(len(answers[0]), 100)
        self.assertTrue(answers[0] == answers[1], args)

    def test_readers(self):
        for folder in "kernel", "zones":
            (self.tmp / folder).mkdir()
        for making in (["json", "in", EVENTS // 2, "pairs"], ["ftrace", "in", EVENTS], ["sched", "in", EVENTS],
                       ["trackevent", "in", EVENTS], ["utrace", "scopes", EVENTS * 4, "in"],
                       ["etl", "compressed", EVENTS, "in"], ["tracedat", "zstd", EVENTS, "in"],
                       ["ctf", "kernel", EVENTS, "kernel"], ["ctf", "zones", EVENTS, "zones"]):
            with self.subTest(making):
                self.make(*making)
                trace = making[-1] if making[0] == "ctf" else "in"
                self.agree("sql", "--format", "tsv", "--memory", "1M", trace, TOTALS)
                (self.tmp / "in").unlink(missing_ok=True)

    def test_reports_and_exports(self):
        self.make("sql_trace", "in.tkl", EVENTS)
        self.make("zones", "other.tkl", EVENTS, 20, 4)
        self.make("samples", EVENTS // 4, "samples")
        for args in (["summary", "in.tkl"], ["top", "in.tkl"], ["top", "--tree", "in.tkl"], ["why", "in.tkl"],
                     ["diff", "in.tkl", "other.tkl"], ["top", "--samples", "samples"],
                     ["sql", "--each", TOTALS, "in.tkl", "samples", "in.tkl"]):
            with self.subTest(args):
                self.agree(*args, "--format", "json")
        for output in "out.json", "out.pftrace":
            with self.subTest(output):
                self.agree("convert", "in.tkl", "--force", "-o", output, output=output)

    def test_saving(self):
        self.make("utrace", "scopes", EVENTS * 4, "in")
        self.tickline("convert", "in", "-o", "out.tkl")
        self.assertEqual(self.sql("out.tkl", TOTALS), self.sql("in", TOTALS))


if __name__ == "__main__":
    main()
