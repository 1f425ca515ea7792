"""perf.data: assembled files, the corpus's recording, and recordings made now by the real perf."""

import os
import random
import re
import shutil
import subprocess
from collections import Counter
from dataclasses import replace

import perf_writer as w
from perf_writer import EXEC, IN_KERNEL, IN_USER, KERNEL, OUT, PREEMPTED, Event, as_file, as_pipe
from support import BUILD, CORPUS, Case, expected_values, linux_only, main, needs_corpus

CLOCK = Event()
PROGRAM = BUILD / "tests/programs/sampled"
STACKS = """
    with recursive up(sample, parent, stack) as (
        select id, callsite_id, '' from perf_sample union all
        select sample, parent_id, stack || ' ' || f.name from up
        join stack_profile_callsite c on c.id = parent join stack_profile_frame f on f.id = frame_id)
    select tid, trim(stack) from up join perf_sample s on s.id = sample join thread using (utid)
    where parent is null order by ts"""
STAYS = "select ts, dur, cpu, tid, end_state from sched join thread using (utid) order by ts"
STATES = "select ts, dur, state from thread_state join thread using (utid) where tid = 10 order by ts"


class Assembled(Case):
    def write(self, data):
        (self.tmp / "perf.data").write_bytes(data)
        return "perf.data"

    def file(self, *records, events=(CLOCK,), **options):
        return self.write(as_file(events, records, **options))

    def test_every_dress_reads_alike(self):
        events, records = w.scene()
        for data in [as_file(events, records), as_pipe(events, records),
                     as_file(events, w.compressed(records, 81)),
                     as_pipe(events, w.compressed(records, 83, piece=7))]:
            trace = self.write(data)
            self.assertEqual(self.sql(trace, STACKS), [
                (10, "[kernel.kallsyms]+0x1 game+0x3010 game+0x3020"), (11, "game+0x3010")])
            self.assertEqual(self.sql(trace, STAYS), [(3, 6, 0, 10, "D"), (10, 3, 0, 11, "X")])
            self.assertEqual(self.sql(trace, STATES), [(3, 6, "Running"), (9, 3, "D"), (12, -1, "R")])
            self.assertEqual(self.losses(trace), {"perf_records_lost": 3})
            counts = dict(self.sql(trace, "select name, count from event_type"))
            self.assertEqual([counts[n] for n in ["SAMPLE", "sched_switch", "SWITCH"]], [3, 1, 3])
            self.assertIn("game+0x3010", self.tickline("top", "-", input=data).out)

    def test_any_choice_of_fields(self):
        rng = random.Random(1)
        for _ in range(10):
            events = [Event(fields=rng.getrandbits(11) | w.USUAL | w.IDENTIFIER, id=id, config=id,
                            read_format=0b11111) for id in (1, 2)]
            trace = self.file(events[1].comm(1, 10, 10, "game"), *(
                e.sample(e.id, 10, 10, IN_USER, 0x50, 0x60, cpu=3, counts=[2, *range(8)], raw=b"abc")
                for e in events), events=events)
            self.assertEqual(self.sql(trace, STACKS), [(10, "0x50 0x60")])
            self.assertEqual(self.sql(trace, "select ts, cpu, t.name from event join thread t "
                                             "using (utid)"), [(2, 3, "game")])

    def test_events_told_by_an_id_in_the_middle(self):
        fields = w.USUAL | w.ID | w.STREAM_ID | w.ADDR
        faults, clock = Event("faults", fields, 1, config=2), Event(fields=fields, id=2)
        trace = self.file(faults.sample(1, 10, 10, ip=1), clock.sample(2, 10, 10, ip=2),
                          Event(fields=fields, id=3).sample(3, 10, 10), events=[faults, clock])
        self.assertEqual(self.sql(trace, STACKS), [(10, "0x2")])
        self.assertEqual(self.sql(trace, "select name, extract_arg(arg_set_id, 'address') from event"),
                         [("faults", 0xadd)])
        self.assertIn("samples of cpu-clock", self.tickline("top", trace).out)
        self.assertEqual(self.losses(trace), {"perf_records_malformed": 1})

    def test_cycles_of_both_kinds_of_core_are_one_event(self):
        events = [Event("cycles", w.USUAL | w.IDENTIFIER, pmu, 0, pmu << 32) for pmu in (4, 8)]
        trace = self.file(*(e.sample(e.id, 10, 10, ip=1) for e in events), events=events)
        self.assertEqual(self.sql(trace, STACKS), [(10, "0x1")] * 2)

    def test_dump_has_every_field_of_a_sample(self):
        event = Event(fields=(1 << 24) - 1)
        rest = w.u64(1, 9, 0xa, 0xb, 0xc, 2, 11, 12, 8) + b"stackpad" + w.u64(
            5, 21, 22, 23, 2, 13, 24, 25, 26, 27, 8) + b"auxiliar"
        trace = self.file(event.sample(5, 10, 11, 0x50, ip=0x50, counts=[6], raw=b"four", rest=rest),
                          events=[event])
        line = self.tickline("dump", trace).out.splitlines()[1]
        self.assertEqual(line.split("SAMPLE ")[1], (
            'misc=2 event="cpu-clock" id=1 ip=80 pid=10 address=2781 stream_id=77 period=250 '
            f'counts=[6] callchain=[80] raw="{b"four".hex()}" branch_index=9 '
            'branches=[{from=10 to=11 flags=12}] user_registers=[11 12] '
            f'user_stack="{b"stack".hex()}" weight=21 data_source=22 transaction=23 '
            'interrupt_registers=[13] physical_address=24 cgroup=25 data_page_size=26 '
            f'code_page_size=27 aux="{b"auxiliar".hex()}"'))

    def test_mappings_follow_forks_and_execs_whatever_the_order_of_the_file(self):
        def sample(ts, pid, address=0x1010):
            return CLOCK.sample(ts, pid, pid, IN_USER, address)
        records = [
            CLOCK.comm(1, 10, 10, "shell"), CLOCK.mmap(2, 10, 0x1000, 0x3000, 0, "/a"),
            CLOCK.fork(3, 11, 11, 10), CLOCK.mmap(4, 10, 0x2000, 0x1000, 0x5000, "/b"),
            sample(5, 10), sample(6, 10, 0x2010), sample(7, 10, 0x3010), sample(8, 11, 0x2010),
            CLOCK.mmap(9, 10, 0x800, 0x4000, 0, "/c"), sample(10, 10, 0x2010),
            CLOCK.comm(11, 11, 11, "game", EXEC), sample(12, 11), CLOCK.exit(13, 11, 11),
            CLOCK.fork(14, 11, 11, 10), sample(15, 11)]
        random.Random(2).shuffle(records)
        trace = self.file(*records)
        self.assertEqual([stack for _, stack in self.sql(trace, STACKS)], [
            "a+0x10", "b+0x5010", "a+0x2010", "a+0x1010", "c+0x1810", "0x1010", "c+0x810"])
        self.assertEqual(self.sql(trace, "select pid, name, start_ts, end_ts, parent_upid from "
                                         "process where pid = 11"),
                         [(11, "game", 3, 13, 1), (11, "shell", 14, None, 1)])

    def test_a_process_outlives_its_main_thread(self):
        trace = self.file(CLOCK.mmap(1, 10, 0x1000, 0x1000, 0, "/a"), CLOCK.fork(2, 10, 11, 10),
                          CLOCK.exit(3, 10, 10), CLOCK.sample(4, 10, 11, ip=0x1001))
        self.assertEqual(self.sql(trace, STACKS), [(11, "a+0x1")])

    def test_a_kernel_sample_with_a_user_chain_keeps_its_address(self):
        trace = self.file(CLOCK.map_kernel(0xf000),
                          CLOCK.sample(1, 10, 10, IN_USER, 0x50, ip=0xf002, mode=KERNEL),
                          CLOCK.sample(2, 10, 10, IN_KERNEL, 0xf002, IN_USER, 0x60, mode=KERNEL))
        self.assertEqual(self.sql(trace, STACKS),
                         [(10, "[kernel.kallsyms]+0x2 0x50"), (10, "[kernel.kallsyms]+0x2 0x60")])

    def test_switches_with_no_cpu_give_states_only(self):
        event = Event(fields=w.TID | w.TIME)
        trace = self.file(event.switch(1, 10), event.switch(2, 11), event.switch(3, 10, PREEMPTED),
                          event.switch(5, 10), event.switch(8, 10, OUT), event.switch(9, 10),
                          event.lost(20, 2), event.switch(21, 10, OUT), events=[event])
        self.assertEqual(self.sql(trace, STATES), [
            (1, 2, "Running"), (3, 2, "R"), (5, 3, "Running"), (8, 1, "S"), (9, 0, "Running"),
            (21, -1, "S")])
        self.assertEqual(self.sql(trace, STAYS), [])

    def test_switches_of_whole_cpus_count_once(self):
        clock = Event(fields=w.USUAL | w.IDENTIFIER)
        turns = [(10, 0, 10), (20, 10, 11), (30, 11, 0)]
        records = [r for ts, out, into in turns for r in (
            clock.switch(ts, out, OUT, other=into), clock.switch(ts + 1, into, other=out))]
        points = [w.fire(w.SCHED_SWITCH, ts - 1, out, out, 2, into, 120) for ts, out, into in turns]
        for chosen, start, states in [(records, 10, "SS"), (records + points, 10, "DD"),
                                      (records + points[1:2], 10, "DS"), (points, 9, "DD")]:
            trace = self.file(*chosen, events=[clock, w.SCHED_SWITCH])
            self.assertEqual(self.sql(trace, STAYS), [
                (start, 10, 0, 10, states[0]), (start + 10, 10, 0, 11, states[1]),
                (start + 20, -1, 0, 0, None)])
            self.assertEqual(self.value(trace, "select max(priority) from sched"),
                             120 if "D" in states else 0)
            self.assertEqual(self.losses(trace), {})

    def test_a_sampled_tracepoint_is_only_an_event(self):
        trace = self.file(w.fire(w.SCHED_SWITCH, 1, 10, 10, 1, 11, 120),
                          events=[replace(w.SCHED_SWITCH, period=100)])
        self.assertEqual(self.sql(trace, STAYS), [])
        self.assertEqual(self.sql(trace, "select name, extract_arg(arg_set_id, 'next_pid') from event"),
                         [("sched_switch", 11)])

    def test_losses_count_once_and_make_up_no_time(self):
        trace = self.file(CLOCK.switch(1, 10), CLOCK.lost(5, 3), CLOCK.switch(9, 10, OUT),
                          CLOCK.other(13, 0, 0, 0, w.u64(4)), CLOCK.other(13, 7, 0, 0, w.u64(10)))
        self.assertEqual(self.losses(trace), {"perf_records_lost": 14})
        self.assertEqual(self.gaps(trace), [("perf_records_lost", 5, 0, 3, None, 0),
                                            ("perf_records_lost", 7, 0, 10, None, 0)])
        self.assertEqual(self.sql(trace, STAYS), [(1, -1, 0, 10, None)])

    def test_a_pause_in_sampling_has_its_place(self):
        trace = self.file(CLOCK.switch(1, 10), *(CLOCK.other(type, ts, 0, 0, w.u64(ts) + bytes(16))
                                                 for type, ts in [(5, 4), (6, 8)]))
        self.assertEqual(self.losses(trace), {"perf_throttled": 1})
        self.assertEqual(self.gaps(trace), [("perf_throttled", 4, 0, 1, None, 0)])

    def test_unfinished_cut_and_damaged(self):
        samples = [CLOCK.sample(ts, 10, 10, ip=1) for ts in range(1, 5)]
        unfinished = as_file([CLOCK], samples, finished=False)
        for data, count, losses in [
                (unfinished, 4, {"perf_unfinished": 1}),
                (as_file([CLOCK], samples)[:len(unfinished) - 8], 3,
                 {"perf_unfinished": 1, "truncated_bytes": 40}),
                (as_file([CLOCK], [samples[0], bytes(13), *samples[1:]]), 4,
                 {"perf_bytes_skipped": 13}),
                (as_file([CLOCK], [w.record(81, b"not zstd"), *samples]), 4,
                 {"perf_compression_damaged": 1}),
                (as_pipe([CLOCK], [w.record(71, w.u64(48, 0, 0, 0, 0)), *samples]), 3, {})]:
            trace = self.write(data)
            self.assertEqual((len(self.sql(trace, STACKS)), self.losses(trace)), (count, losses))

    def test_damage_lies_between_the_records_around_it(self):
        for damage, name, count in [(bytes(13), "perf_bytes_skipped", 13),
                                    (w.record(81, b"not zstd"), "perf_compression_damaged", 1),
                                    (w.record(9, bytes(8)), "perf_records_malformed", 1)]:
            before, *after = (CLOCK.sample(ts, 10, 10, ip=1) for ts in (2, 7, 9))
            self.assertEqual(self.gaps(self.write(as_file([CLOCK], [before, damage, *after]))),
                             [(name, 2, 5, count, None, None)])

    def test_a_wild_time_after_damage_does_not_stretch_it(self):
        records = [CLOCK.sample(2, 10, 10, ip=1), bytes(13), CLOCK.mmap(2**61, 10, 4096, 4096, 0, "a"), CLOCK.sample(9, 10, 10, ip=1)]
        self.assertEqual(self.gaps(self.write(as_file([CLOCK], records))), [("perf_bytes_skipped", 2, 7, 13, None, None)])

    def test_refusals_name_the_cause(self):
        for data, cause in [(b"2ELIFREP" + bytes(96), "big-endian"), (b"PERFILE2\x68", "header"),
                            (as_file([CLOCK], [])[:150], "list of recorded events"),
                            (as_file([CLOCK], [], finished=False), "first good record")]:
            self.assertIn(cause, self.tickline("summary", self.write(data), status=1).err)

    def test_a_path_that_is_no_regular_file_is_not_opened(self):
        os.mkfifo(self.tmp / "pipe")  # opening it would wait for ever
        trace = self.file(CLOCK.mmap(1, 10, 0x1000, 0x1000, 0, self.tmp / "pipe", b"\1\2"),
                          CLOCK.sample(2, 10, 10, ip=0x1001))
        self.assertEqual(self.sql(trace, STACKS), [(10, "pipe+0x1")])


@needs_corpus
class Corpus(Case):
    def test_expected_values(self):
        trace = CORPUS / "linux/perf-a.perf.data"
        expected = expected_values(trace)
        got = {f"records.{name}": n for name, n in self.sql(trace, "select name, count from event_type")}
        got["records.TOTAL"] = sum(got.values())
        event = self.value(trace, "select value from metadata where name = 'sampled_event'")
        [(got["first_sample_ns"], got["last_sample_ns"], got[f"samples.{event}"])] = self.sql(
            trace, "select min(ts), max(ts), count(*) from perf_sample")
        stacks = self.sql(trace, STACKS)
        got.update(Counter(f"thread.{tid}.samples" for tid, _ in stacks))
        for tid, state in self.sql(trace, "select tid, state from thread_state join thread using (utid)"):
            for key in {"Running": ["in"], "R": ["out", "out_runnable"], "S": ["out"], "X": []}[state]:
                key = f"thread.{tid}.switches_{key}"
                got[key] = got.get(key, 0) + 1
        for line in (CORPUS / "linux/wl-plain.symbols.tsv").read_text().splitlines():
            start, size, name = line.split("\t")
            if name.startswith("do_"):
                got[f"function.{name}.samples"] = sum(
                    any(0 <= int(pc, 16) - int(start, 16) < int(size, 16)
                        for pc in re.findall(r"wl-plain\+(\w+)", stack)) for _, stack in stacks)
        self.assertEqual(got, {key[5:]: int(value) for key, value in expected.items()
                               if key.startswith("tool.")})
        for tid, name, pid in self.sql(trace, "select tid, t.name, pid from thread t join process "
                                              "using (upid) where tid > 0"):
            self.assertEqual((name, str(pid)), (expected[f"truth.thread.{tid}.name"],
                                                expected[f"truth.thread.{tid}.pid"]))
        self.assertEqual(self.losses(trace), {})


@linux_only("ELF symbols")
class RealPerf(Case):
    def setUp(self):
        super().setUp()
        self.program = self.tmp / "game"
        shutil.copy(PROGRAM, self.program)
        self.env = {**os.environ, "HOME": str(self.tmp)}  # for the build-id cache

    def perf(self, *args):
        return subprocess.run(["perf", *args], cwd=self.tmp, env=self.env, capture_output=True,
                              stdin=subprocess.DEVNULL, timeout=120)

    def record(self, *options, output="perf.data"):
        if not shutil.which("perf"):
            self.skipTest("perf is not installed")
        done = self.perf("record", "-e", "cpu-clock:u", "-F", "2000", "-g", "--user-callchains",
                         "--no-bpf-event", *options, "-o", output, self.program)
        if done.returncode:
            self.skipTest(f"perf cannot record here: {done.stderr.decode()[:200]}")
        if output == "-":
            (self.tmp / "perf.data").write_bytes(done.stdout)

    def functions(self, *options):
        rows = self.json("top", "--samples", *options, "perf.data", env=self.env)
        return {row["name"]: row["total_samples"] for row in rows if row["name"].startswith("game::")}

    def assert_agrees_with_perf_script(self):
        script = self.perf("script", "-i", "perf.data", "--ns", "-F", "tid,time,event,ip,sym").stdout
        samples = [s for s in script.decode().split("\n\n") if "cpu-clock" in s]
        self.assertEqual(
            self.sql("perf.data", "select ts, tid from perf_sample join thread using (utid) order by 1, 2"),
            sorted((int(s.split()[1].strip(":").replace(".", "")), int(s.split()[0])) for s in samples))
        expected = {name: sum(name.split("(")[0] in s for s in samples)
                    for name in ["game::simulate(void*)", "game::bake()"]}
        self.assertGreater(min(expected.values()), 0)
        self.assertEqual(self.functions(), expected)

    def test_a_file_with_switches_and_a_second_event(self):
        self.record("--switch-events", "-e", "page-faults:u")
        self.assert_agrees_with_perf_script()
        script = self.perf("script", "--show-switch-events").stdout
        self.assertEqual(self.value("perf.data", "select count(*) from sched"),
                         script.count(b"PERF_RECORD_SWITCH IN"))
        self.assertEqual(self.value("perf.data", "select count(*) from event"),
                         script.count(b"page-faults"))
        self.assertEqual(self.sql("perf.data", "select name from thread where tid > 0 order by 1"),
                         [("game",), ("game",), ("physics",)])

    def test_compressed(self):
        self.record("-z")
        self.assert_agrees_with_perf_script()

    def test_a_pipe_has_no_build_ids_so_the_file_must_be_untouched(self):
        self.record(output="-")
        self.assert_agrees_with_perf_script()
        later = (self.tmp / "perf.data").stat().st_mtime + 1
        os.utime(self.program, (later, later))
        self.assertEqual(self.functions(), {})
        shutil.copy(PROGRAM, self.tmp / "rebuilt")
        os.utime(self.tmp / "rebuilt", (0, 0))
        os.replace(self.tmp / "rebuilt", self.program)
        self.assertEqual(self.functions(), {})
        self.assertEqual(len(self.functions("--symbols", self.tmp)), 2)

    def test_another_build_is_never_used(self):
        self.record()
        names = self.functions()
        self.assertEqual(len(names), 2)
        build_id = bytes.fromhex(self.value(
            "perf.data", "select build_id from stack_profile_mapping where name like '%/game'"))
        self.program.unlink()
        self.program.write_bytes(PROGRAM.read_bytes().replace(build_id, build_id[::-1]))
        self.assertEqual(self.functions(), names)  # from the cache
        shutil.rmtree(self.tmp / ".debug")
        self.assertEqual(self.functions(), {})
        if shutil.which("objcopy"):
            subprocess.run(["objcopy", "--only-keep-debug", PROGRAM, self.tmp / "kept"], check=True)
            self.assertEqual(self.functions("--symbols", self.tmp), names)


if __name__ == "__main__":
    main()
