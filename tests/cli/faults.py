"""Runs tickline with one call going wrong, through programs/fault_shim.c, and judges what it did.

A command must then give its usual result, or say what is wrong. It never crashes, hangs or leaks,
and the files around it are either as they were or as they should be.

Every place in the code is tried once, told apart by three callers. TICKLINE_FAULTS=N tells them
apart by N, and adds more traces; 4 takes some minutes.
"""

import os
import random
import re
import struct
import subprocess
from dataclasses import dataclass

from support import BUILD, TICKLINE, Case

SHIM = BUILD / "tests/programs/libfault_shim.so"
THOROUGH = int(os.environ.get("TICKLINE_FAULTS", 0))
CAUSES = {"memory": r"(?i)memory|start a thread|cannot load", "write": r"No space left|is full",
          "read": r"Input/output error|warning", "shrink": r"became shorter|cut short|warning"}


@dataclass
class Outcome:
    status: int
    out: bytes
    err: str
    files: dict
    calls: int  # of the kind in question
    struck: int  # the one that went wrong, or 0


class FaultCase(Case):
    def setUp(self):
        super().setUp()
        self.book, self.folder = self.tmp / "book", self.tmp / "work"
        self.book.touch()
        self.folder.mkdir()
        self.random = random.Random(1)
        self.start_files = {}
        self.struck = 0
        if not self.attempt(["help", "top"], "memory", nth=1 << 60).calls:
            self.skipTest("this build has an allocator of its own")

    def tearDown(self):
        self.assertGreater(self.struck, 0)

    def shim(self, kind, **settings):
        return {"LD_PRELOAD": str(SHIM), "FAULT_KIND": kind, "FAULT_BOOK": str(self.book),
                "ASAN_OPTIONS": "verify_asan_link_order=0:exitcode=99", "UBSAN_OPTIONS": "exitcode=99",
                **{f"FAULT_{name.upper()}": str(value) for name, value in settings.items()}}

    def attempt(self, args, kind, **settings):
        """Runs in a folder that holds just `start_files`, which is for scratch files too."""
        for path in self.folder.iterdir():
            path.unlink()
        for name, contents in self.start_files.items():
            (self.folder / name).write_bytes(contents)
        done = subprocess.run([TICKLINE, *map(str, args)], cwd=self.folder, capture_output=True, timeout=120,
                              stdin=subprocess.DEVNULL,
                              env=os.environ | self.shim(kind, **settings) | {"TICKLINE_SCRATCH": "."})
        with self.book.open("rb") as book:
            calls, struck = struct.unpack("2Q", book.read(16))
        self.struck += struck > 0
        return Outcome(done.returncode, done.stdout, done.stderr.decode(errors="replace"),
                       {path.name: path.read_bytes() for path in self.folder.iterdir()}, calls, struck)

    def at_each_place(self, args, kind):
        """The outcomes of a fault at each place that no earlier command has come to."""
        while (outcome := self.attempt(args, kind, depth=THOROUGH or 3)).struck:
            yield outcome

    def at_random(self, args, kind, usual, count, **settings):
        """The same for some of the calls that the usual run made. Half of these faults last."""
        count = min(usual.calls, count * (THOROUGH * 4 or 1))
        for nth in self.random.sample(range(1, usual.calls + 1), count):
            yield self.attempt(args, kind, nth=nth, lasts=self.random.randrange(2), **settings)

    def usual(self, args, kind):
        outcome = self.attempt(args, kind, nth=1 << 60)
        self.assertIn(outcome.status, (0, 1, 3), f"{args}\n{outcome.err}")
        return outcome

    def meaning(self, files):
        """The blocks of a .tkl lie in the order in which threads finished them."""
        def events(contents):
            done = subprocess.run([TICKLINE, "dump", "-"], input=contents, capture_output=True)
            return done.returncode, sorted(re.sub(rb"(?m)^ *\d+ ", b"", done.stdout).splitlines())
        return {name: events(data) if name.endswith(".tkl") else data for name, data in files.items()}

    def same_files(self, files, expected):
        return files == expected or self.meaning(files) == self.meaning(expected)

    def names_cause(self, kind, outcome):
        return re.search(CAUSES[kind], outcome.err)

    def flaw(self, kind, usual, outcome):
        named = self.names_cause(kind, outcome) and outcome.err != usual.err
        if outcome.status == 1 or "thread-local data: ABORT" in outcome.err:  # the loader's own way out
            # Of several files, those before the one that failed are there.
            if any(data not in (self.start_files.get(name), usual.files.get(name))
                   for name, data in outcome.files.items()) or self.start_files.keys() - outcome.files.keys():
                return "failed, and changed the files"
            return None if named else "failed without naming the cause"
        if outcome.status not in (0, 3):
            return f"ended with {outcome.status}"
        if named and kind in ("read", "shrink"):
            return None  # which is damage, like any other
        if (outcome.status, outcome.out) != (usual.status, usual.out):
            return "gave another result"
        if not self.same_files(outcome.files, usual.files):
            return "wrote other files"
        return None if named or outcome.err == usual.err else "gave other messages"

    def report(self, flaw, args, kind, outcome):
        if not flaw:
            return
        with self.book.open("rb") as book:
            place = [hex(address) for address in struct.unpack("18Q", book.read(144))[2:10] if address]
        callers = subprocess.run(["addr2line", "-fpise", TICKLINE, *place], capture_output=True, text=True,
                                 stdin=subprocess.DEVNULL).stdout
        with self.subTest(" ".join(map(str, args))):
            self.fail(f"{flaw}, after {kind} fault {outcome.struck} in\n{callers}{outcome.err[:2000]}")

    def withstands(self, args, kind, randomly=0):
        usual = self.usual(args, kind)
        if usual.status == 1:  # such as the frames of a trace that has none
            return
        for outcomes in self.at_each_place(args, kind), self.at_random(args, kind, usual, randomly):
            for outcome in outcomes:
                self.report(self.flaw(kind, usual, outcome), args, kind, outcome)
