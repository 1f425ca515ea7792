"""Each limit of docs/limits.md is passed, under caps on memory and processor time.

A sanitizer reserves more memory than any cap, so its builds skip these unless TICKLINE_FAULTS is set.
The limit on names is in tests/model/file_test.c.
"""

import gzip
import io
import json
import os
import resource
import unittest
import zipfile
from struct import pack

import etl_writer
import perf_writer
import perfetto_scenes as perfetto
import tkl_writer
import utrace_writer
from faults import THOROUGH
from kernel_scenes import message
from support import FIXTURES, SANITIZED, Case, main

KIB, MIB = 1 << 10, 1 << 20
MEMORY_BYTES, PROCESSOR_S = 512 * MIB, 20
KNOWN = FIXTURES / "tkl/version-1.tkl"
EXPANDS = "expands past the limit of 1 GiB plus 2,048 times its size"


def zstd(*parts):
    """A frame. Each part is bytes, or a byte and how often it is repeated, which takes next to no room."""
    step, blocks = 128 * KIB, []
    for part in parts:
        if isinstance(part, tuple):
            blocks += [(min(step, left) << 3 | 2).to_bytes(3, "little") + part[0] for left in range(part[1], 0, -step)]
        else:
            pieces = (part[i:i + step] for i in range(0, len(part), step))
            blocks += [(len(piece) << 3).to_bytes(3, "little") + piece for piece in pieces]
    return b"\x28\xb5\x2f\xfd\0\x58" + b"".join(blocks) + b"\1\0\0"


def bomb(start, byte):
    """16 GiB in a KiB."""
    return gzip.compress(zstd(start, (byte, 16 << 30)))


def events(*objects):
    return json.dumps(objects).encode()


def zone(name, ts=1, **more):
    return {"ph": "X", "name": name, "ts": ts, "dur": 1, "pid": 1, "tid": 1, **more}


@unittest.skipIf(SANITIZED and not THOROUGH, "a sanitizer does not fit the caps")
class CappedCase(Case):
    memory_bytes = MEMORY_BYTES

    def cap(self):
        if not SANITIZED:
            resource.setrlimit(resource.RLIMIT_DATA, (self.memory_bytes,) * 2)
            resource.setrlimit(resource.RLIMIT_CPU, (PROCESSOR_S,) * 2)
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])  # each worker has buffers

    def tickline(self, *args, **options):
        return super().tickline(*args, preexec_fn=self.cap, **options)

    def write(self, contents):
        (self.tmp / "trace").write_bytes(contents)
        return self.tmp / "trace"

    def refuses(self, contents, cause):
        self.assertIn(cause, self.tickline("summary", self.write(contents), status=1).err)

    def reads(self, contents, losses, query="select name from slice order by ts"):
        """The rows of the query."""
        done = self.tickline("sql", "--format", "json", self.write(contents), f"""
            select 0 as is_row, json_array(name, value) as cells from stats
            where severity != 'info' and value > 0
            union all select 1, json_array(cell) from (with rows(cell) as ({query}) select * from rows)""")
        rows = [(row["is_row"], json.loads(row["cells"])) for row in json.loads(done.out)]
        self.assertEqual(dict(cells for is_row, cells in rows if not is_row), losses)
        return [cells[0] for is_row, cells in rows if is_row]

    def survives_every_command(self, trace, *endings):
        self.tickline("convert", trace, "-o", "t.tkl")
        for command, *rest in (["summary"], ["top"], ["top", "--tree"], ["diff", "t.tkl"],
                               ["why", "--frame-zone", "a"], ["check", "zone:a.count > 0", "--allow-loss", "zones_too_deep"]):
            with self.subTest(command):
                self.tickline(command, "t.tkl", *rest)
        for ending in "json", "pftrace", "svg", *endings:
            with self.subTest(ending):
                self.tickline("convert", "t.tkl", "-o", f"t.{ending}")


class EveryTrace(CappedCase):
    def test_nesting(self):
        count = 65_535 + 10
        deep = events(*(zone("a", ts, dur=2 * (count - ts)) for ts in range(count)))
        self.assertEqual(self.reads(deep, {"zones_too_deep": 10}, "select max(depth) from slice"), [65_534])
        self.assertEqual([gap[1] for gap in self.gaps("trace")], list(range(65_535_000, count * 1000, 1000)))
        self.survives_every_command("trace")

    def test_threads(self):
        crowd = events(*(zone("a", tid=tid) for tid in range(1, 20_001)))
        self.assertEqual(self.reads(crowd, {}, "select count(distinct track_id) from slice"), [20_000])
        self.survives_every_command("trace", "folded")

    def test_a_name(self):
        self.assertEqual(self.reads(events(zone("n" * MIB), zone("m" * (MIB + 1), 5)), {"names_cut": 1},
                                    "select length(name) from slice"), [MIB, MIB])

    def test_a_set_of_arguments(self):
        large = zone("a", args={f"k{i}": "v" * MIB for i in range(17)})
        self.assertEqual(self.reads(events(large), {"values_cut": 1}), ["a"])

    def test_a_time(self):
        self.assertEqual(self.reads(events(zone("a", 5 * 10**15)), {"zone_times_adjusted": 2}), ["a"])

    def test_names_that_outgrow_memory(self):
        self.memory_bytes = 64 * MIB
        parts = [part for i in range(100) for part in (b'{"ph":"i","ts":1,"name":"%d' % i, (b"n", MIB), b'"},')]
        if not SANITIZED:
            self.refuses(zstd(b"[", *parts), "out of memory")

    def test_cpus(self):
        switch = ("a-1 [{}] d..2 1.0: sched_switch: prev_comm=a prev_pid=1 prev_prio=120 prev_state=S "
                  "==> next_comm=b next_pid=2 next_prio=120\n")
        self.assertEqual(self.reads((switch.format(8191) + switch.format(8192)).encode(),
                                    {"cpu_invalid": 1}, "select cpu from sched"), [8191])
        self.assertEqual(self.gaps("trace"), [("cpu_invalid", 10**9, 0, 1, None, None)])


class Compression(CappedCase):
    def test_layers(self):
        packed = KNOWN.read_bytes()
        for _ in range(4):
            packed = gzip.compress(packed)
        self.assertEqual(self.reads(packed, {}, "select count(*) from slice"), [42])
        self.refuses(gzip.compress(packed), "more than 4 times")

    def test_text_that_expands(self):
        self.refuses(bomb(b'[{"ph":"i","ts":1},', b" "), EXPANDS)
        self.refuses(bomb(b"a-1 [0] 1.0: e: f\n", b"x"), EXPANDS)

    def test_what_is_copied_to_a_scratch_file(self):
        self.refuses(bomb(KNOWN.read_bytes(), b"\0"), EXPANDS)
        if not THOROUGH:
            return
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as members:
            members.writestr("metadata", Ctf.START)
            for i in range(20):  # each within the limit
                members.writestr(str(i), bytes(100 * MIB))
        self.refuses(gzip.compress(archive.getvalue()), EXPANDS)

    def test_perf_records_that_expand(self):
        packed = perf_writer.record(81, zstd(perf_writer.record(68, bytes(65_520))[:8], (b"\0", 65_520)) * 2000)
        self.refuses(gzip.compress(perf_writer.as_pipe([perf_writer.Event()], [packed] * 20)), EXPANDS)

    def test_input_with_no_end(self):
        self.assertIn("not a trace", self.tickline("summary", "/dev/zero", status=1).err)


class Tkl(CappedCase):
    def logs(self, count, size):
        """Blocks of one message each."""
        start = tkl_writer.rows([(0, 0, 0, 0)], [size])
        return [tkl_writer.block(tkl_writer.LOG, zstd(start, (b"x", size)), first=i, expands_to=len(start) + size)
                for i in range(count)]

    def test_gigabytes_of_repeated_text_open_whole(self):
        trace = self.write(tkl_writer.indexed(tkl_writer.LOG, self.logs(100, 16 * MIB)))
        self.assertEqual(self.value(trace, "select count(message) from log"), 100)

    def test_a_block_that_expands_too_far(self):
        done = self.tickline("sql", self.write(tkl_writer.indexed(tkl_writer.LOG, self.logs(1, 64 * MIB))),
                             "select count(message) as n from log", "--format", "tsv")
        self.assertEqual(done.out, "n\n0\n")
        self.assertIn("damaged", done.err)

    def test_an_index_that_lists_a_block_again_is_not_used(self):
        blocks = self.logs(1, 16 * MIB) + [tkl_writer.block(99, bytes(MIB))]
        self.assertEqual(self.reads(tkl_writer.indexed(tkl_writer.LOG, blocks, [0] * 1000), {},
                                    "select length(message) from log"), [16 * MIB])


class Json(CappedCase):
    def test_an_event(self):
        def nested(depth):
            return b'{"ph":"X","name":"big","ts":2,"args":' + b"[" * depth + b"1" + b"]" * depth + b"}"
        for event, losses in [
            ([nested(255)], {}), ([nested(256)], {"json_malformed_events": 1}),
            ([events(zone("big", 2, args={"k" * 1020: 1}))[1:-1]], {"json_dropped_arguments": 1}),
            ([events(zone("big", 2, args=[0] * 1000002))[1:-1]], {"json_dropped_arguments": 2}),
            ([events(zone("big", 10**16))[1:-1]], {"json_malformed_events": 1}),
            ([b'{"ph":"X","name":"big","ts":2,"other":"', (b"x", 64 * MIB), b'"}'], {"json_malformed_events": 1}),
        ]:
            trace = zstd(events(zone("a"))[:-1] + b",", *event, b"," + events(zone("b", 3))[1:])
            self.assertEqual(self.reads(trace, losses),
                             ["a", "b"] if "json_malformed_events" in losses else ["a", "big", "b"])

    def test_brackets_with_no_end(self):
        self.assertEqual(self.reads(zstd(events(zone("a"))[:-1] + b',{"args":', (b"[", 100 * MIB)),
                                    {"json_malformed_events": 1}), ["a"])

    def test_a_member_beside_the_events(self):
        trace = zstd(b'{"other":"', (b"x", 600 * MIB), b'","traceEvents":' + events(zone("a")) + b"}")
        self.assertEqual(self.reads(trace, {}, "select value >> 20 from stats "
                                               "where name = 'json_skipped_metadata_bytes'"), [600])


class Ftrace(CappedCase):
    LINE = b"a-1 [0] .... 1.0: tracing_mark_write: I|1|a\n"

    def test_a_line(self):
        self.assertEqual(self.reads(zstd(self.LINE, self.LINE[:-1], (b"x", 600 * MIB), b"\n", self.LINE),
                                    {"ftrace_unreadable_lines": 1}), ["a", "a"])

    def test_fields(self):
        line = "a-1 [0] .... 1.0: e: " + " ".join(f"k{i}=1" for i in range(66)) + "\n"
        self.assertEqual(self.reads(line.encode(), {}, "select string_value from args where key = 'k63'"),
                         ["1 k64=1 k65=1"])

    def test_gpu_jobs_after_one_that_has_not_ended(self):
        run = "a-1 [0] .... 1.0: amdgpu_sched_run_job: sched_job={0}, timeline=gfx, context=3, seqno={0}\n"
        end = "a-1 [0] .... 2.0: dma_fence_signaled: driver=amd_sched timeline=gfx context=3 seqno=1\n"
        for later, finished in (65_535, 1), (65_536, 0):
            text = "".join(map(run.format, range(1, later + 2))) + end
            self.assertEqual(self.value(self.write(text.encode()), "select count(*) from slice where dur = 1e9"),
                             finished)

    def test_a_banner(self):
        self.refuses(b"some words\n" * 6000 + self.LINE, "not a trace")


class Perfetto(CappedCase):
    START, END = perfetto.thread() + perfetto.zone(1, 2, "a"), perfetto.zone(7, 8, "b")

    def test_a_packet(self):
        done = self.tickline("top", self.write(self.START + b"\n" + perfetto.varint(256 * MIB + 1) + self.END))
        self.assertIn("past the limit of 256 MiB", done.err)

    def test_compressed_packets(self):
        nested = perfetto.zone(3, 4, "deep")
        for _ in range(5):
            nested = perfetto.deflated(nested)
        for bad in nested, perfetto.zstd_run(b"\0", 20_000):
            done = self.tickline("top", self.write(self.START + bad + self.END))
            self.assertRegex(done.err, "nested more than 4 deep|expands past the limit")

    def test_ancestors(self):
        tracks = b"".join(perfetto.track(uuid, 5, uuid - 1) for uuid in range(2, 2000))
        self.assertEqual(self.reads(self.START + tracks + perfetto.zone(3, 4, "far", track=1999),
                                    {"track_parents_invalid": 1}), ["a", "far"])

    def test_a_key(self):
        self.assertEqual(self.reads(self.START + perfetto.zone(3, 4, "b", 4, message(10, "k" * 1025, 4, 1)),
                                    {"arguments_too_deep": 1}), ["a", "b"])

    def test_extra_counters(self):
        uuids = range(10, 19)
        tracks = b"".join(perfetto.track(uuid, 8, b"") for uuid in uuids)
        fields = [field for uuid in uuids for field in (31, uuid, 12, 5)]
        self.assertEqual(self.reads(self.START + tracks + perfetto.zone(3, 4, "b", *fields), {},
                                    "select count(*) from counter"), [8])


class Unreal(CappedCase):
    def scopes(self, batches, version=""):
        writer = utrace_writer.Writer()
        writer.declare("CpuProfiler.EventSpec", "Id:u32 Name:str")(1, "a")
        write = writer.declare(f"CpuProfiler.EventBatch{version}", "Data:bytes")
        for batch in batches:
            write(batch)
        return writer

    def test_scopes(self):
        writer = self.scopes([b"\3\1" * 1000] * 66)
        self.assertEqual(self.reads(writer.data, {"zones_too_deep": 465}, "select count(*) from slice"), [65_535])

    def test_a_coroutine(self):
        writer = self.scopes([b"\7\1" + utrace_writer.varint(depth) for depth in (1024, 1025)], "V2")
        self.assertEqual(self.reads(writer.data, {"utrace_bad_cpu_batches": 1}, "select count(*) from slice"), [1025])

    def test_values_of_metadata(self):
        writer = self.scopes([])
        writer.declare("CpuProfiler.MetadataSpec", "Id:u32 Name:str NameFormat:str FieldNames:bytes")(1, "a", "", b"")
        writer.declare("CpuProfiler.Metadata", "Id:u32 SpecId:u32 Metadata:bytes")(1, 1, b"\5" * 65)
        writer.declare("CpuProfiler.EventBatchV3", "Data:bytes")(b"\5\3\4")
        self.assertEqual(self.reads(writer.data, {}, "select count(*) from args where key like '%values%'"), [64])

    def test_items_inside_an_event(self):
        def lost(depth, leaves):
            writer = self.scopes([b"\3\1\2"])
            writer.declare("Game.Event", "Text:str", utrace_writer.NO_SYNC)
            start = pack("<H", writer.uids["Game.Event"] << 1 | 1)
            writer.packet(2, start * depth + b"\x0a" * leaves + b"\6" * depth)
            return self.losses(self.write(writer.data))
        for within, past in ((1, 32_766), (1, 32_767)), ((64, 0), (65, 0)):
            self.assertEqual((lost(*within), lost(*past)), ({}, {"utrace_lost_terminators": 1}))

    def test_cpu_events_that_wait_for_their_batch(self):
        for count, depth in (131_072, 1), (131_073, 0):
            writer = self.scopes([b"\3\1\2"])
            writer.declare("Cpu.Inner", "", utrace_writer.NO_SYNC)
            event = pack("<H", writer.uids["Cpu.Inner"] << 1 | 1)
            stamped = [pack("<Q", ts << 8 | 0x10) + event + pack("<Q", ts + 1 << 8 | 0x12)
                       for ts in range(10, 10 + 2 * count, 2)]
            for i in range(0, count, 3000):
                writer.packet(2, b"".join(stamped[i:i + 3000]))
            around = utrace_writer.varint(utrace_writer.START + 5 << 1 | 1) + b"\1" + utrace_writer.varint(10**6)
            writer.packet(2, writer.event(writer.uids["CpuProfiler.EventBatch"], utrace_writer.HAS_AUX,
                                          [("bytes", around)], b""))
            self.assertEqual(self.sql(self.write(writer.data), "select depth, count(*) from slice "
                                                               "where name = 'Inner' group by 1"), [(depth, count)])

    def test_markers_that_never_leave(self):
        writer = self.scopes([b"\3\1\2"])
        for _ in range(1000):
            writer.packet(2, b"\x08" * 4000)
        self.assertEqual(self.reads(writer.data, {}), ["a"])

    def test_the_wait_for_a_serial(self):
        writer = self.scopes([b"\3\1\2"])
        writer.serial += 1
        writer.declare("Game.Event")()
        trace = zstd(bytes(writer.data), *[pack("<HH", 4 + 65_000, 2), (b"\x0a", 65_000)] * 1100)
        self.assertEqual(self.reads(trace, {"utrace_missing_serials": 1}), ["a"])


class Etl(CappedCase):
    def buffers(self, cpus, used_bytes):
        """That claim to expand to so much."""
        trace = etl_writer.Trace(buffer_bytes=4096)
        trace.logged(1, "a")
        start = bytearray(trace.bytes())
        start[72 + 32:72 + 36] = pack("<I", 64 * MIB)  # the header's size of a buffer
        return start + b"".join(pack("<I20xq8xHHIIHH16x8x", 80, 2 + i, cpu, 1, 3, used_bytes, 0x60, 0)
                                for i, cpu in enumerate(cpus))

    def test_a_buffer_and_its_cpu(self):
        for bad in self.buffers([1], 16 * MIB + 1), self.buffers([2048], 100):
            self.assertEqual(self.reads(bad, {"etl_damaged_buffers": 1}, "select count(*) from event_type"), [2])

    def test_buffers_together(self):
        self.refuses(self.buffers(range(65), 16 * MIB), "over the limit of 1 GiB")
        self.refuses(self.buffers([1] * 1000, 16 * MIB), EXPANDS)


class Perf(CappedCase):
    def test_events(self):
        event = perf_writer.Event()
        self.refuses(perf_writer.as_file([event] * 65_537, []), "more than 65,536 events")

    def test_a_section(self):
        event = perf_writer.Event()
        whole = perf_writer.as_file([event], [event.fork(2, 2, 2, 1)])
        names = perf_writer.event_names([event])
        place = pack("<QQ", len(whole) - len(names), len(names))
        for size, losses in (256 * MIB, {}), (256 * MIB + 1, {"perf_features_damaged": 1}):
            os.truncate(self.write(whole.replace(place, place[:8] + pack("<Q", size))), 300 * MIB)
            self.assertEqual(self.losses("trace"), losses)

    def test_mappings_that_forks_copy(self):
        event, count = perf_writer.Event(), 5000
        records = [event.mmap(1, 1, i << 12, 1 << 12, 0, "/absent") for i in range(1, count)]
        records += [event.fork(2, pid, pid, 1) for pid in range(2, count)]
        self.assertIn("perf_mappings_not_inherited",
                      self.tickline("summary", self.write(perf_writer.as_file([event], records))).err)


class TraceDat(CappedCase):
    def file(self, page_bytes=4096, cpus=1, rest=b""):
        return (b"\x17\x08\x44tracing6\0\0\x08" + pack("<I", page_bytes) + b"header_page\0" + bytes(8) +
                b"header_event\0" + bytes(8 + 4 + 4 + 4 + 4 + 8) + pack("<I", cpus) + b"flyrecord\0" + rest)

    def test_a_page_and_cpus(self):
        self.refuses(self.file(page_bytes=32 * MIB), "page size is 33554432")
        self.refuses(self.file(cpus=8193), "has 8193 CPUs; the limit is 8192")

    def test_a_section(self):
        start = self.file()
        with open(self.write(start[:start.index(b"header_page") + 12] + pack("<Q", 256 * MIB + 1)), "ab") as file:
            file.truncate(300 * MIB)
        self.assertIn("in the layout of pages", self.tickline("top", "trace", status=1).err)

    def test_buffers(self):
        """Nine instances have 8,192 each, of one page with one event."""
        layout = b"name: e\nID: 7\nformat:\n\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
        start = self.file(64, 8192).removesuffix(bytes(24) + pack("<I", 8192) + b"flyrecord\0")
        start += pack("<IQ", 1, len(layout)) + layout + bytes(20) + pack("<I", 8192) + b"options  \0"
        tables = [b"flyrecord\0" + b"".join(pack("<QQ", 2 * MIB + 64 * (8192 * i + cpu), 64) for cpu in range(8192))
                  for i in range(9)]
        options = b"".join(pack("<HIQ2s", 3, 10, len(start) + 8 * 16 + 2 + i * len(tables[0]), b"%d" % i)
                           for i in range(1, 9))
        pages = b"".join(pack("<QQIH2xI36x", 1 + i, 12, 2, 7, i) for i in range(9 * 8192))
        self.assertEqual(self.reads((start + options + bytes(2) + b"".join(tables)).ljust(2 * MIB, b"\0") + pages,
                                    {"tracedat_damaged": 8192}, "select count from event_type"), [65_536])

    def test_pages_together(self):
        self.memory_bytes, cause = ((2200 * MIB, "one chunk of each buffer comes to more") if THOROUGH else
                                    (128 * MIB, "out of memory"))
        with open(self.write(self.file(16 * MIB, 200, b"".join(
                pack("<QQ", (cpu + 1) * 16 * MIB, 16 * MIB) for cpu in range(200)))), "r+b") as file:
            for cpu in range(200):  # a page with one event, and a hole
                os.pwrite(file.fileno(), pack("<QQI8x", 1, 12, 2), (cpu + 1) * 16 * MIB)
            file.truncate(201 * 16 * MIB)
        self.assertIn(cause, self.tickline("top", "trace", status=1).err)


class Ctf(CappedCase):
    START = b"/* CTF 1.8 */\ntrace { byte_order = le; };\ntypealias integer { size = 8; } := t0;\n"

    def said(self, metadata, status=1, metadata_bytes=0, stream=b"\1", stream_bytes=0):
        for name, contents, size in ("metadata", self.START + metadata, metadata_bytes), ("s", stream, stream_bytes):
            with open(self.tmp / name, "wb") as file:
                file.write(contents)
                file.truncate(size or None)
        return self.tickline("summary", ".", status=status).err

    def test_metadata(self):
        doubling = b"".join(b"typealias struct { t%d a; t%d b; } := t%d;" % (i, i, i + 1) for i in range(50))
        many = b"".join(b"event { id = %d; fields := t14; };" % i for i in range(100))
        self.assertIn("larger than 256 MiB", self.said(b"", metadata_bytes=257 * MIB))
        self.assertIn("nest more than 64 deep", self.said(b"struct { " * 100_000))
        self.assertIn("past the 65,535", self.said(doubling + b"event { fields := t50; };"))
        self.assertIn("past the 2 million", self.said(doubling + many))

    def test_an_event(self):
        for fields, cause in [(b"struct { t0 a; } x[5000000]", "more than 4 million values"),
                              (b"integer { size = 8; encoding = UTF8; } x[100000000]", "64 MiB")]:
            self.assertIn(cause, self.said(b"event { fields := struct { %s; }; };" % fields, stream_bytes=200 * MIB))


class WhatPeopleWrite(CappedCase):
    def test_rules(self):
        self.assertIn("is over 4 MiB of rules",
                      self.tickline("check", KNOWN, "--rules", self.write(bomb(b"", b"#")), status=2).err)

    def test_a_list(self):
        self.assertIn("the line is too long", self.tickline("sql", "--each", "select 1", "--list", "-",
                                                            input=b"x" * (128 * KIB + 1), status=1).err)

    def test_options(self):
        self.assertIn("more than 512 options", self.tickline("top", KNOWN, *["--thread=a"] * 513, status=2).err)

    def test_sql(self):
        for query, cause in [("select 1" + "+1" * 1000, "maximum depth 1000"),
                             ("select zeroblob(1000000001)", "too big"),
                             ("select length(randomblob(999999999))", "out of memory")][:2 if SANITIZED else 3]:
            self.assertIn(cause, self.tickline("sql", KNOWN, query, status=1).err)


if __name__ == "__main__":
    main()
