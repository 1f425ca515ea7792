"""gzip, zstd, zip and standard input, around every format."""

import gzip
import io
import random
import zipfile

from support import FIXTURES, TRACE_FOLDERS, Case, main

TRACES = [min(folder.iterdir()) for folder in TRACE_FOLDERS]
KNOWN = FIXTURES / "tkl/version-1.tkl"


def zstd(data):
    """A frame of raw blocks, which needs no compressor."""
    pieces = [data[i:i + 500] for i in range(0, len(data), 500)]
    return b"\x28\xb5\x2f\xfd\0\0" + b"".join(
        (len(piece) << 3 | (i + 1 == len(pieces))).to_bytes(3, "little") + piece for i, piece in enumerate(pieces))


def zipped(**members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return out.getvalue()


class Wrappers(Case):
    def contents(self, data, piped=False):
        (self.tmp / "trace.txt").write_bytes(data)
        summary = self.json("summary", "-", input=data) if piped else self.json("summary", "trace.txt")
        return {**summary, "file": None}

    def refused(self, data):
        (self.tmp / "bad").write_bytes(data)
        return self.tickline("summary", "bad", status=1).err

    def test_each_wrapper_reads_like_the_bare_trace(self):
        self.assertGreater(len(TRACES), 1)
        for trace in TRACES:
            data = trace.read_bytes()
            bare = self.contents(data)
            for name, wrapped in {
                "gzip": gzip.compress(data),
                "gzip members, padded": gzip.compress(data[:9]) + gzip.compress(data[9:]) + bytes(9),
                "zstd frames": zstd(data[:9]) + zstd(data[9:]),
                "zip": zipped(readme=b"Our hitch", empty=b"", trace=data),
                "all three": zstd(zipped(trace=gzip.compress(data))),
            }.items():
                with self.subTest(trace=trace.name, wrapper=name):
                    self.assertEqual(self.contents(wrapped), bare)
                    self.assertEqual(self.contents(wrapped, piped=True), bare)

    def test_a_converted_trace_reads_like_its_source_in_any_budget(self):
        for trace in [*TRACES, FIXTURES / "utrace/metadata.utrace"]:  # in which a thread ends
            with self.subTest(trace=trace.name):
                self.tickline("convert", trace, "-o", "saved.tkl", "--force", "--memory", "1K")
                self.assertEqual(self.contents((self.tmp / "saved.tkl").read_bytes()),
                                 self.contents(trace.read_bytes()))

    def test_a_stream_much_longer_than_its_buffers(self):
        junk = random.Random(1).randbytes(300_000) + bytes(3_000_000)
        data = KNOWN.read_bytes()
        for wrap in (gzip.compress, zstd):
            self.assertEqual(self.contents(wrap(data[:16] + junk + data[16:]))["zone_count"], 42)

    def test_a_cut_or_corrupt_stream_keeps_what_came_before_and_says_so(self):
        data = KNOWN.read_bytes()
        packed = gzip.compress(data)
        for cause, bad in [("gzip data is cut short", packed[:-30]), ("zstd data is cut short", zstd(data)[:-30]),
                           ("incorrect data check", packed[:-8] + bytes(8))]:
            (self.tmp / "bad").write_bytes(bad)
            done = self.tickline("summary", "bad")
            self.assertRegex(done.err, rf"bad: byte \d+: .*{cause}")
            self.assertIn("42 zones", done.out)
            self.assertEqual(self.losses("bad")["wrapper_damaged"], 1)

    def test_what_cannot_be_read_names_the_cause(self):
        data = nested = KNOWN.read_bytes()
        for _ in range(5):
            nested = gzip.compress(nested)
        self.assertIn("more than 4 times", self.refused(nested))
        self.assertIn("bad: byte 0: the gzip data is cut short", self.refused(gzip.compress(data)[:12]))
        self.assertIn("is empty", self.refused(gzip.compress(b"")))
        self.assertIn("holds no trace", self.refused(zipped(a=b"text")))
        self.assertIn("several traces (bad:a, bad:b)", self.refused(zipped(a=data, b=data)))
        self.assertIn("cut short or damaged", self.refused(zipped(a=data)[:-30]))
        self.assertIn("bad:a: byte 8: format version", self.refused(zipped(a=data[:8] + b"\x09" + data[9:])))


if __name__ == "__main__":
    main()
