"""The probe as compilers see it: the header, and the library as one file."""

import re
import shutil
import subprocess
import unittest

from marks_expected import check_marks
from support import BUILD, ROOT, Case, main

EVERY_MACRO = """
#include <tickline/probe.h>
const char *absent(void);
int absent_number(void);
int run(int count, char **texts, size_t size, double real, int64_t ns);
int run(int count, char **texts, size_t size, double real, int64_t ns)
{
    {
        TKL_ZONE("marker"); TKL_ZONE("marker");
        TKL_ZONE_IN("marker", "marker");
    }
    TKL_BEGIN("marker");
    TKL_BEGIN_TEXT(absent(), count);
    TKL_END();
    TKL_SPAN("marker", absent(), size, TKL_NOW_NS(), ns);
    TKL_SPAN(NO_TRACK, "marker", 6, ns, size);
    TKL_ARG_INT("marker", absent_number());
    TKL_ARG_REAL("marker", real);
    TKL_ARG_TEXT("marker", absent(), size);
    if (count) TKL_FRAME("marker"); else TKL_INSTANT("marker");
    TKL_COUNTER("marker", absent_number());
    TKL_LOG(TKL_LEVEL_ERROR, absent(), 6);
    TKL_THREAD_NAME(texts[0]);
    TKL_ASYNC_BEGIN("marker", absent());
    TKL_ASYNC_END("marker", ns);
    TKL_FLOW_OUT(count);
    TKL_FLOW_IN(absent_number());
    TKL_WAIT_BEGIN("marker", &count);
    TKL_WAIT_END();
    TKL_SIGNAL(texts);
    TKL_FIBER_ENTER(size);
    TKL_FIBER_LEAVE();
    return 0;
}
"""
STANDARDS = ["c11", "c17", "c++11", "c++14", "c++17", "c++20"]
GCC = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Wsign-conversion", "-Wundef",
       "-Wcast-qual", "-Wcast-align", "-Wdouble-promotion", "-Wredundant-decls"]
WARNINGS = {
    ("gcc", "c"): [*GCC, "-Wbad-function-cast", "-Wstrict-prototypes", "-Wc++-compat"],
    ("gcc", "c++"): [*GCC, "-Wold-style-cast", "-Wuseless-cast", "-Wzero-as-null-pointer-constant",
                     "-Weffc++"],
    ("clang", "c"): ["-Weverything"],
    ("clang", "c++"): ["-Weverything", "-Wno-c++98-compat-pedantic"],
}


def compile_text(compiler, standard, source, *flags):
    language = re.sub(r"\d", "", standard)
    return subprocess.run(
        [compiler, "-x", language, f"-std={standard}", *WARNINGS[compiler, language],
         f"-DNO_TRACK={'NULL' if language == 'c' else 'nullptr'}", f"-I{ROOT}/include", "-S", "-o",
         "-", *flags, "-"], input=source, text=True, capture_output=True)


def each_compiler(standards=STANDARDS):
    return [(compiler, standard) for compiler in filter(shutil.which, ["gcc", "clang"])
            for standard in standards]


class Header(Case):
    def test_off_by_default_leaves_no_symbol_string_or_instruction(self):
        bare = re.sub(r"(?m)^ .*TKL_.*\n", "", EVERY_MACRO)
        for compiler, standard in each_compiler():
            done = compile_text(compiler, standard, EVERY_MACRO)
            self.assertEqual(done.stderr, "")
            self.assertNotRegex(done.stdout, "tkl|marker|absent")
        for compiler, standard in each_compiler(["c11", "c++11"]):
            marked, unmarked = (compile_text(compiler, standard, source, "-O1").stdout
                                for source in (EVERY_MACRO, bare))
            self.assertIn("run", marked)
            self.assertEqual(marked, unmarked)

    def test_on_is_free_of_warnings(self):
        for compiler, standard in each_compiler():
            done = compile_text(compiler, standard, EVERY_MACRO, "-DTICKLINE_ENABLE")
            self.assertEqual(done.stderr, "")
            self.assertIn("tkl_probe_begin", done.stdout)

    def test_a_name_must_be_constant(self):
        source = EVERY_MACRO.replace('TKL_BEGIN("marker")', "TKL_BEGIN(texts[0])")
        for compiler, standard in each_compiler(["c11", "c++11"]):
            done = compile_text(compiler, standard, source, "-DTICKLINE_ENABLE")
            self.assertIn("constant", done.stderr)

    @unittest.skipUnless(shutil.which("clang"), "needs clang")
    def test_extensions_stay_behind_guards(self):
        """For MSVC's target clang does not claim to be GCC, so it takes the paths that MSVC does."""
        without_zones = re.sub(r".*TKL_ZONE.*", "", EVERY_MACRO)
        for target in "x86_64-pc-windows-msvc", "i686-pc-windows-msvc":
            flags = [f"--target={target}", "-ffreestanding", "-DTICKLINE_ENABLE"]
            for standard, source in ("c11", without_zones), ("c++14", EVERY_MACRO):
                self.assertEqual(compile_text("clang", standard, source, *flags).stderr, "")
                text = compile_text("clang", standard, source, *flags, "-E", "-P").stdout
                self.assertNotRegex(text[text.index("tkl_probe_site"):], r"\b__\w")


class OneFile(Case):
    def build(self, *flags):
        shutil.copy(BUILD / "tickline-probe.c", self.tmp)
        subprocess.run(["cc", "-std=c11", "-Wall", "-Werror", "-c", "tickline-probe.c", *flags],
                       cwd=self.tmp, check=True)
        subprocess.run(["cc", "-DTICKLINE_ENABLE", f"-I{ROOT}/include", "-o", "marks",
                        ROOT / "tests/programs/marks.c", "tickline-probe.o"], cwd=self.tmp, check=True)

    def test_it_needs_no_other_file_flag_or_library(self):
        self.build()
        self.tickline("record", "-o", "t.tkl", "--", "./marks")
        check_marks(self, "t.tkl")

    def test_a_back_end_fixed_at_build_time_wins(self):
        self.build("-DTICKLINE_BACKEND=ring")
        self.tickline("record", "-o", "t.tkl", "--", "env", "TICKLINE_BACKEND=etw", "./marks")
        check_marks(self, "t.tkl", ["zones"])


if __name__ == "__main__":
    main()
