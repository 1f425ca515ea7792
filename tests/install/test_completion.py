"""Completion, by pressing Tab in real shells."""

import os
import pty
import re
import select
import shutil
import signal
import time

from installed import Installed, commands, options, prefix, run
from support import FIXTURES, TICKLINE

# What is typed, and what Tab adds to it.
CASES = [
    ("tickline summ", "ary"),
    ("tickline help conv", "ert"),
    ("tickline --vers", "ion"),
    ("tickline why --sli", "ce"),
    ("tickline why ca", "pture.utrace"),
    ("tickline top capture.utrace --tre", "e"),
    ("tickline top --format j", "son"),
    ("tickline top --format=j", "son"),
    ("tickline top --format=json --sort ma", "x"),
    ("tickline top --format=json ca", "pture.utrace"),
    ("tickline convert --format sv", "g"),
    ("tickline convert a -o ca", "pture.utrace"),
    ("tickline convert a --output=ca", "pture.utrace"),
    ("tickline top --symbols bu", "ild/"),
    ("tickline top --thread ca", ""),
    ("tickline top one.tkl ca", ""),
    ("tickline check a --rules --jun", "it"),
    ("tickline record -o a -- tickli", "ne"),
    ("tickline record -- game ca", "pture.utrace"),
    ("tickline record -- game --for", ""),
    ("tickline record game --for", ""),
    ("tickline nonsense ca", ""),
]


class Shells(Installed):
    def read_until(self, terminal, done):
        deadline, shown = time.monotonic() + 60, b""
        while not done(shown):
            self.assertLess(time.monotonic(), deadline, shown)
            if select.select([terminal], [], [], 0.01)[0]:
                shown += os.read(terminal, 65536)

    def assert_completes(self, shell, set_up):
        for name in ["capture.utrace", "budgets.txt", "lines"]:
            (self.tmp / name).touch()
        (self.tmp / "build").mkdir()
        (self.tmp / "home").mkdir(exist_ok=True)
        share = prefix() / "share"
        pid, terminal = pty.fork()
        if not pid:
            os.chdir(self.tmp)
            os.execve(shutil.which(shell[0]), shell, {
                "PATH": f"{prefix()}/bin:/usr/bin:/bin", "HOME": str(self.tmp / "home"), "TERM": "vt100",
                "LC_ALL": "C.UTF-8", "XDG_DATA_DIRS": str(share), "share": str(share)})
        self.addCleanup(os.close, terminal)
        self.addCleanup(os.waitpid, pid, 0)
        self.addCleanup(os.kill, pid, signal.SIGKILL)

        os.write(terminal, f"{set_up}; echo rea''dy\n".encode())
        self.read_until(terminal, lambda shown: b"ready" in shown)
        lines = self.tmp / "lines"
        for count, (typed, added) in enumerate(CASES, 1):
            # A dot after the Tab keeps what the shell added; Ctrl-A then goes to the start.
            os.write(terminal, f"{typed}\t.\x01echo >>lines \r".encode())
            self.read_until(terminal, lambda shown: lines.read_text().count("\n") == count)
            self.assertEqual(lines.read_text().splitlines()[-1][:-1].rstrip(), typed + added)

    def test_bash(self):
        self.assert_completes(["bash", "--norc"], ". $share/bash-completion/completions/tickline")

    def test_zsh(self):
        self.assert_completes(["zsh", "-f"], "fpath+=$share/zsh/site-functions; bindkey -e; "
                                             "autoload compinit; compinit -u -D")

    def test_fish(self):
        (self.tmp / "home/.local/share/fish/generated_completions").mkdir(parents=True)  # or it makes them
        self.assert_completes(["fish", "--private"], "set fish_autosuggestion_enabled 0")


def offers(*words):
    return re.findall(r"^(.*)\t", run(TICKLINE, "--complete", *words), re.M)


class Offers(Installed):
    def test_every_command_and_option_of_the_help(self):
        self.assertEqual(offers(""), commands())
        for command in commands():
            self.assertEqual(offers(command, "-"), options(command))

    def test_every_value_is_accepted(self):
        trace, tried = FIXTURES / "json/phases.json", 0
        for command, option in [("top", "--format"), ("top", "--sort"), ("convert", "--format")]:
            for value in offers(command, option, ""):
                self.tickline(command, trace, option, value, *(["-o", value] if command == "convert" else []))
                tried += 1
        self.assertGreaterEqual(tried, 15)
