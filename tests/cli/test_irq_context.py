"""Whether a waking came from an interrupt, in each source that says."""

from etl_writer import Trace
from kernel_scenes import bundle, message, packed, packet
from support import CORPUS, FIXTURES, Case, main, needs_corpus

CONTEXTS = "select irq_context from thread_state where waker_utid is not null order by ts"


class Sources(Case):
    def contexts(self, trace):
        if isinstance(trace, bytes):
            (self.tmp / "trace").write_bytes(trace)
            trace = "trace"
        return [context for context, in self.sql(trace, CONTEXTS)]

    def test_text(self):
        flags = {"d..2": 0, "dNh3": 1, "d.s4.": 1, "D.H2.": 1, "d.Z2": 1, "d..h1..": 1, "dn..2..": 0,
                 "....": None, "": None}
        text = "".join(f"a-5 [000] {letters} 1.{tid}: sched_waking: comm=b pid={tid} prio=1 target_cpu=0\n"
                       for tid, letters in enumerate(flags, 10))
        self.assertEqual(self.contexts(f"# tracer: nop\n{text}".encode()), list(flags.values()))

    def test_perfetto(self):
        plain = [message(2, message(1, tid, 2, 5, *flags, 20, message(2, tid)))
                 for tid, flags in enumerate([(5, 0x01), (5, 0x09), (5, 0x10), (5, 0), ()], 10)]
        self.assertEqual(self.contexts(bundle(0, *plain)), [0, 1, 1, None, None])
        for flags, contexts in [((12, packed(0xa5, 0x89)), [0, 1]), ((), [None, None])]:
            wakings = message(4, message(1, packed(1), 2, packed(0), 3, packed(5),
                                         7, packed(10, 1), 8, packed(7, 8), *flags))
            self.assertEqual(self.contexts(bundle(0, wakings)), contexts)

    def test_etw(self):
        etl = Trace(8)
        etl.switch(1, 0, 0, 5, state=1)
        for tid, flags in enumerate([0, 1, 6], 10):
            etl.ready(tid, 0, tid, flags)
        self.assertEqual(self.contexts(etl.save(self.tmp, "t.etl")), [0, 1, 0])
        events = [message(2, message(1, tid, 5, 5, 3, message(1, tid, *flags)))
                  for tid, flags in enumerate([(4, 1), (6, 3), (6, 2), ()], 10)]
        self.assertEqual(self.contexts(packet(95, message(1, 0) + b"".join(events))), [1, 1, 0, None])

    def test_a_file_from_before_the_column(self):
        self.assertEqual(self.sql(FIXTURES / "tkl/version-1.tkl", "select state, irq_context from thread_state"),
                         [("Running", None)])

    @needs_corpus
    def test_one_recording_as_text_and_as_binary(self):
        text, binary = (self.contexts(CORPUS / "linux" / name)
                        for name in ("atrace-a.ftrace.txt", "atrace-a.v7.dat"))
        self.assertEqual(set(text), {0, 1})
        self.assertEqual(sorted(text), sorted(binary))


if __name__ == "__main__":
    main()
