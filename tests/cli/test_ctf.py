"""CTF 1.8 and CTF 2: assembled traces, the corpus, and babeltrace2 where it is installed."""

import json
import re
import resource
import shutil
import struct
import subprocess
import unittest
from pathlib import Path

from ctf_writer import HEAD_BYTES, Trace, in_packets, json_integer, json_members, json_sequence
from support import BUILD, CORPUS, FIXTURES, Case, expected_values, linux_only, main, needs_corpus

MAIN, WORKER = (7, 7, "game"), (7, 8, "worker")
BEGIN, END, LOAD, LOADED = (f"ez_Game:{name};k;" for name in ("Step:Begin", "Step:End", "Load:Begin", "Load:End"))
INNER, INNER_END = "ez_Game:Inner:Begin;k;", "ez_Game:Inner:End;k;"
TASK = [("comm", 16), ("tid", "i")]
CLASSES = {
    BEGIN: [("_ms_Opcode", "B"), ("Count", "i")], END: [], INNER: [], INNER_END: [],
    LOAD: [("CorrelationId", "Q")], LOADED: [("CorrelationId", "Q")],
    "ez_Game:LogMessage;k0;": [("Text", "z"), ("Type", "b")], "ez_Game:Filtered:Begin;k;": [],
    "game:list": [("size", "H"), ("items", ("h", "size")), ("speed", "d")],
    "game:counter": [("name", "z"), ("value", "d")],
    "lttng_ust_cyg_profile:func_entry": [("addr", "Q")], "lttng_ust_cyg_profile:func_exit": [("addr", "Q")],
    "lttng_ust_statedump:bin_info": [("baddr", "Q"), ("memsz", "Q"), ("path", "z")],
    "sched_switch": [("prev_comm", 16), ("prev_tid", "i"), ("prev_state", "q"), ("next_comm", 16), ("next_tid", "i"),
                     ("next_prio", "i")],
    "sched_waking": TASK, "sched_process_free": TASK,
    "sched_process_fork": [("parent_tid", "i"), ("parent_pid", "i"), ("child_comm", 16), ("child_tid", "i"),
                           ("child_pid", "i")],
}
CALL, RETURN = "lttng_ust_cyg_profile:func_entry", "lttng_ust_cyg_profile:func_exit"
USER = Trace(CLASSES, offset=5000)
LATE = 2**27 + 50  # so that a compact time wraps
SAMPLE = USER.packet(100, LATE, [
    (100, MAIN, BEGIN, 1, -3), (110, MAIN, LOAD, 9), (120, MAIN, "game:list", 2, [-1, 5], 0.5),
    (130, WORKER, "ez_Game:LogMessage;k0;", "out of ammo", 3), (140, WORKER, "game:counter", "fps", 59.5),
    (150, WORKER, "lttng_ust_statedump:bin_info", 0x1000, 0x1000, "/opt/game"), (160, WORKER, CALL, 0x1010),
    (170, WORKER, RETURN, 0x1010), (180, WORKER, LOADED, 9), (LATE, MAIN, END)], room=8) + USER.packet(LATE, 2**33, [
    (2**32, MAIN, "sched_process_fork", 7, 7, "new", 9, 7), (2**32 + 1, MAIN, "sched_switch", "game", 7, 1, "new", 9, 20),
    (2**32 + 2, (7, 9, "new"), "sched_waking", "game", 7)], sequence=1, room=8)
ZONES = "select name, ts, dur from slice order by ts, dur"


class CtfCase(Case):
    def write(self, metadata, *streams, folder="trace"):
        path = self.tmp / folder
        path.mkdir(parents=True, exist_ok=True)
        (path / "metadata").write_bytes(metadata)
        for i, stream in enumerate(streams):
            (path / f"channel_{i}").write_bytes(stream)
        return path

    def records(self, trace):
        return [json.loads(line) for line in self.tickline("dump", "--format", "json", trace).out.splitlines()]

    def fields(self, metadata, stream):
        return [record["fields"] for record in self.records(self.write(metadata, stream))]


class Meanings(CtfCase):
    def test_the_fixtures_are_this_sample(self):
        for name, data in {"tsdl/sample": USER.tsdl(), "tsdl/packets": in_packets(USER.tsdl()),
                           "json/sample": USER.json(), "stream/sample": SAMPLE}.items():
            self.assertEqual((FIXTURES / f"ctf_{name}").read_bytes(), data)

    def test_every_form_of_metadata_gives_the_same_trace(self):
        saved = b"\xef\xbb\xbf\r\n" + USER.tsdl().replace(b"\n", b"\r\n")
        for metadata in (USER.tsdl(), in_packets(USER.tsdl()), saved, USER.json()):
            trace = self.write(metadata, SAMPLE)
            self.assertEqual(self.sql(trace, ZONES), [("Step", 100, LATE - 100), ("Load", 110, 70),
                                                      ("LogMessage", 130, 0), ("game+0x10", 160, 10)])
            self.assertEqual(self.sql(trace, "select key, int_value from slice join args using (arg_set_id) "
                                             "where name = 'Step' and category = 'ez_Game'"), [("Count", -3)])
            self.assertEqual(self.sql(trace, "select key, coalesce(int_value, real_value) v from event join args "
                                             "using (arg_set_id) where name = 'game:list' order by key"),
                             [("items[0]", -1), ("items[1]", 5), ("size", 2), ("speed", 0.5)])
            self.assertEqual(self.sql(trace, "select level, message from log"), [("Warning", "out of ammo")])
            self.assertEqual(self.sql(trace, "select ts, value from counter"), [(140, 59.5)])
            self.assertEqual(self.sql(trace, "select tid, thread.name, pid, process.name p from thread join process "
                                             "using (upid) where tid order by tid"),
                             [(7, "game", 7, "game"), (8, "worker", 7, "game"), (9, "new", 7, "game")])
            self.assertEqual(self.value(trace, "select value from metadata where name = 'clock_offset_ns'"), "5000")
            self.assertEqual(self.records(trace)[2], {
                "offset": HEAD_BYTES + 71, "size": 43, "ts": 120, "thread": 7, "cpu": 0, "name": "game:list",
                "scope": None, "fields": {"context": {"vpid": 7, "vtid": 7, "procname": "game"},
                                          "size": 2, "items": [-1, 5], "speed": 0.5}})
            self.assertEqual(self.losses(trace), {})

    def test_a_zone_may_end_on_another_cpu_and_skip_calls_that_never_returned(self):
        trace = self.write(USER.tsdl(), USER.packet(0, 99, [(10, MAIN, CALL, 0xa0), (30, MAIN, CALL, 0xc0)]),
                           USER.packet(0, 99, [(5, MAIN, RETURN, 1), (20, MAIN, CALL, 0xb0), (40, MAIN, RETURN, 0xb0),
                                               (50, MAIN, RETURN, 0xa0)], cpu=1))
        self.assertEqual(self.sql(trace, ZONES), [("0xa0", 10, 40), ("0xb0", 20, 20), ("0xc0", 30, -1)])

    @unittest.skipUnless(shutil.which("nm"), "nm is not installed")
    @linux_only("ELF symbols")
    def test_symbols_name_the_functions(self):
        (self.tmp / "symbols").mkdir()
        program = Path(shutil.copy(BUILD / "tickline", self.tmp / "symbols"))
        address = 2**40 + int(re.search(rb"(\w+) [Tt] main\n", subprocess.check_output(["nm", program]))[1], 16)
        trace = self.write(USER.tsdl(), USER.packet(0, 9, [
            (1, MAIN, "lttng_ust_statedump:bin_info", 2**40, 2**30, "/bin/tickline"),
            (2, MAIN, CALL, address), (5, MAIN, RETURN, address)]))
        self.assertEqual(self.sql(trace, ZONES, "--symbols", "symbols"), [("main", 2, 3)])

    def test_a_module_takes_the_build_id_that_follows_it(self):
        name = "lttng_ust_statedump:build_id"
        user = Trace({**CLASSES, name: [("baddr", "Q"), ("size", "Q"), ("build_id", ("B", "size"))]})
        trace = self.write(user.tsdl(), user.packet(0, 9, [
            (1, MAIN, "lttng_ust_statedump:bin_info", 4096, 99, "/a"), (2, MAIN, name, 4096, 2, [0xab, 1])]))
        self.assertEqual(self.sql(trace, "select name, build_id from stack_profile_mapping"), [("/a", "ab01")])

    def test_begins_whose_ends_were_filtered_out_do_not_pile_up(self):
        trace = self.write(USER.tsdl(), USER.packet(0, 9, [(ts, MAIN, "ez_Game:Filtered:Begin;k;") for ts in (1, 2)]))
        self.assertEqual(self.sql(trace, "select dur, depth from slice"), [(-1, 0)] * 2)

    def test_without_threads_nothing_is_paired_and_the_cure_is_named(self):
        bare = Trace(CLASSES, context=[])
        trace = self.write(bare.tsdl(), bare.packet(0, 9, [(1, (), BEGIN, 1, 0), (2, (), END)]))
        self.assertIn("record with the context vtid", self.tickline("summary", trace).err)
        self.assertEqual(self.sql(trace, "select (select count(*) from slice) a, count(*) from event"), [(0, 2)])

    def test_scheduling(self):
        for release, preempted in (("3.10.1", 1024), ("4.15.0", 4096), ("6.1.0", 256)):
            kernel = Trace(CLASSES, context=[], tracer="lttng-modules", release=release)
            trace = self.write(kernel.tsdl(), kernel.packet(0, 99, [
                (10, (), "sched_switch", "swapper/0", 0, 0, "a", 1, 20), (15, (), "game:list", 0, [], 0),
                (20, (), "sched_switch", "a", 1, 2, "b", 2, 10), (25, (), "sched_waking", "a", 1),
                (30, (), "sched_switch", "b", 2, preempted, "a", 1, 20), (35, (), "sched_process_free", "b", 2),
                (36, (), "sched_process_fork", 1, 1, "c", 2, 2), (40, (), "sched_switch", "a", 1, 1, "c", 2, 20)]))
            self.assertEqual(self.sql(trace, "select ts, dur, name, end_state, priority from sched join thread "
                                             "using (utid) order by ts"),
                             [(10, 10, "a", "D", 120), (20, 10, "b", "R+", 110), (30, 10, "a", "S", 120),
                              (40, -1, "c", None, 120)])
            self.assertEqual(self.value(trace, "select tid from thread_state join thread on thread.utid = waker_utid "
                                               "where ts = 25"), 2)
            self.assertEqual(self.value(trace, "select tid from event join thread using (utid) where ts = 15"), 1)


class Losses(CtfCase):
    def scene(self, metadata=USER.tsdl(), **second):
        """One CPU has a gap from 100 to 200, and the zones are on another."""
        return self.write(metadata, USER.packet(0, 100, []) + USER.packet(200, 200, [], **{"sequence": 1, **second}),
                          USER.packet(0, 999, [
                              (10, MAIN, INNER), (20, MAIN, INNER_END), (30, MAIN, BEGIN, 1, 0), (40, MAIN, LOAD, 1),
                              (110, WORKER, INNER), (120, WORKER, INNER_END), (210, MAIN, END), (220, MAIN, LOADED, 1),
                              (230, MAIN, INNER), (240, MAIN, INNER_END)], cpu=1))

    def test_a_zone_that_touches_a_gap_is_unfinished(self):
        for second, losses in [({"discarded": 5}, {"ctf_events_discarded": 5}), ({"sequence": 4}, {"ctf_packets_lost": 3})]:
            trace = self.scene(**second)
            self.assertEqual([dur for _, _, dur in self.sql(trace, ZONES)], [10, -1, -1, -1, 10])
            self.assertEqual(self.losses(trace), losses)
            [(name, count)] = losses.items()
            self.assertEqual(self.gaps(trace), [(name, 100, 100, count, None, 0)])
            self.assertEqual(self.value(trace, "select depth from slice where ts = 230"), 0)
        self.assertEqual([dur for _, _, dur in self.sql(self.scene(), ZONES)], [10, 180, 180, 10, 10])

    def test_only_lttng_is_known_to_discard_at_the_end_of_a_packet(self):
        events = [(10, MAIN, INNER), (20, MAIN, INNER_END), (30, MAIN, INNER), (40, WORKER, "game:list", 0, [], 0)]
        for tracer, durations in (("lttng-ust", [10, -1]), ("other", [-1, -1])):
            trace = self.write(Trace(CLASSES, tracer=tracer).tsdl(), USER.packet(0, 500, events, discarded=2, room=3) +
                               USER.packet(500, 999, [(600, MAIN, INNER_END)], sequence=1, discarded=2))
            self.assertEqual([dur for _, _, dur in self.sql(trace, ZONES)], durations)
            self.assertEqual(self.losses(trace), {"ctf_events_discarded": 2})

    def test_a_stream_continues_through_rotations_and_overlapping_snapshots(self):
        packets = [USER.packet(100 * i, 100 * i + 100, [(100 * i + 1, MAIN, "game:list", 0, [], 0)], sequence=i,
                               discarded=4) for i in range(4)]
        self.write(USER.tsdl(), packets[1] + packets[2], packets[3], folder="all/a")
        self.write(USER.tsdl(), packets[0] + packets[1], folder="all/b")
        self.assertEqual([record["ts"] for record in self.records("all")], [1, 101, 201, 301])
        self.assertEqual(self.losses("all"), {"ctf_events_discarded": 4})

    def test_damage_costs_one_packet(self):
        packets = [USER.packet(i, i, [(i, MAIN, INNER)], sequence=i) for i in range(3)]
        for at, cause in ((0, "a packet starts with 0xc1fc1f1e"), (HEAD_BYTES, "the metadata has no event with the id 30"),
                          (40, "a packet of 2334 bits")):
            trace = self.write(USER.tsdl(), packets[0] + packets[1][:at] + b"\x1e" + packets[1][at + 1:] + packets[2])
            self.assertEqual([record["ts"] for record in self.records(trace)], [0, 2])
            offset = len(packets[0]) + (at if at == HEAD_BYTES else 0)
            self.assertIn(f"byte {offset}: in channel_0, {cause}", self.tickline("summary", trace).err)
            self.assertIn(("ctf_damaged_bytes", 0, 0, self.losses(trace)["ctf_damaged_bytes"], None, 0), self.gaps(trace))

    def test_metadata_that_is_cut_short_keeps_the_events_that_it_still_describes(self):
        for metadata in (USER.tsdl(), in_packets(USER.tsdl()), USER.json()):
            trace = self.write(metadata[:-30], SAMPLE)
            self.assertEqual(len(self.records(trace)), 10)
            self.assertEqual(self.losses(trace)["ctf_metadata_damaged"], 1)


class Folders(CtfCase):
    def test_a_folder_its_metadata_its_zip_and_its_tkl_are_one_trace(self):
        trace = self.write(USER.tsdl(), SAMPLE, folder="session/ust/uid/0")
        (trace / ".DS_Store").write_text("junk")
        (self.tmp / "session/notes.txt").write_text("not a stream")
        archive = Path(shutil.make_archive(self.tmp / "zipped", "zip", self.tmp, "session"))
        (trace / "loop").symlink_to(self.tmp / "session")
        self.tickline("convert", "session", "-o", "saved.tkl")
        zones = self.sql(trace, ZONES)
        self.assertEqual(len(zones), 4)
        for path in ("session", "session/", trace / "metadata", archive, "saved.tkl"):
            self.assertEqual((self.sql(path, ZONES), self.losses(path)), (zones, {}))
        self.assertEqual(self.records(archive), self.records("session"))
        self.assertEqual(self.json("summary", "-", input=archive.read_bytes())["zone_count"], 4)

    def test_traces_line_up_by_their_clocks(self):
        for name, clock, offset in (("a", "boot", 5000), ("b", "other", 7000), ("c", "boot", 10**12)):
            trace = Trace(CLASSES, clock=clock, offset=offset)
            self.write(trace.tsdl(), trace.packet(0, 99, [(ord(name), MAIN, INNER)]), folder=f"all/{name}")
        self.assertEqual([record["ts"] for record in self.records("all")], [97, 99, 2098])

    def test_more_streams_than_descriptors(self):
        trace = self.write(USER.tsdl(), *(USER.packet(0, 9999, [(2000 - i, MAIN, INNER)], cpu=i) for i in range(2000)))
        done = self.tickline("dump", "--format", "json", trace,
                             preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32)))
        self.assertEqual([json.loads(line)["ts"] for line in done.out.splitlines()], list(range(1, 2001)))

    def test_packets_and_events_longer_than_a_batch(self):
        events = [(ts, MAIN, "game:counter", "x" * (700_000 if ts == 5000 else ts % 40), ts) for ts in range(20_000)]
        trace = self.write(USER.tsdl(), USER.packet(0, 20_000, events))
        self.assertEqual([(r["ts"], r["fields"]["name"]) for r in self.records(trace)], [(e[0], e[3]) for e in events])
        self.assertEqual(self.value(trace, "select sum(value) from counter"), sum(range(20_000)))

    def test_what_cannot_be_read_names_the_cause(self):
        self.assertIn("holds no CTF trace", self.tickline("summary", ".", status=1).err)
        self.assertIn("name the trace's folder", self.tickline("summary", "-", input=USER.tsdl(), status=1).err)
        start = b"/* CTF 1.8 */\ntrace { byte_order = le; };\ntypealias integer { size = 8; } := t0;\n"
        doubling = b"".join(b"typealias struct { t%d a; t%d b; } := t%d;" % (i, i, i + 1) for i in range(50))
        for metadata, cause in [
            (start + b"event { fields := struct { int x; }; };", "line 4: no type is named `int`"),
            (start + b"event { id = 1 };", "line 4: expected `;` but found `}`"),
            (start + b"event { name = e; fields := struct { t0 x[n]; }; };", "`x` of e depends on a field"),
            (start + b"struct { " * 100, "nest more than 64 deep"),
            (start + doubling + b"event { fields := t50; };", "past the 65,535"),
            (start + b"event { fields := struct { }; };", "an event takes no bits"),
            (json_sequence({"type": "event-record-class", "payload-field-class": "x"}), "no field class is named `x`"),
            (json_sequence({"type": "data-stream-class"}, {"type": "event-record-class", "payload-field-class":
                           json_members(x={"type": "variable-length-unsigned-integer"})}), "more than 64 bits"),
            (b'\x1e{"type": "preamble", "version": 2, "extensions": {"a": {"b": 1}}}', "needs the extension `b`"),
        ]:
            self.assertIn(cause, self.tickline("summary", self.write(metadata, b"\x80" * 9 + b"\2"), status=1).err)


class Types(CtfCase):
    def test_tsdl(self):
        metadata = rb"""/* CTF 1.8 */ trace { byte_order = be; };; env { two = 2; };
            typedef integer { size = 8; signed = true; } int, pair[env.two]; // a comment
            typealias integer { size = 0x10; byte_order = le; } := unsigned short;
            enum kind { _small, "big" = 5 ... 7, other = -2 };
            variant either { int _small; unsigned short big; string other; };
            event { name = "a\x20b"; struct own { int n; }; context := struct own; fields := struct {
                enum kind k; variant either <k> v; pair grid[event.context.n];
                struct { integer { size = 3; } a; integer { size = 5; signed = 1; } b; } bits;
                floating_point { exp_dig = 8; mant_dig = 24; align = 32; } f;
                struct { int inner[n]; } align(8) nested; }; };"""
        stream = bytes([2, 0, 0, 0, 6, 1, 2, 1, 2, 3, 0xff, 0b101_11110]) + struct.pack(">f", 1.5) + bytes([8, 9])
        self.assertEqual(self.fields(metadata, stream), [{
            "event_context": {"n": 2}, "k": {"value": 6, "label": "big"}, "v": 0x201, "grid": [[1, 2], [3, -1]],
            "bits": {"a": 5, "b": -2}, "f": 1.5, "nested": {"inner": [8, 9]}}])
        self.assertEqual(self.sql("trace", "select name, extract_arg(arg_set_id, 'k.label') a, "
                                           "extract_arg(arg_set_id, 'grid[1][1]') b, "
                                           "extract_arg(arg_set_id, 'bits.b') c from event"), [("a b", "big", -1, -2)])

    def test_what_ctf_2_adds(self):
        byte = json_integer(8)
        either = [{"selector-field-ranges": [[i, i]], "field-class": json_members(n=json_integer(8 << i))} for i in (0, 1)]
        payload = json_members(
            flag={**byte, "type": "fixed-length-boolean"},
            maybe={"type": "optional", "selector-field-location": {"path": ["flag"]}, "field-class": byte},
            long={"type": "variable-length-signed-integer"}, mirrored={**byte, "bit-order": "last-to-first"},
            wide={"type": "null-terminated-string", "encoding": "utf-16be"},
            v={"type": "variant", "selector-field-location": {"path": ["flag"]}, "options": either},
            inner=json_members(blob={"type": "dynamic-length-blob", "length-field-location": {"path": [None, "v", "n"]}}))
        metadata = json_sequence({"type": "data-stream-class"}, {"type": "event-record-class", "payload-field-class": payload})
        stream = b"\1\x09\x80\x7f\x03" + "é😀\0".encode("utf-16be") + b"\2\0\xab\xcd" + b"\0\x05\x80\0\0\1\xef"
        self.assertEqual(self.fields(metadata, stream), [
            {"flag": True, "maybe": 9, "long": -128, "mirrored": 0xc0, "wide": "é😀", "v": {"n": 2}, "inner": {"blob": "abcd"}},
            {"flag": False, "long": 5, "mirrored": 1, "wide": "", "v": {"n": 1}, "inner": {"blob": "ef"}}])

    @unittest.skipUnless(shutil.which("babeltrace2"), "babeltrace2 is not installed")
    def test_babeltrace_reads_the_sample_alike(self):
        trace = self.write(in_packets(re.sub(rb'uuid = "\w+";', b"", USER.tsdl())), SAMPLE)
        text = subprocess.check_output(["babeltrace2", "--clock-cycles", "--no-delta", trace], text=True)
        self.assertEqual([(int(ts), name) for ts, name in re.findall(r"^\[(\d+)\] (\S+): ", text, re.M)],
                         [(record["ts"], record["name"]) for record in self.records(trace)])


@needs_corpus
class Corpus(CtfCase):
    def measure(self, trace):
        [(first, last, offset)] = self.sql(trace, "select start_ts, end_ts, cast(value as integer) "
                                                  "from trace_bounds, metadata where name = 'clock_offset_ns'")
        counts = dict(self.sql(trace, "select name, count from event_type"))
        self.assertEqual({row["name"]: row["count"] for row in self.json("dump", "--sizes", trace)}, counts)
        discarded = self.losses(trace).get("ctf_events_discarded", 0)
        return first, last, offset, counts, discarded

    def test_other_peoples_traces(self):
        traces = [path for path in (CORPUS / "ctf").iterdir() if path.is_dir()]
        self.assertGreaterEqual(len(traces), 12)
        for trace in traces:
            with self.subTest(trace=trace.name):
                first, last, offset, counts, discarded = self.measure(trace)
                found = {"events": sum(counts.values()), "first_ns": first + offset, "last_ns": last + offset,
                         "discarded_events": discarded, **{f"event.{name}": n for name, n in counts.items()}}
                expected = {key: int(value) for key, value in expected_values(trace).items()}
                self.assertEqual({key: found.get(key) for key in expected}, expected)

    def test_runs_with_known_answers(self):
        for name in ("ez-a", "lttng-a", "lttng-lossy-a"):
            with self.subTest(trace=name):
                trace = CORPUS / f"linux/{name}.ctf"
                first, last, offset, counts, discarded = self.measure(trace)
                found = {"events": sum(counts.values()), "first_ts_ns": first, "last_ts_ns": last,
                         "first_ts_unix_ns": first + offset, "lost_events": discarded,
                         **{f"events.{event}": n for event, n in counts.items()}}
                for zone, total, longest in self.sql(trace, "select name, sum(dur), max(dur) from slice group by name"):
                    kind = "async" if zone == "load" else "zone"
                    found |= {f"{kind}.{zone}.total_ns": total, f"{kind}.{zone}.max_ns": longest}
                values = expected_values(trace)
                expected = {key[5:]: int(value) for key, value in values.items() if key.startswith("tool.")}
                self.assertEqual({key: found.get(key) for key in expected}, expected)
                for tid, thread, pid in self.sql(trace, "select tid, thread.name, pid from thread join process "
                                                        "using (upid) where tid"):
                    self.assertEqual((thread, str(pid)),
                                     (values[f"truth.thread.{tid}.name"], values[f"truth.thread.{tid}.pid"]))

    def test_ezengines_types(self):
        trace = CORPUS / "linux/ez-a.ctf"
        [fields] = [record["fields"] for record in self.records(trace) if "AllTypes" in record["name"]]
        expected = {key.split(".")[-1]: value for key, value in expected_values(trace).items() if ".field." in key}
        self.assertEqual({key: str(fields[key]) for key in expected}, {**expected, "B": "True", "Ptr": str(0x1234)})
        self.assertEqual({key for key, in self.sql(trace, "select key from slice join args using (arg_set_id) "
                                                          "where name = 'AllTypes'")}, set(expected))


if __name__ == "__main__":
    main()
