"""The macros beyond zones: arguments, logs, spans, async work, flows, waits and fibers."""

from marks_expected import check_marks
from support import main
from test_probe import PROGRAMS, ProbeCase


class Marks(ProbeCase):
    def test_every_macro(self):
        self.record(PROGRAMS / "marks")
        check_marks(self, "t.tkl")

    def test_they_survive_conversion(self):
        self.record(PROGRAMS / "marks")
        self.tickline("convert", "t.tkl", "-o", "again.tkl")
        check_marks(self, "again.tkl")


if __name__ == "__main__":
    main()
