"""Each way to get tickline runs the main job, and links other people's programs, away from the checkout."""

import re
import shlex
import shutil
import tempfile
import unittest
import zipfile
from pathlib import Path

import lttng_daemon
import manual
from installed import GAME, NO_LTTNG, VERSION, Installed, cmake_from_manual, package, prefix, run
from support import BUILD, FIXTURES, ROOT
from viewing import Viewer

READER = """
add_executable(longest_zones "{}/share/doc/tickline/examples/longest_zones.c")
target_link_libraries(longest_zones tickline::library)
"""


class Prefix(Installed):
    """Checks of an installed tree."""

    def unpacked(self):
        """A folder with a plain name, since pkg-config's output goes through a shell's splitting."""
        return Path(self.enterContext(tempfile.TemporaryDirectory(prefix="tickline-unpacked-")))

    def compile_with_pkg_config(self, root, source, module, compiler="cc", *flags):
        words = run("pkg-config", "--cflags", "--libs", f"{module} = {VERSION}",
                    PKG_CONFIG_PATH=str(root / "lib/pkgconfig"))
        program = self.tmp / f"{Path(source).stem}.exe"
        run(compiler, source, *shlex.split(words), *flags, "-o", program)
        return program

    def game_source(self):
        (self.tmp / "game.c").write_text(GAME)
        return self.tmp / "game.c"

    def assert_names_no_build(self, root):
        for file in [*root.glob("lib*/pkgconfig/*"), *root.glob("lib*/cmake/tickline/*")]:
            self.assertNotIn(str(ROOT), file.read_text())

    def assert_serves_the_timeline(self, root, trace):
        viewer = Viewer(self, "view", "--no-browser", trace, program=root / "bin/tickline")
        self.assertEqual(viewer.get("/main.js").data, (ROOT / "web/main.js").read_bytes())
        self.assertIn("game", str(viewer.catalog()))

    def assert_works_with_pkg_config(self, root):
        self.assert_names_no_build(root)
        self.assertEqual(run(root / "bin/tickline", "--version"), f"tickline {VERSION}\n")
        game = self.compile_with_pkg_config(root, self.game_source(), "tickline-probe")
        trace = self.assert_finds_the_hitch([root / "bin/tickline"], game)
        self.assert_serves_the_timeline(root, trace)
        examples = root / "share/doc/tickline/examples"
        reader = self.compile_with_pkg_config(root, examples / "longest_zones.c", "tickline")
        self.assertIn("frame 7 took", run(reader, trace))
        analyzer = self.compile_with_pkg_config(root, examples / "utrace_frames.c", "tickline")
        self.assertIn("frame 1 begins", run(analyzer, FIXTURES / "utrace/frames.utrace"))


class Install(Prefix):
    def test_pkg_config(self):
        self.assert_works_with_pkg_config(prefix())

    def test_the_probe_as_one_file(self):
        run("cc", "-DTICKLINE_ENABLE", f"-I{prefix()}/include", self.game_source(),
            prefix() / "share/tickline/tickline-probe.c", "-o", self.tmp / "game")
        self.assert_finds_the_hitch([prefix() / "bin/tickline"], self.tmp / "game")

    @unittest.skipIf(NO_LTTNG, NO_LTTNG)
    def test_record_finds_the_lttng_provider(self):
        game = self.compile_with_pkg_config(prefix(), self.game_source(), "tickline-probe")
        with lttng_daemon.Daemon(BUILD) as user:
            root = shutil.copytree(prefix(), user.home / "prefix")
            user.run(root / "bin/tickline", "record", "--lttng", "-o", "trace", "--", user.share(game),
                     env=dict.fromkeys(["TICKLINE_BACKEND", "TICKLINE_LTTNG_LIBRARY"]))
            self.assertEqual(self.value(user.home / "trace", "select count(*) from frame where dur > 0"), 20)

    def test_a_shipping_build_has_no_probe(self):
        built = self.build(self.game_project(cmake_from_manual("find_package")),
                           f"-DCMAKE_PREFIX_PATH={prefix()}", "-DCMAKE_BUILD_TYPE=Release")
        self.assertNotIn(b"tkl_", (built / "game").read_bytes())


class Tarball(Prefix):
    def test_from_any_folder_with_cmake(self):
        run("tar", "-xf", package(".tar.gz"), cwd=self.tmp)
        [root] = self.tmp.glob("tickline-*")
        root = root.rename(self.tmp / "moved here")
        project = self.game_project(cmake_from_manual("find_package") + READER.format(root))
        built = self.build(project, f"-DCMAKE_PREFIX_PATH={root}", "-DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON")
        trace = self.assert_finds_the_hitch([root / "bin/tickline"], built / "game")
        self.assertIn("frame 7 took", run(built / "longest_zones", trace))
        self.assert_serves_the_timeline(root, trace)


class Debian(Prefix):
    def setUp(self):
        super().setUp()
        self.deb = package(".deb")
        self.root = self.unpacked()
        run("dpkg-deb", "--extract", self.deb, self.root)

    def field(self, name):
        return [item.split()[0] for item in run("dpkg-deb", "--field", self.deb, name).split(",")]

    def test_unpacked(self):
        self.assert_works_with_pkg_config(self.root / "usr")
        for file in ["man/man1/tickline-why.1.gz", "zsh/vendor-completions/_tickline", "doc/tickline/copyright"]:
            self.assertTrue((self.root / "usr/share" / file).is_file(), file)

    def test_depends_on_all_that_is_linked_or_loaded(self):
        sources = "".join(file.read_text() for file in (ROOT / "src").rglob("*.c"))
        loaded = re.findall(r'^TKL_LIBRARY\(\w+, "(.*?)"', sources, re.M)
        linked = re.findall(r"NEEDED +(\S+)", run("objdump", "-p", self.root / "usr/bin/tickline"))
        self.assertLessEqual({"libdw.so.1", "libcivetweb.so.1"}, set(loaded))
        provided = run("dpkg-query", "--listfiles", *self.field("Depends"))
        for library in [*loaded, *linked, "libzip.so."]:
            self.assertTrue(f"/{library}" in provided, library)
        self.assertIn("libsqlite3-dev", self.field("Suggests"))

    def test_apt_would_install_it(self):
        self.assertRegex(run("apt-get", "install", "--simulate", "--reinstall", self.deb),
                         rf"Inst tickline .*\({VERSION} ")

    def test_root_owns_the_files_and_only_it_may_write(self):
        for line in run("dpkg-deb", "--contents", self.deb).splitlines():
            self.assertRegex(line, r"^[-d]rw.r-.r-. root/root ")


class Windows(Prefix):
    def test_under_wine(self):
        folder = self.unpacked()
        zipfile.ZipFile(package(".zip")).extractall(folder)
        [root] = folder.iterdir()
        self.assert_names_no_build(root)
        self.assertLessEqual({"libzstd", "libzip", "sqlite3", "civetweb", "mingw-w64-common"},
                             {file.stem for file in root.glob("share/doc/tickline/licences/*")})
        compiler = "x86_64-w64-mingw32-gcc-win32"
        game = self.compile_with_pkg_config(root, self.game_source(), "tickline-probe", compiler)
        source = root / "share/doc/tickline/examples/longest_zones.c"
        reader = self.compile_with_pkg_config(root, source, "tickline", compiler, "-static")
        built = self.build(self.game_project(cmake_from_manual("find_package") + READER.format(root)),
                           f"-DCMAKE_PREFIX_PATH={root}", "--toolchain", ROOT / "cmake/MinGW.cmake")
        wine = ROOT / "build/windows/wine"
        for game, reader in [(game, reader), (built / "game.exe", built / "longest_zones.exe")]:
            trace = self.assert_finds_the_hitch([wine, root / "bin/tickline.exe"], f"Z:{game}")
            self.assertIn("frame 7 took", run(wine, reader, trace.name, cwd=trace.parent))

        [block] = [block for block in manual.blocks(ROOT / "docs/windows.md") if "game.exe" in block.text]
        shutil.copy(self.game_source(), root)
        run("bash", "-ec", f'tickline() {{ "{wine}" bin/tickline.exe "$@"; }}\n{block.text}', cwd=root)
        [trace] = root.glob("*.tkl")
        self.assertEqual(self.value(trace, "select count(*) from frame where dur > 0"), 20)


class Repository(Installed):
    @classmethod
    def setUpClass(cls):
        """All that a commit of this tree would hold, whether or not the tree is in git."""
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="tickline-git-")))
        git = ["git", f"--git-dir={cls.folder}/tickline.git", "-c", "user.name=test", "-c", "user.email="]
        run(*git, "init", "--bare", "--initial-branch=main")
        run(*git, f"--work-tree={ROOT}", "add", "--all", cwd=ROOT)
        run(*git, f"--work-tree={ROOT}", "commit", "--quiet", "--message=All", cwd=ROOT)
        cls.url = (cls.folder / "tickline.git").as_uri()

    def test_a_clone_runs_the_demo(self):
        """Without optimisation, which takes a third as long to build."""
        run("git", "clone", self.url, cwd=self.folder)
        out = run("make", "demo", "PRESET=debug", cwd=self.folder / "tickline", MAKEFLAGS="")
        self.assertRegex(out, r"Frames +900 in series game")
        self.assertEqual(run("git", "status", "--porcelain", cwd=self.folder / "tickline"), "")

    def test_a_game_fetches_the_probe_and_needs_nothing_else(self):
        poison = self.tmp / "poison"
        poison.mkdir()
        for header in "sqlite3 zstd lz4 zlib zip xxhash cbor libelf gelf histedit civetweb cmocka".split():
            (poison / f"{header}.h").write_text("#error this machine lacks it\n")
        project = self.game_project(cmake_from_manual("FetchContent") + "install(TARGETS game)\n", "CXX")
        built = self.build(project, f"-DTICKLINE_URL={self.url}", "-DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON",
                           f"-DCMAKE_FIND_ROOT_PATH={self.tmp}/nowhere",
                           *(f"-DCMAKE_FIND_ROOT_PATH_MODE_{kind}=ONLY" for kind in ["LIBRARY", "INCLUDE"]),
                           CPATH=str(poison), PKG_CONFIG_LIBDIR=str(poison))
        self.assert_finds_the_hitch([prefix() / "bin/tickline"], built / "game")

        needed = re.findall(r"NEEDED +(\w+)", run("objdump", "-p", built / "game"))
        self.assertLessEqual(set(needed), {"libc", "libstdc", "libgcc_s", "libm", "libdl", "libpthread", "ld"})
        [compile_game] = [line for line in run("ninja", "-C", built, "-t", "commands").splitlines()
                          if re.search(r" -c .*/game\.cpp", line)]
        self.assertNotRegex(compile_game, r" -[WfO]")
        self.assertIn("CMAKE_BUILD_TYPE:STRING=\n", (built / "CMakeCache.txt").read_text())
        run("cmake", "--install", built, "--prefix", self.tmp / "shipped")
        self.assertEqual([file.name for file in (self.tmp / "shipped").rglob("*")], ["bin", "game"])

    def test_a_game_with_strict_warnings_and_unity_builds_adds_the_folder(self):
        project = self.game_project(f'add_subdirectory("{ROOT}" tickline)\n'
                                    "target_link_libraries(game tickline::probe)\n")
        built = self.build(project, "-DCMAKE_UNITY_BUILD=ON", CFLAGS="-Wall -Wextra -Wpedantic -Werror")
        self.assert_finds_the_hitch([prefix() / "bin/tickline"], built / "game")

    def test_without_the_tests_neither_cmocka_nor_cxx_is_looked_for(self):
        run("cmake", "-S", ROOT, "-B", self.tmp, "-G", "Ninja", "-DTICKLINE_TESTS=OFF", CXX="false")
        self.assertNotIn("CMOCKA", (self.tmp / "CMakeCache.txt").read_text())

    def test_the_probe_alone_can_be_installed(self):
        built = self.build(ROOT, "-DTICKLINE_PROBE_ONLY=ON", "-DCMAKE_BUILD_TYPE=Debug",
                           "-DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON")
        run("cmake", "--install", built, "--prefix", self.tmp / "probe")
        game = self.build(self.game_project(cmake_from_manual("find_package")),
                          f"-DCMAKE_PREFIX_PATH={self.tmp}/probe") / "game"
        self.assert_finds_the_hitch([prefix() / "bin/tickline"], game)
