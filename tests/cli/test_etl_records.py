""".etl files that are assembled here: what each record becomes, and what damage costs."""

import gzip
from struct import pack

import etl_scenes as scenes
from etl_writer import PROVIDER, THREAD, Trace, field
from support import Case, main

STACKS = """with recursive up(ts, id, path) as (
    select ts, callsite_id, '' from perf_sample union all
    select ts, parent_id, path || ' ' || name from up join stack_profile_callsite c on c.id = up.id
    join stack_profile_frame f on f.id = frame_id)
    select ts / 100, trim(path) from up where id is null order by ts"""


class Records(Case):
    def both_widths(self, scene):
        return [scene(Trace(width, compressed=width == 4)).save(self.tmp, f"{width}.etl")
                for width in [4, 8]]

    def test_switches_follow_threads_through_reused_ids(self):
        for trace in self.both_widths(scenes.scheduling):
            self.assertEqual(self.sql(trace, """select ts, dur, cpu, end_state, t.name, p.name p
                from sched join thread t using (utid) join process p using (upid)
                where utid order by ts"""), [
                (1000, 1000, 0, "Waiting", "Main", "game.exe"), (1500, -1, 1, None, None, "game.exe"),
                (4000, 1100, 0, "T", "Main", "game.exe"), (7000, -1, 0, None, "Später 🎮", "tool.exe")])
            self.assertEqual(self.sql(trace, "select ts, dur, tid from thread_state "
                                      "join thread t on t.utid = waker_utid"), [(3000, 1000, 12)])
            self.assertEqual(self.sql(trace, "select start_ts, end_ts, cmdline from process where pid"),
                             [(None, 5200, "game.exe -x"), (6000, None, "tool.exe -x")])
            self.assertEqual(self.losses(trace), {})

    def test_a_thread_that_is_named_before_its_start_has_one_row(self):
        t = Trace()
        t.event(1, PROVIDER, 1, b"", tid=70, pid=0)
        t.event(2, PROVIDER, 1, b"", tid=70, pid=10)
        for ts, opcode in (3, 1), (4, 2), (5, 1):
            t.thread(ts, opcode, 10, 70)
        self.assertEqual(self.sql(t.save(self.tmp), "select pid, t.start_ts, t.end_ts from thread t "
                                  "left join process using (upid) where tid = 70"),
                         [(10, 300, 400), (10, 500, None)])

    def test_compact_switches_come_before_the_records_that_precede_their_batch(self):
        trace = scenes.compact_switches(Trace()).save(self.tmp)
        self.assertEqual(self.sql(trace, "select ts, dur, tid, end_state, priority from sched "
                                  "join thread using (utid) where tid order by ts"),
                         [(1000, 1000, 11, "Waiting", 10), (2000, 500, 12, "R", 13),
                          (4000, 500, 11, "T", 8)])
        self.assertEqual(self.sql(trace, "select ts, state, blocked_function from thread_state join "
                                  "thread using (utid) where tid = 11 and ts between 2000 and 3000"),
                         [(2000, "Waiting", "WrMutex"), (3000, "R", None)])

    def test_stacks_take_the_next_definition_of_a_key_and_the_modules_of_their_time(self):
        for trace in self.both_widths(scenes.samples):
            self.assertEqual(self.sql(trace, STACKS), [
                (10, "ntoskrnl.exe+0x1 ntoskrnl.exe+0x2 old.dll+0x2 game.exe+0x3"),
                (20, "old.dll+0x4 game.exe+0x14"), (40, "new.dll+0x5 game.exe+0x28"),
                (50, "game.exe+0x7"), (60, ""), (61, "ntoskrnl.exe+0x9")])
            self.assertEqual(self.losses(trace), {"etl_stack_keys_undefined": 1})
            self.assertEqual(self.value(trace, "select build_id from stack_profile_mapping "
                                        "where name like '%old.dll'"), bytes(range(1, 21)).hex())

    def test_a_key_is_found_after_more_samples_than_are_kept_in_memory(self):
        t = Trace(buffer_bytes=8192)
        t.sample(1, 11, 5)
        t.stack(2, 1, 11, 77, opcode=38)
        for ts in range(3, 140_000):
            t.sample(ts, 12, 9)
        t.kernel(140_000, 24, 36, t.pointers(77, 5, 6))
        self.assertEqual([(row["name"], row["total_samples"])
                          for row in self.json("top", t.save(self.tmp), "--samples")],
                         [("0x9", 139_997), ("0x5", 1), ("0x6", 1)])

    def test_files_disks_and_memory(self):
        for trace in self.both_widths(scenes.devices):
            self.assertEqual(self.sql(trace, """select ts, dur, s.name, tid,
                extract_arg(arg_set_id, 'FileName') from slice s
                join thread_track t on t.id = track_id join thread using (utid) order by ts"""), [
                (1000, 200, "CreateFile", 11, "a.pak"), (2000, 1000, "ReadFile", 11, "b.pak"),
                (2200, 600, "DiskRead", 11, "b.pak")])
            self.assertEqual(self.sql(trace, """select name, value from counter
                join counter_track t on t.id = track_id
                where name in ('Commit Page Count', 'Repurposed Pri-1 Page Count') order by value"""),
                [("Repurposed Pri-1 Page Count", 8), ("Commit Page Count", 13),
                 ("Repurposed Pri-1 Page Count", 114)])
            self.assertEqual(self.losses(trace), {})

    def test_every_type_of_field(self):
        trace = scenes.every_field(Trace()).save(self.tmp)
        self.assertEqual(dict(self.sql(trace, """select key, coalesce(int_value, real_value,
            string_value) from event join args using (arg_set_id) where name = 'Game.All'""")),
            {key: value for *_, args in scenes.FIELDS for key, value in args.items()})
        self.assertEqual(self.json("dump", trace, "--name", "Game.All")["fields"]["list"],
                         [{"at": {"x": 1}, "y": [2]}, {"at": {"x": 3}, "y": []}])
        self.assertEqual(self.losses(trace), {})

    def test_malformed_events_keep_their_good_fields(self):
        t = Trace()
        empty_structs = field("a", 24 | 0x20, 1, b"\xff\xff") + field("b", 24 | 0x20, 0, b"\xff\xff")
        for fields in [field("short", 10), field("bad", 16), field("deep", 24, 1) * 40, empty_structs]:
            t.logged(1, "E", field("good", 4) + fields, b"\5\0")
        trace = t.save(self.tmp)
        self.assertEqual(self.sql(trace, "select extract_arg(arg_set_id, 'good') from event"), [(5,)] * 4)
        self.assertEqual(self.losses(trace), {"etl_malformed_records": 4})

    def test_activities_and_ezengine(self):
        trace = scenes.activities(Trace()).save(self.tmp)
        self.assertEqual(self.sql(trace, "select ts / 100, dur, s.name, category, depth, t.type = 'async' "
                                  "from slice s join track t on t.id = track_id order by ts"), [
            (10, 400, "LoadStart", "Game", 0, 0), (11, 100, "Draw", "Other", 1, 0),
            (20, 900, "JobStart", "Game", 0, 1), (30, 900, "Tick", "ez_Core", 0, 0),
            (31, 0, "Spawn", "ez_Core", 1, 0), (33, 200, "Stream", "ez_Core", 0, 1),
            (34, 400, "Stream", "ez_Core", 0, 1)])
        self.assertEqual(self.value(trace, "select extract_arg(arg_set_id, 'size') from slice "
                                    "where name = 'LoadStart'"), 7)
        self.assertEqual(self.sql(trace, "select ts, level, message from log"),
                         [(3200, "Warning", "low fuel")])
        self.assertEqual(self.value(trace, "select count from event_type where name = 'ez_Core.Stream'"), 4)

    def test_presents_make_a_series_for_each_swap_chain(self):
        for trace in self.both_widths(scenes.presents):
            self.assertEqual(self.sql(trace, """select series, number, ts, dur, tid, pid from frame f
                join thread using (utid) join process p on p.upid = f.upid order by ts"""), [
                ("game.exe:10", 0, 1000, 1000, 11, 10), ("present:20", 0, 1100, 2000, 21, 20),
                ("game.exe:10:2", 0, 1200, 3000, 11, 10), ("present:30", 0, 1300, 4000, 31, 30),
                ("game.exe:10", 1, 2000, 5000, 11, 10)])
            self.tickline("convert", trace, "-o", "saved.tkl", "--force")
            for file in [trace, "saved.tkl"]:
                self.assertEqual(self.value(file, "select count(*) from frame "
                                            "where series = 'game.exe:10'"), 2)
                self.assertIn("game.exe:10:2", self.tickline("frames", file, "--series", "game.exe:10:2").out)

    def test_every_header(self):
        for width in [4, 8]:
            t = Trace(width)
            for tid, options in enumerate([{}, {"tid": 1}, {"tid": 1, "kind": 3}, {"counters": 2}], 1):
                t.kernel(tid, THREAD, 3, pack("<II", 10, tid), **options)
            t.classic(5, "3d6fa8d1-fe05-11d0-9dda-00c04fd7ba7c", 3, pack("<II", 10, 5))
            t.add(pack("<HBB", 12, 0, 0x90) + bytes(8))
            t.classic(6, "3d6fa8d1-fe05-11d0-9dda-00c04fd7ba7c", 3, pack("<II", 6, 10), 0, instance=True)
            t.event(7, PROVIDER, 300, b"raw")
            trace = t.save(self.tmp)
            self.assertEqual(self.value(trace, "select group_concat(tid) from thread join process "
                                        "using (upid) where pid = 10"), "1,2,3,4,5,6,11")
            self.assertEqual(dict(self.sql(trace, "select name, count from event_type")), {
                "EventTrace.Header": 1, "Thread.DCStart": 6, "WPP.Message": 1, f"{PROVIDER}.300": 1})
            self.assertEqual(self.json("dump", trace, "--name", "*.300")["fields"]["payload"], b"raw".hex())

    def test_clocks(self):
        epoch = 116444736000000000
        for header, ticks, ns in [({"frequency": 3}, 3 * 10**9 + 1, 10**18 + 333333333),
                                  ({"clock": 2}, epoch + 17 * 10**15, 17 * 10**17),
                                  ({"clock": 3}, 6 * 10**15, 2 * 10**15)]:
            t = Trace()
            t.header.update(header, t0=ticks)
            t.event(ticks, PROVIDER, 1, b"")
            self.assertEqual(self.value(t.save(self.tmp), "select ts from event"), ns)


class Damage(Case):
    def numbered(self, compressed=False, **header):
        """Five buffers with one event each, at 1 to 5."""
        t = Trace(compressed=compressed)
        t.header.update(header)
        for ts in range(1, 6):
            t.event(ts, PROVIDER, 1, b"")
            t.flush()
        return t

    def read(self, data):
        (self.tmp / "t").write_bytes(data)
        return self.value("t", "select group_concat(ts / 100, '') from event"), self.losses("t")

    def test_a_damaged_buffer_costs_that_buffer_alone(self):
        for compressed in [False, True]:
            for at, junk in [(0, bytes(72)), (0, b"\xff" * 4), (48, b"\xff" * 4), (72, b"\x7f" * 8)]:
                t = self.numbered(compressed)
                t.buffers[2] = t.buffers[2][:at] + junk + t.buffers[2][at + len(junk):]
                self.assertEqual(self.read(t.bytes()), ("1245", {"etl_damaged_buffers": 1}))
        self.assertRegex(self.tickline("summary", "t").err, r"byte \d+.*does not expand")
        self.assertEqual(self.gaps("t"), [("etl_damaged_buffers", 200, 0, 1, None, 0)])

    def test_damage_before_a_cpus_first_record_is_marked_at_that(self):
        t = Trace()
        for ts, cpu in (1, 0), (2, 1), (3, 1):
            t.event(ts, PROVIDER, 1, b"", cpu=cpu)
            t.flush(cpu)
        t.buffers[1] = t.buffers[1][:72] + b"\x7f" * 8 + t.buffers[1][80:]
        self.assertEqual(self.read(t.bytes()), ("13", {"etl_damaged_buffers": 1}))
        self.assertEqual(self.gaps("t"), [("etl_damaged_buffers", 300, 0, 1, None, 1)])

    def test_a_ruined_header_is_marked_wherever_its_buffer_may_have_been(self):
        t = Trace()
        for ts, cpu in (1, 0), (3, 1), (4, 0), (5, 1), (6, 0), (8, 1), (9, 0):
            t.event(ts, PROVIDER, 1, b"", cpu=cpu)
            t.flush(cpu)
        t.buffers[3] = bytes(72) + t.buffers[3][72:]
        self.assertEqual(self.read(t.bytes()), ("134689", {"etl_damaged_buffers": 1}))
        self.assertEqual(self.gaps("t"), [("etl_damaged_buffers", 300, 500, 1, None, None)])

    def test_a_wrong_size_does_not_take_the_next_buffers_with_it(self):
        for change in [-8, 100, 1000]:
            t = self.numbered(compressed=True)
            t.buffers[1] = pack("<I", len(t.buffers[1]) + change) + t.buffers[1][4:]
            events, losses = self.read(t.bytes())
            self.assertRegex(events, "^12?345$")
            self.assertEqual(list(losses), ["etl_damaged_buffers"])

    def test_a_recording_that_never_stopped(self):
        self.assertEqual(self.read(self.numbered(end=0).bytes() + bytes(100_000)), ("12345", {}))
        self.assertEqual(self.value("t", "select value from stats where name = 'etl_never_stopped'"), 1)

    def test_a_cut_file(self):
        whole = self.numbered().bytes()
        self.assertEqual(self.read(whole[:-4096]), ("1234", {"etl_buffers_missing": 1}))
        self.assertEqual(self.read(whole[:-4086]), ("1234", {"truncated_bytes": 10}))
        self.assertEqual(self.read(whole[:-100]), ("12345", {"truncated_bytes": 100}))
        self.assertEqual(self.read(whole[:-4000])[0], "1234")
        self.assertEqual(self.gaps("t"), [("truncated_bytes", 400, 0, 0, None, 0)])

    def test_what_windows_lost(self):
        t = self.numbered(events_lost=7, buffers_lost=2)
        t.event(6, PROVIDER, 1, b"")
        t.flush(flags=2)
        self.assertEqual(self.read(t.bytes()), ("123456", {
            "etl_events_lost": 7, "etl_buffers_lost": 2, "etl_buffers_after_loss": 1}))
        self.assertEqual(self.gaps(t.save(self.tmp)), [("etl_buffers_after_loss", 500, 100, 1, None, 0)])

    def test_a_circular_file_that_wrapped_from_a_compressed_pipe(self):
        t = self.numbered(mode=2)
        t.buffers = t.buffers[3:] + t.buffers[:3]
        lines = self.tickline("dump", "-", "--format", "tsv", input=gzip.compress(t.bytes())).out
        self.assertEqual([line.split("\t")[2] for line in lines.splitlines()[2:]],
                         ["100", "200", "300", "400", "500"])

    def test_what_cannot_be_read_is_named(self):
        for header, cause in [({"algorithm": 2}, "LZNT1"), ({"algorithm": 4}, "XPRESS Huffman"),
                              ({"clock": 9}, "clock type is 9"), ({"frequency": 0}, "frequency is 0")]:
            trace = self.numbered(True, **header).save(self.tmp)
            self.assertRegex(self.tickline("summary", trace, status=1).err, f"trace.etl: byte .*{cause}")


if __name__ == "__main__":
    main()
