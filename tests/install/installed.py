"""What the tests of installing share. `make test-install` builds the packages and runs them."""

import functools
import os
import re
import subprocess
import tempfile
from pathlib import Path

import lttng_daemon
from support import BUILD, ROOT, TICKLINE, Case

VERSION = re.search(r"tickline VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
NO_LTTNG = lttng_daemon.why_unavailable(BUILD)
SCRATCH = tempfile.TemporaryDirectory(prefix="tickline-install-")

# Frame 7 is slow.
GAME = """
#include <tickline/probe.h>
#if __has_include("base/error.h") || defined(_FILE_OFFSET_BITS)
#error "tickline's own build has leaked into ours"
#endif
int main(void)
{
    TKL_FRAME("game");
    for (int frame = 0; frame < 20; frame++) {
        {
            TKL_ZONE("Update");
            for (volatile int i = 0; i < (frame == 7 ? 100000000 : 1000);)
                i = i + 1;
        }
        TKL_FRAME("game");
    }
    return 0;
}
"""


def run(*words, cwd=SCRATCH.name, **variables):
    """The output of a command that must succeed."""
    done = subprocess.run(list(map(str, words)), cwd=cwd, text=True, stdin=subprocess.DEVNULL,
                          capture_output=True, timeout=900, env={**os.environ, **variables})
    if done.returncode:
        raise AssertionError(f"{words} exited with {done.returncode}\n{done.stdout[-3000:]}{done.stderr}")
    return done.stdout


def package(ending):
    [found] = (ROOT / "build/packages").glob(f"tickline?{VERSION}[-_]*{ending}")
    return found


@functools.cache
def prefix():
    """Where `cmake --install` has put the build. Naming its one component spares install_manifest.txt."""
    folder = Path(SCRATCH.name, "prefix")
    run("cmake", "--install", BUILD, "--prefix", folder, "--component", "Unspecified")
    return folder


@functools.cache
def commands():
    return re.findall(r"^  (\w+)  ", run(TICKLINE, "--help"), re.M)


@functools.cache
def options(command):
    return re.findall(r"^  (?:-\w,|   ) (--[-\w]+)", run(TICKLINE, command, "--help"), re.M)


def cmake_from_manual(word):
    blocks = re.findall(r"```cmake\n(.*?)```", (ROOT / "docs/install.md").read_text(), re.S)
    [block] = [block for block in blocks if word in block]
    return block


class Installed(Case):
    def game_project(self, lines, language="C"):
        source = self.tmp / "game" / ("game.c" if language == "C" else "game.cpp")
        source.parent.mkdir(exist_ok=True)
        source.write_text(GAME)
        (source.parent / "CMakeLists.txt").write_text(
            f"cmake_minimum_required(VERSION 3.16)\nproject(game {language})\n"
            f"add_executable(game {source.name})\n{lines}")
        return source.parent

    def build(self, project, *options, **variables):
        folder = Path(tempfile.mkdtemp(dir=self.tmp))
        run("cmake", "-S", project, "-B", folder, "-G", "Ninja", *options, **variables)
        run("cmake", "--build", folder, **variables)
        return folder

    def assert_finds_the_hitch(self, tickline, game):
        """The main job. `tickline` is the words that start the program. Gives the recording."""
        trace = Path(tempfile.mkdtemp(dir=self.tmp), "run.tkl")
        run(*tickline, "record", "--no-system", "-o", trace.name, "--", game, cwd=trace.parent)
        self.assertRegex(run(*tickline, "summary", trace.name, cwd=trace.parent), r"Frames +20 ")
        self.assertRegex(run(*tickline, "why", trace.name, cwd=trace.parent), r"^Frame 7 took .*\n.* Update")
        return trace
