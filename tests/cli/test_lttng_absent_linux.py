"""What can be tested of the LTTng back end without LTTng."""

import shutil
import subprocess

import lttng_daemon
from marks_expected import check_marks
from support import BUILD, ROOT, Case, main

PROGRAMS = BUILD / "tests/programs"


class Unavailable(Case):
    def complaint(self, program, library):
        done = subprocess.run([program], cwd=BUILD, check=True, capture_output=True, text=True,
                              env={"TICKLINE_BACKEND": "lttng", "TICKLINE_LTTNG_LIBRARY": library})
        self.assertRegex(done.stderr, r"\Atickline: the lttng back end is not available: .*\n\Z")
        return done.stderr

    def test_a_provider_that_is_missing_or_is_no_provider(self):
        marks = PROGRAMS / "marks"
        self.assertIn("No such file", self.complaint(marks, "/absent.so"))
        self.assertIn("absolute", self.complaint(marks, f"./{lttng_daemon.PROVIDER}"))
        shutil.copy(ROOT / "LICENSE", self.tmp)
        self.assertIn("ELF", self.complaint(marks, str(self.tmp / "LICENSE")))

    def test_a_static_program_links_and_runs(self):
        link = subprocess.run(["cc", "-static", "-pthread", "-DTICKLINE_ENABLE", "-I", ROOT / "include",
                               ROOT / "tests/programs/marks.c", BUILD / "tickline-probe.c",
                               "-o", self.tmp / "static"], check=True, capture_output=True, text=True)
        self.assertNotIn("function `lttng_", link.stderr)  # as a warning about dlopen would say
        self.assertIn("static", self.complaint(self.tmp / "static", str(BUILD / lttng_daemon.PROVIDER)))


class Stored(Case):
    def test_a_recording_of_every_macro(self):
        trace = ROOT / "tests/fixtures/ctf_marks"
        check_marks(self, trace)
        self.assertEqual(self.losses(trace), {})
        self.assertEqual(self.sql(trace, "select source_file, source_line from slice where name = 'job'"),
                         [("tests/programs/marks.c", 18)])


if __name__ == "__main__":
    main()
