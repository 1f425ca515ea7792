"""What only the Windows build has to get right: paths, files, streams and the console."""

import json
import os
import re
import shutil
import subprocess

from platform_trace import Trace
from support import CORPUS, FIXTURES, TICKLINE, Case, main, needs_corpus

KNOWN = FIXTURES / "tkl/version-1.tkl"


def on_drive(path):
    return "Z:" + str(path).replace("/", "\\")  # Wine's name for the root


class Windows(Case):
    def names(self):
        return sorted(path.name for path in self.tmp.iterdir())

    def test_it_needs_only_the_systems_libraries(self):
        headers = subprocess.check_output(["x86_64-w64-mingw32-objdump", "-p", f"{TICKLINE}.exe"], text=True)
        libraries = set(re.findall(r"dll name: (\w+)", headers.lower()))
        self.assertIn("kernel32", libraries)
        self.assertLessEqual(libraries, {"advapi32", "bcrypt", "kernel32", "msvcrt", "ntdll", "ws2_32"})

    def test_paths_in_every_form(self):
        folder = self.tmp.joinpath(*["путь с пробелом 😀" * 3] * 7)
        folder.mkdir(parents=True)
        self.assertGreater(len(str(folder)), 260)
        path = folder / "計測.tkl"
        self.tickline("convert", on_drive(KNOWN), "-o", on_drive(path))
        self.assertEqual(list(folder.iterdir()), [path])
        relative = str(path.relative_to(self.tmp))
        for form in (path, on_drive(path), "\\\\?\\" + on_drive(path), relative,
                     "absent\\..\\" + relative.replace("/", "\\")):
            self.assertEqual(self.json("summary", form)["zone_count"], 42, form)

    def test_messages_and_arguments_are_utf8(self):
        self.assertIn("日本😀.tkl: cannot open: No such file", self.tickline("top", "日本😀.tkl", status=1).err)
        self.assertEqual(self.value(KNOWN, "select hex('é😀\"\\')"), "é😀\"\\".encode().hex().upper())

    def test_a_star_is_not_expanded(self):
        (self.tmp / "Drawing").touch()
        self.assertEqual(self.tickline("top", "Dra*", status=1).err.split(":")[1], " Dra*")

    @needs_corpus
    def test_a_ctf_trace_by_its_metadata(self):
        metadata = min((CORPUS / "ctf").rglob("metadata"), key=lambda path: path.stat().st_size)
        query = "select name, count from event_type"
        self.assertEqual(self.sql(on_drive(metadata), query), self.sql(metadata.parent, query))

    def test_standard_streams_are_binary(self):
        done = self.tickline("sql", "--format", "tsv", KNOWN, input=b"select hex('\x1a\r\n') as x;\r\n")
        self.assertEqual(done.stdout, b"x\n1A0A\n")  # a script's CRLF is read as LF everywhere
        with open(KNOWN, "rb") as file:
            out = subprocess.check_output([TICKLINE, "summary", "--format", "json", "-"], stdin=file)
        self.assertEqual(json.loads(out)["zone_count"], 42)

    def test_a_reader_that_leaves_is_no_cause_for_a_message(self):
        with subprocess.Popen([TICKLINE, "sql", KNOWN], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE) as child:
            child.stdout.close()
            child.stdin.write(b"select * from slice;")
            child.stdin.close()
            self.assertEqual((child.stderr.read(), child.wait()), (b"", 1))

    def test_only_a_regular_file_is_replaced(self):
        (self.tmp / "folder.tkl").mkdir()
        for args in (["record", "--unreal", "--port", 0, "-o", "NUL"], ["convert", KNOWN, "-o", "folder.tkl"]):
            self.assertIn("not a regular file", self.tickline(*args, "--force", status=1).err)
        shutil.copy(KNOWN, self.tmp / "run.tkl")
        self.assertIn("is the input", self.tickline("convert", "run.tkl", "-o", "RUN.tkl", "--force", status=1).err)
        self.assertEqual(self.names(), ["folder.tkl", "run.tkl"])

    def test_being_killed_leaves_the_old_file_and_no_other(self):
        (self.tmp / "out.tkl").write_bytes(b"precious")
        with subprocess.Popen([TICKLINE, "convert", "-", "-o", "out.tkl", "--force"], stdin=subprocess.PIPE,
                              cwd=self.tmp, env=os.environ | {"TICKLINE_SCRATCH": str(self.tmp)}) as child:
            child.stdin.write(KNOWN.read_bytes() + bytes(8 << 20))
            self.wait_until(lambda: len(self.names()) == 3)  # with the scratch file and the new one
            child.kill()
        self.wait_until(lambda: self.names() == ["out.tkl"])
        self.assertEqual((self.tmp / "out.tkl").read_bytes(), b"precious")

    def test_elf_symbols_are_said_to_be_out_of_reach(self):
        (self.tmp / "symbols").mkdir()
        (self.tmp / "symbols/libGame.so").write_bytes(b"\x7fELF" + bytes(100))
        trace = Trace()
        trace.load("/opt/libGame.so", 0x10000, 0x10000, bytes(range(20)))
        trace.sample(7, 1000, 0x10010)
        done = self.tickline("top", trace.save(self.tmp), "--symbols", "symbols")
        self.assertIn("only tickline for Linux reads", done.err)


if __name__ == "__main__":
    main()
