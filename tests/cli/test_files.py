"""Bad usage, bad input, and what convert may and may not write."""

import os
import re
import resource
import shlex
import subprocess

from support import FIXTURES, TICKLINE, Case, linux_only, main

KNOWN = FIXTURES / "tkl/version-1.tkl"


class Usage(Case):
    def test_every_command_has_help_with_examples_that_parse(self):
        commands = re.findall(r"^  ([a-z]+)  ", self.tickline("--help").out, re.M)
        self.assertLessEqual({"record", "summary", "top", "frames", "sql", "convert"}, set(commands))
        for command in commands:
            examples = re.findall(rf"^  tickline ({command}\b[^|<>\\\n]*)$", self.tickline("help", command).out, re.M)
            self.assertTrue(examples, command)
            for example in examples:
                words = shlex.split(example)
                end = words.index("--") if "--" in words else len(words)
                self.tickline(*words[:end], "--help")

    def test_bad_usage_is_2_and_names_the_cause(self):
        for cause, *args in [("Usage",), ("unknown command", "sumary"), ("needs TRACE", "top"),
                             ("unknown option --nope", "top", "x", "--nope"),
                             ("unexpected argument", "top", "x", "y"),
                             ("--format needs a value", "top", "x", "--format"),
                             ("table, tsv, csv or json", "top", "x", "--format", "xml"),
                             ("a time with a unit", "frames", "x", "--budget", "16"),
                             ("a time with a unit", "top", "x", "--from", "1.5"),
                             ("before --to", "top", KNOWN, "--from", "2s", "--to", "1s"),
                             ("needs -o", "convert", "x"), ("name a file", "record", "-o", "-", "true")]:
            done = self.tickline(*args, status=2)
            self.assertIn(cause, done.err)
            self.assertEqual(done.out, "")


class BadInput(Case):
    def refused(self, contents, cause):
        (self.tmp / "bad.tkl").write_bytes(contents)
        self.assertRegex(self.tickline("summary", "bad.tkl", status=1).err, f"bad.tkl: .*{cause}")

    def test_nothing_readable_is_1_and_names_the_file_and_cause(self):
        good = KNOWN.read_bytes()
        self.assertIn("gone.tkl: cannot open: No such file", self.tickline("top", "gone.tkl", status=1).err)
        self.assertIn("holds no CTF trace", self.tickline("top", ".", status=1).err)
        self.refused(b"", "is empty")
        self.refused(b"\x7fELF" + bytes(100), "not a trace")
        self.refused(good[:10], "ends inside its header")
        self.refused(good[:30], "no block")
        self.refused(good[:8] + b"\x63" + good[9:], "version 99 is from a newer tickline")

    def test_a_cut_file_gives_what_is_there_with_a_warning_and_a_stat(self):
        (self.tmp / "cut.tkl").write_bytes(KNOWN.read_bytes()[:-600])
        done = self.tickline("summary", "cut.tkl")
        self.assertRegex(done.err, r"warning: cut.tkl: byte \d+")
        self.assertIn("42 zones", done.out)
        self.assertNotIn("Nothing was lost", done.out)
        self.tickline("convert", "cut.tkl", "-o", "mended.tkl")
        self.assertEqual(self.losses("mended.tkl"), {"unfinished_file": 1})

    def test_a_damaged_block_costs_its_rows_alone(self):
        data = bytearray(KNOWN.read_bytes())
        counters = next(m.start() for m in re.finditer(b"tklB", data) if data[m.start() + 16] == 13)
        data[counters + 50] ^= 1
        (self.tmp / "hit.tkl").write_bytes(data)
        self.assertEqual(self.losses("hit.tkl"), {"damaged_blocks": 1})
        done = self.tickline("summary", "hit.tkl")
        self.assertRegex(done.err, f"byte {counters}: .*checksum; it held 10 counter rows")
        self.assertIn("42 zones", done.out)

    def test_lost_names_are_not_replaced_by_the_words_that_report_the_loss(self):
        data = bytearray(KNOWN.read_bytes()[:-1])
        for block in re.finditer(b"tklB", data):
            if data[block.start() + 16] == 2:
                data[block.start() + 50] ^= 1
        (self.tmp / "hit.tkl").write_bytes(data)
        self.tickline("convert", "hit.tkl", "-o", "mended.tkl")
        self.assertIn("damaged_blocks", self.losses("mended.tkl"))
        self.assertEqual(self.sql("mended.tkl", "select name from slice union select name from thread "
                                                "union select series from frame"), [(None,)])

    def test_standard_input(self):
        self.assertEqual(self.json("summary", "-", input=KNOWN.read_bytes())["zone_count"], 42)

    @linux_only("limit on file size")
    def test_a_scratch_file_that_fails_says_what_it_is_and_how_to_move_it(self):
        for folder, cause in ("absent", "cannot create"), (".", "cannot write"):
            done = self.tickline("top", "-", input=KNOWN.read_bytes() + bytes(1 << 20), status=1,
                                 env=os.environ | {"TICKLINE_SCRATCH": folder},
                                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
            self.assertIn(f"scratch file in {folder} (TICKLINE_SCRATCH picks the folder): {cause}", done.err)

    def test_output_that_cannot_be_written_is_an_error(self):
        with open("/dev/full", "w") as full:
            done = subprocess.run([TICKLINE, "top", KNOWN], stdout=full, stderr=subprocess.PIPE, text=True)
        self.assertEqual((done.returncode, "No space left" in done.stderr), (1, True))


class Convert(Case):
    def files(self):
        return {path.name: path.read_bytes() for path in self.tmp.iterdir()}

    def test_an_existing_file_needs_force_and_an_input_is_never_replaced(self):
        (self.tmp / "out.tkl").write_bytes(b"precious")
        self.assertIn("--force", self.tickline("convert", KNOWN, "-o", "out.tkl", status=1).err)
        self.tickline("convert", "missing", "-o", "out.tkl", "--force", status=1)
        self.assertEqual(self.files(), {"out.tkl": b"precious"})
        self.tickline("convert", KNOWN, "-o", "out.tkl", "--force")
        self.assertEqual(self.json("top", "out.tkl"), self.json("top", KNOWN))
        (self.tmp / "link.tkl").symlink_to("out.tkl")
        self.assertIn("is the input", self.tickline("convert", "link.tkl", "-o", "out.tkl", "--force", status=1).err)

    @linux_only("limit on file size")
    def test_a_failed_write_leaves_the_old_file_and_nothing_else(self):
        (self.tmp / "out.tkl").write_bytes(b"precious")
        done = self.tickline("convert", KNOWN, "-o", "out.tkl", "--force", status=1,
                             preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
        self.assertIn("out.tkl: cannot write", done.err)
        self.assertEqual(self.files(), {"out.tkl": b"precious"})


if __name__ == "__main__":
    main()
