"""Runs the commands of the manual and of --help in a real shell, and checks what the pages name."""

import functools
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

import lttng_daemon
import manual
from installed import NO_LTTNG, Installed, commands, options, prefix, run
from stage import HAS_PERF, SWARM, Props
from support import BUILD, ROOT, TICKLINE

LTTNG = r"^lttng |--lttng|=lttng"
# Any other command is run.
NOT_RUN = [
    (r"^make\b|^cmake --install|^scripts/|^export TICKLINE_BUILD", "the other tests build and install"),
    (r"\bsudo\b|\btrace-cmd\b|\brecord\b.* --all\b", "needs root, or acts on the whole machine"),
    (r"\badb\b|--android", "needs an Android device"),
    (r"(?<!--process )\bgame\.exe|--etw|^logman|^set ", "needs Windows; the zip's test runs those of windows.md"),
    (LTTNG, "needs an LTTng daemon; most have a test of their own"),
    (r"=(atrace|gpuvis)", "writes to the machine's tracefs"),
    (r"--listen|\bssh\b", "needs another machine"),
    (r"MyGame", "needs an Unreal game"),
    (r"^spark-submit|\.parquet", "needs a Spark cluster"),
    *([] if HAS_PERF else [(r"^perf |zones.tkl perf.data", "needs perf")]),
]
# These go on until they are interrupted, which is done once they say that they have begun.
SERVES = r"\btickline view\b|--view\b|--unreal\b|--pid\b"
HAS_BEGUN = rb"listening on|recording for|; Ctrl-C stops"


def help_examples():
    """Each stands alone, but for a --stop, which follows its --start."""
    for command in ["help", *commands()]:
        text = run(TICKLINE, *([command, "--help"] if command != "help" else ["--help"]))
        for lines in re.findall(r"  .*--start\n.*--stop.*\n|  .*\n", text.split("\nExamples:\n")[1]):
            yield manual.Block(f"tickline {command} --help", "sh", lines)


@functools.cache
def all_blocks():
    return [*(block for page in manual.PAGES for block in manual.blocks(page)), *help_examples()]


class Commands(Installed):
    def shell(self, command, stage):
        """Its exit status and its messages."""
        # Nothing of anyone else's: the process is ours, and the port is a free one.
        command = re.sub(r"--port \d+", "", command)
        command = re.sub(r"--unreal\b|\btickline view\b", r"\g<0> --port 0", command)
        if "--pid" not in command:
            return self.run_script(command, stage)
        with subprocess.Popen([SWARM, "1000000"]) as game:
            try:
                return self.run_script(re.sub(r"--pid \S+", f"--pid {game.pid}", command), stage)
            finally:
                game.kill()

    def run_script(self, command, stage):
        environment = {**os.environ, "PATH": f"{prefix()}/bin:{os.environ['PATH']}", "HOME": str(stage),
                       "PKG_CONFIG_PATH": f"{prefix()}/lib/pkgconfig", "BROWSER": "true"}
        with tempfile.NamedTemporaryFile() as log:
            shell = subprocess.Popen(["bash", "-eo", "pipefail", "-c", f"trap : INT\n{command}"], cwd=stage,
                                     stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment,
                                     start_new_session=True)
            try:
                deadline = time.monotonic() + 120
                while re.search(SERVES, command) and shell.poll() is None:
                    self.assertLess(time.monotonic(), deadline, Path(log.name).read_text())
                    has_begun = re.search(HAS_BEGUN, Path(log.name).read_bytes())
                    time.sleep(0.1)
                    if has_begun:
                        os.killpg(shell.pid, signal.SIGINT)
                        break
                return shell.wait(120), Path(log.name).read_text(errors="replace")[-2000:]
            finally:
                if shell.poll() is None:
                    os.killpg(shell.pid, signal.SIGKILL)
                    shell.wait()

    def test_they_run(self):
        props = Props(Path(tempfile.mkdtemp(dir=self.tmp)))
        ran, left = 0, []
        for block in filter(manual.Block.commands, all_blocks()):
            stage = Path(tempfile.mkdtemp(dir=self.tmp))
            props.set_up(stage)
            for file in all_blocks():
                if file.file and file.place.split(":")[0] == block.place.split(":")[0]:
                    (stage / file.file).write_text(file.text)
            for command in block.commands():
                reason = next((why for pattern, why in NOT_RUN if re.search(pattern, command)), None)
                if reason:
                    left.append(f"  {reason}: {block.place}: {' '.join(command.split())[:80]}")
                    continue
                props.supply(stage, command)
                with self.subTest(block.place, command=command):
                    status, messages = self.shell(command, stage)
                    # check's 3 is a verdict on the trace, not on the command.
                    self.assertIn(status, [0, 3] if "tickline check" in command else [0], messages)
                ran += 1
        print(f"\nRan {ran} commands. Of these {len(left)}, only tickline's options were checked:",
              *sorted(left), sep="\n", file=sys.stderr)
        self.assertGreater(ran, 100)

    @unittest.skipIf(NO_LTTNG, NO_LTTNG)
    def test_those_of_lttng_run_with_a_daemon_of_our_own(self):
        """Left out are those that need root, or a process or a session of the reader's."""
        scripts = [[command for command in block.commands() if not re.search("--kernel|--pid|add-context", command)]
                   for block in all_blocks() if re.search(LTTNG, block.text, re.M)]
        self.assertGreaterEqual(len(list(filter(None, scripts))), 3)
        with lttng_daemon.Daemon(BUILD) as user:
            root = shutil.copytree(prefix(), user.home / "prefix")
            (user.home / "game").write_text(f"#!/bin/sh\nexec {user.share(SWARM)} 30\n")
            (user.home / "game").chmod(0o755)
            variables = {"PATH": f"{root}/bin:/usr/bin:/bin", "PKG_CONFIG_PATH": f"{root}/lib/pkgconfig",
                         "TICKLINE_BACKEND": None, "TICKLINE_LTTNG_LIBRARY": None}
            for script in filter(None, scripts):
                with self.subTest(script=script):
                    before = set(user.home.iterdir())
                    user.run("bash", "-ec", "\n".join(script), env=variables)
                    traces = [new for new in set(user.home.iterdir()) - before if list(new.rglob("metadata"))]
                    self.assertTrue(traces)
                    for trace in traces:
                        self.assertEqual(self.value(trace, "select count(*) from frame where dur > 0"), 30)

    def test_their_options_exist_whether_or_not_they_run(self):
        texts = [(block.place, command) for block in all_blocks() for command in block.commands()]
        texts += [(page.name, re.sub(rf"^(?=({'|'.join(commands())}) -)", "tickline ", span))
                  for page in manual.PAGES for span in manual.code_spans(page)]
        for place, text in texts:
            text = re.sub(r"'[^']*'|\"[^\"]*\"|\\\n|#.*", "", text)
            for command, words in re.findall(r"(?<![-\w])tickline ([a-z]+)([^|;]*)", text):
                with self.subTest(place, command=text):
                    self.assertIn(command, commands())
                    given = re.findall(r" (--[-\w]+)", words.split(" -- ")[0])
                    self.assertLessEqual(set(given), set(options(command)))


class Pages(Installed):
    def assert_spans(self, pattern, exists):
        found = [(page.name, name) for page in manual.PAGES if page.name != "CHANGELOG.md"
                 for span in manual.code_spans(page) for name in re.findall(pattern, span)]
        self.assertTrue(found)
        self.assertEqual([pair for pair in found if not exists(pair[1])], [])

    def test_links_resolve_here_and_once_installed(self):
        for page in manual.PAGES:
            for file, anchor in manual.links(page):
                with self.subTest(page.name, link=f"{file}#{anchor}"):
                    self.assertTrue((prefix() / "share/doc/tickline" / file.relative_to(ROOT)).exists())
                    self.assertTrue(not anchor or anchor in manual.anchors(file))

    def test_the_index_or_the_table_of_formats_lists_every_page(self):
        lists = [ROOT / "docs/README.md", ROOT / "docs/formats.md"]
        listed = {file for page in lists for file, _ in manual.links(page)}
        self.assertEqual(set(ROOT.glob("docs/**/*.md")) - listed - {lists[0]}, set())

    def test_options_exist(self):
        of_other_programs = set("--call-graph --sample-cpu --date --ts-offset --tsc2nsec --ts-diff".split())
        self.assert_spans(r"^--[-\w]+", of_other_programs.union(*map(options, commands())).__contains__)

    def test_every_option_is_mentioned(self):
        text = "".join(page.read_text() for page in ROOT.glob("docs/**/*.md"))
        mentioned = {"--output", *re.findall(r"--[-\w]+", text)}  # the manual writes -o
        self.assertEqual(set().union(*map(options, commands())) - mentioned, set())

    def test_make_targets_and_source_files_exist(self):
        targets = re.findall(r"^([-\w]+):", (ROOT / "Makefile").read_text(), re.M)
        self.assert_spans(r"\bmake (?:\w+=\S+ )*([-a-z]+)", targets.__contains__)
        self.assert_spans(r"^(?:src|tests|bench|examples|scripts|spark|packaging|web)/[-a-z_./]*$",
                          lambda path: (ROOT / path).exists())

    def test_the_programs_variables_are_listed(self):
        sources = "".join(file.read_text() for file in (ROOT / "src").rglob("*.[ch]"))
        listed = re.findall(r"^\| `(TICKLINE_\w+)`", (ROOT / "docs/environment.md").read_text(), re.M)
        self.assertEqual(set(re.findall(r'"(TICKLINE_[A-Z_]+)["=]', sources)), set(listed))

    def test_rows_of_stats_exist(self):
        sources = "".join(file.read_text() for file in (ROOT / "src").rglob("*.[ch]"))
        tables = re.findall(r"^\| (?:Row of `stats`|In `stats`) .*\n((?:\|.*\n)+)",
                            "".join(page.read_text() for page in manual.PAGES), re.M)
        names = [name for table in tables for row in table.splitlines()
                 for name in re.findall(r"`(\w+)`", row.split("|")[1])]
        self.assertGreater(len(names), 50)
        self.assertEqual([name for name in names if f'"{name}"' not in sources], [])
