"""--symbols, with real ELF files and the stacks that those programs print."""

import os
import shutil
import subprocess

from platform_trace import Trace
from support import BUILD, Case, linux_only, main

MOVABLE = BUILD / "tests/programs/stack_movable"
FIXED = BUILD / "tests/programs/stack_fixed"
IDS = {MOVABLE: bytes(range(1, 21)), FIXED: bytes(range(0xA1, 0xA9))}
STACK = ["main", "game::tick(int)", "game::tick(int)", "leave()", "print_stack"]


@linux_only("ELF symbols")
class Symbols(Case):
    def setUp(self):
        super().setUp()
        self.folder = self.tmp / "symbols"
        (self.folder / "deep/er").mkdir(parents=True)

    def trace_of(self, program, build_id):
        base, *stack = (int(word, 16) for word in subprocess.check_output([program]).split())
        trace = Trace()
        trace.load("/opt/Game", base, 0x10000, build_id)
        trace.sample(7, 1000, *reversed(stack[:len(STACK)]))
        return trace.save(self.tmp)

    def names(self, trace, *args):
        return [row["name"] for row in self.json("top", trace, "--tree", *args)]

    def assert_named(self, trace):
        self.assertEqual(self.names(trace, "--symbols", self.folder), STACK)

    def assert_unnamed(self, trace, warning):
        for name in self.names(trace, "--symbols", self.folder):
            self.assertRegex(name, r"^Game\+0x[0-9a-f]+$")
        self.assertRegex(self.tickline("top", trace, "--symbols", self.folder).err, warning)

    def test_the_build_id_finds_a_file_of_any_name(self):
        shutil.copy(MOVABLE, self.folder / "deep/er/one")
        (self.folder / "Game").symlink_to(FIXED)
        for program, build_id in [*IDS.items(), (MOVABLE, IDS[MOVABLE][:16]),
                                  (FIXED, IDS[FIXED] + bytes(8))]:
            self.assert_named(self.trace_of(program, build_id))

    def test_functions_gather_their_addresses(self):
        trace = self.trace_of(MOVABLE, IDS[MOVABLE])
        self.assertIn({"name": "game::tick(int)", "module": "Game", "self_samples": 0,
                       "total_samples": 1}, self.json("top", trace, "--symbols", MOVABLE.parent))

    def test_another_build_is_reported_and_never_used(self):
        shutil.copy(MOVABLE, self.folder / "Game")
        for build_id in [IDS[MOVABLE][:19] + b"x", IDS[MOVABLE][:8], IDS[MOVABLE] + b"x"]:
            self.assert_unnamed(self.trace_of(MOVABLE, build_id),
                                f"symbols/Game has build id {IDS[MOVABLE].hex()}, "
                                f"but the trace has {build_id.hex()}")

    def test_with_no_id_the_name_decides_unless_two_builds_share_it(self):
        trace = self.trace_of(MOVABLE, bytes(16))
        shutil.copy(MOVABLE, self.folder / "Other")
        self.assert_unnamed(trace, "^$")
        self.assertEqual(self.value(trace, "select detail from stats where name = "
                                    "'symbol_file_missing'", "--symbols", self.folder), "Game")
        shutil.copy(MOVABLE, self.folder / "Game")
        self.assert_named(trace)
        shutil.copy(FIXED, self.folder / "deep/Game")
        self.assert_unnamed(trace, "different builds")

    def test_a_debug_file_beside_a_stripped_program(self):
        subprocess.run(["objcopy", "--strip-all", FIXED, self.folder / "Game"], check=True)
        self.assert_unnamed(self.trace_of(FIXED, IDS[FIXED]), "^$")
        subprocess.run(["objcopy", "--only-keep-debug", FIXED, self.folder / "Game.debug"], check=True)
        for build_id in [IDS[FIXED], b""]:
            self.assert_named(self.trace_of(FIXED, build_id))

    def test_names_reach_a_tkl_before_or_after_it_is_saved(self):
        trace = self.trace_of(MOVABLE, IDS[MOVABLE])
        shutil.copy(MOVABLE, self.folder)
        self.tickline("convert", trace, "-o", "named.tkl", "--symbols", self.folder)
        self.tickline("convert", trace, "-o", "bare.tkl")
        self.tickline("convert", "bare.tkl", "-o", "later.tkl", "--symbols", self.folder)
        for file, *args in [("named.tkl",), ("later.tkl",), ("bare.tkl", "--symbols", self.folder)]:
            self.assertEqual(self.names(file, *args), STACK)
            self.assertEqual(self.sql(file, "select name from slice order by depth", *args),
                             [(name,) for name in STACK])
            for table in ["slice", "stack_profile_frame"]:
                query = f"select count(*) from {table} where name = 'game::tick(int)'"
                self.assertEqual(self.value(file, query, *args), 2)

    def test_other_files_do_no_harm(self):
        whole = MOVABLE.read_bytes()
        for size in range(0, len(whole), len(whole) // 50):
            (self.folder / f"cut{size}").write_bytes(whole[:size])
        os.mkfifo(self.folder / "pipe")
        (self.folder / "loop").symlink_to(self.folder)
        (self.folder / "dangling").symlink_to("nowhere")
        shutil.copy(MOVABLE, self.folder / "whole")
        self.assert_named(self.trace_of(MOVABLE, IDS[MOVABLE]))

    def test_a_wrong_folder_is_an_error(self):
        trace = self.trace_of(MOVABLE, b"")
        for path, cause in [("nowhere", "No such file"), (MOVABLE, "Not a directory")]:
            self.assertRegex(self.tickline("top", trace, "--symbols", path, status=1).err,
                             f"{path}: cannot read the folder: {cause}")


if __name__ == "__main__":
    main()
