"""Real .etl files, against what other readers found in them."""

import json
import lzma
from collections import Counter

from support import CORPUS, Case, expected_values, main, needs_corpus

FOLDER = CORPUS / "etl"
COUNTED = {"cswitch": ["Thread.CSwitch"], "cswitch_batches": ["Thread.CompactCSwitch"],
           "readythread": ["Thread.ReadyThread"], "samples": ["PerfInfo.SampledProfile"],
           "stackwalk": ["StackWalk.Stack"], "baseline.process_start": ["Process.Start"],
           "baseline.process_stop": ["Process.End"], "baseline.process_dcstart": ["Process.DCStart"],
           "baseline.thread_start": ["Thread.Start"], "baseline.thread_stop": ["Thread.End"],
           "baseline.image_dcstart": ["Image.DCStart"], "baseline.image_unload": ["Image.Unload"],
           "baseline.image_load": ["Image.Load", "Process.ImageLoad"]}


@needs_corpus
class Corpus(Case):
    def from_dump(self, trace):
        found = Counter()
        for line in self.tickline("dump", trace, "--format", "json").stdout.splitlines():
            record = json.loads(line)
            fields = record["fields"]
            header = fields["header"]
            source = header.get("provider") or f"kernel.{header['group']:02x}"
            found[f"count.{source}.{header['opcode']}"] += 1
            if record["name"] == "Thread.CSwitch":
                found["cswitch.new_tid_sum"] += fields["NewThreadId"]
                found["cswitch.old_tid_sum"] += fields["OldThreadId"]
                found[f"cswitch.old_state.{fields['OldThreadState']}"] += 1
            if record["name"] == "StackWalk.Stack":
                found["stackwalk.frames"] += len(fields["Stack"])
        return found

    def from_tables(self, trace):
        self.tickline("convert", trace, "-o", "t.tkl", "--force")
        found = dict(self.sql("t.tkl", "select name, value from metadata"))
        types = Counter(dict(self.sql("t.tkl", "select name, count from event_type")))
        found.update({key: sum(types[name] for name in names) for key, names in COUNTED.items()})
        found.update(records=sum(types.values()), **self.json("sql", "t.tkl", """select
            (select value from stats where name = 'etl_events_lost') events_lost,
            (select sum(tid) from perf_sample join thread using (utid)) "samples.tid_sum",
            (select count(callsite_id) from perf_sample) "baseline.samples_not_idle" """)[0])
        for name, count in types.items():
            key = "tl." + name.split(".")[-1]
            found[key] = found.get(key, 0) + count
        for pid, name in self.sql("t.tkl", "select pid, name from process where name is not null"):
            found[f"process.{pid}"] = found[f"baseline.process.{pid}"] = name
        return found

    def from_baselines(self, start_ts):
        found = {}
        for ts, tid, address in self.sql("t.tkl", """select ts, tid, rel_pc + coalesce(start, 0)
                from perf_sample join thread using (utid)
                join stack_profile_callsite c on c.id = callsite_id
                join stack_profile_frame f on f.id = frame_id
                left join stack_profile_mapping m on m.id = mapping order by ts limit 1"""):
            found.update(first_sample_ms=f"{(ts - start_ts) / 1e6:.3f}", first_sample_tid=tid,
                         first_sample_ip=hex(address % 2**64))
        rows = self.sql("t.tkl", """select dense_rank() over (order by ts) - 1, ts, key,
            coalesce(string_value, int_value) from event join args using (arg_set_id)
            where name in ('solar_system.PrimitiveTypesTest', 'MySource.TestEvent')""")
        for index, ts, key, value in rows:
            found[f"event{index}.ms"] = f"{(ts - start_ts) / 1e6:.3f}"
            found[f"event{index}.{key}"] = bool(value) if key == "boolean_type" else value
            found[f"TestEvent.{key}"] = value
        return {f"baseline.{key}": value for key, value in found.items()}

    def check(self, source):
        expected, trace = expected_values(source), source
        if source.suffix == ".xz":
            trace = self.tmp / source.stem
            trace.write_bytes(lzma.decompress(source.read_bytes()))
        found = {**self.from_dump(trace), **self.from_tables(trace)}
        bounds = tuple(int(expected.pop(key)) * 10**9 // int(expected["perf_freq"])
                       for key in ["ts_first_raw", "ts_last_raw"])
        self.assertEqual(self.sql("t.tkl", "select start_ts, end_ts from trace_bounds"), [bounds])
        found.update(self.from_baselines(bounds[0]))
        del expected["sha256"], expected["bytes"]
        self.assertEqual({key: str(found.get(key)) for key in expected}, expected)
        self.assertEqual(set(self.losses("t.tkl")),
                         {"etl_stack_keys_undefined", "mismatched_sched_switch_tids"}
                         if source.name.startswith("filtrace") else set())  # trimmed by its author

    def test_expected_values(self):
        sources = sorted([*FOLDER.glob("*.etl"), *FOLDER.glob("*.etl.xz")])
        self.assertEqual(len(sources), 14)
        for source in sources:
            with self.subTest(source.name):
                self.check(source)

    def test_activities_pair_by_their_id(self):
        self.assertEqual(self.sql(FOLDER / "perfview-diaghub-user.etl",
                                  "select sum(dur >= 0), sum(dur < 0) from slice"), [(53, 58)])

    def test_disk_operations_start_when_they_were_issued(self):
        trace = FOLDER / "perfview-net452-x64.etl"
        issued = set(self.sql(trace, """select ts / 1000000, extract_arg(arg_set_id, 'Irp')
                                        from event where name = 'DiskIo.ReadInit'"""))
        reads = self.sql(trace, """select ts / 1000000, extract_arg(arg_set_id, 'Irp')
                                   from slice where name = 'DiskRead'""")
        self.assertEqual(len(reads), 1208)
        self.assertGreater(sum(read in issued for read in reads), 1150)


if __name__ == "__main__":
    main()
