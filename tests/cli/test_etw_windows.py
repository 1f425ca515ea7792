"""The etw back end, in Wine, with a recorder in ETW's place."""

import hashlib
import subprocess
from struct import unpack_from

from etw_capture import PROGRAMS, Capture
from marks_expected import check_marks
from support import BUILD, CORPUS, Case, main, needs_corpus, needs_windows

UNIX_EPOCH = 116444736000000000


@needs_windows
class Backend(Case):
    def test_the_provider_is_the_hash_of_its_name(self):
        digest = bytearray(hashlib.sha1(bytes.fromhex("482C2DB2C39047C887F81A15BFC130FB") +
                                        "TICKLINE".encode("utf-16-be")).digest()[:16])
        digest[7] = digest[7] & 15 | 0x50
        run, traits = Capture("etw_marks"), b"\x0b\0tickline\0"
        self.assertEqual(run.calls[0][:2], ("register", digest))
        self.assertEqual([call for call in run.calls[1:] if call[0] != "write"],
                         [("information", b"\2\0\0\0", traits), ("unregister",)])
        self.assertEqual({(event.traits, event.descriptor) for event in run.events},
                         {(traits, (0, 0, 11, 4, opcode, 0, 1)) for opcode in range(3)})

    def test_every_macro(self):
        trace = Capture("etw_marks").trace().save(self.tmp)
        check_marks(self, trace)
        self.assertEqual(self.losses(trace), {})

    def test_the_tables_equal_a_ring_recordings(self):
        trace = Capture("etw_marks").trace().save(self.tmp)
        self.tickline("record", "-o", "ring.tkl", "--", PROGRAMS / "etw_marks.exe")
        for query in [
                """select k.type, k.name as track, t.name as thread, s.name, category, depth,
                   source_file, source_line, dur >= 0, key, int_value, real_value, string_value
                   from slice s join track k on k.id = track_id left join thread t using (utid)
                   left join args using (arg_set_id)""",
                "select name, value from counter c join counter_track k on k.id = track_id",
                "select series, number, name from frame join thread using (utid)",
                "select level, category, message from log",
                "select name from wait",
                "select count(*) from flow"]:
            with self.subTest(query):
                rows = sorted(self.sql(trace, query), key=repr)
                self.assertTrue(rows)
                self.assertEqual(rows, sorted(self.sql("ring.tkl", query), key=repr))

    def test_spans_follow_a_session_on_system_time(self):
        run = Capture("etw_marks")
        trace = run.trace(time=lambda ticks: ticks + UNIX_EPOCH + 10**16)
        self.assertEqual(trace.header["frequency"], 10**7)
        trace.header["clock"] = 2
        path = trace.save(self.tmp)
        check_marks(self, path, ["span clock"])
        self.assertGreater(self.value(path, "select min(ts) from slice"), 10**18)

    def test_a_lost_end_and_begin_do_not_make_one_zone_of_two(self):
        run = Capture("etw_marks")
        first, second, _ = [i for i, event in enumerate(run.events) if b"tick\0" in event.payload]
        trace = run.trace(run.events[:second - 2] + run.events[second + 1:]).save(self.tmp)
        self.assertEqual(self.sql(trace, "select dur >= 0 from slice where name = 'tick' order by ts"),
                         [(0,), (1,)])
        self.assertEqual(self.losses(trace)["etl_probe_events_missing"], 3)

    def test_nothing_is_written_while_no_session_listens(self):
        self.assertEqual([call for call, *_ in Capture("etw_marks", recorder="idle").calls],
                         ["register", "information", "unregister"])

    def test_sessions_come_and_go(self):
        run = Capture("etw_scenes", "sessions", recorder="idle")
        self.assertEqual(len(run.events), 5)
        trace = run.trace().save(self.tmp)
        self.assertEqual(self.sql(trace, "select name, dur >= 0, depth from slice order by ts"),
                         [("interrupted", 0, 0), ("whole", 1, 0)])
        self.assertEqual(self.losses(trace)["etl_probe_pauses"], 1)

    def test_long_texts_are_cut_between_characters_and_counted(self):
        run = Capture("etw_scenes", "texts")
        self.assertLess(max(len(e.traits + e.metadata + e.payload) for e in run.events), 61000)
        trace = run.trace().save(self.tmp)
        self.assertEqual(self.sql(trace, "select name from slice order by id"),
                         [("x" + "日" * 19999,), ("a\0b",), ("",)])
        self.assertEqual(self.value(trace, "select string_value from args"), "x" + "日" * 19998)
        self.assertEqual(self.sql(trace, "select level, message from log order by id"),
                         [("info", "x" + "日" * 19999), ("-1", "")])
        # The argument's text left no room for its file.
        self.assertEqual(self.losses(trace), {"etl_probe_texts_cut": 3})

    def test_a_dll_unregisters_before_it_goes(self):
        run = Capture("etw_scenes", "plugins")
        plugin = ["register", "information", "write", "write", "unregister", "unloaded"]
        self.assertEqual([call for call, *_ in run.calls],
                         ["register", "information", "write", *plugin * 2, "write", "unregister"])
        trace = run.trace().save(self.tmp)
        self.assertEqual(self.sql(trace, "select name, depth from slice where dur >= 0 order by id"),
                         [("host", 0), ("plugin", 1), ("plugin", 1)])
        self.assertEqual(self.losses(trace), {})

    def test_a_refusal_leaves_the_program_running(self):
        for call, calls, cause in [
                ("register", [], "Windows refused to register the provider"),
                ("information", ["register", "information", "unregister"],
                 "this Windows has no TraceLogging")]:
            run = Capture("etw_marks", recorder=call)
            self.assertEqual([name for name, *_ in run.calls], calls)
            self.assertEqual(run.err.splitlines(),
                             [f"tickline: the etw back end is not available: {cause}"])

    def test_with_wines_own_etw(self):
        done = subprocess.run([BUILD / "tests/programs/marks"], env={"TICKLINE_BACKEND": "etw"},
                              capture_output=True, timeout=300)
        self.assertEqual((done.returncode, done.stdout, done.stderr), (0, b"", b""))


def expand(packed):
    """XPRESS, for as long as matches are under 25 bytes."""
    out, at, nibbles = bytearray(), 0, []
    while True:
        [flags], at = unpack_from("<I", packed, at), at + 4
        for bit in reversed(range(32)):
            if at == len(packed):
                return bytes(out)
            if not flags >> bit & 1:
                out.append(packed[at])
                at += 1
                continue
            [match], at = unpack_from("<H", packed, at), at + 2
            if match & 7 == 7 and not nibbles:
                nibbles, at = [packed[at] >> 4, packed[at] & 15], at + 1
            for _ in range(3 + (match & 7) + (nibbles.pop() if match & 7 == 7 else 0)):
                out.append(out[-1 - (match >> 3)])


def first_event(name, buffer_offset):
    """The traits, metadata and payload of the record that starts a buffer."""
    buffer = (CORPUS / "etl" / name).read_bytes()[buffer_offset:]
    records = buffer[72:unpack_from("<I", buffer)[0]]
    records = expand(records) if buffer[52] & 0x40 else records
    rest, items, more = records[80:unpack_from("<H", records)[0]], {}, True
    while more:
        size, kind, more, used = unpack_from("<4H", rest)
        items[kind], rest = rest[8:8 + used], rest[size:]
    return items[12], items[11], rest


@needs_windows
@needs_corpus
class Encoder(Case):
    def test_it_writes_the_bytes_of_real_files(self):
        self.assertEqual([(event.traits, event.metadata, event.payload)
                          for event in Capture("etw_scenes", "samples").events],
                         [first_event("perfview-primitive-types.etl", 8192),
                          first_event("perfview-selfdescribing.etl", 7177)])


if __name__ == "__main__":
    main()
