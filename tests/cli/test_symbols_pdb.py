"""--symbols, with real PE and PDB files that clang and lld make."""

import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path
from struct import pack, unpack_from

from etl_writer import Trace
from support import BUILD, WINDOWS, Case, main

TOOLS = ["clang", "lld-link", "llvm-symbolizer"]
SOURCE = """namespace game { int tick(int n) { return n + %d; } }
extern "C" int start() { return game::tick(1); }"""
BASE = 0x7FF600000000
BARE = r"^Game.exe\+0x\w+ Game.exe\+0x\w+$"

needs_symbolizer = unittest.skipIf(
    WINDOWS and not Path(os.environ.get("WINEPATH", "/"), "llvm-symbolizer.exe").exists(),
    "needs llvm-symbolizer.exe, in the folder that WINEPATH names")


@unittest.skipUnless(all(map(shutil.which, TOOLS)), f"needs {', '.join(TOOLS)}")
class Pdb(Case):
    def link(self, folder, number=1, target="x86_64"):
        folder = self.tmp / folder
        folder.mkdir(parents=True)
        subprocess.run(["clang", f"--target={target}-pc-windows-msvc", "-g", "-gcodeview", "-c", "-xc++",
                        "-", "-o", "game.obj"], input=(SOURCE % number).encode(), cwd=folder, check=True)
        subprocess.run(["lld-link", "/debug", "/entry:start", "/subsystem:console", "/nodefaultlib",
                        "/map:game.map", "/out:Game.exe", "game.obj"], cwd=folder, check=True)
        return folder

    def trace_of(self, folder, merged=True, dated=False):
        image = (folder / "Game.exe").read_bytes()
        [header] = unpack_from("<I", image, 0x3C)
        [link_time], [size] = unpack_from("<I", image, header + 8), unpack_from("<I", image, header + 80)
        pdb_id = image[image.index(b"RSDS") + 4:][:20]
        stack = [BASE + 0x1000 + int(offset, 16) + 2 for offset in
                 re.findall(r"0001:(\w+) +\S*(?:tick|start)", (folder / "game.map").read_text())]
        t = Trace()
        t.image(1, 3, 10, BASE, size, r"\games\Game.exe", pdb_id if merged else None, link_time * dated)
        t.sample(2, 11, stack[0])
        t.stack(3, 2, 11, *stack)
        return t.save(self.tmp)

    def top(self, trace, folder, **options):
        done = self.tickline("top", trace, "--tree", "--format", "tsv", "--symbols", folder, **options)
        header, *rows = [line.split("\t") for line in done.out.splitlines()]
        return " ".join(row[header.index("name")] for row in rows), done.err

    def assert_named(self, trace, folder, **options):
        names, warnings = self.top(trace, folder, **options)
        self.assertRegex(names, r"^start .*game::tick")
        self.assertEqual(warnings, "")

    def assert_refused(self, trace, folder, warning, **options):
        names, warnings = self.top(trace, folder, **options)
        self.assertRegex(names, BARE)
        self.assertRegex(warnings, warning)

    @needs_symbolizer
    def test_the_identity_finds_the_binary(self):
        for target in ["x86_64", "i686"]:
            folder = self.link(f"symbols/{target} $(x) " + ("%PATH% & y" if WINDOWS else '"; y'), target=target)
            self.assert_named(self.trace_of(folder), "symbols",
                              env={**os.environ, "LLVM_SYMBOLIZER_OPTS": "--functions=none"})
        self.assert_named(self.trace_of(folder, merged=False, dated=True), folder)

    def test_another_build_is_never_used(self):
        ours, other = self.link("ours"), self.link("other", 2)
        trace = self.trace_of(ours)
        self.assert_refused(trace, other, "other/Game.exe has build id")
        shutil.copy(ours / "Game.exe", other)
        self.assert_refused(trace, other, "does not have its own PDB")
        (other / "Game.pdb").unlink()  # though the path in the binary leads to one
        self.assert_refused(trace, other, "does not have its own PDB")
        self.assert_refused(self.trace_of(ours, merged=False), ours, "the trace has none")

    @needs_symbolizer
    def test_cut_files_do_no_harm(self):
        whole = self.link("symbols/whole")
        for name, intact in [("Game.exe", "Game.pdb"), ("Game.pdb", "Game.exe")]:
            data = (whole / name).read_bytes()
            for size in range(0, len(data) // 2, len(data) // 40):
                folder = self.tmp / f"symbols/cut-{name}-{size}"
                folder.mkdir()
                shutil.copy(whole / intact, folder)
                (folder / name).write_bytes(data[:size] + pack("<I", 0xFFFFFFFF) * 4)
        self.assert_named(self.trace_of(whole), "symbols")

    if WINDOWS:
        def test_a_stand_in_is_run_from_the_path_and_not_from_the_current_folder(self):
            folder = self.link("symbols & %PATH%")
            trace = self.trace_of(folder)
            shutil.copy(BUILD / "tests/programs/symbolizer.exe", self.tmp / "llvm-symbolizer.exe")
            self.assert_refused(trace, folder, "cannot run llvm-symbolizer", env={})
            names, warnings = self.top(trace, folder, env={"WINEPATH": str(self.tmp), "LLVM_SYMBOLIZER_OPTS": "-x"})
            self.assertRegex(names + warnings, r"^at_0x10\w\w at_0x1002$")

    def test_a_missing_symbolizer_is_named(self):
        folder = self.link("symbols")
        self.assert_refused(self.trace_of(folder), folder, "cannot run llvm-symbolizer",
                            env={"PATH": str(self.tmp)})


if __name__ == "__main__":
    main()
