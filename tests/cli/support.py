"""What the command-line tests share. TICKLINE_BUILD names the build folder."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TICKLINE_BUILD", ROOT / "build/release")).resolve()
TICKLINE = BUILD / "tickline"
FIXTURES = ROOT / "tests/fixtures"
TRACE_FOLDERS = [FIXTURES / name for name in  # each of whose files is a whole trace, in no wrapper
                 "etl ftrace json perf perfetto ring_file tkl tracedat utrace".split()]
CORPUS = ROOT.parent / "shared/corpus"
WINDOWS = TICKLINE.with_suffix(".exe").exists()  # run these through scripts/with-wine
SANITIZERS = set(re.findall(rb"__([at]san)_init", TICKLINE.read_bytes() if TICKLINE.exists() else b""))
SANITIZED = bool(SANITIZERS)

EMULATED = "TICKLINE_EMULATED" in os.environ  # by scripts/with-qemu
os.environ["TICKLINE_TRACEFS"] = "off"  # it is the whole machine's, so it is tested in a guest

needs_windows = unittest.skipUnless(WINDOWS, "needs the Windows build")
needs_corpus = unittest.skipUnless(CORPUS.is_dir(), "../shared/corpus is not here")


def linux_only(what):
    return unittest.skipIf(WINDOWS, f"Windows has no {what}")


def not_under_tsan(why):
    return unittest.skipIf(b"tsan" in SANITIZERS, f"ThreadSanitizer {why}")


def native_only(what):
    return unittest.skipIf(EMULATED, f"qemu-user does not pass on {what}")


def expected_values(trace):
    """The corpus's key-tab-value file for a trace."""
    stem = trace.name.split(".")[0]
    lines = (trace.parent / f"{stem}.expected.tsv").read_text().split("\n")
    return dict(line.split("\t", 1) for line in lines if line)


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="tickline-é日本😀-")
        self.addCleanup(folder.cleanup)
        self.tmp = Path(folder.name)
        # Keeps the test from the user's own programs and recordings, and from other tests'.
        group = f"test-{os.getpid()}-{self.tmp.name[-8:]}"
        os.environ.update(TICKLINE_GROUP=group, TICKLINE_STATE=str(self.tmp / "state"))
        self.addCleanup(Path(f"/dev/shm/tickline-{os.geteuid()}-{group}").unlink, missing_ok=True)

    def tickline(self, *args, status=0, input=b"", **options):
        """Runs the program in self.tmp. The result's `out` and `err` are text."""
        # Wine hands its standard error on to a recorder in the background, so a pipe would not end.
        with tempfile.TemporaryFile() as messages:
            lingers = WINDOWS and "--start" in args
            done = subprocess.run([TICKLINE, *map(str, args)], input=input, stdout=subprocess.PIPE,
                                  stderr=messages if lingers else subprocess.PIPE,
                                  cwd=self.tmp, timeout=300, **options)
            if lingers:
                done.stderr = os.pread(messages.fileno(), 1 << 20, 0)
        done.out = done.stdout.decode(errors="replace")
        done.err = done.stderr.decode(errors="replace")
        self.assertEqual(done.returncode, status, f"{args}\n{done.err}")
        return done

    def wait_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), deadline, f"waited in vain, with the files {self.files()}")
            time.sleep(0.01)

    def files(self):
        """The names in self.tmp, but for the folder in which recordings are noted."""
        return sorted(set(os.listdir(self.tmp)) - {"state"})

    def json(self, *args, **options):
        return json.loads(self.tickline(args[0], "--format", "json", *args[1:], **options).stdout)

    def sql(self, trace, query, *args):
        """The rows, as tuples. Give the columns distinct names."""
        return [tuple(row.values()) for row in self.json("sql", *args, trace, query)]

    def value(self, trace, query, *args):
        [(value,)] = self.sql(trace, query, *args)
        return value

    def losses(self, trace):
        return dict(self.sql(trace, "select name, value from stats "
                                    "where severity != 'info' and value > 0"))

    def gaps(self, trace, *args):
        """Where the losses were: (name, ts, dur, count, tid, cpu)."""
        return self.sql(trace, "select loss.name, ts, dur, count, tid, cpu from loss "
                               "left join thread using (utid) order by ts, 1", *args)


def main():
    """Exits with 77, which ctest shows as skipped, when tests were skipped and none failed."""
    result = unittest.main(exit=False, verbosity=2).result
    sys.exit(1 if not result.wasSuccessful() or not result.testsRun else 77 if result.skipped else 0)
